"""The manual's command lines, SQL and models, and the tutorial from end to end."""

import json
import shutil

from bench.case import Case
from bench.cases import data
from bench.sweep import Settings, run_case
from docs.examples import Example, also, shows
from support import casefile
from support.file_servers import Mock
from support.kettle import child, grid, kjb, ktr, output, variables
from support.runner import ROOT

MODEL = also("docs/dw-etl.md", "{")
STATUS_QUERY = also("docs/warehouse.md", "samovar query")
TUTORIAL_STEPS = [also("docs/tutorial.md", opening) for opening in ["steps:", "- filter", "- star"]]
TUTORIAL_TURNS = [also("docs/tutorial.md", f"$ {opening}") for opening in [
    "head", "samovar load", "samovar check", "samovar run", "cp later/a", "cp later/m", "cat"]]


def copy_examples(samovar, name):
    shutil.copytree(ROOT / "examples" / name, samovar.folder / "examples" / name)


def use_built_scripts(samovar):
    """pan.sh and kitchen.sh are beside the program."""
    samovar.env["PATH"] = f"{samovar.binary.parent}:{samovar.env['PATH']}"


@shows("docs/tutorial.md", "cp -r")
def test_tutorial(example, samovar):
    copy_examples(samovar, "tutorial")
    example.shell()
    samovar.folder /= "tea"
    assert "".join(part() for part in TUTORIAL_STEPS) == samovar.read("sales.yml")
    for turn in TUTORIAL_TURNS:
        Example(samovar, turn()).converse()


@shows("examples/README.md", "samovar run")
def test_trade_export(example, samovar):
    copy_examples(samovar, "trade-export")
    example.shell()
    assert example.lines("by-both-sides.csv")[2] == "12,21,2400,company to person"


@shows("docs/install.md", "samovar --version")
def test_first_project(example):
    assert example.shell().startswith("samovar ")
    assert "Tula,22.50" in example.lines("shop/sales_by_city.csv")


@shows("docs/load.md", "samovar load")
def test_load(example, samovar):
    example.write("orders.csv", "id", "1")
    example.write("matches/1.json", '{"innings": [{"runs": 4}]}')
    with Mock() as mock:
        mock.files["/events"] = b'{"kind": "click"}\n'
        samovar.env["URL"] = f"http://{mock.host}/events"
        example.shell()
        mock.shutdown()
    assert samovar.query("select id, runs from orders, matches__innings") == [(1, 4)]
    assert samovar.query("select kind from events", "--on", "duckdb:events.duckdb") == [("click",)]


@shows("docs/load.md", "samovar guess")
def test_guess(example, samovar):
    example.write("exams.csv", "id,student_id,name,score",
                  *(f"{n},{n % 5},name{n % 5},{n}" for n in range(200)))
    example.shell()
    assert samovar.query("select count(*), (select count(*) from dim_student) from fact_exams") == [
        (200, 5)]


@shows("docs/warehouse.md", "steps:\n  - read: orders.csv")
def test_merge_and_query(example, samovar):
    example.write("orders.csv", "order_id,status", "1,open", "1,paid", "2,paid")
    example.run()
    assert Example(samovar, STATUS_QUERY()).shell().split("\n")[3].split() == [
        "|", "paid", "|", "2", "|"]


@shows("docs/kettle.md", "samovar check")
def test_moving_from_kettle(example, samovar):
    use_built_scripts(samovar)
    samovar.write("etl/load.ktr", ktr(grid("a"), output()))
    samovar.write("etl/nightly.kjb", kjb(("TRANS", child("load.ktr"))))
    assert "steps:" in example.shell()
    assert example.lines("out.txt") == ["a"]


@shows("docs/kettle.md", "kitchen.sh")
def test_pan_and_kitchen(example, samovar):
    use_built_scripts(samovar)
    samovar.write("day.ktr", ktr(variables("${DAY}"), output("day")))
    samovar.write("nightly.kjb", kjb(("TRANS", child("day.ktr")), params={"DAY": "never"}))
    samovar.write("load.ktr", ktr(grid("a"), output("D:\\data\\out")))
    example.point("/srv/data", str(samovar.folder / "data"))
    example.shell()
    assert (example.lines("day.txt"), example.lines("data/out.txt")) == (["2024-01-31"], ["a"])


@shows("docs/embulk.md", "samovar check")
def test_embulk(example):
    example.write("in/1.csv", "7")
    example.write("load.yml", json.dumps({
        "in": {"type": "file", "path_prefix": "in/",
               "parser": {"type": "csv", "columns": [{"name": "id", "type": "long"}]}},
        "out": {"type": "file", "path_prefix": "out", "file_ext": "csv",
                "formatter": {"type": "csv"}}}))
    printed = example.shell()
    assert "id:long" in printed and "steps:" in printed
    assert example.lines("out000.00.csv") == ["id", "7"]
    assert "in/1.csv" in "".join(example.lines("diff.yml"))


@shows("docs/dw-etl.md", "samovar check")
def test_dw_etl(example, samovar, mysql):
    example.write("exam.json", MODEL())
    example.write("exams/1.csv", "id,teacher_number,teach_years,score,sync_time",
                  "1,007,5,90,2024-01-01 00:00:00", "2,007,6,80,2024-02-01 00:00:00")
    mysql.sql("""create table exam (id int, teacher_number text, teach_years int, score int,
                                    sync_time datetime);
                 insert into exam values (3, '008', 1, 70, '2024-01-01')""")
    for name in "ods", "dw":
        example.point(f"mysql://etl@db/{name}", mysql.url)
    example.shell()
    report = ("select number, years, score from fact_exam join dim_teacher "
              "on teacher_id = agent_id order by id")
    assert samovar.query(report) == [("007", 5, 90), ("007", 6, 80)]
    assert mysql.sql(report) == [("008", "1", "70")]


@shows("docs/snowflake.md", "samovar check")
def test_snowflake(example):
    example.write("load.sql", "create database shop; create schema shop.core;",
                  "create table shop.core.orders as select 7 as id;")
    assert example.shell().endswith("ID\n7\n")


@shows("docs/stages.md", "create stage")
def test_stages(example, samovar):
    example.write("matches/1.json", json.dumps(
        {"info": {"venue": "Oval"}, "innings": [{"team": "Kenya", "overs": [{}, {}]}]}))
    printed = samovar.run("sql", "-c", example.local_text(), "--format", "csv").stdout
    assert printed.endswith("VENUE,TEAM,OVERS\nOval,Kenya,2\n")


@shows("CONTRIBUTING.md", "--- in.csv")
def test_text_cases(example, samovar):
    cases = casefile.parse(example.local_text(), "CONTRIBUTING.md")
    assert len(cases) == 2
    for case in cases:
        casefile.play(case, samovar)


@shows("CONTRIBUTING.md", "Case(")
def test_benchmark_case(example, samovar, tmp_path):
    case = eval(example.text, {"Case": Case, "ORDERS": data.ORDERS})
    result = run_case(case, 10, Settings(tmp_path / "inputs", tmp_path, runs=1), samovar.env)
    assert result.wall and not result.failures
