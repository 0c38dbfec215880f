"""Kettle's jobs, children, copies, variables and command line, on hand-written files."""

import datetime
import os
import zlib

import pytest

from support.kettle import child, fields, grid, kjb, ktr, output, tags, variables


@pytest.mark.parametrize("arguments", [
    ["-file=t.ktr", "-param:P=given", "-param:R=extra"],
    ["/file:t.ktr", "/param:P=given", "/level:Minimal", "/norep"],
    ["-FILE", "t.ktr", "-param", "P=given", "-param:Q=", "--threads", "1"],
    ["-rep=files", "-dir=/", "-trans=t", "-user=admin", "-param=P=given"],
])
def test_flags_in_every_spelling(samovar, arguments):
    repository = tags(repository=tags(name="files", base_directory=samovar.folder))
    samovar.write("home/.kettle/repositories.xml", tags(repositories=repository))
    samovar.write("home/.kettle/kettle.properties", "K=kept\n")
    argument = "SystemInfo", tags(fields=fields({"name": "a", "type": "command line argument 1"}))
    samovar.write("t.ktr", ktr(variables("${P}", "%%Q%%", "${R}", "${K}$[21]"), argument, output(),
                               params={"P": "p", "Q": "q"}))
    samovar.run("pan", *arguments, "first", env={"KETTLE_HOME": str(samovar.folder / "home")})
    assert samovar.read("out.txt") == "given;q;${R};kept!;first\n"


def test_exit_codes_and_the_log(samovar):
    samovar.write("unknown.ktr", ktr(grid("a"), ("Nonesuch", ""),
                                     params={"P": "p", "DB_PASSWORD": "hunter2"}))
    samovar.write("abort.ktr", ktr(grid("a"), ("Abort", tags(message="stop here"))))
    samovar.write("broken.kjb", "<job>")
    os.symlink(samovar.binary, samovar.folder / "pan.sh")
    samovar.execute(["./pan.sh"], status=7)
    samovar.run("pan", "-version", status=6)
    samovar.run("pan", "-file=absent.ktr", status=1)
    samovar.run("pan", "-file=unknown.ktr", status=3)
    assert "'s2': the step type Nonesuch" in samovar.run("check", "unknown.ktr", status=2).stdout
    samovar.run("kitchen", "-file=broken.kjb", status=7)
    listed = samovar.run("pan", "-file=unknown.ktr", "-listparam", status=7)
    assert listed.stdout == "Parameter: P=, default=p\nParameter: DB_PASSWORD=, default=********\n"
    samovar.execute(["./pan.sh", "-file=abort.ktr", "-logfile=run.log"], status=1)
    assert "stop here: v = a" in samovar.read("run.log")


def test_a_child_runs_for_each_row(samovar, run):
    samovar.write("rows.ktr", ktr(grid("a", "b"), ("RowsToResult", "")))
    samovar.write("sub/each.ktr", ktr(("RowsFromResult", ""), variables("${P}", "${Q}"),
                                      output(append="Y"), params={"P": "", "Q": "default"}))
    passed = tags(parameters=fields({"name": "P", "stream_name": "v"}, tag="parameter"))
    by_name = tags(specification_method="rep_name", directory="/sub", transname="each")
    job = kjb(("TRANS", child("rows.ktr")), ("TRANS", by_name + tags(exec_per_row="Y") + passed),
              params={"Q": "job"})
    assert run("j.kjb", job) == "a;a;job\nb;b;job\n"


def test_a_variable_steers_a_loop(samovar, run):
    assignment = {"field_name": "x0", "variable_name": "N", "variable_type": "PARENT_JOB"}
    samovar.write("more.ktr", ktr(variables("${N}i"), output(append="Y"),
                                  ("SetVariable", tags(fields=fields(assignment)))))
    first = {"variable_name": "N", "variable_value": "i", "variable_type": "CURRENT_JOB"}
    test = tags(valuetype="variable", variablename="${N}", fieldtype="string",
                successcondition="inlist", comparevalue="v, iiii")
    job = kjb(("SET_VARIABLES", tags(fields=fields(first))), ("TRANS", child("more.ktr")),
              ("SIMPLE_EVAL", test), ("SUCCESS", ""),
              hops=[(0, 1, None), (1, 2, "Y"), (2, 3, "Y"), (3, 2, "N"), (3, 4, "Y")])
    assert run("j.kjb", job) == "ii\niii\niiii\n"


