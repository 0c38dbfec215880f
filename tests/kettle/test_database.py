"""Kettle's connections, database steps and job entries. Expected values follow Kettle's rules."""

import pytest

from support.kettle import connection, kjb, tags

OUTPUT = ("TextFileOutput <separator>;</separator><header>N</header><format>UNIX</format>"
          "<file><name>out</name><extention>txt</extention></file>")
ON = "<connection>db</connection>"


def read(sql):
    return f"TableInput {ON}<sql>{sql}</sql>"


def key(column, field, condition="="):
    return tags(key=tags(field=column, name=field, condition=condition))


@pytest.fixture
def pan(samovar):
    def run(definition, *steps, status=0):
        samovar.write("chain.ktr", chain(definition, steps))
        result = samovar.run("pan", "-file=chain.ktr", status=status)
        return result.stderr if status else steps[-1] == OUTPUT and samovar.read("out.txt").split()
    return run


def chain(definition, steps):
    hops = "".join(tags(hop=f"<from>s{i}</from><to>s{i + 1}</to>") for i in range(len(steps) - 1))
    body = "".join(tags(step=tags(name=f"s{i}", type=step.split()[0]) + step.split(" ", 1)[1])
                   for i, step in enumerate(steps))
    return tags(transformation=tags(info=tags(name="chain")) + definition + tags(order=hops) + body)


def test_values_are_written_as_kettle_binds_them(server, pan):
    server.sql("create table t (flag char(1), blank varchar(5), half int, day date)")
    pan(connection(server),
        read("select 1 as n, '' as blank, 2.5 as half, timestamp '2024-01-02 03:04:05' as day"),
        "SelectValues <fields><meta><name>n</name><rename>flag</rename><type>Boolean</type></meta>"
        "</fields>", f"TableOutput {ON}<table>T</table>" if server.kind == "postgres"
        else f"TableOutput {ON}<table>`t`</table>")
    assert server.sql("select * from t") == [("Y", None, "3", "2024-01-02")]


@pytest.mark.parametrize("steps", [[read("select 1 as n"), OUTPUT],
                                   [f"ExecSQL {ON}<sql>create table t (n int)</sql>", OUTPUT]])
def test_a_database_that_cannot_be_opened_is_a_failure_to_start(server, pan, steps):
    assert "cannot open" in pan(connection(server, database="missing"), *steps, status=3)
    pan(connection(server), read("select n from missing"), OUTPUT, status=1)


def test_sql_that_runs_once_comes_before_every_step(server, pan):
    assert pan(connection(server), f"ExecSQL {ON}<sql>create table t (n int); begin; insert into t "
               "values (4); commit</sql>", read("select n from t"), OUTPUT) == ["4"]


def test_join_lookup_and_statements_for_each_row(server, pan):
    server.sql("create table t (low int, high int, s varchar(9)); create table log (s varchar(20));"
               "insert into t values (1, 5, 'small'), (6, 9, 'o''k')")
    assert pan(connection(server), read("select 2 as n union all select 7 union all select 20"),
               f"DBLookup {ON}<lookup><table>t</table>{key('low', 'n', '&lt;=')}"
               f"{key('high', 'n', '&gt;=')}<value><name>s</name><default>none</default>"
               "<type>String</type></value></lookup>",
               f"ExecSQL {ON}<execute_each_row>Y</execute_each_row><sql>insert into log values "
               "('?:?')</sql><arguments><argument><name>n</name></argument><argument><name>s</name>"
               "</argument></arguments>",
               f"DBJoin {ON}<sql>select count(*) as seen from log where 0 &lt; ?</sql>"
               "<parameter><field><name>n</name></field></parameter>",
               OUTPUT) == ["2;small;1", "7;o'k;2", "20;none;3"]
    assert sorted(server.sql("select s from log")) == [("20:none",), ("2:small",), ("7:o'k",)]


def test_synchronize_update_and_delete(server, pan):
    server.sql("create table t (k int, v int); insert into t values (1, 1), (2, 2), (3, 3), (4, 4)")
    target = f"<lookup><table>t</table>{key('k', 'k')}"
    value = "<value><name>v</name><rename>v</rename></value>"
    pan(connection(server),
        read("select 1 as k, 10 as v, 'changed' as op union all select 2, 0, 'deleted' union all "
             "select 5, 5, 'new' union all select 3, 0, 'identical'"),
        f"SynchronizeAfterMerge {ON}{target}<value><name>k</name></value>{value}</lookup>"
        + tags(operation_order_field="op", order_insert="new", order_update="changed",
               order_delete="deleted"))
    update = f"Update {ON}{target}{value}</lookup>"
    rows = read("select 3 as k, 30 as v union all select 9, 90")
    assert "no row with k = 9" in pan(connection(server), rows, update, status=1)
    assert pan(connection(server), rows,
               update + tags(error_ignored="Y", ignore_flag_field="found"), OUTPUT) == [
        "3;30;Y", "9;90;N"]
    pan(connection(server), read("select 4 as k"), f"Delete {ON}{target}</lookup>")
    assert server.sql("select * from t order by k") == [("1", "10"), ("3", "30"), ("5", "5")]


