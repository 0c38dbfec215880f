"""Large loads into DuckDB, which its threads share: every row arrives, in order."""

import json

import pytest

ROW_GROUP = 122880
LABEL = "'a text too long to lie inline ' || {}"


def numbers(samovar, count, bad=None):
    """Rows from 0 on; every seventh has no text."""
    samovar.write("in/a.csv", "".join(
        f"{'x' if n == bad else n},{f'a text too long to lie inline {n}' if n % 7 else ''}\n"
        for n in range(count)))


def misplaced(samovar, expected=f"CASE WHEN n % 7 > 0 THEN {LABEL.format('n')} END"):
    found = samovar.run("query", "--format", "csv", "SELECT count(*), count(*) FILTER "
                        f"(n <> rowid OR label IS DISTINCT FROM {expected}) FROM t")
    return [int(number) for number in found.stdout.split()[-1].split(",")]


def load(samovar, **options):
    """The rows are made wide, so that the relay starts after one row group."""
    padding = ", ".join(f"p{i}: n" for i in range(15))
    samovar.write("p.yml", "steps:\n- {read: in/a.csv, header: false, "
                           "columns: {n: int, label: text}}\n"
                           f"- compute: {{{padding}}}\n- write_table: t\n")
    return samovar.run("run", "p.yml", "--threads", "4", **options)


def snowflake(samovar, statements, **options):
    samovar.write("s.sql", f"create stage s url = 'file://in/'; {statements}")
    return samovar.run("sql", "s.sql", "--threads", "4", **options)


@pytest.mark.parametrize("count", [ROW_GROUP, 3 * ROW_GROUP + 5])
def test_a_pipeline_keeps_its_order(samovar, count):
    numbers(samovar, count)
    load(samovar)
    assert misplaced(samovar) == [count, 0]


def test_a_late_bad_row_loads_nothing(samovar):
    numbers(samovar, 3 * ROW_GROUP, bad=3 * ROW_GROUP - 9)
    assert f"line {3 * ROW_GROUP - 8}" in load(samovar, status=1).stderr
    assert not (samovar.folder / "warehouse.duckdb").exists()


def test_copy_outlasts_the_ruler(samovar):
    count = 16 * ROW_GROUP + 3000
    samovar.write("in/a.csv", "\n".join(map(str, range(count))))
    snowflake(samovar, "create table t (n int, label text); copy into t (n) from @s;")
    assert misplaced(samovar, "NULL") == [count, 0]


@pytest.mark.parametrize("statement", [
    "create table t as select $1::int n, $2 label from @s",
    "create table t (n int autoincrement (0, 1), label text);"
    "copy into t (label) from (select $2 from @s)",
    "create table t as select row_number() over (order by $1::int) - 1 n, $2 label from @s",
])
def test_a_query_of_a_stage_keeps_its_order(samovar, statement):
    numbers(samovar, 2 * ROW_GROUP + 5)
    snowflake(samovar, statement)
    assert misplaced(samovar) == [2 * ROW_GROUP + 5, 0]


def test_a_failure_releases_the_threads_that_wait(samovar):
    numbers(samovar, 2 * ROW_GROUP + 5, bad=ROW_GROUP + 5000)
    result = snowflake(samovar, "create table t as select $1::int n from @s", status=1)
    assert "'x'" in result.stderr


@pytest.mark.parametrize("count, number", [
    (2 * ROW_GROUP, "f.value:n::int"),
    (ROW_GROUP + 5, "f.value:n::int"),
    (ROW_GROUP + 5, "first + f.index"),
])
def test_a_table_of_documents_is_flattened_in_order(samovar, count, number):
    samovar.write("in/a.json", "".join(json.dumps({"first": first, "items": [
        {"n": n, "label": f"a text too long to lie inline {n}" if n % 7 else None}
        for n in range(first, min(first + 3000, count))]}) + "\n{}\n"
        for first in range(0, count, 3000)))
    snowflake(samovar, "create file format j type = json; create table t as "
                       "select $1 v, $1:first::int first from @s (file_format => 'j');"
                       f"create or replace table t as select {number} n, f.value:label::text label "
                       "from t, lateral flatten(input => v:items) f")
    assert misplaced(samovar) == [count, 0]


def test_loads_roll_back_and_share_a_transaction(samovar):
    numbers(samovar, 3 * ROW_GROUP)
    samovar.write("s.sql", "create stage s url = 'file://in/';"
                           "create table t (n int, label text); begin;"
                           "insert into t select $1::int, $2 from @s; rollback; begin;"
                           "copy into t from @s; copy into t from @s force = true; commit;")
    samovar.run("sql", "s.sql", "--threads", "4", "--memory", "128MB")
    found = samovar.run("query", "--format", "csv", "SELECT count(*), count(*) FILTER "
                        f"(n <> rowid % {3 * ROW_GROUP}) FROM t")
    assert found.stdout.split()[-1] == f"{6 * ROW_GROUP},0"
