"""The DuckDB library that the build installs, for writing inputs and checking outputs.

It is never timed: the peer is DuckDB's own command.
"""

import ctypes
from contextlib import ExitStack, chdir
from ctypes import byref, c_char_p, c_uint64, c_void_p
from functools import cache
from pathlib import Path

from bench.model import Failure

LIBRARY = Path(__file__).resolve().parents[1] / ".deps/duckdb/libduckdb.so"
Result = c_uint64 * 6  # the size of duckdb_result


@cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(LIBRARY))
    loaded.duckdb_result_error.restype = c_char_p
    loaded.duckdb_value_varchar.restype = c_void_p
    return loaded


def cell(result: object, column: int, row: int) -> str:
    text = c_void_p(library().duckdb_value_varchar(result, c_uint64(column), c_uint64(row)))
    value = ctypes.string_at(text).decode() if text else "NULL"
    library().duckdb_free(text)
    return value


def run(statements: str, folder: Path, database: str = "") -> str:
    """Gives the last statement's rows as lines. Paths, the database's too, start at the folder."""
    api, handle, connection, result = library(), c_void_p(), c_void_p(), byref(Result())
    with chdir(folder), ExitStack() as stack:
        if api.duckdb_open(database.encode(), byref(handle)):
            raise Failure(f"DuckDB cannot open {folder / database}")
        stack.callback(api.duckdb_close, byref(handle))
        api.duckdb_connect(handle, byref(connection))
        stack.callback(api.duckdb_disconnect, byref(connection))
        stack.callback(api.duckdb_destroy_result, result)
        script = f"SET autoinstall_known_extensions = false; {statements}"
        if api.duckdb_query(connection, script.encode(), result):
            raise Failure(api.duckdb_result_error(result).decode(errors="replace")[:2000])
        columns = range(api.duckdb_column_count(result))
        lines = [",".join(cell(result, column, row) for column in columns)
                 for row in range(api.duckdb_row_count(result))]
    return "\n".join(lines)
