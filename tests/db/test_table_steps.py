"""The database steps that have no twin, and the faults that other tools have with keys."""

from types import SimpleNamespace

import pytest
from support.databases import mysql_kind
from support.table_jobs import run, values

__all__ = ["run"]


def test_a_query_runs_for_each_row_or_once_for_all(database, run, each_setting):
    database.sql("create table t (n int); insert into t values (1), (2), (3), (4)")
    bounds = values([[1], [3]], low="int")
    above = "select n from t where n > ? order by n"
    assert run(database, {"read_table": None, "query": above, "params": ["1 + 1"]}) == [(3,), (4,)]
    source = {"read_table": None, "from": "values"}
    assert run(database, bounds, {**source, "query": above, "limit": 2}) == [(2,), (3,), (4,)]
    assert run(database, bounds, {**source, "once": True,
                                  "query": "select n from t where n > ? and n < ?"}) == [(2,)]
    assert run(database, values([[2], [9], [3]], low="int"),
               {"query": above, "params": ["low"], "outer": True}) == [
        (2, 3), (2, 4), (9, None), (3, 4)]


def test_a_source_left_waiting_spills_and_goes_on(mysql, run):
    mysql.sql("create table t (n int); insert into t values (1), (2), (3)")
    waiting = {"query": "select sleep(case ? when 1 then 4.1 else 0 end) as s", "params": ["n"]}
    assert run(mysql, {"read_table": "t"}, waiting,
               env={"SAMOVAR_BLOCK_SIZE": "1", "SAMOVAR_THREADS": "1"}) == [(1, 0), (2, 0), (3, 0)]


def test_a_table_may_feed_itself(database, run, each_setting):
    database.sql("create table t (n int); insert into t values (1), (2)")
    run(database, {"read_table": "t"}, {"insert": "t", "columns": {"n": "n + 10"}})
    assert database.sql("select n from t order by n") == [("1",), ("2",), ("11",), ("12",)]


def test_a_lookup_sees_what_earlier_rows_inserted(database, run):
    database.sql("create table t (k int, v int)")
    run(database, values([[1, 10], [1, 11], [2, 12], [1, 13]], k="int", v="int"),
        {"lookup_table": "t", "key": "k", "columns": {"seen": "v"}}, {"filter": "seen is null"},
        {"insert": "t", "columns": ["k", "v"]})
    assert database.sql("select * from t order by k") == [("1", "10"), ("2", "12")]


def test_branches_of_a_source_take_turns_at_a_table(database, run):
    database.sql("create table t (k int)")
    assert run(database, values([[1], [2], [3]], k="int"), {"insert": "t"},
               {"query": "select count(*) as n from t",
                "from": "values"}) == [(1, 1), (2, 2), (3, 3)]


def test_rows_choose_their_tables_and_get_their_keys(server, run):
    key = {"mysql": "int auto_increment", "postgres": "serial"}[server.kind]
    server.sql("".join(f"create table {name} (id {key} primary key, v int);" for name in "ab"))
    assert run(server, values([["a", 5], ["a", 6], ["b", 7], ["a", 8]], t="text", v="int"),
               {"insert": None, "table_from": "t", "except": "t", "key_as": "id"}) == [
        ("a", 5, 1), ("a", 6, 2), ("b", 7, 1), ("a", 8, 3)]


def test_only_changed_rows_are_written(postgres, run):
    postgres.sql("create table t as select n, n as v from generate_series(1, 20) n")
    before = postgres.sql("select xmin from t where n = 1")
    run(postgres, values([[n, n if n <= 10 else 0] for n in range(1, 21)], n="int", v="int"),
        {"update": "t", "key": "n"})
    untouched = f"select max(n), count(*) from t where xmin = {before[0][0]}"
    assert postgres.sql(untouched) == [("10", "10")]


def test_misses_and_several_matches_name_the_key(database, run):
    database.sql("create table t (k int, v int); insert into t values (1, 1), (1, 2)")
    rows = values([[1, 5], [7, 5]], k="int", v="int")
    assert "several rows with k = 1" in run(
        database, rows, {"lookup_table": "t", "key": "k", "unique": True}, status=1)
    assert "no row with k = 7" in run(
        database, rows, {"update": "t", "key": "k", "must_match": True}, status=1)
    assert database.sql("select sum(v) from t") == [("3",)]


