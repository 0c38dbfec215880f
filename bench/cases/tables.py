"""The steps that work on tables, in the warehouse."""

from bench.case import Case
from bench.cases.data import CHANGES, ORDERS, STOCK

TABLE = "CREATE TABLE stock AS FROM $stock"
MERGE = ("MERGE INTO stock USING $changes ON stock.id = changes.id "
         "WHEN MATCHED AND (stock.city, stock.amount) <> (changes.city, changes.amount) "
         "THEN UPDATE SET city = changes.city, amount = changes.amount")
VERSIONS = ("CREATE TABLE dim (k BIGINT, id BIGINT, city TEXT, since TIMESTAMP, till TIMESTAMP);"
            "INSERT INTO dim SELECT id + 1, id, city, '2020-01-01', NULL FROM $stock")
NEW_VERSIONS = """
    CREATE TEMP TABLE fresh AS SELECT id, city FROM $changes ANTI JOIN dim USING (id, city);
    UPDATE dim SET till = '2024-01-01' WHERE id IN (SELECT id FROM fresh);
    INSERT INTO dim SELECT $rows + row_number() OVER (), id, city, '2024-01-01', NULL FROM fresh"""


def changing(name: str, step: str, sql: str, share: float = 0.1) -> Case:
    return Case(name, [STOCK, CHANGES], [CHANGES.step(), step], sql, out="", reads=False,
                results=["FROM stock"], setup_sql=TABLE, share=share)


def asking(name: str, steps: list[str], sql: str, share: float, timed: bool = True) -> Case:
    return Case(name, [STOCK, CHANGES], [CHANGES.step(), *steps], sql, reads=False, share=share,
                setup_sql=f"{TABLE}; CREATE SEQUENCE numbers", timed=timed)


CASES = [
    changing("insert", "insert: stock", "INSERT INTO stock FROM $changes"),
    changing("upsert", "upsert: stock\nkey: id", f"{MERGE} WHEN NOT MATCHED THEN INSERT"),
    changing("merge", "write_table: stock\nmode: merge\nkey: id",
             f"{MERGE} WHEN NOT MATCHED THEN INSERT", share=0.3),
    changing("update", "update: stock\nkey: id", MERGE),
    changing("delete", "delete: stock\nkey: id",
             "DELETE FROM stock WHERE id IN (SELECT id FROM $changes)"),
    changing("execute_each", "execute_each: insert into stock values (?, ?, ?)\n"
             "params: [id, city, amount]", "INSERT INTO stock FROM $changes", share=0.0003),
    Case("execute", [STOCK], ["execute_first: create table totals (city text, total bigint)",
                              "execute: insert into totals select city, sum(amount) from stock "
                              "group by all"],
         "CREATE TABLE totals (city TEXT, total BIGINT);"
         "INSERT INTO totals SELECT city, sum(amount) FROM stock GROUP BY ALL",
         out="", reads=False, results=["FROM totals"], setup_sql=TABLE, share=0.1),
    asking("lookup_table", ["lookup_table: stock\nkey: id\ncolumns: [{name: was, column: amount}]"],
           "SELECT changes.*, stock.amount FROM $changes LEFT JOIN stock USING (id)", 0.1),
    asking("query", ["query: select amount as was from stock where id = ?\nparams: [id]"],
           "SELECT changes.*, stock.amount FROM $changes JOIN stock USING (id)", 0.0003),
    asking("next_value", ["next_value: numbers\nas: n", "select: [n]"],
           "SELECT nextval('numbers') FROM $changes", 0.01),
    asking("has_table", ["has_table: \"if(id % 4 = 0, 'stock', city)\"", "select: [id, found]"],
           "SELECT id, if(id % 4 = 0, 'stock', city) IN (SELECT table_name FROM duckdb_tables) "
           "FROM $changes", 0.0003),
    asking("list_tables", ["list_tables:", "select: [id, table]"],
           "SELECT id, table_name FROM $changes, duckdb_tables", 0.0003),
    Case("compare_tables", [STOCK, CHANGES],
         ["values:", "compare_tables: \"'stock'\"\nother: \"'changes'\"\nkey: \"'id'\"",
          "select: [missing, changed]"],
         "SELECT count(*) FILTER (b.id IS NULL), count(*) FILTER (a.id = b.id AND a <> b) "
         "FROM stock a FULL JOIN changes b USING (id)", reads=False, share=0.1,
         setup_sql=f"{TABLE}; CREATE TABLE changes AS FROM $changes"),
    Case("dimension", [STOCK, CHANGES],
         [CHANGES.step(), "dimension: dim\nkey: id\nsurrogate: k\ncolumns: [city]\n"
          "date: timestamp '2024-01-01 00:00:00'\nvalid_from: since\nvalid_to: till"],
         NEW_VERSIONS, out="", reads=False, setup_sql=VERSIONS, share=0.05,
         results=["SELECT id, city, since, till FROM dim", "SELECT count(DISTINCT k) FROM dim"]),
    Case("combination", [ORDERS], ["combination: dim\nkey: [product, status]\nsurrogate: k"],
         "INSERT INTO dim SELECT row_number() OVER (), * FROM (SELECT DISTINCT product, status "
         "FROM $orders ANTI JOIN dim USING (product, status))", out="", share=0.1,
         setup_sql="CREATE TABLE dim (k BIGINT, product TEXT, status TEXT)",
         results=["SELECT product, status FROM dim", "SELECT count(DISTINCT k) FROM dim"]),
    Case("sync", [STOCK, CHANGES], ["sync: changes\nsource: duckdb:source.duckdb\ninto: stock\n"
                                    "key: id"],
         "ATTACH 'source.duckdb' (READ_ONLY);"
         f"{MERGE.replace('$changes', 'source.changes')} WHEN NOT MATCHED THEN INSERT",
         out="", reads=False, results=["FROM stock"], share=0.1,
         setup_sql=f"{TABLE}; ATTACH 'source.duckdb';"
                   "CREATE TABLE source.changes AS FROM $changes"),
    Case("read_changes", [STOCK], ["read_changes: stock\nincremental: id\nwatermark_name: copy"],
         "CREATE TABLE marks AS SELECT max(id) FROM stock; FROM stock",
         reads=False, setup_sql=TABLE, share=0.3),
]
