"""Small steps. Expected rows follow each one's `processRow` in Kettle 9's source."""

from xml.sax.saxutils import escape

import pytest

from support.kettle import child, fields, grid, ktr, output, tags


def keep(*names):
    return "SelectValues", tags(fields=fields(*({"name": name} for name in names)))


def test_fixed_input(run, samovar):
    samovar.write("in.txt", "NAME N \nab    7\ncdefg12\n")
    columns = fields({"name": "s", "type": "String", "width": 5, "trim_type": "right"},
                     {"name": "n", "type": "Integer", "width": 2, "trim_type": "both",
                      "format": "#"})
    reader = "FixedInput", tags(filename="in.txt", line_width=7, line_feed="Y", header="Y",
                                fields=columns)
    assert run("t.ktr", ktr(reader, output())) == "ab;7\ncdefg;12\n"


@pytest.mark.parametrize("encoding", ["", "GBK", "ISO-8859-1"])
def test_fixed_widths_count_bytes(run, samovar, encoding):
    names = ["à", "a+%", "éé" if "8859" in encoding else "张三"]
    (samovar.folder / "in.txt").write_bytes(
        b"".join(name.encode(encoding or "utf-8").ljust(7) + b"12\n" for name in names))
    columns = fields({"name": "s", "type": "String", "width": 7, "trim_type": "right"},
                     {"name": "n", "type": "Integer", "width": 2, "format": "#"})
    reader = "FixedInput", tags(filename="in.txt", line_feed="Y", encoding=encoding, fields=columns)
    assert run("t.ktr", ktr(reader, output())) == "".join(f"{name};12\n" for name in names)


def test_a_text_input_counts_bytes_if_told_to(run, samovar):
    samovar.write("in.txt", "张三abcd\n".encode("GBK"))
    columns = fields({"name": "s", "type": "String", "position": 4, "length": 2})
    for length, found in ("Bytes", "ab\n"), ("Characters", "cd\n"):
        reader = "TextFileInput", tags(length=length, encoding="GBK", fields=columns,
                                       file=tags(name="in.txt", type="Fixed"))
        assert run("t.ktr", ktr(reader, output())) == found


def test_each_copy_of_a_step_is_a_side_of_a_product(run):
    steps = grid("a", "b", extra=tags(copies=2)), ("JoinRows", ""), output()
    assert run("t.ktr", ktr(*steps)) == "a;a\na;b\nb;a\nb;b\n"


def test_the_old_text_input(run, samovar):
    samovar.write("in.txt", 'a,b\n"x,y",z\n')
    columns = fields({"name": "a", "type": "String"}, {"name": "b", "type": "String"})
    reader = "OldTextFileInput", tags(separator=",", enclosure='"', header="Y", nr_headerlines=1,
                                      file=tags(name="in.txt", type="CSV"), fields=columns)
    assert run("t.ktr", ktr(reader, output())) == "x,y;z\n"


def test_streams_are_read_in_the_listed_order(run, each_setting):
    order = "PrioritizeStreams", tags(steps=fields({"name": "s2"}, {"name": "s1"}, tag="step"))
    steps = grid("a", "b"), grid("c", "d"), order, output()
    assert run("t.ktr", ktr(*steps, hops=[(1, 3), (2, 3), (3, 4)])) == "c\nd\na\nb\n"


def test_the_previous_rows_field(run):
    previous = "GetPreviousRowField", tags(
        fields=fields({"in_stream_name": "v", "out_stream_name": "before"}))
    assert run("t.ktr", ktr(grid("a", "b", "c"), previous, output())) == "a;\nb;a\nc;b\n"


def test_mail_addresses(run):
    validator = "MailValidator", tags(emailfield="v", resultfieldname="ok", ResultAsString="Y",
                                      emailValideMsg="yes", emailNotValideMsg="no")
    addresses = grid("ann@example.com", "ann@example", "a b@example.com", "")
    assert run("t.ktr", ktr(addresses, validator, keep("ok"), output())) == "yes\nno\nno\nno\n"


@pytest.mark.parametrize("passes_all, expected", [("N", "c\n"), ("Y", "a\nb\nc\n")])
def test_a_blocking_step(run, passes_all, expected):
    block = "BlockingStep", tags(pass_all_rows=passes_all)
    assert run("t.ktr", ktr(grid("a", "b", "c"), block, output())) == expected


def test_steps_that_only_pass_rows_on(samovar):
    log = "WriteToLog", tags(loglevel="log_level_basic", limitRows="Y", limitRowsNumber=1)
    delay = "Delay", tags(timeout=1, scaletime="milliseconds")
    samovar.write("t.ktr", ktr(grid("alpha", "omega"), ("Injector", ""), log, delay, output()))
    said = samovar.run("pan", "-file=t.ktr").stderr
    assert samovar.read("out.txt") == "alpha\nomega\n" and "alpha" in said and "omega" not in said


