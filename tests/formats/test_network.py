"""HTTP and mail, against servers that the tests start on loopback."""

import socket
from http.server import BaseHTTPRequestHandler

from support.mocks import Smtp, serving

from support.kettle import grid, ktr, output, tags, variables

DIRECT = {"no_proxy": "*"}


class Web(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.seen.append((self.command, self.path, self.headers.get("X-Id"), body))
        content = f"é{self.path}".encode("latin-1") * (500_000 if "long" in self.path else 1)
        self.send_response(500 if "bad" in body else 200)
        self.send_header("Content-Type", "text/plain; charset=ISO-8859-1")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = answer

    def log_message(self, *args):
        pass


def pipeline(samovar, rows, step):
    samovar.write("p.yml", f"steps:\n  - {{values: {rows}, columns: [v]}}\n  - {step}\n"
                  "  - {write: '-', format: csv, header: false}\n")


def test_values_stay_data_and_answers_keep_their_order(samovar, each_setting):
    with serving(Web) as (port, _):
        pipeline(samovar, '[["a&b=c"], [d], [e], [f], [g]]',
                 f"{{http: 'http://127.0.0.1:{port}/s', query: {{q: v}}}}")
        output = samovar.run("run", "p.yml", env=DIRECT).stdout
    assert output == "a&b=c,é/s?q=a%26b%3Dc\n" + "".join(f"{v},é/s?q={v}\n" for v in "defg")


def test_long_answers_go_on_before_their_batch_ends(samovar, each_setting):
    with serving(Web) as (port, _):
        pipeline(samovar, "[[a], [b], [c], [d]]",
                 f"{{http: 'http://127.0.0.1:{port}/long', query: {{q: v}}, parallel: 1}}")
        output = samovar.run("run", "p.yml", env=DIRECT).stdout
    assert output == "".join(f"{v},{f'é/long?q={v}' * 500_000}\n" for v in "abcd")


def test_nothing_is_posted_after_a_failure_or_in_a_preview(samovar, each_setting):
    with serving(Web) as (port, seen):
        pipeline(samovar, "[[a], [bad], [c]]", f"{{http: 'http://127.0.0.1:{port}/', body: v}}")
        samovar.run("preview", "p.yml", env=DIRECT)
        assert "status 500" in samovar.run("run", "p.yml", env=DIRECT, status=1).stderr
    assert seen == [("POST", "/", None, "a"), ("POST", "/", None, "bad")]


def test_a_value_cannot_add_a_header(samovar):
    with serving(Web) as (port, seen):
        pipeline(samovar, r'[["1\r\nX-Other: 2"]]',
                 f"{{http: 'http://127.0.0.1:{port}/', headers: {{X-Id: v}}}}")
        assert "line break" in samovar.run("run", "p.yml", env=DIRECT, status=1).stderr
    assert seen == []


def test_kettle_rest_and_json_input(samovar):
    with serving(Web) as (port, seen):
        samovar.write("t.ktr", f"""<transformation><info><name>t</name></info><order>
<hop><from>a</from><to>b</to><enabled>Y</enabled></hop>
<hop><from>b</from><to>c</to><enabled>Y</enabled></hop></order>
<step><name>a</name><type>JsonInput</type><file><name>in.json</name></file><fields><field>
<name>n</name><path>$[*].n</path><type>Integer</type></field></fields></step>
<step><name>b</name><type>JsonOutput</type><operation_type>outputvalue</operation_type>
<outputValue>j</outputValue><jsonBloc>d</jsonBloc><nrRowsInBloc>1</nrRowsInBloc>
<fields><field><name>n</name><element>m</element></field></fields></step>
<step><name>c</name><type>Rest</type><method>POST</method><url>http://127.0.0.1:{port}/</url>
<bodyField>j</bodyField><headers><header><field>n</field><name>X-Id</name></header></headers>
</step></transformation>""")
        samovar.write("in.json", '[{"n": 7}, {"n": 8}]')
        samovar.run("run", "t.ktr", env=DIRECT)
    assert seen == [("POST", "/", n, '{"d":[{"m":%s}]}' % n) for n in "78"]


def test_mail_keeps_text_out_of_its_header(samovar):
    samovar.write("a.csv", "x\n1\n")
    with serving(Smtp) as (port, seen):
        pipeline(samovar, r'[["Grüße\nBcc: c@example.org"]]',
                 f"{{mail: a@example.org, bcc: b@example.org, sender: s@example.org, attach: a.csv,"
                 f" server: 127.0.0.1, port: {port}, set: {{subject: v, body: v}}}}")
        samovar.run("run", "p.yml", env=DIRECT)
    [(recipients, message)] = seen
    assert recipients == ["<a@example.org>", "<b@example.org>"]
    assert (message["Subject"], message["Bcc"]) == ("Grüße Bcc: c@example.org", None)
    assert message.get_body().get_content() == "Grüße\nBcc: c@example.org"
    [attachment] = message.iter_attachments()
    assert (attachment.get_filename(), attachment.get_payload(decode=True)) == ("a.csv", b"x\n1\n")


def test_a_password_is_not_sent_in_the_clear(samovar):
    with serving(Smtp) as (port, seen):
        pipeline(samovar, "[[a]]", f"{{mail: a@example.org, sender: s@example.org, user: u,"
                 f" password: hidden, server: 127.0.0.1, port: {port}}}")
        error = samovar.run("run", "p.yml", env=DIRECT, status=1).stderr
    assert "STARTTLS" in error and "hidden" not in error and seen == []


def test_kettle_job_downloads_and_mails(samovar):
    with serving(Web) as (web, _), serving(Smtp) as (smtp, seen):
        hops = "".join(f"<hop><from>{a}</from><to>{b}</to><enabled>Y</enabled>"
                       "<unconditional>Y</unconditional></hop>" for a, b in ("sh", "hm"))
        samovar.write("j.kjb", f"""<job><name>j</name><entries>
<entry><name>s</name><type>SPECIAL</type><start>Y</start></entry>
<entry><name>h</name><type>HTTP</type><url>http://127.0.0.1:{web}/f</url>
<targetfilename>got.bin</targetfilename></entry>
<entry><name>m</name><type>MAIL</type><server>127.0.0.1</server><port>{smtp}</port>
<destination>a@example.org b@example.org</destination><replyto>s@example.org</replyto>
<subject>done</subject><comment>all well</comment><only_comment>Y</only_comment>
<include_files>Y</include_files><filetypes><filetype>GENERAL</filetype></filetypes></entry>
</entries><hops>{hops}</hops></job>""")
        samovar.run("run", "j.kjb", env=DIRECT)
    assert (samovar.folder / "got.bin").read_bytes() == b"\xe9/f"
    [(recipients, message)] = seen
    assert (len(recipients), message.get_body().get_content()) == (2, "all well")
    assert [part.get_filename() for part in message.iter_attachments()] == ["got.bin"]


def pan(samovar, *steps):
    samovar.write("t.ktr", ktr(*steps))
    samovar.run("pan", "-file=t.ktr", env=DIRECT)


def test_kettle_http_and_post(samovar):
    argument = tags(name="v", parameter="q")
    with serving(Web) as (port, seen):
        url = tags(url=f"http://127.0.0.1:{port}/s")
        pan(samovar, grid("a&amp;b", "bad"),
            ("HTTP", url + tags(lookup=tags(arg=argument, header=tags(name="v", parameter="X-Id")),
                                result=tags(name="got"))),
            ("HTTPPOST", url + tags(lookup=tags(arg=argument), result=tags(code="status"))),
            output())
    assert sorted(seen) == [("GET", "/s?q=a%26b", "a&b", ""), ("GET", "/s?q=bad", "bad", ""),
                            ("POST", "/s", None, "q=a%26b"), ("POST", "/s", None, "q=bad")]
    assert samovar.read("out.txt") == "a&b;é/s?q=a%26b;200\nbad;é/s?q=bad;500\n"


def test_kettle_mail_step_sends_one_for_each_row(samovar):
    with serving(Smtp) as (port, seen):
        pan(samovar, grid("a@example.org", "b@example.org"),
            variables("127.0.0.1", port, "s@example.org", "hello"),
            ("Mail", tags(destination="v", server="x0", port="x1", replyto="x2", subject="x3",
                          comment="v", only_comment="Y")))
    assert [(to, mail["Subject"], mail.get_body().get_content()) for to, mail in seen] == [
        ([f"<{name}@example.org>"], "hello", f"{name}@example.org") for name in "ab"]


def test_kettle_asks_whether_a_service_is_available(samovar):
    with serving(Web) as (port, _), socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        urls = [f"http://127.0.0.1:{each}/" for each in (port, closed.getsockname()[1])]
        pan(samovar, grid(*urls), ("WebServiceAvailable", tags(urlField="v", resultfieldname="up")),
            output())
    assert samovar.read("out.txt") == f"{urls[0]};true\n{urls[1]};false\n"
