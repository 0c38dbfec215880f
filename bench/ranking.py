"""The cases' results: saved as JSON, merged, and printed worst first against the goals."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import geometric_mean

from bench.case import ONE_THREAD, OURS, TWO_THREADS

GOAL_MEAN, GOAL_THREADS, GOAL_IMPORT = 2, 1.7, 1.1
HEADLINE = 0  # the size of a headline workload, which is saved for the chart and not ranked


@dataclass
class Result:
    """One case at one size. The figures are medians, by contender; those that failed have none."""

    name: str
    size: int
    rows: int
    wall: dict[str, float] = field(default_factory=dict)
    cpu: dict[str, float] = field(default_factory=dict)
    peak_mb: dict[str, float] = field(default_factory=dict)
    peer: str = ""
    imports: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def save(results: Iterable[Result], path: Path) -> None:
    path.write_text(json.dumps([asdict(result) for result in results], indent=1))


def merge(paths: Iterable[Path]) -> list[Result]:
    """Of two results for one case and size, the later file's counts."""
    results = (Result(**fields) for path in paths for fields in json.loads(path.read_text()))
    return list({(result.name, result.size): result for result in results}.values())


def table(title: str, header: str, rows: Sequence[tuple[float, str]]) -> Iterator[str]:
    """Each row comes with its rank; the lowest is the worst."""
    if rows:
        yield from (f"### {title}", "", f"| {header} |", "|---" + "|--:" * header.count("|") + "|")
        yield from (f"| {cells} |" for _, cells in sorted(rows))
        yield ""


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def section(results: Sequence[Result], clock: str) -> Iterator[str]:
    """The goals and tables of one size."""
    duckdb: list[tuple[float, str]] = []
    clients: list[tuple[float, str]] = []
    alone, threads, imports = [], [], []
    for result in results:
        seconds: dict[str, float] = getattr(result, clock)
        if OURS not in seconds:
            continue
        ours, start = seconds[OURS], f"{result.name} | {result.rows:,}"
        figures = f"{start} | {ours:.3f} | {result.peak_mb[OURS]:.0f}"
        if theirs := seconds.get(result.peer):
            (duckdb if result.peer == "DuckDB" else clients).append((
                theirs / ours, f"{figures} | {theirs:.3f} | {result.peak_mb[result.peer]:.0f} | "
                               f"{theirs / ours:.2f}×"))
        else:
            alone.append((result.rows / ours, f"{figures} | {result.rows / ours:,.0f}"))
        if one := result.wall.get(ONE_THREAD):
            two = result.wall.get(TWO_THREADS, result.wall[OURS])
            threads.append((one / two, f"{start} | {one:.3f} | {two:.3f} | {one / two:.2f}×"))
        for name in result.imports:
            if its := seconds.get(name):
                imports.append((-its / ours,
                                f"{start} | {name} | {its:.3f} | {ours:.3f} | {its / ours:.2f}×"))
    if duckdb:
        mean = geometric_mean(ratio for ratio, _ in duckdb)
        yield f"- Geometric mean of {GOAL_MEAN}× DuckDB: {mean:.2f}×, {verdict(mean >= GOAL_MEAN)}."
    for goal, rows, least in (
        ("Nowhere slower than DuckDB", duckdb, 1),
        (f"Two threads {GOAL_THREADS}× one", threads, GOAL_THREADS),
        (f"An imported file within {GOAL_IMPORT}× of our YAML", imports, -GOAL_IMPORT),
    ):
        if rows:
            met = sum(rank >= least for rank, _ in rows)
            yield (f"- {goal}: {met} of {len(rows)}, the worst {abs(min(rows)[0]):.2f}×, "
                   f"{verdict(met == len(rows))}.")
    yield ""
    beside = "case | rows | our s | our MB | their s | their MB | speed-up"
    yield from table("Beside DuckDB", beside, duckdb)
    yield from table("Beside the database's own client", beside, clients)
    yield from table("With no peer", "case | rows | s | MB | rows a second", alone)
    yield from table("Threads", "case | rows | one, s | two, s | speed-up", threads)
    yield from table("Imported files", "case | rows | file | its s | YAML s | cost", imports)


def report(results: Sequence[Result], by_cpu: bool) -> Iterator[str]:
    failures = [f"- {result.name}, {result.rows:,} rows: {' '.join(failure.split())}"
                for result in results for failure in result.failures]
    if failures:
        yield from ("## Failures", "", *failures, "")
    for size in sorted({result.size for result in results} - {HEADLINE}, reverse=True):
        yield from (f"## {size:,} rows, by {'CPU' if by_cpu else 'wall'} time", "")
        yield from section([result for result in results if result.size == size],
                           "cpu" if by_cpu else "wall")
