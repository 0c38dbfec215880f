"""One Spark session that runs SQL scripts, and Samovar's driver script, as they are asked for."""

import runpy
import socket
import sys
from pathlib import Path

from pyspark.sql import SparkSession


def run(spark: SparkSession, folder: str, arguments: list[str]) -> None:
    if not arguments[-1].endswith(".sql"):
        runpy.run_path(arguments[-2])["serve"](arguments[-1])
        return
    script = Path(folder, arguments[-1]).read_text().replace("${here}", folder)
    for statement in filter(str.strip, script.split(";")):
        spark.sql(statement)


def main() -> None:
    spark = (SparkSession.builder.config("spark.scheduler.minRegisteredResourcesRatio", "1")
             .config("spark.cores.max", "2").config("spark.sql.session.timeZone", "UTC")
             .getOrCreate())
    spark.sparkContext.parallelize(range(4), 4).count()
    spark.sql("select sum(id) from range(9)").collect()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(sys.argv[1])
        listener.listen()
        print("ready", flush=True)
        while True:
            with listener.accept()[0] as link, link.makefile() as request:
                folder, *arguments = request.readline().rstrip("\n").split("\t")
                if arguments == ["stop"]:
                    return
                try:
                    run(spark, folder, arguments)
                except Exception as failure:
                    link.sendall(repr(failure)[:2000].encode())


if __name__ == "__main__":
    main()
