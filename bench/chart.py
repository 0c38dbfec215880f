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
OPTIONAL_PEERS = ("ClickHouse",)  # it cannot write the warehouse
ACCENT, INK, PEER_BAR = "#d2601a", "#737b85", "#9099a3"
WIDTH, NAME_WIDTH, LONGEST_BAR = 720, 90, 544
LINE, BAR_HEIGHT, GROUP_GAP = 19, 13, 16


def text(x: float, y: float, words: str, colour: str = INK, bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}"{weight}>{words}</text>'


def peers_in(wall: Mapping[str, float]) -> list[str]:
    return [*PEERS, *(name for name in OPTIONAL_PEERS if name in wall)]


def group(title: str, wall: Mapping[str, float], top: int, scale: float) -> Iterator[str]:
    """One workload's bars; `scale` is in pixels a second."""
    yield text(0, top, title, bold=True)
    fastest = min(peers_in(wall), key=wall.__getitem__)
    for row, name in enumerate((OURS, *peers_in(wall)), 1):
        y, length, ours = top + row * LINE, wall[name] * scale, name == OURS
        label = f"{wall[name]:.2f} s"
        if ours:
            label += f", {wall[fastest] / wall[OURS]:.1f}× the speed of {fastest}"
        colour = ACCENT if ours else INK
        yield text(0, y, name.partition(",")[0], colour, ours)
        yield (f'<rect x="{NAME_WIDTH}" y="{y - BAR_HEIGHT + 2}" width="{length:.0f}" '
               f'height="{BAR_HEIGHT}" rx="2" fill="{ACCENT if ours else PEER_BAR}"/>')
        yield text(NAME_WIDTH + length + 6, y, label, colour, ours)


def draw(results: Sequence[Result]) -> str:
    walls = {result.name: result.wall for result in results if result.size == HEADLINE}
    bars = [(workload, name) for workload in TITLES
            for name in (OURS, *peers_in(walls.get(workload, {})))]
    for workload, name in bars:
        if name not in walls.get(workload, {}):
            raise Failure(f"the chart needs a time for {name} in {workload}: run --only {workload}")
    scale = LONGEST_BAR / max(walls[workload][name] for workload, name in bars)
    height = len(TITLES) * (LINE + GROUP_GAP) + len(bars) * LINE
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
             f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="14">',
             "<title>Wall time in seconds; shorter is faster</title>"]
    top = LINE
    for workload, title in TITLES.items():
        lines += group(title, walls[workload], top, scale)
        top += (2 + len(peers_in(walls[workload]))) * LINE + GROUP_GAP
    return "\n".join([*lines, "</svg>", ""])
