"""Rare types, and files that look wrong but run. Expected rows follow Kettle 9's source."""

import shutil
import struct
import xml.etree.ElementTree as ElementTree
import zipfile

import pytest

from support.kettle import child, fields, grid, ktr, output, tags

DUMMY = "Dummy", ""


def keep(*names):
    return "SelectValues", tags(fields=fields(*({"name": name} for name in names)))


def test_a_field_that_xml_cannot_name_is_escaped(run, samovar):
    writer = "XMLOutput", tags(xml_main_element="Rows", xml_repeat_element="Row", encoding="UTF-8",
                               file=tags(name="out", extention="txt"))
    text = run("t.ktr", ktr(grid("4", name="1 é (min)"), writer))
    cell = ElementTree.fromstring(text.encode())[0][0]
    assert (cell.tag, cell.text) == ("_x0031__x0020_é_x0020__x0028_min_x0029_", "4")


def test_sorted_merge_takes_the_names_of_its_last_input(run):
    merge = "SortedMerge", tags(fields=fields({"name": "late", "ascending": "Y"}))
    steps = grid("a", "c", name="early"), grid("b", name="late"), merge, keep("late"), output()
    assert run("t.ktr", ktr(*steps, hops=[(1, 3), (2, 3), (3, 4), (4, 5)])) == "a\nb\nc\n"


def test_a_mapping_uses_the_steps_that_it_names_on_the_main_path_too(run, samovar):
    inlet, outlet = ("MappingInput", ""), ("MappingOutput", "")
    samovar.write("m.ktr", ktr(inlet, outlet, inlet, outlet, hops=[(1, 2), (3, 4)]))

    def links(*pairs):
        return fields(*({"input_step": a, "output_step": b, "main_path": "Y"} for a, b in pairs),
                      tag="mapping")

    mapping = "Mapping", child("m.ktr", tags(mappings=tags(
        input=links(("s1", "s1"), ("s2", "s3")), output=links(("s2", "s4"), ("s4", "s5")))))
    steps = grid("a"), grid("b"), mapping, output("other"), output()
    assert run("t.ktr", ktr(*steps, hops=[(1, 3), (2, 3), (3, 4), (3, 5)])) == "b\n"
    assert samovar.read("other.txt") == "a\n"


def write_dbf(path, name, *values):
    head = struct.pack("<B3xIHH20x", 3, len(values), 65, 3)
    head += struct.pack("<11sc4xBB14x", name, b"C", 2, 0) + b"\r"
    path.write_bytes(head + b"".join(b" " + value.ljust(2) for value in values) + b"\x1a")


def xbase(namer="s1"):
    return "XBaseInput", tags(file_dbf="own.dbf", accept_filenames="Y", accept_field="v",
                              accept_stepname=namer)


def test_xbase_files_named_by_rows(run, samovar):
    write_dbf(samovar.folder / "a.dbf", b"CODE", b"x", b"y")
    write_dbf(samovar.folder / "b.dbf", b"CODE", b"z")
    assert run("t.ktr", ktr(grid("b.dbf", "a.dbf"), xbase(), keep("CODE"), output())) == "z\nx\ny\n"
    write_dbf(samovar.folder / "own.dbf", b"CODE", b"no")
    assert run("t.ktr", ktr(grid(), xbase(), keep("CODE"), output())) == ""


def test_xbase_faults(samovar):
    write_dbf(samovar.folder / "a.dbf", b"CODE", b"x")
    write_dbf(samovar.folder / "b.dbf", b"ELSE", b"z")
    for steps, cause in [((grid("a.dbf", "b.dbf"), xbase()), "other fields than the first"),
                         ((grid("gone.dbf"), xbase()), "gone.dbf"),
                         ((grid("a.dbf"), output("names"), xbase("s2")), "cannot run ahead")]:
        samovar.write("t.ktr", ktr(*steps, output()))
        assert cause in samovar.run("pan", "-file=t.ktr", status=1).stderr


def test_a_file_that_cannot_be_opened_is_skipped_if_asked(run, samovar):
    samovar.write("a.zip", "PK\3\4 cut short")

    def reader(skip):
        return "TextFileInput", tags(
            separator=";", header="N", format="mixed", error_ignored="Y", skip_bad_files=skip,
            file=tags(name="a.zip") + tags(name="b.zip", type="CSV", compression="Zip"),
            fields=fields({"name": "v", "type": "String"}))

    with zipfile.ZipFile(samovar.folder / "b.zip", "w") as archive:
        archive.writestr("inside", "kept\n")
    assert run("t.ktr", ktr(reader("N"), output()), status=1) is None
    assert run("t.ktr", ktr(reader("Y"), output())) == "kept\n"


def test_html_becomes_xml(run):
    page = "&lt;ul>&lt;li>é&amp;nbsp;1&lt;li>&lt;a href=x>b&amp;copy;&lt;/ul>"
    tidy = "Html2Xml", tags(fieldname="v", resultfieldname="xml", encoding="UTF-8", xhtml="N")
    read = "getXMLData", tags(
        IsInFields="Y", XmlField="xml", loopxpath="/html/body/ul/li",
        fields=fields({"name": "text", "xpath": ".", "type": "String", "trim_type": "both"},
                      {"name": "link", "xpath": "a/@href", "type": "String"}))
    steps = grid(page), tidy, read, keep("text", "link"), output()
    assert run("t.ktr", ktr(*steps)) == "é\xa01;\nb©;x\n"


