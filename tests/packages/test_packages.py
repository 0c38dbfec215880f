"""The packages of the release build, unpacked and used. prove.sh installs them in a bare Debian."""

import json
import re
import shutil
from pathlib import Path

from support.runner import ROOT

QUICKLY = {"COMPRESSION_LEVEL": "1", "DEB_MAINTAINER": "Tests <tests@example.com>"}
INSTALLED = """bin/samovar bin/pan.sh bin/kitchen.sh lib/samovar/libduckdb.so
    share/bash-completion/completions/samovar share/fish/vendor_completions.d/samovar.fish
    share/doc/samovar/docs/install.md share/doc/samovar/NOTICES share/samovar/schema.json""".split()


def loaded_on_first_use():
    """The starts of the libraries' file names, from the source."""
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.c"))
    return set(re.findall(r'^DYNLIB_DEFINE\(\w+,\s*"([^"]+)"', sources, re.MULTILINE))


def check_tree(samovar, prefix):
    assert [name for name in INSTALLED if not (prefix / name).exists()] == []
    assert "$schema" in json.loads((prefix / "share/samovar/schema.json").read_text())
    notices = (prefix / "share/doc/samovar/NOTICES").read_text()
    direct = json.loads((ROOT / "web/package.json").read_text())["dependencies"]
    for name in [*direct, "d3-zoom", "scheduler", "DuckDB"]:
        assert re.search(rf"^======== {re.escape(name)}\s", notices, re.MULTILINE), name
    dynamic = samovar.execute(["readelf", "--dynamic", prefix / "bin/samovar"]).stdout
    assert re.findall(r"Library r\w+: \[(.*)\]", dynamic) == ["$ORIGIN/../lib/samovar"]
    dynamic = samovar.execute(["readelf", "--dynamic", ROOT / "build/samovar"]).stdout
    folders = re.search(r"Library r\w+: \[(.*)\]", dynamic)[1].split(":")
    assert all(folder.startswith("/") for folder in folders)  # an empty one is the current folder


def run_main_job(samovar, prefix):
    """The checkout is hidden where the system lets a user have a mount namespace."""
    given = shutil.copytree(ROOT / "tests/packages", samovar.folder / "given")
    hidden = ["unshare", "--map-root-user", "--mount",
              "sh", "-c", 'mount -t tmpfs none "$ROOT" && exec "$@"', "-"]
    can_hide = samovar.execute([*hidden, "true"], status=None).status == 0
    samovar.execute([*(hidden if can_hide else []), given / "main_job.sh", prefix])


def test_make_install_stages_under_destdir(samovar):
    stage = samovar.folder / "my stage"
    # The build is done, and `all` would start it again if a source had been touched since.
    samovar.execute(["make", "-C", ROOT, "--assume-old=all", "install", "PREFIX=/opt/my etl",
                     f"DESTDIR={stage}"])
    prefix = stage / "opt/my etl"
    check_tree(samovar, prefix)
    (samovar.folder / "link").symlink_to(prefix / "bin/samovar")
    assert samovar.execute(["./link", "query", "select 6 * 7 as n", "--format", "csv"]).stdout == (
        "n\n42\n")
    shutil.rmtree(stage)


def test_deb(samovar):
    deb = samovar.execute([ROOT / "packaging/deb.sh", "."], env=QUICKLY).stdout.strip()
    samovar.execute(["dpkg-deb", "--extract", deb, "unpacked"])
    check_tree(samovar, samovar.folder / "unpacked/usr")
    run_main_job(samovar, samovar.folder / "unpacked/usr")

    version = samovar.execute(["dpkg-deb", "--field", deb, "Version"]).stdout
    assert samovar.run("--version").stdout == f"samovar {version}"
    fields = samovar.execute(["dpkg-deb", "--field", deb, "Depends", "Recommends"]).stdout
    files = samovar.execute(["dpkg-query", "--listfiles", *re.findall(r" (lib[^\s,]+)", fields)])
    for name in loaded_on_first_use() - {"libduckdb.so"}:
        assert f"/{name}" in files.stdout
    shutil.rmtree(samovar.folder / "unpacked")


def test_tarball_also_reaches_mysql_and_postgres(samovar, mysql, postgres):
    tarball = samovar.execute([ROOT / "packaging/tarball.sh", "."], env=QUICKLY).stdout.strip()
    samovar.execute(["tar", "-xf", tarball])
    prefix = Path(tarball.removesuffix(".tar.gz")).rename(samovar.folder / "my tools")
    check_tree(samovar, prefix)
    run_main_job(samovar, prefix)

    # Every library is loaded from the tarball, or is part of glibc.
    carried = [path.name for path in (prefix / "lib/samovar").glob("*.so*")]
    assert all(any(file.startswith(name) for file in carried) for name in loaded_on_first_use())
    glibc = samovar.execute(["dpkg-query", "--listfiles", "libc6"]).stdout
    for url, preloaded in [(mysql.url, []), (postgres.url, []), ("sqlite:empty.db", carried)]:
        samovar.write("empty.db", "")
        result = samovar.execute(
            [prefix / "bin/samovar", "query", "select 6 * 7 as n", "--on", url, "--format", "csv"],
            # SASL loads whatever plugins the system has, and needs none.
            env={"LD_DEBUG": "libs", "LD_PRELOAD": " ".join(preloaded), "SASL_PATH": "/none"})
        assert result.stdout == "n\n42\n"
        loaded = [Path(path) for path in re.findall(r"calling init: (.+)", result.stderr)]
        assert len(loaded) > len(preloaded)
        assert [path for path in loaded
                if prefix not in path.parents and f"/{path.name}\n" not in glibc] == []
    shutil.rmtree(prefix)
