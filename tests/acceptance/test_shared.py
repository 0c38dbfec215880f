"""The acceptance checks, whose expected values come from outside this repository."""

import sys

import pytest

from support.settings import settings_for


def replays(names):
    """These are long, so two settings take turns; any other number are all run."""
    rows = []
    for index, name in enumerate(names):
        settings = settings_for(name)
        rows += [(name, setting) for setting in
                 ([settings[index % 2]] if len(settings) == 2 else settings)]
    return pytest.mark.parametrize("check, setting", rows)


def use_setting(samovar, setting):
    samovar.use_setting(setting)
    samovar.env["SAMOVAR"] = str(samovar.launcher)


@replays([
    "check_cricket.py",
    "check_expand.py",
    "check_star.py 1",
    "check_star.py 2",
    "check_star.py 3",
])
def test_check_passes(samovar, shared, check, setting):
    use_setting(samovar, setting)
    script, *args = check.split()
    samovar.execute([sys.executable, "-B", shared / "cases" / script, *args], timeout=600)


@pytest.mark.parametrize("kind", ["mysql", "postgres", "sqlite"])
def test_star_check_passes_in_another_database(request, samovar, shared, kind):
    url = request.getfixturevalue(kind).url
    samovar.execute([sys.executable, "-B", shared / "cases/check_star.py", 4, url])
