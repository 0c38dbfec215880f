"""Small job entries. What each must do follows its `execute` in Kettle 9's source."""

import pytest

from support.kettle import child, fields, grid, kjb, ktr, output, tags


def files(*names, **more):
    return tags(fields=fields(*({"name": name, **more} for name in names)))


def listed(samovar):
    """An entry that writes the type and name of each of the result's files."""
    keep = "SelectValues", files("type", "filename")
    samovar.write("list.ktr", ktr(("FilesFromResult", ""), keep, output()))
    return "TRANS", child("list.ktr")


@pytest.mark.parametrize("names, status", [(["a", "b"], 0), (["a", "absent"], 1), ([], 0)])
def test_all_files_must_exist(samovar, run, names, status):
    samovar.write("a", "")
    samovar.write("b/c", "")
    run("j.kjb", kjb(("FILES_EXIST", files(*names))), status=status)


@pytest.mark.parametrize("fails, status", [("N", 0), ("Y", 1)])
def test_creating_a_file_never_empties_one(samovar, run, fails, status):
    samovar.write("out.txt", "kept")
    new, old = (("CREATE_FILE", tags(filename=name, fail_if_file_exists=fails))
                for name in ["new", "out.txt"])
    assert run("j.kjb", kjb(new, old), status=status) == "kept"
    assert samovar.read("new") == ""


def test_files_are_copied_and_deleted_by_their_masks(samovar, run):
    for name in ["in/a.csv", "in/b.txt", "in/sub/c.csv", "in/old.csv"]:
        samovar.write(name, "new")
    samovar.write("to/old.csv", "old")
    pair = {"source_filefolder": "in", "destination_filefolder": "to", "wildcard": r".*\.csv"}
    copy = "COPY_FILES", tags(include_subfolders="Y", fields=fields(pair))
    run("j.kjb", kjb(copy, ("DELETE_FILES", files("in", filemask=r".*\.csv"))))
    left = {str(path.relative_to(samovar.folder)): path.read_text()
            for path in samovar.folder.glob("[it][no]/**/*.*")}
    assert left == {"in/b.txt": "new", "in/sub/c.csv": "new", "to/a.csv": "new",
                    "to/sub/c.csv": "new", "to/old.csv": "old"}


def test_names_join_and_leave_the_result(samovar, run):
    for name in ["in/a.csv", "in/b.csv", "in/c.csv", "in/d.txt"]:
        samovar.write(name, "")
    add = "ADD_RESULT_FILENAMES", files("in", filemask=r".*\.csv")
    drop = "DELETE_RESULT_FILENAMES", tags(specify_wildcard="Y", wildcard="[ab].*",
                                           wildcardexclude="b.*")
    assert run("j.kjb", kjb(add, drop, listed(samovar))) == "General;b.csv\nGeneral;c.csv\n"
    assert (samovar.folder / "in/a.csv").exists()


def test_a_missing_name_does_not_join_the_result(run):
    run("j.kjb", kjb(("ADD_RESULT_FILENAMES", files("absent"))), status=1)


@pytest.mark.parametrize("content, reader", [
    ("a", ("CsvInput", tags(filename="in", separator=",", add_filename_result="Y"))),
    ('{"a": 1}', ("JsonInput", tags(file=tags(name="in"), addresultfile="Y")
                  + files("a", type="String", path="$.a"))),
    ("<a/>", ("XMLInputStream", tags(filename="in", addResultFile="Y",
                                     includeXmlPathField="Y", XmlPathField="path"))),
], ids=["csv", "json", "xml"])
def test_a_reader_adds_its_file_to_the_result(samovar, run, content, reader):
    samovar.write("in", content)
    samovar.write("t.ktr", ktr(reader, ("Dummy", "")))
    assert run("j.kjb", kjb(("TRANS", child("t.ktr")), listed(samovar))) == "General;in\n"


def test_a_step_adds_files_to_the_result(samovar, run):
    samovar.write("a.log", "")
    samovar.write("t.ktr", ktr(grid("a.log"),
                               ("FilesToResult", tags(filename_field="v", file_type="LOG"))))
    assert run("j.kjb", kjb(("TRANS", child("t.ktr")), listed(samovar))) == "Log;a.log\n"


def xslt(samovar, **settings):
    samovar.write("n.xml", "<n>4</n>")
    samovar.write("n.xsl", '<stylesheet xmlns="http://www.w3.org/1999/XSL/Transform" version="1.0">'
                           '<output method="text"/></stylesheet>')
    return "XSLT", tags(xmlfilename="n.xml", xslfilename="n.xsl", outputfilename="made.txt",
                        **settings)


@pytest.mark.parametrize("adds, expected", [("Y", "General;made.txt\n"), ("N", "")])
def test_a_transformed_document_joins_the_result(samovar, run, adds, expected):
    entry = xslt(samovar, addfiletoresult=adds)
    assert (run("j.kjb", kjb(entry, listed(samovar))) or "") == expected
    assert samovar.read("made.txt") == "4"


@pytest.mark.parametrize("choice, status, left", [("", 0, "4"), (1, 0, "old"), (2, 1, "old")])
def test_a_transformed_document_that_exists(samovar, run, choice, status, left):
    samovar.write("made.txt", "old")
    run("j.kjb", kjb(xslt(samovar, iffileexists=choice)), status=status)
    assert samovar.read("made.txt") == left


@pytest.mark.parametrize("name, succeeds, status",
                         [("here", "N", 0), ("absent", "N", 1), ("absent", "Y", 0)])
def test_waiting_for_a_file(samovar, name, succeeds, status):
    samovar.write("here", "")
    samovar.write("j.kjb", kjb(("WAIT_FOR_FILE", tags(
        filename=name, maximum_timeout=1, check_cycle_time=1, success_on_timeout=succeeds))))
    samovar.run("kitchen", "-file=j.kjb", status=status)


def test_messages_and_a_delay_in_a_child_job(samovar):
    samovar.write("child.kjb", kjb(
        ("WRITE_TO_LOG", tags(loglevel="Basic", logsubject="day", logmessage="is ${DAY}")),
        ("WRITE_TO_LOG", tags(loglevel="Debug", logmessage="unseen")),
        ("DELAY", tags(maximumTimeout=0, scaletime=2)),
        ("MSGBOX_INFO", tags(bodymessage="nobody need click")), params={"DAY": "unset"}))
    given = tags(parameters=tags(parameter=tags(name="DAY", value="Monday")))
    samovar.write("j.kjb", kjb(("JOB", child("child.kjb", given))))
    log = samovar.run("kitchen", "-file=j.kjb").stderr
    assert "is Monday" in log and "nobody need click" in log and "unseen" not in log


@pytest.mark.parametrize("script, status", [
    ("rows.length == 2 &amp;&amp; errors == 0", 0), ("rows.length == 3", 1), ("absent()", 1)])
def test_a_script_judges_the_previous_result(samovar, run, script, status):
    samovar.write("t.ktr", ktr(grid("a", "b"), ("RowsToResult", "")))
    run("j.kjb", kjb(("TRANS", child("t.ktr")), ("EVAL", tags(script=script))), status=status)
