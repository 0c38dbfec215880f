"""Cases whose results come from real Kettle, run as they are and as `convert` prints them."""

import itertools
import json
import re
import shutil
import sys

import pytest
from support.clones import clone_folder

from support.runner import ROOT
from support.settings import settings_for

LAUNCHERS = {"original": "samovar", "converted": ROOT / "tests/acceptance/run_converted.sh"}


def replays(names):
    """Two settings share the two launchers between them; any other number take both."""
    rows = []
    for name in names:
        settings = settings_for(name)
        pairs = (zip if len(settings) == 2 else itertools.product)(settings, LAUNCHERS)
        rows += [(name, *pair) for pair in pairs]
    return pytest.mark.parametrize("name, setting, launcher", rows)


def shows_zone(case):
    """Kettle works in the machine's zone, so these must keep the one that they were recorded in."""
    return "TZ" in json.loads((case / "case.json").read_bytes()).get("env", {}) or any(
        re.search(rb"UTC|GMT|\+0000|\b1970/", path.read_bytes())
        for path in (case / "expected").rglob("*") if path.is_file())


def mend_workbook_values(case):
    """Both cases read one .xls. Kettle decodes its one-byte text as UTF-8, so seven letters become
    U+FFFD. It also takes 22112006, a date with the mask ddMMyyyy, for milliseconds since 1970."""
    days = {b"timestamp": 20061122, b"orderDate": 20061122, b"expiryDate": 20101231}
    for path in (case / "expected").rglob("*.*"):
        encoding = "latin-1" if path.parent.name == "files" else "utf-8"
        data = path.read_bytes().replace(b"&#xfffd;" * 7, "äöüÜÖÄß".encode(encoding))
        for name, day in days.items():
            data = data.replace(name + b'="19700101"', b'%s="%d"' % (name, day))
        path.write_bytes(data.replace(b"Thu Jan 01 06:08:32 UTC 1970",
                                      b"Wed Nov 22 00:00:00 UTC 2006"))


def mend_cut_text(case):
    """Kettle cuts a text() node where its parser's buffer ends. The case was written to show that:
    it sends a row to tap 1 if text() differs from the element's value, and else to tap 2."""
    cut, whole = case / "expected/tap_1.txt", case / "expected/tap_2.txt"
    rows = [line.split("\x1f") for line in cut.read_text().splitlines()[1:]]
    mended = ["\x1f".join([key, value, value, *rest]) + "\n" for key, _, value, *rest in rows]
    whole.write_text(whole.read_text() + "".join(mended))
    cut.write_text("")
    spec = json.loads((case / "case.json").read_bytes())
    (case / "case.json").write_text(json.dumps({**spec, "unordered": [whole.name]}))


# What Kettle recorded for these is corrupt; each function puts the right values in its place.
CORRUPTED = {
    "kettle_xml_add_creating_multi_level_xml_files": mend_workbook_values,
    "kettle_xml_join_create_a_multilayer_xml_file": mend_workbook_values,
    "xiaoyao9184_xml_xpath_text_cut_off": mend_cut_text,
}


def run_cases(samovar, shared, launcher, *arguments):
    launcher = LAUNCHERS[launcher]
    samovar.execute([sys.executable, "-B", shared / "cases/kettle/run_cases.py", "--jobs", 2,
                     "--pan", f"{launcher} pan", "--kitchen", f"{launcher} kitchen", *arguments],
                    timeout=900)


@replays(["probes", "samples", "articles"])
def test_cases_pass(samovar, shared, mysql_server, postgres_server, name, setting, launcher):
    cases = [path.parent for path in sorted((shared / "cases/kettle" / name).rglob("case.json"))
             if path.parent.name not in CORRUPTED]
    for force_zone in (False, True):
        chosen = [case for case in cases
                  if force_zone == (setting != "default" and not shows_zone(case))]
        if chosen:
            samovar.use_setting(setting, force_zone)
            run_cases(samovar, shared, launcher,
                      "--mysql", mysql_server.url, "--postgres", postgres_server.url, *chosen)


@replays(CORRUPTED)
def test_what_kettle_corrupts_comes_out_whole(samovar, shared, name, setting, launcher):
    samovar.use_setting(setting)
    case = shutil.copytree(shared / "cases/kettle/samples" / name, samovar.folder / name,
                           copy_function=shutil.copyfile)
    CORRUPTED[name](case)
    run_cases(samovar, shared, launcher, case)


@pytest.fixture
def clones(shared):
    """Git clones of public projects, each in a folder named owner+name."""
    return clone_folder("abevieiramota+book-pentaho-kettle-solutions").parent


def test_sakila_loads_as_in_kettle(samovar, shared, clones, mysql_server):
    samovar.execute([sys.executable, "-B", shared / "cases/kettle/run_sakila.py",
                     "--mirror", clones, "--kitchen", "samovar kitchen",
                     "--mysql", mysql_server.url], timeout=600)
