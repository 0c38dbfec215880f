"""The steps that work on rows, from CSV to CSV."""

from bench.case import IN_ORDER, Case
from bench.cases.data import CHANGES, EVENTS, LINES, ORDER_XML, ORDERS, PRODUCTS, STOCK
from bench.inputs import Input

TREE = Input("tree.csv", "child: int, parent: int", "i, if(i > 0, (i - 1) // 10, NULL)")
DOCUMENTS = Input("documents.csv", "id: int, doc: text",
                  "i, format('<item><sku>S{}</sku><n>{}</n></item>', #1(9999), #2(9))")
ITEMS = """from_json(payload, '{"items": [{"sku": "text", "n": "bigint"}]}').items"""
PRODUCT_IN_LINES = f"(SELECT regexp_extract(line, 'P\\d+') p FROM {LINES} WHERE p <> '')"
XSD = """<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="item"><complexType>
<sequence><element name="sku" type="string"/><element name="n" type="positiveInteger"/></sequence>
</complexType></element></schema>"""
XSLT = """<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
<output method="text"/><template match="/"><value-of select="item/sku"/></template></stylesheet>"""
JAVA = """java: |
  public boolean processRow(StepMetaInterface meta, StepDataInterface state)
      throws KettleException {
    Object[] row = getRow();
    if (row == null) { setOutputDone(); return false; }
    row = createOutputRow(row, data.outputRowMeta.size());
    get(Fields.Out, "twice").setValue(row, get(Fields.In, "amount").getInteger(row) * 2);
    putRow(data.outputRowMeta, row);
    return true;
  }
columns: {twice: int}"""


def computing(name: str, share: float = 1, **columns: str) -> Case:
    """Expressions that are spelt alike in both languages."""
    entries = "".join(f'\n  {column}: "{value}"' for column, value in columns.items())
    return Case(f"compute_{name}", [ORDERS],
                [f"compute:{entries}", f"select: [id, {', '.join(columns)}]"],
                f"SELECT id, {', '.join(columns.values())} FROM $orders", share=share)


def grouping(name: str, by: str, share: float = 1, **columns: str) -> Case:
    entries = ", ".join(f"{column}: {value}" for column, value in columns.items())
    return Case(f"group_{name}", [ORDERS], [f"group: [{by}]\naggregate: {{{entries}}}"],
                f"SELECT {by}, {', '.join(columns.values())} FROM $orders GROUP BY ALL",
                share=share)


