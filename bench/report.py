"""Formats a headline workload's outcomes as a Markdown table, and as a result to save."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from bench.measure import Outcome
from bench.model import Workload
from bench.ranking import HEADLINE, Result

HEADER = (
    "| workload | program | wall s | CPU s | peak MB | speed-up | goal |\n"
    "|---|---|--:|--:|--:|--:|---|"
)


def goals(workload: Workload, speedup: float, wall_seconds: float, peak_mb: float) -> Iterator[str]:
    def verdict(goal: str, met: bool) -> str:
        return f"{goal}: {'met' if met else '**missed**'}"

    if workload.goal_speedup:
        yield verdict(f"{workload.goal_speedup:.2g}×", speedup >= workload.goal_speedup)
    if workload.goal_ms:
        yield verdict(f"{workload.goal_ms:g} ms", wall_seconds * 1000 < workload.goal_ms)
    if workload.goal_mb:
        yield verdict(f"{workload.goal_mb:g} MB", peak_mb < workload.goal_mb)


def figures(workload: Workload, outcome: Outcome, reference: Outcome) -> list[str]:
    if outcome.failure:
        return ["", "", "", "", "**failed**"]
    wall, peak = median(outcome.wall_seconds), max(outcome.peak_mb)
    speedup = median(reference.wall_seconds) / wall
    ours = outcome.contender in workload.samovar
    workload = replace(workload, goal_ms=outcome.contender.goal_ms or workload.goal_ms)
    return [
        f"{wall:.3f}", f"{median(outcome.cpu_seconds):.2f}", f"{peak:.0f}", f"{speedup:.2f}×",
        "; ".join(goals(workload, speedup, wall, peak)) if ours else "",
    ]


def rows(name: str, workload: Workload, outcomes: Sequence[Outcome]) -> Iterator[str]:
    for outcome in outcomes:
        cells = [name, outcome.contender.name, *figures(workload, outcome, outcomes[0])]
        yield f"| {' | '.join(cells)} |"


def result(name: str, outcomes: Sequence[Outcome]) -> Result:
    passed = {outcome.contender.name: outcome for outcome in outcomes if not outcome.failure}
    return Result(name, HEADLINE, 0,
                  wall={who: median(its.wall_seconds) for who, its in passed.items()},
                  cpu={who: median(its.cpu_seconds) for who, its in passed.items()},
                  peak_mb={who: max(its.peak_mb) for who, its in passed.items()})
