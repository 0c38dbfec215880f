"""Short pipelines on tables. `run` is a fixture, for the modules that import it."""

import json

import pytest


@pytest.fixture
def run(samovar):
    """Runs steps on a database, and gives the rows of the last."""
    def run_steps(database, *steps, name="p", **options):
        plain = ("values", "filter")
        steps = [step if next(iter(step)) in plain else {**step, "connection": database.url}
                 for step in steps]
        samovar.write(f"{name}.yml", json.dumps({"steps": [*steps, {"write": f"{name}.jsonl"}]}))
        result = samovar.run("run", f"{name}.yml", **options)
        if options.get("status"):
            return result.stderr
        return [tuple(json.loads(line).values())
                for line in samovar.read(f"{name}.jsonl").splitlines()]
    return run_steps


def values(rows, **columns):
    return {"values": rows, "columns": columns}


def copy(samovar, source, target, table="t", into="copied", options="", **expect):
    samovar.write("copy.yml", f"""
steps:
  - read_table: {table}
    connection: {source.url}{options}
  - write_table: {into}
    connection: {target.url}
""")
    return samovar.run("run", "copy.yml", **expect)


def write(samovar, target, kind, values, *args, **expect):
    """Loads a file whose line N holds values[N - 2]."""
    samovar.write("in.csv", "v,n\n" + "".join(f'"{value}",1\n' for value in values))
    samovar.write("write.yml", f"""
steps:
  - read: in.csv
    columns: {{v: "{kind}"}}
  - select: [v]
  - write_table: t
    connection: {target.url}
""")
    return samovar.run("run", "write.yml", *args, **expect)
