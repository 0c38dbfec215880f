"""The pipe workload with its orders on S3, on loopback, within 1.3 times the local file's time.
The server is SeaweedFS, which `scripts/setup.sh files` installs, and it shares the cores."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from bench.model import Contender, Workload
from bench.servers import server
from bench.workloads.pipe import ORDERS

PIPE = (Path(__file__).parents[1] / "jobs/pipe.yml").read_text()
UPLOAD = """job:
  - copy_files: {orders.csv: "s3://bkt/"}
    if_exists: skip
"""


@contextmanager
def s3_server() -> Iterator[Mapping[str, str]]:
    with server("seaweedfs") as url:
        parts = urlsplit(url)
        yield {"AWS_ENDPOINT_URL": f"http://{parts.hostname}:{parts.port}", "no_proxy": "*",
               "AWS_ACCESS_KEY_ID": str(parts.username), "AWS_SESSION_TOKEN": "",
               "AWS_SECRET_ACCESS_KEY": str(parts.password)}


WORKLOAD = Workload(
    generator="pipe",
    inputs=["orders.csv", "products.csv"],
    peers=[Contender("local file", "samovar run pipe.yml", ORDERS)],
    samovar=[Contender("Samovar, S3", "samovar run s3.yml", ORDERS, before="samovar run up.yml")],
    goal_speedup=1 / 1.3,
    repeat=2,
    services=s3_server,
    files={"s3.yml": PIPE.replace("read: orders.csv", "read: s3://bkt/orders.csv"),
           "up.yml": UPLOAD},
)