def test_the_structure_of_a_stream(run):
    structure = "StepMetastructure", tags(outputRowcount="Y", rowcountField="n")
    shown = keep("Position", "Fieldname", "Type", "Length", "n")
    rows = run("t.ktr", ktr(grid("a", "b"), structure, shown, output()))
    assert rows.replace(" ", "") == "1;v;String;-1;2\n"


def test_a_simple_mapping(run, samovar):
    upper = "StringOperations", tags(
        fields=fields({"in_stream_name": "inner", "lower_upper": "upper"}))
    samovar.write("m.ktr", ktr(("MappingInput", ""), upper, ("MappingOutput", "")))
    into = tags(main_path="Y", rename_on_output="Y", connector=tags(parent="v", child="inner"))
    mapping = "SimpleMapping", child("m.ktr", tags(mappings=tags(
        input=tags(mapping=into), output=tags(mapping=tags(main_path="Y")))))
    assert run("t.ktr", ktr(grid("a"), mapping, keep("v"), output())) == "A\n"


def test_xml_events(run, samovar):
    samovar.write("in.xml", '<a k="1"><b>x</b></a>')
    shown = {"DataTypeDescription": "kind", "XmlPath": "path", "XmlDataName": "name",
             "XmlDataValue": "value"}
    reader = "XMLInputStream", tags(filename="in.xml", encoding="UTF-8") + "".join(
        tags(**{f"include{fact}Field": "Y", f"{fact}Field": name}) for fact, name in shown.items())
    assert run("t.ktr", ktr(reader, output())).split() == [
        "START_DOCUMENT;;;", "START_ELEMENT;/a;a;", "ATTRIBUTE;/a;k;1", "START_ELEMENT;/a/b;b;",
        "CHARACTERS;/a/b;b;x", "END_ELEMENT;/a/b;b;", "END_ELEMENT;/a;a;", "END_DOCUMENT;;;"]


@pytest.mark.parametrize("source, values", [
    (tags(filename="v"), ["a.xml", "b.xml"]),
    (tags(sourceFromInput="Y", sourceFieldName="v"), ["<a/>", "<b/>"])], ids=["files", "texts"])
def test_xml_events_follow_the_row_that_brought_them(run, samovar, source, values):
    samovar.write("a.xml", "<a/>")
    samovar.write("b.xml", "<b/>")
    reader = "XMLInputStream", source + tags(includeRowNumberField="Y", RowNumberField="n",
                                             includeXmlDataNameField="Y", XmlDataNameField="name")
    rows = grid(*(value.replace("<", "&lt;") for value in values))
    assert run("t.ktr", ktr(rows, reader, output())).split() == [
        f"{value};{number};{name}" for value, root in zip(values, "ab")
        for number, name in enumerate(["", root, root, ""], 1)]


def test_elements_are_made_and_joined(run):
    element = "AddXML", tags(valueName="x", xml_repeat_element="item", file=tags(omitXMLheader="Y"),
                             fields=fields({"name": "v", "type": "String", "attribute": "Y"}))
    join = "XMLJoin", tags(valueXMLField="all", targetXMLstep="s3", targetXMLfield="outer",
                           sourceXMLstep="s2", sourceXMLfield="x", targetXPath="//list",
                           omitXMLHeader="Y")
    steps = (grid("a", "b"), element, grid("&lt;r>&lt;list/>&lt;/r>", name="outer"), join,
             keep("all"), output())
    assert run("t.ktr", ktr(*steps, hops=[(1, 2), (2, 4), (3, 4), (4, 5), (5, 6)])) == (
        '<r><list><item v="a"/><item v="b"/></list></r>\n')


def test_an_old_workbook(run, samovar):
    writer = "ExcelOutput", tags(header="Y", file=tags(name="book", extention="xls"))
    run("t.ktr", ktr(grid("a", "é"), writer))
    assert (samovar.folder / "book.xls").read_bytes().startswith(b"\xd0\xcf\x11\xe0")
    samovar.write("p.yml", "steps: [read: book.xls, write: '-']")
    assert samovar.run("run", "p.yml").stdout == "v\na\né\n"


def test_widths_in_bytes_are_refused_in_utf16(samovar):
    (samovar.folder / "in.txt").write_bytes("abcd\n".encode("UTF-16LE"))
    reader = "FixedInput", tags(filename="in.txt", line_feed="Y", encoding="UTF-16LE",
                                fields=fields({"name": "s", "type": "String", "width": 4}))
    samovar.write("t.ktr", ktr(reader, output()))
    said = samovar.run("pan", "-file=t.ktr", status=1).stderr
    assert "widths in bytes are not supported in UTF-16LE" in said


