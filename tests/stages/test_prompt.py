"""`samovar sql` on a terminal edits lines, keeps a history, and outlives a failed statement."""

import os
import pty
import select
import subprocess
import termios
import time


def await_editor(terminal):
    """libedit shows the prompt before it takes the terminal, and a Ctrl-D in between is lost."""
    deadline = time.monotonic() + 30
    while termios.tcgetattr(terminal)[3] & termios.ICANON:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def converse(samovar, turns):
    """Types each text, and waits for what must follow it."""
    ours, theirs = pty.openpty()
    environment = samovar.env | {"HOME": str(samovar.folder), "TERM": "xterm"}
    with subprocess.Popen([samovar.binary, "sql", "--format", "csv"], cwd=samovar.folder,
                          env=environment, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            for typed, *awaited in turns:
                await_editor(theirs)
                os.write(ours, typed.encode())
                seen = b""
                for text in awaited:
                    while text.encode() not in seen:
                        assert select.select([ours], [], [], 30)[0], (text, seen)
                        seen += os.read(ours, 4096)
                    seen = seen.split(text.encode(), 1)[1]
            assert process.wait(30) == 0
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_statements_span_lines_and_are_recalled(samovar):
    ready = "SAMOVAR.PUBLIC> "
    converse(samovar, [
        ("", ready),
        ("select nothing;\n", "invalid identifier", ready),
        ("create stage s credentials = (key = 'hunter2');\n", "created", ready),
        ("select 'é;' ||\n", "...> "),
        ("(6 * 7);\n", "é;42", ready),
        ("exit\n",),
    ])
    converse(samovar, [("", ready), ("\x1b[A\n", "é;42", ready), ("\x04",)])
    assert b"hunter2" not in (samovar.folder / ".samovar_history").read_bytes()


def test_a_failed_transaction_waits_for_rollback(samovar):
    ready, inside = "SAMOVAR.PUBLIC> ", "SAMOVAR.PUBLIC*> "
    converse(samovar, [
        ("", ready),
        ("create table t(a int not null); begin; insert into t values (1);\n", inside),
        ("select nothing;\n", "invalid identifier", inside),
        ("select 'rows=' || count(*) from t;\n", "rows=1", inside),
        ("insert into t values (null);\n", "whole transaction is rolled back", "> "),
        ("insert into t values (2);\n", "say ROLLBACK", "> "),
        ("rollback;\n", ready),
        ("select 'rows=' || count(*) from t;\n", "rows=0", ready),
        ("begin; insert into t values (3);\n", inside),
        ("quit\n", "rolled back"),
    ])
