"""S3 and HTTP against a mock that pages its listings and fails on request."""

import base64
import json
import time
from urllib.parse import quote

import pytest

from kettle.test_flows import fields, ktr, output, tags
from support.file_servers import KEY_ID, SECRET, Mock, certificate, isolate

NUMBERS = "n\n" + "".join(f"{n}\n" for n in range(1000))


@pytest.fixture
def mock(samovar):
    isolate(samovar)
    with Mock() as server:
        samovar.env.update(AWS_ENDPOINT_URL=f"http://{server.host}", AWS_ACCESS_KEY_ID=KEY_ID,
                           AWS_SECRET_ACCESS_KEY=SECRET)
        yield server
        server.shutdown()


def run(samovar, *steps, command="run", status=0):
    samovar.write("p.yml", "steps:\n" + "".join(f"  - {json.dumps(step)}\n" for step in steps))
    result = samovar.run(command, "p.yml", status=status)
    assert "hunter2" not in result.stdout + result.stderr
    return result


def read(samovar, path, **options):
    return run(samovar, {"read": path, **options}, {"write": "-"}).stdout


def trusting(folder):
    return ";ca_file=" + quote(str(folder / "server.crt"), safe="")


def test_globs_folders_and_pages(samovar, mock):
    names = [f"in/{n}.csv" for n in range(1, 8)]
    names += ["in/sub/a & b.csv", "in/.hidden.csv", "in/x.txt", "inner.csv"]
    mock.files = {f"/bkt/{name}": f"n\n{i}\n".encode() for i, name in enumerate(names, 1)}
    for pattern, expected in [("in/*.csv", "1 2 3 4 5 6 7"), ("in/**/a*.csv", "8"),
                              ("in", "1 2 3 4 5 6 7 8 10"), ("in/{[!3-7].csv,x.t?t}", "1 2 10"),
                              ("*/sub/*", "8"), ("inner.csv", "11")]:
        assert read(samovar, f"s3://bkt/{pattern}").split() == ["n", *expected.split()], pattern
    assert "no file matches" in run(samovar, {"read": "s3://bkt/*.json"}, status=1).stderr


@pytest.mark.parametrize("root", ["s3://bkt", "http://HOST/bkt"])
def test_a_download_outlasts_faults(samovar, mock, each_setting, root):
    mock.files["/bkt/a.csv"] = NUMBERS.encode()
    faults = [503, "cut", "drop", "cut"]
    mock.fault = lambda request: faults.pop(0) if faults and request.command == "GET" else None
    assert read(samovar, root.replace("HOST", mock.host) + "/a.csv") == NUMBERS
    assert not faults


@pytest.mark.parametrize("tagged, message", [(True, "changed while"), (False, "cannot read")])
def test_halves_of_two_files_are_never_joined(samovar, mock, tagged, message):
    mock.files["/a.csv"], mock.tags = NUMBERS.encode(), tagged

    def fault(request):
        if "Range" not in request.headers:
            return "cut"
        mock.files["/a.csv"] = NUMBERS.replace("9", "8").encode()

    mock.fault = fault
    result = run(samovar, {"read": f"http://{mock.host}/a.csv"}, {"write": "out.csv"}, status=1)
    assert message in result.stderr and not (samovar.folder / "out.csv").exists()


@pytest.mark.parametrize("name", ["a.csv.gz", "a.jsonl", "a.parquet", "a.xlsx"])
def test_every_format_goes_both_ways(samovar, mock, name):
    run(samovar, {"read": str(samovar.write("a.csv", "n\n1\n2\n"))}, {"write": f"s3://bkt/{name}"})
    assert read(samovar, f"http://{mock.host}/bkt/{name}?sig=a.b") == "n\n1\n2\n"


def test_append_and_put(samovar, mock):
    mock.files["/a.csv"] = b"n\n1"
    samovar.write("a.csv", "n\n2\n")
    run(samovar, {"read": "a.csv"}, {"write": f"http://{mock.host}/a.csv", "append": True})
    assert mock.files["/a.csv"] == b"n\n1\n2\n"


def test_a_large_upload_is_sent_in_parts_and_again(samovar, mock):
    content = bytes(range(251)) * 70000
    samovar.write("big", content)
    faults = {"partNumber=2": "drop", "big?uploadId": 200}
    mock.fault = lambda request: next((faults.pop(k) for k in faults if k in request.path), None)
    samovar.write("j.yml", "job:\n  - copy_files: {big: 's3://bkt/'}\n")
    samovar.run("run", "j.yml")
    assert mock.files == {"/bkt/big": content} and not faults


