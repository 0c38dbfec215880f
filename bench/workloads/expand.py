"""Two million JSON cells in a CSV file become typed columns in another."""

from bench.model import Contender, Workload, clickhouse, csv_rows, duckdb

EVENTS = [csv_rows(
    "id: 'BIGINT', event_type: 'VARCHAR', ts: 'TIMESTAMP', user_id: 'BIGINT', "
    "user_name: 'VARCHAR', city: 'VARCHAR', first_sku: 'VARCHAR', amount: 'DOUBLE', paid: 'BOOLEAN'"
)]


def expand_events(name: str, source: str, goal_speedup: float) -> Workload:
    return Workload(
        generator="expand",
        inputs=[source],
        peers=[
            duckdb(f"{name}_duckdb.sql", EVENTS),
            Contender("Polars", f"python expand_polars.py {source} out.csv", EVENTS),
            clickhouse(f"{name}_clickhouse.sql", EVENTS),
        ],
        samovar=[
            Contender("Samovar, YAML", f"samovar run {name}.yml", EVENTS),
            Contender("Samovar, Embulk file", f"samovar run {name}.embulk.yml", EVENTS),
        ],
        goal_speedup=goal_speedup,
        goal_mb=64,
    )


WORKLOAD = expand_events("expand", "events.csv", goal_speedup=4)
