"""What is JSON and CSV, and what is not: a few cases of our own, and two public suites."""

import json

import pytest
from support import json_routes
from support.clones import clone_files
from support.json_routes import ROUTES, expand_json, load, parse_json, read_json

STRICT = [read_json, expand_json, load]
WITH_VALUES = [read_json, expand_json, parse_json]
VALID = (b' {"":[-0, 1E+2, 0.5e-1, [], {}],\t"\\u0000\\ud83d\\ude00\\/": "\x7f\xef\xbf\xbf",\r\n'
         b'"k": true, "k": null} ')
CUT_OR_DAMAGED = [b'{"a": [1, 2', b'["\xc3("]']
LAX = [b"[01]", b"[1,]", b"{a: 1}", b'["\t"]', b"[NaN]", b'["\\x"]']

# A file may hold any number of documents, and blank text is NULL.
NO_DOCUMENT = {"n_single_space", "n_structure_no_data"}
STREAMS = NO_DOCUMENT | {"n_structure_UTF8_BOM_no_data", "n_structure_double_array",
                         "n_structure_object_with_trailing_garbage"}


def each(routes):
    return pytest.mark.parametrize("route", routes, ids=lambda route: route.__name__)


def accepts(samovar, route, content, is_valid=False):
    samovar.write("in.json", content)
    result = route(samovar, content)
    assert result.status in (0, 1, 2), content
    assert result.status == 0 or (result.stderr and not is_valid), content
    if is_valid and route in WITH_VALUES:
        (value,) = json.loads(result.stdout).values()
        value = json.loads(value) if route is parse_json else value
        assert value == json.loads(content), content
    return result.status == 0


@each(ROUTES)
def test_valid_json_is_read_and_damaged_json_is_not(samovar, route):
    assert accepts(samovar, route, VALID, is_valid=True)
    assert not any(accepts(samovar, route, content) for content in CUT_OR_DAMAGED)


@each(STRICT)
def test_our_own_routes_take_nothing_but_json(samovar, route):
    assert [content for content in LAX if accepts(samovar, route, content)] == []


@each(ROUTES)
def test_json_test_suite(samovar, route):
    """Kettle and Snowflake take more than JSON, but nothing that was cut short."""
    cases = clone_files("nst+JSONTestSuite", "test_parsing")
    taken = {name.removesuffix(".json") for name, content in cases.items()
             if accepts(samovar, route, content, name[0] == "y") and name[0] == "n"}
    if route in STRICT:
        assert taken == (NO_DOCUMENT if route is expand_json else STREAMS)
    assert not [name for name in taken if "_unclosed" in name or "structure_open_" in name]


def test_csv_spectrum(samovar, each_setting):
    expected = clone_files("maxogden+csv-spectrum", "json")
    for name, content in clone_files("maxogden+csv-spectrum", "csvs").items():
        samovar.write("in.csv", content)
        rows = json.loads(expected[name.replace(".csv", ".json")])
        read = json_routes.pipeline(samovar, {"read": "in.csv", "infer": False}).stdout
        assert [json.loads(line) for line in read.splitlines()] == rows, name
        samovar.run("load", "in.csv", "--table", "t", "--replace", "--to", "sqlite:t.db")
        loaded = samovar.query("select * from t", "--on", "sqlite:t.db")
        assert [["" if value is None else str(value) for value in row] for row in loaded] == [
            list(row.values()) for row in rows], name