@pytest.mark.parametrize("fault", [403, "drop"])
def test_a_refused_upload_publishes_nothing(samovar, mock, fault):
    samovar.write("a.csv", NUMBERS)
    mock.files["/bkt/b.csv"] = b"old"
    mock.fault = lambda request: fault if "b.csv?partNumber" in request.path else None
    result = run(samovar, {"read": "a.csv"}, {"write": "out.csv"}, {"write": "s3://bkt/a.csv"},
                 {"write": f"s3://{KEY_ID};retries=1:{SECRET}@bkt/b.csv"}, status=1)
    assert "cannot write s3://" in result.stderr
    assert mock.files == {"/bkt/b.csv": b"old"} and not mock.uploads
    assert not (samovar.folder / "out.csv").exists()


def test_a_failed_run_and_check_send_nothing(samovar, mock):
    samovar.write("a.csv", "n\n1\nx\n")
    run(samovar, {"read": "a.csv", "columns": {"n": "int"}}, {"write": "s3://bkt/a.csv"}, status=1)
    for reader in {"read": "s3://bkt/in"}, {"read_csv": None, "prefix": "s3://bkt/in"}:
        run(samovar, reader, {"write": "s3://bkt/a.csv"}, command="check", status=None)
    assert not mock.seen


def test_passwords_are_sent_and_not_shown(samovar, mock):
    mock.files["/a.csv"] = b"n\n1\n"
    shown = f"http://ann@{mock.host}/a.csv"
    assert read(samovar, shown.replace("@", ":hunter2/x@"), file_column="f") == f"n,f\n1,{shown}\n"
    assert base64.b64decode(mock.seen[-1][2]["Authorization"][6:]) == b"ann:hunter2/x"
    samovar.write(f"{samovar.env['HOME']}/.netrc", "machine 127.0.0.1 login ann password other\n")
    read(samovar, shown)
    assert base64.b64decode(mock.seen[-1][2]["Authorization"][6:]) == b"ann:other"
    result = run(samovar, {"read": f"http://ann:hunter2@{mock.host}/b.csv"}, status=1)
    assert f"there is no file at http://ann@{mock.host}/b.csv" in result.stderr


def test_credentials_come_from_the_profile(samovar, mock):
    mock.files["/bkt/a.csv"] = b"n\n1\n"
    del samovar.env["AWS_ACCESS_KEY_ID"]
    assert "no credentials" in run(samovar, {"read": "s3://bkt/a.csv"}, status=1).stderr
    assert not mock.seen
    read(samovar, "s3://anonymous@bkt/a.csv")
    assert "Authorization" not in mock.seen[-1][2]
    home = samovar.env["HOME"]
    samovar.write(f"{home}/.aws/config", "[profile work]\nregion = eu-west-1\n")
    samovar.write(f"{home}/.aws/credentials", "[work]\naws_access_key_id = ID\n"
                  "aws_secret_access_key = hunter2\naws_session_token = T\n")
    read(samovar, "s3://;profile=work@bkt/a.csv")
    headers = mock.seen[-1][2]
    assert "Credential=ID/" in headers["Authorization"]
    assert "/eu-west-1/" in headers["Authorization"]
    assert headers["x-amz-security-token"] == "T"


def test_a_key_cannot_lead_out_of_the_folder(samovar, mock):
    mock.files["/bkt/in/../out.csv"] = b"x"
    samovar.write("j.yml", "job:\n  - copy_files: {'s3://bkt/in': got}\n    subfolders: true\n")
    assert "leads out of its folder" in samovar.run("run", "j.yml", status=1).stderr


def test_load(samovar, mock):
    mock.files["/bkt/t.csv"] = NUMBERS.encode()
    samovar.run("load", "s3://bkt/t.csv")
    assert samovar.query("select sum(n)::int from t") == [(999 * 500,)]


def test_embulk_reads_each_key_once(samovar, mock):
    mock.files = {"/bkt/in/1.csv": b"1\n", "/bkt/in/2.csv": b"2\n", "/bkt/in/3.txt": b"x\n"}
    access = {"type": "s3", "bucket": "bkt", "endpoint": f"http://{mock.host}",
              "access_key_id": "ID", "secret_access_key": SECRET}
    samovar.write("e.yml", json.dumps({
        "in": {**access, "path_prefix": "in/", "path_match_pattern": r"^in/\d\.csv",
               "parser": {"type": "csv", "columns": [{"name": "n", "type": "long"}]}},
        "out": {**access, "path_prefix": "out", "file_ext": ".csv", "canned_acl": "PublicRead",
                "formatter": {"type": "csv", "newline": "LF"}}}, indent=1))
    samovar.run("run", "e.yml", "-c", "diff.yml")
    assert mock.files["/bkt/out.000.00.csv"] == b"n\n1\n2\n"
    assert any(headers["x-amz-acl"] == "public-read" for _, _, headers in mock.seen)
    assert "last_path: in/2.csv" in samovar.read("diff.yml")
    mock.files["/bkt/in/4.csv"] = b"4\n"
    samovar.run("run", "e.yml", "-c", "diff.yml")
    assert mock.files["/bkt/out.000.00.csv"] == b"n\n4\n"
    assert "hunter2" not in samovar.run("convert", "e.yml").stdout


