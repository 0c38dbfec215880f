"""Runs cases at a size: writes their inputs, starts their servers, and measures them."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.case import Case, workload
from bench.measure import BENCH, Folder, Outcome, measure
from bench.model import Failure, Workload, progress
from bench.ranking import Result
from bench.servers import VARIABLES, server

LARGE = 1_000_000  # from this size on, one run is enough and threads can show


@dataclass(frozen=True)
class Settings:
    data: Path
    scratch: Path
    seed: int = 1
    runs: int | None = None
    peers: bool = False
    threads: bool = False
    keep: bool = False


def keep(folder: Folder, outcome: Outcome, work: Workload, data: Path) -> None:
    """Leaves a folder ready for another run or, after a failure, as the run left it."""
    if not outcome.failure:
        folder.renew(work, [data / name for name in work.inputs])
    commands = [f"cd {folder.path}", outcome.contender.before, outcome.contender.command]
    progress(f"  {outcome.contender.name}: {' && '.join(filter(None, commands))}")


def run_case(case: Case, size: int, settings: Settings, env: Mapping[str, str]) -> Result:
    rows = case.rows(size)
    data = settings.data / f"seed-{settings.seed}-rows-{rows}"
    scratch = settings.scratch / f"{case.name.replace('/', '-')}-{size}"
    work = workload(case, rows, settings.seed, settings.peers, settings.threads and size >= LARGE)
    result = Result(case.name, size, rows, peer=work.peers[-1].name,
                    imports=[contender.name for contender in case.imports])
    try:
        for source in case.inputs:
            source.ensure(data, rows, settings.seed)
        outcomes = measure(work, data, scratch, env, settings.runs or (1 if size >= LARGE else 3))
    except Failure as failure:
        progress(f"{case.name}: {failure}")
        result.failures.append(str(failure))
        outcomes = []
    for place, outcome in enumerate(outcomes):
        name = outcome.contender.name
        if outcome.failure:
            result.failures.append(outcome.failure)
        elif outcome.wall_seconds:
            result.wall[name] = median(outcome.wall_seconds)
            result.cpu[name] = median(outcome.cpu_seconds)
            result.peak_mb[name] = max(outcome.peak_mb)
        if settings.keep and outcome.contender.command:
            keep(Folder(scratch / str(place), env), outcome, work, data)
    if not settings.keep:
        shutil.rmtree(scratch, ignore_errors=True)
    return result


def sweep(cases: Iterable[Case], sizes: Iterable[int], settings: Settings,
          env: Mapping[str, str]) -> Iterator[Result]:
    """A server starts when a case first needs it, and stops at the end."""
    with ExitStack() as stack:
        running: dict[str, Mapping[str, str]] = {"": {}}
        for case in cases:
            if case.server == "mongodb" and not (BENCH.parent / ".deps/mongodb").exists():
                progress(f"{case.name}: left out; `scripts/setup.sh mongodb` installs its server")
                continue
            if case.server not in running:
                url = (os.environ.get(f"BENCH_{case.server.upper()}_URL")
                       or stack.enter_context(server(case.server)))
                running[case.server] = VARIABLES[case.server](url)
            for size in sizes:
                progress(f"{case.name}: {case.rows(size):,} rows")
                yield run_case(case, size, settings, {**env, **running[case.server]})
