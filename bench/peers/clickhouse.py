"""Runs a file of SQL in chDB, which is ClickHouse's `clickhouse local` as a library."""

import ctypes
import sys
from pathlib import Path

library = ctypes.CDLL(f"{sys.prefix}/lib/libchdb.so")
library.chdb_query_cmdline.restype = ctypes.c_void_p
library.chdb_result_error.restype = ctypes.c_char_p

words = [b"clickhouse", b"--query=" + Path(sys.argv[1]).read_bytes()]
result = library.chdb_query_cmdline(len(words), (ctypes.c_char_p * len(words))(*words))
if error := library.chdb_result_error(ctypes.c_void_p(result)):
    sys.exit(error.decode())
