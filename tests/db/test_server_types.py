"""Values arrive unchanged on MySQL and PostgreSQL, or are refused. Each server's own client says
what it holds."""

import json
import random
from decimal import Decimal

import pytest
from support.table_jobs import copy, write


def test_mysql_numbers_keep_their_values_and_widths(samovar, mysql, postgres):
    mysql.sql("""
        create table t (flag tinyint(1), big bigint unsigned, wide decimal(30,10),
                        wider decimal(60,25), f float, bits bit(10), y year, small int unsigned);
        insert into t values (5, 9223372036854775808, 1, -0.5, 1.2345678, 513, 2024, 4294967295),
            (-3, 18446744073709551615, 12345678901234567890.0123456789,
             12345678901234567890123456789012345.0000000000000000000000001, 0.1, 0, 1901, 0)""")
    copy(samovar, mysql, postgres)
    assert postgres.sql("table copied") == [
        ("5", "9223372036854775808", "1.0000000000", "-0.5" + "0" * 24, "1.2345678", "513", "2024",
         "4294967295"),
        ("-3", "18446744073709551615", "12345678901234567890.0123456789",
         "12345678901234567890123456789012345.0000000000000000000000001", "0.1", "0", "1901", "0")]
    assert postgres.sql("""select format_type(atttypid, atttypmod) from pg_attribute
        where attrelid = 'copied'::regclass and attnum between 1 and 3 order by attnum""") == [
        ("smallint",), ("numeric(20,0)",), ("numeric(30,10)",)]
    mysql.sql("create table back like t")
    copy(samovar, postgres, mysql, "copied", "back")
    assert mysql.sql("select * from back") == mysql.sql("select * from t")


def test_decimals_of_every_scale(samovar, server):
    dice = random.Random(1)
    scales = [0, 1, 2, 3, 4, 5, 17, 30]
    rows = [[f"{Decimal((dice.randrange(2), digits, -scale)):f}"
             for scale in scales
             for digits in [[dice.choice([0, 0, 1, 9]) for _ in range(dice.randint(1, 38))]]]
            for _ in range(300)]
    server.sql(f"create table t ({', '.join(f'c{s} decimal(38,{s})' for s in scales)}); "
               f"insert into t values {', '.join('(' + ', '.join(row) + ')' for row in rows)}")
    copy(samovar, server, server)
    assert server.sql("select * from copied") == server.sql("select * from t")
    output = samovar.run("query", "select * from t", "--on", server.url, "--format", "csv").stdout
    assert [[Decimal(cell) for cell in line.split(",")] for line in output.split()[1:]] == [
        [Decimal(cell) for cell in row] for row in rows]


def test_awkward_text_and_bytes(samovar, mysql, postgres, each_setting):
    texts = ["a😀𠮷", "", " pad ", "\\N", "\\", "tab\tline\nreturn\r", "it's \"so\"", "\\.", "NULL",
             "x" * 255, "x" * 256, "x" * 257, "é" * 40000]
    rows = [(text.encode().hex(), (b"\0\xff" * i + text.encode()).hex())
            for i, text in enumerate(texts)]
    mysql.sql("create table t (s mediumtext, b mediumblob); insert into t values " +
              ", ".join(f"(x'{text}', x'{data}')" for text, data in rows))
    postgres.sql("create extension citext; create table as_text (s citext, b bytea)")
    for into in ["copied", "as_text"]:
        copy(samovar, mysql, postgres, into=into)
        assert postgres.sql(
            f"select encode(convert_to(s, 'utf8'), 'hex'), encode(b, 'hex') from {into}") == rows
    copy(samovar, postgres, mysql, "copied", "back")
    assert mysql.sql("select lower(hex(s)), lower(hex(b)) from back") == rows


POSTGRES_VALUES = {
    "boolean": ("true", True),
    "real": ("0.1", 0.1),
    "int2": ("-32768", -32768),
    "uuid": ("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",) * 2,
    "int[]": ("{1,NULL,3}",) * 2,
    "mood": ("sad",) * 2,
    "positive": ("7", 7),
    "interval": ("1 year 2 mons 03:00:00",) * 2,
    "inet": ("10.0.0.1",) * 2,
    "point": ("(1,2)",) * 2,
    "char(4)": ("ab  ",) * 2,
    "json": ('{"b": 1,  "a": [18446744073709551616]}', {"b": 1, "a": [2**64]}),
    "jsonb": ('{"a": "x"}', {"a": "x"}),
    "time": ("23:59:59.999999",) * 2,
    "date": ("0001-01-01",) * 2,
    "timestamp": ("1999-12-31 23:59:59.5",) * 2,
    "bytea": ("\\x00ff", "00ff"),
}


