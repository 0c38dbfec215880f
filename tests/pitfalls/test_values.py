"""Known ways for dates, numbers and text to change between databases."""

import json
import os
from pathlib import Path

import pytest
from support.databases import FOLDER_VARIABLE, SCRIPT, MySql, mysql_kind, run
from support.table_jobs import copy, write


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Asia/Tokyo"])
def test_02_05_wall_times_and_instants_ignore_every_zone(samovar, mysql, postgres, zone):
    samovar.env.update(TZ=zone, PGTZ=zone)
    mysql.sql("""
        set time_zone = '+08:00';
        create table t (id int, wall datetime(6), at timestamp(6) null, day date);
        insert into t values (1, '2025-03-30 02:30:00', '2025-06-01 08:00:00', '0001-01-01'),
            (2, '2025-10-26 02:30:00.000001', '2025-01-15 12:00:00.5', '0007-03-04'),
            (3, null, null, '9999-12-31')""")
    copy(samovar, mysql, postgres)
    assert postgres.sql("set timezone = 'UTC'; table copied") == [
        ("1", "2025-03-30 02:30:00", "2025-06-01 00:00:00+00", "0001-01-01"),
        ("2", "2025-10-26 02:30:00.000001", "2025-01-15 04:00:00.5+00", "0007-03-04"),
        ("3", None, None, "9999-12-31")]
    copy(samovar, postgres, mysql, "copied", "back")
    assert mysql.sql("select * from back") == mysql.sql("select * from t")


def test_03_a_timestamp_is_an_instant_under_the_server_s_daylight_saving(samovar, postgres):
    folder = Path(os.environ[FOLDER_VARIABLE]) / "berlin"  # where the session's end stops it
    url = run([SCRIPT, "start", mysql_kind(), folder], env={"TZ": "Europe/Berlin"}).strip()
    server = MySql("mysql", url)
    server.sql("""create table seasons (at timestamp null);
        insert into seasons values ('2025-01-15 12:00'), ('2025-07-15 12:00')""")
    copy(samovar, server, postgres, "seasons", env={"TZ": "Asia/Tokyo"})
    assert postgres.sql("set timezone = 'UTC'; table copied") == [
        ("2025-01-15 11:00:00+00",), ("2025-07-15 10:00:00+00",)]


def test_04_zero_dates_follow_the_declared_policy(samovar, mysql, postgres):
    mysql.sql("""set sql_mode = ''; create table t (d datetime not null);
        insert into t values ('2024-05-01'), ('0000-00-00'), ('2024-00-15'), ('2024-05-02')""")
    stderr = copy(samovar, mysql, postgres, status=1).stderr
    assert "row 2" in stderr and "'0000-00-00'" in stderr and "zero_dates=null" in stderr
    assert "NULL: 2" in copy(samovar, mysql, postgres, options="?zero_dates=null").stderr
    assert postgres.sql("select d::date from copied") == [
        ("2024-05-01",), (None,), (None,), ("2024-05-02",)]


def test_06_null_and_the_epoch_stay_apart(samovar, mysql, postgres):
    postgres.sql("create table t (v timestamptz); insert into t values (null), ('epoch')")
    copy(samovar, postgres, postgres)
    assert postgres.sql("select extract(epoch from v)::int from copied") == [(None,), ("0",)]
    assert "out of range" in copy(samovar, postgres, mysql, status=1).stderr
    mysql.sql("create table copied (v datetime)")
    copy(samovar, postgres, mysql)
    assert mysql.sql("select * from copied") == [(None,), ("1970-01-01 00:00:00",)]


@pytest.mark.parametrize("path", ["t.csv", "t.jsonl", "t.json", "t.parquet", "t.xlsx", "t.xml"])
def test_06_null_and_the_epoch_stay_apart_in_files(samovar, path):
    columns = {"n": "int", "at": "instant"}
    samovar.write("write.yml", json.dumps({"steps": [
        {"values": [[1, None], [2, "1970-01-01 00:00:00Z"]], "columns": columns},
        {"write": path}]}))
    samovar.write("read.yml", json.dumps({"steps": [
        {"read": path, **({} if "parquet" in path else {"columns": columns})},
        {"write": "-"}]}))
    samovar.run("run", "write.yml")
    assert samovar.run("run", "read.yml").stdout == "n,at\n1,\n2,1970-01-01 00:00:00+00:00\n"


def test_07_tinyint_1_is_a_number(samovar, mysql, postgres):
    mysql.sql("create table t (v tinyint(1)); insert into t values (0), (1), (5), (-3), (null)")
    postgres.sql("create table copied (v smallint)")
    copy(samovar, mysql, postgres)
    assert postgres.sql("table copied") == [("0",), ("1",), ("5",), ("-3",), (None,)]


def test_08_unsigned_bigint_does_not_wrap(samovar, mysql, postgres):
    mysql.sql("create table t (v bigint unsigned); insert into t values (1), (9223372036854775808)")
    postgres.sql("create table copied (v bigint)")
    stderr = copy(samovar, mysql, postgres, status=1).stderr
    assert "row 2" in stderr and "9223372036854775808" in stderr


def test_09_a_decimal_keeps_its_declared_size(samovar, mysql, postgres):
    last = "12345678901234567890.0123456789"
    mysql.sql(f"create table t (v decimal(30,10)); insert into t values {'(1),' * 5000} ({last})")
    copy(samovar, mysql, postgres)
    assert postgres.sql("select count(*), max(v) from copied") == [("5001", last)]
    assert postgres.sql("""select numeric_precision, numeric_scale from information_schema.columns
        where table_name = 'copied'""") == [("30", "10")]


def test_11_four_byte_characters_arrive_whole(samovar, mysql, postgres):
    mysql.sql("create table t (v varchar(3) charset utf8mb4); insert into t values ('a😀𠮷')")
    copy(samovar, mysql, postgres)
    copy(samovar, postgres, mysql, "copied", "back")
    assert mysql.sql("select hex(v) from back") == [("61F09F9880F0A0AEB7",)]


def test_11_four_byte_characters_can_be_rejected(samovar, mysql):
    mysql.sql("create table t (v varchar(9) charset utf8mb3)")
    write(samovar, mysql, "text", ["a", "a😀", "b"], "--rejects", "rejects.csv", status=None)
    assert mysql.sql("select * from t") == [("a",), ("b",)]
    assert "utf8mb4" in samovar.read("rejects.csv")
