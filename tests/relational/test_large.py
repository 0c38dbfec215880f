"""Inputs long enough for the paths that small ones never take, checked by arithmetic."""

import random
import re
import statistics

import pytest


def run(samovar, steps, *flags, status=0):
    samovar.write("p.yml", "steps:\n" + steps + '  - write: out.csv\n')
    result = samovar.run("run", "p.yml", "--threads", "3", *flags, status=status)
    return result.stderr if status else samovar.read("out.csv").splitlines()[1:]


@pytest.mark.parametrize("key", ["{}", "-{}", "{}000000007", "k{:07}", "a rather long key {}"])
def test_lookup_with_repeats_far_apart(samovar, key):
    count = 30_000
    samovar.env["SAMOVAR_BLOCK_SIZE"] = "3000"
    rows = "".join(f"{key.format(1 + i % count)},{i}\n" for i in range(count + 1000))
    samovar.write("table.csv", "k,v\n" + rows)
    asked = range(1, count + 50, 7)
    samovar.write("main.csv", "k\n" + "".join(f"{key.format(i)}\n" for i in asked))
    found = run(samovar, """  - {read: table.csv, name: table}
  - read: main.csv
  - {lookup: table, on: k, duplicates: last}
""")
    values = ["" if i > count else i - 1 + count * (i <= 1000) for i in asked]
    assert found == [f"{key.format(i)},{value}" for i, value in zip(asked, values)]


@pytest.mark.parametrize("memory", ["1G", "1M"])
def test_a_repeat_after_many_rising_keys(samovar, memory):
    ids = [*range(-5, 90_000), 777]
    samovar.write("in.csv", "id\n" + "".join(f"{i}\n" for i in ids))
    message = run(samovar, "  - read: in.csv\n  - {assert: , unique: id}\n", "--memory", memory,
                  status=1)
    assert "line 90007" in message and "id = 777 is not unique" in message and "line 784" in message


@pytest.mark.parametrize("memory", ["1G", "4M"])
def test_medians_and_distinct_counts(samovar, memory):
    dice, groups = random.Random(1), {}
    rows = [(int(dice.paretovariate(0.3)) % 5000, dice.randrange(-9999, 9999) * 2)
            for _ in range(120_000)]
    for key, value in rows:
        groups.setdefault(key, []).append(value)
    samovar.write("in.csv", "k,v\n" + "".join(f"{key},{value}\n" for key, value in rows))
    found = run(samovar, """  - read: in.csv
  - {group: k, aggregate: {m: median(v), d: count(distinct v)}}
""", "--memory", memory)
    assert [tuple(map(float, line.split(","))) for line in found] == [
        (key, statistics.median(values), len(set(values))) for key, values in groups.items()]


def test_nan_is_the_greatest_in_a_percentile(samovar, each_setting):
    samovar.write("in.csv", "v\nNaN\n3\nNaN\n-0.0\n1\n0\n7\n")
    found = run(samovar, """  - {read: in.csv, columns: {v: double}}
  - group: []
    aggregate: {a: "percentile(v, 0)", b: median(v), c: "percentile(v, 0.25)",
                d: "percentile(v, 1)"}
""")
    assert [str(float(value)) for value in found[0].split(",")] == ["0.0", "3.0", "0.5", "nan"]


@pytest.mark.parametrize("keep", ["key", "last"])
@pytest.mark.parametrize("low", [-20_000, 2**63 - 40_000, -2**63])
def test_close_integer_keys_with_nulls_and_strays(samovar, low, keep):
    dice, sums = random.Random(2), {}
    keys = [dice.choice([low + dice.randrange(40_000)] * 99 + [""]) for _ in range(90_000)]
    keys[70_000::5000] = [7 * 10**12] * 4
    for key in keys:
        total = (sums.pop(key, 0) if keep == "last" else sums.get(key, 0)) + 1
        sums[key] = total
    samovar.write("in.csv", "k,v\n" + "".join(f"{key},1\n" for key in keys))
    samovar.env["SAMOVAR_BLOCK_SIZE"] = "200000"
    found = run(samovar, f"""  - {{read: in.csv, columns: {{k: int, v: int}}}}
  - {{group: k, keep: {keep}, aggregate: {{n: sum(v)}}}}
  - select: [k, n]
""")
    assert found == [f"{key},{total}" for key, total in sums.items()]
    found = run(samovar, "  - {read: in.csv, columns: {k: int, v: int}}\n  - distinct: k\n")
    assert found == [f"{key},1" for key in dict.fromkeys(keys)]


@pytest.mark.parametrize("memory", ["1G", "1M"])
def test_repeats_among_runs_of_keys_and_their_gaps(samovar, memory):
    ids = [i for i in range(9000) if i % 500] + [*range(10_000, 40_000, 2), *range(12_000, -9, -1)]
    samovar.write("in.csv", "id\n" + "".join(f"{i}\n" for i in ids))
    found = run(samovar, "  - read: in.csv\n  - {assert: , unique: id}\n", "--memory", memory,
                "--rejects", "bad.csv")
    lines = {i: line for line, i in reversed(list(enumerate(ids, 2)))}
    assert found == [str(i) for i in dict.fromkeys(ids)]
    assert re.findall(r"id = (\d+) is not unique.*?line (\d+)", samovar.read("bad.csv")) == [
        (str(i), str(lines[i])) for line, i in enumerate(ids, 2) if lines[i] != line]


@pytest.mark.parametrize("memory", ["1G", "4M"])
def test_diff_of_shuffled_rows_that_fill_a_slab(samovar, memory):
    old, new, filler = [*range(0, 60_000, 2)], [*range(0, 60_000, 3)], "x" * 700
    for name, ids, value in ("old", old, lambda i: 0), ("new", new, lambda i: i % 5):
        random.Random(3).shuffle(ids)
        samovar.write(f"{name}.csv", "k,v,w\n" + "".join(f"{i},{value(i)},{filler}\n" for i in ids))
    found = run(samovar, """  - {read: old.csv, name: old, columns: {k: int, v: int, w: text}}
  - {read: new.csv, columns: {k: int, v: int, w: text}}
  - {diff: old, on: k}
  - select: [k, change]
""", "--memory", memory)
    assert found == [
        f"{i},{'new' if i % 2 else 'deleted' if i % 3 else 'changed' if i % 5 else 'identical'}"
        for i in sorted({*old, *new})]


@pytest.mark.parametrize("key", ["k", "[k, c]"])
def test_a_spilled_join_with_keys_that_span_pages(samovar, key):
    dice, matches = random.Random(4), {}
    table = [dice.choice([7, dice.randrange(-20_000, 20_000)]) for _ in range(40_000)]
    for number, k in enumerate(table):
        matches.setdefault(k, []).append(number)
    asked = [*range(-300, 300), *dice.sample(range(-21_000, 21_000), 2000)]
    samovar.write("table.csv", "k,c,n\n" + "".join(f"{k},a,{n}\n" for n, k in enumerate(table)))
    samovar.write("main.csv", "k,c\n" + "".join(f"{k},a\n" for k in asked))
    found = run(samovar, f"""\
  - {{read: table.csv, name: table, columns: {{k: int, c: text, n: int}}}}
  - {{read: main.csv, columns: {{k: int, c: text}}}}
  - {{join: table, on: {key}}}
  - select: [k, n]
""", "--memory", "1M")
    assert found == [f"{k},{n}" for k in asked for n in matches.get(k, [])]