def test_truncating_restarts_the_ids_of_mysql(mysql, pan):
    mysql.sql("create table t (id int auto_increment primary key, v int);"
              "insert into t values (9, 9)")
    pan(connection(mysql), read("select 5 as v union all select 6"),
        f"TableOutput {ON}<table>t</table><truncate>Y</truncate>")
    assert mysql.sql("select * from t") == [("1", "5"), ("2", "6")]


def test_a_query_may_have_effects(server, pan):
    server.sql("create table t (n int);" + {
        "mysql": "\ndelimiter //\ncreate procedure p() "
                 "begin insert into t values (1); select 8 as n; end//",
        "postgres": "create function p() returns int language sql "
                    "as 'insert into t values (1); select 8'",
    }[server.kind])
    sql = {"mysql": "call p()", "postgres": "select p()"}[server.kind]
    assert pan(connection(server), read(sql), OUTPUT) == ["8"]
    assert server.sql("select * from t") == [("1",)]


def test_other_steps(postgres, pan):
    postgres.sql("create table t (n int, day date); create sequence ids start 7")
    assert pan(connection(postgres),
               f"GetTableNames {ON}" + tags(tablenamefieldname="name", includeTable="Y"),
               f"TableExists {ON}" + tags(tablenamefield="name", resultfieldname="a"),
               f"ColumnExists {ON}"
               + tags(tablename="t", columnnamefield="name", resultfieldname="b"),
               f"Sequence {ON}" + tags(valuename="n", use_database="Y", seqname="ids"),
               f"DBProc {ON}<procedure>abs</procedure><lookup><arg><name>n</name><direction>IN"
               "</direction></arg></lookup><result><name>r</name><type>Integer</type></result>",
               f"PGBulkLoader {ON}<table>t</table>"
               + tags(mapping=tags(stream_name="n", field_name="r")),
               OUTPUT) == ["t;Y;N;7;7"]
    assert postgres.sql("select n from t") == [("7",)]
    assert pan(connection(postgres), read("select 'select n + 1 from t' as q"),
               f"DynamicSQLRow {ON}" + tags(sql="select 1 as m", sql_fieldname="q"),
               f"ExecSQLRow {ON}" + tags(sql_field="q", read_field="rows"),
               "SelectValues <fields><remove><name>q</name></remove></fields>", OUTPUT) == ["8;1"]


def test_a_time_that_the_local_zone_skips_is_copied_as_it_is(server, pan, samovar):
    kind = {"mysql": "datetime", "postgres": "timestamp"}[server.kind]
    server.sql(f"create table a (t {kind}); create table b (t {kind});"
               "insert into a values ('2025-03-30 02:30:00')")
    samovar.env["TZ"] = "Europe/Berlin"
    pan(connection(server), read("select t from a"), f"TableOutput {ON}<table>b</table>")
    assert server.sql("select t from b") == [("2025-03-30 02:30:00",)]


def test_where_connections_are_found(server, pan, samovar):
    parts, nowhere = server.parts, connection(server, database="absent")
    samovar.env["KETTLE_HOME"] = str(samovar.folder)
    jdbc = f"jdbc:{parts.scheme}://{parts.hostname}:{parts.port}/{server.name}"
    steps = read("select 1 as n"), OUTPUT
    assert pan(connection(server, [("CUSTOM_URL", jdbc)], type="GENERIC"), *steps) == ["1"]
    named = connection(server, access="JNDI", database="shop")
    assert "jdbc.properties" in pan(named, *steps, status=3)
    samovar.write("simple-jndi/jdbc.properties",
                  f"shop/url={jdbc}\nshop/user={parts.username}\nshop/password={parts.password}\n")
    assert pan(named, *steps) == ["1"]
    samovar.write("chain.ktr", chain(nowhere, steps))
    samovar.run("pan", "-file=chain.ktr", "--connection", f"db={server.url}")
    samovar.write(".kettle/shared.xml", tags(sharedobjects=connection(server)))
    assert pan(nowhere, *steps) == ["1"]


def test_sql_on_connecting_and_unknown_options(mysql, pan):
    assert pan(connection(mysql, [("SQL_CONNECT", "set @a = 'x'; set @b = 'y'")]),
               read("select cast(concat(@a, @b) as char) as s"), OUTPUT) == ["xy"]
    assert "padCharsWithSpace" in pan(
        connection(mysql, [("EXTRA_OPTION_MYSQL.padCharsWithSpace", "true")]), read("select 1"),
        OUTPUT, status=3)


