"""Draws the README's chart from saved headline results.

The background is transparent, and every colour is a mid-tone that shows on white and on black.
"""

from collections.abc import Iterator, Mapping, Sequence

from bench.model import Failure
from bench.ranking import HEADLINE, Result

TITLES = {
    "expand": "Expand JSON cells in a CSV file",
    "pipe": "Filter, look up and compute",
    "flatten": "Flatten nested JSON into a table",
    "star": "Load a star schema",
}
OURS, PEERS = "Samovar, YAML", ("DuckDB", "Polars")
ACCENT, INK, PEER_BAR = "#d2601a", "#737b85", "#9099a3"
WIDTH, NAME_WIDTH, LONGEST_BAR = 720, 80, 560
LINE, BAR_HEIGHT, GROUP_HEIGHT = 19, 13, 92


def text(x: float, y: float, words: str, colour: str = INK, bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}"{weight}>{words}</text>'


def group(title: str, wall: Mapping[str, float], top: int, scale: float) -> Iterator[str]:
    """One workload's bars; `scale` is in pixels a second."""
    yield text(0, top, title, bold=True)
    faster = min(PEERS, key=wall.__getitem__)
    for row, name in enumerate((OURS, *PEERS), 1):
        y, length, ours = top + row * LINE, wall[name] * scale, name == OURS
        label = f"{wall[name]:.2f} s"
        if ours:
            label += f", {wall[faster] / wall[OURS]:.1f}× the speed of {faster}"
        colour = ACCENT if ours else INK
        yield text(0, y, name.partition(",")[0], colour, ours)
        yield (f'<rect x="{NAME_WIDTH}" y="{y - BAR_HEIGHT + 2}" width="{length:.0f}" '
               f'height="{BAR_HEIGHT}" rx="2" fill="{ACCENT if ours else PEER_BAR}"/>')
        yield text(NAME_WIDTH + length + 6, y, label, colour, ours)


def draw(results: Sequence[Result]) -> str:
    walls = {result.name: result.wall for result in results if result.size == HEADLINE}
    bars = [(workload, name) for workload in TITLES for name in (OURS, *PEERS)]
    for workload, name in bars:
        if name not in walls.get(workload, {}):
            raise Failure(f"the chart needs a time for {name} in {workload}: run --only {workload}")
    scale = LONGEST_BAR / max(walls[workload][name] for workload, name in bars)
    height = len(TITLES) * GROUP_HEIGHT
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
             f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="14">',
             "<title>Wall time in seconds; shorter is faster</title>"]
    for place, (workload, title) in enumerate(TITLES.items()):
        lines += group(title, walls[workload], place * GROUP_HEIGHT + LINE, scale)
    return "\n".join([*lines, "</svg>", ""])
