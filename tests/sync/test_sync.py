"""`samovar sync`. Most sources are SQLite files, written by Python's own module."""

import json
import random
import sqlite3

import pytest
from support.syncing import counter, rows, source, sync

__all__ = ["source"]


def follow_random_changes(samovar, source, database, url):
    dice = random.Random(7)
    values = [None, "", "a", "A", "a ", "é😀", "x'y"]
    model = {}
    for _ in range(3):
        before = dict(model)
        for key in dice.sample(range(60), 25):
            if key in model and dice.random() < 0.3:
                del model[key]
            else:
                model[key] = dice.choice(values)
        source.execute("delete from t")
        source.executemany("insert into t (id, v) values (?, ?)", model.items())
        sync(samovar, url, "--table", "t", "--delete", "--verify")
        assert rows(database) == [(str(key), model[key]) for key in sorted(model)]
        assert counter(samovar, "rows_written") == sum(
            before.get(key, 0) != model.get(key, 0) for key in range(60))


def test_only_changed_rows_are_written(samovar, source, database, each_setting):
    follow_random_changes(samovar, source, database, database.url)


def test_through_odbc(samovar, source, odbc):
    follow_random_changes(samovar, source, odbc, odbc.odbc_url)


def test_rows_stay_unless_deleted_even_without_an_index(samovar, source, database, each_setting):
    source.execute("insert into t (id, v) values (1, 'a'), (2, 'b')")
    sync(samovar, database.url)
    source.executescript("delete from t where id = 1; update t set v = 'B'")
    assert "--delete removes the others" in sync(samovar, database.url).stderr
    assert rows(database) == [("1", "a"), ("2", "B")]
    sync(samovar, database.url, "--delete")
    assert rows(database) == [("2", "B")]
    source.execute("delete from t")
    sync(samovar, database.url, "--delete")
    assert rows(database) == []


def test_a_rejected_row_is_not_deleted(samovar, source, database, each_setting):
    database.sql("create table t (id integer primary key, v integer, changed timestamp null)")
    source.execute("insert into t (id, v) values (1, '1'), (2, '2')")
    sync(samovar, database.url)
    source.execute("update t set v = case id when 1 then 'oops' else '5' end")
    sync(samovar, database.url, "--delete", "--verify", "--rejects", "bad.jsonl")
    assert rows(database) == [("1", "1"), ("2", "5")]
    assert "oops" in samovar.read("bad.jsonl")


def test_a_schema_with_a_keyless_table_and_a_new_column(samovar, source, database):
    source.executescript("create table log (id integer, v text);"
                         "insert into log values (1, 'x'), (1, 'x'); insert into t (id) values (1)")
    sync(samovar, database.url)
    sync(samovar, database.url, "--verify")
    assert counter(samovar, "rows_written") == 0
    source.executescript("insert into log values (2, 'y'); alter table t add extra text;"
                         "update t set extra = 'e'")
    assert "has no key" in sync(samovar, database.url, status=1).stderr
    assert "several have id = 1" in sync(samovar, database.url, "--table", "log", "--key", "id",
                                         status=1).stderr
    assert "--add-columns" in sync(samovar, database.url, "--delete", status=1).stderr
    assert len(rows(database, "log")) == 2
    sync(samovar, database.url, "--table", "log,t", "--delete", "--add-columns")
    assert rows(database, "log") == [("1", "x"), ("1", "x"), ("2", "y")]
    assert database.sql("select extra from t") == [("e",)]
    assert "did you mean 'log'" in sync(samovar, database.url, "--table", "lgo", status=1).stderr


def test_keys_that_the_target_takes_as_equal_stop_the_run(samovar, source, mysql):
    mysql.sql("create table k (id varchar(9) collate utf8mb4_general_ci primary key, v text);"
              "insert into k values ('a', '1'), ('z', 'extra')")
    source.executescript("create table k (id text primary key, v text);"
                         "insert into k values ('a', '1'), ('A', '2')")
    assert "letter case" in sync(samovar, mysql.url, "--table", "k", status=1).stderr
    assert rows(mysql, "k") == [("a", "1"), ("z", "extra")]
    source.execute("delete from k where id = 'a'")
    sync(samovar, mysql.url, "--table", "k", "--delete", "--verify")
    assert rows(mysql, "k") == [("A", "2")]


CASELESS = {
    "mysql": "create table k (id varchar(9) collate utf8mb4_general_ci primary key, v text, n int)",
    "postgres": "create collation ci (provider = icu, locale = 'und-u-ks-level2', deterministic = "
                "false); create table k (id text collate ci primary key, v text, n int)",
    "sqlite": "create table k (id text collate nocase primary key, v text, n int)",
}


