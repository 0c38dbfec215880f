"""Star loads that tasks share, against one machine and against the row-by-row reference."""

import csv
import io
import json
import random
import re

import pytest

from support.runner import ROOT
from tests.star.test_differential import FACT_KEYS, make_feeds, make_star, model_of

SPARK = ["--spark", "local", "--split-size", "8K"]
SHARED = re.compile(r".*the cluster resolved (\d+) of \d+ rows, with keys assigned from (\d+)\n")


@pytest.fixture
def spark(samovar):
    samovar.env.update(SPARK_HOME=str(ROOT / "tests/spark/local"), SAMOVAR_BLOCK_SIZE="700")
    return samovar


def write_feed(spark, rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    spark.write("feed.csv", text.getvalue())


def shared(said):
    """How many rows tasks resolved, and how many of them the driver saw."""
    found = SHARED.search(said)
    return (int(found[1]), int(found[2])) if found else (0, 0)


def load_both(spark, rows, tables):
    """Loads a warehouse on one machine and another on the cluster. Every row of them must agree."""
    write_feed(spark, rows)
    counts = []
    for arguments in (["--warehouse", "alone.duckdb"], SPARK):
        said = spark.run("run", "job.yml", "--report", "report.json", *arguments).stderr
        steps = json.loads(spark.read("report.json"))["steps"]
        counts.append([re.findall(r"\w+: \d+ new.*", said),
                       [{**step, "seconds": 0} for step in steps]])
    assert counts[0] == counts[1]
    everything = " union all ".join(f"select t::text from {table} t" for table in tables)
    assert spark.query(f"{everything} order by 1") == \
        spark.query(f"{everything} order by 1", "--warehouse", "alone.duckdb")
    return shared(said)


@pytest.mark.parametrize("kind, options", [*((kind, {}) for kind in FACT_KEYS),
                                           ("integer id", {"dated": False}),
                                           ("integer id", {"reuse": False})], ids=str)
def test_each_way_of_knowing_a_fact(spark, kind, options):
    star = make_star(FACT_KEYS[kind], **options)
    spark.write("model.json", json.dumps(model_of(star)))
    resolved = []
    for rows in make_feeds(random.Random(kind), 200)[:3]:
        write_feed(spark, rows)
        resolved.append(shared(spark.run("run", "model.json", "--from", "feed.csv",
                                         *SPARK).stderr)[0])
        star.load(rows)
    for name, table in [*((d.name, d) for d in star.dimensions), ("fact", star)]:
        assert spark.query(f"select * from {name} order by agent_id") == table.rows(), name
    assert bool(resolved[0]) == (kind != "key of members")
    assert (resolved[1] == 200) == (kind == "integer id") and not resolved[2]


HISTORY = """
steps:
  - read: feed.csv
    columns: {id: int, day: date, buyer: int, seller: int, grade: int, mail: text, size: int}
  - star: %s
    as_of: day
    dimensions:
      dim_date: {calendar: day}
      dim_region: {key: region, columns: size, retire: true}
      dim_shop: {key: [shop, region_key], untracked: id, current: is_current}
      buyer: {table: dim_person, key: {person: buyer}, columns: grade, overwrite: mail}
      seller: {table: dim_person, key: {person: seller}, columns: grade, overwrite: mail}
"""
DIMENSIONS = ["dim_date", "dim_region", "dim_shop", "dim_person", "samovar_seen_dim_region",
              "samovar_seen_dim_shop", "samovar_seen_dim_person"]


def slow_feed(dice, first_id, first_day, days, late, regions="abc"):
    """Values last for many rows, and come back. Some rows are late."""
    values, rows = {"grade": 1, "mail": "x", "size": 1}, []
    for row in range(500):
        if dice.random() < 0.03:
            values[dice.choice(list(values))] = dice.choice([1, 2, None])
        day = first_day + row * days // 500 - (dice.random() < late) * dice.randrange(9)
        rows.append({"id": first_id + row, "day": f"{1900 + day // 9}-01-0{1 + day % 9}",
                     "buyer": dice.choice([1, 2, 3, None]), "seller": dice.randrange(2, 5),
                     "region": dice.choice(regions), "shop": dice.randrange(2), **values})
    return rows


@pytest.mark.parametrize("seed", range(2))
def test_runs_give_the_versions_of_every_row(spark, seed):
    fact = "sales" if seed else ""
    spark.write("job.yml", HISTORY % (fact and "sales\n    key: id"))
    tables, dice = DIMENSIONS + [fact] * bool(fact), random.Random(seed)
    resolved, seen = load_both(spark, slow_feed(dice, 0, 10, 20, 0), tables)
    assert resolved == 500 and seen < 300
    # A region retires, and comes back in a feed that starts before its retirement.
    for feed in (slow_feed(dice, 500, 29, 9, 0.02, "ab"), slow_feed(dice, 1000, 31, 12, 0.1)):
        assert load_both(spark, feed, tables)[0] == 500
    corrections = [{**row, "size": 7} for row in feed[::50]]
    new = slow_feed(dice, 1500, 40, 9, 0.02)
    resolved, _ = load_both(spark, new + corrections + new[:9], tables)
    assert not fact or 0 < resolved <= 500


@pytest.mark.parametrize("column", ["day", "amount", "shop"])
def test_a_bad_row_is_named_and_nothing_is_published(spark, column):
    """A task finds the first. Only the database knows of the others, in a fact and in a member."""
    spark.write("job.yml", """
steps:
  - read: feed.csv
  - star: sales
    as_of: day
    columns: [id, amount]
    dimensions: {dim_shop: {key: [region, shop]}}
""")
    spark.run("query", "create table sales (id int, amount int not null, shop_key int); create "
              "table dim_shop (shop_key int, region text, shop int not null, valid_from date)")
    rows = [{**row, "amount": 1} for row in slow_feed(random.Random(1), 0, 10, 20, 0)]
    rows[400][column] = None
    write_feed(spark, rows)
    said = spark.run("run", "job.yml", *SPARK, status=1).stderr
    assert "feed.csv, line 402" in said
    assert said.split("\n")[0] == spark.run("run", "job.yml", status=1).stderr.split("\n")[0]
    assert spark.query("select 1 from sales union all select 1 from dim_shop") == []


@pytest.mark.parametrize("more, how", [
    ("", "members gathered and new facts resolved in each split"),
    ("    on_error: reject\n", "only the database can say which rows to set aside"),
    ("  - write: out.csv\n", "other steps take its rows"),
    ("  - {write_table: copy, from: feed}\n", "needs the same rows there")])
def test_check_says_whether_a_star_is_shared(spark, more, how):
    spark.write("job.yml", (HISTORY % "sales").replace("csv\n", "csv\n    name: feed\n") + more)
    write_feed(spark, slow_feed(random.Random(1), 0, 10, 20, 0))
    assert how in spark.run("check", "job.yml", "--spark").stdout
