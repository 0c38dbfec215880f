"""Each file format, read into CSV and written from it."""

from dataclasses import replace

from bench.case import Case
from bench.cases import packing
from bench.cases.data import LINES, ORDER_XML, ORDERS, STOCK
from bench.inputs import Input

JSON_LINES = replace(ORDERS, file="orders.jsonl", options="(FORMAT json)")
XML = replace(ORDERS, file="orders.xml", line=ORDER_XML, finish=packing.xml)
YAML = replace(STOCK, file="stock.yaml", finish=packing.yaml,
               line="format('- id: {}|  city: {}|  amount: {}', id, city, amount)")
EXCEL = replace(
    STOCK, file="stock.xlsx", finish=packing.xlsx, ours="read_excel: stock.xlsx\nheader: false",
    line="""format('<row r="{0}"><c r="A{0}"><v>{1}</v></c><c r="B{0}" t="inlineStr"><is><t>{2}"""
         """</t></is></c><c r="C{0}"><v>{3}</v></c></row>', id + 1, id, city, amount)""")
PADDED = "rpad(city, 10, ' ') || lpad(id::TEXT, 9, '0')"
FIXED = replace(
    STOCK, file="stock.txt", line=PADDED,
    ours="read_csv: stock.txt\nfixed_width: true\nheader: false\nonly_declared: true\nsniff: false"
         "\ncolumns: {city: {type: text, start: 0, width: 10, trim: right}, "
         "id: {type: int, start: 10, width: 9}}",
    theirs=f"(SELECT rtrim(line[:10]), line[11:]::BIGINT FROM {LINES.replace('out.', 'stock.')})")
DBF = replace(STOCK, file="stock.dbf", line=f"' ' || {PADDED}", finish=packing.dbf,
              ours="read_dbf: stock.dbf")
PROPERTIES = replace(
    STOCK, file="stock.properties", line="format('item.{}={}', id, amount)",
    ours="read_properties: stock.properties",
    theirs="read_csv('stock.properties', auto_detect = false, delim = '=', "
           "columns = {key: text, value: text})")
TINY = replace(
    STOCK, file="tiny", finish=packing.file_a_line,
    line="json_object('id', id, 'city', city, 'amount', amount)",
    ours="read_json: tiny/*.json\ncolumns: {$columns}",
    theirs="read_ndjson('tiny/*.json', columns = {id: bigint, city: text, amount: bigint})")


def reading(name: str, source: Input, share: float = 1, timed: bool = True) -> Case:
    return Case(f"read_{name}", [source], [], f"FROM ${source.name}", share=share, timed=timed)


def writing(name: str, out: str, share: float = 1) -> Case:
    return Case(f"write_{name}", [ORDERS], [], "FROM $orders", out=out, share=share)


def reading_back(name: str, write: str, read: str, share: float) -> Case:
    """For formats that DuckDB cannot read. Our readers have cases of their own."""
    return Case(f"write_{name}", [STOCK], [write], "FROM $stock", after=[read], share=share,
                timed=False)


CASES = [
    Case("csv", [ORDERS], [], "FROM $orders"),
    # DuckDB would take the prices for doubles, which cost it more to write.
    reading("csv_guessed", replace(
        ORDERS, ours="read_csv: orders.csv",
        theirs="read_csv('orders.csv', types = {price: 'decimal(8,2)'})"), 0.3),
    reading("jsonl", JSON_LINES),
    reading("parquet", replace(ORDERS, file="orders.parquet")),
    reading("gzip", replace(ORDERS, file="orders.csv.gz")),
    reading("zstd", replace(ORDERS, file="orders.csv.zst")),
    reading("bzip2", replace(STOCK, file="stock.csv.bz2", options="(FORMAT csv)",
                             finish=packing.bzip2), 0.1, timed=False),
    reading("zip", replace(STOCK, file="stock.csv.zip", options="(FORMAT csv)",
                           finish=packing.zip_csv), 0.3, timed=False),
    reading("fixed_width", FIXED),
    reading("properties", PROPERTIES, 0.1),
    reading("excel", EXCEL, 0.1, timed=False),
    reading("xml", XML, 0.03, timed=False),
    reading("yaml", YAML, 0.01, timed=False),
    Case("read_dbf", [DBF], [], "SELECT city, lpad(id::TEXT, 9, '0') FROM $stock", share=0.1,
         timed=False),
    Case("read_cube", [STOCK], ["read_cube: stock.cube"], "FROM $stock", reads=False,
         before=["write_cube: stock.cube"], share=0.1, timed=False),
    Case("xml_events", [XML], ["xml_events: orders.xml\ncolumns: [path, value]",
                               "filter: path like '%/product' and value is not null",
                               "select: [value]"],
         "SELECT product FROM $orders", reads=False, share=0.03, timed=False),
    Case("read_whole", [TINY], ["read_whole: tiny/*.json"],
         "SELECT content FROM read_text('tiny/*.json')", reads=False, share=0.01),
    Case("list_files", [TINY], ["list_files: [{path: tiny, match: '.*'}]"],
         "SELECT file AS path FROM glob('tiny/*')", reads=False, share=0.01,
         results=["SELECT parse_filename(path) FROM $out"]),
    writing("jsonl", "out.jsonl", 0.3),
    writing("json", "out.json", 0.3),
    writing("parquet", "out.parquet"),
    writing("gzip", "out.csv.gz", 0.1),
    writing("zstd", "out.csv.zst", 0.3),
    Case("write_fixed_width", [STOCK],
         ["write_text: out.txt\nheader: false\n"
          "columns: [{name: city, length: 10}, {name: id, format: '000000000'}]"],
         f"COPY (SELECT {PADDED} FROM $stock) TO 'out.txt' (HEADER false, QUOTE '')",
         out="", results=[f"FROM {LINES}"]),
    reading_back("bzip2", "write_csv: stock.bz2", "read_csv: stock.bz2", 0.05),
    reading_back("excel", "write_excel: stock.xlsx", "read_excel: stock.xlsx", 0.05),
    reading_back("xml", "write_xml: stock.xml",
                 "read_xml: stock.xml\ncolumns: [id, city, amount]", 0.05),
    reading_back("cube", "write_cube: stock.cube", "read_cube: stock.cube", 0.1),
]
