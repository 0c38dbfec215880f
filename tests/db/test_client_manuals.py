"""What the manuals of the databases and their client libraries warn of."""

import pytest


def write(samovar, url, text, table="t", types="{}", **expected):
    samovar.write("in.csv", text)
    samovar.write("p.yml", f"steps: [{{read: in.csv, columns: {types}}},"
                           f" {{write_table: {table}, connection: db}}]")
    return samovar.run("run", "p.yml", "--connection", f"db={url}", **expected)


def refusal(samovar, sql, url):
    return samovar.run("query", sql, "--on", url, status=1).stderr


def test_postgres_cuts_no_name_short(samovar, postgres):
    longest = "é" * 31 + "x"
    write(samovar, postgres.url, f"{longest}\n1\n", longest)
    assert postgres.sql(f'select "{longest}" from "{longest}"') == [("1",)]
    other = "y" * 63
    for text, table in [("n\n1\n", other + "1"), (f"{other}1\n1\n", "t"),
                        ("n\n1\n", other + "1.t")]:
        assert "63 bytes" in write(samovar, postgres.url, text, table, status=2).stderr
    # The server would take this for the table above.
    assert "63 bytes" in write(samovar, postgres.url, f"{longest}\n2\n", longest + "2",
                               status=2).stderr


def test_postgres_settings_change_no_value(samovar, postgres):
    postgres.sql("create table t (i interval, f real, days date[], b bytea[], s text);"
                 "insert into t values ('-1 day -2 hours', 1.2345678,"
                 " '{2024-02-01}', '{A}', 'é\\')")
    for setting in ["intervalstyle = sql_standard", "datestyle = 'SQL, DMY'",
                    "extra_float_digits = -3", "bytea_output = escape", "client_encoding = LATIN1",
                    "standard_conforming_strings = off"]:
        postgres.sql(f"alter database {postgres.name} set {setting}")
    assert samovar.query("select * from t where s = 'é\\' -- all", "--on", postgres.url) == [
        ("-1 days -02:00:00", 1.2345678, "{2024-02-01}", '{"\\\\x41"}', "é\\")]


def test_mysql_settings_change_no_value(samovar, mysql):
    """The option file gives the session what a server's own settings would."""
    mysql.sql("create table t (c char(5)); insert into t values ('a'), ('b'), ('c')")
    odd = {"sql_select_limit": "2", "sql_mode": "'PAD_CHAR_TO_FULL_LENGTH,NO_BACKSLASH_ESCAPES'",
           "sql_auto_is_null": "1", "completion_type": "'CHAIN'"}
    samovar.write("home/.my.cnf", "[client]\ninit-command=\"SET %s\"\n" % ", ".join(
        f"{name} = {value}" for name, value in odd.items()))
    samovar.env["HOME"] = str(samovar.folder / "home")
    assert samovar.query("select c from t", "--on", mysql.url) == [("a",), ("b",), ("c",)]


def test_an_error_after_some_rows_fails_the_run(samovar, server):
    server.sql("create table t (n int primary key); insert into t values "
               + ",".join(f"({n})" for n in range(3000)))
    late = "select n, (select 1 from t u where u.n <= t.n - 2998) as m from t order by n"
    assert "more than" in refusal(samovar, late, server.url)
    if server.kind == "mysql":
        server.sql(f"delimiter //\ncreate procedure p() begin select 1; {late}; end//")
        assert "more than" in refusal(samovar, "call p()", server.url)


def test_an_error_after_some_rows_fails_the_run_elsewhere(samovar, duckdb, odbc_postgres, sqlite):
    late = "select cast(case when n < 300000 then '1' else 'x' || n end as int) from "
    # DuckDB can lose the cause when another of its threads met it.
    error = refusal(samovar, late + "range(400000) t(n)", duckdb.url)
    assert "x3" in error or "failed part-way" in error
    assert "x3" in samovar.run("query", late + "range(400000) t(n)", "--on", duckdb.url,
                               "--threads", "1", status=1).stderr
    assert "x3" in refusal(samovar, late + "generate_series(299000, 300000) n",
                           odbc_postgres.odbc_url + ";UseDeclareFetch=1")
    late = "select abs(-9223372036854775807 - column1) from (values (0), (1))"
    assert "overflow" in samovar.run("query", late, "--on", sqlite.url, status=2).stderr


