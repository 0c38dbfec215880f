"""The manual's examples that name a server. Each is pointed at a scratch one, or at a mock."""

import json
import re
from urllib.parse import quote

from docs.examples import also, shows
from support.file_servers import Mock
from support.kettle import grid, ktr, output
from support.mocks import Smtp, serving
from support.runner import ROOT

SPARK_PLAN = also("docs/scale.md", "orders.yml: ok")
SHOP = """create table orders (id int primary key, updated_at datetime);
          insert into orders values (1, '2024-01-01'), (2, '2024-01-02');
          create table customers (id int primary key); insert into customers values (7);"""


@shows("docs/databases.md", "steps:")
def test_table_to_table(example, mysql, postgres):
    mysql.sql(SHOP)
    example.point("mysql://reader@shop.example/shop", mysql.url)
    example.point("postgresql://etl@localhost/dw", postgres.url)
    example.run()
    assert postgres.sql("select id from raw.orders order by id") == [("1",), ("2",)]


@shows("docs/databases.md", "params:")
def test_mongodb_example_binds(example, samovar):
    """tests/mongo runs it, in make test-all."""
    example.write("example.yml", example.text)
    assert "example.yml: ok" in samovar.run("check", "example.yml").stdout


@shows("docs/sync.md", "samovar sync")
def test_sync(example, samovar, mysql, postgres):
    mysql.sql(SHOP)
    example.point("mysql://etl@db1/shop", mysql.url)
    example.point("postgresql://etl@db2/dw", postgres.url)
    example.shell()
    counts = "select (select count(*) from orders), (select count(*) from customers)"
    assert postgres.sql(counts) == [("2", "1")]
    assert samovar.query(counts) == [(2, 1)]


@shows("docs/tables.md", "connections:")
def test_table_steps(example, postgres):
    postgres.sql("""
        create table prices (sku text, since date, price int);
        insert into prices values ('T1', '2024-01-01', 3), ('T1', '2024-02-01', 4);
        create table dim_customer (customer_key serial primary key, customer_id int, city text,
                                   email text, since date, till date);
        create table fact_order (order_id int primary key, customer_key int, total int)""")
    example.write("orders.csv", "order_id,sku,day,quantity,customer_id,city,email",
                  "1,T1,2024-01-15,2,7,Leeds,a", "2,T1,2024-02-15,2,7,Bath,a")
    example.point("postgresql://etl@localhost/dw", postgres.url)
    example.run()
    assert postgres.sql("select total, city from fact_order join dim_customer using (customer_key)"
                        " order by order_id") == [("6", "Leeds"), ("8", "Bath")]


@shows("docs/formats.md", "- http:")
def test_http(example, samovar):
    with Mock() as mock:
        mock.files["/search"] = b"found"
        samovar.env["TOKEN"] = "abc"
        example.point("https://example.org/search", f"http://{mock.host}/search")
        assert example.on("name", "a&b") == ["name,answer", "a&b,found"]
        mock.shutdown()
    ((_, path, headers),) = mock.seen
    assert (path, headers["Authorization"]) == (f"/search?q={quote('a&b')}", "Bearer abc")


@shows("docs/formats.md", "job:")
def test_mail(example, samovar):
    example.write("load.yml", "steps: [{values: [[1]], columns: n}, {write: report.xlsx}]")
    samovar.env["SMTP_PASSWORD"] = "unused"
    with serving(Smtp) as (port, seen):
        example.point("server: smtp.example.org", "server: 127.0.0.1")
        example.point("port: 465", f"port: {port}\n    security: none")
        example.harmless += ["team@example.org", "etl@example.org"]
        example.run()
    ((recipients, message),) = seen
    assert (recipients, message["Subject"]) == (["<team@example.org>"], "Loaded")
    assert [part.get_filename() for part in message.iter_attachments()] == ["report.xlsx"]


@shows("docs/api.md", "curl")
def test_api(example, samovar, served):
    example.write("load.yml", "steps: [{values: [[1]], columns: n}, {write: out.csv}]")
    samovar.env["TOKEN"] = served.token
    example.point("http://127.0.0.1:8765/api/runs", f"http://127.0.0.1:{served.link.port}/api/runs")
    assert served.ended(json.loads(example.shell()))["status"] == "succeeded"
    assert example.lines("out.csv") == ["n", "1"]


@shows("docs/serve.md", "samovar serve")
def test_serve(example):
    example.write("my-project/load.yml", "steps: []")
    assert example.serve() == ["load.yml"]


@shows(["README.md", "README.zh.md"], "samovar load")
def test_readme(example, samovar, mysql):
    mysql.sql("create table stock (id int primary key); insert into stock values (7)")
    example.write("orders/1.json", '{"id": 1, "items": [{"sku": "T1"}, {"sku": "T2"}]}')
    example.write("sales.csv", "id,shop_id,city,amount",
                  *(f"{n},{n % 4},city{n % 4},{n * 7}" for n in range(200)))
    samovar.write("kettle-project/a.ktr", ktr(grid("a"), output()))
    example.point("mysql://etl@db/shop", mysql.url)
    assert "model.json" in example.serve()
    assert samovar.query("select (select count(*) from orders__items), (from stock), "
                         "(select count(*) from dim_shop), sum(amount) from fact_sales") == [
        (2, 7, 4, 7 * 199 * 100)]


def use_stand_in_for_spark(samovar):
    """tests/spark/test_cluster.py uses a real one."""
    samovar.env.update(SPARK_HOME=str(ROOT / "tests/spark/local"),
                       SPARK_JOBS=str(samovar.folder / "jobs"))


@shows("docs/scale.md", "star: the cluster")
def test_summary_of_a_star_on_spark(example, samovar):
    """The page's counts are the benchmark's; here there are three rows of two members."""
    use_stand_in_for_spark(samovar)
    example.write("in.csv", "id,shop", "1,a", "2,a", "3,b")
    example.write("star.yml", "steps:", "- read: in.csv",
                  "- {star: fact, key: id, dimensions: {dim_shop: {key: shop}}}")
    summary = samovar.run("run", "star.yml", "--spark", "local").stderr
    assert re.sub(r"\d+", "{}", example.text).format(3, 3, 2) in summary


@shows("docs/scale.md", "samovar check")
def test_spark(example, samovar):
    use_stand_in_for_spark(samovar)
    example.write("orders.csv", "id,total", "2,5", "1,7")
    example.write("orders.yml", "steps:", "- {read: orders.csv, name: orders}", "- sort: id",
                  "- {window: [], add: {so_far: running_sum(total)}}", "- write: out.csv")
    example.point("spark://master:7077", "local")
    assert example.shell() == SPARK_PLAN()
    assert example.lines("out.csv") == ["id,total,so_far", "1,7,7", "2,5,12"]
