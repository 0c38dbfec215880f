"""`run --spark` against one machine, with local/pyspark.py in place of a cluster."""

import gzip
import json
import random
import shlex
import shutil
import time
import zipfile
from urllib.parse import quote

import pytest

from bench import generate
from support.file_servers import KEY_ID, SECRET, Mock, isolate
from support.runner import ROOT

SPARK = ["--spark", "local", "--split-size", "6K"]
ROWS = 300


def orders(bad=()):
    """Quoted line breaks everywhere, some before what looks like a row. Gives each row's line."""
    chance, text, lines = random.Random(1), "id,shop,amount,note\n", []
    notes = ["plain", '"two\nlines"', '"x\n7,s1,2,""y\n"', '"é, ""ü""\r\n"', "", "a b c d e f" * 5]
    for row in range(ROWS):
        lines.append(text.count("\n") + 1)
        shop = chance.choice(["", *(f"{'sS'[row % 2]}{n}" for n in range(12))])
        amount = "oops" if row in bad else chance.randrange(40)
        text += f"{row},{shop},{amount},{chance.choice(notes)}\n"
    return text, lines


@pytest.fixture
def spark(samovar, tmp_path_factory):
    jobs = tmp_path_factory.mktemp("spark") / "jobs"
    samovar.env.update(SPARK_HOME=str(ROOT / "tests/spark/local"), SPARK_JOBS=str(jobs),
                       SAMOVAR_BLOCK_SIZE="700")
    samovar.jobs = lambda: [int(line) for line in jobs.read_text().split()] if jobs.exists() else []
    samovar.write("orders.csv", orders()[0])
    samovar.write("shops.csv", "shop,city\n" + "".join(f"s{n},c{n % 5}\n" for n in range(2, 15)))
    return samovar


def content(path):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return [archive.read(name) for name in archive.namelist()]
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def outcome(spark, *arguments):
    """The files written, and each step's counters."""
    spark.run("run", *arguments, "--report", "out/report.json")
    steps = json.loads(spark.read("out/report.json"))["steps"]
    files = {path.name: content(path) for path in (spark.folder / "out").iterdir()}
    files["report.json"] = [{key: step[key] for key in step if key != "seconds"} for step in steps]
    shutil.rmtree(spark.folder / "out")
    return files


def compare(spark, pipeline, *arguments, file="job.yml"):
    spark.write(file, pipeline)
    (spark.folder / "out").mkdir()
    alone = outcome(spark, file, *arguments)
    (spark.folder / "out").mkdir()
    assert outcome(spark, file, *arguments, *SPARK) == alone
    assert len(alone) > 1 and not list(spark.folder.glob(".samovar-spark*"))
    return alone


def steps(*lines):
    return "steps:\n" + "".join(f"  - {{{line}}}\n" for line in lines)


READ = "read: orders.csv, name: orders, columns: {amount: int}"
SHOPS = "read: shops.csv, name: shops"
AGAIN = "read: orders.csv, name: again"
WRITE = "write: out/out.csv"

