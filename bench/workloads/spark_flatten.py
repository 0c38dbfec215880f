"""The workload flatten on a Spark cluster of two workers, against Spark SQL there. Both write CSV.
"""

from bench.measure import BENCH
from bench.model import Workload, csv_rows
from bench.spark import samovar_on_spark, session, spark_sql

DELIVERIES = [csv_rows(
    "match_number: 'INT', match_date: 'DATE', venue: 'TEXT', innings: 'INT', team: 'TEXT', "
    "over_number: 'INT', ball: 'INT', batter: 'TEXT', bowler: 'TEXT', non_striker: 'TEXT', "
    "batter_runs: 'INT', extra_runs: 'INT', total_runs: 'INT', wides: 'INT', noballs: 'INT', "
    "byes: 'INT', legbyes: 'INT', wicket_kind: 'TEXT', player_out: 'TEXT'"
)]
PIPELINE = (BENCH / "jobs/flatten.yml").read_text().replace("write_table: deliveries",
                                                            "write: out.csv")

WORKLOAD = Workload(
    generator="flatten",
    inputs=["matches"],
    files={"flatten_to_csv.yml": PIPELINE},
    peers=[spark_sql("flatten_spark.sql", DELIVERIES)],
    samovar=[samovar_on_spark("flatten_to_csv.yml", DELIVERIES)],
    goal_speedup=3,
    services=session,
    needs="spark",
)
