"""The manual's pages, and their fenced blocks."""

import re
from dataclasses import dataclass

from support.runner import ROOT

PAGES = sorted(str(path.relative_to(ROOT))
               for pattern in ["*.md", "docs/*.md", "examples/**/*.md"]
               for path in ROOT.glob(pattern))
FENCE = re.compile(r"^ *(`{3,}|~{3,})[^\n]*\n(.*?)^ *\1$", re.M | re.S)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    text: str

    def is_named(self, page, opening):
        return self.page == page and self.text.lstrip().startswith(opening)


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", read(page))


def blocks(page):
    text = read(page)
    return [Block(page, text.count("\n", 0, found.start()) + 1, found[2])
            for found in FENCE.finditer(text)]


def find(page, opening):
    """The text of the page's one block that starts so."""
    found = [block.text for block in blocks(page) if block.is_named(page, opening)]
    assert len(found) == 1, f"{len(found)} blocks of {page} start with {opening!r}"
    return found[0]
