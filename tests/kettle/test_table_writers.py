"""Steps that keep tables up to date, and the bulk loaders. Expected rows follow Kettle 9's source,
and that of Kaltura's plugin for its lookup."""

import pytest

from support.kettle import connection, fields, kjb, ktr, output, tags


@pytest.fixture
def load(server, samovar):
    """Sends rows of (k, v) through the step, and gives those that come out."""
    def run_step(kind, settings, *rows):
        lines = "".join(tags(line=tags(item=k) + tags(item=v)) for k, v in rows)
        columns = fields({"name": "k", "type": "String"}, {"name": "v", "type": "String"})
        step = kind, tags(connection="db") + settings
        samovar.write("t.ktr", ktr(("DataGrid", tags(fields=columns, data=lines)), step, output(),
                                   extra=connection(server)))
        samovar.run("pan", "-file=t.ktr")
        return samovar.read("out.txt").replace(" ", "").split()
    return run_step


def test_insert_or_update(server, load):
    server.sql("create table t (k varchar(5), v varchar(5)); insert into t values ('a', 'old')")
    values = fields({"name": "k", "rename": "k", "update": "N"},
                    {"name": "v", "rename": "v", "update": "Y"}, tag="value")
    lookup = tags(table="t", key=tags(name="k", field="k", condition="=")) + values
    load("InsertUpdate", tags(lookup=lookup), ("a", "new"), ("b", "one"), ("b", "two"))
    assert server.sql("select * from t order by 1") == [("a", "new"), ("b", "two")]


def test_a_changed_member_gets_a_new_version(server, load):
    time = "datetime" if server.kind == "mysql" else "timestamp"
    server.sql(f"create table d (id int, version int, since {time}, until {time}, k varchar(5), "
               "v varchar(5))")
    settings = tags(table="d", update="Y", fields=tags(
        key=tags(name="k", lookup="k"), date=tags(**{"from": "since", "to": "until"}),
        field=tags(name="v", lookup="v", update="Insert"),
        **{"return": tags(name="id", creation_method="tablemax", version="version")}))
    assert load("DimensionLookup", settings, ("a", "x"), ("a", "x")) == ["a;x;1", "a;x;1"]
    assert load("DimensionLookup", settings, ("a", "y")) == ["a;y;2"]
    assert server.sql("select id, version, v from d order by 1") == [
        ("0", "1", None), ("1", "1", "x"), ("2", "2", "y")]


def test_a_combination_replaces_its_fields(server, load):
    server.sql("create table d (id int, v varchar(5)); insert into d values (4, 'x')")
    settings = tags(table="d", replace="Y", fields=tags(
        key=tags(name="v", lookup="v"), **{"return": tags(name="id", creation_method="tablemax")}))
    assert load("CombinationLookup", settings, ("a", "y"), ("b", "x"), ("c", "y")) == [
        "a;5", "b;4", "c;5"]


def test_a_combination_without_a_key_finds_null(server, load):
    server.sql("create table d (v varchar(5), w varchar(5))")
    settings = tags(table="d", fields=fields({"name": "v", "lookup": "v"},
                                             {"name": "v", "lookup": "w"}, tag="key"))
    for _ in range(2):
        assert load("ConcurrentSafeCombinationLookup", settings, ("a", ""), ("b", "")) == [
            "a;", "b;"]
    assert server.sql("select * from d") == [(None, None)]


@pytest.mark.parametrize("kind, settings, kept", [
    ("MySQLBulkLoader", "", [("old",)]), ("OraBulkLoader", tags(load_action="APPEND"), [("old",)]),
    ("OraBulkLoader", tags(load_action="TRUNCATE"), [])])
def test_bulk_loaders(server, load, kind, settings, kept):
    server.sql("create table t (s varchar(5)); insert into t values ('old')")
    mapping = tags(table="t", mapping=tags(stream_name="s", field_name="v"))
    assert load(kind, settings + mapping, ("a", 'x"\\y')) == ['a;x"\\y']
    backslash = "char(92)" if server.kind == "mysql" else "chr(92)"
    assert server.sql(f"select replace(s, {backslash}, '/') from t order by 1") == [
        *kept, ('x"/y',)]


def test_the_oracle_loader_spares_a_table_that_it_should_not_load(server, samovar, load):
    server.sql("create table t (s varchar(5)); insert into t values ('old')")
    mapping = tags(table="t", mapping=tags(stream_name="s", field_name="v"))
    assert load("OraBulkLoader", tags(load_action="TRUNCATE") + mapping) == []
    with pytest.raises(pytest.fail.Exception, match="must be empty"):
        load("OraBulkLoader", tags(load_action="INSERT") + mapping, ("a", "new"))
    assert server.sql("select * from t") == [("old",)]
    server.sql("delete from t")
    load("OraBulkLoader", tags(load_action="INSERT") + mapping, ("a", "new"))
    assert server.sql("select * from t") == [("new",)]


def test_the_oracle_loader_masks_only_dates(postgres, samovar):
    postgres.sql("create table t (d timestamp, t timestamp, s text, n int)")
    time, mask = "2024-01-31 10:20:30", "yyyy-MM-dd HH:mm:ss"
    columns = fields({"name": "d", "type": "Date", "format": mask},
                     {"name": "t", "type": "Timestamp", "format": mask},
                     {"name": "s", "type": "String"}, {"name": "n", "type": "Integer"})
    line = "".join(tags(item=value) for value in [time, time, "text", 7])
    masks = fields(*({"stream_name": name, "date_mask": "DATE"} for name in "dtsn"), tag="mapping")
    samovar.write("t.ktr", ktr(("DataGrid", tags(fields=columns, data=tags(line=line))),
                               ("OraBulkLoader", tags(connection="db", table="t") + masks),
                               extra=connection(postgres)))
    samovar.run("pan", "-file=t.ktr")
    assert postgres.sql("select * from t") == [("2024-01-31 00:00:00", time, "text", "7")]


def test_truncated_tables_may_have_awkward_names(server, samovar):
    quote = "`" if server.kind == "mysql" else '"'
    names = [quote + name + quote for name in ["order", "two words", "plain"]]
    for name in names:
        server.sql(f"create table {name} (n int); insert into {name} values (1)")

    def truncate(*tables, status=0):
        entry = "TRUNCATE_TABLES", tags(connection="db",
                                        fields=fields(*({"name": name} for name in tables)))
        job = kjb(entry, params={"T": "two words"})
        samovar.write("j.kjb", job.replace("<entries>", connection(server) + "<entries>"))
        samovar.run("kitchen", "-file=j.kjb", status=status)
        return [len(server.sql(f"select * from {name}")) for name in names]
    assert truncate() == truncate("order", "absent", status=1) == [1, 1, 1]
    assert truncate("order", "", "${T}", names[2]) == [0, 0, 0]
