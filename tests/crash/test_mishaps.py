"""Two runs at once, a server that restarts, a closed pipe, and the order of writes to the disk."""

import os
import signal

import pytest

from support.databases import SCRIPT, MySql, Postgres, run, scratch_server

EVERY_CALL = os.environ.get("TEST_EVERY_CALL") == "1"


def number_of(calls, verb, ending=""):
    return next(number for number, call in enumerate(calls, 1)
                if call.startswith(verb) and call.endswith(ending))


def resume(process):
    process.send_signal(signal.SIGCONT)
    errors = process.communicate()[1]
    return process.returncode, errors


def test_files_are_on_the_disk_before_what_depends_on_them(set_up):
    calls = set_up("history, a table and a file", "postgres").calls("pause")
    commit, bookmark = number_of(calls, "send COMMIT"), number_of(calls, "rename", "history.yml")
    assert sum(call.startswith("sync") and call.endswith(".new") for call in calls[:commit]) == 2
    appended = number_of(calls, "write", "a.csv")
    assert commit < appended < number_of(calls, "sync", "a.csv") < bookmark
    assert any(call.startswith("sync") and call.endswith("/state") for call in calls[bookmark:])


def test_a_lone_file_does_not_wait_for_the_disk(set_up):
    assert not [call for call in set_up("files", "files").calls("pause") if call.startswith("sync")]


@pytest.mark.parametrize("kind", ["mysql", "postgres"])
def test_a_lost_reply_to_a_commit_is_settled_by_the_next_run(set_up, kind):
    bench = set_up("history, a table and a file", kind)
    calls = bench.calls("lose")
    last_commit = max(n for n, call in enumerate(calls, 1) if call == "send COMMIT")
    assert "may have taken effect" in bench.run("lose", last_commit, status=1).stderr
    state = bench.state()
    assert (state.tables, state.files) == (bench.new.tables, bench.old.files)
    assert "is now complete" in bench.run(status=1).stderr
    assert bench.state() == bench.new


@pytest.mark.parametrize("name, kind", [("history and files", "files"),
                                        ("history, a table and a file", "postgres")])
def test_of_two_runs_with_one_history_only_one_takes_the_rows(set_up, name, kind):
    bench = set_up(name, kind)
    first = bench.start_and_pause(number_of(bench.calls("pause"), "link"))
    bench.run(status=0)
    status, errors = resume(first)
    assert status == 1 and "another run has changed" in errors
    assert bench.state() == bench.new


@pytest.mark.parametrize("name, kind", [
    ("append", "files"), ("appends and a file", "files"), ("star", "duckdb"), ("star", "mysql"),
    ("star", "postgres"), ("copy", "duckdb"), ("sync", "postgres"), ("sync", "mysql"),
])
def test_two_runs_at_once_give_what_they_would_in_turn(set_up, name, kind):
    bench = set_up(name, kind)
    count = len(bench.calls("pause"))
    for at in [count // 3, count * 2 // 3] if EVERY_CALL else [count // 2]:
        first = bench.start_and_pause(at)
        second = bench.start()
        outcomes = [resume(first), resume(second)]
        succeeded = sum(status == 0 for status, _ in outcomes)
        assert succeeded, outcomes
        assert bench.state().same(bench.twice if succeeded == 2 else bench.new), outcomes
        bench.restore()


def test_two_runs_that_start_one_file_do_not_give_it_two_headers(set_up, samovar):
    bench = set_up("append", "files")
    at = number_of(bench.calls("pause"), "link")
    (samovar.folder / "out/a.csv").unlink()
    first = bench.start_and_pause(at)
    bench.run(status=0)
    assert resume(first)[0] == 1
    assert samovar.read("out/a.csv") == "id,name\n1,Ada\n2,Bob\n3,Cy\n4,Di\n5,Eve\n"


def test_what_others_append_after_a_crash_is_kept(set_up, samovar):
    bench = set_up("append", "files")
    bench.run("kill", number_of(bench.calls("kill"), "write", "a.csv"))
    with open(samovar.folder / "out/a.csv", "a") as file:
        file.write("\n9,Zed\n")
    assert "has changed since" in bench.run(status=0).stderr
    assert "\n9,Zed\n" in samovar.read("out/a.csv")


def test_a_new_file_that_others_have_added_to_is_not_taken_back(set_up, samovar):
    bench = set_up("history and a bookmark", "files")
    bench.run("kill", number_of(bench.calls("kill"), "rename", "a.csv") + 1)
    with open(samovar.folder / "out/a.csv", "a") as file:
        file.write("9,Zed\n")
    assert "has changed since" in bench.run(status=0).stderr
    assert "\n9,Zed\n" in samovar.read("out/a.csv")


def test_a_newer_journal_is_refused_and_kept(set_up, samovar):
    bench = set_up("append", "files")
    bench.run("kill", number_of(bench.calls("kill"), "write", "a.csv"))
    journal, = [path for path in samovar.folder.glob("out/.samovar-*/*")
                if path.read_bytes().startswith(b"journal")]
    journal.write_bytes(journal.read_bytes().replace(b"journal\x001", b"journal\x002"))
    assert "a newer Samovar" in bench.run(status=1).stderr
    assert journal.exists()


def test_a_closed_pipe_fails_the_run_and_commits_nothing(samovar):
    samovar.write("in.csv", "id\n" + "1234567\n" * 100_000)
    samovar.write("job.yml", "steps:\n- {read: in.csv, history: seen.yml}\n- write_table: t\n"
                             "- write: out.csv\n- write_csv: '-'\n")
    assert "Broken pipe" in samovar.shell("samovar run job.yml | head -1", status=1).stderr
    assert sorted(os.listdir(samovar.folder)) == ["in.csv", "job.yml"]


@pytest.mark.skipif(not EVERY_CALL, reason="starts servers of its own: make test-all")
@pytest.mark.parametrize("kind, program", [("mysql", "mariadb"), ("postgres", "postgresql")])
def test_a_server_that_restarts_in_mid_run(set_up, kind, program):
    url, folder = scratch_server(program, "--own")
    database = (MySql if kind == "mysql" else Postgres)(kind, url)
    if kind == "mysql":
        database.sql("set global innodb_flush_log_at_trx_commit = 1")
    bench = set_up("history, a table and a file", kind, database)
    calls = bench.calls("pause")
    commit = max(n for n, call in enumerate(calls, 1) if call == "send COMMIT")
    for at in [commit // 2, commit, commit + 1]:
        process = bench.start_and_pause(at)
        bench.target.close()
        run([SCRIPT, "restart", program, folder, database.parts.port])
        status, _ = resume(process)
        if kind == "mysql":
            database.sql("set global innodb_flush_log_at_trx_commit = 1")
        bench.target.connect()
        state = bench.state()
        assert status == (0 if at > commit else 1)
        bench.check_moment(state, status)
        bench.check_rerun(state)
        bench.restore()
