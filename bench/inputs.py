"""How the cases' inputs are declared, written by DuckDB, cached and read."""

import fcntl
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench import duck
from bench.model import progress

LINES = "(FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER '\x01')"


@dataclass(frozen=True)
class Input:
    """A file whose rows come from `select`, in which i counts from 0 and $rows is the size.

    There, #N(LIMIT) is the Nth random number of the row, from 0 up to LIMIT.
    """

    file: str
    columns: str  # as in our YAML, without the braces
    select: str
    count: str = "$rows"
    options: str = ""  # of DuckDB's COPY
    line: str = ""  # for formats that DuckDB cannot write: a row's text, from its columns
    finish: Callable[[Path, Path], None] | None = None  # makes the file from what DuckDB wrote
    ours: str = ""  # our step, where the file's ending is not enough
    theirs: str = ""  # likewise, DuckDB's table function

    @property
    def name(self) -> str:
        return self.file.partition(".")[0]

    def types(self) -> dict[str, str]:
        pairs = (column.split(": ") for column in self.columns.split(", "))
        return {name: "bigint" if kind == "int" else kind for name, kind in pairs}

    def query(self, rows: int, seed: int) -> str:
        select = re.sub(r"#(\d+)\(([^()]*)\)",
                        rf"(hash({seed << 44} + i * 1024 + \1) % (\2)::UBIGINT)::BIGINT",
                        self.select)
        casts = ", ".join(f'"{name}"::{kind} AS "{name}"' for name, kind in self.types().items())
        names = ", ".join(f'"{name}"' for name in self.types())
        query = f"SELECT {casts} FROM (SELECT {select} FROM range({self.count}) r(i)) t({names})"
        return query.replace("$rows", str(rows))

    def step(self) -> str:
        step = self.ours
        if not step:
            kind = self.file.split(".")[1].replace("jsonl", "json")
            step = f"read_{kind}: {self.file}" + "\ncolumns: {$columns}" * (kind != "parquet")
        return f"{step.replace('$columns', self.columns)}\nname: {self.name}"

    def relation(self, rows: int, seed: int) -> str:
        """How DuckDB reads it, with declared types; if it cannot, the rows that it was made of."""
        columns = ", ".join(f"'{name}': '{kind}'" for name, kind in self.types().items())
        readers = {
            "csv": f"read_csv('{self.file}', auto_detect = false, header = true, quote = '\"', "
                   f"escape = '\"', columns = {{{columns}}})",
            "jsonl": f"read_ndjson('{self.file}', columns = {{{columns}}})",
            "json": f"read_json('{self.file}', format = 'array', columns = {{{columns}}})",
            "parquet": f"read_parquet('{self.file}')",
        }
        ending = self.file.partition(".")[2].removesuffix(".gz").removesuffix(".zst")
        reader = self.theirs or readers.get(ending, f"({self.query(rows, seed)})")
        return f"{reader} {self.name}"

    def ensure(self, folder: Path, rows: int, seed: int) -> None:
        """Writes the file, unless the folder holds it. Several processes may share the folder."""
        query, target = self.query(rows, seed), folder / self.file
        draft = folder / f"draft-{self.file}" if self.finish else target
        if self.line:
            query = f"SELECT {self.line} FROM ({query})"
        statement = f"COPY ({query}) TO '{draft.name}' {LINES if self.line else self.options}"
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / f".{self.file}.stamp").open("a+") as stamp:
            fcntl.flock(stamp, fcntl.LOCK_EX)
            stamp.seek(0)
            if stamp.read() == statement and target.exists():
                return
            stamp.truncate(0)
            if rows > 100_000:
                progress(f"writing {target}")
            duck.run(statement, folder)
            if self.finish:
                shutil.rmtree(target, ignore_errors=True)
                self.finish(draft, target)
                draft.unlink()
            stamp.write(statement)
