"""S3, FTP and SFTP against SeaweedFS, pyftpdlib and OpenSSH. `make test-all` runs these."""

import getpass
import os
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest

from kettle.test_flows import fields, kjb, ktr, tags
from remote.test_mocked import NUMBERS, read, run, trusting
from support import file_servers
from support.file_servers import KEY_ID, PASSWORD, SECRET, isolate

pytestmark = pytest.mark.skipif(not os.environ.get("TEST_FILE_SERVERS"),
                                reason="needs the servers of `make test-all`")


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    with file_servers.s3_server(tmp_path_factory.mktemp("s3")) as endpoint:
        yield endpoint


@pytest.fixture
def s3(samovar, seaweed):
    isolate(samovar)
    samovar.env["AWS_ENDPOINT_URL"] = seaweed
    return f"s3://{KEY_ID}:{SECRET}@bkt/{samovar.folder.name}", None


@pytest.fixture
def served(samovar, tmp_path_factory):
    isolate(samovar)
    return tmp_path_factory.mktemp("served")


@pytest.fixture
def ftp(served):
    with file_servers.ftp_server(served) as server:
        yield server


@pytest.fixture
def sftp(samovar, served):
    with file_servers.sftp_server(served) as server:
        ssh = Path(samovar.env["HOME"]) / ".ssh"
        ssh.mkdir()
        shutil.copy(served / "id", ssh / "id_ed25519")
        shutil.copy(served / "known_hosts", ssh)
        yield server


def job(samovar, *entries):
    samovar.write("j.yml", "job:\n" + "".join(f"  - {entry}\n" for entry in entries))
    samovar.run("run", "j.yml")


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("kind", ["s3", "ftp", "sftp"])
def test_write_replace_list_move_and_delete(samovar, request, kind):
    root, _ = request.getfixturevalue(kind)
    odd = f'{root}/d/sub/é "a" +%41&#?.csv'
    samovar.write("a.csv", "n\n7\n")
    run(samovar, {"read": "a.csv"}, {"write": f"{root}/d/a.csv"}, {"write": odd})
    samovar.write("a.csv", NUMBERS)
    run(samovar, {"read": "a.csv"}, {"write": f"{root}/d/a.csv"}, {"write": odd, "append": True})
    assert read(samovar, f"{root}/d/*.csv") == NUMBERS
    assert read(samovar, f"{root}/d") == NUMBERS + "7\n" + NUMBERS[2:]
    assert "there is no file" in run(samovar, {"read": f"{root}/d/b.csv"}, status=1).stderr
    big = bytes(range(251)) * 70000
    samovar.write("up/big", big)
    samovar.write("up/empty", "")
    job(samovar, f"copy_files: {{up: '{root}/d'}}",
        f"move_files: {{'{root}/d/sub': '{root}/e/f'}}", f"delete_files: '{root}/d/a.csv'",
        f"copy_files: {{'{root}/d': got, '{root}/e': got}}\n    subfolders: true")
    assert names(samovar.folder / "got") == ["big", "empty", "f/" + odd.split("/")[-1]]
    assert (samovar.folder / "got/big").read_bytes() == big


@pytest.mark.parametrize("kind", ["s3", "ftp", "sftp"])
def test_folders_are_made_and_deleted(samovar, request, kind):
    root, _ = request.getfixturevalue(kind)
    samovar.write("up/sub/.a ~*'(!.csv", "n\n1\n")
    samovar.write("up/b.csv", "n\n2\n")
    job(samovar, f"create_folder: '{root}/d/e f/g/'", f"create_folder: '{root}/d/e f'",
        f"copy_files: {{up: '{root}/d'}}\n    subfolders: true", f"copy_files: {{up: '{root}/dd'}}")
    strict = f"create_folder: '{root}/d/e f/g'\n    if_exists: fail"
    samovar.write("j.yml", f"job:\n  - {strict}\n")
    assert "exists already" in samovar.run("run", "j.yml", status=1).stderr
    if kind != "s3":
        served = request.getfixturevalue("served")
        (served / "d/link").symlink_to(served / "dd")
        (served / "link").symlink_to(served / "dd")
    job(samovar, f"delete_folders: ['{root}/d', '{root}/absent', '{root}/link']", strict)
    assert read(samovar, f"{root}/**/*.csv") == "n\n2\n"


@pytest.mark.parametrize("kind, login", [("explicit", "ftp://ann;tls"), ("implicit", "ftps://ann")])
def test_ftp_over_tls(samovar, served, kind, login):
    samovar.write("a.csv", NUMBERS)
    with file_servers.secure_server(served, kind) as port:
        rest = f":{quote(PASSWORD, safe='')}@127.0.0.1:{port}/d"
        assert "certificate" in run(samovar, {"read": login + rest}, status=1).stderr
        root = login + trusting(served) + rest
        run(samovar, {"read": "a.csv"}, {"write": f"{root}/a.csv"})
        assert read(samovar, f"{root}/*.csv") == NUMBERS


def test_ftps_never_sends_a_file_in_the_clear(samovar, served):
    (served / "a.csv").write_text(NUMBERS)
    with file_servers.secure_server(served, "clear-data") as port:
        url = f"ftps://ann{trusting(served)}:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/a.csv"
        assert "SSL" in run(samovar, {"read": url}, status=1).stderr


def test_sftp_with_a_password(samovar, served):
    samovar.write("a.csv", NUMBERS)
    with file_servers.secure_server(served, "sftp") as port:
        url = (f"sftp://ann;known_hosts={quote(str(served / 'known_hosts'), safe='')}:"
               f"{quote(PASSWORD, safe='')}@127.0.0.1:{port}/d/a.csv")
        run(samovar, {"read": "a.csv"}, {"write": url})
        assert read(samovar, url) == NUMBERS
        wrong = run(samovar, {"read": url.replace("hunter2", "hunter2x")}, status=1)
        assert "uthentication" in wrong.stderr


