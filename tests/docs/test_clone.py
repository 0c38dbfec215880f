"""Runs the blocks that are typed in a clone, in one that is already built."""

import os

import pytest

from docs.examples import shows
from fuzz import campaign
from support.runner import ROOT


@pytest.fixture(autouse=True)
def clone(samovar):
    for name in "Makefile", "pytest.ini", "examples", "scripts", "tests":
        (samovar.folder / name).symlink_to(ROOT / name)
    samovar.env["DESTDIR"] = str(samovar.folder / "stage")
    # MAKEFLAGS cannot say that a target is up to date.
    samovar.env["BASH_ENV"] = str(samovar.write(
        "built.sh", 'make() { command make --assume-old=all --assume-old=fuzzers "$@"; }\n'))
    for name in "MAKEFLAGS", "PREFIX", "DATA", "TEST_EVERY_CALL", "TEST_SETTINGS":
        samovar.env.pop(name, None)


@shows(["README.md", "README.zh.md"], "make demo")
def test_demo_and_install(example, samovar):
    (samovar.folder / "build").symlink_to(ROOT / "build")
    example.point("make test", ":")  # which is what runs this
    assert "The top run scorers" in example.shell()
    assert os.access(samovar.folder / "stage/usr/local/bin/samovar", os.X_OK)


@shows("CONTRIBUTING.md", "scripts/test.sh")
def test_some_tests(example, samovar):
    (samovar.folder / "build/asan").mkdir(parents=True)
    (samovar.folder / "build/asan/samovar").symlink_to(samovar.binary)
    example.point("-n 2", "-n 2 tests/project -k includes")
    assert example.shell().count(" passed") == 2


@shows("docs/reliability.md", "scripts/test.sh")
def test_a_sample_of_crashes_and_all_of_them(example, samovar):
    samovar.env["PYTEST_ADDOPTS"] = "-k 'rerun_is_right and folders'"
    printed = example.shell()
    assert printed.count("1 passed") == 2 and "injected files kill" in printed


@shows("docs/reliability.md", "make fuzz")
def test_a_campaign(example, samovar):
    if samovar.execute([*campaign.ISOLATED, "true"], status=None).status:
        pytest.skip("a campaign needs user namespaces")
    example.point("make fuzz   ", "make fuzz ARGS='cron --seconds 1'")
    example.point("3600", "1")
    example.point("ARGS=", "ARGS='--folder campaigns '")
    ledger = example.shell().rpartition("| target |")[2]
    rows = (line.split("|") for line in ledger.splitlines()[2:] if line.startswith("|"))
    assert {row[1].strip() for row in rows if row[4] != " 0 "} == {"cron", "csv", "xls", "all"}