def test_random_values_start_a_row_only_when_no_hop_leads_to_them(run):
    random = "RandomValue", tags(fields=fields({"name": "r", "type": "random integer"}))
    assert len(run("t.ktr", ktr(random, output())).split()) == 1
    switch = "SwitchCase", tags(fieldname="v", case_value_type="String", default_target_step="s3")
    steps = grid("a"), switch, ("Dummy", ""), random, output()
    assert run("t.ktr", ktr(*steps, hops=[(1, 2), (2, 3), (2, 4), (4, 5)])) == ""


@pytest.mark.parametrize("size, file, names", [
    (2, tags(name="o", extention="a.js"), ["o_0.a.js", "o_1.a.js"]),
    (2, tags(name="o.x"), ["o.x_0", "o.x_1"]),
    (2, tags(name="o", extention="${END}"), ["o_0.js", "o_1.js"]),
    (0, tags(name="o"), ["o"]), ("", tags(name="o"), ["o_0"]),
    ("${NONE}", tags(name="o"), ["o_0"])])
def test_json_files_are_numbered(run, samovar, size, file, names):
    writer = "JsonOutput", tags(operation_type="writetofile", jsonBloc="d", nrRowsInBloc=size,
                                file=file, fields=fields({"name": "v", "element": "v"}))
    run("t.ktr", ktr(grid("a", "b", "c"), writer, params={"END": "js", "NONE": 0}))
    assert sorted(path.name for path in samovar.folder.glob("o*")) == names
    assert samovar.read(names[-1]).endswith('{"v":"c"}]}')


@pytest.mark.parametrize("field, runs", [("v", "a\nb\na\n"), ("", "a\n")])
def test_a_negative_group_size_counts_as_none(run, samovar, field, runs):
    rows = "RowsFromResult", tags(fields=fields({"name": "v", "type": "String"}))
    first = "SampleRows", tags(linesrange="1")
    samovar.write("c.ktr", ktr(rows, first, output(append="Y")))
    executor = "TransExecutor", child("c.ktr", tags(group_size=-1, group_field=field))
    assert run("t.ktr", ktr(grid("a", "a", "b", "a"), executor)) == runs


def test_a_simple_mapping_heeds_no_step_names_or_absent_fields(run, samovar):
    samovar.write("m.ktr", ktr(("MappingInput", ""), ("MappingOutput", "")))
    names = tags(input_step="gone", output_step="gone")
    into = names + tags(connector=tags(parent="absent", child="inner"))
    mapping = "SimpleMapping", child("m.ktr", tags(mappings=tags(
        input=tags(mapping=into), output=tags(mapping=names))))
    flow = ktr(grid("a"), mapping, output())
    assert run("t.ktr", flow) == "a\n"
    samovar.write("m.ktr", ktr(("MappingInput", ""), ("Dummy", "")))
    assert "one MappingOutput" in samovar.run("pan", "-file=t.ktr", status=3).stderr


def test_the_attribute_of_an_omitted_element_goes_to_the_root(run):
    columns = fields(*({"name": name, "type": "String"} for name in "eab"))
    lines = "".join(tags(line="".join(tags(item=cell) for cell in row))
                    for row in [("x", 1, 2), ("", 1, 2), ("", 1, "")])
    members = fields({"name": "e"}, {"name": "a", "element": "k", "attribute": "Y"},
                     {"name": "b", "element": "k", "attribute": "Y", "attributeParentName": "e"})
    element = "AddXML", tags(valueName="x", xml_repeat_element="r", fields=members,
                             file=tags(omitXMLheader="Y", omitNullValues="Y"))
    flow = ktr(("DataGrid", tags(fields=columns, data=lines)), element, keep("x"), output())
    assert run("t.ktr", flow) == '<r k="1"><e k="2">x</e></r>\n<r k="2"/>\n<r k="1"/>\n'


def joining(document, path, *elements, **settings):
    join = "XMLJoin", tags(valueXMLField="all", targetXMLstep="s2", targetXMLfield="outer",
                           sourceXMLstep="s1", sourceXMLfield="v", targetXPath=path,
                           omitXMLHeader="Y", **settings)
    return ktr(grid(*map(escape, elements)), grid(escape(document), name="outer"), join,
               keep("all"), output(), hops=[(1, 3), (2, 3), (3, 4), (4, 5)])


def test_a_join_keeps_what_stands_around_the_root(run):
    assert run("t.ktr", joining("<?p q?><r/><!--c-->", "/r", "<i/>")) == (
        "<?p q?><r><i/></r><!--c-->\n")


def test_a_join_needs_its_target_even_with_no_elements(run):
    assert run("t.ktr", joining("<r/>", "/absent"), status=1) is None


def test_a_complex_join_looks_anew_for_each_element(run):
    flow = joining("<r><s/><s/></r>", "//s[not(i)]", "<i/>", "<i/>", complexJoin="Y",
                   joinCompareField="v")
    assert run("t.ktr", flow) == "<r><s><i/></s><s><i/></s></r>\n"
