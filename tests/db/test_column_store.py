"""What is done differently in DuckDB for speed: tables read whole, changes that wait, keys hashed
outside it, and plain statements run a batch at a time. Each against a model or its slow twin."""

import csv
import json
import random

import pytest

BATCHES = {"SAMOVAR_BLOCK_SIZE": "2000"}
COLUMNS = {"id": "int", "city": "text", "n": "int"}
CITIES = ["Lima", "Cairo", "a name too long to lie inline", None]


def define(samovar, script):
    samovar.write("sql.yml", json.dumps({"steps": [{"execute_first": script}]}))
    samovar.run("run", "sql.yml")


def read(samovar, name):
    return [tuple(json.loads(line).values()) for line in samovar.read(name).splitlines()]


def run(samovar, rows, *steps, flags=(), **options):
    with open(samovar.folder / "in.csv", "w", newline="") as file:
        csv.writer(file).writerows([list(COLUMNS), *rows])
    samovar.write("p.yml", json.dumps({"steps": [{"read": "in.csv", "columns": COLUMNS}, *steps]}))
    return samovar.run("run", "p.yml", *flags, env=BATCHES, **options)


def stock(samovar, constraints=""):
    define(samovar, f"create table t (id bigint, city text, n bigint {constraints});"
                    "insert into t select range * 5, 'Lima', 0 from range(1000);")
    return {i * 5: ("Lima", 0) for i in range(1000)}


def changes(shape):
    dice = random.Random(3)
    ids = dice.sample(range(10000), 2500)
    if shape == "repeated":
        ids = [dice.choice([None, *range(600)]) for _ in ids]
    if shape == "sorted":
        ids = range(4000, 6500)
    return [(i, dice.choice(CITIES), dice.randrange(2)) for i in ids]


@pytest.mark.parametrize("shape", ["scattered", "repeated", "sorted"])
@pytest.mark.parametrize("step", ["upsert", "update", "delete", "write_table"])
def test_changes_by_key(samovar, step, shape):
    table, rows = stock(samovar), changes(shape)
    run(samovar, rows, {step: "t", "key": "id", **({"mode": "merge"} if "_" in step else {})})
    for key, *values in rows:
        if step == "delete":
            table.pop(key, None)
        elif step != "update" or key in table:
            table[key] = tuple(values)
    assert samovar.query("from t") == [(key, *values) for key, values in table.items()]


@pytest.mark.parametrize("shape", ["scattered", "repeated"])
def test_versions(samovar, shape):
    define(samovar, "create table d (k bigint, id bigint, city text, a date, b date);"
                    "insert into d select range + 1, range * 5, 'Lima', '2020-01-01', null "
                    "from range(1000);")
    rows = changes(shape)
    run(samovar, rows, {"dimension": "d", "key": "id", "surrogate": "k", "columns": ["city"],
                        "date": "date '2024-01-01'", "valid_from": "a", "valid_to": "b"},
        {"write": "out.jsonl"})
    versions = [[i * 5, "Lima", True] for i in range(1000)]
    latest, keys = {row[0]: k for k, row in enumerate(versions)}, []
    for key, city, _ in rows:
        if key not in latest or versions[latest[key]][1] != city:
            if key in latest:
                versions[latest[key]][2] = False
            latest[key] = len(versions)
            versions.append([key, city, True])
        keys.append(latest[key] + 1)
    assert [row[-1] for row in read(samovar, "out.jsonl")] == keys
    assert samovar.query("select id, city, b is null from d order by k") == [*map(tuple, versions)]


def test_a_change_that_waited_and_is_refused_fails_the_run(samovar):
    table = stock(samovar, "check (n < 2)")
    rows = changes("scattered")
    rows[1500] = (10001, "Lima", 2)
    result = run(samovar, rows, {"upsert": "t", "key": "id"}, status=1)
    assert "the database refused a row" in result.stderr and "CHECK" in result.stderr
    assert samovar.query("from t") == [(key, *values) for key, values in table.items()]


def test_a_bad_value_that_is_never_asked_for_stops_nothing(samovar):
    define(samovar, "create table t as select range * 50 as id, if(range = 7, 'infinity', "
                    "'2024-01-01')::date as day from range(200);")
    rows = [row for row in changes("scattered") if row[0] != 350]
    run(samovar, rows, {"lookup_table": "t", "key": "id", "columns": ["day"]},
        {"write": "out.jsonl"})
    assert read(samovar, "out.jsonl") == [(*row, None if row[0] % 50 else "2024-01-01")
                                          for row in rows]


@pytest.mark.parametrize("options", [{}, {"outer": True, "limit": 2}])
def test_a_plain_query_gives_what_its_twin_does(samovar, options):
    define(samovar, "create table t as select range as k, if(range < 40, 1, range % 300) as id, "
                    "['Lima', 'Cairo', null][1 + range % 7] as city from range(2000);")
    plain = 'select k as found, "city" from t where id = ? and city = ?'
    rows = changes("repeated")[:300] + [(1, "Lima", 0)]
    found = []
    for query in (plain, f"{plain} and true", "select * from t where id = ? and true",
                  "select * from t where id = ?"):
        run(samovar, rows, {"query": query, "params": ["id", "city"][:query.count("?")], **options},
            {"write": "out.jsonl"})
        found.append(read(samovar, "out.jsonl"))
    assert found[0] == found[1] and found[2] == found[3] and len(found[0]) > 30


