"""Each step gives the rows that DuckDB's SQL gives, in the same order, however it spills."""

import json
import math
import random
from fractions import Fraction

import pytest

# Seeded by `hash`. Every column but `n` has NULLs and repeats.
TABLE = """
create table {name} as select n,
  nullif((hash(n, {seed}, 1) % 1500)::bigint - 700, 3) as k,
  if(n % 97 = 0, null, (hash(n, {seed}, 2) % 7)::bigint) as g,
  if(n % 13 = 0, null, ['', 'a', 'A', 'ab', 'a' || chr(1), 'é', repeat('long', 70), 'z😀'][
     1 + (hash(n, {seed}, 3) % 8)::int] || (hash(n, {seed}, 4) % 3)) as s,
  if(n % 11 = 0, null, ((hash(n, {seed}, 5) % 4000)::double - 2000) / 8) as x,
  if(n % 17 = 0, null, (((hash(n, {seed}, 6) % 20000)::int - 9000) * 0.01)::decimal(8, 2)) as p,
  if(n % 19 = 0, null, timestamp '1969-12-31' + to_seconds((hash(n, {seed}, 7) % 200000)::int)) as t
from range({rows}) r(n);
"""
FIRSTS = "from a qualify row_number() over (partition by {} order by n) {} order by n"
PICKED = "(from b qualify row_number() over (partition by k order by n {}) = 1) b"
RUNS = """(select *, sum(starts) over (order by n) as run from
  (select *, (n = 0 or g is distinct from lag(g) over (order by n))::int as starts from a))"""
SIMPLE = """count(*), count(x), sum(k), sum(x), sum(p), avg(k), avg(x), min(s), max(s), min(t),
  max(p), max(x), min(k), max(k), first(s), last(s), sum(k * p) filter (where x > 0)"""
ORDERED = """count(distinct s), sum(distinct p), median(x), percentile(x, 0.3), stddev(x),
  percentile_nearest(x, 0.3), stddev_pop(k), string_agg(k, '|'), last(s ignore nulls)"""
UNORDERED = """count(distinct s), count(distinct k) filter (where x > 0), median(x), median(g),
  percentile(x, 0.3), percentile_nearest(x, 1), percentile(k, 0)"""
SQL_SPELLING = {
    "first(s)": "first(s order by n)",
    "last(s)": "last(s order by n)",
    "last(s ignore nulls)": "last(s order by n) filter (where s is not null)",
    "string_agg(k, '|')": "string_agg(k, '|' order by n)",
    "percentile(": "quantile_cont(",
    "percentile_nearest(": "quantile_disc(",
}


def aggregates(calls):
    pieces = [piece.strip().rstrip(")") + ")" for piece in calls.split("),")]
    return {f"c{i}": piece for i, piece in enumerate(pieces)}


def grouped(keys, calls, source="a", by=None, **options):
    sql = ", ".join(f"{call} as {name}" for name, call in aggregates(calls).items())
    for ours, theirs in SQL_SPELLING.items():
        sql = sql.replace(ours, theirs)
    by = ", ".join(by or keys) or "()"
    return ({"group": keys, "aggregate": aggregates(calls), **options},
            f"select {''.join(key + ', ' for key in keys)} {sql} from {source} "
            f"group by {by} order by min(n)")


def windowed(by, source="a", partition=None, back=3, **options):
    over = f"partition by {partition or by[0]}" if by else ""
    calls = {
        "row_number()": f"row_number() over ({over} order by n)",
        "lag(s)": f"lag(s) over ({over} order by n)",
        f"lag(k, {back}, -1)": f"lag(k, {back}, -1) over ({over} order by n)",
        "lag(x, 0)": "x",
        "running_sum(p)": f"sum(p) over ({over} order by n)",
        "running_max(s)": f"max(s) over ({over} order by n)",
    }
    if not options.pop("streams", False):
        calls |= {
            "lead(s, 2)": f"lead(s, 2) over ({over} order by n)",
            "is_last()": f"n = max(n) over ({over})",
            "sum(x)": f"sum(x) over ({over})",
            "count(distinct s)": f"count(distinct s) over ({over})",
        }
    columns = ", ".join(f"{sql} as w{i}" for i, sql in enumerate(calls.values()))
    return ({"window": by, "add": {f"w{i}": call for i, call in enumerate(calls)}, **options},
            f"select n, k, g, s, x, p, t, {columns} from {source} order by n")