# The steps, and how many Spark jobs they make.
PIPELINES = {
    "rows": ([SHOPS, READ + ", line_column: line, file_column: file", "filter: amount > 5",
              "lookup: shops, on: shop", "compute: {twice: amount * 2}", "drop: id", WRITE,
              "write: out/a.json", "write: out/b.json.gz", "write: out/c.csv.zip",
              "write_text: out/d.txt, header: true, footer: true",
              "write: out/e.csv, encoding: UTF-16"], 2),
    "no rows": ([READ, "filter: amount < 0", "sort: id", WRITE, "write: out/a.json"], 1),
    "footer": ([READ + ", footer_lines: 1", WRITE], 1),
    "branches rejoin": ([READ, "filter: amount > 9, name: f", "compute: {id: -id}, name: c",
                         "union: [f.else, c]", WRITE], 1),
    "branches rejoin late": ([READ, "distinct: [shop, amount]", "filter: amount > 9, name: f",
                              "union: [f.else, f]", WRITE], 0),
    "two sources": ([AGAIN, READ, "union: [orders, again]", WRITE], 3),
    "sort": ([READ, "sort: [shop desc, amount], ignore_case: true", WRITE], 2),
    "top": ([READ, "sort: amount, unique: true", "limit: 7", WRITE], 2),
    "group": ([READ, "group: shop, ignore_case: true, keep: last, aggregate: "
               "{n: count(*), mid: median(amount), head: first(id)}", WRITE], 3),
    "distinct": ([READ, "select: [shop, note]", "distinct: ", WRITE], 3),
    "first of each key": ([READ, "distinct: shop, ignore_case: true", WRITE], 3),
    "groups alone": ([READ, "group: shop, keep: first", WRITE, "group: amount, from: orders",
                      "write: out/a.csv", "group: shop, keep: last, from: orders",
                      "write: out/b.csv"], 7),
    "window": ([READ, "window: shop, add: {n: row_number(), before: lag(id)}", WRITE], 3),
    "own groups": ([READ, "group: shop, name: g, aggregate: {n: count(*)}",
                    "lookup: g, from: orders, on: shop", WRITE], 4),
    "table from the driver": ([SHOPS, "window: , add: {n: row_number()}, name: w", READ,
                               "join: w, on: shop, type: left", WRITE], 2),
    "small right join": ([SHOPS, READ, "join: shops, on: shop, type: right", WRITE], 4),
    **{f"large {kind} join": ([AGAIN, "filter: id % 9 = 0 and amount > 20, name: few", READ,
                               f"join: few, on: [shop, amount], type: {kind}", WRITE], jobs)
       for kind, jobs in [("full", 4), ("anti", 4), ("full, sorted: true", 3)]},
    "first rows": ([READ, "limit: 3", WRITE], 0),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_the_same_bytes_and_counts(spark, name):
    lines, jobs = PIPELINES[name]
    compare(spark, steps(*lines))
    assert len(spark.jobs()) == jobs
    assert not jobs or max(spark.jobs()) > 1


def test_the_smallest_blocks_and_spilling(spark):
    spark.env.update(SAMOVAR_BLOCK_SIZE="1", SAMOVAR_FORCE_SPILL="1", TZ="Asia/Tokyo")
    spark.write("orders.csv", "\ufeff" + orders()[0])
    hour = "compute: {hour: \"to_local(cast('2020-01-01 00:00:00Z' as instant), 'local')\"}"
    files = compare(spark, steps(READ, hour, "write: out/a.csv", "sort: amount", WRITE))
    assert b"09:00:00" in files["a.csv"]


@pytest.mark.parametrize("login, keys", [
    (f"{KEY_ID}:{quote(SECRET, safe='')}@", {}),
    ("", {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET})], ids=["url", "variables"])
def test_tasks_get_the_keys_of_remote_files(spark, login, keys):
    isolate(spark)
    with Mock() as server:
        spark.env.update(AWS_ENDPOINT_URL=f"http://{server.host}", **keys)
        server.files.update({f"/bkt/{n}.csv": orders()[0].encode() for n in range(2)})
        files = compare(spark, steps(f"read: 's3://{login}bkt/*.csv', file_column: file", WRITE))
        server.shutdown()
    assert all(f"Credential={KEY_ID}/" in headers["Authorization"] for *_, headers in server.seen)
    assert b"hunter2" not in files["out.csv"] and spark.jobs() == [2]


@pytest.mark.parametrize("workload, file", [("expand", "expand.embulk.yml"), ("pipe", "pipe.ktr")])
def test_imported_files(spark, workload, file):
    generate.ensure(workload, spark.folder, 1, 0.0001)
    spark.run("run", ROOT / "bench/jobs" / file)
    alone = spark.read("out.csv")
    (spark.folder / "out.csv").unlink()
    spark.run("run", ROOT / "bench/jobs" / file, *SPARK)
    assert spark.read("out.csv") == alone and max(spark.jobs()) > 1


def test_files_of_every_kind(spark):
    documents = [{"id": n, "tags": [{"t": "a\n]"}] * (n % 3)} for n in range(400)]
    spark.write("in/0.json", json.dumps(documents, indent=1))
    spark.write("in/1.json", "".join(json.dumps(each) + "\n" for each in documents))
    spark.write("in/2.json", gzip.compress(json.dumps(documents).encode(), 0))
    spark.write("in/3.json", json.dumps(documents[:200]).encode("utf-16"))
    for n in range(9):
        spark.write(f"in/4{n}.json", json.dumps(documents[n]))
    files = compare(spark, steps("read: in/*.json, as: doc, line_column: line",
                                 "flatten: 'tags[]', columns: {id: {path: $.id}, t: text}", WRITE))
    rows = sum(len(each["tags"]) for each in documents * 3 + documents[:200] + documents[:9])
    assert files["report.json"][-1]["rows_written"] == rows


def test_the_first_bad_row_is_named_and_nothing_is_published(spark):
    text, lines = orders(bad={170, 290})
    spark.write("orders.csv", text)
    spark.write("out/out.csv", "as it was")
    spark.write("job.yml", steps(READ, WRITE, "write_table: t"))
    said = spark.run("run", "job.yml", *SPARK, status=1).stderr
    assert f"job.yml:2: step 'orders': orders.csv, line {lines[170]}, column 'amount'" in said
    assert said == spark.run("run", "job.yml", status=1).stderr
    assert spark.read("out/out.csv") == "as it was"
    assert not list(spark.folder.glob(".samovar-spark*"))
    spark.run("query", "from t", status=2)


@pytest.mark.parametrize("last", ["compute: {n: cast(amount as int)}",
                                  "assert: amount <> 'oops'"])
def test_a_bad_row_keeps_its_place_through_a_shuffle(spark, last):
    spark.write("in/a.csv", orders()[0])
    text, lines = orders(bad={200})
    spark.write("in/b.csv", text)
    spark.write("job.yml", steps("read: in/*.csv, infer: false", "sort: shop", last, WRITE))
    said = spark.run("run", "job.yml", *SPARK, status=1).stderr
    assert f"in/b.csv, line {lines[200]}" in said


def test_rejects_and_their_limit_are_of_the_whole_run(spark):
    spark.write("orders.csv", orders(bad={3, 150, 299})[0])
    files = compare(spark, steps(READ, WRITE), "--rejects", "out/rejects.csv")
    assert files["rejects.csv"].count(b'"orders","orders.csv"') == 3
    compare(spark, steps(READ, WRITE, "write: out/bad.csv, from: orders.errors"))
    spark.write("job.yml", steps(READ + ", on_error: reject, max_errors: 2", WRITE))
    assert "3 rows are bad" in spark.run("run", "job.yml", *SPARK, status=1).stderr
    assert not (spark.folder / "out").exists()


def test_an_input_that_changes_is_refused(spark):
    spark.write("job.yml", steps(READ, WRITE))
    result = spark.run("run", "job.yml", *SPARK, status=1,
                       env={"SPARK_BEFORE": "echo 1,s1,2,x >> orders.csv"})
    assert "orders.csv has changed since the run began" in result.stderr


def test_a_killed_driver_leaves_nothing(spark):
    spark.write("job.yml", steps(READ, WRITE))
    (spark.folder / "temp").mkdir()
    kill = "kill -KILL $(cut -d ' ' -f 4 /proc/$PPID/stat)"  # the parent of the script
    spark.run("run", "job.yml", *SPARK, status=-9,
              env={"TMPDIR": str(spark.folder / "temp"), "SPARK_BEFORE": kill})
    while list(spark.folder.glob("temp/samovar-*")):
        time.sleep(0.05)
    assert not list(spark.folder.glob(".samovar-spark*")) and not (spark.folder / "out").exists()


def test_history_is_kept_by_the_driver(spark):
    spark.write("job.yml", steps(READ + ", history: seen.yml, only_declared: true",
                                 WRITE + ", append: true"))
    for _ in range(2):
        spark.run("run", "job.yml", *SPARK)
    assert spark.read("out/out.csv").count("\n") == 1 + ROWS


def test_a_star_gets_the_keys_of_one_machine(spark):
    spark.write("job.yml", steps(READ, "filter: shop is not null", "star: sales, key: id, "
                                 "dimensions: {dim_shop: {key: shop}}"))
    spark.run("run", "job.yml", "--warehouse", "alone.duckdb")
    spark.run("run", "job.yml", *SPARK)
    for table in ("sales", "dim_shop"):
        assert spark.query(f"from {table}") == spark.query(f"from {table}", "--warehouse",
                                                           "alone.duckdb")


@pytest.mark.parametrize("key", ["id", "name"])
def test_key_ranges_see_one_state_of_the_table(spark, server, key):
    values = ", ".join(f"({n}, {'null' if n % 9 == 0 else repr(f'n{n % 7}')})" for n in range(90))
    server.sql(f"create table t (id int primary key, name varchar(9));"
               f"insert into t values {values}")
    spark.write("job.yml", steps(f"read_table: t, connection: '{server.url}', split_by: {key}",
                                 "write: '-'"))
    alone = spark.run("run", "job.yml").stdout
    change = {"SPARK_BEFORE": f"psql -Xq {server.url} -c 'update t set id = id + 100'"}
    result = spark.run("run", "job.yml", *SPARK, env=change if server.kind == "postgres" else {})
    assert result.stdout == alone and alone.count("\n") == 91 and spark.jobs() == [4]


def test_a_lost_lock_stops_the_run(spark, mysql):
    mysql.sql("create table t (id int primary key); insert into t values "
              + ", ".join(f"({n})" for n in range(90)))
    spark.write("job.yml", steps(f"read_table: t, connection: '{mysql.url}', split_by: id", WRITE))
    client = f"MYSQL_PWD={mysql.parts.password} {shlex.join(map(str, mysql.client()))}"
    kills = ("select concat('kill ', id, ';') from information_schema.processlist "
             "where db = database() and id <> connection_id()")
    # A connection that has gone meanwhile is no fault.
    cut_off = f'kills=$({client} -e "{kills}"); echo "$kills" | {client} --force; true'
    said = spark.run("run", "job.yml", *SPARK, status=1, env={"SPARK_BEFORE": cut_off}).stderr
    assert "the lock that kept writers off was lost" in said and not (spark.folder / "out").exists()


def test_check_says_how_each_step_runs(spark):
    spark.write("job.yml", steps(READ, "sort: shop", "window: , add: {n: row_number()}", WRITE))
    assert spark.run("check", "job.yml", "--spark").stdout.split("\n") == [
        "job.yml: ok",
        "  step 'orders': stage 1: split by file and byte range",
        "  step 'sort': stage 2: shuffled by range of keys",
        "  step 'window': one task, on the driver: it has no key to split by",
        "  step 'write': one task, on the driver: its rows come from 'window'", ""]


def test_what_cannot_start_is_explained(spark):
    spark.write("job.yml", steps(READ, WRITE))
    spark.write("whole.yml", "job:\n  - run: job.yml\n")
    assert "--spark takes a pipeline" in spark.run("run", "whole.yml", *SPARK, status=2).stderr
    said = spark.run("run", "job.yml", *SPARK, status=1, env={"SPARK_HOME": "absent"}).stderr
    assert "absent/bin/spark-submit" in said and "SPARK_HOME" in said
    spark.write("broken/bin/spark-submit", "#!/bin/sh\necho JAVA_HOME is not set\n").chmod(0o755)
    said = spark.run("run", "job.yml", *SPARK, status=1, env={"SPARK_HOME": "broken"}).stderr
    assert "JAVA_HOME is not set" in said and not (spark.folder / "out").exists()
