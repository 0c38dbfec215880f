"""Below the limits, memory stays in the budget, and time grows with the input and no faster."""

import os
import random
import sys

import pytest

from support.runner import RELEASE_BINARY, ROOT

sys.path.insert(0, str(ROOT))
from bench import generate, growth  # noqa: E402

SCALE = 0.02
OUT = "write: out.csv"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.mark.parametrize("job", growth.JOBS, ids=lambda job: job.name)
def test_ten_times_the_input_stays_in_the_budget(job, data, tmp_path):
    generate.ensure(job.generator, data, 1, SCALE)
    env = {"PATH": f"{RELEASE_BINARY.parent}:{os.environ['PATH']}", "SAMOVAR_THREADS": "2"}
    growth.measure(job, data, tmp_path, env, SCALE, budget_mb=8)


def numbers(meter, count):
    meter.write("in.csv", "id\n" + "\n".join(map(str, range(count))) + "\n")
    return "{read: in.csv, columns: {id: int}}"


def totals(column):
    return f"{{group: [], aggregate: {{n: count(*), total: sum({column})}}}}", OUT


def check_totals(meter, count):
    assert meter.read("out.csv") == f"n,total\n{count},{count * (count - 1) // 2}\n"


def test_unique_keys_spill(meter):
    steps = numbers(meter, 10**6), "{assert: [], unique: [id]}", *totals("id")
    meter.run(*meter.pipeline(*steps), "--memory", "8M", peak_mb=40)
    check_totals(meter, 10**6)


def shop(meter, count):
    meter.write("in.xml", '<shop city="Oslo">' + "".join(
        f'<item id="{i}"><name>x</name><tags><tag>a</tag></tags></item>\n' for i in range(count))
        + "</shop>")


@pytest.mark.parametrize("rows, path", [
    ("/shop/item", "@id"), ("//item", "number(@id)"), ("/shop/item/tags/tag[1]", "../../@id")])
def test_xml_is_streamed(meter, rows, path):
    shop(meter, 50_000)
    reader = f"{{read: in.xml, rows: '{rows}', columns: {{id: {{path: '{path}', type: int}}}}}}"
    meter.run(*meter.pipeline(reader, *totals("id")), "--memory", "8M", peak_mb=32)
    check_totals(meter, 50_000)


def test_xml_that_must_be_held_is_charged(meter):
    shop(meter, 50_000)
    meter.refuses("raise --memory", *meter.pipeline(
        "{read: in.xml, rows: '/shop/item[last()]', columns: [name]}", OUT), "--memory", "8M")


def wrapped(meter, count):
    meter.write("in.json", '{"meta": 1, "data": [' + ",".join(
        f'{{"id":{i},"text":"{"x" * 100}"}}' for i in range(count)) + '], "next": null}')


def test_one_huge_object_is_flattened_in_slices(meter):
    wrapped(meter, 400_000)
    meter.run(*meter.pipeline(
        "{read: in.json, as: doc}", "{flatten: 'data[]', columns: {id: int, at: {index: data}}}",
        "filter: id = at", *totals("id")), "--memory", "8M", peak_mb=32)
    check_totals(meter, 400_000)


def test_one_huge_object_is_held_once_by_load(meter):
    meter.write("in.json", '{"data": [\n' + ",\n".join(
        f'  {{"id": {i}, "text": "a b{"x" * 100}"}}' for i in range(300_000)) + "\n]}")
    meter.run("load", "in.json", "--table", "t", "--to", "sqlite:t.db", "--memory", "100M",
              peak_mb=100)  # the text is 38 MB, and SQLite's cache 32
    found = "select count(*), sum(id), count(distinct text), min(length(text)) from t__data"
    answer = meter.run("query", found, "--on", "sqlite:t.db", "--format", "csv").stdout
    assert answer.split()[-1] == f"300000,{299_999 * 150_000},1,103"


