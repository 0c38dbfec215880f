"""The warehouse under loads large enough to stream, beside other processes, and under signals."""

import json
import os
import random
import signal
import subprocess
import time

import pytest

ROWS = 300_000
NUMBERS = f"""
  - read_table:
      query: select i, 'text number ' || i as s, if(i % 7 = 0, null, i) as n from range({ROWS}) t(i)
"""
ENDLESS = "from range(100000000000000) t(i) where i % 7 = 9"


def start(samovar, *args, **streams):
    return subprocess.Popen([samovar.binary, *args], cwd=samovar.folder, env=samovar.env, **streams)


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("threads", [1, 4])
def test_interleaved_loads_keep_their_order(samovar, threads):
    writers = "  - write_table: a\n  - write_table: b\n  - write: c.parquet\n"
    samovar.write("p.yml", "steps:" + NUMBERS + writers)
    samovar.run("run", "p.yml", "--threads", threads)
    check = """select count(*), count(*) filter (i <> at_row or s <> 'text number ' || i
                                                 or n is distinct from if(i % 7 = 0, null, i))"""
    for rows in ("select *, rowid as at_row from a", "select *, rowid as at_row from b",
                 "select *, file_row_number as at_row from 'c.parquet'"):
        assert samovar.query(f"{check} from ({rows})") == [(ROWS, 0)]


def test_a_late_failure_undoes_a_streaming_load(samovar):
    samovar.run("query", "create table a as select -1 as i, 'x' as s, 1 as n")
    failing = f"  - compute: {{x: \"cast(case when i = {ROWS - 1} then s end as int)\"}}\n"
    samovar.write("p.yml", "steps:" + NUMBERS + "  - write_table: a\n" + failing)
    assert f"row {ROWS}" in samovar.run("run", "p.yml", status=1).stderr
    assert samovar.query("select i from a") == [(-1,)]


def test_a_constraint_broken_in_the_background_fails_the_run(samovar):
    samovar.run("query", "create table a (i bigint check (i <> 100000), s text, n bigint)")
    samovar.write("p.yml", "steps:" + NUMBERS + "  - write_table: a\n")
    assert "CHECK" in samovar.run("run", "p.yml", status=1).stderr
    assert samovar.query("select count(*) from a") == [(0,)]


def test_a_large_table_is_replaced_by_itself(samovar):
    samovar.write("p.yml", "steps:" + NUMBERS + "  - write_table: a\n")
    samovar.run("run", "p.yml")
    for mode in ("replace", "truncate"):
        samovar.write("p.yml", "steps:\n  - read_table: a\n  - filter: i > 0\n"
                               f"  - write_table: a\n    mode: {mode}\n")
        samovar.run("run", "p.yml")
        assert samovar.query("select count(*), sum(i) from a") == [(ROWS - 1, sum(range(ROWS)))]


def test_merges_equal_a_dictionary(samovar, each_setting):
    samovar.write("p.yml", "steps:\n  - read: in.csv\n    columns: {a: int, b: text, v: int}\n"
                           "  - write_table: t\n    mode: merge\n    key: [a, b]\n")
    choose, expected = random.Random(1).choice, {}
    for _ in range(3):
        rows = [(choose([None, *range(12)]), choose([None, "x", "X"]), choose([None, 1, 2]))
                for _ in range(40)]
        lines = (",".join("" if value is None else str(value) for value in row) for row in rows)
        samovar.write("in.csv", "a,b,v\n" + "".join(f"{line}\n" for line in lines if line != ",,"))
        expected.update({row[:2]: row[2] for row in rows if row != (None, None, None)})
        samovar.run("run", "p.yml")
        assert samovar.query("from t") == [(*key, value) for key, value in expected.items()]


def test_readers_share_the_file_and_a_writer_queues(samovar):
    samovar.run("query", "create table t as select 1 as a")
    reader = start(samovar, "query", "from t, range(1000000)", "--format", "csv",
                   stdout=subprocess.PIPE)
    try:
        reader.stdout.readline()
        assert samovar.query("from t") == [(1,)]
        writer = start(samovar, "query", "insert into t values (2)", stderr=subprocess.PIPE)
        stopped = start(samovar, "query", "insert into t values (3)", stderr=subprocess.PIPE)
        assert b"waiting for warehouse.duckdb" in writer.stderr.readline()
        assert b"waiting" in stopped.stderr.readline()
        stopped.send_signal(signal.SIGINT)
        stopped.communicate(timeout=60)
        assert stopped.returncode != 0
    finally:
        reader.communicate(timeout=60)
    writer.communicate(timeout=60)
    assert (reader.returncode, writer.returncode) == (0, 0)
    assert samovar.query("from t") == [(1,), (2,)]


