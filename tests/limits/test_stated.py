"""Each limit of src/base/limits.h: input below it works, and input past it is refused quickly."""

import gzip
import io
import shutil
import zipfile

import pytest

MB = 1 << 20
OUT = "write: out.csv"
ONE = "{values: [[1]], columns: {a: int}}"
STAGE = "create stage s url = 'file://./' file_format = (type = {});"


def sql(meter, text):
    meter.write("q.sql", text)
    return "sql", "q.sql"


def nest(opener, middle, closer, depth):
    return opener * depth + middle + closer * depth


def json_file(meter, depth):
    meter.write("in.json", nest('{"a":', "1", "}", depth))


def json_cell(meter, depth):
    meter.write("in.csv", "doc\n" + nest("[", "1", "]", depth) + "\n")
    return "{read: in.csv, columns: {doc: text}}"


def xml_file(meter, depth):
    meter.write("in.xml", nest("<a>", "1", "</a>", depth))


def xml_reader(step):
    return lambda m, n: xml_file(m, n) or m.pipeline(step, OUT)


def expression(meter, text):
    return meter.pipeline(ONE, f"compute: {{b: '{text}'}}", OUT)


def kettle(meter, body, prologue=""):
    meter.write("t.ktr", f"{prologue}<transformation><info><name>t</name></info>{body}"
                "<step><name>a</name><type>Dummy</type></step></transformation>")
    return "check", "t.ktr"


def liquid(meter, text):
    meter.write("in.csv", "1\n")
    meter.write("c.yml.liquid", text + "\nin: {type: file, path_prefix: in.csv, parser: {type: csv,"
                " columns: [{name: a, type: long}]}}\nout: {type: 'null'}\n")
    return "run", "c.yml.liquid"


def views(meter, depth):
    return sql(meter, "create view v0 as select 1 a;" + "".join(
        f"create view v{i + 1} as select * from v{i};" for i in range(depth))
        + f"select * from v{depth};")


def chain(entry):
    def build(meter, depth):
        for i in range(depth):
            meter.write(f"c{i}.yml", entry.replace("NEXT", f"c{i + 1}.yml"))
        meter.write(f"c{depth}.yml", f"steps: [{ONE}]")
        return "run", "c0.yml"
    return build


def aliases(meter, levels):
    meter.write("in.yml", "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
        f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 10)}]\n" for i in range(levels)))
    return meter.pipeline("{read_yaml: in.yml, columns: [b]}", OUT)


def wide_csv(meter, count):
    header = ",".join(f"c{i}" for i in range(count))
    meter.write("in.csv", header + "\n" + "1," * (count - 1) + "1\n")


def wide_json(meter, count):
    meter.write("in.json", "{" + ",".join(f'"c{i}":1' for i in range(count)) + "}")


def pivot(meter, count):
    meter.write("in.csv", "k\n" + "".join(f"k{i}\n" for i in range(count)))
    return sql(meter, STAGE.format("csv skip_header = 1") + "create table t as select $1 k, 1 v "
               "from @s/in.csv; select count(*) from t pivot (sum(v) for k in (any));")


