"""Five million orders are filtered, looked up among the products and given a total."""

from bench.model import Contender, Workload, clickhouse, csv_rows, duckdb

ORDERS = [csv_rows(
    "order_id: 'BIGINT', ordered_at: 'TIMESTAMP', customer_id: 'BIGINT', "
    "product_name: 'VARCHAR', category: 'VARCHAR', quantity: 'BIGINT', total: 'DOUBLE'"
)]

WORKLOAD = Workload(
    generator="pipe",
    inputs=["orders.csv", "products.csv"],
    peers=[
        duckdb("pipe_duckdb.sql", ORDERS),
        Contender("Polars", "python pipe_polars.py orders.csv products.csv out.csv", ORDERS),
        clickhouse("pipe_clickhouse.sql", ORDERS),
    ],
    samovar=[
        Contender("Samovar, YAML", "samovar run pipe.yml", ORDERS),
        Contender("Samovar, Kettle", "samovar pan -file=pipe.ktr", ORDERS),
    ],
    goal_speedup=3,
    goal_mb=64,
)