@pytest.mark.parametrize("kind", CASELESS)
def test_no_way_of_syncing_takes_two_keys_as_one(request, samovar, source, kind, each_setting):
    target = request.getfixturevalue(kind)
    target.sql(CASELESS[kind] + "; insert into k values ('y', '', 1), ('z', '', 1)")
    source.executescript("create table k (id text primary key, v text, n int);"
                         "insert into k values ('a', 'old', 1), ('b', 'old', 5)")
    recent = ["--table", "k", "--incremental", "n", "--overlap", "0"]
    sync(samovar, target.url, *recent)
    for added in ["('A', 'new', 6)", "('c', 'new', 6), ('C', 'new', 6)"]:
        source.executescript(f"delete from k where n = 6; insert into k values {added}")
        for options in (recent, recent[:2]):
            assert "letter case" in sync(samovar, target.url, *options, status=1).stderr
    source.executescript("delete from k where n = 6; update k set id = 'A' where id = 'a'")
    sync(samovar, target.url, "--table", "k", "--delete")
    assert rows(target, "k") == [("A", "old"), ("b", "old")]


def test_a_bad_row_is_named_by_its_key(samovar, source, server):
    server.sql("create table t (id int primary key, v varchar(3) unique, changed timestamp null);"
               "insert into t (id, v) values (1, 'a')")
    for value in ["a", "too long"]:
        source.execute("replace into t (id, v) values (1, 'a'), (40, 'b'), (41, ?)", [value])
        assert "the row with id = 41: " in sync(samovar, server.url, status=1).stderr
    assert rows(server) == [("1", "a")]


def test_mysql_types_arrive_unchanged_in_mysql(samovar, mysql):
    mysql.sql("""create table a (id int primary key, y year, b bit(12), e enum('x', 'y'), f float,
                                 s set('p', 'q'), u bigint unsigned, d decimal(65,30), g point);
        insert into a values (1, 0, 5, 'y', 1.2345678, 'p,q', 18446744073709551615, -1e-30, null),
                             (2, 2155, 0, null, 16777216, '', 0, 1.5, point(1, 2))""")
    samovar.run("sync", "--from", mysql.url, "--to", mysql.url, "--table", "a", "--into", "b")
    columns = "id, y, b + 0, e, f + 0e0, s, u, d, hex(g)"
    assert mysql.sql(f"select {columns} from b") == mysql.sql(f"select {columns} from a")


def test_two_tables_never_land_in_one(samovar, postgres, sqlite, duckdb, mysql):
    postgres.sql("""create schema b; create table t (id int primary key);
                    create table b.t (like t); create table "T" (like t);
                    insert into t values (1); insert into b.t values (2)""")
    long = "x" * 63
    mysql.sql(f"create table {long}a (id int primary key); create table {long}b like {long}a")
    for origin, tables, target in [(postgres, "t,b.t", mysql), (postgres, '"T",t', sqlite),
                                   (postgres, '"T",t', duckdb)]:
        assert "would both go to" in samovar.run("sync", "--from", origin.url, "--to", target.url,
                                                 "--table", tables, "--delete", status=1).stderr
    assert "would cut the name" in samovar.run("sync", "--from", mysql.url, "--to", postgres.url,
                                               "--table", f"{long}a,{long}b", status=2).stderr
    assert postgres.sql("select tablename from pg_tables where tablename like 'x%'") == []


def test_verify_sees_what_a_trigger_changed(samovar, source, sqlite):
    with sqlite3.connect(samovar.folder / "test.sqlite") as target:
        target.executescript("create table t (id integer primary key, v text, changed datetime);"
                             "create trigger up after insert on t begin update t set v = 'x'; end")
    source.execute("insert into t (id, v) values (1, 'a')")
    assert "checksum" in sync(samovar, sqlite.url, "--verify", status=1).stderr
    assert rows(sqlite) == []


def test_a_star_load_commits_its_watermark_with_its_facts(samovar, source, database):
    def column(name, kind, **more):
        return {"col": name, "data_type": kind, **(more or {"src_col": name})}

    samovar.write("model.json", json.dumps({
        "fact_table": {"table_name": "fact", "etl_columns": [
            column("id", "int"), column("v_key", "int", dim_id_from="dim.v_key")]},
        "dim_tables": [{"table_name": "dim", "unique_check": {"unique_key_columns": ["v"]},
                        "etl_columns": [column("v_key", "int", is_auto_id=True),
                                        column("v", "varchar(3)")]}]}))
    command = ["run", "model.json", "--from", "sqlite:source.db", "--table", "t", "--to",
               database.url, "--incremental", "changed", "--report", "r.json"]
    source.execute("insert into t values (1, 'a', '2020-01-01 00:00:00'),"
                   "(2, 'b', '2024-01-01 10:00:05')")
    samovar.run(*command)
    source.execute("insert into t values (3, 'a', '2024-01-01 10:00:04'),"
                   "(4, 'too long', '2025-01-01 00:00:00')")
    assert "too long" in samovar.run(*command, status=1).stderr
    source.execute("update t set v = 'c' where id = 4")
    samovar.run(*command)
    assert counter(samovar, "rows_read") == 3
    assert rows(database, "fact join dim on dim.v_key = fact.v_key") == [
        ("1", "a"), ("2", "b"), ("3", "a"), ("4", "c")]
