"""Dimensions large enough to be written while they are read, and to spill their values."""

COUNT = 70_000
JOB = """
steps:
  - read: feed.csv
    columns: {id: int, code: text, name: text, day: int}
  - star: fact
    as_of: day
    dimensions: {dim: {key: code, columns: name}}
"""


def write_feed(samovar, rows):
    samovar.write("feed.csv", "id,code,name,day\n" + "".join(
        f"{i},{code},{name},{day}\n" for i, (code, name, day) in enumerate(rows)))


def test_late_rows_copy_versions_that_were_written_and_spilled(samovar):
    late = range(0, COUNT, 997)
    write_feed(samovar, [*((f"c{i}", f"name {i}", 1) for i in range(COUNT)),
                         *((f"c{i}", f"name {i}", 9) for i in late),
                         *((f"c{i}", "late", 5) for i in late)])
    samovar.write("job.yml", JOB)
    samovar.run("run", "job.yml", "--memory", "24MB")
    expected = [(f"c{i}", f"name {i}", 1) for i in range(COUNT)]
    for i in late:
        expected += [(f"c{i}", "late", 5), (f"c{i}", f"name {i}", 9)]
    assert samovar.query("select dim_key, code, name, valid_from from dim order by 1") == [
        (key, *row) for key, row in enumerate(expected, 1)]


def test_members_and_facts_share_a_connection(samovar, database):
    write_feed(samovar, ((f"c{i}", i % 5, 1) for i in range(COUNT)))
    samovar.write("job.yml", JOB.replace("as_of: day", f"connection: {database.url}")
                  .replace("name: text", "name: int"))
    samovar.run("run", "job.yml")
    totals = database.sql("select count(*), sum(case when dim.dim_key = id + 1 and "
                          "name = id % 5 then 1 else 0 end) "
                          "from fact join dim on dim.dim_key = fact.dim_key")
    assert [tuple(map(int, row)) for row in totals] == [(COUNT, COUNT)]


def test_members_past_the_budget_are_refused(samovar):
    write_feed(samovar, ((f"c{i}", "x", 1) for i in range(COUNT)))
    samovar.write("job.yml", JOB)
    message = samovar.run("run", "job.yml", "--memory", "4MB", status=1).stderr
    assert "dim" in message and "--memory" in message