def test_mysql_results_that_only_a_warning_calls_incomplete(samovar, mysql):
    mysql.sql("create table t (n int); insert into t values (1), (2), (3)")
    short = mysql.url + "?on_connect=SET group_concat_max_len = 4"
    assert "GROUP_CONCAT" in refusal(samovar, "select group_concat(n) from t", short).upper()
    assert "max_allowed_packet" in refusal(
        samovar, "select repeat('ab', @@max_allowed_packet + n) from t", mysql.url)
    assert "recursi" in refusal(
        samovar, "with recursive c(n) as (select 1 union all select n + 1 from c where n < 5000)"
                 " select count(*) from c", mysql.url).lower()
    assert samovar.query("select 1 / (n - 1) from t where n = 1", "--on", mysql.url) == [(None,)]


def test_mysql_takes_no_number_for_the_place_of_a_choice(samovar, mysql):
    mysql.sql("create table t (e enum('a', '7'), s set('a', 'b'))")
    for row in ["1,a", "a,3"]:
        failed = write(samovar, mysql.url, f"e,s\n{row}\n", types="{e: text, s: text}", status=1)
        assert "line 2" in failed.stderr
    write(samovar, mysql.url, 'e,s\n7,"a,b"\n', types="{e: text}")
    assert mysql.sql("select * from t") == [("7", "a,b")]


def test_spaces_past_a_column_s_length_are_not_cut(samovar, server):
    server.sql("create table t (v varchar(2))")
    assert "line 2" in write(samovar, server.url, 'v\n"ab  "\n', status=1).stderr


def test_odbc_reads_long_values_in_pieces(samovar, odbc):
    values = ["x" * n + "😀" * 5000 for n in (0, 1)] + ["é" * n for n in (4095, 4096, 4097, 8192)]
    write(samovar, odbc.odbc_url, "n,v\n" + "".join(f"{n},{v}\n" for n, v in enumerate(values)))
    assert samovar.query("select v from t order by n", "--on", odbc.odbc_url) == [
        (value,) for value in values]


def test_odbc_cuts_no_text_at_a_nul(samovar, odbc):
    assert "NUL" in write(samovar, odbc.odbc_url, "v\na\0b\n", status=1).stderr


@pytest.mark.parametrize("step", ["insert: t", "upsert: t, key: id"])
def test_rows_that_sqlite_refuses_through_odbc_are_set_aside(samovar, sqlite, step):
    url = f"odbc:Driver=SQLite3;Database={sqlite.url.partition(':')[2]}"
    samovar.write("in.csv", "id,n\n1,1\n2,-1\n3,1\n4,4\n")
    samovar.write("p.yml", f"steps: [{{read: in.csv}}, {{{step}, connection: db}}]")
    run = ["run", "p.yml", "--connection", f"db={url}", "--rejects", "bad.jsonl"]
    sqlite.sql("create table t (id bigint, n bigint unique check (n > 0))")
    samovar.run(*run)
    assert sqlite.sql("select id from t order by id") == [("1",), ("4",)]
    assert len(samovar.read("bad.jsonl").splitlines()) == 2
    # This one ends the transaction, and the earlier rows with it.
    sqlite.sql("drop table t; create table t (id bigint, n bigint unique on conflict rollback)")
    samovar.run(*run, status=1)
    assert sqlite.sql("select count(*) from t") == [("0",)]


