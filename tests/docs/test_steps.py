"""The manual's pipelines, jobs and lists of steps that need no server."""

import gzip
import json
import re
from datetime import datetime

from docs.examples import Example, shows

PRODUCTS = "product_id,name,price", "1,tea,2.50", "2,pot,20.00"
ORDERS = "order_id,product_id,quantity,status", "1,1,4,shipped", "2,2,1,pending", "3,2,2,shipped"


def packed(*lines):
    return gzip.compress("".join(f"{line}\n" for line in lines).encode())


@shows("docs/pipelines.md", "params: {status: shipped}")
def test_pipeline(example, samovar):
    example.write("products.csv", *PRODUCTS)
    samovar.write("orders/1.csv.gz", packed(*ORDERS))
    example.run()
    assert samovar.query("select order_id, total from sales") == [(1, 10), (3, 40)]
    assert json.loads(samovar.read("others.jsonl"))["order_id"] == 2


@shows("docs/combining.md", "- lookup: products")
def test_lookup_and_join(example):
    assert example.on(
        "order_id,product,ordered_at", "1,1,2024-01-05", "2,9,2024-01-05",
        products=["product_id,name,price", "1,tea,3"],
        returns=["order_id,returned_at", "1,2024-01-09", "2,2024-01-01"],
    ) == ["order_id,product,ordered_at,product_name,price,order_id_1,returned_at",
          "1,1,2024-01-05,tea,3,1,2024-01-09", "2,9,2024-01-05,,0,,"]


@shows("docs/combining.md", "- sort:")
def test_sort_and_distinct(example):
    head = "customer_id,country,total,shipped_at"
    assert example.on(head, "1,UK,5,2024-01-01", "1,UK,9,2024-01-02", "2,UK,9,", "3,DE,1,") == [
        head, "3,DE,1,", "2,UK,9,", "1,UK,9,2024-01-02"]


@shows("docs/combining.md", "- group:")
def test_group(example):
    assert example.on("country,customer_id,quantity,price,status", "UK,1,2,3,shipped",
                      "UK,1,5,7,open") == ["country,orders,customers,shipped", "UK,2,1,6"]


@shows("docs/combining.md", "- window:")
def test_window(example):
    assert example.on("customer_id,total", "1,5", "2,1", "1,7") == [
        "customer_id,total,visit,before,is_latest,so_far,lifetime",
        "1,5,1,,false,5,12", "2,1,1,,true,1,1", "1,7,2,5,true,12,12"]


@shows("docs/combining.md", "- diff:")
def test_diff(example):
    assert example.on("id,name,price", "1,a,2", "3,c,1",
                      yesterday=["id,name,price", "1,a,1", "2,b,1"]) == [
        "id,name,price,change", "1,a,2,changed", "2,b,1,deleted", "3,c,1,new"]


@shows("docs/combining.md", "- pivot:")
def test_pivot(example):
    assert example.on("shop,month,amount", "a,jan,1", "a,jan,2", "a,feb,4", "a,mar,5") == [
        "shop,month,amount", "a,jan,3", "a,feb,4", "a,mar,5"]


@shows("docs/combining.md", "- closure:")
def test_closure(example):
    assert sorted(example.on("employee,manager", "1,", "2,1")[1:]) == ["1,1,0", "1,2,1", "2,2,0"]


@shows("docs/expressions.md", "- compute:")
def test_compute(example):
    assert example.on("quantity,price,day_text,status", "4,25,02.01.2024,paid",
                      "1,1,31.12.2023,paid", "1,1,02.01.2024,open",
                      flags=["-p", "status=paid"])[1:] == [
        "4,25,2024-01-02,paid,100,large,2024-01-02"]


@shows("docs/expressions.md", "- select:")
def test_select(example):
    assert example.on("note,amount,name,id,other", "x,5,Ada,1,y") == [
        "id,customer,total", "1,Ada,5"]


@shows("docs/expressions.md", "- filter: total")
def test_branches(example):
    example.write("in.csv", "total", "0", "5", "20", "30", "40", "100")
    ports = ["paid.else", "by_size.large", "by_size.small", "deal.left", "deal.right"]
    example.steps(before=["read: in.csv"],
                  after=[f"{{write: {port}.csv, from: {port}}}" for port in ports])
    assert [example.lines(f"{port}.csv")[1:] for port in ports] == [
        ["0"], ["100"], ["5"], ["20", "40"], ["30"]]