def test_postgres_types_by_copy_and_by_row(samovar, postgres):
    postgres.sql(f"""
        create type mood as enum ('sad', 'glad'); create domain positive as int check (value > 0);
        create table t ({', '.join(f'c{i} {kind}' for i, kind in enumerate(POSTGRES_VALUES))});
        insert into t values ({', '.join(f"'{text}'" for text, _ in POSTGRES_VALUES.values())});
        insert into t default values; create table copied (like t)""")
    wanted = [tuple(value for _, value in POSTGRES_VALUES.values()), (None,) * len(POSTGRES_VALUES)]
    assert samovar.query("select * from t", "--on", postgres.url) == wanted
    assert samovar.query("update t set c0 = c0 returning *", "--on", postgres.url) == wanted
    copy(samovar, postgres, postgres)
    assert postgres.sql("table copied") == postgres.sql("table t")


def test_postgres_offsets_with_seconds(samovar, postgres):
    samovar.env["PGTZ"] = "Europe/Berlin"
    sql = "select '1850-01-01 00:00:00Z'::timestamptz as v"
    for statement in [sql, f"create table t as {sql}; delete from t returning v"]:
        assert samovar.query(statement, "--on", postgres.url) == [("1850-01-01 00:00:00+00:00",)]


@pytest.mark.parametrize("value, shown", [
    ("'infinity'::date", "infinity"), ("'-infinity'::timestamptz", "-infinity"),
    ("'0044-03-15 BC'::date", "BC"), ("'NaN'::numeric", "NaN"), ("'NaN'::numeric(5,2)", "NaN"),
    ("'24:00'::time", "24:00:00")])
def test_postgres_values_beyond_our_types(samovar, postgres, value, shown):
    postgres.sql(f"create table t as select null as v union all select {value}")
    stderr = copy(samovar, postgres, postgres, status=1).stderr
    assert "row 2" in stderr and shown in stderr


def test_json_crosses_over(samovar, mysql, postgres):
    postgres.sql("""create table t (v json);
        insert into t values ('{"a": [9007199254740993, "é"]}')""")
    copy(samovar, postgres, mysql)
    copy(samovar, mysql, postgres, "copied", "back")
    (kind, text), = postgres.sql("select pg_typeof(v), v from back")
    assert (kind, json.loads(text)) == ("json", {"a": [9007199254740993, "é"]})


MISFITS = [
    ("both", "smallint", "int", "1", "99999"),
    ("both", "decimal(5,2)", "decimal(9,3)", "1.5", "1.005"),
    ("both", "decimal(50,2)", "text", "1.5", "1.005"),
    ("both", "varchar(3)", "text", "abc", "abc "),
    ("both", "time(0)", "time", "10:00:00", "10:00:00.5"),
    ("both", "float4", "double", "0.1", "0.123456789012"),
    ("both", "date", "timestamp", "2024-01-01 00:00:00", "2024-01-01 10:00:00"),
    ("mysql", "datetime", "timestamp", "2024-01-01 10:00:00", "2024-01-01 10:00:00.5"),
    ("mysql", "tinyint unsigned", "int", "255", "-1"),
    ("mysql", "year", "int", "1970", "70"),
    ("mysql", "double(5,2)", "double", "1.25", "1.255"),
    ("mysql", "tinytext", "text", "é" * 127, "é" * 128),
    ("mysql", "varchar(9) charset utf8mb3", "text", "a東", "a😀𠮷"),
    ("mysql", "varchar(9) charset latin1", "text", "é", "東"),
    ("mysql", "enum('a', 'b')", "text", "a", "c"),
    ("postgres", "timestamp", "timestamp", "2024-01-01 10:00:00", "2024-01-01 10:00:00.0000001"),
    ("postgres", "uuid", "text", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "nonsense"),
]


@pytest.mark.parametrize("name, column, kind, good, bad", [
    pytest.param(name, *rest, id=f"{name}-{rest[0]}")
    for names, *rest in MISFITS for name in ["mysql", "postgres"] if names in (name, "both")])
def test_nothing_is_cut_or_rounded(request, samovar, name, column, kind, good, bad):
    server = request.getfixturevalue(name)
    server.sql(f"create table t (v {column})")
    write(samovar, server, kind, [good])
    stderr = write(samovar, server, kind, [good, good, bad, good], status=1).stderr
    assert "in.csv" in stderr and "line 4" in stderr
    assert server.sql("select count(*) from t") == [("1",)]