# name: (what builds a run of some size, a size that works, one that does not, words of the refusal)
SIZED = {
    "json in read_json": (lambda m, n: json_file(m, n) or m.pipeline("read: in.json", OUT),
                          1000, 10**6, "1000 deep"),
    "json in load": (lambda m, n: json_file(m, n) or ("load", "in.json"), 1000, 10**6, "1000 deep"),
    "json in guess": (lambda m, n: json_file(m, n) or ("guess", "in.json"),
                      1000, 10**6, "1000 deep"),
    "json in expand_json": (lambda m, n: m.pipeline(
        json_cell(m, n), "{expand_json: doc, columns: {x: {path: '$..x'}}}", OUT),
        1000, 10**6, "1000 deep"),
    "json in flatten": (lambda m, n: m.pipeline(
        json_cell(m, n), "{flatten: '[]', column: doc, columns: [x]}", OUT),
        1000, 10**6, "1000 deep"),
    "json in a stage": (lambda m, n: json_file(m, n) or sql(
        m, STAGE.format("json") + "create table t (v variant); copy into t from @s/in.json;"),
        1000, 10**6, "1000 deep"),
    "json in parse_json": (lambda m, n: sql(
        m, f"select length(to_json(parse_json(repeat('[', {n}) || repeat(']', {n}))));"),
        1000, 10**6, "1000 deep"),
    "yaml in data": (lambda m, n: m.write("in.yml", "a: " + nest("[", "1", "]", n)) and m.pipeline(
        "{read_yaml: in.yml, columns: [b]}", OUT), 990, 10**6, "1000 levels"),
    "yaml aliases": (aliases, 4, 12, "2000000"),
    "xml in read_xml": (xml_reader("{read: in.xml, columns: [a]}"), 1000, 10**6, "1000 levels"),
    "xml in a tree": (xml_reader("{read: in.xml, rows: '(//a)[1]', columns: [a]}"),
                      1000, 10**6, "1000 levels"),
    "xml in xml_events": (xml_reader("{xml_events: in.xml, columns: [name]}"),
                          1000, 10**6, "1000 levels"),
    "xml in kettle": (lambda m, n: kettle(m, nest("<notepads>", "", "</notepads>", n)),
                      999, 10**6, "1000 levels"),
    "xml attributes": (lambda m, n: m.write(
        "in.xml", "<r><a " + " ".join(f'a{i}="1"' for i in range(n)) + "/></r>") and m.pipeline(
        "{read: in.xml, columns: {n: {path: 'count(@*)'}}}", OUT), 5000, 10**6, "5000 attributes"),
    "expression brackets": (lambda m, n: expression(m, nest("(", "a", ")", n)), 490, 10**6, "500"),
    "expression calls": (lambda m, n: expression(m, nest("abs(", "a", ")", n)), 490, 10**5, "500"),
    "expression signs": (lambda m, n: expression(m, "not " * n + "true"), 490, 10**5, "500"),
    "expression chain": (lambda m, n: expression(m, "a" + " + a" * n), 4990, 10**5, "5000"),
    "sql brackets": (lambda m, n: sql(m, "select " + nest("(", "1", ")", n)), 490, 10**6, "500"),
    "sql chain": (lambda m, n: sql(m, "select a" + " + a" * n + " from (select 1.5::float a)"),
                  490, 10**5, "500"),
    "sql subqueries": (lambda m, n: sql(m, nest("select * from (", "select 1 a", ")", n)),
                       100, 10**5, "500"),
    "liquid blocks": (lambda m, n: liquid(m, nest("{% if true %}", "", "{% endif %}", n)),
                      99, 10**5, "100"),
    "liquid loops": (lambda m, n: liquid(m, nest("{% for i in (1..100) %}", "{% assign a = i %}",
                                                 "{% endfor %}", n)), 2, 9, "limit"),
    "liquid text": (lambda m, n: liquid(
        m, f"{{% assign a = 'x' %}}{{% for i in (1..{n}) %}}{{% assign a = a | append: a %}}"
        "{% endfor %}"), 24, 60, "limit"),
    "pipelines that call": (chain(f"steps: [{ONE}, {{call: NEXT}}]"), 60, 70, "64"),
    "jobs that run": (chain("job: [{run: NEXT}]"), 60, 70, "64"),
    "columns in csv": (lambda m, n: wide_csv(m, n) or m.pipeline("read: in.csv", OUT),
                       20000, 10**6, "20000"),
    "columns in json": (lambda m, n: wide_json(m, n) or m.pipeline("read: in.json", OUT),
                        20000, 10**6, "20000"),
    "columns in guess": (lambda m, n: wide_csv(m, n) or ("guess", "in.csv"), 20000, 10**6, "20000"),
    "columns in load": (lambda m, n: wide_csv(m, n) or ("load", "in.csv"), 1000, 10**6, "20000"),
    "columns in sql pivot": (pivot, 500, 30000, "20000"),
}


