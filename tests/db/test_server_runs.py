"""A run on MySQL or PostgreSQL commits whole or leaves the target as it was."""

import signal
import socket
import subprocess
import time

import pytest
from support.databases import mysql_kind, scratch_server


def pipeline(samovar, server, rows, *options, after=""):
    samovar.write("in.csv", "id,name\n" + "".join(f"{key},{name}\n" for key, name in rows))
    return samovar.write("load.yml", f"""
steps:
  - read: in.csv
    columns: {{id: int, name: text}}
  - write_table: t
    connection: {server.url}
""" + "".join(f"    {option}\n" for option in options) + after)


def then_execute(server, sql):
    return f"  - execute: {sql}\n    connection: {server.url}\n"


def tables(server):
    here = "database()" if server.kind == "mysql" else "'public'"
    return sorted(name for name, in server.sql(
        f"select table_name from information_schema.tables where table_schema = {here}"))


def with_two_rows(server, key="primary key"):
    server.sql(f"create table t (id int {key}, name varchar(20)); "
               "insert into t values (1, 'one'), (2, 'two')")
    return [("1", "one"), ("2", "two")]


MODES = ["mode: append", "mode: truncate", "mode: replace", "mode: merge\n    key: id"]


@pytest.mark.parametrize("mode, rows, wanted", [
    (MODES[0], [(3, "x")], "1 one,2 two,3 x"),
    (MODES[1], [(2, "x")], "2 x"),
    (MODES[2], [(2, "x")], "2 x"),
    (MODES[3], [(2, "x"), (3, "y"), (2, "TWO")], "1 one,2 TWO,3 y")])
@pytest.mark.parametrize("key", ["primary key", ""])
def test_each_mode_commits_or_changes_nothing(samovar, server, mode, rows, wanted, key):
    before = with_two_rows(server, key)
    failing = then_execute(server, "insert into absent values (1)")
    job = pipeline(samovar, server, rows, mode, after=failing)
    assert "absent" in samovar.run("run", job, status=2).stderr
    assert (server.sql("select * from t order by id"), tables(server)) == (before, ["t"])
    samovar.run("run", pipeline(samovar, server, rows, mode))
    assert ",".join(" ".join(row) for row in server.sql("select * from t order by id")) == wanted
    assert tables(server) == ["t"]


def test_a_failed_run_removes_its_tables_and_columns(samovar, server):
    samovar.run("run", pipeline(samovar, server, [(1, "a"), ("oops", "b")]), status=1)
    assert tables(server) == []
    server.sql("create table t (id int); insert into t values (7)")
    samovar.run("run", pipeline(samovar, server, [(1, "a"), ("oops", "b")], "add_columns: true"),
                status=1)
    assert server.sql("select * from t") == [("7",)]


def test_later_steps_see_a_replaced_table(samovar, server):
    with_two_rows(server)
    update = then_execute(server, "update t set name = 'later'")
    samovar.run("run", pipeline(samovar, server, [(9, "x")], "mode: replace", after=update))
    assert server.sql("select * from t") == [("9", "later")]


@pytest.mark.parametrize("count", [3, 300000])
def test_a_broken_constraint_names_its_row(samovar, server, count):
    before = with_two_rows(server)
    rows = [(key, "x") for key in range(10, 10 + count)] + [(11, "again"), (5, "last")]
    stderr = samovar.run("run", pipeline(samovar, server, rows), status=1).stderr
    assert f"line {count + 2}" in stderr.replace(",0", "0") and "uplicate" in stderr
    assert server.sql("select * from t order by id") == before


def test_two_writers_share_the_connection(samovar, server, each_setting):
    second = f"  - write_table: u\n    connection: {server.url}\n"
    samovar.run("run", pipeline(samovar, server, [(key, "x") for key in range(20)], after=second))
    assert server.sql("select count(*), sum(t.id) from t join u using (id)") == [("20", "190")]


def test_merges_without_indexes_with_null_keys_and_json(samovar, server):
    server.sql("create table t (id text, name json)")
    rows = [(key, key) for key in range(20000)] + [("", 1)]
    for changed in [0, 1]:
        rows[-1] = ("", changed)
        job = pipeline(samovar, server, rows, "mode: merge", "key: id")
        stderr = samovar.run("run", job, timeout=30).stderr
    assert "0 inserted, 1 updated" in stderr
    assert server.sql("select count(*) from t") == [("20001",)]