def joined(kind, on, sql_on, order="a.n, b.n", **options):
    right = ", ".join(f"b.{c} as {c}_1" for c in "nkgsxpt")
    columns, order = ("a.*", "a.n") if kind in ("semi", "anti") else (f"a.*, {right}", order)
    return ({"join": "b", "type": kind, "on": on, **options},
            f"select {columns} from a {kind} join b on {sql_on} order by {order}")


CASES = {
    "sort": [
        ({"sort": ["s desc", "k"]}, "from a order by s desc, k, n"),
        ({"sort": ["x nulls first", "t desc"]}, "from a order by x nulls first, t desc, n"),
        ({"sort": ["p desc"], "nulls": "largest"}, "from a order by p desc nulls first, n"),
        ({"sort": ["g desc"], "then": {"limit": 40, "skip": 7}},
         "from a order by g desc, n limit 40 offset 7"),
        ({"sort": ["n desc"], "then": {"limit": 3}}, "from a order by n desc limit 3"),
        ({"sort": ["g"], "unique": True, "then": {"limit": 5}},
         f"from ({FIRSTS.format('g', '= 1')}) order by g limit 5"),
        ({"sort": "s", "ignore_case": True}, "from a order by lower(s), n"),
        ({"sort": ["g", "s"], "unique": True},
         f"from ({FIRSTS.format('g, s', '= 1')}) order by g, s"),
    ],
    "distinct": [
        ({"distinct": ["k", "s"]}, FIRSTS.format("k, s", "= 1")),
        ({"distinct": "s", "ignore_case": True}, FIRSTS.format("lower(s)", "= 1")),
        ({"distinct": ["k", "g"], "port": ".duplicates"}, FIRSTS.format("k, g", "> 1")),
        ({"distinct": "g", "neighbours": True},
         f"select n, k, g, s, x, p, t from {RUNS} where starts = 1 order by n"),
    ],
    "group": [
        grouped(["k", "s"], SIMPLE), grouped(["g"], SIMPLE), grouped([], SIMPLE),
        grouped(["k"], ORDERED), grouped([], ORDERED),
        grouped(["k"], UNORDERED), grouped(["g", "s"], UNORDERED), grouped([], UNORDERED),
        grouped(["n"], "count(*)"),
        grouped(["g"], SIMPLE + ", string_agg(k, '|')", RUNS, ["run", "g"], neighbours=True),
        grouped(["g"], ORDERED, RUNS, ["run", "g"], neighbours=True),
    ],
    "window": [
        windowed(["k"]), windowed([]), windowed([], streams=True),
        windowed(["k"], back=1, streams=True), windowed(["s"], back=1, streams=True),
        windowed(["g"], RUNS, "run", neighbours=True),
        windowed(["g"], RUNS, "run", neighbours=True, streams=True),
    ],
    "join": [
        joined("inner", "k", "a.k = b.k"),
        joined("left", {"k": "n"}, "a.k = b.n"),
        joined("left", ["k", "g"], "a.k = b.k and a.g = b.g"),
        joined("right", "k", "a.k = b.k and a.x < b.x", where="x < x_1"),
        joined("full", "k", "a.k = b.k and a.g < b.g", where="g < g_1"),
        joined("full", ["k", "s"], "a.k is not distinct from b.k and a.s is not distinct from b.s",
               "coalesce(a.k, b.k), coalesce(a.s, b.s), a.n, b.n", nulls_match=True, sorted=True),
        joined("semi", {"k": "p"}, "a.k = b.p"),
        joined("anti", "t", "a.t = b.t"),
        joined("anti", "k", "a.k = b.k and a.s = b.s", where="s = s_1"),
    ],
    "lookup": [
        ({"lookup": "b", "on": "k", "take": {"s": "found"}, "duplicates": "first"},
         f"select a.*, b.s as found from a left join {PICKED.format('')} using (k) order by a.n"),
        ({"lookup": "b", "on": "k", "take": {"n": "found"}, "duplicates": "last", "missing": "drop",
          "nulls_match": True},
         f"select a.*, b.n as found from a join {PICKED.format('desc')} "
         "on a.k is not distinct from b.k order by a.n"),
    ],
    "diff": [
        ({"diff": "b", "on": "k", "compare": ["g"]},
         """with l as (select *, row_number() over (partition by k order by n) as i from a),
                 r as (select *, row_number() over (partition by k order by n) as i from b)
            select """ + ", ".join(f"if(l.n is null, r.{c}, l.{c}) {c}" for c in "nkgsxpt") + """,
              case when r.n is null then 'new' when l.n is null then 'deleted'
                   when l.g is distinct from r.g then 'changed' else 'identical' end as change
            from l full join r on l.k is not distinct from r.k and l.i = r.i
            order by coalesce(l.k, r.k), coalesce(l.i, r.i)"""),
    ],
}
COLUMNS = {"n": "int", "k": "int", "g": "int", "s": "text", "x": "double", "p": "decimal(8,2)",
           "t": "timestamp"}