@shows("docs/expressions.md", "- assert:")
def test_assert(example):
    rows = ["id,total,shipped,ordered,discount,customer_id", "1,5,2,1,0.5,7", "1,5,2,1,0.5,7",
            ",5,2,1,0.5,7", "2,-1,2,1,0.5,7", "3,5,1,2,0.5,7", "4,5,2,1,1.5,7", "5,5,2,1,0.5,8"]
    assert example.on(*rows, customers=["id", "7"], flags=["--rejects", "bad.jsonl"]) == rows[:2]


@shows("docs/files.md", "steps:")
def test_files(example, samovar):
    samovar.write("exports/a/b.csv.gz", packed("order_id,day", "1,02.01.2024"))
    example.run()
    assert example.lines("out/orders.tsv")[1:] == ["1\t2024-01-02\texports/a/b.csv.gz"]


@shows("docs/files.md", "- write: report.csv")
def test_csv_for_a_spreadsheet(example, samovar):
    example.on("day,amount,note", "2024-01-02,1.50,=1+1")
    assert samovar.read("report.csv") == "\ufeffday;amount;note\r\n02.01.2024;1,50;'=1+1\r\n"


@shows("docs/formats.md", "steps:\n  - read: sales.xlsx")
def test_workbooks(example, samovar):
    for sheet, amount in [("North", 1), ("West", 2), ("South", 3)]:
        example.write("make.yml", f"steps: [{{values: [[{amount}]], columns: amount}}, "
                                  f"{{write: sales.xlsx, sheet: {sheet}, existing_file: keep}}]")
        samovar.run("run", "make.yml")
    example.run()
    example.write("show.yml", "steps: [{read: report.xlsx, sheets: All}, {write: '-'}]")
    assert samovar.run("run", "show.yml").stdout == "amount,region\n1,North\n3,South\n"


@shows("docs/formats.md", "steps:\n  - read: shop.xml")
def test_xml(example, samovar):
    example.write("shop.xml", '<shop city="York"><item id="1"><name>tea</name></item></shop>')
    example.run()
    assert re.search(r'id="1">\s*<name>tea</name>\s*<city>York</city>', samovar.read("items.xml"))


@shows("docs/jobs.md", "params: {day: today}")
def test_job(example, samovar):
    assert "the orders have not come" in example.run(status=1).stderr
    example.write("incoming/orders.csv", *ORDERS)
    example.write("load_orders.yml", "steps: [{read: incoming/orders.csv}, {write: '${day}.csv'}]")
    example.run()
    assert example.lines("today.csv") == list(ORDERS)
    (moved,) = (samovar.folder / "done").iterdir()
    assert datetime.strptime(moved.name, "orders_%Y%m%d.csv")


@shows("docs/jobs.md", "job:")
def test_variables(example, samovar):
    samovar.query("create table orders as select 7 as id")
    example.write("report.yml", "steps: [{values: [['${last_id}']], columns: id}, {write: '-'}]")
    assert example.run().stdout == "id\n7\n"


@shows("docs/jobs.md", "on_end:")
def test_on_end(example, samovar):
    example.write("orders.csv", *ORDERS)
    example.run(before="steps: [{read: orders.csv, name: orders}]\n")
    assert samovar.query("select name, rows_read, ok from run_log") == [("orders", 3, "true")]


@shows("docs/jobs.md", "schedule:")
def test_schedule(example):
    example.run("--once", after="job: [{shell: echo ran > ran.txt}]\n")
    assert example.lines("ran.txt") == ["ran"]


@shows("docs/json.md", "columns:")
def test_json_columns(example):
    example.write("in.json", '{"id": 1, "user": {"name": "Ada"}, "items": [{"sku": "T1"}], '
                             '"created": "02.01.2024", "tags": [1, 2]}')
    assert example.steps(before=["read: in.json"], indent="  ") == [
        "id,user.name,first_sku,day,tags", '1,Ada,T1,2024-01-02,"[1,2]"']


@shows("docs/json.md", "- read: events.jsonl")
def test_json_readers(example, samovar):
    example.write("events.jsonl", '{"id":1,"user":{"address":{"city":"York"}}}')
    example.write("matches/1.json", '{"a":1}')
    example.write("export.json", '{"data": {"rows": [{"b": 2}]}}')
    readers = re.split(r"\n(?=- )", example.text.rstrip())
    assert [Example(samovar, f"{reader}\n").steps(after=["write_json: '-'"])
            for reader in readers] == [
        example.lines("events.jsonl"), ['{"id":1,"city":"York"}'], ['{"match":{"a":1}}'],
        ['{"b":2}']]


