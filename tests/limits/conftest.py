"""Runs the release build, since sanitizers multiply both time and memory, and measures it."""

import os
import re
from dataclasses import dataclass

import pytest

from support.runner import RELEASE_BINARY

CAP_MB = 512
# A refusal takes under a second on an idle machine. Cores that are shared run slower.
CPU_SECONDS = 3
SLOW = (r"no_end\[(?!an open quote\]|xml text direct|for \(;;\) \{|function)|longest_record|java"
        r"|ALL|columns in (json|guess)|liquid (loops|text)|sql chain|that_expands\[xl/s")


@dataclass
class Usage:
    stdout: str
    stderr: str
    cpu_seconds: float
    peak_mb: float


class Meter:
    def __init__(self, samovar, record):
        self.write, self.read, self.folder = samovar.write, samovar.read, samovar.folder
        self._samovar, self._record = samovar, record

    def run(self, *args, status=0, peak_mb=CAP_MB, cpu_seconds=CPU_SECONDS):
        """Fails the test if the run passes either bound. The kernel ends one that goes far past."""
        result = self._samovar.execute(
            ["prlimit", f"--cpu={cpu_seconds * 2}", "/usr/bin/time", "-o", ".usage",
             "-f", "%U %S %M", RELEASE_BINARY, *args], status=status, env={"SAMOVAR_THREADS": "2"})
        user, system, peak_kb = map(float, self.read(".usage").split()[-3:])
        usage = Usage(result.stdout, result.stderr, user + system, peak_kb / 1024)
        self._record("usage", f"{usage.cpu_seconds:.2f} s, {usage.peak_mb:.0f} MB")
        assert usage.peak_mb <= peak_mb and usage.cpu_seconds <= cpu_seconds
        return usage

    def refuses(self, words, *args):
        usage = self.run(*args, status=None)
        assert words in usage.stderr + usage.stdout and len(usage.stderr) < 20000
        assert self.read(".usage").split("\n")[0][-8:] in ("status 1", "status 2")

    def pipeline(self, *steps):
        """Writes the steps, which are YAML, and gives the arguments that run them."""
        self.write("p.yml", "steps:\n" + "".join(f"  - {step}\n" for step in steps))
        return "run", "p.yml"


@pytest.fixture
def meter(request, samovar, record_property):
    if re.search(SLOW, request.node.name) and not os.environ.get("TEST_EVERY_LIMIT"):
        pytest.skip("slow: `make test-all` runs it")
    return Meter(samovar, record_property)
