"""The README's chart is drawn from saved headline results."""

import sys
from xml.etree import ElementTree

from bench import chart, ranking, report
from bench.measure import Outcome
from bench.model import Contender
from support.runner import ROOT


def draw(samovar, seconds, status=0):
    outcomes = [Outcome(Contender(name, "", []), wall_seconds=[99, wall, 0], cpu_seconds=[1],
                        peak_mb=[1]) for name, wall in seconds.items()]
    ranking.save([report.result(name, outcomes) for name in chart.TITLES],
                 samovar.folder / "saved.json")
    return samovar.execute(
        [sys.executable, "-m", "bench", "--report", "saved.json", "--chart", "speed.svg"],
        env={"PYTHONPATH": str(ROOT)}, status=status)


def test_bars_are_in_proportion_and_compared_with_the_fastest_peer(samovar):
    draw(samovar, {"DuckDB": 4, "Polars": 3, "ClickHouse": 2, "Samovar, YAML": 0.5})
    svg = ElementTree.parse(samovar.folder / "speed.svg")
    widths = [int(bar.get("width")) for bar in svg.iterfind("{*}rect")]
    assert widths == [widths[0], 8 * widths[0], 6 * widths[0], 4 * widths[0]] * 4
    assert "0.50 s, 4.0× the speed of ClickHouse" in [text.text for text in svg.iterfind("{*}text")]


def test_a_missing_time_is_named(samovar):
    assert "Polars in expand" in draw(samovar, {"DuckDB": 4, "Samovar, YAML": 1}, status=1).stderr
    assert not (samovar.folder / "speed.svg").exists()
