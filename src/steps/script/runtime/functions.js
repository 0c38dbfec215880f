// The global functions of Kettle's script step, under its names and with its conventions.
"use strict";
{
  const { host, regex, replaceAll, JavaDate, timeOf } = samovar;
  const { Calendar } = java.util;
  const DAY = 86400000;

  // Most give a fixed result when one of their first `count` arguments is null.
  function unlessNull(result, count, compute) {
    return (...given) => {
      for (let i = 0; i < count && i < given.length; i++)
        if (given[i] == null) return given[i] === null ? result : undefined;
      return compute(...given);
    };
  }
  const onText = (compute) => unlessNull(null, 1, (text, ...rest) => compute(String(text), ...rest));

  function calendarAt(date) {
    const calendar = new Calendar();
    calendar.setTime(date);
    return calendar;
  }
  const datePart = (compute) => unlessNull(NaN, 2, (date, kind) => compute(calendarAt(date), kind));
  const isWorking = (calendar) => ![1, 7].includes(calendar.get(Calendar.DAY_OF_WEEK));

  function dateAdd(date, unit, amount) {
    const calendar = calendarAt(date);
    const field = { y: 1, m: 2, w: 3, d: 5, hh: 10, mi: 12, ss: 13 }[String(unit).toLowerCase()];
    if (field) calendar.add(field, Math.trunc(amount));
    else if (String(unit).toLowerCase() !== "wd") throw new Error(`dateAdd has no unit '${unit}'`);
    for (let left = field ? 0 : Math.trunc(amount); left > 0; left -= isWorking(calendar))
      calendar.add(Calendar.DATE, 1);
    return calendar.getTime();
  }

  function workingDays(start, end) {
    const step = end.time < start.time ? 1 : -1;
    let count = 0;
    for (; step * (start.wall() - end.wall()) > 0; end.add(Calendar.DATE, step)) count += isWorking(end);
    return count;
  }

  function dateDiff(from, to, unit) {
    const start = calendarAt(from), end = calendarAt(to), kind = String(unit).toLowerCase();
    const years = end.get(Calendar.YEAR) - start.get(Calendar.YEAR);
    if (kind === "y") return years;
    if (kind === "m") return 12 * years + end.get(Calendar.MONTH) - start.get(Calendar.MONTH);
    if (kind === "wd") return workingDays(start, end);
    const length = { w: 7 * DAY, d: DAY, hh: 3600000, mi: 60000, ss: 1000 }[kind];
    if (!length) throw new Error(`dateDiff has no unit '${unit}'`);
    return Math.trunc((end.wall() - start.wall()) / length) + 0;
  }

  function truncDate(date, level) {
    const calendar = calendarAt(date), fields = [14, 13, 12, 11, 5, 2];
    if (!(level in fields)) throw new RangeError("truncDate takes a level from 0 to 5");
    for (let i = level; i >= 0; i--) calendar.set(fields[i], fields[i] === Calendar.DATE ? 1 : 0);
    return calendar.getTime();
  }

  function getFiscalDate(date, dayAndMonth) {
    const year = calendarAt(date).get(Calendar.YEAR);
    const offset = +host("parseDate", `${dayAndMonth}${year}`, "dd.MM.yyyy");
    return dateAdd(new JavaDate(year + 1, 0, 1), "d", (date - offset) / DAY);
  }

  function padded(text, filler, size, before) {
    const count = Math.max(0, Math.ceil((Math.trunc(size) - String(text).length) / String(filler).length));
    return before ? String(filler).repeat(count) + text : text + String(filler).repeat(count);
  }

  function substr(text, from, length) {
    const start = Math.round(from);
    if (start < 0 || start > text.length) throw new RangeError(`substr from ${from} of '${text}'`);
    return length === undefined ? text.slice(start) : text.substr(start, Math.round(length));
  }

  function decode(value, ...pairs) {
    for (let i = 0; i + 1 < pairs.length; i += 2)
      if (pairs[i]?.valueOf() === value.valueOf()) return pairs[i + 1];
    return pairs.length % 2 ? pairs.at(-1) : value;
  }

  function replace(text, ...pairs) {
    for (let i = 0; i + 1 < pairs.length; i += 2) text = replaceAll(text, pairs[i], pairs[i + 1]);
    return text;
  }

  function luhnCheck(number) {
    const digits = [...String(number)].reverse().map((digit, i) => digit * (1 + (i % 2)));
    return digits.reduce((sum, digit) => sum + (digit > 9 ? digit - 9 : digit), 0) % 10 === 0;
  }

  const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
  const escapeXml = (text) => text.replace(/[&<>"']|[^\0-\x7F]/g, (mark) =>
    `&${Object.keys(ENTITIES).find((name) => ENTITIES[name] === mark) ?? "#" + mark.charCodeAt(0)};`);
  const unEscapeXml = (text) => text.replace(/&(#x?)?(\w+);/g, (entity, numeric, name) =>
    (numeric ? String.fromCodePoint(parseInt(name, numeric === "#" ? 10 : 16)) : ENTITIES[name] ?? entity));

  // ---- Variables, the log and files ----

  const ownVariables = new Map();
  const getVariable = (name, fallback = null) =>
    ownVariables.get(String(name)) ?? host("getVariable", name) ?? fallback;
  const REACHES = { p: 0, g: 1, r: 3, s: 3 };

  function setVariable(name, value, reach) {
    if (!(reach in REACHES)) throw new Error('setVariable takes the scope "s", "r", "p" or "g"');
    ownVariables.set(String(name), String(value));
    host("setVariable", name, String(value), REACHES[reach]);
  }

  const log = (...parts) => { host("log", parts.map(String).join("")); };
  const describe = (path) => JSON.parse(host("describeFile", path));
  const shortName = (path) => path.slice(path.lastIndexOf("/") + 1);
  const evaluate = globalThis.eval; // under another name, it defines globals

  function moveFile(from, to, overwrite = false) {
    if (overwrite || !describe(to)) host("moveFile", from, to);
  }

  function createFolder(path) {
    if (describe(path)) return;
    if (path.lastIndexOf("/") > 0) createFolder(path.slice(0, path.lastIndexOf("/")));
    if (!describe(path)) host("createFolder", path);
  }

  Object.assign(globalThis, {
    trim: onText((text) => text.replace(/^[ \t-\r]+|[ \t-\r]+$/g, "")),
    ltrim: onText((text) => text.replace(/^[ \t-\r]+/, "")),
    rtrim: onText((text) => text.replace(/[ \t-\r]+$/, "")),
    upper: onText((text) => text.toUpperCase()),
    lower: onText((text) => text.toLowerCase()),
    initCap: (text) => String(text).toLowerCase().replace(/(?<![\p{L}\p{N}_])\p{L}/gu, (c) => c.toUpperCase()),
    lpad: unlessNull(null, 3, (text, filler, size) => padded(text, filler, size, true)),
    rpad: unlessNull(null, 3, (text, filler, size) => padded(text, filler, size, false)),
    fillString: unlessNull(null, 2, (filler, count) => String(filler).repeat(count)),
    substr: onText(substr),
    replace: onText(replace),
    decode: unlessNull(null, 2, decode),
    indexOf: (text, part, from = 0) => (text == null || part == null ? -1 : String(text).indexOf(part, from)),
    getOcuranceString: unlessNull(0, 2, (text, part) => String(text).match(regex(part))?.length ?? 0),
    getDigitsOnly: (text) => String(text).replace(/\D/g, ""),
    removeDigits: (text) => String(text).replace(/\d/g, ""),
    removeCRLF: onText((text) => text.replace(/[\r\n]/g, "")),
    str2RegExp: unlessNull(null, 2, (text, pattern) => {
      const groups = regex(pattern, true).exec(text)?.slice(1).map((group) => group ?? null);
      return groups?.length ? groups : null;
    }),
    isRegExp: unlessNull(null, 2, (text, ...patterns) =>
      patterns.findIndex((pattern) => regex(pattern, true).test(text)) + 1 || -1),
    isEmpty: (value) => value === null || String(value) === "",
    isNum: unlessNull(null, 1, (value) => !Number.isNaN(Number(value))),
    isDate: unlessNull(null, 1, (value) => value instanceof Date),
    isMailValid: unlessNull(false, 1, (text) => String(text).includes("@") && String(text).includes(".")),
    LuhnCheck: unlessNull(false, 1, luhnCheck),
    escapeXml: onText(escapeXml),
    unEscapeXml: onText(unEscapeXml),
    escapeSQL: onText((text) => text.replace(/'/g, "''")),
    protectXMLCDATA: onText((text) => `<![CDATA[${text}]]>`),

    abs: unlessNull(NaN, 1, Math.abs),
    ceil: unlessNull(NaN, 1, Math.ceil),
    floor: unlessNull(NaN, 1, Math.floor),
    trunc: unlessNull(null, 1, Math.floor),
    num2str: unlessNull(null, 3, (number, pattern = "#,##0.###", locale) =>
      host("formatNumber", Number(number), pattern, locale?.toLowerCase())),
    str2num: unlessNull(NaN, 3, (text, pattern, locale) => Number(host("parseNumber",
      pattern ? text : String(text).trimStart(), pattern ?? "#,##0.###", locale?.toLowerCase()))),

    date2str: unlessNull(null, 4, (date, pattern = "M/d/yy h:mm a", locale, zone) =>
      host("formatDate", timeOf(date), pattern, locale?.toLowerCase(), zone)),
    str2date: unlessNull(null, 4, (text, pattern = "M/d/yy h:mm a", locale, zone) =>
      new JavaDate(+host("parseDate", text, pattern, locale?.toLowerCase(), zone))),
    dateAdd: unlessNull(null, 3, dateAdd),
    dateDiff: unlessNull(NaN, 3, dateDiff),
    truncDate: unlessNull(null, 1, truncDate),
    getFiscalDate: unlessNull(null, 2, getFiscalDate),
    getNextWorkingDay: unlessNull(null, 1, (date) => dateAdd(date, "wd", 1)),
    isWorkingDay: unlessNull(null, 1, (date) => isWorking(calendarAt(date))),
    year: datePart((calendar) => calendar.get(Calendar.YEAR)),
    month: datePart((calendar) => calendar.get(Calendar.MONTH)),
    quarter: datePart((calendar) => Math.floor(calendar.get(Calendar.MONTH) / 3) + 1),
    week: datePart((calendar) => calendar.get(Calendar.WEEK_OF_YEAR)),
    getDayNumber: datePart((calendar, kind) => calendar.get({ m: 5, w: 7, wm: 8 }[kind.toLowerCase()] ?? 6)),

    getVariable,
    setVariable,
    getEnvironmentVar: (name) => getVariable(name, ""),
    setEnvironmentVar: (name, value) => setVariable(name, value, "s"),
    getTransformationName: () => getVariable("Internal.Transformation.Name"),
    // Without a level, or at the detailed ones, Kettle's usual log shows nothing.
    writeToLog: (level, message) => { if (message != null && /^[bem]$/i.test(level)) log(message); },
    Alert: () => {}, // a dialog, which only a designer could show
    print: log,
    println: log,

    LoadScriptFile: (...paths) => paths.forEach((path) => evaluate(host("readFile", path))),
    LoadScriptFromTab: (name) => { evaluate(String(globalThis[name])); },
    loadFileContent: onText((path) => host("readFile", path)),
    fileExists: onText((path) => describe(path) !== null),
    isFile: onText((path) => describe(path)?.[0] === 0),
    isFolder: onText((path) => describe(path)?.[0] === 1),
    getFileSize: onText((path) => describe(path)[1]),
    getLastModifiedTime: onText((path, pattern) => host("formatDate", describe(path)[2], pattern ?? "yyyy-MM-dd")),
    getShortFilename: onText(shortName),
    getFileExtension: onText((path) => /(?<=.\.)[^.]*$/.exec(shortName(path))?.[0] ?? ""),
    appendToFile: (path, text) => { host("appendFile", path, String(text)); },
    touch: (path) => { host("appendFile", path, ""); },
    deleteFile: (path) => { host("deleteFile", path); },
    createFolder: onText(createFolder),
    moveFile,

    CONTINUE_TRANSFORMATION: 0,
    SKIP_TRANSFORMATION: 1,
    ABORT_TRANSFORMATION: -1,
    ERROR_TRANSFORMATION: -2,
  });

  // Those that we lack: a script that calls one is refused before it runs.
  samovar.missingFunctions = ["fireToDB", "sendMail", "execProcess", "resolveIP", "isCodepage",
    "copyFile", "escapeHtml", "unEscapeHtml", "getParentFoldername"];
}
