"""Fixtures that give a test a new, empty database. A pytest plugin: see CONTRIBUTING.md.

A server starts when a test first needs it, is shared by all workers, and stops with the session.
PYTEST_DONT_REWRITE
"""

import fcntl
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from support.runner import ROOT, fail

SCRIPT = ROOT / "scripts/servers.sh"
FOLDER_VARIABLE = "TEST_SERVERS_FOLDER"

# The fixtures that `database` stands for in turn.
EVERY_DATABASE = ["duckdb", "mysql", "postgres", "sqlite"]


def run(argv, stdin="", env=None):
    result = subprocess.run([str(arg) for arg in argv], input=stdin, capture_output=True,
                            encoding="utf-8", env={**os.environ, **(env or {})})
    if result.returncode:
        fail(f"{argv[0]} failed: {result.stderr}{stdin[:2000]}")
    return result.stdout


class Database:
    """`sql` runs a script and gives its rows as tuples of text, with None for NULL. On a server it
    uses that server's own client, so that what it shows does not depend on our drivers."""

    def __init__(self, kind, url):
        self.kind, self.url = kind, url
        self.parts = urlsplit(url)
        self.name = self.parts.path[1:]

    def sibling(self, name):
        return type(self)(self.kind, self.parts._replace(path=f"/{name}").geturl())

    def sql(self, script):
        lines = run(self.client(), script, {"MYSQL_PWD": self.parts.password or ""}).split("\n")
        return [tuple(None if cell == "NULL" else cell for cell in line.split("\t"))
                for line in lines[:-1]]


class MySql(Database):
    def client(self):
        return ["mariadb", "--no-defaults", "--protocol=tcp", "-h", self.parts.hostname,
                "-P", self.parts.port, "-u", self.parts.username, "--batch", "--raw", "-N",
                "--default-character-set=utf8mb4", "--local-infile", self.name]

    def drop(self, name):
        self.sql(f"drop database {name}")


class Postgres(Database):
    def client(self):
        return ["psql", "-XqAt", "-F", "\t", "-P", "null=NULL", "-v", "ON_ERROR_STOP=1", self.url]

    def drop(self, name):
        self.sql(f"drop database {name} with (force)")


class Embedded(Database):
    def __init__(self, kind, url, samovar):
        super().__init__(kind, url)
        self.samovar = samovar

    def sql(self, script):
        return [tuple(None if value is None else str(value) for value in row)
                for row in self.samovar.query(script, "--on", self.url)]


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        folder = tempfile.mkdtemp(prefix="samovar-servers-")
        os.chmod(folder, 0o711)  # under root, PostgreSQL runs as nobody
        os.environ[FOLDER_VARIABLE] = folder


def pytest_unconfigure(config):
    if not hasattr(config, "workerinput"):
        folder = Path(os.environ[FOLDER_VARIABLE])
        for log in folder.glob("*/setup.log"):
            subprocess.run([SCRIPT, "stop", log.parent], check=False)
        shutil.rmtree(folder)


def pytest_itemcollected(item):
    """Lets `-k mysql` find every test that uses that server."""
    item.extra_keyword_matches.update({"mysql", "postgres"} & set(item.fixturenames))


def scratch_server(kind, *options):
    """The URL and folder of this session's server of that kind."""
    folder = Path(os.environ[FOLDER_VARIABLE]) / "".join([kind, *options])
    with open(f"{folder}.url", "a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        url = record.read()
        if not url:
            url = run([SCRIPT, "start", kind, folder, *options]).strip()
            record.write(url)
    return url, folder


def mysql_kind():
    return os.environ.get("TEST_MYSQL_KIND", "mariadb")


@pytest.fixture(scope="session")
def mysql_server():
    return MySql("mysql", os.environ.get("TEST_MYSQL_URL") or scratch_server(mysql_kind())[0])


@pytest.fixture(scope="session")
def postgres_server():
    url = os.environ.get("TEST_POSTGRES_URL") or scratch_server("postgresql")[0]
    return Postgres("postgres", url)


def new_database(server, samovar, variable):
    name = f"test_{uuid.uuid4().hex[:12]}"
    server.sql(f"create database {name}")
    database = server.sibling(name)
    samovar.env[variable] = database.url
    yield database
    server.drop(name)


@pytest.fixture
def mysql(mysql_server, samovar):
    yield from new_database(mysql_server, samovar, "MYSQL_URL")


@pytest.fixture
def postgres(postgres_server, samovar):
    yield from new_database(postgres_server, samovar, "POSTGRES_URL")


@pytest.fixture
def duckdb(samovar):
    return Embedded("duckdb", f"duckdb:{samovar.folder}/test.duckdb", samovar)


@pytest.fixture
def sqlite(samovar):
    return Embedded("sqlite", f"sqlite:{samovar.folder}/test.sqlite", samovar)


@pytest.fixture
def odbc_sqlite(sqlite):
    """An SQLite file, reached through ODBC."""
    sqlite.odbc_url = f"odbc:Driver=SQLite3;Database={sqlite.url.partition(':')[2]}"
    return sqlite


@pytest.fixture
def odbc_postgres(postgres):
    """A PostgreSQL database, reached through ODBC."""
    parts = postgres.parts
    postgres.odbc_url = (f"odbc:Driver=PostgreSQL Unicode;Servername={parts.hostname};"
                         f"Port={parts.port};Database={postgres.name};UID={parts.username};"
                         f"PWD={parts.password or 'unused'}")
    return postgres


@pytest.fixture
def odbc_mysql(mysql):
    """A MariaDB database, reached through ODBC: a server of which we know nothing."""
    parts = mysql.parts
    mysql.odbc_url = (f"odbc:Driver=MariaDB Unicode;Server={parts.hostname};Port={parts.port};"
                      f"Database={mysql.name};UID={parts.username};PWD={parts.password or ''}")
    return mysql


@pytest.fixture(params=["odbc_sqlite", "odbc_postgres"])
def odbc(request):
    return request.getfixturevalue(request.param)


def use_database(request, kind):
    database = request.getfixturevalue(kind)
    request.getfixturevalue("samovar").env["DATABASE_URL"] = database.url
    return database


@pytest.fixture(params=EVERY_DATABASE)
def database(request):
    return use_database(request, request.param)


@pytest.fixture(params=["mysql", "postgres"])
def server(request):
    return use_database(request, request.param)
