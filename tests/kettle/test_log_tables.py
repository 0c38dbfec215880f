"""Kettle's log tables. Expected values follow its rules: batches count from 0, and a run's range of
dates starts where that of the last good run ended."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.kettle import child, connection, fields, grid, kjb, ktr, output, tags

COLUMNS = {
    "int": "ID_BATCH ID_JOB LINES_READ LINES_WRITTEN LINES_UPDATED LINES_INPUT LINES_OUTPUT ERRORS",
    "varchar(999)": "TRANSNAME JOBNAME STEPNAME STATUS LOG_FIELD RESULT",
    "TIME": "STARTDATE ENDDATE LOGDATE DEPDATE REPLAYDATE",
}
RUN = "ID_BATCH TRANSNAME STATUS ERRORS STARTDATE ENDDATE LOGDATE LOG_FIELD"
FAIL_ON_DEMAND = "Abort", tags(row_threshold="${ALLOW}", message="too many")


@pytest.fixture(autouse=True)
def tables(server):
    time = "datetime(3)" if server.kind == "mysql" else "timestamp"
    columns = ", ".join(f"{name} {kind.replace('TIME', time)}"
                        for kind, names in COLUMNS.items() for name in names.split())
    server.sql(f"create table runs ({columns}); create table parts ({columns})")


def log_table(kind, table, ids, extra="", **subjects):
    items = [{"id": name, "enabled": "Y", "name": name.replace("JOBENTRY", "STEP"),
              "subject": subjects.get(name, "")} for name in [*ids.split(), *subjects]]
    body = tags(connection="db", table=table) + fields(*items) + extra
    return tags(**{f"{kind}-log-table": body})


def write_logged(samovar, server, log, *steps):
    samovar.write("t.ktr", ktr(*steps, info=tags(log=log), extra=connection(server),
                               params={"ALLOW": 9}))


def test_each_run_has_a_row_and_a_range_of_dates(samovar, server):
    facts = "SystemInfo", tags(fields=fields({"name": "batch", "type": "batch ID"},
                                             {"name": "since", "type": "start date range"}))
    write_logged(samovar, server, log_table("trans", "runs", RUN, LINES_WRITTEN="s1"),
                 grid("a", "b"), facts, output(append="Y"), FAIL_ON_DEMAND)
    samovar.run("pan", "-file=t.ktr")
    samovar.run("pan", "-file=t.ktr", "-param:ALLOW=1", status=1)
    samovar.write("t.yml", samovar.run("convert", "t.ktr").stdout)
    samovar.run("run", "t.yml", "--connection", f"db={server.url}")
    samovar.run("preview", "t.ktr")
    assert server.sql("select id_batch, transname, status, errors, lines_written from runs "
                      "order by 1") == [("0", "t", "end", "0", "2"), ("1", "t", "stop", "1", "2"),
                                        ("2", "t", "end", "0", "2")]
    first, failed, last = server.sql("select startdate, enddate, log_field from runs "
                                     "order by id_batch")
    assert first[0].startswith("1900-01-01") and failed[0] == last[0] == first[1]
    assert "too many" in failed[2]
    seen = [line.split(";") for line in samovar.read("out.txt").splitlines()]
    assert [batch for _, batch, _ in seen] == list("0022")
    assert ("1900" in seen[0][2], "1900" in seen[2][2]) == (True, False)


def test_runs_that_start_together_get_batches_of_their_own(samovar, server):
    write_logged(samovar, server, log_table("trans", "runs", RUN), grid("a"), ("Dummy", ""))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: samovar.run("pan", "-file=t.ktr"), range(4)))
    assert server.sql("select id_batch, status from runs order by 1") == [
        (batch, "end") for batch in "0123"]


def test_steps_have_rows_and_old_rows_go(samovar, server):
    server.sql("insert into runs (id_batch, transname, logdate) "
               "values (6, 't', '2001-01-01'), (7, 'other', '2001-01-01')")
    steps = log_table("step", "parts", "ID_BATCH STEPNAME LINES_READ LINES_OUTPUT")
    write_logged(samovar, server, log_table("trans", "runs", RUN, tags(timeout_days=30)) + steps,
                 grid("a", "b", "c"), ("Dummy", ""), output())
    samovar.run("pan", "-file=t.ktr")
    assert server.sql("select id_batch from runs order by 1") == [("7",), ("8",)]
    assert server.sql("select id_batch, stepname, lines_read, lines_output from parts "
                      "order by 2") == [("8", "s1", "0", "0"), ("8", "s2", "3", "0"),
                                        ("8", "s3", "3", "3")]


def test_a_job_its_entries_and_its_child_in_the_old_spelling(samovar, server):
    write_logged(samovar, server, tags(connection="db", table="runs", use_batchid="Y"),
                 grid("a"), output())
    log = (log_table("job", "runs", "ID_JOB JOBNAME STATUS ERRORS")
           + log_table("jobentry", "parts", "JOBENTRYNAME RESULT LINES_OUTPUT"))
    job = kjb(("TRANS", child("t.ktr")), ("FILE_EXISTS", tags(filename="absent")))
    samovar.write("j.kjb", job.replace("<entries>", connection(server) + log + "<entries>"))
    samovar.run("kitchen", "-file=j.kjb", status=1)
    assert server.sql("select coalesce(jobname, transname), status, errors from runs "
                      "order by 1") == [("j", "end", "1"), ("t", "end", "0")]
    assert server.sql("select stepname, result, lines_output from parts order by 1") == [
        ("e0", "Y", "0"), ("e1", "Y", "1"), ("e2", "N", "0")]


def test_variables_name_the_table_of_every_file(samovar, server):
    write_logged(samovar, server, log_table("trans", "", RUN), grid("a"), output())
    samovar.run("pan", "-file=t.ktr", status=1,
                env={"PENTAHO_DI_JAVA_OPTIONS": "-DKETTLE_TRANS_LOG_TABLE=absent"})
    assert not (samovar.folder / "out.txt").exists()
    samovar.run("pan", "-file=t.ktr",
                env={"PENTAHO_DI_JAVA_OPTIONS": "-DKETTLE_TRANS_LOG_TABLE=runs"})
    assert server.sql("select status from runs") == [("end",)]


def test_channels_and_tables_that_get_no_rows(samovar, server):
    ids = "CHANNEL_ID LOGGING_OBJECT_TYPE OBJECT_NAME OBJECT_COPY PARENT_CHANNEL_ID ROOT_CHANNEL_ID"
    server.sql(f"create table channels ({' varchar(99), '.join(ids.split())} varchar(99))")
    log = (log_table("channel", "channels", ids) + log_table("perf", "parts", "STEPNAME")
           + log_table("metrics", "parts", "ID_BATCH"))
    write_logged(samovar, server, log, grid("a"), ("Dummy", ""))
    samovar.run("pan", "-file=t.ktr")
    first, second, whole = server.sql("select * from channels order by object_name")
    root = whole[0]
    assert whole[1:] == ("TRANS", "t", None, None, root)
    assert [first[1:], second[1:]] == [("STEP", name, "0", root, root) for name in ("s1", "s2")]
    assert len({first[0], second[0], root}) == 3
    assert server.sql("select * from parts") == []