@pytest.mark.parametrize("settings, status", [
    ({"fieldtype": "number", "successnumbercondition": "greater", "comparevalue": "9"}, 0),
    ({"fieldtype": "number", "successnumbercondition": "between", "minvalue": 1, "maxvalue": 9}, 1),
    ({"fieldtype": "number", "successnumbercondition": "inlist", "comparevalue": "2, 10.0"}, 0),
    ({"fieldtype": "string", "successcondition": "regexp", "comparevalue": "1"}, 1),
    ({"fieldtype": "boolean", "successbooleancondition": "false"}, 0),
    ({"fieldtype": "datetime", "mask": "yy", "successnumbercondition": "smaller",
      "comparevalue": 11}, 0),
])
def test_a_previous_field_is_compared(samovar, run, settings, status):
    samovar.write("rows.ktr", ktr(grid("10"), ("RowsToResult", "")))
    test = tags(valuetype="field", fieldname="v", **settings)
    run("j.kjb", kjb(("TRANS", child("rows.ktr")), ("SIMPLE_EVAL", test)), status)


def test_a_child_sees_late_variables_and_the_previous_result(samovar, run):
    codes = ["previous result result", "previous result exist status", "previous result entry nr"]
    info = "SystemInfo", tags(fields=fields(*({"name": code, "type": code} for code in codes)))
    samovar.write("show.ktr", ktr(variables("${A}"), info, output()))
    late = [{"variable_name": "A", "variable_value": "${B}${A}"},
            {"variable_name": "B", "variable_value": "b"}]
    job = kjb(("SET_VARIABLES", tags(fields=fields(*late))),
              ("SHELL", tags(insertScript="Y", script="exit 5")), ("TRANS", child("show.ktr")),
              hops=[(0, 1, None), (1, 2, "Y"), (2, 3, "N")])
    assert run("j.kjb", job) == "b${A};false;5;3\n"


def test_convert_leaves_out_passwords(samovar):
    assignment = {"variable_name": "ftp.pwd", "variable_value": "hunter2"}
    samovar.write("j.kjb", kjb(("SET_VARIABLES", tags(fields=fields(assignment))),
                               params={"Password": "hunter2"}))
    printed = samovar.run("convert", "j.kjb").stdout
    assert "hunter2" not in printed and "${env.FTP_PWD}" in printed and "${env.PASSWORD}" in printed


def test_entries_on_files(samovar, run):
    samovar.write("make.ktr", ktr(grid("a"), output("made")))
    move = {"source_filefolder": "box", "destination_filefolder": "moved", "wildcard": r".*\.txt"}
    job = kjb(("TRANS", child("make.ktr")),
              ("CREATE_FOLDER", tags(foldername="box")),
              ("COPY_MOVE_RESULT_FILENAMES", tags(action="copy", destination_folder="box")),
              ("MOVE_FILES", tags(fields=fields(move))),
              ("FOLDER_IS_EMPTY", tags(foldername="box")),
              ("ZIP_FILE", tags(zipfilename="a.zip", sourcedirectory="moved", afterzip=1)),
              ("UNZIP", tags(zipfilename="a.zip", targetdirectory="back")),
              ("DELETE_FILE", tags(filename="made.txt")),
              ("DELETE_FOLDERS", tags(fields=fields({"name": "box"}))),
              ("SHELL", tags(insertScript="Y",
                             script="find ${WHERE} -name 'made*' -o -name box >out.txt")),
              params={"WHERE": ". -depth"})
    assert run("j.kjb", job) == "./back/made.txt\n"


def test_a_mapping_is_used_twice_with_its_own_names(samovar, run):
    concatenation = {"field_name": "r", "calc_type": "ADD", "field_a": "inner", "field_b": "x0",
                     "value_type": "String"}
    samovar.write("m.ktr", ktr(("MappingInput", ""), variables("${P}"),
                               ("Calculator", fields(concatenation, tag="calculation")),
                               ("SelectValues", tags(fields=tags(remove=tags(name="x0")))),
                               ("MappingOutput", ""), params={"P": "default"}))

    def mapping(source, result, given=""):
        into = tags(main_path="Y", rename_on_output="Y",
                    connector=tags(parent=source, child="inner"))
        back = tags(main_path="Y", connector=tags(parent="r", child=result))
        return "Mapping", child("m.ktr", tags(mappings=tags(
            input=tags(mapping=into), output=tags(mapping=back), parameters=given)))

    given = tags(variablemapping=tags(variable="P", input="${OUTER}!"))
    flow = ktr(grid("a"), mapping("v", "one", given), mapping("one", "two"), output(),
               params={"OUTER": "o"})
    assert run("t.ktr", flow) == "a;ao!;ao!default\n"


