"""Runs a block of the manual as it is printed.

A test names its blocks by page and opening words, with `@shows`, and gets each as the fixture
`example`. test_pages.py fails on a block that nothing names.
"""

import re
import shlex
import textwrap

import pytest

from docs.pages import find
from support.serving import Served

SHOWN = set()
ADDRESS = re.compile(r"""\b(?!file:)\w+://[^\s"'}]+|[\w.-]*\b(?:localhost|example\.(?:org|com))""")
SECONDS = re.compile(r"in [\d.]+ m?s\b")


def also(page, opening):
    """Names a further block that a test uses. Gives a function that finds its text."""
    SHOWN.add((page, opening))
    return lambda: find(page, opening)


def shows(pages, opening):
    pages = [pages] if isinstance(pages, str) else pages
    return pytest.mark.parametrize("example", [also(page, opening) for page in pages],
                                   ids=pages, indirect=True)


class Example:
    def __init__(self, samovar, text):
        self.samovar, self.text = samovar, text
        self.flags, self.harmless = [], []

    def point(self, old, new):
        """Puts a scratch server, or a mock, in the place of one that the block names."""
        assert old in self.text
        self.text = self.text.replace(old, new)
        self.harmless.append(new)

    def map_path(self, url, folder):
        self.flags += ["--map-path", f"{url}={folder}"]
        self.harmless.append(url)

    def local_text(self):
        """Nothing runs while it names a server that the test has not set up."""
        rest = self.text
        for text in self.harmless:
            rest = rest.replace(text, " ")
        assert not ADDRESS.findall(rest), "point this at a scratch server or a mock"
        return self.text

    def shell(self):
        """Runs each line, and gives the standard output."""
        return self.samovar.shell("set -e\n" + self.local_text()).stdout

    def serve(self):
        """Runs each line; the last starts the server, here on a free port. Gives its files."""
        self.text, _, arguments = self.text.rpartition("samovar serve")
        self.shell()
        (folder,) = shlex.split(arguments, comments=True) or ["."]
        self.samovar.folder /= folder
        server = Served(self.samovar)
        server.start()
        try:
            return [file["path"] for file in server.get("files")["files"]]
        finally:
            server.stop()

    def converse(self):
        """Runs each `$ ` line, which must print what follows it. Only durations may differ."""
        for turn in re.split(r"^\$ ", self.local_text(), flags=re.M)[1:]:
            command, _, shown = turn.partition("\n")
            printed = self.samovar.shell(f"exec 2>&1; {command}").stdout
            assert SECONDS.sub("", printed) == SECONDS.sub("", shown), command

    def run(self, *flags, before="", after="", status=0):
        """Runs a pipeline or a job, with any text that a part of one needs around it."""
        self.samovar.write("example.yml", before + self.local_text() + after)
        return self.samovar.run("run", "example.yml", *self.flags, *flags, status=status)

    def steps(self, *flags, before=(), after=("write: '-'",), indent=""):
        """Runs a list of steps, or with `indent` the options of the last in `before`, among
        others. Gives the lines of standard output."""
        self.text = textwrap.indent(textwrap.dedent(self.text), indent)
        head, tail = ("".join(f"- {step}\n" for step in steps) for steps in (before, after))
        return self.run(*flags, before="steps:\n" + head, after=tail).stdout.splitlines()

    def on(self, *lines, flags=(), **streams):
        """The same, on those lines of CSV. Each of `streams` is the lines of another, by name."""
        streams["rows"] = lines
        for name, content in streams.items():
            self.write(f"{name}.csv", *content)
        return self.steps(*flags, before=[f"{{read: {name}.csv, name: {name}, header: true}}"
                                          for name in streams])

    def write(self, name, *lines):
        self.samovar.write(name, "".join(f"{line}\n" for line in lines))

    def lines(self, name):
        return self.samovar.read(name).splitlines()