def test_odbc_keeps_every_digit_of_a_double(samovar, odbc_postgres):
    odbc_postgres.sql(f"alter database {odbc_postgres.name} set extra_float_digits = -3")
    write(samovar, odbc_postgres.odbc_url, f"v\n{0.1 + 0.2}\n", types="{v: double}")
    assert samovar.query("select v from t", "--on", odbc_postgres.odbc_url) == [(0.1 + 0.2,)]


def test_a_constraint_that_waits_for_the_commit_fails_the_run(samovar, postgres, sqlite):
    for database in (postgres, sqlite):
        database.sql("create table p (id bigint primary key)")
        database.sql("create table t (id bigint references p deferrable initially deferred)")
        assert "foreign key" in write(samovar, database.url, "id\n7\n", status=1).stderr.lower()
        assert database.sql("select count(*) from t") == [("0",)]


@pytest.mark.parametrize("kind", ["duckdb", "postgres"])
@pytest.mark.parametrize("constraint, row, named", [
    ("primary key (id)", "4711,5\n4711,6", "4711"),
    ("foreign key (id) references p (id)", "4711,5", "4711"),
    ("check (n > 0)", "2,-4711", "-4711")])
def test_a_constraint_names_key_or_row(request, samovar, kind, constraint, row,
                                       named):
    database = request.getfixturevalue(kind)
    database.sql("create table p (id bigint primary key)")
    database.sql("insert into p values (1), (2), (3)")
    database.sql(f"create table t (id bigint, n bigint, {constraint})")
    error = write(samovar, database.url, f"id,n\n1,5\n{row}\n3,5\n", status=1).stderr
    assert named in error.partition("write_table")[2]


@pytest.mark.parametrize("kind", ["postgres", "mysql", "sqlite", "odbc_postgres"])
def test_a_wide_table_passes_no_limit_on_parameters(request, samovar, kind):
    """A statement takes 65,535 at most, or 32,766 in SQLite; these rows have 72,000 values."""
    database = request.getfixturevalue(kind)
    names = [f"c{i}" for i in range(600)]
    database.sql(f"create table t (c0 int primary key, {' int, '.join(names[1:])} int)")
    steps = ["write_table: t", "write_table: t, mode: merge", "upsert: t, key: c0"]
    for value, step in enumerate(steps):
        samovar.write("in.csv", ",".join(names) + "\n" +
                      "".join(f"{row}{f',{value}' * 599}\n" for row in range(120)))
        samovar.write("p.yml", f"steps: [{{read: in.csv}}, {{{step}, connection: db}}]")
        samovar.run("run", "p.yml", "--connection", f"db={database.url}")
        assert database.sql(f"select count(*) from t where c599 = {value}") == [("120",)]


def test_an_idle_time_out_loses_no_row(samovar, postgres):
    """The session may be ended at any point; then the run must fail, and leave nothing."""
    postgres.sql("create table t (id bigint)")
    samovar.write("p.yml", "steps: [{values: [[1], [2]], columns: [id]},"
                           " {write_table: t, connection: db}, {wait: , milliseconds: 150}]")
    result = samovar.execute(
        [str(samovar.binary), "run", "p.yml", "--connection", f"db={postgres.url}"], None,
        env={"PGOPTIONS": "-c idle_in_transaction_session_timeout=100"})
    assert (result.status, postgres.sql("select count(*) from t")) in [(0, [("2",)]), (1, [("0",)])]


def test_mysql_does_not_compare_each_change_with_each_row(samovar, mysql):
    rows = 3000
    write(samovar, mysql.url, "id,n\n" + "".join(f"{i},0\n" for i in range(rows)))
    samovar.write("new.csv", "id,n\n" + "".join(f"{i},1\n" for i in range(rows)))
    samovar.write("p.yml", """steps:
  - read: new.csv
  - {update: t, key: id, connection: db, name: change}
  - {execute: "insert into seen select variable_value from STATUS.session_status
       where variable_name = 'Handler_read_rnd_next'", connection: db, after: change}
""".replace("STATUS", "information_schema" if "MariaDB" in mysql.sql("select version()")[0][0]
            else "performance_schema"))
    mysql.sql("create table seen (scanned bigint)")
    samovar.run("run", "p.yml", "--connection", f"db={mysql.url}")
    assert mysql.sql("select sum(n) from t") == [(str(rows),)]
    [(scanned,)] = mysql.sql("select scanned from seen")
    assert rows <= int(scanned) < rows * rows / 10


