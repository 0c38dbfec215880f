"""Runs workloads through Samovar and its peers, checks the rows, and prints Markdown tables.

The headline workloads, such as pipe, have one size. The cases, such as step/sort, take any.
Exits with 1 if a program fails or gives other rows than the first peer. A missed goal is only
shown, since timings depend on the machine.
"""

import argparse
import importlib
import os
import pkgutil
import re
import shutil
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from bench import chart, generate, growth, ranking, report, workloads
from bench.cases import CASES, registered_steps, require_cases
from bench.measure import BENCH, Folder, measure
from bench.model import Failure, Workload, progress
from bench.sweep import Settings, sweep

BUILD = BENCH.parent / "build"
HEADLINES = [module.name for module in pkgutil.iter_modules(workloads.__path__)]
SIZES = [10, 100_000, 10_000_000]


def row_count(text: str) -> int:
    count = int(text.lower().replace("k", "000").replace("m", "000000"))
    if count < 10:
        raise argparse.ArgumentTypeError("the least is 10")
    return count


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    add = parser.add_argument
    add("--only", metavar="PATTERN", action="append",
        help="run what matches, such as pipe, 'step/*' or '*json*' (repeatable)")
    add("--list", action="store_true", help="print the names and stop")
    add("--rows", type=row_count, action="append",
        help="run only cases, at this size, such as 1M (repeatable; default 10, 100k and 10M)")
    add("--runs", "--repeat", type=int,
        help="timed runs a program (default 3, but 1 for cases from 1M rows on)")
    add("--cpu", action="store_true",
        help="for a shared machine: rank cases by CPU time, and do not compare thread counts")
    add("--keep", action="store_true", help="keep the cases' folders, and print their commands")
    add("--save", type=Path, default=BUILD / "bench.json", help="file for the results")
    add("--report", type=Path, nargs="+", help="run nothing, but merge and print saved results")
    add("--chart", type=Path, help="with --report: draw the headline results in this SVG file")
    add("--seed", type=int, default=1)
    add("--scale", type=float, default=1.0, help="multiplies the headline workloads' row counts")
    add("--data", type=Path, help="folder for the inputs (default under build/)")
    add("--one-peer", action="store_true", help="leave out all peers but the first")
    add("--peers", type=Path, default=BENCH.parent / ".deps/peers",
        help="conda environment with DuckDB and Polars")
    return parser


def parse_arguments() -> argparse.Namespace:
    parser = make_parser()
    args = parser.parse_args()
    if args.scale <= 0 or (args.runs is not None and args.runs <= 0):
        parser.error("--scale and --runs must be greater than zero")
    if args.chart and not args.report:
        parser.error("--chart needs --report")
    if not (args.list or args.report or (args.peers / "bin/duckdb").exists()):
        parser.error(f"no DuckDB in {args.peers}: `make bench` installs it")
    names = [*HEADLINES, "growth"] * (not args.rows) + [case.name for case in CASES]
    patterns = args.only or ["*"]
    for pattern in patterns:
        if not any(fnmatch(name, pattern) for name in names):
            parser.error(f"nothing matches {pattern}: see --list")
    args.names = [name for name in names if any(fnmatch(name, each) for each in patterns)]
    return args


def describe(folder: Folder, seed: int) -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    duckdb = folder.call(["duckdb", "-version"]).split()[0]
    return (f"{len(os.sched_getaffinity(0))} cores of "
            f"{processor[1] if processor else 'a processor'}; DuckDB {duckdb}. "
            f"Seed {seed}, warm cache.\n")


def headline_data(args: argparse.Namespace) -> Path:
    return Path(args.data or BUILD / f"bench-data/seed-{args.seed}-scale-{args.scale:g}")


def run_headlines(args: argparse.Namespace, scratch: Path, env: Mapping[str, str],
                  results: list[ranking.Result]) -> bool:
    names = [name for name in args.names if name in HEADLINES]
    if not names:
        return True
    data = headline_data(args)
    runs, passed = args.runs or 3, True
    polars = Folder(scratch, env).call(["python", "-c", "import polars; print(polars.__version__)"])
    lines = [f"Polars {polars.strip()}. Scale {args.scale:g}, median of {runs}. "
             "Speed-up is against each workload's first row.", "", report.HEADER]
    for name in names:
        workload: Workload = importlib.import_module(f"bench.workloads.{name}").WORKLOAD
        if workload.needs and not (BENCH.parent / f".deps/{workload.needs}.stamp").exists():
            progress(f"{name}: left out; `scripts/setup.sh {workload.needs}` installs its server")
            continue
        if args.one_peer:
            workload = replace(workload, peers=workload.peers[:1])
        generate.ensure(workload.generator, data, args.seed, args.scale)
        progress(f"{name}: running")
        outcomes = measure(workload, data.absolute(), scratch / name, env, runs)
        shutil.rmtree(scratch / name)
        lines += report.rows(name, workload, outcomes)
        results.append(report.result(name, outcomes))
        ranking.save(results, args.save)
        passed &= not any(outcome.failure for outcome in outcomes)
    print("\n".join(lines), end="\n\n")
    return passed


def run_cases(args: argparse.Namespace, scratch: Path, env: Mapping[str, str],
              results: list[ranking.Result]) -> bool:
    settings = Settings((args.data or BUILD / "bench-data").absolute(), scratch, args.seed,
                        args.runs, peers=True, threads=not args.cpu, keep=args.keep)
    cases = [case for case in CASES if case.name in args.names]
    for result in sweep(cases, args.rows or SIZES, settings, env):
        results.append(result)
        ranking.save(results, args.save)  # an interrupted run keeps what it has
    print("\n".join(ranking.report(results, args.cpu)))
    return not any(result.failures for result in results)


def run(args: argparse.Namespace, scratch: Path) -> bool:
    require_cases(registered_steps())
    (scratch / "samovar").symlink_to(Path(os.environ.get("SAMOVAR", BUILD / "samovar")).absolute())
    programs = f"{scratch}:{args.peers.absolute()}/bin"
    env = {**os.environ, "PATH": f"{programs}:{os.environ['PATH']}"}
    if args.keep:
        progress(f"export PATH={programs}:$PATH")
    print(describe(Folder(scratch, env), args.seed))
    results: list[ranking.Result] = []
    passed = run_headlines(args, scratch, env, results)
    if "growth" in args.names:
        for line in growth.report(headline_data(args), scratch, env, args.seed, args.scale):
            print(line, flush=True)
    return passed & run_cases(args, scratch, env, results)


def show_saved(args: argparse.Namespace) -> int:
    results = ranking.merge(args.report)
    print("\n".join(ranking.report(results, args.cpu)))
    try:
        if args.chart:
            args.chart.write_text(chart.draw(results), encoding="utf-8")
    except Failure as failure:
        progress(f"bench: {failure}")
        return 1
    return 0


def main() -> int:
    args = parse_arguments()
    if args.list:
        print("\n".join(args.names))
        return 0
    if args.report:
        return show_saved(args)
    BUILD.mkdir(exist_ok=True)
    # Under build/ and not /tmp, which may be held in memory: outputs should meet a real disk.
    scratch = Path(tempfile.mkdtemp(prefix="bench-", dir=BUILD))
    try:
        return int(not run(args, scratch))
    except Failure as failure:
        progress(f"bench: {failure}")
        return 1
    finally:
        if not args.keep:
            shutil.rmtree(scratch)


if __name__ == "__main__":
    sys.exit(main())
