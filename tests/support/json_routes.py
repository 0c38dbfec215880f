"""Each way in which JSON enters. A route gives the result of a run on in.json, or its content."""

import json

from support.kettle import fields, ktr, output, tags


def pipeline(samovar, *steps):
    samovar.write("p.yml", json.dumps({"steps": [*steps, {"write": "-", "format": "jsonl"}]}))
    return samovar.run("run", "p.yml", status=None)


def read_json(samovar, _):
    return pipeline(samovar, {"read_json": "in.json", "as": "v", "split_arrays": False})


def expand_json(samovar, content):
    samovar.write("in.csv", b'doc\n"%s"\n' % content.replace(b'"', b'""'))
    return pipeline(samovar, {"read_csv": "in.csv", "sniff": False, "columns": {"doc": "text"}},
                    {"expand_json": "doc", "columns": {"v": {"path": "$", "type": "json"}}})


def load(samovar, _):
    return samovar.run("load", "in.json", "--replace", "--to", "sqlite:t.db", status=None)


def json_input(samovar, _):
    field = {"name": "v", "path": "$.absent", "type": "String"}
    settings = tags(file=tags(name="in.json"), ignoreMissingPath="Y", fields=fields(field))
    samovar.write("t.ktr", ktr(("JsonInput", settings), output()))
    return samovar.run("run", "t.ktr", status=None)


def parse_json(samovar, content):
    samovar.write("q.sql", b"select parse_json('%s', 'd') v" %
                  content.replace(b"\\", b"\\\\").replace(b"'", b"''").replace(b"\0", b"\\x00"))
    return samovar.run("sql", "q.sql", "--format", "jsonl", status=None)


def copy_into(samovar, _):
    return samovar.run("sql", "-c", """create or replace stage s url = 'file://%s/';
        create or replace table t (v variant);
        copy into t from @s files = ('in.json') file_format = (type = json allow_duplicate = true)
        """ % samovar.folder, status=None)


ROUTES = [read_json, expand_json, load, json_input, parse_json, copy_into]
