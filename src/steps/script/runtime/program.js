// Turns a step's scripts into one generator that loops over each batch's rows. Their `var`s are its
// locals, so they last from row to row as globals would, and the loop is compiled as a whole.
// script.c describes the step to `prepare`, gives each batch to `run`, and then calls `finish`.
"use strict";
{
  const { JavaDate, JavaString, Value, parseWhole, parseDouble } = samovar;
  const { parse, stringify } = JSON;
  const [PLAIN, WRAPPED, OBJECTS] = [0, 1, 2];
  const UNCHANGED = {};

  // ---- Values coming in (see crossing.h) ----

  const fromHex = (hex) => Array.from(hex.match(/../g) ?? [], (pair) => (parseInt(pair, 16) << 24) >> 24);
  const isTime = (type) => type === "Date" || type === "Timestamp";

  // Code that makes a script's value of the non-null `$$v`.
  function reviver(type, style) {
    if (isTime(type)) return "new $$.JavaDate($$v)";
    if (type === "Binary") return "$$.fromHex($$v)";
    const kind = type === "String" || type === "Boolean" ? type : "Number";
    return style === WRAPPED ? `new $$.${kind}($$v)` : kind === "Number" ? "+$$v" : "$$v";
  }

  function reader(field, slot, style) {
    const value = `($$v = $$in${slot}[$$i]) === null ? null : ${reviver(field.type, style)}`;
    const type = isTime(field.type) ? "Date" : field.type;
    return style === OBJECTS ? `new $$.Value(${stringify(field.name)}, "${type}", ${value})` : value;
  }

  // ---- Values going out ----

  function wholeNumber(value) {
    const plain = value.valueOf();
    const number = Math.trunc(typeof plain === "number" ? plain : parseWhole(String(plain).trim()));
    if (typeof plain === "string" && !Number.isSafeInteger(number)) return plain.trim();
    return Number.isSafeInteger(number) ? number : Number.isFinite(number) ? String(BigInt(number)) : null;
  }

  const WRITERS = {
    String: (value) => String(value).toWellFormed(),
    Integer: wholeNumber,
    Number(value) {
      const number = typeof value === "number" ? value : parseDouble(value.valueOf());
      return Number.isFinite(number) ? number : String(number);
    },
    // As in Java, a double gives every digit of its binary value.
    BigNumber(value) {
      const plain = value.valueOf();
      if (typeof plain !== "number" || Math.abs(plain) >= 1e21) return String(plain);
      return plain.toFixed(100).replace(/\.?0+$/, "");
    },
    Boolean(value) {
      if (typeof value.valueOf() !== "boolean") throw new TypeError(`'${value}' is not a boolean`);
      return value.valueOf();
    },
    Date: (value) => String(Math.round(value instanceof Date ? value.getTime() : parseDouble(value))),
    Binary: (bytes) => Array.from(bytes, (byte) => (byte & 255).toString(16).padStart(2, "0")).join(""),
  };
  WRITERS.Timestamp = WRITERS.Date;
  const GETTERS = {
    String: "text", Integer: "getInteger", Number: "getNumber", BigNumber: "getNumber",
    Boolean: "getBoolean", Date: "getDate", Timestamp: "getDate", Binary: "getBytes",
  };

  function writer(type, style) {
    const write = WRITERS[type], forUndefined = type === "String" && style !== PLAIN ? "undefined" : null;
    return (value) => {
      if (value == null) return value === null ? null : forUndefined;
      if (value instanceof Value) return value.isNull() ? null : write(value[GETTERS[type]]());
      return write(value);
    };
  }

  // ---- What scripts see of the step ----

  const TYPE_NUMBERS = ["", "Number", "String", "Date", "Boolean", "Integer", "BigNumber", "", "Binary", "Timestamp"];

  function rowMeta(fields) {
    const metas = fields.map((field) => ({
      getName: () => new JavaString(field.name),
      getType: () => TYPE_NUMBERS.indexOf(field.type),
      getTypeDesc: () => new JavaString(field.type),
      getLength: () => field.length,
      getPrecision: () => field.precision,
      isString: () => field.type === "String",
      isDate: () => isTime(field.type),
      isNumeric: () => /Number|Integer/.test(field.type),
    }));
    const indexOfValue = (name) => fields.findIndex((field) => field.name.equalsIgnoreCase(name));
    return {
      size: () => fields.length,
      getValueMeta: (index) => metas[index],
      getFieldNames: () => fields.map((field) => field.name),
      searchValueMeta: (name) => metas[indexOfValue(name)] ?? null,
      indexOfValue,
    };
  }

  // In the old mode the row is an object, whose values can be found by name.
  const valueRow = (values) => Object.assign(values, {
    size: () => values.length,
    getValue: (index) => values[index],
    searchValue: (name) => values.find((value) => value.name.equalsIgnoreCase(name)) ?? null,
  });

  // ---- Reading the code ----

  const withoutTextAndComments = (code) =>
    code.replace(/\/\*[^]*?\*\/|\/\/.*|"(?:\\[^]|[^"\\\n])*"|'(?:\\[^]|[^'\\\n])*'/g,
      (match) => (match[0] === "/" ? " " : '""'));

  // Whether every use of the variable gives the same for a plain value as for its wrapper, which is
  // slower: a method call, arithmetic, or `==` with a literal.
  function neverSeesWrapper(bare, name) {
    if (!/^\w+$/.test(name) || /\b(eval|this|row|createRowCopy)\b|[`/]/.test(bare)) return false;
    return [...bare.matchAll(new RegExp(`(?<![\\w$])${name}(?![\\w$])`, "g"))].every(({ index }) => {
      const before = bare.slice(Math.max(index - 40, 0), index).trimEnd();
      const after = bare.substr(index + name.length, 60).trimStart();
      if (/^\.(length\b|(?!valueOf)\w+\s*\()/.test(after) || /[-+*%]$/.test(before)) return true;
      return !/(typeof|!|==|!=)$/.test(before) && /^([-+*%<>]|[=!]=\s*(""|\d))/.test(after);
    });
  }

  const CLASSES = /(?<![\w.$])(?:Packages\.[\w.]+|(?:java|javax|org\.(?:pentaho|apache|w3c|xml|json)|com\.[a-z]+)\.[a-z][\w.]*)/g;
  const RHINO_ONLY = /(?<![\w.$])(?:importPackage|importClass|JavaImporter|JavaAdapter|XML|XMLList)\s*\(/;

  // The classes and packages that the code names, if it needs real Java; else null.
  function javaNeeded(code) {
    const bare = withoutTextAndComments(code), names = new Set();
    const find = (parts) => parts.reduce((scope, part) => scope?.[part], globalThis.Packages);
    let needed = RHINO_ONLY.test(bare) && !/\bfunction\s+XML/.test(bare);
    for (const [path] of bare.matchAll(CLASSES)) {
      const parts = path.replace(/^Packages\.|\.$/g, "").split(".");
      const end = parts.findIndex((part) => /^[A-Z]/.test(part)) + 1 || parts.length;
      const name = parts.slice(0, end).join("."), isImitated = find(parts.slice(0, end + 1)) !== undefined;
      if (!/^(org\.pentaho|be\.ibridge)\b/.test(name)) names.add(name);
      else if (!isImitated || !name.endsWith(".Encr")) throw `the script uses ${path}, a part of Kettle that is not supported`;
      needed ||= !isImitated;
    }
    return needed || (/[=(]\s*<[\w>]|\.@\w/.test(bare) && syntaxError(modernised(code))) ? [...names] : null;
  }

  function refuseWhatWeLack(code, objects) {
    const bare = withoutTextAndComments(code);
    for (const [, name] of bare.matchAll(/(?<![\w.$])(\w+)\s*\(/g))
      if (samovar.missingFunctions.includes(name) && !bare.includes(`function ${name}`))
        throw `the script calls ${name}, which is not supported`;
    for (const [, object, method] of bare.matchAll(/(?<![\w.$])(\w+)\.(\w+)\s*\(/g))
      if (Object.hasOwn(objects, object) && !(method in objects[object]))
        throw `the script calls ${object}.${method}, which is not supported`;
  }

  // Rhino's `for each (x in list)`.
  const modernised = (code) => (code ?? "").replace(
    /\bfor\s+each\s*\(\s*((?:var\s+)?[\w$]+)\s+in\s+((?:[^()]|\([^()]*\))+)\)/g, "for ($1 of Object.values($2))");

  function syntaxError(code) {
    try {
      new Function(code);
      return null;
    } catch (error) {
      return error.message;
    }
  }

  function checked(given) {
    const code = modernised(given), error = syntaxError(code);
    if (error) throw `the script has a syntax error: ${error}`;
    return code;
  }

  function isIdentifier(name) {
    try {
      return /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(name) && Boolean(new Function(`var ${name}`));
    } catch {
      return false;
    }
  }
  const variable = (name) => (isIdentifier(name) ? name : `globalThis[${stringify(name)}]`);

  // ---- The program ----

  function generate(step, sent, received, usesRow) {
    const { input, values: style, code, start, end, onRhino } = step;
    const named = sent.filter((index) => `${code}${start}`.includes(input[index].name));
    const given = (index) => `$$given${index}`;
    const variables = new Map(step.variables);
    const bare = withoutTextAndComments(`${code}\n${start}\n${end}`);
    const styleOf = (index) => (style === WRAPPED && !onRhino && neverSeesWrapper(bare, input[index].name) ? PLAIN : style);
    const current = (index) => (usesRow && style !== OBJECTS ? `$$.row[${index}]` : given(index));
    const result = (index) => (onRhino ? `$$results[${2 + [...variables.keys()].indexOf(index)}]` : variable(variables.get(index)));
    const output = (index, slot) => (variables.has(index) ? `$$write${slot}(${result(index)})`
      : `$$.changed(${slot}, ${current(index)}, ${given(index)})`);
    const each = (list, line) => list.map(line).join("\n");
    const global = /\bthis\s*\[/.test(code) ? (name) => `globalThis[${stringify(name)}] = ` : () => "";
    const enter = usesRow ? `$$.enter($$i, [${sent.map(given)}]);` : "";
    const here = () => `
      ${each(named, (index) => `${variable(input[index].name)} = ${global(input[index].name)}${given(index)};`)}
      ${enter}
      if ($$first) {
        $$first = false;
        ${start}
      ;}
      ${code}
      ;`;
    const wanted = [["trans_Status", false], ...[...variables].map(([index, name]) => [name, step.output[index].type === "String"])];
    const there = () => `
      ${enter}
      const $$scripts = $$first ? ["start", "code"] : ["code"];
      $$first = false;
      const $$results = samovar.rhino.run(
        [${usesRow ? '["row", globalThis.row],' : ""} ${named.map((index) => `[${stringify(input[index].name)}, ${given(index)}]`)}],
        ${style !== PLAIN}, $$scripts, ${stringify(wanted)});
      const trans_Status = $$results[1];`;
    return `
      var $$v, $$i, $$rows, $$batch, $$first = true, $$checked = false;
      ${each(named.filter((index) => !onRhino && isIdentifier(input[index].name)), (index) => `var ${input[index].name};`)}
      ${each(received, (index, slot) => `const $$write${slot} = $$.writers[${slot}];`)}
      while (($$batch = yield)) {
        ${each(sent, (index, slot) => `const $$in${slot} = $$batch[${slot + 2}];`)}
        ${each(received, (index, slot) => `const $$out${slot} = $$.columns[${slot}];`)}
        const $$sources = $$.sources, $$progress = $$.progress;
        for ($$i = 0, $$rows = $$batch[0]; $$i < $$rows; $$i++) {
          const $$before = $$sources.length;
          $$progress[0]++;
          try {
            ${each(sent, (index, slot) => `const ${given(index)} = ${reader(input[index], slot, styleOf(index))};`)}
            ${onRhino ? there() : here()}
            ${code.includes("trans_Status") || start.includes("trans_Status")
              ? `if (typeof trans_Status !== "undefined" && ($$v = +trans_Status)) {
                   if ($$v < 0) { $$.stop($$v); break; }
                   continue;
                 }` : ""}
            ${each(received, (index, slot) => `$$out${slot}.push(${output(index, slot)});`)}
            $$sources.push($$i);
          } catch ($$error) {
            $$.fail($$i, $$before, $$error);
            if (!$$batch[1]) break;
          }
        }
      }
      ${onRhino ? 'samovar.rhino.run([], false, ["end"], []);' : end}`;
  }

  // The state that the generated code, and the functions that act on the current row, share.
  function runtime(step, received) {
    const writers = received.map((index) => writer(step.output[index].type, step.values));
    const $$ = {
      JavaDate, Value, String, Number, Boolean, fromHex, writers, progress: samovar.progress,
      written: 0,
      begin() {
        $$.written += $$.sources?.length ?? 0;
        Object.assign($$, { sources: [], errors: [], stopped: 0, columns: received.map(() => []) });
      },
      enter(index, values) {
        Object.assign($$, { index, given: values, row: [...values] });
        globalThis.row = step.values === OBJECTS ? valueRow($$.row) : $$.row;
      },
      changed: (slot, now, given) => (now === given && !now?.changed ? UNCHANGED : writers[slot](now ?? null)),
      putRow(values) {
        if (!$$.given) throw new Error("putRow is not supported in the end script");
        received.forEach((index, slot) => $$.columns[slot].push(step.output[index].type === step.input[index]?.type
          ? $$.changed(slot, values[index], $$.given[index]) : writers[slot](values[index] ?? null)));
        $$.sources.push($$.index);
      },
      fail(index, kept, error) {
        for (const list of [$$.sources, ...$$.columns]) list.length = kept;
        $$.errors.push(index, String(error).toWellFormed());
      },
      stop(status) { $$.stopped = status; },
    };
    return $$;
  }

  function defineGlobals(step, $$) {
    const input = rowMeta(step.input), output = rowMeta(step.output);
    const { getVariable, setVariable, print } = globalThis;
    const functions = { getInputRowMeta: () => input, getOutputRowMeta: () => output };
    const _step_ = {
      ...functions, getVariable, logBasic: print, logError: print, logDebug() {}, logDetailed() {},
      setVariable: (name, value) => setVariable(name, value, "p"),
      getStepname: () => new JavaString(step.name),
      putRow: (meta, values) => $$.putRow(values),
    };
    Object.assign(globalThis, step.libraries, functions, {
      _step_, rowMeta: input, putRow: $$.putRow, _TransformationName_: globalThis.getTransformationName(),
      createRowCopy: (size) => Array.from({ length: size }, (unused, index) => $$.row[index] ?? null),
      getProcessCount: (kind) => ({ r: $$.progress[0], w: $$.written + $$.sources.length })[kind.toLowerCase()] ?? 0,
    });
    return { _step_ };
  }

  let state, program;

  samovar.prepare = (text) => {
    const step = parse(text);
    const classes = javaNeeded([step.code, step.start, step.end].join("\n"));
    step.onRhino = Boolean(classes);
    for (const part of ["code", "start", "end"]) step[part] = classes ? step[part] ?? "" : checked(step[part]);
    const all = `${step.code}\n${step.start}\n${step.end}`, bare = withoutTextAndComments(all);
    const usesRow = /\b(row|putRow|createRowCopy)\b/.test(bare);
    const indexes = step.input.map((field, index) => index);
    const sent = indexes.filter((index) => usesRow || all.includes(step.input[index].name));
    const changeable = usesRow || step.values === OBJECTS ? sent : [];
    const received = [...new Set([...changeable, ...step.variables.map(([index]) => index)])];
    state = runtime(step, received);
    refuseWhatWeLack(all, defineGlobals(step, state));
    if (classes) samovar.rhino.start({ code: step.code, start: step.start, end: step.end }, classes, step.time_limit);
    const Generator = Object.getPrototypeOf(function* () {}).constructor;
    program = new Generator("$$", generate(step, sent, received, usesRow)).call(globalThis, state);
    program.next();
    return stringify([sent, received]);
  };

  samovar.run = (text) => {
    state.begin();
    program.next(parse(text));
    if (state.stopped < -1) throw "the script set trans_Status to ERROR_TRANSFORMATION";
    return stringify([state.stopped < 0, state.errors, state.sources, ...state.columns]);
  };

  samovar.finish = () => {
    state.given = null;
    if (state.sources) program.next(null);
  };

  // ---- A job's test ----

  function jobGlobals(job) {
    const { getVariable, setVariable, print } = globalThis;
    const rows = job.columns[0]?.map((unused, row) => {
      const cell = (key) => job.columns[typeof key === "number" ? key : rowMeta(job.fields).indexOfValue(key)]?.[row];
      const number = (key, fallback) => (cell(key) == null ? fallback : Number(cell(key)));
      return {
        getString: (key, fallback) => (cell(key) == null ? fallback : new JavaString(cell(key))),
        getBoolean: (key, fallback) => cell(key) ?? fallback,
        getInteger: number, getNumber: number, size: () => job.fields.length,
      };
    }) ?? [];
    const list = (items) => Object.assign(new samovar.ArrayList(), { items });
    const variables = { getVariable, setVariable: (name, value) => setVariable(name, value, "p") };
    const objects = {
      parent_job: variables,
      _entry_: { ...variables, logBasic: print, logError: print },
      previous_result: {
        getRows: () => list(rows), getResult: () => !job.failed, isStopped: () => false,
        getNrErrors: () => job.errors, getExitStatus: () => job.exit_status,
        getNrLinesInput: () => job.lines_read, getNrLinesRead: () => job.lines_read,
        getNrLinesOutput: () => job.lines_written, getNrLinesWritten: () => job.lines_written,
        getNrLinesRejected: () => job.lines_rejected,
      },
    };
    const { errors, exit_status, lines_read, lines_written, lines_rejected } = job;
    Object.assign(globalThis, objects, {
      rows, errors, exit_status, lines_read, lines_written, lines_rejected, is_windows: false,
      lines_input: lines_read, lines_output: lines_written,
    });
    return objects;
  }

  samovar.evaluate = (text) => {
    const job = parse(text), classes = javaNeeded(job.code), code = classes ? job.code : checked(job.code);
    refuseWhatWeLack(code, jobGlobals(job));
    if (classes) samovar.rhino.start({ code }, classes, job.time_limit);
    return String(job.only_check || Boolean(classes ? samovar.rhino.run([], false, ["code"], [])[0] : globalThis.eval(code)));
  };
}
