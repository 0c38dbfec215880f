// Has a script run on Rhino, in a JVM (Rhino.java). An order is a line [verb, arguments...]. Each
// line that comes back is [verb, values, ids of proxies that are gone, what Java printed]: either
// the order's outcome, or something that the script asks of one of our objects. A value that JSON
// has no plain form for is [tag, content].
"use strict";
{
  const { host, JavaDate, JavaString } = samovar;
  const { parse, stringify } = JSON;
  const shared = new Map(), ABSENT = Symbol("absent");
  let lastId = 0;

  function encode(value) {
    if (value === undefined || value === ABSENT) return [value ? "absent" : "undefined", 0];
    if (typeof value === "number" && !Number.isFinite(value)) return ["number", String(value)];
    if (value !== Object(value)) return value;
    if (value instanceof JavaString) return ["string", value.text];
    if (value instanceof Date) return ["date", encode(+value)];
    if ([String, Number, Boolean].includes(value.constructor)) return ["wrapper", encode(value.valueOf())];
    shared.set(++lastId, value);
    return [typeof value, lastId];
  }

  const DECODERS = {
    undefined() {}, number: Number, object: (id) => shared.get(id),
    date: (time) => new JavaDate(decode(time)), array: (items) => items.map(decode),
  };
  const decode = (value) => (Array.isArray(value) ? DECODERS[value[0]](value[1]) : value);

  const SERVICES = {
    get: (object, key) => (key in object ? object[key] : ABSENT),
    put(object, key, value) { object[key] = value; },
    keys: (object) => Object.keys(object).join("\0"),
    primitive: String,
    call: (method, self, values) => method.apply(self, values),
  };

  function serve(verb, values) {
    try {
      return ["return", encode(SERVICES[verb](...values))];
    } catch (error) {
      return ["throw", String(error?.message ?? error)];
    }
  }

  // With no order, this starts the JVM.
  function order(...words) {
    for (let line = words.length ? `${stringify(words)}\n` : ""; ;) {
      const [verb, encoded, released, printed] = parse(host("rhino", line)), values = encoded.map(decode);
      for (const id of released) shared.delete(id);
      if (printed) host("log", printed.trimEnd());
      if (verb === "throw") throw values[0];
      if (!SERVICES[verb]) return values[0];
      line = `${stringify(serve(verb, values))}\n`;
    }
  }

  const PRELUDE = `
    function LoadScriptFile() {
      for (var i = 0; i < arguments.length; i++) (0, eval)(String(loadFileContent(arguments[i])));
    }
    function LoadScriptFromTab(name) { (0, eval)(String(this[name])); }`;
  const ENCR = /\b(?:Packages\.)?org\.pentaho\.di\.core\.encryption\.Encr\b/g;

  // Compiles the named scripts, and runs none. Rhino gets those of our globals that it lacks.
  function start(scripts, classes, timeLimit) {
    order();
    for (const name of classes.filter((each) => !order("exists", each))) {
      if (/^java\./.test(name)) throw `Java has no ${name}`;
      host("lack", `the script needs Java, with ${name} on the CLASSPATH`);
    }
    order("compile", "prelude", PRELUDE);
    for (const [name, code] of Object.entries(scripts)) {
      try {
        order("compile", name, code.replace(ENCR, "$$$$Encr"));
      } catch (error) {
        throw `the script has a syntax error: ${error}`;
      }
    }
    order("watch", timeLimit);
    const names = Object.keys(globalThis).filter((name) => !["samovar", "java", "org", "Packages"].includes(name));
    const globals = Object.fromEntries(names.map((name) => [name, encode(globalThis[name])]));
    order("run", { ...globals, $$Encr: encode(org.pentaho.di.core.encryption.Encr) }, [], []);
    order("run", {}, ["prelude"], []);
  }

  // As in Kettle, a column's date and bytes are Java's.
  function encodeColumn(value, asJava) {
    if (value instanceof Date && asJava) return ["javaDate", +value];
    return Array.isArray(value) && value.every(Number.isInteger) ? ["bytes", value] : encode(value);
  }

  // `results` are [variable, whether it is wanted as text]. Gives the last script's truth, and them.
  function run(columns, asJava, scripts, results) {
    const variables = columns.map(([name, value]) => [name, name === "row" ? encode(value) : encodeColumn(value, asJava)]);
    return order("run", Object.fromEntries(variables), scripts, results);
  }

  samovar.rhino = { start, run };
}
