"""Awkward values and names go through each place where we write users' text into another language,
and come back unchanged."""

import csv
import io
import json
import sqlite3
import zipfile
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

import pytest

from support.mocks import Smtp, serving

PRINTABLE = ["it's", 'say "a"', "a`b", "a\\", "\\'", "\\N", "a;--b", "/* a", "#a", "${x}", "$(x)",
             "$1 $$ ?", ":a", "%s%n", "a_%", "=1+1", "-1-a", "@a", "+a", "]]>", "<b a='1'>&amp;",
             "[a]{b}*", "a.b", "a,b", "_x0041_", "NULL", "é İß 漢"]
LINES = ["a\nb", "a\r\nb", "a\rb", "a\tb", "a\n.\nb", "\\.", " a ", "😀\u2028"]
CONTROLS = ["a\x01\x1a\x1b\x7f"]
VALUES = PRINTABLE + LINES + CONTROLS
NAMES = PRINTABLE + ["a\nb", "a\tb"]
# Each kind of character at once, short enough for every database.
NAME = "-a'b\"c`d\\e;--${x}$(x)$1?%s]]><b>&é"
DIRECT = {"no_proxy": "*"}


def plain(text):
    """As a pipeline spells it."""
    return text.replace("${", "$${")


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def run(samovar, *steps, **options):
    samovar.write("p.yml", json.dumps({"steps": steps}, ensure_ascii=False))
    output = samovar.run("run", "p.yml", **options).stdout
    return [json.loads(line) for line in output.split("\n") if line]


def given(samovar, rows, name="in.jsonl"):
    samovar.write(name, "".join(json.dumps(row) + "\n" for row in rows))
    return {"read": name, "columns": {plain(key): "int" if isinstance(value, int) else "text"
                                      for key, value in rows[0].items()}}


def given_csv(samovar, rows):
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([list(rows[0]), *(row.values() for row in rows)])
    samovar.write("in.csv", text.getvalue())
    return {"read": "in.csv", "delimiter": ",", "header": True, "quote": '"'}


def numbered(values, name="v"):
    return [{"id": i, name: value} for i, value in enumerate(values)]


SHOW = {"write": "-", "format": "jsonl"}


@pytest.fixture(params=["duckdb", "mysql", "postgres", "sqlite", "odbc_sqlite", "odbc_postgres"])
def url(request):
    database = request.getfixturevalue(request.param)
    return getattr(database, "odbc_url", database.url)


def table_rows(samovar, url, table):
    step = {"read_table": plain(quoted(table)), "connection": url}
    return sorted(run(samovar, step, SHOW), key=lambda row: row["id"])


def test_tables_in_each_mode(samovar, url):
    # SQLite's ODBC driver itself drops what is before a dot.
    names = [name for name in NAMES if "." not in name or "Driver=SQLite" not in url]
    rows = [{"id": i, NAME: value, **{name: name for name in names}}
            for i, value in enumerate(VALUES)]
    target = {"write_table": plain(quoted(NAME)), "connection": url}
    for mode in [{}, {"mode": "replace"}, {"mode": "merge", "key": [plain(NAME)]},
                 {"mode": "truncate"}]:
        run(samovar, given_csv(samovar, rows), {**target, **mode})
        assert table_rows(samovar, url, NAME) == rows


def test_keys_of_lookups_and_changes(samovar, url):
    values = VALUES + ([] if "postgres" in url.lower() or "odbc" in url else ["a\0b"])
    rows = numbered(values, NAME)
    table = {"table": plain(quoted(NAME)), "connection": url}
    key = [{"column": plain(NAME)}]
    run(samovar, given_csv(samovar, rows[:1]), {"write_table": table["table"], "connection": url})
    run(samovar, given_csv(samovar, rows[1:9]), {"insert": table["table"], "connection": url})
    run(samovar, given_csv(samovar, rows),
        {"upsert": table["table"], "connection": url, "key": key})
    assert table_rows(samovar, url, NAME) == rows
    found = run(samovar, given_csv(samovar, rows),
                {"lookup_table": table["table"], "connection": url, "key": key,
                 "columns": [{"name": "found", "column": "id"}]}, SHOW)
    assert [row["found"] for row in found] == list(range(len(rows)))