def test_loaded_ids_are_kept_and_not_given_again(samovar, server):
    serial = "int auto_increment" if server.kind == "mysql" else "serial"
    server.sql(f"create table t (id {serial} primary key, name text)")
    samovar.run("run", pipeline(samovar, server, [(0, "a"), (1, "b"), (2, "c")]))
    server.sql("insert into t (name) values ('d')")
    assert server.sql("select name from t where id <= 2 order by id") == [("a",), ("b",), ("c",)]


def test_load_widens_and_replaces(samovar, server):
    def load(name, text, *args, **expect):
        samovar.write(name, text)
        samovar.run("load", name, "--table", "t", "--to", server.url, *args, **expect)

    load("a.jsonl", '{"id": 1, "v": 1, "late": null, "tags": ["x", "y"]}\n')
    load("b.jsonl", '{"id": 2, "v": "many", "late": 5, "more": "new", "tags": ["z"]}\n')
    wanted = [("1", "1", None, None), ("2", "many", "6", "new")]
    assert server.sql("select id, v, late + 1, more from t order by id") == wanted
    assert server.sql("select count(*) from t__tags") == [("3",)]
    load("c.jsonl", '{"id": 3}\n{"id": \n', "--replace", status=1)
    assert server.sql("select id, v, late + 1, more from t order by id") == wanted
    load("d.jsonl", '{"id": 4}\n', "--replace")
    assert server.sql("select id from t") == [("4",)]
    assert not [name for name in tables(server) if "dropped" in name or name == "t__tags"]


def test_mysql_takes_clean_rows_at_the_first_attempt(samovar, mysql):
    """An attempt that is rolled back uses up ids."""
    mysql.sql("create table t (serial int auto_increment primary key, id int, name text)")
    samovar.run("run", pipeline(samovar, mysql, [(7, "a"), (8, "it's")]))
    assert mysql.sql("select * from t") == [("1", "7", "a"), ("2", "8", "it's")]


@pytest.mark.parametrize("option", ["mode: replace", "mode: truncate\n    add_columns: true"])
def test_a_table_is_rewritten_from_itself(samovar, server, option):
    with_two_rows(server)
    samovar.write("again.yml", f"""
steps:
  - read_table: t
    connection: {server.url}
  - compute: {{twice: id * 2}}
  - write_table: t
    connection: {server.url}
    {option}
""")
    samovar.run("run", "again.yml", timeout=10)
    assert server.sql("select name, twice from t order by id") == [("one", "2"), ("two", "4")]


def test_a_definition_before_the_load_commits_none_of_it(samovar, server):
    before = with_two_rows(server)
    job = pipeline(samovar, server, [(3, "x"), ("oops", "y")], "mode: truncate")
    first = then_execute(server, "create table if not exists u (v int)")
    job.write_text(job.read_text().replace("steps:\n", "steps:\n" + first))
    samovar.run("run", job, status=1)
    assert server.sql("select * from t order by id") == before


def test_mysql_says_when_a_table_is_not_atomic(samovar, mysql):
    mysql.sql("create table t (id int, name text) engine = MyISAM")
    assert "not atomic" in samovar.run("run", pipeline(samovar, mysql, [(1, "it's")])).stderr
    assert mysql.sql("select * from t") == [("1", "it's")]


def test_mysql_sends_no_file(samovar, mysql):
    mysql.sql("create table t (line text)")
    samovar.write("private.txt", "private\n")
    samovar.write("samovar rows", "private\n")
    for name in ["private.txt", "samovar rows"]:
        sql = f"load data local infile '{name}' into table t"
        assert samovar.run("query", sql, "--on", mysql.url, status=None).status
    assert mysql.sql("select * from t") == []


def test_mysql_comments_and_procedures(samovar, mysql):
    assert samovar.query("select 1--1 # it's; not a statement", "--on", mysql.url) == [(2,)]
    mysql.sql("create procedure p() select 7")
    assert samovar.query("call p(); select 8", "--on", mysql.url) == [(7,), (8,)]


def test_a_routine_s_body_is_not_cut_at_its_semicolons(samovar, server):
    body = {"mysql": """procedure p() begin
                if 1 then insert into event values (case when 1 then 2 end); end if;
                case 1 when 1 then begin insert into event values (3); end; end case; end""",
            "postgres": """procedure p() begin atomic
                insert into event values (case when true then 2 end);
                insert into event values (3); end"""}[server.kind]
    assert samovar.query(f"create table event (begin int); create {body}; call p(); "
                         "select * from event order by 1", "--on", server.url) == [(2,), (3,)]


