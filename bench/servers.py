"""Scratch database servers for the workloads that need them."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

SCRIPT = Path(__file__).resolve().parents[1] / "scripts/servers.sh"


@contextmanager
def server(kind: str) -> Iterator[str]:
    """Gives the URL of a new server of a kind that servers.sh knows."""
    with tempfile.TemporaryDirectory() as top:
        os.chmod(top, 0o711)  # under root, PostgreSQL runs as nobody
        try:
            yield subprocess.check_output([SCRIPT, "start", kind, f"{top}/db"], text=True).strip()
        finally:
            subprocess.call([SCRIPT, "stop", f"{top}/db"])


def mariadb_variables(url: str) -> dict[str, str]:
    parts = urlsplit(url)
    return {
        "MYSQL_URL": url, "MYSQL_SERVER": parts._replace(path="").geturl(),
        "MYSQL_HOST": str(parts.hostname), "MYSQL_TCP_PORT": str(parts.port),
        "MYSQL_USER": str(parts.username), "MYSQL_PWD": str(parts.password),
    }


def postgresql_variables(url: str) -> dict[str, str]:
    parts = urlsplit(url)
    return {
        "POSTGRES_URL": url, "PGHOST": str(parts.hostname), "PGPORT": str(parts.port),
        "PGUSER": str(parts.username), "PGPASSWORD": str(parts.password),
        "PGDATABASE": parts.path[1:],
    }


VARIABLES: Mapping[str, Callable[[str], dict[str, str]]] = {
    "mariadb": mariadb_variables,
    "postgresql": postgresql_variables,
    # The scratch server has no users.
    "mongodb": lambda url: {"MONGO_URL": url.replace("etl:etl@", "")},
}


@contextmanager
def servers() -> Iterator[Mapping[str, str]]:
    """Gives $MYSQL_SERVER (a URL with no database), $POSTGRES_URL, and the clients' variables."""
    with server("mariadb") as mariadb, server("postgresql") as postgresql:
        yield mariadb_variables(mariadb) | postgresql_variables(postgresql)
