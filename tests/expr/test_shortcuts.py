"""Shortcuts in functions, against Python or the same function's plain route."""

import json
import random


def compute(samovar, rows, columns, *steps):
    samovar.write("in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    samovar.write("p.yml", json.dumps({"steps": [
        {"read": "in.jsonl", "columns": columns}, *steps, {"write": "out.jsonl"}]}))
    samovar.run("run", "p.yml")
    return samovar.read("out.jsonl").split("\n")[:-1]


def test_case_and_length_of_mixed_scripts(samovar):
    dice = random.Random(1)
    letters = "aZ@[`{ éÉяЯñ\u07ff\u2c00\u2c30\u2fff\u3000の数\u9fff\ua640\ua641🙂"
    texts = ["".join(dice.choices(letters, k=n)) for n in range(60)]
    found = compute(samovar, [{"t": text} for text in texts], {"t": "text"},
                    {"compute": {"low": "lower(t)", "up": "upper(t)", "n": "length(t)"}})
    assert [list(json.loads(line).values()) for line in found] == [
        [text, text.lower(), text.upper(), len(text)] for text in texts]


def test_a_constant_list_is_one_in_a_column(samovar):
    lists = ["a;b", "a;", ";a", "a;;b", ";", "it's", "a\\;b", "", "a b; a", ";".join("abcdefghijl")]
    rows = [{"t": text, **{f"l{i}": each for i, each in enumerate(lists)}}
            for text in ["a", "b", "", " a", "A", "it's", "a;b", "l", None]]
    tests = {}
    for i, each in enumerate(lists):
        quoted = each.replace("'", "''")
        tests |= {f"c{i}": f"java_in_list(t, '{quoted}')", f"v{i}": f"java_in_list(t, l{i})"}
    for line in compute(samovar, rows, dict.fromkeys(rows[0], "text"), {"compute": tests}):
        row = json.loads(line)
        assert all(row[f"c{i}"] == row[f"v{i}"] for i in range(len(lists))), row


def test_json_is_compacted_wherever_its_space_lies(samovar):
    texts = [f'{{"a ]":"{"x " * n}"{" " * (n % 2)},"b":[{space}"{escape} }}"]}}'
             for n in range(70) for space in ("", " ", "\t", "\n") for escape in ("", '\\"')]
    found = compute(samovar, [{"t": text} for text in texts], {"t": "text"},
                    {"compute": {"t": "t::json"}})
    assert found == [json.dumps({"t": json.loads(text)}, separators=(",", ":")) for text in texts]