def test_an_endless_query_can_be_left_unread(samovar, server):
    server.sql("create table n (v int); insert into n values " + ",".join(["(1)"] * 3000))
    samovar.write("head.yml", f"""
steps:
  - read_table: {{query: "select a.v from n a, n b, n c", connection: "{server.url}"}}
  - limit: 2
  - write: "-"
""")
    assert samovar.run("run", "head.yml", timeout=30).stdout == "v\n1\n1\n"


# ---- Waiting, stopping and losing the connection ----

def sleep_sql(server, seconds=60):
    return f"select {'sleep' if server.kind == 'mysql' else 'pg_sleep'}({seconds}) as nap"


def sessions(server, running):
    """The ids of the connections to the test's database whose statement holds that text."""
    if server.kind == "mysql":
        sql = f"""select id from information_schema.processlist where db = database()
                  and info like '%{running}%' and id <> connection_id()"""
    else:
        sql = f"""select pid from pg_stat_activity where datname = current_database()
                  and state = 'active' and query like '%{running}%' and pid <> pg_backend_pid()"""
    return [number for number, in server.sql(sql)]


def disconnect(server, number):
    server.sql(("kill {}" if server.kind == "mysql" else "select pg_terminate_backend({})")
               .format(number))


def wait_until(condition):
    for _ in range(300):
        if found := condition():
            return found
        time.sleep(0.1)
    raise AssertionError("it did not happen")


