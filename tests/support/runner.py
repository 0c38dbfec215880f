"""Runs the program under test in a folder of its own, and fails on any sanitizer report."""

import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.settings import LOCALE, SETTINGS, locale_folder

ROOT = Path(__file__).resolve().parents[2]
RELEASE_BINARY = ROOT / "build/samovar"
BINARY = Path(os.environ.get("SAMOVAR", RELEASE_BINARY)).absolute()
SHARED = Path(os.environ.get("SAMOVAR_SHARED", ROOT.parent / "shared")).absolute()
TIMEOUT_SECONDS = 180
LEAK_OPTIONS = f"print_suppressions=0:suppressions={ROOT}/tests/support/leaks.supp"


def to_bytes(content):
    return content if isinstance(content, bytes) else content.encode(errors="surrogateescape")


def to_text(content):
    return content.decode(errors="surrogateescape")


@dataclass
class Result:
    stdout: str
    stderr: str
    status: int


class Samovar:
    """Commands run in `folder` with the environment `env`, which a test may change."""

    def __init__(self, folder, scratch):
        self.folder = folder
        self.binary = BINARY
        self._scratch = scratch
        self.launcher = scratch / "bin/samovar"
        (scratch / "bin").mkdir()
        self.launcher.symlink_to(BINARY)
        (scratch / "bin/python3").symlink_to(sys.executable)
        # Reports go to files, so that no redirection or expected failure can hide one.
        reports = f"exitcode=99:log_path={scratch}/sanitizer"
        self.env = {
            **{name: value for name, value in os.environ.items() if not name.startswith("SAMOVAR")},
            **SETTINGS["default"],
            # The leak checker crashes on the thread-local storage of libraries loaded at run time.
            "ASAN_OPTIONS": f"handle_abort=1:intercept_tls_get_addr=0:{reports}",
            "LSAN_OPTIONS": LEAK_OPTIONS,
            "UBSAN_OPTIONS": f"print_stacktrace=1:{reports}",
            "TSAN_OPTIONS": f"suppressions={ROOT}/tests/support/races.supp:{reports}",
            "HOME": str(scratch),
            "LC_ALL": "C.UTF-8",
            "PATH": f"{scratch}/bin:{os.environ['PATH']}",
            "ROOT": str(ROOT),
            "SAMOVAR": str(BINARY),
        }

    def use_setting(self, name, force_zone=False):
        """A hostile one gives the program and its children the Turkish locale, but not the tools
        that the test itself runs. With `force_zone`, a command's own TZ is overridden."""
        self.env.update(SETTINGS[name])
        if name == "default":
            return
        forced = [f"LOCPATH={locale_folder()}", f"LC_ALL={LOCALE}", f"LANG={LOCALE}"]
        forced += [f"TZ={self.env['TZ']}"] * force_zone
        self.launcher.unlink()
        self.launcher.write_text(
            f'#!/bin/sh\nexec env {shlex.join([*forced, str(self.binary)])} "$@"\n')
        self.launcher.chmod(0o755)

    def write(self, name, content):
        """Writes text or bytes to a file in the folder, and returns its path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(to_bytes(content))
        return path

    def read(self, name):
        return to_text((self.folder / name).read_bytes())

    def run(self, *args, **options):
        """Runs `samovar ARGS`; the options are those of `execute`."""
        return self.execute([self.binary if self.launcher.is_symlink() else self.launcher, *args],
                            **options)

    def shell(self, command, **options):
        return self.execute(["bash", "-o", "pipefail", "-c", command], **options)

    def query(self, sql, *args):
        """The rows of `samovar query SQL ARGS`, as tuples of JSON values."""
        output = self.run("query", sql, "--format", "jsonl", *args).stdout
        rows = (json.loads(line) for line in output.split("\n") if line)
        return [tuple(row.values()) for row in rows]

    def execute(self, argv, status=0, stdin="", env=None, timeout=TIMEOUT_SECONDS):
        """Runs any program and fails the test unless it exits with `status` (None: with any)."""
        argv = [str(arg) for arg in argv]
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            with subprocess.Popen(
                argv, cwd=self.folder, env={**self.env, **(env or {})},
                stdin=subprocess.PIPE, stdout=stdout, stderr=stderr, start_new_session=True,
            ) as process:
                try:
                    process.communicate(to_bytes(stdin), timeout)
                except BaseException:
                    os.killpg(process.pid, signal.SIGKILL)
                    raise
            stdout.seek(0)
            stderr.seek(0)
            result = Result(to_text(stdout.read()), to_text(stderr.read()), process.returncode)
        self.check_sanitizers()
        if status is not None and result.status != status:
            fail(f"{' '.join(argv)}\nexit status {result.status}, expected {status}\n"
                 f"{result.stdout[-4000:]}{result.stderr[-4000:]}")
        return result

    def check_sanitizers(self):
        reports = ""
        for log in sorted(self._scratch.glob("sanitizer.*")):
            reports += to_text(log.read_bytes())
            log.unlink()
        if reports:
            fail(f"sanitizer report:\n{reports}")


def fail(message):
    pytest.fail(message.encode(errors="backslashreplace").decode(), pytrace=False)
