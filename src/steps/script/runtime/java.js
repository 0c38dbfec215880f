// The parts of java.lang that scripts use, and the tree of Java packages. The other files of this
// folder add to `samovar`, and are loaded after this one.
"use strict";
{
  const host = samovar.host;

  // ---- Regular expressions ----

  const POSIX = {
    Alpha: "a-zA-Z", Digit: "0-9", Alnum: "a-zA-Z0-9", Upper: "A-Z", Lower: "a-z", Blank: " \\t",
    Space: " \\t-\\r", Punct: "!-\\/:-@\\[-`\\{-~", ASCII: "\\x00-\\x7F", Cntrl: "\\x00-\\x1F\\x7F",
    Print: " -~", XDigit: "0-9a-fA-F",
  };
  const quote = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const compiled = new Map();

  function translate(pattern) {
    let inClass = false;
    const tokens = /\\Q([^]*?)(?:\\E|$)|\\p\{(?:Is)?(\w+)\}|\\[^]|&&|[[\]]/g;
    return pattern.replace(tokens, (token, quoted, name) => {
      if (quoted !== undefined) return quote(quoted);
      if (POSIX[name]) return inClass ? POSIX[name] : `[${POSIX[name]}]`;
      if (name) return `\\p{${name}}`;
      if (inClass && (token === "[" || token === "&&"))
        throw new Error(`nested character classes are not supported: ${pattern}`);
      if (token === "[" || token === "]") inClass = token === "[";
      if (token === "\\s") return inClass ? POSIX.Space : `[${POSIX.Space}]`;
      return { "\\A": "(?<![^])", "\\z": "(?![^])", "\\Z": "(?=\\n?(?![^]))" }[token] ?? token;
    });
  }

  // A Java pattern as a RegExp that finds every match, or that must match the whole text.
  function regex(pattern, whole) {
    const key = (whole ? "w" : "g") + pattern;
    if (!compiled.has(key)) {
      const [, modes = "", rest] = /^(?:\(\?([ims]+)u?\))?([^]*)$/.exec(String(pattern));
      const source = translate(rest), flags = modes + (/\\[pP]\{/.test(source) ? "u" : "");
      if (compiled.size > 1000) compiled.clear();
      compiled.set(key, whole ? new RegExp(`(?<![^])(?:${source})(?![^])`, flags)
        : new RegExp(source, flags + "g"));
    }
    return compiled.get(key);
  }

  const replacement = (text) => String(text).replace(/\\([^])|\$0/g,
    (token, escaped) => (escaped === "$" ? "$$" : escaped ?? "$&"));
  const replaceAll = (text, pattern, by) => String(text).replace(regex(pattern), replacement(by));

  // ---- java.lang.String. JavaScript's own methods serve where Java has none of the name. ----

  class JavaString {
    constructor(text = "") { this.text = String(text); }
    static valueOf(value) { return new JavaString(value); }
    toString() { return this.text; }
    valueOf() { return this.text; }
    toJSON() { return this.text; }
    length() { return this.text.length; }
    isEmpty() { return !this.text; }
    charAt(index) { return this.substring(index, index + 1).text.charCodeAt(0); }
    contains(part) { return this.text.includes(part); }
    matches(pattern) { return regex(pattern, true).test(this.text); }
    compareTo(given) {
      const other = String(given);
      for (let i = 0; i < this.text.length && i < other.length; i++)
        if (this.text[i] !== other[i]) return this.text.charCodeAt(i) - other.charCodeAt(i);
      return this.text.length - other.length;
    }
    trim() { return new JavaString(this.text.replace(/^[\0- ]+|[\0- ]+$/g, "")); }
    toUpperCase() { return new JavaString(this.text.toUpperCase()); }
    toLowerCase() { return new JavaString(this.text.toLowerCase()); }
    concat(other) { return new JavaString(this.text + other); }
    replace(part, by) { return new JavaString(this.text.split(String(part)).join(by)); }
    replaceAll(pattern, by) { return new JavaString(replaceAll(this.text, pattern, by)); }
    replaceFirst(pattern, by) {
      const all = regex(pattern), first = new RegExp(all.source, all.flags.replace("g", ""));
      return new JavaString(this.text.replace(first, replacement(by)));
    }
    substring(from, to = this.text.length) {
      if (from < 0 || to > this.text.length || from > to)
        throw new RangeError(`substring(${from}, ${to}) of a text of ${this.text.length}`);
      return new JavaString(this.text.substring(from, to));
    }
    split(pattern, limit = 0) {
      const parts = [];
      let start = 0;
      for (const match of this.text.matchAll(regex(pattern))) {
        if (parts.length + 1 === limit) break;
        if (!match[0] && match.index === 0) continue;
        parts.push(this.text.slice(start, match.index));
        start = match.index + match[0].length;
      }
      parts.push(this.text.slice(start));
      while (limit === 0 && this.text && parts.at(-1) === "") parts.pop();
      return parts.map((part) => new JavaString(part));
    }
  }
  Object.setPrototypeOf(JavaString.prototype, String.prototype);

  // Adds methods that for-in loops do not see.
  function extend(prototype, methods) {
    for (const [name, value] of Object.entries(methods))
      Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
  }
  extend(String.prototype, {
    equals(other) { return other != null && String(this) === String(other); },
    equalsIgnoreCase(other) {
      return other != null && String(this).toLowerCase() === String(other).toLowerCase();
    },
  });
  extend(Number.prototype, {
    intValue() { return Math.trunc(this); },
    longValue() { return Math.trunc(this); },
    doubleValue() { return Number(this); },
  });

  // ---- Numbers and collections ----

  function parseWhole(text, radix = 10) {
    const digits = String(text).toLowerCase().replace(/^[+-]/, "");
    if (!digits || [...digits].some((digit) => Number.isNaN(parseInt(digit, radix))))
      throw new Error(`'${text}' is not a whole number`);
    return parseInt(text, radix);
  }

  function parseDouble(text) {
    const number = String(text).trim() ? Number(text) : NaN;
    if (Number.isNaN(number) && String(text) !== "NaN") throw new Error(`'${text}' is not a number`);
    return number;
  }

  function numberClass(parse, members) {
    const from = (value, radix) => (typeof value === "number" ? value : parse(value, radix));
    return Object.assign(function (value) { return Object(from(value)); }, members, {
      valueOf: from, toString: (value, radix) => new JavaString(Number(value).toString(radix)),
    });
  }
  const toHexString = (value) => new JavaString((value < 0 ? value >>> 0 : +value).toString(16));

  class ArrayList {
    items = [];
    add(item) { return this.items.push(item) > 0; }
    get(index) { return this.items[index]; }
    size() { return this.items.length; }
    isEmpty() { return !this.items.length; }
    contains(item) { return this.items.some((own) => own?.valueOf() === item?.valueOf()); }
    clear() { this.items = []; }
    toArray() { return [...this.items]; }
    toString() { return `[${this.items.join(", ")}]`; }
  }

  class HashMap {
    entries = new Map();
    put(key, value) { this.entries.set(key?.valueOf(), value); }
    get(key) { return this.entries.get(key?.valueOf()) ?? null; }
    containsKey(key) { return this.entries.has(key?.valueOf()); }
    remove(key) { this.entries.delete(key?.valueOf()); }
    size() { return this.entries.size; }
  }

  class StringBuilder {
    constructor(text = "") { this.text = typeof text === "number" ? "" : String(text); }
    append(more) { this.text += more; return this; }
    length() { return this.text.length; }
    toString() { return this.text; }
  }

  class DecimalFormat {
    constructor(pattern = "#,##0.###") { this.pattern = pattern; }
    applyPattern(pattern) { this.pattern = pattern; }
    format(number) { return new JavaString(host("formatNumber", Number(number), this.pattern)); }
    parse(text) { return Number(host("parseNumber", text, this.pattern)); }
  }

  const formEncode = (text) => encodeURIComponent(text).replace(/%20/g, "+")
    .replace(/[!'()~]/g, (mark) => "%" + mark.charCodeAt(0).toString(16).toUpperCase());
  const printer = { println: (text) => host("log", String(text)) };

  const java = {
    lang: {
      String: JavaString, StringBuilder, StringBuffer: StringBuilder, Math,
      Integer: numberClass(parseWhole, { parseInt: parseWhole, toHexString, MAX_VALUE: 2 ** 31 - 1 }),
      Long: numberClass(parseWhole, { parseLong: parseWhole, toHexString }),
      Double: numberClass(parseDouble, { parseDouble, isNaN: Number.isNaN }),
      Thread: { sleep: (milliseconds) => host("sleep", Math.round(milliseconds)) },
      System: {
        currentTimeMillis: Date.now, out: printer, err: printer,
        getProperty: (name) => host("getVariable", name),
        getenv: (name) => host("getVariable", `env.${name}`),
      },
    },
    util: { ArrayList, HashMap },
    text: { DecimalFormat },
    net: {
      URLEncoder: { encode: (text) => new JavaString(formEncode(text)) },
      URLDecoder: {
        decode: (text) => new JavaString(decodeURIComponent(String(text).replace(/\+/g, " "))),
      },
    },
  };

  const Encr = {
    encryptPassword: (text) => new JavaString(host("obfuscate", String(text ?? ""))),
    decryptPassword: (hex) => new JavaString(host("reveal", `Encrypted ${hex ?? ""}`)),
    decryptPasswordOptionallyEncrypted: (text) => (text === null ? null : new JavaString(host("reveal", String(text)))),
  };
  const org = { pentaho: { di: { core: { encryption: { Encr } } } } };

  Object.assign(globalThis, { java, org, Packages: { java, org } });
  Object.assign(samovar, { JavaString, ArrayList, extend, regex, replaceAll, parseWhole, parseDouble });
}