def test_postgres_loads_what_copy_cannot(samovar, postgres):
    """COPY ignores rules, and refuses a view that has no trigger."""
    postgres.sql("create table t (id bigint, s text); create table big (like t);"
                 "create rule r as on insert to t where new.id > 9"
                 " do instead insert into big values (new.id, new.s);"
                 "create table u (like t);"
                 "create view v as select * from u where id > 0 with check option")
    write(samovar, postgres.url, "id,s\n1,a\n10,b\n")
    assert postgres.sql("table t; select 'and'; table big") == [("1", "a"), ("and",), ("10", "b")]
    assert "line 3" in write(samovar, postgres.url, "id,s\n1,a\n-1,b\n", "v", status=1).stderr
    write(samovar, postgres.url, "id,s\n1,a\n2,\n", "v")
    assert postgres.sql("table u") == [("1", "a"), ("2", None)]


def test_postgres_loads_under_row_security(samovar, postgres):
    postgres.sql("create table t (id bigserial, n int); grant all on t, t_id_seq to public;"
                 "alter table t enable row level security; create policy p on t using (id < 9)")
    plain = postgres.url + "?on_connect=SET ROLE pg_monitor"
    assert "line 3" in write(samovar, plain, "id\n1\n9\n", status=1).stderr
    write(samovar, plain, "id\n1\n2\n")
    write(samovar, plain, "n\n7\n")
    assert postgres.sql("select id from t order by 1") == [("1",), ("2",), ("3",)]


def test_postgres_takes_each_sslmode_of_libpq(samovar, postgres):
    samovar.env["PGSSLMODE"] = "allow"
    assert samovar.query("select 1", "--on", postgres.url) == [(1,)]


@pytest.mark.parametrize("kind", ["duckdb", "postgres"])
def test_no_statement_within_nested_comments_runs(request, samovar, kind):
    database = request.getfixturevalue(kind)
    database.sql("create table t as select 1 as a")
    script = "/* old /* note */ delete from t; -- */\nselect a as a$b$ from t; select a from t"
    assert samovar.query(script, "--on", database.url)[-1] == (1,)


def test_mariadb_runs_its_own_executable_comments(samovar, mysql):
    samovar.query("/*M! create table t (n int) */; select 1", "--on", mysql.url)
    assert bool(mysql.sql("show tables")) == ("MariaDB" in mysql.sql("select version()")[0][0])


def test_mysql_hides_no_cut_value_behind_other_warnings(samovar, mysql):
    mysql.sql("create table t (n int); insert into t values "
              + ",".join(f"({n})" for n in range(200)))
    late = "select n / 0, repeat('ab', (n = 199) * @@max_allowed_packet) from t"
    assert "max_allowed_packet" in refusal(samovar, late, mysql.url)


def test_odbc_merges_a_row_that_did_not_change(samovar, odbc_mysql):
    """This driver counts the rows that an UPDATE changed, not those that it met."""
    odbc_mysql.sql("create table t (id bigint, n bigint); insert into t values (1, 1), (2, 2)")
    samovar.write("in.csv", "id,n\n1,1\n2,5\n3,3\n")
    samovar.write("p.yml", "steps: [{read: in.csv},"
                           " {write_table: t, mode: merge, key: id, connection: db}]")
    samovar.run("run", "p.yml", "--connection", f"db={odbc_mysql.odbc_url}")
    assert odbc_mysql.sql("select * from t order by id") == [("1", "1"), ("2", "5"), ("3", "3")]


