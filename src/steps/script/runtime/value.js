// The objects in which Kettle's old compatibility mode gives each column to a script. Most methods
// change the object, and so the row; Clone() gives a copy to work on.
"use strict";
{
  const { host, JavaString, JavaDate } = samovar;
  const DATE_PATTERN = "yyyy/MM/dd HH:mm:ss.SSS";
  const javaDouble = (number) => (Number.isInteger(number) ? number.toFixed(1) : String(number));
  const plain = (value) => (value instanceof Value ? value.value : value);

  // Of the number's shortest spelling, as Java's BigDecimal.valueOf has it.
  function halfEven(number, places) {
    const [digits, exponent] = number.toExponential().split("e");
    const scaled = Number(`${digits}e${+exponent + places}`), up = Math.round(scaled);
    if (!Number.isSafeInteger(up)) return number;
    return Number(`${up - scaled === 0.5 && up % 2 ? up - 1 : up}e${-places}`);
  }

  class Value {
    constructor(name, type, value) {
      Object.assign(this, { name, type, value, changed: false });
    }

    become(type, value) {
      return Object.assign(this, { type, value, changed: true });
    }
    text() {
      if (this.value === null) return null;
      if (this.type === "Date") return host("formatDate", +this.value, DATE_PATTERN);
      if (this.type === "Boolean") return this.value ? "Y" : "N";
      return this.type === "Number" ? javaDouble(this.value) : String(this.value);
    }
    withText(compute) {
      return this.become("String", this.value === null ? null : compute(this.text()));
    }
    withNumber(compute) {
      const result = this.value === null ? null : compute(this.getNumber());
      return this.become(this.type, this.type === "Integer" && result ? Math.trunc(result) : result);
    }

    Clone() { return new Value(this.name, this.type, this.value); }
    clone() { return this.Clone(); }
    getName() { return new JavaString(this.name); }
    getTypeDesc() { return new JavaString(this.type); }
    isNull() { return this.value === null; }
    isEmpty() { return !this.text(); }
    isString() { return this.type === "String"; }
    isDate() { return this.type === "Date"; }
    isNumeric() { return /Number|Integer/.test(this.type); }
    toString() { return this.text() ?? ""; }

    getString() { return this.value === null ? null : new JavaString(this.text()); }
    getNumber() { return Number(this.value) || 0; }
    getBigNumber() { return this.value === null ? null : this.getNumber(); }
    getInteger() { return Math.round(this.getNumber()); }
    getBoolean() { return this.isString() ? /^(y|yes|true|1)$/i.test(this.value) : Boolean(this.value); }
    getBytes() { return this.value; }
    getDate() {
      if (this.value === null) return null;
      return new JavaDate(this.isString() ? +host("parseDate", this.value, DATE_PATTERN) : +this.value);
    }

    setNull() { return this.become(this.type, null); }
    setValue(given) {
      if (given instanceof Value) return this.become(given.type, given.value);
      if (given == null) return this.setNull();
      if (given instanceof Date) return this.become("Date", given);
      const value = given.valueOf();
      return this.become({ number: "Number", boolean: "Boolean" }[typeof value] ?? "String", value);
    }
    nvl(other) { return this.value === null ? this.setValue(other) : this; }
    equals(other) { return this.value?.valueOf() === plain(other)?.valueOf(); }

    trim() { return this.withText(globalThis.trim); }
    ltrim() { return this.withText(globalThis.ltrim); }
    rtrim() { return this.withText(globalThis.rtrim); }
    upper() { return this.withText(globalThis.upper); }
    lower() { return this.withText(globalThis.lower); }
    initcap() { return this.withText(globalThis.initCap); }
    length() { return this.become("Integer", this.text()?.length ?? 0); }
    leftstr(count) { return this.withText((text) => text.slice(0, plain(count))); }
    rightstr(count) { return this.withText((text) => text.slice(Math.max(text.length - plain(count), 0))); }
    lpad(size, pad = " ") { return this.withText((text) => text.padStart(plain(size), pad).slice(-plain(size))); }
    rpad(size, pad = " ") { return this.withText((text) => text.padEnd(plain(size), pad).slice(0, plain(size))); }
    substr(from, to) {
      return this.withText((text) => new JavaString(text).substring(plain(from), plain(to)).text);
    }
    replace(part, by) {
      if (this.value === null) return this;
      return this.withText((text) => (plain(by) === null ? null : text.split(String(part)).join(by)));
    }

    plus(other) {
      return this.isString() ? this.withText((text) => text + other) : this.withNumber((n) => n + plain(other));
    }
    minus(other) { return this.withNumber((n) => n - plain(other)); }
    multiply(other) { return this.withNumber((n) => n * plain(other)); }
    divide(other) { return this.withNumber((n) => n / plain(other)); }
    mod(other) { return this.withNumber((n) => n % plain(other)); }
    abs() { return this.withNumber(Math.abs); }
    floor() { return this.withNumber(Math.floor); }
    ceil() { return this.withNumber(Math.ceil); }
    round(places) { return this.withNumber((n) => (places === undefined ? Math.round(n) : halfEven(n, plain(places)))); }
    add_days(count) { return this.become("Date", globalThis.dateAdd(this.value, "d", plain(count))); }
    add_months(count) { return this.become("Date", globalThis.dateAdd(this.value, "m", plain(count))); }

    num2str(pattern = "#,##0.###", ...marks) {
      return this.withText(() => host("formatNumber", this.getNumber(), pattern, null, ...marks));
    }
    dat2str(pattern = "M/d/yy h:mm a") { return this.withText(() => host("formatDate", +this.value, pattern)); }
    str2num(pattern = "#,##0.###", ...marks) {
      return this.become("Number", this.value === null ? null : +host("parseNumber", this.text(), pattern, null, ...marks));
    }
    str2dat(pattern = "M/d/yy h:mm a") {
      return this.become("Date", this.value === null ? null : new JavaDate(+host("parseDate", this.text(), pattern)));
    }
  }

  samovar.Value = Value;
}
