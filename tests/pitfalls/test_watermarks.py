"""Known ways for an incremental copy to pass over rows, or to read them twice."""

import json

import pytest
from support.syncing import counter, rows, source, sync

__all__ = ["source"]


@pytest.mark.parametrize("zone", ["+08:00", "-05:00"])
def test_01_the_watermark_is_an_instant(samovar, mysql, postgres, zone):
    mysql.sql(f"set time_zone = '{zone}';"
              "create table t (id int primary key, v text, at timestamp(0));"
              "insert into t values (1, 'a', '2025-06-01 08:00:00'),"
              "(2, 'b', '2025-06-01 07:59:59')")
    command = ["sync", "--from", mysql.url, "--to", postgres.url, "--table", "t",
               "--incremental", "at", "--overlap", "0", "--report", "r.json"]
    for read in (2, 1):
        samovar.run(*command, env={"TZ": "Asia/Tokyo"})
        assert counter(samovar, "rows_read") == read
    assert counter(samovar, "rows_written") == 0
    (stored,), = postgres.sql("select value from samovar_state")
    assert stored.startswith("2025-06-01 00:00:00" if zone == "+08:00" else "2025-06-01 13:00:00")


def test_08_an_unsigned_bigint_is_a_watermark_and_a_split_key(samovar, mysql, postgres):
    keys = [1, 2**63, 2**64 - 2, 2**64 - 1]
    mysql.sql("create table t (id bigint unsigned primary key, v int)")
    for added in (keys[:3], keys[3:]):
        mysql.sql("insert into t values " + ",".join(f"({key}, 0)" for key in added))
        samovar.run("sync", "--from", mysql.url, "--to", postgres.url, "--incremental", "id",
                    "--overlap", "0", "--report", "r.json")
    assert counter(samovar, "rows_read") == 2
    assert rows(postgres) == [(str(key), "0") for key in keys]
    samovar.write("p.yml", json.dumps({"steps": [
        {"read_table": "t", "connection": mysql.url, "split_by": "id", "readers": 3},
        {"write": "-"}]}))
    assert samovar.run("run", "p.yml").stdout.split()[1:] == [f"{key},0" for key in keys]


def test_27_ties_and_late_commits_are_not_lost(samovar, source, database):
    """Also a row that is later than any overlap."""
    incremental = ["--table", "t", "--incremental", "changed"]
    source.execute("insert into t values (0, 'old', '2020-01-01 00:00:00'),"
                   "(1, 'a', '2024-01-01 10:00:05'), (9, 'never', '9999-12-31 00:00:00')")
    sync(samovar, database.url, *incremental)
    source.execute("insert into t values (2, 'tie', '2024-01-01 10:00:05'),"
                   "(3, 'late', '2024-01-01 10:00:04')")
    source.execute("update t set v = 'A', changed = '2024-01-01 10:00:06' where id = 1")
    sync(samovar, database.url, *incremental)
    assert (counter(samovar, "rows_read"), counter(samovar, "rows_written")) == (4, 3)
    source.execute("insert into t values (4, 'very late', '2021-01-01 00:00:00')")
    sync(samovar, database.url, *incremental)
    assert rows(database) == [(str(key), v) for key, v in source.execute("select id, v from t")]


def test_29_a_failure_moves_neither_rows_nor_watermark(samovar, source, database):
    database.sql("create table t (id integer primary key, v integer, changed timestamp null)")
    incremental = ["--table", "t", "--incremental", "id", "--overlap", "0"]
    source.execute("insert into t (id, v) values (1, '1')")
    sync(samovar, database.url, *incremental)
    source.execute("insert into t (id, v) values (2, '2'), (3, 'oops'), (4, '4')")
    failed = sync(samovar, database.url, *incremental, status=1)
    assert "table t, row 3, column 'v'" in failed.stderr and "oops" in failed.stderr
    assert rows(database) == [("1", "1")]
    source.execute("update t set v = '3' where id = 3")
    sync(samovar, database.url, *incremental)
    assert rows(database) == [(str(n), str(n)) for n in range(1, 5)]