def test_one_huge_object_past_the_budget_names_root(meter):
    wrapped(meter, 400_000)
    meter.refuses("`root`", "load", "in.json", "--memory", "16M")


# Each is of a size at which work that grew with its square would take far longer than is allowed.

def test_many_steps(meter):
    meter.run(*meter.pipeline(numbers(meter, 10), *["compute: {id: id + 1}"] * 5000, OUT))
    assert meter.read("out.csv").split()[1] == "5000"


def test_many_files(meter):
    for i in range(5000):
        meter.write(f"in/{i}.csv", f"id\n{i}\n")
    meter.run(*meter.pipeline("read: in/*.csv", *totals("id")))
    check_totals(meter, 5000)


@pytest.mark.parametrize("step", [
    "sort: [c1]", "distinct: []", "{unpivot: [ALL]}", "select: [ALL]", "write: out.jsonl"])
def test_many_columns(meter, step):
    names = ",".join(f"c{i}" for i in range(19_000))
    meter.write("in.csv", names + "\n" + ("1," * 18_999 + "1\n") * 3)
    meter.run(*meter.pipeline("read: in.csv", step.replace("ALL", names), OUT), peak_mb=128)


def test_many_labels_in_a_pivot(meter):
    labels = ",".join(map(str, range(5000)))
    meter.run(*meter.pipeline(
        numbers(meter, 50_000), "compute: {label: id % 5000}",
        f"{{pivot: label, columns: [{labels}], value: id, by: [], aggregate: min}}", OUT),
        peak_mb=128)
    assert meter.read("out.csv").split()[1] == labels


def test_many_statements(meter):
    meter.write("q.sql", "".join(f"set v{i} = {i};" for i in range(1000)) + "select $v999 * 7;")
    assert "6993" in meter.run("sql", "q.sql").stdout


@pytest.mark.parametrize("steps", [
    ["{window: [k], add: {id2: row_number(), all: count(*)}}"],
    ["{select: [k, id], name: all}", "{values: [[0]], columns: {k: int}}", "{join: all, on: k}"],
    ["sort: [k]"],
], ids=["window", "join", "sort"])
def test_one_key_has_every_row(meter, steps):
    reader = numbers(meter, 10**6)
    meter.run(*meter.pipeline(reader, "compute: {k: id * 0}", *steps, *totals("id")),
              "--memory", "8M", peak_mb=48)
    check_totals(meter, 10**6)


def shuffled(meter, count, text=""):
    keys = random.Random(1).sample(range(count), count)
    meter.write("in.csv", "id,k,t\n" + "".join(f"{i},{k},{text}\n" for i, k in enumerate(keys)))
    return "{read: in.csv, columns: {id: int, k: int, t: text}, name: all}"


def test_many_sorted_runs_are_read_in_small_slices(meter):
    steps = shuffled(meter, 10**6), "{diff: all, on: k, from: all}", *totals("k")
    meter.run(*meter.pipeline(*steps), "--memory", "128M", "--threads", "8", peak_mb=160)
    check_totals(meter, 10**6)


def test_the_sorts_of_many_medians_share_the_budget(meter):
    medians = ", ".join(f"m{i}: median(id)" for i in range(8))
    steps = shuffled(meter, 300_000, "x" * 90), f"{{group: k, aggregate: {{{medians}}}}}"
    meter.run(*meter.pipeline(*steps, "filter: m0 = m7", *totals("k")), "--memory", "32M",
              peak_mb=64, cpu_seconds=10)
    check_totals(meter, 300_000)


def test_a_long_yaml_file_may_use_aliases(meter):
    meter.write("in.yaml", f"- {{id: 0, tags: &all [{'x, ' * 40}]}}\n" + "".join(
        f"- {{id: {i}, tags: *all}}\n" for i in range(1, 60_000)))
    meter.run(*meter.pipeline("{read_yaml: in.yaml, columns: {id: int}}", *totals("id")))
    check_totals(meter, 60_000)