@pytest.fixture
def start(samovar):
    started = []

    def start_one(*args):
        started.append(subprocess.Popen([samovar.binary, *args], cwd=samovar.folder,
                                        env=samovar.env, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start_one
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("how", ["interrupt", "disconnect"])
def test_a_run_that_is_cut_short(samovar, server, start, how):
    nap = then_execute(server, sleep_sql(server))
    process = start("run", pipeline(samovar, server, [(3, "x")], after=nap))
    number, = wait_until(lambda: sessions(server, "as nap"))
    if how == "interrupt":
        process.send_signal(signal.SIGINT)
    else:
        disconnect(server, number)
    stderr = process.communicate(timeout=20)[1]
    if how == "interrupt":
        assert process.returncode
    else:
        assert process.returncode == 1 and "lost the connection" in stderr
    wait_until(lambda: not sessions(server, "as nap"))
    assert tables(server) == []


def test_an_interrupt_cancels_a_statement_through_odbc(odbc_postgres, start):
    process = start("query", sleep_sql(odbc_postgres), "--on", odbc_postgres.odbc_url)
    wait_until(lambda: odbc_postgres.sql("select 1 from pg_stat_activity where wait_event ="
                                         " 'PgSleep' and datname = current_database()"))
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=20)
    assert process.returncode
    wait_until(lambda: not sessions(odbc_postgres, "as nap"))


@pytest.mark.parametrize("how", ["interrupt", "disconnect"])
def test_a_load_that_is_cut_short(samovar, server, start, how):
    before = with_two_rows(server)
    if server.kind == "mysql":
        server.sql("create trigger slow before insert on t for each row set @n = sleep(0.01)")
    else:
        server.sql("""
            create function slow() returns trigger language plpgsql
                as 'begin perform pg_sleep(0.01); return new; end';
            create trigger slow before insert on t for each row execute function slow()""")
    rows = [(key, "x") for key in range(100000)]
    process = start("run", pipeline(samovar, server, rows, "mode: truncate"))
    number, = wait_until(lambda: sessions(server, "sleep" if server.kind == "mysql" else "COPY"))
    if how == "interrupt":
        process.send_signal(signal.SIGINT)
    else:
        disconnect(server, number)
    stderr = process.communicate(timeout=20)[1]
    assert process.returncode and (how == "interrupt" or "lost the connection" in stderr)
    assert server.sql("select * from t order by id") == before


def test_a_source_that_is_lost_is_no_end_of_input(samovar, server, start):
    server.sql("create table n (v int); insert into n values " + ",".join(["(1)"] * 3000))
    samovar.write("endless.yml", f"""
steps:
  - read_table: {{query: "select a.v from n a, n b, n endless", connection: "{server.url}"}}
  - filter: v = 0
  - write: out.csv
""")
    process = start("run", "endless.yml")
    wait_until(lambda: sessions(server, "endless"))
    time.sleep(0.2)  # past the statement that only describes the query
    disconnect(server, *sessions(server, "endless"))
    assert "lost the connection" in process.communicate(timeout=20)[1]
    assert process.returncode == 1 and not (samovar.folder / "out.csv").exists()


def test_a_second_star_load_waits_for_the_first(samovar, server, start):
    star = f"""
  - star:
      connection: {server.url}
      dimensions:
        dim_person: {{key: id, columns: [name]}}
"""
    samovar.write("in.csv", "id,name\n1,Ada\n")
    samovar.write("second.yml", "steps:\n  - read: in.csv" + star)
    nap = then_execute(server, sleep_sql(server, 2))
    samovar.write("first.yml", samovar.read("second.yml") + nap)
    first = start("run", "first.yml")
    wait_until(lambda: sessions(server, "as nap"))
    assert "waiting for another load" in samovar.run("run", "second.yml").stderr
    assert first.wait() == 0
    assert server.sql("select name from dim_person") == [("Ada",)]


def test_star_loads_through_odbc_take_turns(samovar, odbc_postgres, start):
    url = odbc_postgres.odbc_url

    def load(name, after=""):
        return samovar.write(f"{name}.yml", f"""
steps:
  - values: [[1, {name}]]
    columns: {{id: int, name: text}}
  - star: {{connection: "{url}", dimensions: {{dim: {{key: id, columns: name}}}}}}
""" + after)
    samovar.run("run", load("Ada"))
    nap = f'  - execute: {sleep_sql(odbc_postgres, 1)}\n    connection: "{url}"\n'
    first = start("run", load("Bea", nap))
    wait_until(lambda: sessions(odbc_postgres, "as nap"))
    samovar.run("run", load("Bea"))
    assert first.wait() == 0
    assert odbc_postgres.sql("select name from dim order by 1") == [("Ada",), ("Bea",)]


def test_read_timeout(samovar, server):
    url = server.url + "?read_timeout=1"
    assert "lost the connection" in samovar.run("query", sleep_sql(server, 3), "--on", url,
                                                status=1).stderr


@pytest.mark.parametrize("scheme", ["mysql", "postgresql"])
def test_connect_timeout(samovar, scheme):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"{scheme}://u:hunter2@127.0.0.1:{silent.getsockname()[1]}/d?connect_timeout=1"
        stderr = samovar.run("query", "select 1", "--on", url, status=1, timeout=15).stderr
    assert "hunter2" not in stderr


# ---- Passwords and TLS ----

def test_passwords(samovar, server):
    parts = server.parts
    wrong = server.url.replace(f":{parts.password}@", ":hunter2@")
    stderr = samovar.run("query", "select 1", "--on", wrong, status=1).stderr
    assert "password" in stderr and "hunter2" not in stderr
    query = ["query", "select 1", "--on", server.url.replace(f":{parts.password}@", "@")]
    samovar.run(*query, status=1)
    samovar.run(*query, env={"MYSQL_PWD": parts.password, "PGPASSWORD": parts.password})
    samovar.write("home/.my.cnf", f"[client]\npassword={parts.password}\n").chmod(0o600)
    samovar.write("home/.pgpass", f"*:*:*:*:{parts.password}\n").chmod(0o600)
    samovar.run(*query, env={"HOME": str(samovar.folder / "home")})


@pytest.mark.parametrize("kind", ["mysql", "postgres"])
def test_tls(samovar, kind):
    url, folder = scratch_server(mysql_kind() if kind == "mysql" else "postgresql", "--tls")
    sql = ("show status like 'Ssl_version'" if kind == "mysql" else
           "select 1, coalesce(version, '') from pg_stat_ssl where pid = pg_backend_pid()")

    def version(target):
        return samovar.query(sql, "--on", target)[0][1][:3]

    def refusal(target):
        return samovar.run("query", sql, "--on", target, status=1).stderr

    signer = f"sslrootcert={folder}/server.crt"
    assert version(url) == ""
    for options in ["sslmode=prefer", "sslmode=require", signer, f"sslmode=verify-full&{signer}"]:
        assert version(f"{url}?{options}") == "TLS"
    assert "certificate" in refusal(f"{url}?sslmode=verify-full")
    # The same server by a spelling that is neither known as loopback nor in its certificate.
    elsewhere = url.replace("127.0.0.1", "127.0.1")
    assert "sslrootcert=FILE" in refusal(elsewhere)
    assert version(f"{elsewhere}?sslmode=require") == "TLS"
    misnamed = url.replace("127.0.0.1", "localhost")
    assert "sslmode" in refusal(f"{misnamed}?{signer}")


def test_tls_is_not_dropped_when_the_server_lacks_it(samovar, server):
    if server.kind == "mysql" and mysql_kind() == "mysql":
        pytest.skip("MySQL always makes itself a certificate")
    for mode in ["require", "verify-full"]:
        samovar.run("query", "select 1", "--on", f"{server.url}?sslmode={mode}", status=1)
    samovar.run("query", "select 1", "--on", f"{server.url}?sslmode=prefer")
