"""A case is a workload of any size in a few lines: its inputs, our steps and DuckDB's SQL."""

import os
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from string import Template

from bench.inputs import Input
from bench.measure import WAREHOUSE
from bench.model import Contender, Workload

OURS, ONE_THREAD, TWO_THREADS = "YAML", "one thread", "two threads"
IN_ORDER = "SELECT row_number() OVER (), * FROM $out"
CSV = ("read_csv('{}', header = true, all_varchar = true, delim = ',', quote = '\"', "
       "escape = '\"', allow_quoted_nulls = false, skip = 0, sample_size = 100)")
# By the output's ending: our step, the options of DuckDB's COPY, and how to read the file.
FORMATS = {
    "csv": ("write_csv", "", CSV),
    "csv.gz": ("write_csv", "", CSV),
    "csv.zst": ("write_csv", "", CSV),
    "jsonl": ("write_json", "(FORMAT json)", "read_json('{}')"),
    "json": ("write_json", "(FORMAT json, ARRAY true)", "read_json('{}')"),
    "parquet": ("write_parquet", "", "read_parquet('{}')"),
}


@dataclass(frozen=True)
class Case:
    """Our pipeline reads the inputs, takes the last through the steps, and writes `out`.

    In SQL, $NAME reads an input and $out the output. $rows is the size, there and in steps.
    """

    name: str
    inputs: Sequence[Input]
    steps: Sequence[str]  # each is a step's YAML, with no dash
    sql: str  # a query for the rows of `out`; with no `out`, statements on the warehouse
    out: str = "out.csv"
    results: Sequence[str] = ("FROM $out",)  # what must be equal in every contender's folder
    share: float = 1  # of the size asked for, where so many rows would be unreasonable
    timed: bool = True  # False where DuckDB cannot do the work, and `sql` only gives the answer
    reads: bool = True  # False if the steps read the inputs themselves
    writes: bool = True  # False if the steps write the output themselves
    our_out: str = ""  # our $out, if it is not `out`
    setup_sql: str = ""  # makes the warehouse that everyone starts with
    before: Sequence[str] = ()  # untimed steps, after reading the inputs
    after: Sequence[str] = ()  # untimed steps whose rows become `out`
    command: str = "samovar run case.yml"
    files: Mapping[str, str] = field(default_factory=dict)
    imports: Sequence[Contender] = ()  # the same work from other tools' files; results may be ()
    client: tuple[str, str] | None = None  # a database's own client, and its bash script
    server: str = ""  # a key of servers.VARIABLES

    def rows(self, size: int) -> int:
        return size if size <= 10 else max(10, round(size * self.share))

    def pipelines(self) -> dict[str, str]:
        reading = [source.step() for source in self.inputs]
        writing = [f"{FORMATS[self.out.partition('.')[2]][0]}: {self.out}"] if self.out else []
        main = [*reading * self.reads, *self.steps, *writing * (self.writes and not self.after)]
        files = {"case.yml": pipeline(main)}
        if self.before:
            files["before.yml"] = pipeline([*reading, *self.before])
        if self.after:
            files["after.yml"] = pipeline([*self.after, *writing])
        return files | dict(self.files)


def pipeline(steps: Sequence[str]) -> str:
    return "steps:\n" + "".join(f"  - {textwrap.indent(step, '    ')[4:]}\n" for step in steps)


def workload(case: Case, rows: int, seed: int, peers: bool, threads: bool) -> Workload:
    """Without `peers` nothing but Samovar is timed; `threads` adds runs on one and two threads."""
    names = {source.name: source.relation(rows, seed) for source in case.inputs}
    names["rows"] = str(rows)
    script = case.sql
    if case.out:
        _, options, reader = FORMATS[case.out.partition(".")[2]]
        names["out"] = reader.format(case.out)
        settings, semicolon, query = script.rpartition(";")
        script = f"{settings}{semicolon}COPY ({query}) TO '{case.out}' {options}"

    def fill(text: str, **more: str) -> str:
        return Template(text).safe_substitute(names | more)

    # DuckDB is faster when it may reorder rows. We always keep their order.
    script = fill("SET preserve_insertion_order = false;\n" * (IN_ORDER not in case.results)
                  + f"{script};\n")
    results = [fill(query) for query in case.results]
    database = WAREHOUSE if case.setup_sql or not case.out else ""
    others = [Contender("DuckDB", f"duckdb -no-init -bail -f case.sql {database}", results)
              if peers and case.timed else Contender("the answer", "", results, sql=script)]
    ours = Contender(
        OURS, case.command,
        [fill(query, out=case.our_out) for query in case.results] if case.our_out else results,
        "samovar run before.yml" * bool(case.before), "samovar run after.yml" * bool(case.after))
    files = {name: text.replace("$rows", str(rows)) for name, text in case.pipelines().items()}
    files["case.sql"] = script
    if case.client and peers:
        others.append(replace(ours, name=case.client[0], command="bash -e client.sh"))
        files["client.sh"] = case.client[1]
    samovar = [ours, *(replace(each, results=each.results or results) for each in case.imports)]
    for name, count in ((ONE_THREAD, 1), (TWO_THREADS, 2)):
        if threads and count != len(os.sched_getaffinity(0)):
            command = f"env SAMOVAR_THREADS={count} {ours.command}"
            samovar.append(replace(ours, name=name, command=command))
    return Workload("", [source.file for source in case.inputs], others, samovar, files=files,
                    setup_sql=fill(case.setup_sql))