@pytest.mark.parametrize("name", SIZED)
def test_below_the_limit(meter, name):
    build, size, _, _ = SIZED[name]
    meter.run(*build(meter, size))


@pytest.mark.parametrize("name", SIZED)
def test_past_the_limit(meter, name):
    build, _, size, words = SIZED[name]
    meter.refuses(words, *build(meter, size))


def test_a_deep_pipeline_file(meter):
    meter.refuses("1000 levels", *meter.pipeline("values: " + nest("[", "1", "]", 10**6)))


def test_a_view_of_itself(meter):
    meter.refuses("view B", *sql(meter, "create view a as select 1 x; create view b as select * "
                                 "from a; create or replace view a as select * from b;"))


def test_views_of_views(meter):
    assert "1" in meter.run(*views(meter, 50)).stdout


def test_views_that_double(meter):
    meter.refuses("too large", *sql(meter, "create view v0 as select 1 a;" + "".join(
        f"create view v{i + 1} as select * from v{i} union all select * from v{i};"
        for i in range(40))))


def test_a_statement_that_runs_itself(meter):
    meter.refuses("64 deep", *sql(meter, "set q = 'execute immediate $q'; execute immediate $q;"))


# ---- Records ----

def long_file(meter, name, start, size_mb, end=b""):
    """Members of a gzip file follow one another, so a gigabyte takes no time to make."""
    middle = gzip.compress(b"x" * MB) * size_mb
    meter.write(name, gzip.compress(start) + middle + gzip.compress(end))


RECORDS = {
    "an open quote": ("in.csv.gz", b'a,b\n1,"', lambda m: m.pipeline("read: in.csv.gz", OUT)),
    "an open quote, late": ("in.csv.gz", b"a,b\n" + b"1,2\n" * 10**6 + b'1,"',
                            lambda m: m.pipeline("read: in.csv.gz", OUT)),
    "a header with no end": ("in.csv.gz", b"a", lambda m: m.pipeline("read: in.csv.gz", OUT)),
    "an open quote in load": ("in.csv.gz", b'a,b\n1,"', lambda m: ("load", "in.csv.gz")),
    "an open quote in a stage": ("in.csv.gz", b'1,"', lambda m: sql(
        m, STAGE.format("csv field_optionally_enclosed_by = '\"'")
        + "select $1 from @s/in.csv.gz")),
    "an open string": ("in.json.gz", b'{"a":"', lambda m: m.pipeline("read: in.json.gz", OUT)),
    "an open string in load": ("in.json.gz", b'{"a":"', lambda m: ("load", "in.json.gz")),
    "an open string in a stage": ("in.json.gz", b'{"a":"', lambda m: sql(
        m, STAGE.format("json") + "select $1 from @s/in.json.gz")),
    "a whole file": ("in.gz", b"", lambda m: m.pipeline("read_whole: in.gz", OUT)),
    "yaml": ("in.gz", b"a: '", lambda m: m.pipeline("{read_yaml: in.gz, columns: [a]}", OUT)),
    **{f"xml {what} {how}": ("in.xml.gz", start, lambda m, step=step: m.pipeline(step, OUT))
       for what, start in {"text": b"<r><a>", "attribute": b'<r><a b="', "comment": b"<r><!--",
                           "cdata": b"<r><![CDATA["}.items()
       for how, step in {"direct": "{read: in.xml.gz, columns: [a]}",
                         "in a tree": "{read: in.xml.gz, columns: {a: {path: 'a[1]'}}}"}.items()},
}


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_with_no_end(meter, name):
    file, start, build = RECORDS[name]
    long_file(meter, file, start, 1024)
    meter.refuses("limit of", *build(meter))


