"""Which Java expressions need a JVM. Values follow the Java Language Specification."""

from xml.sax.saxutils import escape

import pytest

from support.kettle import fields, ktr, output, tags

ROWS = "DataGrid", tags(
    fields=fields({"name": "s", "type": "String"}, {"name": "n", "type": "Integer"}),
    data=tags(line="<item>abc</item><item>7</item>") + tags(line="<item>b</item><item>4</item>"))


def janino(text, kind="String", **more):
    return "Janino", fields({"field_name": "r", "value_type": kind, "formula_string": escape(text),
                             **more}, tag="formula")


@pytest.fixture
def no_java(samovar):
    samovar.env.update(PATH=str(samovar.folder))


def test_what_cannot_be_typed_here_falls_back_to_the_jvm(samovar):
    samovar.write("t.ktr", ktr(ROWS, janino("n ^ 5", "Integer", replace_field="n"),
                               ("JavaFilter", tags(condition=escape("(n & 1) == 0"))),
                               janino('"" + (s.charAt(0) + 1)'), output()))
    samovar.run("pan", "-file=t.ktr")
    assert samovar.read("out.txt") == "abc;2;98\n"


@pytest.mark.parametrize("text", [
    "n ^ 5", "n | 5", "s.charAt(0) + 1", "'a' + 'b'", "(n > 5 ? 'a' : 'b') + n", "s.indexOf(98)",
    "n.hashCode()", "(float) n / 3", "n * 0.1f",
    'new java.text.SimpleDateFormat("yyyy").format(n)',
    'new java.text.DecimalFormat("0").parse("1")'])
def test_without_java_these_give_no_wrong_value(samovar, no_java, text):
    samovar.write("t.ktr", ktr(ROWS, janino(f'"" + ({text})'), output()))
    assert "needs Java" in samovar.run("pan", "-file=t.ktr", status=1).stderr


def test_a_float_has_single_precision(samovar):
    text = '(float) n.longValue() / 3 + " " + (double) 0.1f'
    samovar.write("t.ktr", ktr(ROWS, janino(text), output()))
    samovar.run("pan", "-file=t.ktr")
    assert samovar.read("out.txt") == ("abc;7;2.3333333 0.10000000149011612\n"
                                       "b;4;1.3333334 0.10000000149011612\n")


def test_these_need_no_java(samovar, no_java):
    text = "s + s.charAt(0) + '!' + (s.charAt(0) == 'a' ^ n > 9) + s.indexOf('b') + s.hashCode()"
    samovar.write("t.ktr", ktr(ROWS, janino(text), output()))
    samovar.run("pan", "-file=t.ktr")
    assert samovar.read("out.txt") == "abc;7;abca!true196354\nb;4;bb!false098\n"


def test_a_misspelt_field_keeps_its_own_message(samovar):
    samovar.write("t.ktr", ktr(ROWS, janino("nn + 1"), output()))
    assert "no column 'nn'" in samovar.run("pan", "-file=t.ktr", status=1).stderr
