"""The same work in our YAML and in each other tool's file."""

from dataclasses import replace

from bench.case import IN_ORDER, Case
from bench.cases.data import CITY, EVENTS, ORDERS, STOCK
from bench.cases.formats import JSON_LINES
from bench.inputs import Input
from bench.model import Contender
from bench.workloads.star import MODEL_TABLES, TABLES

KETTLE = Contender("Kettle", "samovar pan -file=case.ktr", ())
EMBULK = Contender("Embulk", "samovar run case.embulk.yml", ())
SNOWFLAKE = Contender("Snowflake SQL", "samovar sql snowflake.sql", ())
KETTLE_TYPES = {"id": "Integer", "city": "String", "amount": "Integer", "total": "Integer"}
EMBULK_STOCK = "{name: id, type: long}, {name: city, type: string}, {name: amount, type: long}"
EXAMS = Input(
    "exams.csv",
    "id: int, course_name: text, teacher_number: int32, teacher_name: text, teach_years: int32, "
    "student_number: text, student_name: text, score: int32, sync_time: timestamp",
    f"i + 1, {CITY}[1 + #1($rows // 1000 + 2) % 8], #1($rows // 1000 + 2), "
    "'T' || #1($rows // 1000 + 2), 1 + i * 5 // $rows, 'S' || #2($rows // 10 + 3), "
    "'Student ' || #2($rows // 10 + 3), #3(101), TIMESTAMP '2020-01-01' + to_seconds(i)")
STAR = """
    CREATE TEMP TABLE staging AS FROM $exams;
    CREATE TABLE dim_course AS SELECT (row_number() OVER ())::INT course_key, *
    FROM (SELECT DISTINCT course_name FROM staging);
    CREATE TABLE dim_student AS SELECT (row_number() OVER ())::INT student_key, * FROM (
        SELECT student_number, arg_max(student_name, sync_time) student_name
        FROM staging GROUP BY ALL);
    CREATE TABLE dim_teacher AS SELECT (row_number() OVER ())::INT teacher_key, * FROM (
        SELECT teacher_number, teacher_name, teach_years, min(sync_time) valid_from
        FROM staging GROUP BY ALL);
    CREATE TABLE fact_exam AS SELECT id, course_key, teacher_key, student_key, score, sync_time
    FROM staging JOIN dim_course USING (course_name) JOIN dim_student USING (student_number)
    JOIN dim_teacher USING (teacher_number, teacher_name, teach_years)"""
ITEM_LINES = replace(EVENTS, file="events.jsonl", columns="id: int, payload: json",
                     options="(FORMAT json)", ours="read_json: events.jsonl\nas: event",
                     theirs="read_ndjson('events.jsonl', columns = {id: bigint, "
                            "payload: 'struct(items struct(sku text, n bigint)[])'})")


def tags(**values: str) -> str:
    return "".join(f"<{name}>{value}</{name}>" for name, value in values.items())


def kettle(kind: str = "Dummy", settings: str = "", out: str = "id city amount") -> dict[str, str]:
    """A transformation that takes stock.csv through one step to out.csv."""
    def text_file(names: str) -> str:
        fields = "".join(tags(field=tags(name=name, type=KETTLE_TYPES[name], format="#"))
                         for name in names.split())
        return tags(separator=",", enclosure='"', header="Y", encoding="UTF-8", fields=fields)

    hops = "".join(tags(hop=f"<from>{source}</from>" + tags(to=target, enabled="Y"))
                   for source, target in (("read", "work"), ("work", "write")))
    steps = (
        tags(name="read", type="CsvInput", filename="stock.csv") + text_file("id city amount"),
        tags(name="work", type=kind) + settings,
        tags(name="write", type="TextFileOutput", file=tags(name="out", extention="csv"),
             format="UNIX") + text_file(out),
    )
    body = tags(info=tags(name="case"), order=hops) + "".join(tags(step=step) for step in steps)
    return {"case.ktr": tags(transformation=body)}


def embulk(file: str, columns: str, filters: str = "") -> dict[str, str]:
    return {"case.embulk.yml": (
        f"in:\n  type: file\n  path_prefix: {file}\n"
        f"  parser: {{type: csv, skip_header_lines: 1, escape: '\"', columns: [{columns}]}}\n"
        f"filters: [{filters}]\n"
        "out:\n  type: file\n  path_prefix: out\n  sequence_format: ''\n  file_ext: .csv\n"
        "  formatter: {type: csv, newline: LF}\n")}