def test_html_that_cannot_be_repaired_is_a_bad_row(samovar):
    tidy = "Html2Xml", tags(fieldname="v", resultfieldname="xml")
    samovar.write("t.ktr", ktr(grid("&lt;nonesuch>a"), tidy, output()))
    assert "cannot be repaired" in samovar.run("pan", "-file=t.ktr", status=1).stderr


@pytest.mark.parametrize("option", ["ABORT", "SAFE_STOP"])
def test_abort_without_an_error(run, option):
    abort = "Abort", tags(row_threshold="1", abort_option=option)
    assert run("t.ktr", ktr(grid("a", "b", "c"), abort, output())) == "a\nb\n"


def test_abort_without_an_error_beside_a_branch_that_keeps_nothing(run):
    abort = "Abort", tags(row_threshold="0", abort_option="ABORT")
    steps = grid("a", "b", extra=tags(distribute="N")), abort, output(), DUMMY
    assert run("t.ktr", ktr(*steps, hops=[(1, 2), (2, 3), (1, 4)])) == "a\n"


@pytest.mark.parametrize("option", ["ABORT", "SAFE_STOP"])
def test_abort_without_an_error_lets_another_branch_finish(run, samovar, option):
    abort = "Abort", tags(row_threshold="0", abort_option=option)
    steps = grid("a", "b", extra=tags(distribute="N")), abort, output(), output("stopped")
    assert run("t.ktr", ktr(*steps, hops=[(1, 2), (1, 3), (2, 4)])) == "a\nb\n"
    assert samovar.read("stopped.txt") == "a\n"


@pytest.mark.parametrize("rows, last", [
    (2, DUMMY), (1, ("BlockUntilStepsFinish", tags(steps=fields({"name": "s2"}, tag="step"))))])
def test_abort_without_an_error_fails_where_a_branch_must_not_go_on(run, rows, last):
    def file(threshold):
        source = "RowGenerator", tags(limit=rows, distribute="N", fields=fields(
            {"name": "v", "type": "String", "nullif": "a"}))
        abort = "Abort", tags(row_threshold=threshold, abort_option="ABORT")
        return ktr(source, abort, last, output(), hops=[(1, 2), (1, 3), (3, 4)])

    assert run("t.ktr", file(0), status=1) is None
    assert run("t.ktr", file(2)) == "a\n" * rows


def test_each_partition_of_a_mirror_gets_every_row(run):
    schema = tags(name="p") + fields({"id": "1"}, {"id": "2"}, {"id": "3"}, tag="partition")
    mirror = "Dummy", tags(partitioning=tags(method="Mirror", schema_name="p"))
    text = run("t.ktr", ktr(grid("a", "b"), mirror, output(),
                            info=tags(partitionschemas=tags(partitionschema=schema))))
    assert sorted(text.split()) == list("aaabbb")


def test_steps_metrics(run):
    metrics = "StepsMetrics", tags(
        steps=fields({"name": "s4", "copyNr": "0"}, {"name": "gone"}, {"name": "s5"}, tag="step"),
        stepnamefield="name", stepidfield="type", steplinesoutputfield="output",
        steplinesreadfield="read", steplineswrittentfield="written", steplineserrorsfield="bad")
    copier = "Dummy", tags(distribute="N")
    steps = metrics, output(), grid("a", "b", "c"), copier, output("x"), DUMMY
    text = run("t.ktr", ktr(*steps, hops=[(1, 2), (3, 4), (4, 5), (4, 6)]))
    assert text == "s4;Dummy;0;3;6;0\ns5;TextFileOutput;3;3;3;0\n"


def test_a_missing_field_gets_no_advice_about_yaml(samovar):
    test = "FilterRows", tags(compare=tags(condition=tags(leftvalue="a b", function="IS NULL")))
    samovar.write("t.ktr", ktr(grid("a"), test, output()))
    message = samovar.run("pan", "-file=t.ktr", status=1).stderr
    assert "no column 'a b'" in message and "YAML" not in message


def test_a_reader_of_a_field_that_no_row_reaches_gives_none(run):
    read = "getXMLData", tags(IsInFields="Y", XmlField="v", loopxpath="/a",
                              fields=fields({"name": "b", "xpath": "b", "type": "String"}))
    assert run("t.ktr", ktr(read, DUMMY, grid("a"), output(), hops=[(1, 2), (3, 4)])) == "a\n"


@pytest.mark.skipif(not shutil.which("java"), reason="needs Java")
def test_java_code_may_check_xml(samovar):
    code = """import org.pentaho.di.core.xml.XMLCheck;
    public boolean processRow(StepMetaInterface smi, StepDataInterface sdi) throws KettleException {
        Object[] row = getRow();
        if (row == null) { setOutputDone(); return false; }
        byte[] text = get(Fields.In, "v").getString(row).getBytes();
        try {
            if (XMLCheck.isXMLWellFormed(new java.io.ByteArrayInputStream(text)))
                putRow(data.outputRowMeta, row);
        } catch (KettleException e) {}
        return true;
    }"""
    java = "UserDefinedJavaClass", tags(clear_result_fields="N", definitions=tags(definition=tags(
        class_type="TRANSFORM_CLASS", class_name="Processor", class_source=code)))
    samovar.write("t.ktr", ktr(grid("&lt;a>", "&lt;b/>"), java, output()))
    samovar.run("pan", "-file=t.ktr")
    assert samovar.read("out.txt") == "<b/>\n"
