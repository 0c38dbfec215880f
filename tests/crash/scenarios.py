"""What the crash tests run. Each scenario loads `before` to make the old state, then adds the files
of `after`; the command is then to take the target to the new state, whose sizes `rows` gives."""

from dataclasses import dataclass, field

EVERY = ("duckdb", "mysql", "postgres", "sqlite")


@dataclass
class Scenario:
    name: str
    on: tuple
    pipeline: str
    rows: dict  # of tables, and lines of files
    before: dict = field(default_factory=lambda: FIRST)
    after: dict = field(default_factory=lambda: SECOND)
    command: tuple = ("run", "job.yml")
    source: tuple = ()  # SQL for source.sqlite, before and after
    env: dict = field(default_factory=dict)
    loose_on_mysql: bool = False  # until the next run, tables may be missing or of either state


READ = "- {read: in/*.csv, columns: {id: int}}\n"
READ_ONCE = "- {read: in/*.csv, columns: {id: int, name: text}, history: state/history.yml}\n"
CHANGES = """- {read_changes: t, connection: 'sqlite:source.sqlite', target: '${env.URL}',
   incremental: id, overlap: 0, watermark_name: export}
"""
SOURCE = ("create table t (id integer primary key, name text); "
          "insert into t values (1, 'Ada'), (2, 'Bob'), (3, 'Cy')",
          "update t set name = 'Cyd' where id = 3; delete from t where id = 1; "
          "insert into t values (4, 'Di'), (5, 'Eve')")
STAR = """- {read: in/*.csv, columns: {id: int, day: date}}
- star: fact_sale
  connection: ${env.URL}
  key: id
  as_of: day
  dimensions: {dim_buyer: {key: buyer, columns: city}}
"""
SALES = {"in/1.csv": "id,day,buyer,city\n1,2024-01-01,Ada,Oslo\n2,2024-01-01,Bob,Rome\n"}
MORE_SALES = {"in/2.csv": "id,day,buyer,city\n3,2024-02-01,Ada,Bern\n4,2024-02-01,Cy,Oslo\n"}
DEFINITIONS = """create stage s url = 'file://in/' file_format = (type = csv skip_header = 1);
create table t (id int, name text);
"""
FIRST = {"in/1.csv": "id,name\n1,Ada\n2,Bob\n"}
SECOND = {"in/2.csv": "id,name\n3,Cy\n4,Di\n5,Eve\n"}
NESTED = {"in/1.json": '{"id": 1, "tags": ["a", "b"]}\n'}
MORE_NESTED = {"in/2.json": '{"id": 2, "tags": ["c"]}\n'}
LOAD = ("load", "in/*.json", "--table", "t", "--to", "$URL")


def table(name, mode="append"):
    return f"- {{write_table: {name}, connection: '${{env.URL}}', mode: {mode}}}\n"


def write(name, append=False):
    return f"- {{write: out/{name}, append: {str(append).lower()}}}\n"


def copy(name, statement):
    return Scenario(name, ("duckdb",), "", {"T": 5}, {**FIRST, "job.sql": DEFINITIONS + statement},
                    {**SECOND, "job.sql": statement},
                    command=("sql", "job.sql", "--warehouse", "db/test.duckdb"))


SCENARIOS = [
    Scenario("files", ("files",), READ + write("a.csv") + write("sub/b.jsonl"),
             {"out/a.csv": 6, "out/sub/b.jsonl": 5}),
    Scenario("new folders", ("files",), READ + write("x/y/a.csv"), {"out/x/y/a.csv": 4}, before={}),
    Scenario("append", ("files",), READ + write("a.csv", True), {"out/a.csv": 8}),
    Scenario("appends and a file", ("files",),
             READ + write("a.csv", True) + write("b.csv") + write("sub/c.jsonl", True),
             {"out/a.csv": 8, "out/b.csv": 6, "out/sub/c.jsonl": 7}),
    Scenario("history and files", ("files",), READ_ONCE + write("a.csv", True) + write("b.csv"),
             {"out/a.csv": 6, "out/b.csv": 4}),
    Scenario("history and a bookmark", ("files",),
             READ_ONCE + write("a.csv", True) + "- {bookmark: state/last.yml, columns: id}\n",
             {"out/a.csv": 4}, before={}),
    Scenario("spill", ("files",), READ + "- sort: name\n" + write("a.csv"), {"out/a.csv": 6},
             env={"SAMOVAR_FORCE_SPILL": "1", "SAMOVAR_BLOCK_SIZE": "1"}),
    Scenario("parquet", ("files",), READ + "- write: out/a.parquet\n", {}),
    Scenario("star", EVERY, STAR, {"fact_sale": 4, "dim_buyer": 4}, SALES, MORE_SALES),
    Scenario("first star", ("duckdb", "mysql"), STAR, {"fact_sale": 2, "dim_buyer": 2}, {}, SALES),
    Scenario("sync", EVERY, "", {"t": 4}, {}, {}, source=SOURCE,
             command=("sync", "--from", "sqlite:source.sqlite", "--to", "$URL", "--delete")),
    copy("copy", "copy into t from @s"),
    copy("copy and purge", "copy into t from @s purge = true"),
    Scenario("replace", ("mysql", "postgres"), READ + table("t", "replace"), {"t": 5}),
    Scenario("load afresh", ("mysql",), "", {"t": 2, "t__tags": 3}, NESTED, MORE_NESTED,
             command=LOAD + ("--replace",), loose_on_mysql=True),
    Scenario("history, a table and a file", EVERY, READ_ONCE + table("t") + write("a.csv", True),
             {"t": 5, "out/a.csv": 6}),
    Scenario("watermark and a file", ("duckdb", "postgres"), CHANGES + write("a.csv"),
             {"out/a.csv": 4}, {}, {}, source=SOURCE),
    Scenario("table and a file", ("postgres", "sqlite"),
             READ + table("t", "truncate") + write("a.csv"), {"t": 5, "out/a.csv": 6}),
]
