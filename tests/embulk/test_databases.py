"""The mysql and postgresql plugins. Expected rows follow the plugins' manuals."""

import json

import pytest

CSV_IN = {"type": "file", "path_prefix": "in.csv", "parser": {"type": "csv", "columns": [
    {"name": "id", "type": "long"}, {"name": "n", "type": "long"}]}}
STDOUT = {"type": "stdout"}


def plugin(server, **options):
    parts = server.parts
    return {"type": "mysql" if server.kind == "mysql" else "postgresql", "host": parts.hostname,
            "port": parts.port, "user": parts.username, "password": parts.password,
            "database": server.name, **options}


def run(samovar, source, target, *options, command="run", **expected):
    samovar.write("load.yml", json.dumps({"in": source, "out": target}))
    return samovar.run(command, "load.yml", *options, **expected)


@pytest.mark.parametrize("mode, rows", [
    ("insert", None), ("insert_direct", None), ("truncate_insert", "2:20 3:30"),
    ("replace", "2:20 3:30"), ("merge", "1:1 2:20 3:30"), ("merge_direct", "1:1 2:20 3:30")])
def test_modes(samovar, server, mode, rows):
    server.sql("create table t (id bigint primary key, n bigint); insert into t values (1,1),(2,2)")
    samovar.write("in.csv", "3,30\n2,20\n")
    # Inserting repeats a key, which leaves the table as it was.
    run(samovar, CSV_IN, plugin(server, table="t", mode=mode), status=0 if rows else 1)
    assert " ".join(map(":".join, server.sql("select * from t order by id"))) == (rows or "1:1 2:2")
    run(samovar, CSV_IN, plugin(server, table="made", mode=mode, merge_keys=["id"],
                                create_table_constraint="primary key (id)",
                                column_options={"n": {"type": "DECIMAL(5,1)"}}))
    assert server.sql("select * from made order by id") == [("2", "20.0"), ("3", "30.0")]


def test_merge_rule_and_statements_around_the_load(samovar, server):
    server.sql("create table t (id bigint primary key, n bigint); insert into t values (1,1),(2,2)")
    samovar.write("in.csv", "3,30\n2,20\n")
    rule = "n = n + VALUES(n)" if server.kind == "mysql" else "n = t.n + S.n"
    run(samovar, CSV_IN, plugin(server, table="t", mode="merge", merge_rule=[rule],
                                before_load="update t set n = n * 100",
                                after_load="delete from t where id = 1"))
    assert server.sql("select * from t order by id") == [("2", "220"), ("3", "30")]


def test_types_arrive_digit_for_digit(samovar, mysql, postgres):
    mysql.sql("create table t (big bigint unsigned, wide decimal(30,10), flag tinyint(1), d date,"
              " at datetime(6), tm time, s text); insert into t values (18446744073709551615,"
              " 12345678901234567890.0123456789, 5, '0001-01-01', '2025-03-30 02:30:00.000001',"
              " '23:59:58', 'a😀')")
    postgres.sql("create schema \"my schema\"; create table \"my schema\".t (big numeric(20),"
                 " wide numeric(30,10), flag smallint, d date, at timestamp, tm time, s text)")
    run(samovar, plugin(mysql, table="t"),
        plugin(postgres, table="t", mode="insert", schema="my schema"), env={"TZ": "Europe/Berlin"})
    assert postgres.sql('select * from "my schema".t') == mysql.sql("select * from t")


def test_column_options_and_preview(samovar, server):
    server.sql("create table t (id int, d date, n decimal(4,1));"
               "insert into t values (1200, '2024-01-31', 1.5), (1, null, null)")
    source = plugin(server, table="t", where="id > 5", column_options={
        "d": {"type": "string", "timestamp_format": "%d/%m/%Y"}})
    table = run(samovar, source, STDOUT, command="preview").stdout.splitlines()
    assert table[1::2][:2] == ["| id:long |   d:string | n:double |",
                               "|   1,200 | 31/01/2024 |      1.5 |"]


def test_incremental(samovar, server):
    kind = "datetime(6)" if server.kind == "mysql" else "timestamp"
    server.sql(f"create table t (id int primary key, at {kind});"
               "insert into t values (2, '2024-01-01 10:00:05'), (1, '2024-01-01 10:00:05')")

    def new_ids(**options):
        source = plugin(server, incremental=True, incremental_columns=["at", "id"],
                        **(options or {"table": "t"}))
        lines = run(samovar, source, STDOUT, "-c", "diff.yml").stdout.splitlines()
        return [line.split(",")[0] for line in lines]

    assert new_ids() == ["1", "2"]
    assert "2024-01-01T10:00:05.000000" in samovar.read("diff.yml")
    assert new_ids() == []
    server.sql("insert into t values (3, '2024-01-01 10:00:05'), (0, '2024-01-02 00:00:00')")
    before = samovar.read("diff.yml")
    failing = plugin(server, table="t", mode="insert")
    run(samovar, plugin(server, table="t", incremental=True, incremental_columns=["at", "id"]),
        failing, "-c", "diff.yml", status=1)
    assert samovar.read("diff.yml") == before
    assert new_ids(use_raw_query_with_incremental=True,
                   query="select * from t where at > :at or id > :id order by at, id") == ["3", "0"]


def test_a_plugin_may_be_named_with_its_source(samovar, postgres):
    source = plugin(postgres, query="select 7 as id")
    source["type"] = {"source": "maven", "name": source["type"]}
    assert run(samovar, source, STDOUT).stdout == "7\n"


def test_check_connects_nowhere_and_convert_hides_the_password(samovar, postgres):
    source = plugin(postgres, query="select 1 as id", port=1)
    assert "not judged" in run(samovar, source, STDOUT, command="check").stdout
    target = plugin(postgres, table="t", mode="isnert")
    assert "did you mean 'insert'" in run(samovar, source, target, command="check", status=2).stdout
    converted = run(samovar, plugin(postgres, query="select 7 as id"), STDOUT, command="convert")
    assert f":{postgres.parts.password}@" not in converted.stdout
    samovar.write("p.yml", converted.stdout)
    assert samovar.run("run", "p.yml", env={"IN_PASSWORD": postgres.parts.password}).stdout == "7\n"
