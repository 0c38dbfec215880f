"""Times a workload's contenders in turn, and checks that they all give the same rows."""

import filecmp
import os
import resource
import shlex
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from bench import duck
from bench.model import Contender, Failure, Workload, progress

BENCH = Path(__file__).resolve().parent
WAREHOUSE = "warehouse.duckdb"


@dataclass
class Outcome:
    """One entry a run in each list; they mean nothing if there is a failure."""

    contender: Contender
    wall_seconds: list[float] = field(default_factory=list)
    cpu_seconds: list[float] = field(default_factory=list)
    peak_mb: list[float] = field(default_factory=list)
    failure: str = ""


@dataclass(frozen=True)
class Folder:
    """Where one run takes place."""

    path: Path
    env: Mapping[str, str]
    checksums: dict[str, str] = field(default_factory=dict)  # by query

    def words(self, command: str) -> list[str]:
        return [Template(word).safe_substitute(self.env) for word in shlex.split(command)]

    def call(self, argv: Sequence[str]) -> str:
        done = subprocess.run(
            argv, cwd=self.path, env=self.env, stdin=subprocess.DEVNULL, capture_output=True,
            errors="replace",
        )
        if done.returncode:
            raise Failure(f"exit status {done.returncode}: {done.stderr.strip()[-2000:]}")
        return done.stdout

    def sql(self, statements: str) -> str:
        return duck.run(statements, self.path, WAREHOUSE * (self.path / WAREHOUSE).exists())

    def checksum(self, query: str) -> str:
        """The count of a query's rows and the sum of their hashes, which no order changes."""
        if query not in self.checksums:
            self.checksums[query] = self.sql(
                f"SELECT count(*), sum(hash(hash(*COLUMNS(*)))) FROM ({query})")
        return self.checksums[query]

    def wrote_same_bytes(self, other: "Folder") -> bool:
        names = {path.name for folder in (self, other) for path in folder.path.glob("out.*")}
        if not names or (self.path / WAREHOUSE).exists():
            return False
        return len(filecmp.cmpfiles(self.path, other.path, names, shallow=False)[0]) == len(names)

    def renew(self, workload: Workload, inputs: Sequence[Path]) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        for scripts in ("jobs", "peers"):
            shutil.copytree(BENCH / scripts, self.path, dirs_exist_ok=True)
        for source in inputs:
            (self.path / source.name).symlink_to(source)
        for name, text in workload.files.items():
            (self.path / name).write_text(text)
        if workload.setup_sql:
            duck.run(workload.setup_sql, self.path, WAREHOUSE)


def warm_cache(inputs: Sequence[Path]) -> None:
    for source in inputs:
        for path in source.iterdir() if source.is_dir() else [source]:
            with path.open("rb") as file, open(os.devnull, "wb") as nowhere:
                shutil.copyfileobj(file, nowhere)


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_once(folder: Folder, outcome: Outcome) -> None:
    if outcome.contender.sql:
        duck.run(outcome.contender.sql, folder.path, WAREHOUSE)
        return
    if outcome.contender.before:
        folder.call(folder.words(outcome.contender.before))
    # A child of Python would report at least Python's own peak memory; GNU time is small.
    argv = ["/usr/bin/time", "-f", "%M", "-o", ".usage", *folder.words(outcome.contender.command)]
    start_cpu, start = children_cpu_seconds(), time.perf_counter()
    folder.call(argv)
    outcome.wall_seconds.append(time.perf_counter() - start)
    outcome.cpu_seconds.append(children_cpu_seconds() - start_cpu)
    outcome.peak_mb.append(float((folder.path / ".usage").read_text()) * 1024 / 1e6)


def check_results(folder: Folder, contender: Contender,
                  checked: Sequence[tuple[Folder, Contender]]) -> None:
    """Compares with the first of those checked: by bytes, then checksums, then row by row."""
    if contender.after:
        folder.call(folder.words(contender.after))
    if not checked:
        for query in contender.results:
            if not folder.sql(f"SELECT 1 FROM ({query}) LIMIT 1"):
                raise Failure(f"no rows from: {query}")
        return
    if any(other.results == contender.results and folder.wrote_same_bytes(its_folder)
           for its_folder, other in checked):
        return
    home, reference = checked[0]
    for query, expected in zip(contender.results, reference.results, strict=True):
        if folder.checksum(query) == home.checksum(expected):
            continue
        # Equal values of different types can have different hashes.
        saved = f"'{home.path}/expected.parquet'"
        home.sql(f"COPY ({expected}) TO {saved}")
        differences = folder.sql(
            f"WITH actual AS MATERIALIZED ({query}) SELECT COLUMNS(*)::VARCHAR FROM ("
            f"(SELECT 'missing', * FROM (FROM {saved} EXCEPT ALL FROM actual) LIMIT 3) UNION ALL "
            f"(SELECT 'extra', * FROM (FROM actual EXCEPT ALL FROM {saved}) LIMIT 3))"
        )
        if differences:
            raise Failure(f"its rows differ from {reference.name}'s:\n{differences[:2000]}")


def measure(workload: Workload, data: Path, scratch: Path, env: Mapping[str, str],
            runs: int) -> list[Outcome]:
    """Outcomes for the peers and then Samovar. Taking turns spreads any noise over them all.

    Each contender's last run is left in scratch, in a folder named for its place in the list.
    """
    inputs = [data / name for name in workload.inputs]
    outcomes = [Outcome(contender) for contender in (*workload.peers, *workload.samovar)]
    checked: list[tuple[Folder, Contender]] = []
    warm_cache(inputs)
    with workload.services() as variables:
        for run in range(runs * workload.repeat):
            for place, outcome in enumerate(outcomes):
                if outcome.failure or (run and outcome.contender.sql):
                    continue
                folder = Folder(scratch / str(place), {**env, **variables})
                try:
                    folder.renew(workload, inputs)
                    time_once(folder, outcome)
                    if run == 0:
                        check_results(folder, outcome.contender, checked)
                        checked.append((folder, outcome.contender))
                except Failure as failure:
                    outcome.failure = f"{outcome.contender.name}: {failure}"
                    if outcome is outcomes[0]:
                        raise Failure(outcome.failure) from failure
                    progress(outcome.failure)
    return outcomes