def test_s3_pages(samovar, s3):
    for n in range(1010):
        samovar.write(f"up/{n:04}.csv", f"n\n{n}\n")
    job(samovar, f"copy_files: {{up: '{s3[0]}/p'}}")
    assert read(samovar, f"{s3[0]}/p/*.csv").split() == ["n", *map(str, range(1010))]


@pytest.mark.parametrize("kind", ["s3", "ftp"])
def test_a_wrong_password(samovar, request, kind):
    root = request.getfixturevalue(kind)[0].replace("hunter2", "hunter2x")
    assert "cannot open" in run(samovar, {"read": f"{root}/a.csv"}, status=1).stderr


@pytest.mark.parametrize("kind", ["ftp", "sftp"])
def test_a_refused_upload_leaves_nothing(samovar, request, served, kind):
    root, _ = request.getfixturevalue(kind)
    (served / "d").mkdir()
    (served / "d/file").write_text("")
    samovar.write("a.csv", NUMBERS)
    run(samovar, {"read": "a.csv"}, {"write": f"{root}/d/a.csv"}, {"write": f"{root}/d/file/a.csv"},
        status=1)
    assert names(served / "d") == ["file"]


@pytest.mark.parametrize("known", ["nothing", "another key"])
def test_sftp_checks_known_hosts(samovar, sftp, served, known):
    (served / "a.csv").write_text(NUMBERS)
    known_hosts = Path(samovar.env["HOME"]) / ".ssh/known_hosts"
    known_hosts.unlink()
    if known == "another key":
        known_hosts.write_text(f"[127.0.0.1]:{sftp[1]} {(served / 'id.pub').read_text()}")
    assert "known_hosts" in run(samovar, {"read": f"{sftp[0]}/a.csv"}, status=1).stderr


def test_kettle_ftp_entries(samovar, ftp, served):
    for name in "a.csv", "b.csv", "c.txt":
        samovar.write(f"up/{name}", "1\n2\n")
    login = tags(servername="127.0.0.1", username="ann", password=PASSWORD)
    samovar.write("j.kjb", kjb(
        ("FTP_PUT", login + tags(serverport=ftp[1], localDirectory="up", remoteDirectory="/in",
                                 binary="N", remove="Y")),
        ("FTP_DELETE", login + tags(port=ftp[1], ftpdirectory="in", wildcard="b.*")),
        ("FTP", login + tags(port=ftp[1], ftpdirectory="/in", targetdirectory="got", binary="Y",
                             wildcard=r".*\.csv", movefiles="Y", movetodirectory="/in/done",
                             active="Y"))))
    samovar.run("run", "j.kjb")
    assert not names(samovar.folder / "up") and names(served / "in") == ["c.txt", "done/a.csv"]
    assert names(samovar.folder / "got") == ["a.csv"] and samovar.read("got/a.csv") == "1\n2\n"
    assert "hunter2" not in samovar.run("convert", "j.kjb").stdout


@pytest.mark.parametrize("kind, code", [("explicit", "AUTH_TLS_FTP_CONNECTION"),
                                        ("implicit", "IMPLICIT_TLS_FTP_CONNECTION")])
def test_kettle_ftps_entries(samovar, served, kind, code):
    for name in ["a.csv", "b.csv"]:
        samovar.write(f"up/{name}", "1\n")
    login = tags(servername="127.0.0.1", username="ann", password=PASSWORD)
    with file_servers.secure_server(served, kind) as port:
        samovar.write("j.kjb", kjb(
            ("FTPS_PUT", login + tags(serverport=port, connection_type=code, binary="Y",
                                      localDirectory="up", remoteDirectory="/in")),
            ("FTP_DELETE", login + tags(port=port, protocol="FTPS", ftps_connection_type=code,
                                        ftpdirectory="/in", wildcard="b.*")),
            ("FTPS_GET", login + tags(port=port, connection_type=code, binary="Y",
                                      FTPSdirectory="/in", targetdirectory="got"))))
        assert "certificate" in samovar.run("run", "j.kjb", status=1).stderr
        samovar.run("run", "j.kjb", env={"SSL_CERT_FILE": str(served / "server.crt")})
    assert names(samovar.folder / "got") == ["a.csv"] and samovar.read("got/a.csv") == "1\n"


def test_kettle_sftp_entries_and_step(samovar, sftp, served):
    samovar.write("up/a.csv", "1\n")
    login = tags(servername="127.0.0.1", serverport=sftp[1], username=getpass.getuser(),
                 usekeyfilename="Y", keyfilename=served / "id")
    samovar.write("j.kjb", kjb(
        ("SFTPPUT", login + tags(localdirectory="up", sftpdirectory=served / "in",
                                 aftersftpput="move", destinationfolder="sent")),
        ("SFTP", login + tags(sftpdirectory="in", targetdirectory="got", remove="Y"))))
    samovar.run("run", "j.kjb")
    assert samovar.read("got/a.csv") == samovar.read("sent/a.csv") == "1\n"
    assert not names(served / "in")
    assert "there are no files" in samovar.run("run", "j.kjb", status=1).stderr
    columns = fields({"name": "f", "type": "String"}, {"name": "d", "type": "String"})
    row = tags(line=tags(item="got/a.csv") + tags(item="in"))
    samovar.write("t.ktr", ktr(
        ("DataGrid", tags(fields=columns, data=row)),
        ("SFTPPut", login + tags(sourceFileFieldName="f", remoteDirectoryFieldName="d",
                                 aftersftpput="delete"))))
    samovar.run("run", "t.ktr")
    assert names(served / "in") == ["a.csv"] and not names(samovar.folder / "got")
