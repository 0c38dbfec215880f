"""Runs six jobs on the benchmark's inputs and on ten times as much, with one memory budget.

The larger input is ten links to the smaller, and the output is discarded, so nothing more is
stored. The file's name is part of each key, which makes ten times as many groups and matches.
"""

import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from bench import generate
from bench.measure import BENCH, warm_cache
from bench.model import Failure, progress

COPIES = 10
BUDGET_MB = 64
PROGRAM_MB = 32  # what a run takes besides its budget: the code, and the blocks in flight

ORDERS = """
  - read: orders.csv
    columns: {order_id: int, ordered_at: text, customer_id: int, product_id: text, quantity: int32,
              status: text, country: text}
    file_column: copy
"""
QUARTER = ORDERS + "  - filter: order_id % 4 = 0\n"  # enough to spill at either size


@dataclass(frozen=True)
class Job:
    name: str
    generator: str
    source: str
    steps: str = ""  # by default, those of the headline workload
    rows: int = 0  # that it writes at scale 1, where arithmetic tells

    def pipeline(self) -> str:
        """It reads the copies, which are named 0.csv, 1.csv... and writes to standard output."""
        headline = BENCH / f"jobs/{self.name}.yml"
        text = f"steps:{self.steps}" if self.steps else headline.read_text()
        text = re.sub(f"read: {Path(self.source).stem}(.*)", r'read: "[0-9]\1"', text)
        return re.sub(r"  - write.*\n", "", text) + '  - write: "-"\n'


JOBS = [
    Job("expand", "expand", "events.csv", rows=2_000_000),
    Job("pipe", "pipe", "orders.csv"),
    Job("flatten", "flatten", "matches"),
    Job("sort", "pipe", "orders.csv",
        ORDERS + "  - select: [customer_id, order_id]\n  - sort: [customer_id]\n", 5_000_000),
    Job("group", "pipe", "orders.csv",
        QUARTER + "  - {group: [copy, order_id], aggregate: {n: sum(quantity)}}\n", 1_250_000),
    Job("join", "pipe", "orders.csv",
        QUARTER + "  - {select: [copy, order_id, quantity], name: other}"
        + QUARTER + "  - select: [copy, order_id]\n  - {join: other, on: [copy, order_id]}\n",
        1_250_000),
]


@dataclass(frozen=True)
class Run:
    rows: int
    cpu_seconds: float
    peak_mb: float


def run_once(job: Job, data: Path, folder: Path, env: Mapping[str, str], copies: int,
             budget_mb: int) -> Run:
    folder.mkdir(parents=True)
    (folder / "products.csv").symlink_to(data / "products.csv")
    for copy in range(copies):
        (folder / f"{copy}{Path(job.source).suffix}").symlink_to(data / job.source)
    (folder / "job.yml").write_text(job.pipeline())
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%U %S %M", "-o", ".usage", "samovar", "run", "job.yml",
         "--memory", f"{budget_mb}M"],
        cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    written = re.search(r"wrote ([\d,]+)", done.stderr)
    if done.returncode or not written:
        raise Failure(f"growth of {job.name}: {done.stderr.strip()[-2000:]}")
    user, system, peak_kb = map(float, (folder / ".usage").read_text().split())
    shutil.rmtree(folder)
    return Run(int(written[1].replace(",", "")), user + system, peak_kb / 1024)


def measure(job: Job, data: Path, scratch: Path, env: Mapping[str, str], scale: float,
            budget_mb: int) -> tuple[Run, Run]:
    """Fails on a wrong count of rows, or on memory past the budget."""
    warm_cache([data / job.source])
    small, large = (run_once(job, data, scratch / "growth", env, copies, budget_mb)
                    for copies in (1, COPIES))
    expected = generate.scaled(job.rows, scale) if job.rows else max(small.rows, 1)
    if (small.rows, large.rows) != (expected, COPIES * expected):
        raise Failure(f"growth of {job.name}: {small.rows} and {large.rows} rows, "
                      f"not {expected} and {COPIES * expected}")
    if large.peak_mb > budget_mb + PROGRAM_MB:
        raise Failure(f"growth of {job.name}: {large.peak_mb:.0f} MB with --memory {budget_mb}M")
    return small, large


def report(data: Path, scratch: Path, env: Mapping[str, str], seed: int,
           scale: float) -> Iterator[str]:
    yield f"Growth from scale {scale:g} to {COPIES} times that, with --memory {BUDGET_MB}M.\n"
    yield "| job | rows at 10× | CPU at 1× | CPU at 10× | ratio | peak at 1× | peak at 10× |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    for job in JOBS:
        generate.ensure(job.generator, data, seed, scale)
        progress(f"growth: {job.name}")
        small, large = measure(job, data.absolute(), scratch, env, scale, BUDGET_MB)
        ratio = large.cpu_seconds / max(small.cpu_seconds, 0.01)
        yield (f"| {job.name} | {large.rows:,} | {small.cpu_seconds:.2f} s "
               f"| {large.cpu_seconds:.1f} s | {ratio:.1f} "
               f"| {small.peak_mb:.0f} MB | {large.peak_mb:.0f} MB |")
