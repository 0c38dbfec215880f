"""A scratch Spark cluster, and one session on it that Samovar and Spark SQL take turns to use.

Both reach that session through spark_session/bin/spark-submit, so neither pays for starting the
driver and its executors, and both find the JVMs as warm as earlier runs have left them.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from bench.model import Contender, Failure

ROOT = Path(__file__).resolve().parents[1]
RELAY = ROOT / "bench/spark_session"


@contextmanager
def cluster(folder: Path) -> Iterator[dict[str, str]]:
    """Gives $SPARK_URL, and what else a driver needs in its environment."""
    script = ROOT / "scripts/spark.sh"
    try:
        lines = subprocess.check_output([script, "start", folder], text=True).splitlines()
        yield dict(line.split("=", 1) for line in lines)
    finally:
        subprocess.call([script, "stop", folder])


@contextmanager
def session() -> Iterator[Mapping[str, str]]:
    with tempfile.TemporaryDirectory() as folder, cluster(Path(folder)) as variables, \
            open(f"{folder}/session.log", "w+") as log:
        command = [f"{variables['SPARK_HOME']}/bin/spark-submit", "--master",
                   variables["SPARK_URL"], f"{RELAY}/session.py", f"{folder}/socket"]
        with subprocess.Popen(command, cwd=folder, env={**os.environ, **variables}, text=True,
                              stdout=subprocess.PIPE, stderr=log) as driver:
            try:
                if "ready\n" not in (driver.stdout or []):
                    log.seek(0)
                    raise Failure(f"no Spark session: {log.read()[-2000:]}")
                yield {"SPARK_URL": variables["SPARK_URL"], "SPARK_HOME": str(RELAY),
                       "SPARK_SESSION": f"{folder}/socket"}
                subprocess.call([f"{RELAY}/bin/spark-submit", "stop"],
                                env={"SPARK_SESSION": f"{folder}/socket"})
            finally:
                driver.terminate()


def spark_sql(script: str, results: Sequence[str]) -> Contender:
    """It leaves its rows in many files, where Samovar also joins them into out.csv."""
    return Contender("Spark SQL", f"$SPARK_HOME/bin/spark-submit {script}",
                     [query.replace("out.csv", "parts/*.csv") for query in results])


def samovar_on_spark(pipeline: str, results: Sequence[str]) -> Contender:
    return Contender("Samovar on Spark", f"samovar run {pipeline} --spark $SPARK_URL", results)