@shows("docs/json.md", "- expand_json:")
def test_expand_json(example):
    cell = '"{""order"":{""id"":1,""customer"":{""name"":""Ada""}}}"'
    assert example.on("n,payload", f"0,{cell}") == [
        "n,payload,id,customer.name", f"0,{cell},1,Ada"]


@shows("docs/json.md", "- read: matches/*.json")
def test_flatten(example):
    example.write("matches/1.json", json.dumps({"info": {"venue": "Oval"}, "innings": [
        {"team": "Kenya", "overs": [{"over": 0, "deliveries": [
            {"batter": "A", "runs": {"total": 4}}, {"batter": "B", "runs": {"total": 1}}]}]}]}))
    assert example.steps() == [
        "venue,innings,team,over,batter,runs", "Oval,1,Kenya,0,A,4", "Oval,1,Kenya,0,B,1"]


@shows("docs/json.md", "- flatten: info.players")
def test_flatten_members(example):
    example.write("in.json", '{"info": {"players": {"India": ["A", "B"], "Kenya": ["C"]}}}')
    assert example.steps(before=["{read: in.json, as: match}"]) == [
        "team,player", "India,A", "India,B", "Kenya,C"]


@shows("docs/json.md", "in.json: broken JSON")
def test_broken_json(example, samovar):
    example.write("in.json", "[", "{},", '{"a": 1}}')
    example.write("read.yml", "steps: [{read: in.json, as: record}, {write: out.json}]")
    assert example.text in samovar.run("run", "read.yml", status=1).stderr


@shows("docs/remote.md", "steps:")
def test_remote_files(example, samovar):
    samovar.write("bucket/orders/2024-01/a.csv.gz", packed(*ORDERS))
    example.map_path("s3://shop/", "bucket/")
    example.map_path("sftp://etl@files.example.com/", "server/")
    example.run()
    assert samovar.query("select sum(quantity) from 'server/upload/orders.parquet'") == [(7,)]


@shows("docs/scripts.md", "- script:")
def test_script(example):
    assert example.on("name,amount", "a,1", "b,2") == [
        "name,amount,total,label", "a,1,1.0,A", "b,2,3.0,B"]


@shows("docs/star.md", "steps:")
def test_star(example, samovar):
    example.write("exams.csv", "id,course_name,teacher_number,teacher_name,teach_years,"
                  "student_number,student_name,score,sync_time",
                  "1,maths,7,Ada,5,1,Bo,90,2024-01-01", "2,maths,7,Ada,6,1,Bob,80,2024-02-01")
    example.run()
    assert samovar.query("select score, teach_years, student_name from fact_exam join dim_teacher "
                         "using (teacher_key) join dim_student using (student_key) order by id"
                         ) == [(90, 5, "Bob"), (80, 6, "Bob")]


@shows("docs/star.md", "dimensions:")
def test_roles(example):
    example.write("in.csv", "batter,bowler", "Ada,Ada")
    assert example.steps(before=["read: in.csv", "star: fact_ball"], indent="  ") == [
        "batter,bowler,batter_key,bowler_key", "Ada,Ada,1,1"]


@shows("docs/types.md", "- read: orders.csv")
def test_column_options(example):
    example.write("orders.csv", "placed;amount", "31.01.2024 09:30;1.234,50")
    assert example.steps() == ["placed,amount", "2024-01-31 08:30:00+00:00,1234.50"]


@shows("docs/warehouse.md", "steps:\n  - execute:")
def test_execute(example, samovar):
    samovar.query("create schema raw; create table raw.orders as select 1 as day, 20 as total; "
                  "create table sales as from (values (1, 10), (2, 5)) t(day, total)")
    example.run("-p", "day=1")
    assert samovar.query("from sales order by day") == [(1, 20), (2, 5)]


@shows("docs/warehouse.md", "steps:\n  - {read: orders.csv")
def test_sql_over_streams(example):
    example.write("orders.csv", *ORDERS)
    example.write("products.csv", *PRODUCTS)
    assert sorted(example.run(after="  - write: '-'\n").stdout.split()[1:]) == ["pot,3", "tea,4"]