def test_a_mapping_that_calls_itself_or_is_missing(samovar):
    samovar.write("t.ktr", ktr(grid("a"), ("Mapping", child("t.ktr")), ("Mapping", child("t.ktr"))))
    assert "nested too deep" in samovar.run("pan", "-file=t.ktr", status=3).stderr
    samovar.write("t.ktr", ktr(grid("a"), ("Mapping", child("absent.ktr"))))
    assert "not judged" in samovar.run("check", "t.ktr").stdout
    assert "absent.ktr does not exist" in samovar.run("pan", "-file=t.ktr", status=3).stderr


def test_check_does_not_judge_by_a_variable_that_a_caller_may_set(samovar):
    samovar.write("t.ktr", ktr(("RowGenerator", tags(limit="${ROWS}")), output()))
    assert "not judged" in samovar.run("check", "t.ktr").stdout
    assert "'${ROWS}' is not a whole" in samovar.run("pan", "-file=t.ktr", status=1).stderr


def test_an_executor_hands_back_rows(samovar, run):
    samovar.write("c.ktr", ktr(variables("${P}!"), ("RowsToResult", "")))
    settings = tags(group_size=1, parameters=tags(variablemapping=tags(variable="P", field="v")),
                    result_rows_target_step="s3", result_rows_field=tags(name="r", type="String"))
    flow = ktr(grid("a", "b"), ("TransExecutor", child("c.ktr", settings)), output())
    assert run("t.ktr", flow) == "a!\nb!\n"


def test_metadata_is_injected_into_a_template(samovar, run):
    samovar.write("in.csv", "1|x\n2|y\n")
    samovar.write("template.ktr", ktr(("CsvInput", ""), ("SelectValues", "")))

    def flow(*values):
        mappings = [{"target_step_name": step, "target_attribute_key": key, "source_step": source,
                     "source_field": field} for step, key, source, field in values]
        returned = {"source_output_field_name": "b", "source_output_field_type": "String"}
        settings = tags(mappings=fields(*mappings, tag="mapping"), source_step="s2",
                        source_output_fields=fields(returned, tag="source_output_field"))
        return ktr(grid("a", "b"), ("MetaInject", child("template.ktr", settings)), output())

    assert run("t.ktr", flow(("s1", "FIELD_NAME", "s1", "v"), ("s1", "FIELD_TYPE", "", "String"),
                             ("s1", "FILENAME", "", "in.csv"), ("s1", "DELIMITER", "", "|"),
                             ("s2", "REMOVE_NAME", "", "a"))) == "x\ny\n"
    samovar.write("t.ktr", flow(("s1", "NONESUCH", "", "1")))
    assert "injecting NONESUCH into CsvInput" in samovar.run("check", "t.ktr", status=2).stdout


@pytest.mark.parametrize("source, expected", [
    ("", "a;0\nb;1\nc;0\n"),
    (tags(distribute="N"), "a;0\na;1\nb;0\nb;1\nc;0\nc;1\n"),
    (tags(copies=2), "a;0\nb;0\nc;0\na;1\nb;1\nc;1\n"),
])
def test_copies_share_or_repeat_the_rows(run, each_setting, source, expected):
    kind, settings = variables("${Internal.Step.CopyNr}")
    flow = ktr(grid(*"abc", extra=source), (kind, settings + tags(copies=2)), output())
    assert run("t.ktr", flow) == expected


@pytest.mark.parametrize("most, status", [(1, 1), (2, 0)])
def test_an_error_hop_has_a_limit_and_its_file_survives(run, most, status):
    meta = tags(name="v", type="Date", conversion_mask="dd.MM.yyyy")
    handling = tags(step_error_handling=tags(error=tags(
        source_step="s2", target_step="s3", is_enabled="Y", descriptions_valuename="why",
        max_errors=most)))
    flow = ktr(grid("x", "01.02.2024", "y"), ("SelectValues", tags(fields=tags(meta=meta))),
               output(), extra=handling)
    assert run("t.ktr", flow, status) == "".join(
        f"{v};\n\nv String : couldn't convert string [{v}] to a date using format [dd.MM.yyyy] "
        f"on offset location 0\n{v}\n\n\n" for v in "xy")