def test_snowflake_stages(samovar, mock):
    mock.files = {"/bkt/in/1.csv": b"1\n", "/bkt/in/2.csv": b"2\n"}
    keys = f"credentials = (aws_key_id = 'ID' aws_secret_key = '{SECRET}')"
    samovar.run("sql", "-c", f"""
        create table t (n int);
        create stage s url = 's3compat://bkt/in/' endpoint = 'http://{mock.host}' {keys};
        copy into t from @s; copy into t from @s purge = true force = true pattern = '.*2.csv';
        copy into 's3://bkt/out/sum.csv' from (select sum(n) from t) {keys} single = true
            file_format = (type = csv compression = none)""")
    assert mock.files == {"/bkt/in/1.csv": b"1\n", "/bkt/out/sum.csv": b"5\n"}
    assert all("Credential=ID/" in headers["Authorization"] for _, _, headers in mock.seen)
    assert "no credentials for the key ID" in samovar.run("sql", "-c", "list @s", status=1).stderr
    listed = samovar.run("sql", "-c", "list @s", env={"AWS_ACCESS_KEY_ID": "ID"})
    assert "s3compat://bkt/in/1.csv" in listed.stdout


def test_kettle_steps(samovar, mock):
    mock.files["/bkt/a.csv"] = b"v\nx\n"
    reader = tags(aws_access_key="ID", aws_secret_key=SECRET, bucket="bkt", filename="a.csv",
                  separator=",", header="Y", fields=fields({"name": "v", "type": "String"}))
    target = f"s3n://ID:{quote(SECRET, safe='')}@s3n/bkt/out"
    samovar.write("t.ktr", ktr(("S3CSVINPUT", reader), output(target)))
    samovar.run("run", "t.ktr")
    assert mock.files["/bkt/out.txt"].split()[-1] == b"x"
    assert "hunter2" not in samovar.run("convert", "t.ktr").stdout


def test_kettle_s3_output(samovar, mock):
    _, settings = output("s3://s3/bkt/out", extra=tags(access_key="OWN", secret_key=SECRET))
    source = "DataGrid", tags(fields=fields({"name": "v", "type": "String"}),
                              data=tags(line=tags(item="x")))
    samovar.write("t.ktr", ktr(source, ("S3FileOutputPlugin", settings)))
    samovar.run("run", "t.ktr")
    assert mock.files["/bkt/out.txt"] == b"x\n"
    assert "Credential=OWN/" in mock.seen[-1][2]["Authorization"]
    assert "hunter2" not in samovar.run("convert", "t.ktr").stdout


def test_messages_hide_the_signature_of_a_url(samovar, mock):
    url = f"http://{mock.host}/a.csv?v=2&X-Amz-Signature=hunter2&api_key=hunter2"
    assert "?v=2&X-Amz-Signature=*******&" in run(samovar, {"read": url}, status=1).stderr


def test_rejects_and_reports_hide_the_signature_of_a_url(samovar, mock):
    mock.files["/a.csv"] = b"n\n1\nx\n"
    url = f"http://{mock.host}/a.csv?X-Amz-Signature=hunter2"
    run(samovar, {"read": url, "columns": {"n": "text"}, "file_column": "f"},
        {"compute": {"m": "n::int"}}, command="check", status=None)
    for rejects in "r.jsonl", "r.csv":
        samovar.run("run", "p.yml", "--rejects", rejects, "--report", "report.json", status=None)
        assert "Signature=*******" in samovar.read(rejects)
        assert "hunter2" not in samovar.read(rejects) + samovar.read("report.json")
    samovar.run("run", "p.yml", "--report", "report.json", status=1)
    assert "Signature=*******" in samovar.read("report.json")


@pytest.mark.parametrize("encoded", [True, False])
def test_odd_keys_are_listed_as_they_are(samovar, mock, encoded):
    mock.encodes_keys = encoded
    names = ["a b", "a+b", "a%41", "é<&>"] + ["a\x01\rb"] * encoded
    mock.files = {f"/bkt/in/x +y/{name}.csv": b"n\n1\n" for name in names}
    assert read(samovar, "s3://bkt/in/*/*.csv") == "n\n" + "1\n" * len(names)


