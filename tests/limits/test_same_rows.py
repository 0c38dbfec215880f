"""Streaming and spilling change no result."""

import json
import random

import pytest


def element(dice, depth):
    name = dice.choice(["a", "b", "c", "p:a"])
    attributes = "".join(f' {key}="{dice.choice(["1", "2", "", "&lt;"])}"'
                         for key in ("x", "y", "p:x") if dice.random() < 0.4)
    parts = [element(dice, depth + 1) if depth < 4 and dice.random() < 0.7
             else dice.choice(["t", " ", "<![CDATA[<c>]]>", "&amp;é", "<!--n-->", "1"])
             for _ in range(dice.randrange(5))]
    return f"<{name}{attributes}>{''.join(parts)}</{name}>"


PLAIN = [".", "a", "b/c", "@x", "a/@y", "../@x", "../../@y", "./b"]


@pytest.mark.parametrize("rows, paths", [
    ("/r/a", PLAIN), ("/*/*/b", PLAIN), ("//b", PLAIN), ("//a/b", ["../c", "count(*)"]),
    ("/r/a/b[2]", ["a[@x='1']", "../@x"]), ("/r/a[@x='1']/b", ["p:a", "@p:x"]),
    ("/r/*/c[a='t']", ["name(..)", "*/a"]), ("/r/p:a//c", ["../a", "../../@x"]),
    ("/r/a/b", ["following-sibling::a"]), ("/r/a/b", ["count(/r/a)", "2 * /r/@x"]),
])
def test_streamed_xml_gives_the_rows_of_the_whole_tree(samovar, rows, paths):
    """A path in brackets selects the same, but from a tree that is held whole."""
    dice = random.Random(1)
    samovar.write("in.xml", '<r xmlns="urn:r" xmlns:p="urn:p" x="7">'
                  + "\n".join(element(dice, 1) for _ in range(600)) + "</r>")
    columns = {f"c{i}": {"path": path} for i, path in enumerate(paths)}
    results = []
    for path in (rows, f"({rows})"):
        samovar.write("p.yml", json.dumps({"steps": [
            {"read": "in.xml", "rows": path, "columns": columns}, {"write": "out.jsonl"}]}))
        samovar.run("run", "p.yml")
        results.append(samovar.read("out.jsonl").split("\n"))
    assert results[0] == results[1] and len(results[0]) > 2


def test_a_broken_document_in_a_column_gives_no_rows(samovar, each_setting):
    samovar.write("p.yml", """steps:
      - {values: [[<r><a>1</a></r>], [<r><a>2</a><a>], [<r><a>3</a></r>]], columns: [doc],
         name: docs}
      - {read_xml: [], from: docs, column: doc, columns: {a: {path: .}}, on_error: reject}
      - select: [a]
      - write: out.csv""")
    samovar.run("run", "p.yml", status=None)
    assert samovar.read("out.csv") == "a\n1\n3\n"


def flatten(samovar, text, **options):
    samovar.write("in.json", text)
    samovar.write("p.yml", """steps:
      - {read: in.json, as: doc}
      - {flatten: "a.b[].c[]", columns: {at: {index: b}, n: {path: "@", type: int}}}
      - write: out.csv""")
    return samovar.run("run", "p.yml", env={"SAMOVAR_BLOCK_SIZE": "4096"}, **options)


ITEMS = [json.dumps({"c": [i, -i], "pad": "],\"" + "x" * 300_000}) for i in range(4)]


def test_slices_of_several_documents(samovar):
    document = '{"b": [1, 2], "a": {"z": 1,\n "b": [%s], "y": [3, 4]}}\n' % ",\n".join(ITEMS)
    assert "Read 3 rows" in flatten(samovar, document + '{"a": {}}' + document).stderr
    rows = "".join(f"{i},{i}\n{i},{-i}\n" for i in range(4))
    assert samovar.read("out.csv") == "at,n\n" + rows * 2


@pytest.mark.parametrize("end, words", [
    (",]}}", "line 1, column {last}"), (",,1]}}", "line 1, column {last}"), (",", "line 1"),
    (',{"c": ["x"]}]}}', "$.a.b[4].c[0]"), ('], "b": []}}', "comes twice"),
    (']}, "a": 1}', "comes twice"),
])
def test_a_fault_in_a_late_slice_is_found(samovar, end, words):
    start = '{"a": {"b": [' + ",".join(ITEMS)
    assert words.format(last=len(start) + 2) in flatten(samovar, start + end, status=1).stderr


def test_spilled_unique_keys_reject_the_same_rows(samovar):
    dice = random.Random(1)
    rows = [(dice.choice(["", *range(300)]), dice.randrange(10)) for _ in range(600)]
    samovar.write("in.csv", "k,v\n" + "".join(f"{k},{v}\n" for k, v in rows))
    seen, kept = set(), []
    for k, v in rows:
        if v > 0 and (k == "" or k not in seen):
            seen.add(k)
            kept.append(f"{k},{v}\n")
    samovar.write("p.yml", f"""steps:
      - read: in.csv
      - {{assert: v > 0, unique: [k], min_rows: {len(kept)}, max_rows: {len(kept)}}}
      - write: out.csv""")
    rejects = []
    for env in ({}, {"SAMOVAR_FORCE_SPILL": "1", "SAMOVAR_BLOCK_SIZE": "200"}):
        samovar.run("run", "p.yml", "--rejects", "bad.jsonl", status=None, env=env)
        assert samovar.read("out.csv") == "k,v\n" + "".join(kept)
        rejects.append(samovar.read("bad.jsonl"))
    assert rejects[0] == rejects[1]