SETTINGS = [
    ([], {}),
    (["--threads", "4"], {"SAMOVAR_BLOCK_SIZE": "3000"}),
    (["--memory", "1M", "--threads", "3"], {"SAMOVAR_BLOCK_SIZE": "20000"}),
    (["--threads", "4"], {"SAMOVAR_BLOCK_SIZE": "3000", "SAMOVAR_FORCE_SPILL": "1"}),
]


def read_rows(text):
    return [tuple(json.loads(line).values()) for line in text.split("\n") if line]


def same(ours, theirs):
    return ours == theirs or len(ours) == len(theirs) and all(
        a == b or isinstance(a, float) and b is not None and math.isclose(a, b, abs_tol=1e-9)
        for a, b in zip(ours, theirs))


@pytest.mark.parametrize("family", CASES)
def test_same_rows_as_sql(samovar, family):
    samovar.run("query", TABLE.format(name="a", seed=1, rows=5000)
                + TABLE.format(name="b", seed=2, rows=3000))
    steps = []
    for name in "ab":
        rows = samovar.run("query", f"from {name}", "--format", "jsonl").stdout
        samovar.write(f"{name}.jsonl", rows)
        steps.append({"read": f"{name}.jsonl", "name": name, "columns": COLUMNS})
    for i, (step, _) in enumerate(CASES[family]):
        options = {key: value for key, value in step.items() if key not in ("port", "then")}
        steps.append({**options, "from": "a"})
        if "then" in step:
            steps.append({**step["then"]})
        steps[-1]["name"] = f"step{i}"
        steps.append({"write": f"out{i}.jsonl", "from": f"step{i}{step.get('port', '')}"})
    samovar.write("p.yml", "steps:\n" + "".join(f"  - {json.dumps(step)}\n" for step in steps))

    results = []
    for flags, env in SETTINGS:
        samovar.run("run", "p.yml", *flags, env=env)
        results.append([samovar.read(f"out{i}.jsonl") for i in range(len(CASES[family]))])
    for i, (step, sql) in enumerate(CASES[family]):
        ours, theirs = read_rows(results[0][i]), samovar.query(sql)
        assert theirs and len(ours) == len(theirs), step
        assert [pair for pair in zip(ours, theirs) if not same(*pair)][:1] == [], step
        assert [result[i] == results[0][i] for result in results] == [True] * len(SETTINGS), step


def test_sums_of_doubles_are_correctly_rounded(samovar):
    draw = random.Random(1)
    scales = [2.0 ** draw.randrange(-1000, 900) for _ in range(50)]
    rows = [(g, draw.uniform(-1, 1) * scales[g] * 2.0 ** draw.randrange(60))
            for g in draw.choices(range(50), k=3000)]
    rows += [(g, -x) for g, x in rows if abs(x) > scales[g] * 2.0 ** 30]
    samovar.write("in.jsonl", "".join(json.dumps({"g": g, "x": x}) + "\n" for g, x in rows))
    samovar.write("p.yml", """steps:
  - {read: in.jsonl, columns: {g: int, x: double}}
  - {group: g, aggregate: {total: sum(x)}}
  - write: out.jsonl
""")
    exact = {}
    for g, x in rows:
        exact[g] = exact.get(g, 0) + Fraction(x)
    for flags, env in SETTINGS:
        samovar.run("run", "p.yml", *flags, env=env)
        assert read_rows(samovar.read("out.jsonl")) == [(g, float(x)) for g, x in exact.items()]