@pytest.mark.parametrize("file, start, end, options, size_mb", [
    ("in.csv.gz", b'a\n"', b'"\n', "columns: {a: text}", 255),
    ("in.json.gz", b'{"a":"', b'"}', "columns: {a: text}", 255),
    ("in.xml.gz", b"<r><i><a>", b"</a></i></r>", "columns: {a: text}", 31),
])
def test_the_longest_record(meter, file, start, end, options, size_mb):
    long_file(meter, file, start, size_mb, end)
    meter.run(*meter.pipeline(f"{{read: {file}, {options}}}", "compute: {n: length(a)}",
                              "select: [n]", OUT), cpu_seconds=6, peak_mb=64 + 2 * size_mb)
    assert meter.read("out.csv") == f"n\n{size_mb * MB}\n"


# ---- Archives ----

def archive(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as out:
        for name, content in members.items():
            out.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("part",
                         ["xl/worksheets/sheet1.xml", "xl/sharedStrings.xml", "xl/styles.xml"])
def test_a_workbook_that_expands(meter, part):
    meter.run(*meter.pipeline("{values: [[x]], columns: [a]}", "write: in.xlsx"))
    with zipfile.ZipFile(meter.folder / "in.xlsx") as book:
        members = {name: book.read(name) for name in book.namelist()}
    members["xl/_rels/workbook.xml.rels"] = members["xl/_rels/workbook.xml.rels"].replace(
        b"</Relationships>",
        b'<Relationship Id="s" Target="sharedStrings.xml" Type="http://schemas.'
        b'openxmlformats.org/officeDocument/2006/relationships/sharedStrings"/></Relationships>')
    members[part] = b" " * (70 * MB) + members.get(part, b"<sst/>")
    meter.write("in.xlsx", archive(members))
    meter.refuses("200 times", *meter.pipeline("read: in.xlsx", OUT))


@pytest.mark.parametrize("size_mb", [63, 65])
def test_unzip(meter, size_mb):
    meter.write("in.zip", archive({"zeros": bytes(size_mb * MB)}))
    meter.write("job.yml", "job: [{unzip: in.zip, to: out}]")
    if size_mb < 64:
        meter.run("run", "job.yml")
        assert (meter.folder / "out/zeros").stat().st_size == size_mb * MB
        (meter.folder / "out/zeros").unlink()
    else:
        meter.refuses("500 times", "run", "job.yml")
        assert not (meter.folder / "out").exists()


def test_a_zip_is_read_as_a_stream(meter):
    meter.write("in.zip", archive({"in.csv": b"a\n" + (b"x" * 1023 + b"\n") * 100_000}))
    meter.run(*meter.pipeline("read: in.zip", "{group: [], aggregate: {n: count(*)}}", OUT),
              peak_mb=40)
    assert meter.read("out.csv") == "n\n100000\n"


# ---- Entities ----

def nested_entities(levels, leaf="lol"):
    return f'<!DOCTYPE r [<!ENTITY e0 "{leaf}">' + "".join(
        f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(levels)) + "]>", f"&e{levels};"


ENTITIES = {
    "nested": nested_entities(10),
    "nested and large": nested_entities(4, "x" * 200_000),
    "repeated": (f'<!DOCTYPE r [<!ENTITY e "{"x" * 100_000}">]>', "&e;" * 100_000),
    "circular": ('<!DOCTYPE r [<!ENTITY a "&b;"><!ENTITY b "&a;">]>', "&a;"),
}
XSLT = ('<stylesheet xmlns="http://www.w3.org/1999/XSL/Transform" version="1.0">'
        '<template match="/">{}</template></stylesheet>')
XSD = ('<schema xmlns="http://www.w3.org/2001/XMLSchema"><annotation><documentation>{}'
       '</documentation></annotation><element name="r"/></schema>')
ROW = "{values: [[<r/>]], columns: [doc]}"
ENTITY_READERS = {
    "read_xml": ("<r><i><a>{}</a></i></r>", "{read_xml: in.xml, columns: [a]}"),
    "an attribute": ('<r><i a="{}"/></r>', "{read_xml: in.xml, columns: {a: {path: '@a'}}}"),
    "a tree": ("<r><i><a>{}</a></i></r>", "{read_xml: in.xml, columns: {a: {path: 'a[1]'}}}"),
    "xml_events": ("<r>{}</r>", "{xml_events: in.xml, columns: [value]}"),
    "a stylesheet": (XSLT, ROW, "{transform_xml: doc, stylesheet: in.xml}"),
    "a schema": (XSD, ROW, "{check_xml: doc, schema: in.xml}"),
}


@pytest.mark.parametrize("kind", ENTITIES)
@pytest.mark.parametrize("reader", ENTITY_READERS)
def test_entities_that_expand(meter, reader, kind):
    (prologue, use), (body, *steps) = ENTITIES[kind], ENTITY_READERS[reader]
    meter.write("in.xml", prologue + body.format(use))
    meter.refuses("entities", *meter.pipeline(*steps, OUT))


@pytest.mark.parametrize("reader", [name for name in ENTITY_READERS if name != "a schema"])
def test_ordinary_entities(meter, reader):
    (prologue, use), (body, *steps) = nested_entities(1), ENTITY_READERS[reader]
    meter.write("in.xml", prologue + body.format(use * 1000))
    meter.run(*meter.pipeline(*steps, OUT))
    assert meter.read("out.csv").count("lol") == 10_000


@pytest.mark.parametrize("kind", ENTITIES)
def test_entities_in_a_kettle_file(meter, kind):
    prologue, use = ENTITIES[kind]
    meter.refuses("entities", *kettle(meter, f"<notepads>{use}</notepads>", prologue))


# ---- Code ----

def script(meter, code):
    return meter.pipeline(ONE, f"{{script: '{code}', time_limit: 1}}", OUT)


@pytest.mark.parametrize("code, words", [
    ("for (;;) {}", "time_limit"),
    ("for (;;) try { for (;;) {} } catch (e) {}", "time_limit"),
    ("function f() { return f() + 1 } f()", "stack"),
])
def test_a_script_with_no_end(meter, code, words):
    meter.refuses(words, *script(meter, code))


def test_a_script_that_hoards(meter):
    code = "var all = []; for (;;) all.push(new Array(100000).fill(a))"
    meter.refuses("--memory", *meter.pipeline(ONE, f"script: '{code}'", OUT),
                  "--memory", "128M")


@pytest.mark.skipif(not shutil.which("javac"), reason="no JDK")
def test_java_that_hoards(meter):
    code = ("public boolean processRow(StepMetaInterface m, StepDataInterface d) { java.util.List"
            "<long[]> all = new java.util.ArrayList<>(); for (;;) all.add(new long[100000]); }")
    usage = meter.run(*meter.pipeline(ONE, f"java: '{code}'", OUT), "--memory", "128M", status=1,
                      cpu_seconds=30)
    assert "OutOfMemoryError" in usage.stderr


def test_a_stylesheet_that_calls_itself(meter):
    meter.write("in.xsl", XSLT.format('<apply-templates select="."/>'))
    meter.refuses("in.xsl", *meter.pipeline(ROW, "{transform_xml: doc, stylesheet: in.xsl}", OUT))


def test_a_pattern_that_backtracks(meter):
    meter.refuses("gave up", *expression(
        meter, "regexp_matches(repeat(''a'', 50 + a) || ''b!'', ''^(a+)+b$'')"))


def test_a_pattern_that_backtracks_in_sql(meter):
    usage = meter.run(*sql(meter, "select regexp_like(repeat('a', 50) || 'b!', '(a+)+b') a"))
    assert "false" in usage.stdout.lower()


def test_text_that_is_too_long(meter):
    meter.refuses("256 MB", *expression(meter, "repeat(''ab'', 2000000000 + a)"))
