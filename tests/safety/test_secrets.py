"""A marker password is given in each way that we take one, to runs that fail in each way. It must
be in nothing that they print or write."""

import json
import socket
import stat

import pytest

from support.kettle import fields, grid, kjb, ktr, output, tags

MARK = "Mk7hunter2Zq"
ENCRYPTED = "%x" % (int.from_bytes(MARK.encode(), "big") ^ 933910847463829827159347601486730416058)
ROW = {"values": [[1]], "columns": ["v"]}


@pytest.fixture
def closed(samovar):
    """The address of a port of ours that refuses connections."""
    samovar.env.update(no_proxy="*", AWS_EC2_METADATA_DISABLED="true")
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


def leaks(text):
    return MARK in text or ENCRYPTED in text


def leaks_of(samovar, *arguments, convert=False):
    """Runs a command that must fail, and `check` too if it names a pipeline."""
    outputs = ["--report", "report.json", "--rejects", "rejects.jsonl", "--events", "1"]
    results = [samovar.run(*arguments, *outputs, status=None)]
    assert results[0].status or "rejects.jsonl" in results[0].stderr, arguments
    for command in ["check", "convert"][:1 + convert] if arguments[0] == "run" else []:
        results.append(samovar.run(command, *arguments[1:], status=None))
    texts = [result.stdout + result.stderr for result in results]
    for file in [*samovar.folder.glob("re*.json*"), *samovar.folder.glob("warehouse.*")]:
        texts.append(file.read_text(errors="replace"))
        file.unlink()
    return [line[:300] for text in texts for line in text.splitlines() if leaks(line)]


def leaks_of_file(samovar, name, content, *arguments, **options):
    samovar.write(name, content if isinstance(content, str) else json.dumps(content))
    return leaks_of(samovar, "run", name, *arguments, **options)


def test_database_urls(samovar, closed, mysql, postgres):
    port = closed.split(":")[1]
    urls = [f"{server.parts.scheme}://etl:{MARK}@127.0.0.1:{server.parts.port}/{server.name}"
            for server in (mysql, postgres)]
    urls += [f"mysql://u:{MARK}@{closed}/d", f"postgresql://u@{closed}/d?password={MARK}",
             f"postgresql://{closed}/d?sslpassword={MARK}", f"mysql://u:a/{MARK}@{closed}/d",
             f"mysql://u:a/b?c={MARK}@{closed}/d", f"mysql://u:a@{MARK}#@{closed}/d?bad=1",
             f"mysql://u:{MARK}@127.0.0.1:x/d", f"mysql:/u:{MARK}@{closed}/d",
             f"mysq://u:{MARK}@{closed}/d", f"jdbc:mysql://{closed}/d?password={MARK}",
             f"mysql://{closed}/d;password={MARK}", f"mysql://{closed}/d&password={MARK}",
             f"u:{MARK}@{closed}/d", f"host=127.0.0.1 port={port} password={MARK}",
             f"odbc:Driver=Absent;PWD={MARK}", f"odbc:PWD={{a;{MARK}}};Driver=Absent",
             f"odbc:DSN=absent PWD={MARK}", f"Driver=Absent;Pwd={MARK}",
             f"odbc:Driver=PostgreSQL Unicode;Servername=127.0.0.1;Port={port};UID=u;PWD={MARK}"]
    found = []
    for url in urls:
        found += leaks_of_file(samovar, "p.yml",
                               {"steps": [{"read_table": "t", "connection": url}]})
        found += leaks_of(samovar, "sync", "--from", url, "--to", "sqlite:t.db")
    assert not found, "\n".join(found)


def test_urls_in_the_wrong_place(samovar, closed):
    url = f"mysql://u:{MARK}@{closed}/d"
    found = []
    for arguments in [[url], ["run", url], ["load", url], ["sync", url], ["sync", f"--form={url}"],
                      ["sync", "--connection", url], ["sync", "-p", url],
                      ["sync", "--from", "sqlite:a.db", "--threads", url]]:
        found += leaks_of(samovar, *arguments)
    for step in [{"read": url}, {"read_table": url}, {"filter": url}, {url: None}, url]:
        found += leaks_of_file(samovar, "p.yml", {"steps": [ROW, step]})
    assert not found, "\n".join(found)


