"""Builds the shim, and sets scenarios up."""

from pathlib import Path

import pytest

from crash import targets
from crash.bench import Bench
from crash.scenarios import SCENARIOS
from support.databases import run


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "shim.so"
    run(["cc", "-shared", "-fPIC", "-O1", "-D_GNU_SOURCE", "-Wall", "-Werror", "-o", library,
         Path(__file__).with_name("shim.c")])
    return library


@pytest.fixture
def set_up(request, samovar, shim, tmp_path_factory):
    """Gives the Bench of a scenario's name, on a kind of target or on a Database."""
    def make(name, kind, database=None):
        scratch = tmp_path_factory.mktemp("crash")
        if kind in ("mysql", "postgres"):
            server = targets.MySql if kind == "mysql" else targets.Postgres
            target = server(database or request.getfixturevalue(kind))
        elif kind == "sqlite":
            target = targets.Sqlite(samovar, scratch)
        else:
            target = targets.DuckDb(samovar) if kind == "duckdb" else targets.NoDatabase()
        request.addfinalizer(target.close)
        scenario = next(each for each in SCENARIOS if each.name == name)
        return Bench(samovar, scratch, shim, scenario, target)

    return make