def test_a_plain_insert(samovar):
    define(samovar, "create table t (other date, city text, id int);")
    rows = changes("repeated")
    step = {"execute_each": "insert into t (id, city) values (?, ?)", "params": ["id", "city"],
            "inserted_as": "added"}
    run(samovar, rows, step, {"write": "out.jsonl"})
    assert read(samovar, "out.jsonl") == [(*row, 1) for row in rows]
    assert samovar.query("from t") == [(None, city, key) for key, city, _ in rows]
    assert "line 502" in run(samovar, [*rows[:500], (1 << 40, "", 0)], step, status=1).stderr


def test_a_plain_insert_goes_where_its_name_leads(samovar):
    define(samovar, "create table t (id bigint); create table u (id bigint check (id < 9));")
    rows = [(i, None, 0) for i in range(12)]
    run(samovar, rows, {"execute_each": "insert into t values (?)", "params": ["id"]},
        {"execute_first": "create temporary table t (id bigint)"})
    assert samovar.query("from t") == []
    step = {"execute_each": "insert into u values (?)", "params": ["id"]}
    assert "line 11" in run(samovar, rows, step, status=1).stderr


def test_updates_of_columns_that_duckdb_casts_from_text(samovar):
    define(samovar, "create table t (id decimal(9,2) primary key, u uuid, l int[], "
                    "e enum ('a', 'b'), j json);"
                    "insert into t (id) from range(50);")
    uuid = "00000000-0000-0000-0000-00000000000a"
    columns = {"u": f"'{uuid}'", "l": "'[1, 2]'", "e": "'b'", "j": "'{}'"}
    run(samovar, [(i, None, 0) for i in range(10, 60)],
        {"update": "t", "key": "id", "columns": columns})
    assert samovar.query(f"select count(*), min(id)::int from t where u = '{uuid}' and "
                         "l = [1, 2] and e = 'b' and j = '{}'") == [(40, 10)]


def test_a_table_that_outgrows_the_budget_once_it_is_read(samovar):
    define(samovar, "create table t as select range * 5 as id, repeat('x', 9000) as city, 0 as n "
                    "from range(1000);")
    rows = changes("scattered")
    run(samovar, rows, {"upsert": "t", "key": "id"}, flags=["--memory", "4M"])
    kept = 1000 - sum(key % 5 == 0 and key < 5000 for key, *_ in rows)
    short = samovar.query("from t where length(city) is distinct from 9000 order by id")
    assert short == sorted(rows)
    assert samovar.query("select count(*) from t") == [(kept + len(rows),)]


def run_on_range(samovar, query, *steps, flags=()):
    samovar.write("p.yml", json.dumps({"steps": [{"read_table": None, "query": query}, *steps]}))
    return samovar.run("run", "p.yml", *flags)


# Enough rising keys for several statements, and then some of the same again.
RISE_AND_RETURN = ("select * from (select range as id, 1 as n from range(100000) union all "
                   "select range * 100, 2 from range(1000)) order by n, id")


def test_keys_that_rose_and_return_find_what_was_written(samovar):
    define(samovar, "create table t as select range as id, 0 as n from range(90000);")
    result = run_on_range(samovar, RISE_AND_RETURN, {"upsert": "t", "key": "id"})
    assert "10000 inserted, 91000 updated" in result.stderr
    assert samovar.query("select count(*), count(*) filter (n = if(id % 100 = 0, 2, 1)) from t") \
        == [(100000, 100000)]


def test_members_that_rose_and_return_find_their_new_versions(samovar):
    define(samovar, "create table d as select range + 1 as k, range as id, 0 as n, "
                    "date '2020-01-01' as a, null::date as b from range(90000);")
    run_on_range(samovar, RISE_AND_RETURN,
                 {"dimension": "d", "key": "id", "surrogate": "k", "columns": ["n"],
                  "date": "date '2024-01-01'", "valid_from": "a", "valid_to": "b"})
    assert samovar.query("select n, count(*), count(b) from d group by n order by n") == [
        (0, 90000, 90000), (1, 100000, 1000), (2, 1000, 0)]


def test_the_lowest_surrogate_wins_wherever_it_is_stored(samovar):
    define(samovar, "create table d as select 100 - range as k, range % 50 as id from range(100);")
    run(samovar, [(i, None, 0) for i in range(50)],
        {"combination": "d", "key": "id", "surrogate": "k"}, {"write": "out.jsonl"})
    assert [row[-1] for row in read(samovar, "out.jsonl")] == [50 - i for i in range(50)]


@pytest.mark.parametrize("flags", [[], ["--memory", "4M"]])
@pytest.mark.parametrize("repeats", [0, 7])
def test_a_merge_of_types_that_travel_as_text(samovar, repeats, flags):
    uuid = "00000000-0000-0000-0000-00000000000"
    define(samovar, "create table t (city text, id int, u uuid, l int[], pad text);"
                    f"insert into t select 'Lima', range * 2, '{uuid}a', [range % 2], "
                    "repeat('x', 500) from range(3000);")
    query = (f"select 'Lima' as city, range % 3000 as id, '{uuid}A' as u, '[0]' as l, "
             f"repeat('x', 500) as pad from range({3000 + repeats})")
    result = run_on_range(samovar, query, {"write_table": "t", "mode": "merge",
                                           "key": ["id", "city"]}, flags=flags)
    assert "1500 inserted, 750 updated" in result.stderr
    assert samovar.query("select id, l[1] from t order by id") == [
        *((i, 0) for i in range(3000)), *((i * 2, i % 2) for i in range(1500, 3000))]