def test_a_waiting_step_sees_the_awaited_file(run):
    wait = tags(steps=tags(step=tags(name="s2", CopyNr=0)))
    flow = ktr(grid("a"), output("first"), grid("cat first.txt"), ("BlockUntilStepsFinish", wait),
               ("ExecProcess", tags(processfield="v", resultfieldname="r")), output(),
               hops=[(3, 4), (4, 5), (5, 6), (1, 2)])
    assert run("t.ktr", flow) == "cat first.txt;a\n"


def test_the_bounds_of_periods(samovar):
    codes = ["today start", "yesterday end", "this month start", "last week start", "next year end"]
    info = "SystemInfo", tags(fields=fields(*({"name": code, "type": code} for code in codes)))
    kind, settings = output()
    samovar.write("t.ktr", ktr(info, (kind, settings.replace("fast_dump>Y", "fast_dump>N"))))
    samovar.run("pan", "-file=t.ktr")
    today, *others = samovar.read("out.txt").strip().split(";")
    day, one = datetime.datetime.strptime(today, "%Y/%m/%d 00:00:00.000"), datetime.timedelta(1)
    assert abs(day - datetime.datetime.utcnow()) < 2 * one
    assert others == [f"{day - one:%Y/%m/%d} 23:59:59.999", f"{day:%Y/%m}/01 00:00:00.000",
                      f"{day - (day.isoweekday() % 7 + 7) * one:%Y/%m/%d} 00:00:00.000",
                      f"{day.year + 1}/12/31 23:59:59.999"]


def test_the_manual_lists_the_types_and_actions(samovar):
    root = samovar.env["ROOT"]
    with open(f"{root}/docs/kettle.md") as manual:
        assert samovar.run("help", "kettle").stdout in manual.read(), "run scripts/reference.sh"
    with open(f"{root}/docs/actions.md") as reference:
        assert samovar.run("help", "actions").stdout == reference.read(), "run scripts/reference.sh"


@pytest.mark.parametrize("parallel, expected", [("Y", "abc"), ("N", "aabbcc")])
def test_copies_share_a_file_only_when_parallel(samovar, run, parallel, expected):
    samovar.write("in.csv", "v\na\nb\nc\n")
    reader = "CsvInput", tags(filename="in.csv", separator=",", header="Y", parallel=parallel,
                              copies=2, fields=fields({"name": "v", "type": "String"}))
    assert sorted(run("t.ktr", ktr(reader, output())).split()) == list(expected)


def test_a_job_is_executed_for_each_row(samovar, run):
    samovar.write("inner.ktr", ktr(variables("${P}"), output(append="Y")))
    samovar.write("inner.kjb", kjb(("TRANS", child("inner.ktr")), params={"P": "default"}))
    mapping = tags(variablemapping=tags(variable="P", field="v"), inherit_all_vars="Y")
    executor = "JobExecutor", child("inner.kjb", tags(group_size=1, parameters=mapping))
    assert run("t.ktr", ktr(grid("a", "b"), executor)) == "a\nb\n"


def test_documents_are_validated_and_transformed(samovar, run):
    samovar.write("n.xsd", '<schema xmlns="http://www.w3.org/2001/XMLSchema">'
                           '<element name="n" type="int"/></schema>')
    samovar.write("n.xsl", '<stylesheet xmlns="http://www.w3.org/1999/XSL/Transform" version="1.0">'
                           '<output method="text"/><template match="n"><value-of select=". * 2"/>'
                           '</template></stylesheet>')
    validator = "XSDValidator", tags(xmlstream="v", xdsfilename="n.xsd", resultfieldname="ok",
                                     outputstringfield="Y", ifxmlvalid="yes", ifxmlunvalid="no")
    transform = "XSLT", tags(fieldname="v", xslfilename="n.xsl", resultfieldname="twice")
    documents = grid("&lt;n>4&lt;/n>", "&lt;n>1.5&lt;/n>")
    assert run("t.ktr", ktr(documents, validator, transform, output())) == (
        "<n>4</n>;yes;8\n<n>1.5</n>;no;3\n")


