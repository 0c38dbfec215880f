"""`run --spark` on a real cluster of two workers. `make test-all` sets TEST_SPARK to run these."""

import os
import shutil
import subprocess
import time
import uuid

import pytest

from bench import generate
from bench.spark import cluster
from support.runner import ROOT

pytestmark = [pytest.mark.skipif(not os.environ.get("TEST_SPARK"), reason="needs `make test-all`"),
              pytest.mark.timeout(1800)]
TIMEOUT_SECONDS = 900


@pytest.fixture(scope="module")
def daemons(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with cluster(folder) as variables:
        with open(folder / "conf/spark-defaults.conf", "a") as settings:
            for jvm in ("driver", "executor"):  # they do too little to repay compiling well
                print(f"spark.{jvm}.extraJavaOptions -XX:TieredStopAtLevel=1", file=settings)
        yield folder, variables


@pytest.fixture
def spark(samovar, daemons):
    samovar.cluster, variables = daemons
    samovar.env.update(variables)
    samovar.flags = ["--spark", variables["SPARK_URL"], "--split-size", "300K"]
    samovar.on_cluster = lambda *arguments, **options: samovar.run(
        "run", *arguments, *samovar.flags, timeout=TIMEOUT_SECONDS, **options)
    return samovar


def prepare(spark, workload):
    generate.ensure(workload, spark.folder, 1, 0.005)
    shutil.copytree(ROOT / "bench/jobs", spark.folder, dirs_exist_ok=True)


@pytest.mark.parametrize("workload, file", [("expand", "expand.embulk.yml"), ("pipe", "pipe.ktr")])
def test_files_are_those_of_one_machine(spark, workload, file):
    prepare(spark, workload)
    spark.run("run", file)
    (spark.folder / "out.csv").rename(spark.folder / "alone.csv")
    assert "Spark was not used" not in spark.on_cluster(file).stderr
    spark.shell("cmp out.csv alone.csv && test $(wc -l < out.csv) -gt 1000")


@pytest.mark.parametrize("workload, arguments, tables", [
    ("flatten", ["flatten.yml"], ["deliveries"]),
    ("star", ["star.json", "--from", "exams.csv"],
     ["fact_exam", "dim_course", "dim_teacher", "dim_student"]),
])
def test_tables_are_those_of_one_machine(spark, workload, arguments, tables):
    prepare(spark, workload)
    spark.run("run", *arguments, "--warehouse", "alone.duckdb")
    assert "Spark was not used" not in spark.on_cluster(*arguments).stderr
    for table in tables:
        rows = spark.query(f"from {table}")
        assert rows and rows == spark.query(f"from {table}", "--warehouse", "alone.duckdb")


def test_a_bad_row_reaches_the_user(spark):
    rows = [f'{"oops" if n == 70_000 else n},"a\nb"\n' for n in range(90_000)]
    spark.write("in.csv", "n,note\n" + "".join(rows))
    spark.write("job.yml", "steps:\n  - {read: in.csv, columns: {n: int}}\n  - write: out.csv\n")
    assert "in.csv, line 140002, column 'n'" in spark.on_cluster("job.yml", status=1).stderr
    assert sorted(os.listdir(spark.folder)) == ["in.csv", "job.yml"]


def test_no_password_is_in_an_argument_a_log_or_an_event(spark, postgres):
    """The event log holds all that Spark's pages show. The daemons' logs have the command lines."""
    password, user = uuid.uuid4().hex, f"reader_{postgres.name}"
    postgres.sql(f"create table t as select generate_series(1, 1000) id; "
                 f"create user {user} password '{password}'; grant select on t to {user}")
    url = postgres.parts._replace(netloc=f"{user}:{password}@127.0.0.1:{postgres.parts.port}")
    spark.write("job.yml", "steps:\n  - {read_table: t, connection: shop, split_by: id}\n"
                           "  - sort: id desc\n  - write: '-'\n")
    seen = spark.folder / "seen"
    spark.write("seen/bin/spark-submit", f"""#!/bin/bash
        export SPARK_HOME={spark.env['SPARK_HOME']}
        {{ echo "$@"; $SPARK_HOME/bin/spark-submit "$@"; }} &> {seen}/driver.log""").chmod(0o755)
    settings = ["spark.eventLog.enabled=true", f"spark.eventLog.dir={seen}",
                "spark.eventLog.compress=false", "spark.log.level=DEBUG"]
    try:
        result = spark.on_cluster("job.yml", "--connection", f"shop={url.geturl()}",
                                  *(f"--spark-conf={each}" for each in settings),
                                  env={"SPARK_HOME": str(seen)})
    finally:
        postgres.sql(f"drop table t; drop user {user}")
    assert result.stdout.split() == ["id", *map(str, range(1000, 0, -1))]
    kept = b"".join(path.read_bytes() for folder in (seen, spark.cluster)
                    for path in folder.rglob("*") if path.is_file())
    for sign in (b"SparkListenerEnvironmentUpdate", b"Spark Executor Command", b" DEBUG "):
        assert kept.find(sign) >= 0
    assert kept.find(password.encode()) < 0 and password not in result.stderr


def test_workers_need_no_library_of_their_own(spark):
    """The loader reports each library that it starts, for the tasks alone."""
    spark.write("in.csv", "n\n1\n")
    spark.write("job.yml", "steps:\n  - read: in.csv\n  - write: out.csv\n")
    spark.on_cluster("job.yml", "--spark-conf=spark.executorEnv.LD_DEBUG=libs",
                     f"--spark-conf=spark.executorEnv.LD_DEBUG_OUTPUT={spark.folder}/loader")
    reports = [path.read_text() for path in spark.folder.glob("loader.*")]
    started = [line.split("calling init: ")[1] for report in reports if "libsimdjson" in report
               for line in report.splitlines() if "calling init: " in line]
    assert len(started) > 10
    assert [path for path in started if spark.cluster not in (spark.cluster / path).parents] == []


def test_killing_a_worker_changes_nothing(spark):
    """Last, since the cluster stays a worker short. It dies holding half of a shuffle."""
    spark.write("in.csv", "k,n\n" + "".join(f"{n * 7919 % 5003},{n}\n" for n in range(120_000)))
    spark.write("job.yml", "steps:\n  - read: in.csv\n  - sort: k desc\n"
                           "  - {group: k, aggregate: {n: count(*), head: first(n)}}\n"
                           "  - write: out.csv\n")
    spark.run("run", "job.yml")
    (spark.folder / "out.csv").rename(spark.folder / "alone.csv")
    with subprocess.Popen([spark.binary, "run", "job.yml", *spark.flags], cwd=spark.folder,
                          env=spark.env, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None and not list(spark.folder.glob(".samovar-spark-*/2-*")):
            time.sleep(0.05)
        spark.execute([ROOT / "scripts/spark.sh", "kill", spark.cluster, "worker1"])
        said = run.communicate()[1]
    assert run.returncode == 0 and "Lost executor" in said, said
    spark.shell("cmp out.csv alone.csv && test $(wc -l < out.csv) = 5004")
