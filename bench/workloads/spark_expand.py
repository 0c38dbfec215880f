"""The workload expand on a Spark cluster of two workers, against Spark SQL there."""

from bench.model import Workload
from bench.spark import samovar_on_spark, session, spark_sql
from bench.workloads.expand import EVENTS

WORKLOAD = Workload(
    generator="expand",
    inputs=["events.csv"],
    peers=[spark_sql("expand_spark.sql", EVENTS)],
    samovar=[samovar_on_spark("expand.yml", EVENTS)],
    goal_speedup=3,
    services=session,
    needs="spark",
)
