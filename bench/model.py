"""What a module under workloads/ declares."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field


class Failure(Exception):
    """A program failed or gave the wrong rows."""


def progress(message: str) -> None:
    print(message, file=sys.stderr)


@dataclass(frozen=True)
class Contender:
    """One way to do a workload.

    Commands run, with no shell, in a new folder that holds the inputs and all of jobs/ and peers/.
    `samovar`, `duckdb` and the peers' `python` are on the path, and $NAME is expanded.
    """

    name: str
    command: str
    # DuckDB queries that read what the command wrote, with formatting and surrogate keys left
    # out. Each must give the same rows, in any order, as the first peer's query in its place.
    results: Sequence[str]
    before: str = ""  # untimed, before each run: to reset a database, say
    after: str = ""  # untimed, before the results are read: to export a table, say
    goal_ms: float | None = None  # in place of the workload's
    sql: str = ""  # in place of the command: untimed DuckDB statements that make the right answer


@dataclass(frozen=True)
class Workload:
    generator: str  # a key of generate.WRITERS
    inputs: Sequence[str]  # which of its files are read
    peers: Sequence[Contender]  # the first is the reference, for both rows and time
    samovar: Sequence[Contender]
    goal_speedup: float | None = None
    goal_ms: float | None = None
    goal_mb: float | None = None
    repeat: int = 1  # multiplies --runs, where one run is too short to time well
    # Starts any servers for as long as the workload runs, and gives the commands' extra variables.
    services: Callable[[], AbstractContextManager[Mapping[str, str]]] = lambda: nullcontext({})
    needs: str = ""  # a mode of scripts/setup.sh; until that has been run, it is left out
    files: Mapping[str, str] = field(default_factory=dict)  # more for each folder, by name
    setup_sql: str = ""  # untimed DuckDB statements that make each folder's warehouse


def duckdb(script: str, results: Sequence[str], database: str = "") -> Contender:
    return Contender("DuckDB", f"duckdb -no-init -bail -f {script} {database}", results)


def clickhouse(script: str, results: Sequence[str]) -> Contender:
    return Contender("ClickHouse", f"python clickhouse.py {script}", results)


def csv_rows(columns: str, path: str = "out.csv") -> str:
    """A query for a CSV file's typed values, by position. NULL and empty text stay apart."""
    return (
        f"FROM read_csv('{path}', auto_detect = false, header = true, quote = '\"', "
        f"escape = '\"', allow_quoted_nulls = false, columns = {{{columns}}})"
    )