def test_a_run_that_waits_on_a_pipe_to_bind_leaves_the_file_to_its_writer(samovar):
    samovar.run("query", "create table t as select 1 as id, 'old' as v")
    os.mkfifo(samovar.folder / "in.csv")
    samovar.write("p.yml", "steps: [{read_table: t, name: t}, {read: in.csv},"
                           " {lookup: t, on: id}, {write: out.csv}]")
    reader = start(samovar, "run", "p.yml")
    with open(samovar.folder / "in.csv", "w") as pipe:  # opens once the table has been bound
        writer = start(samovar, "query", "update t set v = 'new'", stderr=subprocess.PIPE)
        said = writer.stderr.readline()
        pipe.write("id\n1\n")
    writer.communicate(timeout=60)
    assert (reader.wait(timeout=60), writer.returncode) == (0, 0) and b"waiting" not in said
    assert samovar.read("out.csv") == "id,v\n1,new\n"


def test_an_upsert_loses_nothing_to_a_parallel_branch(samovar):
    """The other branch adds the last keys after the upsert has begun."""
    def rows(keys):
        return "".join(f"{key},{'x' * 100}\n" for key in keys)

    samovar.run("query", "create table t (id bigint primary key, v text)")
    samovar.run("query", "insert into t select -1 - range, '' from range(200000)")  # not read whole
    for name in ("ours.csv", "theirs.csv", "done.csv"):
        os.mkfifo(samovar.folder / name)
    for name, step in [("ours", "{upsert: t, key: id}"), ("theirs", "{write_table: t}"),
                       ("done", "{write: out.csv}")]:
        samovar.write(f"{name}.yml",
                      f"steps: [{{read: {name}.csv, columns: {{id: int, v: text}}}}, {step}]")
    samovar.write("job.yml", """job:
  - {log: both, on_success: [ours, theirs], parallel: true}
  - {run: ours.yml, name: ours, end: true}
  - {run: theirs.yml, name: theirs}
  - {run: done.yml}
""")
    job = start(samovar, "run", "job.yml", "--threads", "1", stderr=subprocess.PIPE)
    with open(samovar.folder / "ours.csv", "w") as ours:
        ours.write("id,v\n" + rows(range(100_000)))
        ours.flush()
        samovar.write("theirs.csv", "id,v\n119990,theirs\n")
        samovar.write("done.csv", "id,v\n1,done\n")
        ours.write(rows(range(100_000, 120_000)))
    said = job.communicate(timeout=60)[1]
    assert job.returncode == 1 and b"119990" in said
    assert samovar.query("from t where id >= 0") == [(119990, "theirs")]


def test_first_runs_at_once_all_land(samovar):
    samovar.write("in.csv", "a\n1\n")
    samovar.write("p.yml", "steps:\n  - read: in.csv\n  - write_table: t\n")
    runs = [start(samovar, "run", "p.yml", "--quiet") for _ in range(4)]
    assert [run.wait(120) for run in runs] == [0] * 4
    assert samovar.query("select count(*) from t") == [(4,)]


@pytest.mark.parametrize("sql", [f"select count(*) {ENDLESS}", f"{ENDLESS} or i < 1000000"])
def test_an_interrupt_stops_a_statement_and_undoes_the_rest(samovar, sql):
    script = f"create table t (a int); copy (select 1) to 'begun.csv'; {sql}"
    process = start(samovar, "query", script, "--format", "csv", stdout=subprocess.DEVNULL)
    try:
        wait_for(samovar.folder / "begun.csv")
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) != 0
    finally:
        process.kill()
    assert not (samovar.folder / "warehouse.duckdb").exists()


def test_text_of_every_size_survives_compression(samovar):
    text = """case i % 5 when 0 then null when 1 then '' when 2 then 'a😀' || chr(0) || i % 3
              else repeat(md5(i::text), if(i % 20000 = 3, 10000, i % 3)) || i end"""
    query = " ".join(f"select i, {text} as s from range(150000) t(i)".split())
    steps = [{"read_table": {"query": query}}, {"write_table": "t"}]
    samovar.write("p.yml", json.dumps({"steps": steps}, ensure_ascii=False))
    samovar.run("run", "p.yml")
    wrong = f"select count(*), count(*) filter (s is distinct from {text}) from t"
    assert samovar.query(wrong) == [(150000, 0)]
