"""A real `samovar serve` on a free loopback port, as the fixture `served`."""

import http.client
import json
import signal
import subprocess
import time
from urllib.parse import parse_qs, urlsplit

import pytest

PATIENCE_SECONDS = 60


def until(probe):
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := probe()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return value


class Served:
    def __init__(self, samovar):
        self.samovar = samovar
        self.process = None

    def start(self, *flags):
        self.process = subprocess.Popen(
            [self.samovar.binary, "serve", self.samovar.folder, "--port", "0", *flags],
            env=self.samovar.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.link = urlsplit(self.process.stdout.readline().strip())
        self.token = parse_qs(self.link.query)["token"][0]

    def stop(self, how=signal.SIGTERM):
        process, self.process = self.process, None
        process.send_signal(how)
        process.stdout.close()
        status = process.wait(PATIENCE_SECONDS)
        self.samovar.check_sanitizers()
        assert status == (0 if how == signal.SIGTERM else -how)

    def send(self, method, path, body=None, **headers):
        """The response, with its `text`. A header that is None is left out."""
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content_Type": "application/json",
            **headers,
        }
        connection = http.client.HTTPConnection(
            "127.0.0.1", self.link.port, timeout=PATIENCE_SECONDS
        )
        connection.request(
            method,
            path,
            body,
            {name.replace("_", "-"): value for name, value in headers.items() if value},
        )
        response = connection.getresponse()
        response.text = response.read().decode(errors="replace")
        connection.close()
        return response

    def call(self, method, route, /, status=200, **members):
        body = json.dumps(members, ensure_ascii=False).encode() if members else None
        response = self.send(method, f"/api/{route}", body)
        assert response.status == status, response.text
        return json.loads(response.text)

    def get(self, route, status=200):
        return self.call("GET", route, status)

    def post(self, route, /, **members):
        return self.call("POST", route, **members)

    def ended(self, run):
        return until(lambda: (now := self.get(f"runs/{run['id']}"))["status"] != "running" and now)

    def run(self, path, **members):
        return self.ended(self.post("runs", path=path, **members))

    def history(self):
        """Oldest first."""
        return self.get("runs")["runs"][::-1]


@pytest.fixture
def served(samovar):
    samovar.env["no_proxy"] = "*"
    server = Served(samovar)
    server.start()
    yield server
    if server.process:
        server.stop()
    samovar.check_sanitizers()