def test_passwords_are_decoded_and_never_shown(mysql, pan, samovar):
    secret = mysql.parts.password
    hidden = int.from_bytes(secret.encode(), "big") ^ 933910847463829827159347601486730416058
    steps = read("select 1 as n"), OUTPUT
    assert pan(connection(mysql, password=f"Encrypted {hidden:x}"), *steps) == ["1"]
    converted = samovar.run("convert", "chain.ktr").stdout
    assert f":{secret}@" not in converted and f"{hidden:x}" not in converted
    samovar.write("chain.yml", converted)
    samovar.run("run", "chain.yml", env={"DB_PASSWORD": secret})
    samovar.write("chain.ktr", chain(connection(mysql, password="hunter2"), steps))
    refusal = samovar.run("pan", "-file=chain.ktr", status=None).stderr
    assert "Access denied" in refusal and "hunter2" not in refusal


def test_other_databases_become_odbc_urls(samovar):
    def url(kind, database):
        definition = tags(connection=tags(name="db", type=kind, access="Native", server="h",
                                          port=99, database=database, username="u", password="pw"))
        samovar.write("chain.ktr", chain(definition, [read("select 1"), OUTPUT]))
        return " ".join(samovar.run("convert", "chain.ktr").stdout.split())
    assert "Server=h,99;Database={d};UID={u};PWD={${env.DB_PASSWORD}}" in url("MSSQL", "d")
    assert "(HOST=h)(PORT=99))(CONNECT_DATA=(SERVICE_NAME=d))" in url("ORACLE", "/d")


def test_table_compare(server, pan, samovar):
    server.sql("create table a (k int, v varchar(5), noise int)")
    server.sql("create table b (v varchar(5), k decimal(5, 1))")
    server.sql("insert into a values (1, 'x', 1), (2, null, 2), (3, 'y', 3), (4, 'z', 4)")
    server.sql("insert into b values ('x', 1), (null, 2), ('Y', 3), ('p', 5), ('q', 6)")
    counts = ["nr_errors", "nr_records_reference", "nr_records_compare", "nr_errors_left_join",
              "nr_errors_inner_join", "nr_errors_right_join"]
    given = {"reference_schema": "", "reference_table": "a", "compare_schema": "",
             "compare_table": "b", "key_fields": "k", "exclude_fields": "noise",
             "key_description": "gone"}
    steps = [
        "DataGrid " + tags(fields="".join(tags(field=tags(name=n, type="String")) for n in given),
                           data=tags(line="".join(tags(item=v) for v in given.values()))),
        "TableCompare " + tags(reference_connection="db", compare_connection="db",
                               **{f"{name}_field": name for name in [*given, *counts]}),
        OUTPUT.replace("</file>", "<fast_dump>Y</fast_dump></file>")]
    pan(connection(server), *steps)
    assert samovar.read("out.txt") == ";a;;b;k;noise;;4;4;5;1;1;2\n"
    server.sql("insert into b values ('r', 6)")
    assert "have the same key" in pan(connection(server), *steps, status=1)


def test_job_entries(server, samovar):
    table = ON + tags(tablename="t")
    samovar.write("more.sql", "insert into t values (${N});")
    entries = [
        ("SPECIAL", tags(start="Y"), "Y"),
        ("CHECK_DB_CONNECTIONS", tags(connections=tags(connection=tags(name="db"))), "Y"),
        ("TABLE_EXISTS", table, "N"),
        ("SQL", ON + tags(sql="create table t (n int); insert into t values (1), (2)"), "Y"),
        ("TABLE_EXISTS", table, "Y"),
        ("COLUMNS_EXIST", table + tags(fields=tags(field=tags(name="n"))), "Y"),
        ("COLUMNS_EXIST", table + tags(fields=tags(field=tags(name="n"))
                                       + tags(field=tags(name="absent"))), "N"),
        ("EVAL_TABLE_CONTENT", table + tags(success_condition="rows_count_greater", limit=2), "N"),
        ("WAIT_FOR_SQL", ON + tags(is_custom_sql="Y", custom_sql="select * from t where n = 2",
                                   success_condition="rows_count_equal", rows_count_value=1,
                                   add_rows_result="Y"), "Y"),
        ("TRUNCATE_TABLES", ON + tags(fields=tags(field=tags(name="t"))), "Y"),
        ("SQL", ON + tags(sqlfromfile="T", sqlfilename="more.sql",
                          useVariableSubstitution="T"), ""),
    ]
    listed = "".join(tags(entry=tags(name=f"e{i}", type=kind, draw="Y") + settings)
                     for i, (kind, settings, _) in enumerate(entries))
    hops = "".join(tags(hop=f"<from>e{i}</from><to>e{i + 1}</to>"
                        + tags(enabled="Y", evaluation=outcome, unconditional="N" if i else "Y"))
                   for i, (_, _, outcome) in enumerate(entries[:-1]))
    parameters = tags(parameter=tags(name="N", default_value=9))
    samovar.write("job.kjb", tags(job=tags(name="job", parameters=parameters) + connection(server)
                                  + tags(entries=listed, hops=hops)))
    samovar.run("kitchen", "-file=job.kjb")
    assert server.sql("select * from t") == [("9",)]