def test_steps_and_actions(samovar, closed):
    host, port = closed.split(":")
    mail = {"mail": "a@example.org", "sender": "s@example.org", "server": host, "port": port,
            "user": "u", "password": MARK}
    steps = [mail, {**mail, "pasword": MARK}, {**mail, "password": "${" + MARK},
             {"http": f"http://{closed}/", "user": "u", "password": MARK},
             {"http": f"http://u:{MARK}@{closed}/"}, {"http": f"http://u:{MARK}@{host}:x/"},
             {"http": f"http://{closed}/?api_key={MARK}"},
             {"http": f"http://{closed}/", "query": {"token": f"'{MARK}'"}},
             {"http": f"http://{closed}/", "proxy": f"u:{MARK}@{host}:x"},
             {"http": f"http://{closed}/", "headers": {"Authorization": f"'Bearer {MARK}\n'"}},
             {"write_mongo": "c", "connection": f"mongodb://u:{MARK}@{closed}/d?bad=1"},
             {"write_mongo": "c",
              "connection": f"mongodb://u:{MARK}@{closed}/d?serverSelectionTimeoutMS=1"}]
    paths = [f"{scheme}://u;retries=0:{MARK}@{closed}/a.csv" for scheme in ["sftp", "ftp", "http"]]
    paths += [f"s3://u;retries=0;endpoint=http%3A%2F%2F{host}%3A{port}:{MARK}@b/a.csv",
              f"stfp://u:{MARK}@{closed}/a.csv", f"sftp://u;bad=1:{MARK}@{closed}/a.what"]
    found = []
    for step in steps:
        found += leaks_of_file(samovar, "p.yml", {"steps": [ROW, step]})
    for path in paths:
        found += leaks_of_file(samovar, "p.yml", {"steps": [{"read": path}]})
        found += leaks_of_file(samovar, "p.yml", {"job": [{"copy_files": {path: "."}}]})
    assert not found, "\n".join(found)


def test_variables(samovar, closed):
    samovar.env["DB_PASSWORD"] = MARK
    found = []
    for spelling in ["${env.DB_PASSWORD}", "${db_password}"]:
        for step in [{"read_table": "t", "connection": f"mysql://u:{spelling}@{closed}/d"},
                     {"read": f"sftp://u;retries=0:{spelling}@{closed}/a.csv"},
                     {"query": f"attach database {spelling} oops", "connection": "duckdb:a.db"},
                     {"query": f"select {spelling} {spelling} {spelling}",
                      "connection": "sqlite:a.lite"}]:
            found += leaks_of_file(samovar, "p.yml", {"steps": [step]}, f"-pdb_password={MARK}")
        job = [{"log": f"using {spelling}"}, {"shell": "exit 1", "args": [spelling]}]
        found += leaks_of_file(samovar, "p.yml", {"job": job}, "-p", f"db_password={MARK}")
    assert not found, "\n".join(found)


@pytest.mark.parametrize("password", [MARK, f"Encrypted {ENCRYPTED}", "${DB_PASSWORD}"],
                         ids=["plain", "encrypted", "variable"])
def test_kettle(samovar, closed, mysql, password):
    host, port = closed.split(":")
    params = {"DB_PASSWORD": MARK}

    def reading(attributes=(), **changed):
        settings = {"name": "db", "type": "MYSQL", "access": "Native", "server": host, "port": port,
                    "database": "d", "username": "u", "password": password, **changed}
        listed = fields(*({"code": k, "attribute": v} for k, v in attributes), tag="attribute")
        return ktr(("TableInput", tags(connection="db", sql="select 1")), output(),
                   params=params,
                   extra=tags(connection=tags(**settings, attributes=listed)))

    jdbc = f"jdbc:%s://{closed}/d?user=u&amp;password={password}"
    found = []
    for text in [reading(), reading(port=mysql.parts.port), reading(port="x"), reading(type="WHAT"),
                 reading(type="MSSQL"), reading().replace("</password>", "</pass>"),
                 reading([("EXTRA_OPTION_MYSQL.trustCertificateKeyStorePassword", password)]),
                 reading([("CUSTOM_URL", jdbc % "mysql")], type="GENERIC", password=""),
                 reading([("CUSTOM_URL", jdbc % "what")], type="GENERIC", password=""),
                 ktr(grid("a"), ("HTTP", tags(url=f"http://{closed}/", httpLogin="u",
                                              httpPassword=password)), params=params)]:
        found += leaks_of_file(samovar, "p.ktr", text, convert=True)
    for entry in [("MAIL", tags(server=host, port=port, destination="a@example.org",
                                replyto="s@example.org", use_auth="Y", auth_user="u",
                                auth_password=password)),
                  ("HTTP", tags(url=f"http://u:{password}@{closed}/", targetfilename="a")),
                  ("SFTP", tags(servername=host, serverport="x", username="u", password=password,
                                targetdirectory="."))]:
        found += leaks_of_file(samovar, "p.kjb", kjb(entry, params=params), convert=True)
    assert not found, "\n".join(found)


