"""The pipe workload with its orders on S3, on loopback, within 1.3 times the local file's time.

The goal is for a server that only sends the file. SeaweedFS (`scripts/setup.sh files`) is shown
beside it: it stores text gzipped, and unpacking that on the same cores costs more than the job.
"""

import os
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bench.model import Contender, Workload
from bench.servers import server
from bench.workloads.pipe import ORDERS

PIPE = (Path(__file__).parents[1] / "jobs/pipe.yml").read_text()
UPLOAD = """job:
  - copy_files: {orders.csv: "s3://bkt/"}
    if_exists: skip
"""


class Sender(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def copyfile(self, source: Any, outputfile: Any) -> None:
        try:
            self.connection.sendfile(source)
        except ConnectionError:  # the reader took only a sample
            self.close_connection = True

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def s3_servers() -> Iterator[Mapping[str, str]]:
    with tempfile.TemporaryDirectory() as top, server("seaweedfs") as url:
        os.mkdir(f"{top}/bkt")
        seaweed = urlsplit(url)
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(Sender, directory=top)) as plain:
            threading.Thread(target=plain.serve_forever, daemon=True).start()
            yield {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{seaweed.port}", "no_proxy": "*",
                   "AWS_ACCESS_KEY_ID": str(seaweed.username), "AWS_SESSION_TOKEN": "",
                   "AWS_SECRET_ACCESS_KEY": str(seaweed.password),
                   "PLAIN_URL": f"http://127.0.0.1:{plain.server_port}", "BUCKET": f"{top}/bkt"}
            plain.shutdown()


WORKLOAD = Workload(
    generator="pipe",
    inputs=["orders.csv", "products.csv"],
    peers=[Contender("local file", "samovar run pipe.yml", ORDERS),
           Contender("from SeaweedFS", "samovar run s3.yml", ORDERS, before="samovar run up.yml")],
    samovar=[Contender("Samovar, S3", "env AWS_ENDPOINT_URL=$PLAIN_URL samovar run s3.yml", ORDERS,
                       before="ln -sfr orders.csv $BUCKET")],
    goal_speedup=1 / 1.3,
    repeat=2,
    services=s3_servers,
    needs="files",
    files={"s3.yml": PIPE.replace("read: orders.csv", "read: s3://bkt/orders.csv"),
           "up.yml": UPLOAD},
)