def test_sync(samovar, url):
    with sqlite3.connect(samovar.folder / "source.db") as source:
        source.execute(f"create table {quoted(NAME)} (id int, {quoted(NAME)} text primary key)")
        source.executemany(f"insert into {quoted(NAME)} values (?, ?)", enumerate(VALUES))
    sync = ["sync", "--from", "sqlite:source.db", "--to", url, "--delete", "--verify"]
    samovar.run(*sync)
    with source:
        source.execute(f"delete from {quoted(NAME)} where id % 3 = 0")
        source.execute(f"update {quoted(NAME)} set id = id + 100")
    samovar.run(*sync)
    assert table_rows(samovar, url, NAME) == [
        {"id": i + 100, NAME: value} for i, value in enumerate(VALUES) if i % 3]


def test_star(samovar, url):
    rows = [{"id": i, NAME: value, "k" + NAME: value} for i, value in enumerate(VALUES)]
    step = {"star": plain(quoted(NAME)), "connection": url, "key": [plain(NAME)],
            "dimensions": {"dim_shop": {"key": plain("k" + NAME)}}}
    for some in (rows[::2], rows):
        run(samovar, given_csv(samovar, some), step)
    members = run(samovar, {"read_table": "dim_shop", "connection": url}, SHOW)
    shops = {member["shop_key"]: member["k" + NAME] for member in members}
    assert [(fact[NAME], shops[fact["shop_key"]]) for fact in table_rows(samovar, url, NAME)] == [
        (value, value) for value in VALUES]


def test_load(samovar, url):
    file = "./" + NAME.replace("]", "") + ".jsonl"
    rows = [{"id": i, "v": value, NAME: value} for i, value in enumerate(VALUES)]
    given(samovar, rows, file)
    for _ in range(2):
        samovar.run("load", file, "--table", "t", "--to", url)
    found = table_rows(samovar, url, "t")
    assert [row["v"] for row in found] == VALUES
    assert all(list(row.values()).count(row["v"]) == 2 for row in found)


def test_parameters_in_sql_and_expressions(samovar):
    samovar.write("p.yml", json.dumps({"steps": [
        {"values": [[1]], "columns": ["id"]},
        {"compute": {f"{kind}{i}": spelling % i for i in range(len(VALUES))
                     for kind, spelling in [("a", "${p%d}"), ("b", "'${p%d}'")]}}, SHOW]}))
    arguments = [f"--param=p{i}={value}" for i, value in enumerate(VALUES)]
    row = json.loads(samovar.run("run", "p.yml", *arguments).stdout)
    assert list(row.values())[1:] == [value for value in VALUES for _ in "ab"]


def test_snowflake_sql(samovar):
    def literal(text):
        return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"

    values, name = VALUES, quoted(NAME)
    given(samovar, numbered(values, NAME), f"stage/{NAME}.json")
    samovar.write("s.sql", f"""
        create schema {name}; use schema {name};
        create table {name} (id int, {name} text default {literal(NAME)}) comment = {literal(NAME)};
        insert into {name} values {", ".join(f"({i}, {literal(v)})" for i, v in enumerate(values))};
        insert into {name} (id) values (99);
        create view {quoted("v" + NAME)} as select * from {name};
        create stage {name} url = 'file://{samovar.folder}/stage/';
        create table raw (j variant);
        copy into raw from {literal("@" + name)} file_format = (type = json);
        set kept = {literal(NAME)};
        create table public.result as select id, {name} as a, $kept as b,
          (select j:{name}::text from raw where j:id = id) as c,
          (select key from table(flatten(object_construct({literal(NAME)}, 1)))) as d
        from {quoted("v" + NAME)};""")
    samovar.run("sql", "s.sql")
    shown = samovar.run("sql", "-c", "select a, b, c, d from result order by id",
                        "--format", "jsonl")
    assert [tuple(json.loads(line).values()) for line in shown.stdout.split("\n") if line] == [
        (value, NAME, value, NAME) for value in values] + [(NAME, NAME, None, NAME)]


@pytest.mark.parametrize("ending", ["csv", "json", "parquet", "xlsx", "xls"])
def test_files(samovar, ending):
    rows = [{"id": i, NAME: value, **{name: name for name in NAMES}}
            for i, value in enumerate(VALUES)]
    path = plain(f"{NAME}.{ending}")
    sheet = {"sheet": plain("=a'b\"<c>&${x}%s é")} if "xls" in ending else {}
    run(samovar, given_csv(samovar, rows), {"write": path, **sheet})
    assert (samovar.folder / f"{NAME}.{ending}").exists()
    sheets = {"sheets": list(sheet.values())} if sheet else {}
    assert run(samovar, {"read": path, **sheets}, SHOW) == rows
    if ending == "xlsx":
        with zipfile.ZipFile(samovar.folder / f"{NAME}.xlsx") as book:
            parts = [ElementTree.fromstring(book.read(part)) for part in book.namelist()]
        assert not [cell for part in parts for cell in part.iter() if cell.tag.endswith("}f")]