def loading(name: str, source: Input) -> Case:
    """Both programs work out the types; DuckDB from a sample, and we from every value."""
    return Case(name, [source], [f"load: {source.file}"],
                f"CREATE TABLE orders AS FROM '{source.file}'", out="", reads=False, share=0.3,
                results=["SELECT id, customer, product, quantity, price::DOUBLE, status, day "
                         "FROM orders"],
                imports=[Contender("load", f"samovar load {source.file}", ())])


CASES = [
    Case("copy", [STOCK], [], "FROM $stock", imports=[KETTLE, EMBULK],
         files=kettle() | embulk("stock.csv", EMBULK_STOCK)),
    Case("filter", [STOCK], ["filter: city = 'Cairo' or city = 'Berlin'"],
         "FROM $stock WHERE city IN ('Cairo', 'Berlin')", imports=[KETTLE],
         files=kettle("FilterRows", tags(compare=tags(condition=tags(
             leftvalue="city", function="IN LIST",
             value=tags(name="constant", type="String", text="Cairo;Berlin")))))),
    Case("calculate", [STOCK], ["compute: {total: id * amount}"],
         "SELECT *, id * amount FROM $stock", imports=[KETTLE],
         files=kettle("Calculator", tags(calculation=tags(
             field_name="total", calc_type="MULTIPLY", field_a="id", field_b="amount",
             value_type="Integer")), "id city amount total")),
    Case("sort", [STOCK], ["sort: [city, id]"], "FROM $stock ORDER BY city, id", share=0.3,
         results=[IN_ORDER], imports=[KETTLE],
         files=kettle("SortRows", tags(fields="".join(
             tags(field=tags(name=name, ascending="Y", case_sensitive="Y"))
             for name in ("city", "id"))))),
    Case("group", [STOCK], ["group: [city]\naggregate: {total: sum(amount)}"],
         "SELECT city, sum(amount) FROM $stock GROUP BY ALL", imports=[KETTLE],
         files=kettle("MemoryGroupBy", tags(
             group=tags(field=tags(name="city")),
             fields=tags(field=tags(aggregate="total", subject="amount", type="SUM"))),
             "city total")),
    Case("expand_json", [EVENTS], ["expand_json: payload\ncolumns: {kind: text, user.id: int}"],
         "SELECT id, p.kind, p.user.id FROM (SELECT id, from_json(payload, "
         """'{"kind": "text", "user": {"id": "bigint"}}') p FROM $events)""",
         share=0.3, imports=[EMBULK],
         files=embulk("events.csv", "{name: id, type: long}, {name: payload, type: string}",
                      "{type: expand_json, json_column_name: payload, expanded_columns: "
                      "[{name: kind, type: string}, {name: user.id, type: long}]}")),
    Case("star", [EXAMS], [], STAR, out="", results=TABLES, share=0.2,
         command="samovar run star.yml",
         imports=[Contender("dw-etl", "samovar run star.json --from exams.csv", MODEL_TABLES)]),
    Case("copy_into", [STOCK], ["write_table: stock"], "CREATE TABLE stock AS FROM $stock",
         out="", results=["FROM stock"], share=0.3, imports=[SNOWFLAKE],
         files={"snowflake.sql": """
             create stage here url = 'file://./' file_format = (type = csv skip_header = 1);
             create table stock (id int, city text, amount int);
             copy into stock from @here files = ('stock.csv');"""}),
    Case("flatten", [ITEM_LINES],
         ["flatten: payload.items[]\ncolumns: {id: {path: $.id, type: int}, sku: text, n: int}",
          "write_table: items"],
         "CREATE TABLE items AS SELECT id, unnest(payload.items, recursive := true) FROM $events",
         out="", results=["FROM items"], share=0.2, imports=[SNOWFLAKE],
         files={"snowflake.sql": """
             create stage here url = 'file://./' file_format = (type = json);
             create table items as
             select e.$1:id::int as id, i.value:sku::text as sku, i.value:n::int as n
             from @here/events.jsonl e, lateral flatten(input => e.$1:payload.items) i;"""}),
    loading("load_csv", ORDERS),
    loading("load_jsonl", JSON_LINES),
]