def test_a_converted_job_keeps_its_connections_names_from_its_children(samovar):
    def sqlite(path):
        return tags(connection=tags(name="db", type="SQLITE", access="Native", database=path))
    create = ON + tags(sql="create table t (n int)")
    samovar.write("chain.ktr", chain(sqlite("child.db"), [f"ExecSQL {create}", "Dummy "]))
    job = kjb(("SQL", create), ("TRANS", tags(filename="chain.ktr")))
    samovar.write("j.kjb", job.replace("<entries>", sqlite("job.db") + "<entries>"))
    samovar.write("j.yml", samovar.run("convert", "j.kjb").stdout)
    samovar.run("run", "j.yml")
    samovar.write("t.yml", samovar.run("convert", "chain.ktr").stdout)
    samovar.run("run", "t.yml", "--connection", "db=sqlite:given.db")
    assert {path.name for path in samovar.folder.glob("*.db")} == {"job.db", "child.db", "given.db"}


def test_views_and_procedures_are_listed_after_tables(server, pan):
    server.sql("create table system_a (n int); create view a as select 1 as n;" + {
        "mysql": "create procedure listed() select 1",
        "postgres": "create function listed() returns int language sql as 'select 1'",
    }[server.kind])
    rows = pan(connection(server), f"GetTableNames {ON}" + tags(
        tablenamefieldname="name", objecttypefieldname="kind", issystemobjectfieldname="system",
        includeTable="Y", includeView="Y", includeProcedure="Y", includeSynonym="Y"), OUTPUT)
    is_mysql = server.kind == "mysql"  # where Kettle takes any name in sys... for the system's
    assert rows[:2] == [f"system_a;TABLE;{'Y' if is_mysql else 'N'}", "a;VIEW;N"]
    assert (f"{server.name}." if is_mysql else "") + "listed;PROCEDURE;N" in rows[2:]


def test_a_combination_with_two_connections_uses_the_one_that_writes(server, pan):
    server.sql("create table d (id int, v varchar(5)); insert into d values (4, 'a')")
    lookup = "ConcurrentSafeCombinationLookup " + tags(
        connectionRead="replica", connectionWrite="db", table="d",
        fields=tags(key=tags(name="v", lookup="v"))
        + tags(**{"return": tags(name="id", creation_method="tablemax")}))
    source = read("select 'a' as v union all select 'b'")
    assert pan(connection(server), source, lookup, OUTPUT) == ["a;4", "b;5"]
    server.sql("create table e (v varchar(5), note varchar(5) default 'new'); "
               "insert into e values ('a', 'old')")
    keyless = "ConcurrentSafeCombinationLookup " + tags(
        connectionWrite="db", table="e", fields=tags(key=tags(name="v", lookup="v")))
    twice = read("select 'a' as v union all select 'b' union all select 'b'")
    assert pan(connection(server), twice, keyless, OUTPUT) == ["a", "b", "b"]
    assert server.sql("select * from e order by 1") == [("a", "old"), ("b", "new")]


def test_a_file_of_inserts_loads_the_same_rows(server, pan, samovar):
    server.sql("create table t (n int, v varchar(9), day date)")
    lines = tags(line="<item>1</item><item>a'b\\</item><item>29.02.2024</item>") + tags(
        line="<item>-2</item><item/><item/>")
    source = "DataGrid " + tags(data=lines, fields="".join(
        tags(field=tags(name=name, type=kind, format=mask)) for name, kind, mask in
        [("n", "Integer", ""), ("v", "String", ""), ("day", "Date", "dd.MM.yyyy")]))
    pan(connection(server), source, f"SQLFileOutput {ON}" + tags(
        table="t", dateformat="yyyy-MM-dd", StartNewLine="Y", file=tags(name="t", extention="sql")))
    script = samovar.read("t.sql")
    assert script.endswith("');\nINSERT INTO t(n, v, day) VALUES (-2,null,null);\n")
    server.sql(script)
    assert server.sql("select n, length(v), day from t order by 1") == [
        ("-2", None, None), ("1", "4", "2024-02-29")]