def test_xml(samovar):
    values = PRINTABLE + LINES
    source = given(samovar, [{"a": value, "e": value} for value in values])
    run(samovar, source, {"write": "out.xml", "namespace": "a\"<&",
                          "columns": [{"name": "a", "attribute": True}, {"name": "e"}]})
    root = ElementTree.parse(samovar.folder / "out.xml").getroot()
    assert [(row.get("a"), row[0].text) for row in root] == [(value, value) for value in values]
    # XML has no way to spell these.
    run(samovar, given(samovar, numbered(CONTROLS)), {"write": "out.xml"}, status=1)
    run(samovar, given_csv(samovar, numbered(["a"], NAME)), {"write": "out.xml"}, status=2)


def test_commands(samovar):
    step = {"command": ["'printf'", "'<%s>'", "v"], "output": "said"}
    values = [value for value in VALUES if "\r" not in value]
    said = run(samovar, given(samovar, numbered(values)), step, SHOW)
    assert [row["said"] for row in said] == [f"<{value}>" for value in values]
    run(samovar, given(samovar, numbered(["a\0b"])), step, status=1)


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_parameters_in_scripts(samovar, shell):
    spellings = ["${p%d}", '"${p%d}"', "'${p%d}'", '"$(printf %%s ${p%d})"',
                 "\"$(printf %%s '${p%d}')\"", '"`printf %%s ${p%d}`"',
                 '"$(cat <<END\n${p%d}\nEND\n)"']
    words = " ".join(spelling % i for i in range(len(VALUES)) for spelling in spellings)
    script = f"#!/bin/{shell}\nprintf '%s\\0' {words} > printed"
    samovar.write("j.yml", json.dumps({"job": [{"shell": script}]}))
    samovar.run("run", "j.yml", *(f"--param=p{i}={v}" for i, v in enumerate(VALUES)))
    assert samovar.read("printed").split("\0")[:-1] == [v for v in VALUES for _ in spellings]


class Web(BaseHTTPRequestHandler):
    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.seen.append((parse_qs(urlsplit(self.path).query)["q"], parse_qs(form)[NAME],
                                 self.headers["X-Text"].encode("latin-1").decode()))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *args):
        pass


def test_http(samovar):
    def post(values, header, **expected):
        run(samovar, given(samovar, numbered(values)),
            {"http": f"http://127.0.0.1:{port}/", "query": {"q": "v"},
             "form": [{"name": plain(NAME), "expr": "v"}], "headers": {"X-Text": header}},
            env=DIRECT, **expected)

    with serving(Web) as (port, seen):
        post(PRINTABLE, "v")
        post(LINES + CONTROLS, "'a'")
        for value in ["a\r\nX-Other: b", "a\0b"]:
            post([value], "v", status=1)
    assert seen == [([v], [v], v if v in PRINTABLE else "a") for v in VALUES]


def test_mail(samovar):
    values = PRINTABLE + ["=?utf-8?Q?a?="]
    fields = ["subject", "body", "sender_name", "attachment_name", "attachment_text"]
    with serving(Smtp) as (port, seen):
        mail = {"mail": "a@example.org", "sender": "s@example.org", "server": "127.0.0.1",
                "port": port}
        run(samovar, given(samovar, numbered(values)), {**mail, "set": dict.fromkeys(fields, "v")},
            env=DIRECT)
        samovar.write("j.yml", json.dumps({"job": [{**mail, "html": True, "body": "<p>${p}</p>"}]}))
        samovar.run("run", "j.yml", f"--param=p={NAME}", env=DIRECT)
    assert len(seen) == len(values) + 1
    for value, (recipients, message) in zip(values, seen):
        [attachment] = message.iter_attachments()
        assert (recipients, message["Subject"], message["From"].addresses[0].display_name,
                message.get_body().get_content(), attachment.get_filename(),
                attachment.get_payload(decode=True).decode()) == (["<a@example.org>"], *[value] * 5)
    assert ElementTree.fromstring(seen[-1][1].get_body().get_content()).text == NAME
