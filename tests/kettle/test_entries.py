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


@pytest.mark.parametrize("amount", ["${UNSET}", "soon", "-1", "0.5", "3000000000"])
def test_a_delay_that_is_no_whole_number_waits_no_hours(samovar, run, amount):
    delay = "Delay", tags(timeout=amount, scaletime="hours")
    brief = "Delay", tags(timeout=amount, scaletime="milliseconds")
    samovar.write("t.ktr", ktr(grid("a"), delay, brief, output()))
    wait = "DELAY", tags(maximumTimeout=amount, scaletime=2)
    assert run("j.kjb", kjb(wait, ("TRANS", child("t.ktr")))) == "a\n"


def leaves_rows(samovar, *rows):
    columns = fields(*({"name": f"c{i}", "type": "String"} for i in range(len(rows[0]))))
    lines = "".join(tags(line="".join(tags(item=cell) for cell in row)) for row in rows)
    samovar.write("rows.ktr", ktr(("DataGrid", tags(fields=columns, data=lines)),
                                  ("RowsToResult", "")))
    return "TRANS", child("rows.ktr")


@pytest.mark.parametrize("rows, left", [([("", ""), (" ", ".*"), ("out.txt", "")], None),
                                        ([("out.txt",)], "kept")])
def test_deleting_passes_over_rows_without_a_path_and_a_mask(samovar, run, rows, left):
    samovar.write("out.txt", "kept")
    delete = "DELETE_FILES", tags(arg_from_previous="Y")
    assert run("j.kjb", kjb(leaves_rows(samovar, *rows), delete)) == left
    assert (samovar.folder / "rows.ktr").exists()


@pytest.mark.parametrize("masked, left", [("Y", "General;a.csv\n"), ("N", "")])
def test_a_mask_unlists_only_files_that_exist(samovar, run, masked, left):
    samovar.write("a.csv", "")
    samovar.write("b.csv", "")
    drop = "DELETE_RESULT_FILENAMES", tags(specify_wildcard=masked, wildcard=".*")
    assert run("j.kjb", kjb(("ADD_RESULT_FILENAMES", files("a.csv", "b.csv")),
                            ("DELETE_FILES", files("a.csv")), drop, listed(samovar))) == left


def copying(*pairs, **settings):
    listed = ({"source_filefolder": path, "destination_filefolder": to} for path, to in pairs)
    return "COPY_FILES", tags(create_destination_folder="Y", fields=fields(*listed), **settings)


def test_copies_are_made_in_turn_and_outlast_a_missing_source(samovar, run):
    samovar.write("a/out.txt", "text")
    (samovar.folder / "empty").mkdir()
    copy = copying(("absent", "x"), ("a", "b"), ("b", "."), ("empty", "made"))
    assert run("j.kjb", kjb(copy), status=1) == "text"
    assert (samovar.folder / "made").is_dir() and not (samovar.folder / "x").exists()


def test_copying_passes_over_rows_that_lack_a_path(samovar, run):
    (samovar.folder / "a/hollow").mkdir(parents=True)
    rows = leaves_rows(samovar, ("", "x", ""), ("a", "", ""), ("a", "b", ""))
    run("j.kjb", kjb(rows, copying(arg_from_previous="Y", include_subfolders="Y",
                                   copy_empty_folders="Y")))
    assert (samovar.folder / "b/hollow").is_dir() and not (samovar.folder / "x").exists()


def test_a_copy_is_never_silently_left_out(samovar, run):
    samovar.write("a/f", "new")
    samovar.write("out.txt", "old")
    run("j.kjb", kjb(copying(("a", "b"), destination_is_a_file="Y")))
    assert samovar.read("b/f") == "new"
    assert run("j.kjb", kjb(copying(("a/f", "out.txt"), overwrite_files="Y")), status=1) == "old"
