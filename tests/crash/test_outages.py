"""`--rejects` sets aside bad rows, and no failure that is not a row's fault."""

import socket
import socketserver
from contextlib import closing
from http.server import BaseHTTPRequestHandler

import pytest

from support.mocks import serving

DIRECT = {"no_proxy": "*"}


class Web(BaseHTTPRequestHandler):
    """Answers with the status that the request ends in."""

    def do_GET(self):
        self.send_response(int(self.path[-3:]))
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *args):
        pass


class PickyMail(socketserver.StreamRequestHandler):
    """Answers a recipient with the code that is its name."""

    def handle(self):
        self.wfile.write(b"220 hello\r\n")
        for line in self.rfile:
            if line.startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                list(iter(self.rfile.readline, b".\r\n"))
            self.wfile.write((line[9:12] if line.startswith(b"RCPT") else b"250") + b" so\r\n")


@pytest.fixture
def dead_port():
    """It is ours, but nothing listens."""
    with closing(socket.socket()) as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def run(samovar, values, step, status):
    samovar.write("in.csv", "v\n" + "".join(f"{value}\n" for value in values))
    samovar.write("p.yml", f"steps:\n- {{read: in.csv, columns: {{v: text}}}}\n- {step}\n"
                           "- select: v\n- write: out.csv\n")
    result = samovar.run("run", "p.yml", "--rejects", "bad.jsonl", env=DIRECT, status=status)
    assert (samovar.folder / "out.csv").exists() == (status == 0)
    return result.stderr


@pytest.mark.parametrize("status", [401, 429, 503])
def test_a_failing_web_server(samovar, status):
    with serving(Web) as (port, _):
        step = f"http: 'http://127.0.0.1:{port}/', query: {{q: v}}"
        error = run(samovar, [404, 200, status], f"{{{step}}}", 1)
        assert "line 4" in error and f"status {status}" in error
        run(samovar, [404, 200, status], f"{{{step}, on_error: reject}}", 0)
    assert samovar.read("out.csv") == "v\n200\n"


def test_a_bad_request_is_a_bad_row(samovar):
    with serving(Web) as (port, _):
        urls = [f"http://127.0.0.1:{port}/{status}" for status in (404, 200)]
        run(samovar, [*urls, "http://127.0.0.1:x/"], "{http: , url_column: v}", 0)
    assert samovar.read("out.csv") == f"v\n{urls[1]}\n"


def mail(port):
    return f"{{mail: , set: {{to: v}}, sender: s@example.org, server: 127.0.0.1, port: {port}}}"


def test_a_server_that_is_down(samovar, dead_port):
    assert "connect" in run(samovar, [1], f"{{http: 'http://127.0.0.1:{dead_port}/'}}", 1)
    assert "connect" in run(samovar, ["a@example.org"], mail(dead_port), 1)


def test_only_a_refused_address_is_a_bad_row(samovar):
    with serving(PickyMail) as (port, _):
        assert "421" in run(samovar, ["421@example.org"], mail(port), 1)
        run(samovar, ["550@example.org", "250@example.org"], mail(port), 0)
    assert samovar.read("out.csv") == "v\n250@example.org\n"


def test_a_program_that_is_not_installed(samovar):
    assert "./absent" in run(samovar, [1], "{command: [\"'./absent'\"]}", 1)


def test_a_copy_that_cannot_be_written(samovar):
    step = "{handle_files: copy, source: v, target: v, under: p.yml}"
    assert "p.yml" in run(samovar, ["in.csv"], step, 1).partition("line 2")[2]
    run(samovar, ["absent.csv"], step, 0)


@pytest.mark.parametrize("entry, cause", [
    ("<type>HTTP</type><url>http://127.0.0.1:{port}/404</url>"
     "<targetfilename>got</targetfilename>", "status 404"),
    ("<type>XSD_VALIDATOR</type><xmlfilename>a.xml</xmlfilename><xsdfilename>a.xsd</xsdfilename>",
     "not a valid value"),
])
def test_a_kettle_job_entry_is_no_row(samovar, entry, cause):
    samovar.write("a.xml", "<n>x</n>")
    samovar.write("a.xsd", '<schema xmlns="http://www.w3.org/2001/XMLSchema">'
                           '<element name="n" type="int"/></schema>')
    with serving(Web) as (port, _):
        samovar.write("j.kjb", f"""<job><name>j</name><entries>
<entry><name>s</name><type>SPECIAL</type><start>Y</start></entry>
<entry><name>e</name>{entry.format(port=port)}</entry></entries><hops>
<hop><from>s</from><to>e</to><enabled>Y</enabled><unconditional>Y</unconditional></hop>
</hops></job>""")
        result = samovar.run("run", "j.kjb", "--rejects", "bad.jsonl", env=DIRECT, status=1)
    assert cause in result.stderr
