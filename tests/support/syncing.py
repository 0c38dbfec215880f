"""`samovar sync` from an SQLite file. `source` is a fixture, for the modules that import it."""

import json
import sqlite3

import pytest


@pytest.fixture
def source(samovar):
    connection = sqlite3.connect(samovar.folder / "source.db", isolation_level=None)
    connection.execute("pragma synchronous = off")
    connection.execute("create table t (id integer primary key, v text, changed datetime)")
    yield connection
    connection.close()


def sync(samovar, url, *options, **expected):
    return samovar.run("sync", "--from", "sqlite:source.db", "--to", url, "--report", "r.json",
                       *options, **expected)


def counter(samovar, name):
    return json.loads(samovar.read("r.json"))[name]


def rows(database, table="t"):
    return database.sql(f"select id, v from {table} order by id")