CASES = [
    Case("values", [], ["values: [[1, Ada]]\ncolumns: {n: int, name: text}\nrepeat: $rows"],
         "SELECT 1 AS n, 'Ada' AS name FROM range($rows)"),
    Case("select", [ORDERS], ["rename: {price: cost}", "drop: [status]", "select: [cost, id]"],
         "SELECT price AS cost, id FROM $orders"),
    Case("filter", [ORDERS], ["filter: status = 'shipped' and quantity > 5"],
         "FROM $orders WHERE status = 'shipped' AND quantity > 5"),
    computing("numbers", total="quantity * price + 1", bucket="customer % 7",
              size="case when price > 100 then 'large' else 'small' end"),
    computing("text", label="upper(status) || '-' || lpad(product, 9, '0')",
              part="replace(substr(status, 2, 4), 'p', 'b')", size="length(product)"),
    computing("dates", y="extract(year from day)", m="extract(month from day)",
              due="day + quantity", age="date '2025-01-01' - day"),
    computing("regex", digits="regexp_replace(product, '^P([0-9])', 'x')"),
    Case("union", [STOCK, CHANGES], ["union: [stock, changes]"],
         "FROM $stock UNION ALL FROM $changes"),
    Case("limit", [ORDERS], ["limit: 5"], "FROM $orders LIMIT 5", results=[IN_ORDER]),
    Case("last", [ORDERS], ["last:"], "FROM $orders ORDER BY id DESC LIMIT 1"),
    Case("sample", [ORDERS], ["sample: 7"], "FROM $orders USING SAMPLE 7 ROWS",
         results=["SELECT count(*), count(DISTINCT id) FROM $out"]),
    Case("route", [ORDERS],
         ["route: {large: price >= 400, small: price < 100}\nname: sizes",
          "union: [sizes.large, sizes.small]"], "FROM $orders WHERE price >= 400 OR price < 100"),
    Case("deal", [STOCK], ["deal: [a, b]\nname: hands", "select: [id, city]\nfrom: hands.a"],
         "SELECT id, city FROM $stock WHERE id % 2 = 0"),
    Case("repeat", [STOCK], ["repeat: amount % 3\nindex_as: copy"],
         "SELECT *, unnest(range(amount % 3)) FROM $stock"),
    Case("assert", [STOCK], ["assert: [amount >= 0]\nnot_null: [city]", "filter: amount < 0",
                             "fail: a negative amount", "select: [id]\nfrom: stock"],
         "SELECT if(amount >= 0 AND city NOT NULL, id, error('bad')) FROM $stock"),
    Case("assert_unique", [STOCK], ["assert:\nunique: [id]", "group: []\naggregate: {n: count(*)}"],
         "SELECT if(count(DISTINCT id) = count(*), count(*), error('twice')) FROM $stock"),
    Case("describe", [STOCK], ["describe:", "select: [name]"],
         "SELECT unnest(['id', 'city', 'amount']) FROM (SELECT count(*) n FROM $stock) WHERE n"),
    Case("lookup", [PRODUCTS, ORDERS], ["lookup: products\non: product",
                                        "select: [id, title, weight]"],
         "SET disabled_optimizers = 'join_order,build_side_probe_side';"
         "SELECT id, title, weight FROM $orders LEFT JOIN $products USING (product)"),
    Case("join", [STOCK, CHANGES], ["join: stock\non: id", "select: [id, city, amount_1]"],
         "SELECT id, changes.city, stock.amount FROM $changes JOIN $stock USING (id)"),
    Case("join_anti", [STOCK, CHANGES], ["join: stock\non: id\ntype: anti"],
         "FROM $changes ANTI JOIN $stock USING (id)"),
    Case("sort_numbers", [STOCK], ["sort: [amount desc, id]"],
         "FROM $stock ORDER BY amount DESC, id", results=[IN_ORDER]),
    Case("sort_text", [ORDERS], ["select: [id, product]", "sort: [product, id]"],
         "SELECT id, product FROM $orders ORDER BY product, id", results=[IN_ORDER]),
    Case("sort_top", [ORDERS], ["sort: [price desc, id]", "limit: 100"],
         "FROM $orders ORDER BY price DESC, id LIMIT 100", results=[IN_ORDER]),
    Case("distinct", [ORDERS], ["select: [customer, status]", "distinct: []"],
         "SELECT DISTINCT customer, status FROM $orders"),
    grouping("few", "status, day", n="count(*)", total="sum(price)", most="max(quantity)"),
    grouping("many", "customer", n="count(*)", total="sum(price)", latest="max(day)"),
    grouping("distinct", "status", n="count(distinct customer)"),
    grouping("median", "product", middle="median(quantity)"),
    Case("window", [ORDERS],
         ["window: [customer]\nadd: {n: row_number(), before: lag(price), "
          "so_far: running_sum(quantity)}", "select: [id, n, before, so_far]"],
         "SELECT id, row_number() OVER w, lag(price) OVER w, sum(quantity) OVER w FROM $orders "
         "WINDOW w AS (PARTITION BY customer ORDER BY id ROWS UNBOUNDED PRECEDING)"),
    Case("diff", [STOCK, CHANGES], ["diff: stock\non: id\ncompare: [amount]",
                                    "select: [id, amount, change]"],
         "SELECT id, coalesce(changes.amount, stock.amount), CASE WHEN stock.id IS NULL THEN 'new' "
         "WHEN changes.id IS NULL THEN 'deleted' WHEN changes.amount = stock.amount "
         "THEN 'identical' ELSE 'changed' END FROM $changes FULL JOIN $stock USING (id)"),
    Case("pivot", [ORDERS], ["pivot: status\ncolumns: [shipped, pending, returned]\n"
                             "value: quantity\nby: [customer]\naggregate: sum"],
         "PIVOT $orders ON status IN ('shipped', 'pending', 'returned') USING sum(quantity) "
         "GROUP BY customer"),
    Case("unpivot", [ORDERS], ["select: [id, customer, quantity]", "unpivot: [customer, quantity]"],
         "UNPIVOT (SELECT id, customer, quantity FROM $orders) ON customer, quantity"),
    Case("closure", [TREE], ["closure: child\nparent: parent", "select: [child, parent, distance]"],
         "WITH RECURSIVE edges AS MATERIALIZED (FROM $tree), up(child, above, distance) AS ("
         "SELECT child, child, 0 FROM edges UNION ALL SELECT up.child, parent, distance + 1 "
         "FROM up JOIN edges ON edges.child = above WHERE parent NOT NULL) FROM up", share=0.1),
    Case("join_text", [STOCK], ["join_text: line\ncolumns: [city, {name: id, format: '#'}]\n"
                                "delimiter: '-'", "select: [line]"],
         "SELECT concat_ws('-', city, id) FROM $stock"),
    Case("sql", [ORDERS], ["sql: select product, sum(price) from input group by all"],
         "SELECT product, sum(price) FROM $orders GROUP BY ALL"),
    Case("script", [STOCK], ["script: var label = city.toLowerCase() + amount % 7\n"
                             "columns: {label: text}"],
         "SELECT *, lower(city) || amount % 7 FROM $stock", share=0.2, timed=False),
    Case("java", [STOCK], [JAVA], "SELECT *, amount * 2 FROM $stock", share=0.1, timed=False),
    Case("print", [ORDERS], ["print:"], "SELECT product FROM $orders", share=0.1, timed=False,
         writes=False, command="sh -c 'samovar run case.yml >out.txt'", our_out=PRODUCT_IN_LINES),
    Case("log", [ORDERS], ["log: order"], "SELECT product FROM $orders", share=0.01, timed=False,
         writes=False, command="sh -c 'samovar run case.yml 2>out.txt'", our_out=PRODUCT_IN_LINES),
    Case("bookmark", [STOCK], ["bookmark: out.txt\ncolumns: [id]"], "SELECT max(id) FROM $stock",
         writes=False,
         our_out="(SELECT regexp_extract(content, '- (\\d+)', 1) FROM read_text('out.txt'))"),
    Case("expand_json", [EVENTS],
         ["expand_json: payload\ncolumns: {kind: text, user.id: int, user.city: text}"],
         "SELECT id, p.kind, p.user.id, p.user.city FROM (SELECT id, from_json(payload, "
         """'{"kind": "text", "user": {"id": "bigint", "city": "text"}}') p FROM $events)""",
         share=0.3),
    Case("flatten", [EVENTS], ["flatten: items[]\ncolumn: payload\ncolumns: {sku: text, n: int}"],
         f"SELECT id, unnest({ITEMS}, recursive := true) FROM $events", share=0.3),
    Case("zip_json", [EVENTS],
         ["zip_json:\nfrom: events\ncolumn: payload\ncolumns: {sku: {path: '$.items[*].sku'}, "
          "n: {path: '$.items[*].n', type: int}}", "select: [id, sku, n]"],
         f"SELECT id, unnest({ITEMS}, recursive := true) FROM $events", share=0.1),
    Case("to_json", [STOCK], ["to_json: body\nrows: 1", "select: [body]"],
         "SELECT to_json([stock]) AS body FROM $stock", share=0.3,
         results=["SELECT json(body) FROM $out"]),
    Case("to_xml", [ORDERS], ["to_xml: xml", "select: [xml]"], f"SELECT {ORDER_XML} FROM $orders",
         share=0.2),
    Case("join_xml", [DOCUMENTS],
         ["values: [['<items/>']]\ncolumns: [xml]", "join_xml: documents\nelement_column: doc",
          "compute: {n: length(joined)}", "select: [n]"],
         "SELECT sum(length(doc)) + length('<items></items>') FROM $documents",
         share=0.02, timed=False),
    Case("check_xml", [DOCUMENTS], ["check_xml: doc\nschema: item.xsd", "filter: problem is null",
                                    "select: [id]"],
         "SELECT id FROM $documents WHERE doc NOT LIKE '%<n>0<%'",
         share=0.02, timed=False, files={"item.xsd": XSD}),
    Case("transform_xml", [DOCUMENTS],
         ["transform_xml: doc\nstylesheet: sku.xsl", "select: [id, result]"],
         "SELECT id, regexp_extract(doc, 'S\\d+') FROM $documents",
         share=0.01, timed=False, files={"sku.xsl": XSLT}),
    Case("tidy_html", [STOCK], ["tidy_html: \"'<p>' || id\"",
                                "compute: {n: \"regexp_extract(xml, '<p>([0-9]+)</p>', 1)\"}",
                                "select: [n]"],
         "SELECT id AS n FROM $stock", share=0.01, timed=False),
    Case("to_insert", [STOCK], ["to_insert: t\ncolumns: [id]", "select: [statement]"],
         "SELECT 'INSERT INTO t(id) VALUES (' || id || ')' || chr(59) AS statement FROM $stock"),
]
