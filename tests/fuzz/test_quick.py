"""A short, seeded run of every fuzz target, after each input that once made it fail."""

import random

import pytest

from fuzz import campaign, seeds
from support.runner import ROOT, fail

# Seeds taken, and inputs tried in all.
SIZES = {"sql_script": (10, 20), "sql_query": (150, 600), "kettle": (150, 600), "csv": (60, 400),
         "json_file": (60, 400), "http": (150, 600), "yaml": (100, 800), "dbf": (1, 400),
         "cube": (1, 400)}
USUAL_SIZE = (300, 2000)


@pytest.mark.parametrize("target", campaign.TARGETS)
def test_target_finds_nothing(tmp_path, target):
    if not campaign.PROGRAM.exists():
        fail(f"{campaign.PROGRAM} is not built: run `make fuzzers`")
    taken, runs = SIZES.get(target, USUAL_SIZE)
    inputs = seeds.seeds(target)
    assert inputs
    random.Random(1).shuffle(inputs)
    found = [path.read_bytes() for path in ROOT.glob(f"tests/fuzz/found/{target}-*")]
    campaign.prepare(tmp_path, target, inputs[:taken] + found)
    with open(tmp_path / "log", "w") as log:
        flags = ["-seed=1", f"-runs={runs}", "../corpus", "../seeds"]
        # Without -use_cmp=0, mutations would follow the addresses that the program compares.
        status = campaign.start(tmp_path, target, ["-use_cmp=0", *flags], log).wait()
    report = (tmp_path / "log").read_text(errors="replace")
    assert status == 0 and "Done " in report, report[-6000:]
