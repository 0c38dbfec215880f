"""Random nested records, loaded in several goes, hold the same scalars in the same places."""

import json
import random
from collections import Counter

import pytest

KEYS = ["a", "A", "b", "a__b", "value", "_index", "é x"]


def random_value(rng, depth):
    roll = rng.random()
    if depth and roll < 0.25:
        return {key: random_value(rng, depth - 1) for key in rng.sample(KEYS, rng.randrange(3))}
    if depth and roll < 0.45:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    return rng.choice([None, rng.randrange(10 ** 20), rng.randrange(99), f"s{rng.randrange(99)}"])


def scalars(value, place="", indexes=()):
    if isinstance(value, dict):
        for key, member in value.items():
            yield from scalars(member, place + json.dumps(key, ensure_ascii=False), indexes)
    elif isinstance(value, list):
        for index, element in enumerate(value):
            yield from scalars(element, place + "[]", (*indexes, index))
    elif value is not None:
        yield place, indexes, str(value)


def stored_scalars(samovar):
    state = "select name, value from samovar_state where topic = 'load names t'"
    names = dict(samovar.query(state))
    positions, found = {}, Counter()
    for place in ["", *sorted((name[1:] for name in names if name[0] == "t"), key=len)]:
        table = names["t" + place][1:] if place else "t"
        output = samovar.run("query", f'from "{table}"', "--format", "jsonl").stdout
        parent = place[:-2].rpartition("[]")
        for row in map(json.loads, output.splitlines()):
            at = (row["_row_id"] - 1,)
            if place:
                at = (*positions[parent[0] + parent[1], row["_parent_id"]], row["_index"])
            positions[place, row["_row_id"]] = at
            for name, held in names.items():
                owner, _, column = held.partition("\n")
                if name[0] == "v" and owner == table and row[column] is not None:
                    found[name[1:], at, str(row[column])] += 1
    return found


@pytest.mark.parametrize("seed", [1, 2])
def test_nothing_is_lost_or_moved(samovar, each_setting, seed):
    rng = random.Random(seed)
    records = [{"n": [n], **{key: random_value(rng, 2) for key in rng.sample(KEYS[:4], 2)}}
               for n in range(24)]
    for start, end in ((0, 2), (2, 8), (8, 24)):
        samovar.write(f"{start}.json", json.dumps(records[start:end], indent=1))
        samovar.run("load", f"{start}.json", "--table", "t")
    wanted = Counter(s for n, record in enumerate(records) for s in scalars(record, "", (n,)))
    assert stored_scalars(samovar) == wanted


def test_rows_are_sent_in_the_middle_of_a_huge_record(samovar):
    count = 300_000  # of 4 columns, which is past the cells that a table holds back
    items = ",".join(f'{{"n":{n},"t":[{n}]}}' for n in range(count))
    samovar.write("t.json", f'{{"items":[{items}],"last":"x"}}\n{{"items":[{{"n":-1}}]}}')
    samovar.run("load", "t.json")
    assert samovar.query("""
        select count(*) || '' from t join t__items i on i._parent_id = t._row_id
        join t__items__t e on e._parent_id = i._row_id
        where t.last = 'x' and i.n = i._index and e.value = i.n and i._row_id = i.n + 1
        union all select _parent_id || '' from t__items where n = -1""") == [
            (str(count),), ("2",)]
