"""Each database driver, reading and writing.

DuckDB has no built-in way to reach the other databases, so the servers' own clients are the peers.
"""

from collections.abc import Iterator

from bench.case import Case
from bench.cases.data import CHANGES, ORDERS, STOCK

POSTGRES, MARIADB = "${env.POSTGRES_URL}", "${env.MYSQL_URL}"
PSQL = 'psql -Xq -v ON_ERROR_STOP=1 -c "{}"'
MYSQL = 'mariadb -u "$MYSQL_USER" --local-infile --quick "${{MYSQL_URL##*/}}" -e "{}"'
PSQL_CLIENTS = (
    ("psql", PSQL.format(r"\copy stock to out.csv csv header")),
    ("psql", PSQL.format(r"\copy stock from stock.csv csv header")),
)
MARIADB_CLIENTS = (
    ("mariadb", MYSQL.format("set names utf8mb4; select concat_ws(',', id, city, amount) line "
                             "from stock") + " | sed 1s/line/id,city,amount/ >out.csv"),
    ("mariadb", MYSQL.format("load data local infile 'stock.csv' into table stock character set "
                             "utf8mb4 fields terminated by ',' ignore 1 lines")),
)
TO_MONGO = "write_mongo: stock\nconnection: ${env.MONGO_URL}\ntruncate: true"
FROM_MONGO = ["read_mongo: stock\nconnection: ${env.MONGO_URL}",
              f"expand_json: document\ncolumns: {{{STOCK.columns}}}"]


def driver(name: str, url: str, share: float, server: str = "",
           clients: tuple[tuple[str, str] | None, ...] = (None, None)) -> Iterator[Case]:
    on = f"\nconnection: '{url}'"
    fill, read = f"write_table: stock\nmode: replace{on}", f"read_table: stock{on}"
    yield Case(f"read_{name}", [STOCK], [read], "FROM $stock", reads=False, before=[fill],
               share=share, timed=False, server=server, client=clients[0])
    yield Case(f"write_{name}", [STOCK], [f"write_table: stock{on}"], "FROM $stock",
               before=["limit: 0", fill], after=[read],
               share=share, timed=False, server=server, client=clients[1])


def upsert(name: str, url: str, server: str = "", key: str = "bigint primary key") -> Case:
    """Each has its own table, since `mode: replace` keeps the keys of one that exists."""
    on, table = f"\nconnection: '{url}'", f"stock_{name}"
    fill = f"write_table: {table}\nfrom: stock\nmode: replace{on}\ncolumn_types: {{id: {key}}}"
    return Case(f"upsert_{name}", [STOCK, CHANGES],
                [CHANGES.step(), f"upsert: {table}\nkey: id{on}"],
                "FROM $changes UNION ALL FROM $stock WHERE id % 2 = 1", reads=False, before=[fill],
                after=[f"read_table: {table}{on}"], share=0.02, timed=False, server=server)


CASES = [
    Case("read_duckdb", [ORDERS], ["read_table: orders"], "FROM orders", reads=False, share=0.3,
         setup_sql="CREATE TABLE orders AS FROM $orders"),
    Case("write_duckdb", [ORDERS], ["write_table: orders"], "CREATE TABLE orders AS FROM $orders",
         out="", results=["FROM orders"]),
    *driver("sqlite", "sqlite:stock.sqlite", 0.1),
    *driver("postgresql", POSTGRES, 0.1, "postgresql", PSQL_CLIENTS),
    *driver("mariadb", MARIADB, 0.05, "mariadb", MARIADB_CLIENTS),
    *driver("odbc", "odbc:Driver=SQLite3;Database=stock.sqlite", 0.02),
    upsert("sqlite", "sqlite:stock.sqlite"),
    upsert("postgresql", POSTGRES, "postgresql"),
    upsert("mariadb", MARIADB, "mariadb"),
    upsert("mariadb_unindexed", MARIADB, "mariadb", key="bigint"),
    Case("call_procedure", [STOCK],
         [f"call_procedure: abs\narguments: [id]\nresult: {{name: size, type: int}}\n"
          f"connection: '{POSTGRES}'"],
         "SELECT *, abs(id) FROM $stock", share=0.001, timed=False, server="postgresql"),
    Case("read_mongodb", [STOCK], FROM_MONGO, "FROM $stock", reads=False, before=[TO_MONGO],
         share=0.01, timed=False, server="mongodb"),
    Case("write_mongodb", [STOCK], [TO_MONGO], "FROM $stock", after=FROM_MONGO,
         share=0.01, timed=False, server="mongodb"),
]