def test_an_empty_page_does_not_end_a_listing(samovar, mock):
    mock.files["/bkt/in/a.csv"] = b"n\n1\n"
    page = (b"<ListBucketResult><IsTruncated>true</IsTruncated>"
            b"<NextContinuationToken>20</NextContinuationToken></ListBucketResult>")
    mock.fault = lambda request: (
        (200, page, {}) if "list-type" in request.path and "token" not in request.path else None)
    assert read(samovar, "s3://bkt/in") == "n\n1\n"


@pytest.mark.parametrize("fault, message", [
    ((200, b"  ", {}), "cut short"), (200, "200 Injected"), ("drop", "tried 2 times")])
def test_an_upload_is_done_only_when_the_server_says_so(samovar, mock, fault, message):
    samovar.write("a.csv", NUMBERS)
    mock.fault = lambda request: (
        fault if request.command == "POST" and "uploadId" in request.path else None)
    result = run(samovar, {"read": "a.csv"},
                 {"write": f"s3://{KEY_ID};retries=1:{SECRET}@bkt/b.csv"}, status=1)
    assert message in result.stderr and not mock.files and not mock.uploads


def test_a_busy_server_is_left_alone_as_long_as_it_asks(samovar, mock):
    mock.files["/a.csv"], times = b"n\n1\n", []

    def fault(request):
        times.append(time.monotonic())
        return (429, b"", {"Retry_After": 1}) if len(times) == 1 else None

    mock.fault = fault
    assert read(samovar, f"http://{mock.host}/a.csv") == "n\n1\n"
    assert times[1] - times[0] >= 1


def test_a_redirect_takes_no_password_to_another_server(samovar, mock):
    with Mock() as other:
        other.files["/b.csv"] = b"n\n1\n"
        mock.fault = lambda request: (302, b"", {"Location": f"http://{other.host}/b.csv"})
        assert read(samovar, f"http://ann:hunter2@{mock.host}/a.csv") == "n\n1\n"
        assert not any("Authorization" in headers for _, _, headers in other.seen)
        other.seen.clear()
        assert "302" in run(samovar, {"read": "s3://bkt/a.csv"}, status=1).stderr
        assert not other.seen
        other.shutdown()


def test_https_needs_a_trusted_certificate_for_that_server(samovar, mock):
    with Mock(certificate(samovar.folder, "DNS:other.invalid")) as server:
        url = f"https://{trusting(samovar.folder)}@{server.host}/a.csv"
        assert "certificate" in run(samovar, {"read": url}, status=1).stderr
        assert not server.seen
        server.shutdown()
    with Mock(certificate(samovar.folder)) as server:
        server.files["/bkt/a.csv"] = b"n\n1\n"
        url = f"https://{server.host}/bkt/a.csv"
        assert "ca_file" in run(samovar, {"read": url}, status=1).stderr
        assert read(samovar, url.replace("//", f"//{trusting(samovar.folder)}@")) == "n\n1\n"
        samovar.env.update(SSL_CERT_FILE="server.crt", AWS_ENDPOINT_URL=f"https://{server.host}")
        run(samovar, {"read": "s3://bkt/a.csv"}, {"write": "s3://bkt/b.csv"})
        assert server.files["/bkt/b.csv"] == b"n\n1\n"
        server.fault = lambda request: (302, b"", {"Location": f"http://{mock.host}/a.csv"})
        run(samovar, {"read": url}, status=1)
        assert not mock.seen
        server.shutdown()


def test_folders_are_made_and_deleted(samovar, mock):
    kept = {"/bkt/dd/a": b"", "/bkt/d.csv": b""}
    mock.files = kept | {f"/bkt/d/{name}": b"" for name in ["", ".a", "b/", "b/c", "e//f", "g/h/i"]}
    samovar.write("j.yml", "job:\n  - delete_folders: s3://bkt/d/\n  - create_folder: s3://bkt/n\n")
    samovar.run("run", "j.yml")
    assert mock.files == kept | {"/bkt/n/": b""}
    for path, message in ("s3://bkt/", "will not delete"), ("s3://bkt/d.csv", "not a folder"):
        samovar.write("j.yml", f"job:\n  - delete_folders: {path}\n")
        assert message in samovar.run("run", "j.yml", status=1).stderr
    assert len(mock.files) == 3


def test_file_functions_ask_the_server(samovar, mock):
    mock.files["/bkt/in/a.csv"] = b"n\n1\n"
    paths = [[f"s3://bkt/{name}"] for name in ("in/a.csv", "in", "absent.csv")]
    facts = {name: f"file_{name}(path)" for name in ("exists", "type", "size")}
    result = run(samovar, {"values": paths, "columns": ["path"]}, {"compute": facts},
                 {"drop": "path"}, {"write": "-"})
    assert result.stdout.split() == ["exists,type,size", "true,file,4", "true,folder,", "false,,"]
