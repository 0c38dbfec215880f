"""Kettle's SSH step against OpenSSH on loopback. Expected rows follow Kettle 9's source."""

import getpass
import shutil

import pytest

from support.file_servers import sftp_server
from support.kettle import grid, ktr, output, tags

pytestmark = pytest.mark.skipif(not shutil.which("/usr/sbin/sshd"), reason="needs openssh-server")


@pytest.fixture
def ssh(samovar, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sshd")
    with sftp_server(folder, commands=True) as (_, port):
        samovar.env["HOME"] = str(samovar.folder)
        samovar.write(".ssh/known_hosts", (folder / "known_hosts").read_text())
        login = {"servername": "127.0.0.1", "port": port, "userName": getpass.getuser(),
                 "usePrivateKey": "Y", "keyFileName": folder / "id",
                 "stdOutFieldName": "out", "stdErrFieldName": "failed"}
        yield lambda **settings: ("SSH", tags(**{**login, **settings}))


def test_commands(samovar, ssh):
    commands = grid("echo a", "printf b; echo c >&amp;2; false", "seq 50000 | tail -1")
    step = ssh(dynamicCommandField="Y", commandfieldname="v")
    samovar.write("t.ktr", ktr(commands, step, output()))
    samovar.run("pan", "-file=t.ktr")
    rows = [line.split(";")[-2:] for line in samovar.read("out.txt").splitlines()]
    assert rows == [["a", "false"], ["bc", "true"], ["50000", "false"]]
    samovar.write("t.ktr", ktr(ssh(command="seq 50000"), output()))
    samovar.run("pan", "-file=t.ktr")
    assert samovar.read("out.txt") == "\n".join(map(str, range(1, 50001))) + ";false\n"


def test_an_unknown_server_gets_no_command_and_a_password_is_not_shown(samovar, ssh):
    mark = samovar.folder / "mark"
    samovar.write("t.ktr", ktr(ssh(command=f"touch {mark}", usePrivateKey="N", password="hunter2"),
                               output()))
    refusal = samovar.run("pan", "-file=t.ktr", status=1).stderr
    assert "denied" in refusal
    assert "hunter2" not in refusal + samovar.run("convert", "t.ktr").stdout
    samovar.write("t.ktr", ktr(ssh(command=f"touch {mark}"), output()))
    samovar.write(".ssh/known_hosts", "")
    assert "ssh-keyscan" in samovar.run("pan", "-file=t.ktr", status=1).stderr
    assert not mark.exists()
