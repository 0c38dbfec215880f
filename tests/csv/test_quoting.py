"""Text with quotes at every place of a vector, against Python's csv module."""

import csv
import json
import random

import pytest


@pytest.mark.parametrize("escape", [None, "\\"])
def test_quoted_text_reads_back_whole(samovar, each_setting, escape):
    dice = random.Random(1)
    texts = ["".join(dice.choices('"\\,\néa', [rate, 2, 1, 1, 1, 30], k=size))
             for size in range(1, 80) for rate in (0, 2, 30, 3000)]
    samovar.write("in.jsonl", "".join(json.dumps({"a": text, "b": text.upper()}) + "\n"
                                      for text in texts))
    option = f", escape: '{escape}'" if escape else ""
    samovar.write("p.yml", f"""steps:
  - {{read: in.jsonl, columns: {{a: text, b: text}}}}
  - compute: {{c: upper(a), d: lower(b)}}
  - {{write: out.csv{option}}}
""")
    samovar.run("run", "p.yml")
    with open(samovar.folder / "out.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file, escapechar=escape, doublequote=not escape))
    assert rows[1:] == [[text, text.upper(), text.upper(), text] for text in texts]
