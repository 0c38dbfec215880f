"""Every way of saving a table, through every route, gives the rows that were saved.

`make test` takes each variation through one route, in turn; TEST_EVERY_FILE=1 takes all."""

import json
import os
import random
import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal

import pytest
from support.saving import BOOK, CLEAN, NAMES, VARIATIONS, combination, table

EVERYTHING = bool(os.environ.get("TEST_EVERY_FILE"))
TYPES = ["int", "text", "text", "decimal(12,2)", "date", "timestamp"]
SQL_TYPES = ["INT", "VARCHAR(40)", "VARCHAR(9)", "DECIMAL(12,2)", "DATE", "DATETIME"]
TARGET = "sqlite:out.db"
sqlite3.register_converter("decimal_text", lambda text: Decimal(text.decode()))


def run(samovar, *steps):
    samovar.write("p.yml", json.dumps({"steps": steps}))
    samovar.run("run", "p.yml")


def written(samovar):
    return [json.loads(line, parse_float=Decimal)
            for line in samovar.read("out.jsonl").splitlines()]


def stored(samovar, query):
    path = samovar.folder / "out.db"
    with closing(sqlite3.connect(path, detect_types=sqlite3.PARSE_DECLTYPES)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(query)]


def by_reading(samovar, path, **options):
    run(samovar, {"read": path, **options}, {"write": "out.jsonl"})
    return written(samovar)


def by_declaring(samovar, path):
    return by_reading(samovar, path, columns=dict(zip(NAMES, TYPES)))


def by_guess(samovar, path):
    steps, _, _ = samovar.run("guess", path).stdout.rpartition("write:")
    samovar.write("p.yml", steps + "write: out.jsonl\n")
    samovar.run("run", "p.yml")
    return written(samovar)


def by_load(samovar, path):
    samovar.run("load", path, "--table", "t", "--to", TARGET)
    return stored(samovar, "select * from t")


STAR_ROWS = "select id, name, zip, amount, day, at from fact join dim using (dim_key) order by id"


def by_star(samovar, path):
    run(samovar, {"read": path},
        {"star": "fact", "key": "id", "connection": TARGET,
         "dimensions": {"dim": {"key": "name", "columns": "zip"}}})
    return stored(samovar, STAR_ROWS)


def by_model(samovar, path):
    columns = [{"col": name, "src_col": name, "data_type": kind}
               for name, kind in zip(NAMES, SQL_TYPES)]
    key = {"col": "dim_key", "data_type": "INT"}
    samovar.write("model.json", json.dumps({
        "fact_table": {"table_name": "fact", "etl_columns": [
            columns[0], *columns[3:], {**key, "dim_id_from": "dim.dim_key"}]},
        "dim_tables": [{"table_name": "dim", "unique_check": {"unique_key_columns": ["name"]},
                        "etl_columns": [{**key, "is_auto_id": True}, *columns[1:3]]}]}))
    samovar.run("run", "model.json", "--from", path, "--to", TARGET)
    return stored(samovar, STAR_ROWS)


ROUTES = [by_reading, by_declaring, by_guess, by_load, by_star, by_model]


def plain(value):
    if isinstance(value, float):
        return Decimal(str(value))
    return str(value) if isinstance(value, date) else value


def check(samovar, route, savings):
    rows = []
    for number, saving in enumerate(savings):
        rows += table(len(rows) + 1)
        samovar.write(f"in/{number}{saving.ending}", saving.save(rows[-len(table()):]))
    found = route(samovar, f"in/*{savings[0].ending}")
    assert [{name.lower(): plain(value) for name, value in row.items()} for row in found] == [
        dict(zip(NAMES, map(plain, row))) for row in rows]


def matrix(cases):
    return pytest.mark.parametrize("case, route", [
        pytest.param(case, route, id=f"{case}-{route.__name__}")
        for turn, case in enumerate(cases)
        for route in (ROUTES if EVERYTHING else [ROUTES[turn % len(ROUTES)]])])


@matrix(VARIATIONS)
def test_one_variation(samovar, case, route):
    check(samovar, route, [VARIATIONS[case]])


@matrix(list(VARIATIONS)[::-1])
def test_a_variation_beside_a_clean_file(samovar, case, route):
    varied = VARIATIONS[case]
    clean = BOOK if varied.workbook else CLEAN
    check(samovar, route, [clean, varied])


@matrix(range(120 if EVERYTHING else 18))
def test_combinations_in_several_files(samovar, case, route):
    dice = random.Random(case)
    samovar.env["SAMOVAR_BLOCK_SIZE"] = dice.choice(["1", "100", "262144"])
    check(samovar, route, [combination(dice, case % 5 == 0) for _ in range(dice.randint(1, 3))])