def test_values_come_from_a_sequence(server, run):
    if server.kind == mysql_kind() == "mysql":
        pytest.skip("MySQL has no sequences")
    server.sql("create sequence ids start with 5 increment by 5")
    assert run(server, values([[1], [2]], k="int"), {"next_value": "ids", "as": "id"}) == [
        (1, 5), (2, 10)]


def test_keys_through_odbc_are_those_of_our_own_rows(odbc, run):
    """A trigger stands for another writer, whose row has a higher key."""
    other = "insert into t values (new.id + 100, 0)"
    odbc.sql({"sqlite": "create table t (id integer primary key, v int)",
              "postgres": "create table t (id serial primary key, v int)"}[odbc.kind])
    odbc.sql({"sqlite": f"create trigger o after insert on t when new.v > 0 begin {other}; end",
              "postgres": "create function o() returns trigger language plpgsql as "
                          f"'begin {other}; return null; end'; create trigger o after insert on t "
                          "for each row when (new.v > 0) execute function o()"}[odbc.kind])
    given = run(SimpleNamespace(url=odbc.odbc_url), values([[5], [6]], v="int"),
                {"insert": "t", "key_as": "id"})
    assert [(str(v), str(key)) for v, key in given] == odbc.sql(
        "select v, id from t where v > 0 order by v")


CONSTRAINED = """create table parent (id int primary key); insert into parent values (1);
    create table t (id int primary key, u int unique, p int, k int check (k < 10),
                    foreign key (p) references parent (id));
    insert into t values (1, 1, 1, 1), (57, 57, 1, 1)"""


@pytest.mark.parametrize("kind", ["mysql", "postgres", "sqlite"])
def test_a_merge_names_the_row_that_breaks_a_constraint(request, run, kind):
    database = request.getfixturevalue(kind)
    database.sql(CONSTRAINED)
    for key in (57, 83):  # an update, and an insert
        for bad in ([key, 1, 1, 1], [key, key, 9, 1], [key, key, 1, 99]):
            rows = [bad if n == key else [n, n, 1, 2] for n in range(1, 100)]
            stderr = run(database, values(rows, id="int", u="int", p="int", k="int"),
                         {"write_table": "t", "mode": "merge"}, status=1)
            assert f"the row with id = {key}: " in stderr
    assert database.sql("select id, k from t order by id") == [("1", "1"), ("57", "1")]


def test_mysql_merges_on_other_unique_keys_only_when_asked(mysql, run):
    mysql.sql(CONSTRAINED)
    rows = values([[4, 1, 1, 2]], id="int", u="int", p="int", k="int")
    merge = {"write_table": "t", "mode": "merge", "set": "k = k + VALUES(k)"}
    for key in ({}, {"key": "id"}, {"key": "p"}):
        assert "any_unique_key" in run(mysql, rows, {**merge, **key}, status=2)
    run(mysql, rows, {**merge, "any_unique_key": True})
    assert mysql.sql("select id, k from t order by id") == [("1", "3"), ("57", "1")]
    assert "the row with id = 4" in run(
        mysql, rows, {**merge, "any_unique_key": True, "set": "k = 99"}, status=1)


def test_statements_and_procedures_for_each_row(server, run):
    server.sql("create table t (k int, s varchar(20));"
               + {"mysql": "create procedure twice(in a int, out b int) set b = a * 2",
                  "postgres": "create procedure twice(in a bigint, out b bigint) language sql "
                              "as 'select a * 2'"}[server.kind])
    rows = values([[1, "o'k"], [2, "x"]], k="int", s="text")
    assert run(server, rows,
               {"execute_each": "insert into t values (?, ?)", "params": ["k", "s"],
                "inserted_as": "n"},
               {"execute_each": "insert into t values (-?, '?')", "params": ["k", "s"],
                "paste": "bare"},
               {"call_procedure": "twice",
                "arguments": ["k", {"name": "b", "type": "int", "direction": "out"}]},
               {"has_table": "'t'", "column": "'s'"}) == [
        (1, "o'k", 1, 2, True), (2, "x", 1, 4, True)]
    assert server.sql("select * from t order by k") == [
        ("-2", "x"), ("-1", "o'k"), ("1", "o'k"), ("2", "x")]