@pytest.mark.parametrize("fixture, column, kind, fits, changed", [
    ("odbc_mysql", "float", "double", "0.1", "0.123456789"),
    ("odbc_postgres", "time(0)", "time", "10:00:01", "10:00:00.5"),
    ("odbc_postgres", "decimal(50,2)", "bigdecimal", "1.25", "1.255")])
def test_odbc_rounds_nothing(request, samovar, fixture, column, kind, fits, changed):
    database = request.getfixturevalue(fixture)
    database.sql(f"create table t (v {column})")
    url, types = database.odbc_url, f"{{v: {kind}}}"
    assert "line 3" in write(samovar, url, f"v\n{fits}\n{changed}\n", "t", types, status=1).stderr
    write(samovar, url, f"v\n{fits}\n", "t", types)
    assert database.sql("select v from t") == [(fits,)]
    assert samovar.run("query", "select v from t", "--on", url, "--format",
                       "csv").stdout == f"v\n{fits}\n"


def test_odbc_sets_a_refused_row_aside(samovar, odbc_postgres):
    odbc_postgres.sql("create table t (id bigint primary key)")
    samovar.write("in.csv", "id\n1\n2\n1\n3\n")
    samovar.write("p.yml", "steps: [{read: in.csv}, {insert: t, connection: db}]")
    samovar.run("run", "p.yml", "--connection", f"db={odbc_postgres.odbc_url}",
                "--rejects", "bad.csv")
    assert odbc_postgres.sql("select id from t order by id") == [("1",), ("2",), ("3",)]


def test_odbc_takes_no_name_for_a_pattern(samovar, odbc_postgres):
    odbc_postgres.sql('create schema a_b; create schema axb; create table a_b.t (n int);'
                      'create table axb.other (m int); create table a_b."x\\_y" (n int)')
    url = odbc_postgres.odbc_url
    write(samovar, url, "n\n1\n", "a_b.x\\_y")
    assert odbc_postgres.sql('table a_b."x\\_y"') == [("1",)]
    samovar.write("p.yml", "steps: [{read: in.csv}, {insert: a_b.othe, connection: db}]")
    error = samovar.run("run", "p.yml", "--connection", f"db={url}", status=1).stderr
    assert "has no table" in error and "other" not in error


def test_odbc_takes_no_table_of_another_database_for_ours(samovar, odbc_mysql):
    other = odbc_mysql.name + "_other"
    odbc_mysql.sql(f"create database {other}; create table {other}.t (m int primary key)")
    try:
        write(samovar, odbc_mysql.odbc_url, "n\n1\n")
        write(samovar, odbc_mysql.odbc_url, "n\n2\n")
    finally:
        odbc_mysql.drop(other)
    assert odbc_mysql.sql("select * from t") == [("1",), ("2",)]


def test_odbc_writes_arrays_of_rows(samovar, odbc):
    """The long text sends its array a row at a time, and so does the repeated key."""
    odbc.sql("create table t (id bigint primary key, s text, d decimal(9,2), f double precision)")
    rows = [(n, "é" * (3000 if n == 1500 else n % 7) or None, n / 4 if n % 5 else None, n / 8)
            for n in range(2500)]
    text = "id,s,d,f\n" + "".join(
        ",".join("" if value is None else str(value) for value in row) + "\n" for row in rows)
    types = "{id: int, s: text, d: 'decimal(9,2)', f: double}"
    twice = text.replace("\n2250,", "\n7,")
    assert "line 2252" in write(samovar, odbc.odbc_url, twice, "t", types, status=1).stderr
    write(samovar, odbc.odbc_url, text, "t", types)
    assert samovar.query("select id, s, cast(d as double precision), f from t order by id",
                         "--on", odbc.url) == rows


def test_odbc_gives_the_rows_that_follow_a_count(samovar, odbc_postgres):
    """As a procedure's do on SQL Server. The lone quote makes us send both statements at once."""
    assert samovar.query("set application_name = $$'$$; select 7", "--on",
                         odbc_postgres.odbc_url) == [(7,)]
