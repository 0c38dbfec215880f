"""Jobs, and the steps that run other files and programs or pass things between them."""

from bench.case import Case, pipeline
from bench.cases.data import STOCK
from bench.cases.formats import TINY

JOB = "samovar run job.yml"
READ = "{read_csv: stock.csv, columns: {id: int, city: text, amount: int}}"
LOOP = """job:
  - set: {turn: 0}
  - name: again
    pipeline:
      - values:
      - compute: {n: "${turn} + 1"}
      - select: [n]
      - {write_csv: out.csv, append: true}
      - set: {turn: n}
  - test: ${turn} < $rows
    on_success: again
    on_failure: done
  - {name: done, set: {turn: 0}}
"""
EACH_ROW = f"""job:
  - pipeline:
      - {READ}
      - result_rows:
  - run: child.yml
    for_each_row: true
    params: {{id: "${{row.id}}"}}
"""
CHILD = pipeline(['values: [["${id}"]]\ncolumns: {id: int}', "write_csv: out.csv\nappend: true"])
HAND_OVER = f"""job:
  - pipeline:
      - {READ}
      - result_rows:
  - pipeline:
      - previous_rows:
      - write_csv: out.csv
"""
FILES = """job:
  - pipeline:
      - list_files: [{path: tiny, match: '.*'}]
      - result_files: path
  - pipeline:
      - previous_files:
      - select: [path]
      - write_csv: out.csv
"""


def job(name: str, text: str, sql: str, share: float) -> Case:
    return Case(name, [STOCK], [], sql, share=share, timed=False, command=JOB,
                files={"job.yml": text, "child.yml": CHILD})


CASES = [
    job("loop", LOOP, "SELECT range + 1 FROM range($rows)", 0.001),
    job("for_each_row", EACH_ROW, "SELECT id FROM $stock", 0.001),
    job("result_rows", HAND_OVER, "FROM $stock", 0.2),
    Case("result_files", [TINY], [], "SELECT file AS path FROM glob('tiny/*')", share=0.001,
         timed=False, command=JOB, files={"job.yml": FILES},
         results=["SELECT parse_filename(path) FROM $out"]),
    Case("call", [STOCK], ["call: child.yml\nname: child\ncolumns: {twice: int}",
                           "select: [twice]\nfrom: child.rows"],
         "SELECT id * 2 FROM $stock", share=0.001, timed=False,
         files={"child.yml": pipeline(["previous_rows:", "compute: {twice: id * 2}",
                                       "select: [twice]", "result_rows:"])}),
    Case("command", [STOCK], ["command: [\"'echo'\", city]\noutput: said", "select: [id, said]"],
         "SELECT id, city FROM $stock", share=0.0001, timed=False),
    Case("handle_files", [TINY],
         ["list_files: [{path: tiny, match: '.*'}]",
          "compute: {copy: \"regexp_replace(path, '.*/', 'copy-')\"}",
          "handle_files: copy\nsource: path\ntarget: copy"],
         "SELECT content FROM read_text('tiny/*')", share=0.001, timed=False, reads=False,
         writes=False, our_out="(SELECT content FROM read_text('copy-*'))"),
]
