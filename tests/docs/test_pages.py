"""Every block of the manual is run, no link is dead, and the READMEs agree."""

import importlib
import re
from collections import Counter
from pathlib import Path

import pytest

from docs import pages
from docs.examples import SHOWN, Example
from support.runner import ROOT

PICTURES = {("docs/architecture.md", "our YAML")}
LINK = re.compile(r"\]\(([^)\s]+)\)")


def test_every_block_is_run():
    for module in Path(__file__).parent.glob("test_*.py"):
        importlib.import_module(f"docs.{module.stem}")
    names = SHOWN | PICTURES
    for name in names:
        pages.find(*name)
    assert [f"{page}:{block.line}" for page in pages.PAGES for block in pages.blocks(page)
            if not any(block.is_named(*name) for name in names)] == [], "see tests/docs/examples.py"


@pytest.mark.parametrize("text", ["sync --from mysql://etl@db/shop", "server: smtp.example.org",
                                  "curl http://127.0.0.1:8765/", "host: localhost"])
def test_a_block_that_names_a_server_is_held_back(text):
    with pytest.raises(AssertionError, match="scratch server"):
        Example(None, text).local_text()


def anchors(page):
    """As GitHub makes them from the headings."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.*)", pages.prose(page), re.M):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def links(page):
    return LINK.findall(re.sub(r"`[^`]*`", "", pages.prose(page)))


def test_links_lead_somewhere():
    dead = []
    for page in pages.PAGES:
        for link in links(page):
            path, _, anchor = link.partition("#")
            target = (ROOT / page).parent / path if path else ROOT / page
            if "://" not in link and not (
                    target.exists() and (not anchor or anchor in anchors(target))):
                dead.append(f"{page}: {link}")
    assert dead == []


def test_the_readme_lists_every_page():
    assert {page for page in pages.PAGES if page.startswith("docs/")} <= set(links("README.md"))


def test_named_make_targets_exist():
    targets = " ".join(re.findall(r"^(\w[\w -]*):", pages.read("Makefile"), re.M)).split()
    for page in pages.PAGES:
        named = re.findall(r"`make ([a-z-]+)", pages.prose(page))
        for block in pages.blocks(page):
            named += re.findall(r"^make ([a-z-]+)", block.text, re.M)
        assert set(named) <= set(targets), page


def test_the_chinese_readme_has_the_same_commands_figures_and_links():
    def facts(page):
        prose = pages.prose(page)
        return {
            "commands": [re.sub(r" +#.*", "", block.text) for block in pages.blocks(page)],
            "code": sorted(re.findall(r"`[^`]+`", prose)),
            "figures": sorted(re.findall(r"\d+(?:[.,]\d+)*[%×]?", prose)),
            "links": [link for link in links(page) if not link.startswith("README")],
            "outline": re.findall(r"^(?:#+|-|\|) ", prose, re.M),
        }

    assert facts("README.zh.md") == facts("README.md")
