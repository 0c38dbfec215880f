"""The databases that the crash tests look into and put back, by other means than our drivers
(but for DuckDB, which has no other client here)."""

import hashlib
import os
import shutil
import sqlite3
import subprocess
import time

from support.databases import run


class NoDatabase:
    """`tables` gives each table's sorted rows. `save` and `restore` cover what is outside the
    test's folder."""

    kind, url = "files", ""

    def tables(self):
        return {}

    def save(self):
        pass

    def restore(self):
        pass

    def close(self):
        pass


class DuckDb(NoDatabase):
    kind = "duckdb"

    def __init__(self, samovar):
        self.samovar, self.known = samovar, {}
        self.path = samovar.folder / "db/test.duckdb"
        self.url = f"duckdb:{self.path}"

    def tables(self):
        parts = sorted(self.path.parent.glob("test.duckdb*"))
        digest = hashlib.sha1(b"".join(part.read_bytes() for part in parts)).digest()
        if digest not in self.known:
            self.known[digest] = self.read() if parts else {}
        return self.known[digest]

    def read(self):
        found = self.samovar.query(
            "select schema_name, table_name from duckdb_tables()", "--on", self.url)
        tables = {name if schema == "main" else schema: [] for schema, name in found}
        names = [name for schema, name in found if schema == "main"]
        sql = " union all ".join(f"""select '{name}' a, t::varchar b from "{name}" t"""
                                 for name in names)
        for name, row in sorted(self.samovar.query(sql, "--on", self.url)) if names else []:
            tables[name].append(row)
        return tables


class Sqlite(NoDatabase):
    kind = "sqlite"

    def __init__(self, samovar, scratch):
        self.folder, self.copy = samovar.folder / "db", scratch / "sqlite"
        self.url = f"sqlite:{self.folder}/test.sqlite"

    def tables(self):
        """Of a copy, since reading plays back a journal, which is the rerun's work."""
        shutil.rmtree(self.copy, ignore_errors=True)
        shutil.copytree(self.folder, self.copy)
        db = sqlite3.connect(self.copy / "test.sqlite")
        db.execute("pragma synchronous = off")
        names = db.execute("select name from sqlite_master where type = 'table'").fetchall()
        tables = {name: sorted(map(repr, db.execute(f'select * from "{name}"')))
                  for name, in names if not name.startswith("sqlite_")}
        db.close()
        return tables


class Server(NoDatabase):
    """Keeps one client running, since starting it would take longer than the run under test."""

    def __init__(self, database):
        self.database, self.kind, self.url = database, database.kind, database.url
        self.env = {"MYSQL_PWD": database.parts.password}
        self.connect()

    def connect(self):
        argv = [str(word) for word in self.database.client()] + self.options
        self.client = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                       encoding="latin-1", env={**os.environ, **self.env})

    def ask(self, script):
        self.client.stdin.write(f"{script};\nselect 'the end';\n")
        self.client.stdin.flush()
        lines = []
        while (line := self.client.stdout.readline()) != "the end\n":
            assert line, f"the client failed on: {script}"
            lines.append(line[:-1])
        return lines

    def tables(self):
        while self.ask(self.others):  # the server may still be at work for a killed client
            time.sleep(0.002)
        return {name: sorted(self.ask(f"select * from {name}")) for name in self.ask(self.names)}

    def close(self):
        self.client.communicate()


class MySql(Server):
    options = ["--unbuffered"]
    names = """select table_name from information_schema.tables
               where table_schema = database() and table_type = 'BASE TABLE'"""
    others = ("select 1 from information_schema.processlist "
              "where db = database() and id <> connection_id()")

    def save(self):
        self.script = ""
        for name in self.ask(self.names):
            self.script += "\n".join(self.ask(f"show create table {name}")).split("\t")[1] + ";\n"
            columns = [line.split("\t")[0] for line in self.ask(f"show columns from {name}")]
            values = ", ".join(f"concat('unhex(', quote(hex(cast(`{column}` as binary))), ')')"
                               for column in columns)
            for row in self.ask(f"select concat_ws(',', {values}) from {name}"):
                self.script += f"insert into {name} values ({row});\n"

    def restore(self):
        drops = "".join(f"drop table {name};" for name in self.ask(self.names))
        self.ask(f"set foreign_key_checks = 0; {drops}\n{self.script} do 1")


class Postgres(Server):
    options = []
    names = "select tablename from pg_tables where schemaname = 'public'"
    others = ("select 1 from pg_stat_activity where datname = current_database() "
              "and pid <> pg_backend_pid() and backend_type = 'client backend'")

    def save(self):
        self.script = run(["pg_dump", self.url])

    def restore(self):
        self.ask("set client_min_messages = warning; drop schema public cascade; "
                 f"create schema public;\n{self.script}\nset search_path = public")