@pytest.mark.parametrize("name, on, off", [("EMPTY_STRING_DIFFERS_FROM_NULL", "Y", "N"),
                                           ("LENIENT_STRING_TO_NUMBER_CONVERSION", "Y", "N"),
                                           ("DEFAULT_DATE_FORMAT", "dd.MM.yyyy", "")])
def test_a_switch_for_all_steps_is_refused(samovar, name, on, off):
    samovar.write("t.ktr", ktr(grid("a"), output()))
    samovar.env["KETTLE_HOME"] = str(samovar.folder)
    samovar.write(".kettle/kettle.properties", f"KETTLE_{name}={on}\n")
    assert name in samovar.run("pan", "-file=t.ktr", status=3).stderr
    samovar.write(".kettle/kettle.properties", f"KETTLE_{name}={off}\n")
    samovar.run("pan", "-file=t.ktr")


@pytest.mark.parametrize("number, mask, expected", [
    (22112006, "ddMMyyyy", "2006-11-22"), (1022024, "ddMMyyyy", "2024-02-01"),
    (20240131, "yyyyMMdd", "2024-01-31"), (86400000000, "", "1972-09-27"),
    (45000, "", None), (45000, "dd/MM/yyyy", None)])
def test_a_number_in_a_workbook_as_a_date(samovar, run, number, mask, expected):
    samovar.write("make.yml", f"steps: [{{values: [[{number}]], columns: {{d: int}}}}, "
                              "{write: in.xlsx}]")
    samovar.run("run", "make.yml")
    reader = "ExcelInput", tags(header="Y", file=tags(name="in.xlsx"),
                                fields=fields({"name": "d", "type": "Date", "format": mask}))
    spell = "SelectValues", tags(fields=tags(meta=tags(name="d", type="String",
                                                       conversion_mask="yyyy-MM-dd")))
    written = run("t.ktr", ktr(reader, spell, output()), status=0 if expected else 1)
    assert written == (expected and expected + "\n")


@pytest.mark.parametrize("kind, values, expected", [
    ("StringCut", dict(FIELD_IN_STREAM="v", CUT_FROM=1, CUT_TO=3), "-b\n"),
    ("ValueMapper", dict(FIELDNAME="v", SOURCE="a-b", TARGET="c"), "c\n"),
    ("NullIf", dict(FIELDNAME="v", FIELDVALUE="a-b"), "\n"),
    ("Normaliser", dict(NAME="v", VALUE="label", NORMALISED="n"), "label;a-b\n"),
    ("FieldSplitter", dict(FIELD_TO_SPLIT="v", DELIMITER="-", NAME="n", DATA_TYPE="String"), "a\n"),
    ("SplitFieldToRows3", dict(FIELD_TO_SPLIT="v", DELIMITER="-", NEW_FIELD_NAME="n"),
     "a-b;a\na-b;b\n"),
    ("CheckSum", dict(FIELD_NAME="v", TYPE="CRC32", RESULT_FIELD="n"),
     f"a-b;{zlib.crc32(b'a-b')}\n"),
])
def test_keys_of_field_steps_are_injected(samovar, kind, values, expected):
    settings = tags(typefield="kind") if kind == "Normaliser" else ""
    samovar.write("template.ktr", ktr(grid("a-b"), (kind, settings), output()))
    mappings = [{"target_step_name": "s2", "target_attribute_key": key, "source_field": value}
                for key, value in values.items()]
    inject = "MetaInject", child("template.ktr", tags(mappings=fields(*mappings, tag="mapping")))
    samovar.write("t.ktr", ktr(grid("x"), inject))
    samovar.run("pan", "-file=t.ktr")
    assert samovar.read("out.txt") == expected


def test_a_counter_may_start_at_a_variable_that_a_job_sets(samovar):
    counter = "Sequence", tags(valuename="n", start_at="${FIRST}", increment_by=1, max_value=99)
    samovar.write("t.ktr", ktr(grid("a"), counter, output()))
    samovar.run("check", "t.ktr")
    samovar.write("j.kjb", kjb(("TRANS", child("t.ktr")), params={"FIRST": 7}))
    samovar.run("kitchen", "-file=j.kjb")
    assert samovar.read("out.txt") == "a;7\n"