def test_embulk(samovar, closed, postgres):
    host, port = closed.split(":")
    login = {"type": "postgresql", "host": host, "port": port, "user": "u", "password": MARK,
             "database": "d", "table": "t"}
    found = []
    for source in [login, {**login, "port": postgres.parts.port}, {**login, "port": "x"},
                   {**login, "type": "oracle"}, {**login, "options": {"sslpassword": MARK}},
                   {**login, "url": f"jdbc:postgresql://{closed}/d?password={MARK}"}]:
        found += leaks_of_file(samovar, "p.yml", {"in": source, "out": {"type": "stdout"}},
                               convert=True)
    for broken in [f"password: '{MARK}", f"password: *{MARK}", f"password: {{{{ {MARK}"]:
        found += leaks_of_file(samovar, "p.yml.liquid", f"in:\n  {broken}\nout: {{type: stdout}}\n")
    assert not found, "\n".join(found)


def test_stage_credentials(samovar, closed):
    samovar.env["AWS_ENDPOINT_URL"] = f"http://{closed}"
    keys = f"credentials = (aws_key_id = 'k' aws_secret_key = '{MARK}' aws_token = '{MARK}')"
    stage = f"create stage s url = 's3://b/in/' {keys}"
    found = []
    for sql in [f"{stage}; desc stage s; show stages; select get_ddl('schema', 'public'); oops",
                f"{stage} oops", f"{stage}; {stage}", stage[:-2], stage.replace("= (", "("),
                stage.replace("key = ", "key "), stage.replace(f"'{MARK}'", MARK) + " oops",
                stage.replace(f"'{MARK}'", f'"{MARK}"') + " oops",
                f"copy into absent from 's3://b/in/' {keys}",
                f"create task t as copy into absent from 's3://b/in/' {keys}; show tasks; oops",
                f"create user u password = '{MARK}'; oops"]:
        found += leaks_of(samovar, "sql", "-c", sql, "--profile")
    assert not found, "\n".join(found)


def test_the_server_s_history_and_children(samovar, served, closed):
    script = "cat /proc/$PPID/cmdline /proc/$$/cmdline > arguments; : ${db_password}"
    params = {"db_password": MARK, "api_token": MARK, "a": f"mysql://u:{MARK}@{closed}/d",
              "b": f"odbc:Driver=Absent;PWD={MARK}", "c": f"sftp://u:{MARK}@{closed}/a.csv",
              "d": f"mongodb://u:{MARK}@{closed}/d", "e": f"Encrypted {ENCRYPTED}"}
    samovar.write("j.yml", json.dumps({"params": dict.fromkeys(params, ""), "job": [
        {"shell": script}, {"run": "p.yml"}]}))
    samovar.write("p.yml", "steps: [{read_table: t, connection: '${a}'}]")
    served.call("PUT", "connections/shop", url=f"mysql://u@{closed}/d", password=MARK)
    ended = served.run("j.yml", params=params)
    served.post("schedules", path="j.yml", every=1, enabled=False, params=params)
    assert ended["status"] == "failed" and "j.yml" in samovar.read("arguments")
    assert not leaks(json.dumps([ended, served.history(), served.get("connections"),
                                 served.get("schedules")]))
    holders = [file for file in samovar.folder.rglob("*")
               if file.is_file() and leaks(file.read_text(errors="replace"))]
    assert {(file.stem, stat.S_IMODE(file.stat().st_mode)) for file in holders} == {
        ("connections", 0o600), ("history", 0o600)}
