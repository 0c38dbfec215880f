"""Seeds and dictionaries for the fuzz targets, taken from our own tests, examples and sources."""

import functools
import io
import json
import re
import shlex
import struct
import subprocess
import tempfile
import zipfile
from pathlib import Path

from support import casefile, kettle
from support.runner import RELEASE_BINARY, ROOT, to_bytes, to_text

# The sources whose string literals make each target's dictionary.
WORDS = {
    "csv": "io/csv_* steps/csv/reader*", "json_file": "data/json_* io/json_*",
    "json": "data/json_* json/value.c", "json_path": "json/path*",
    "variant_text": "json/variant*", "variant_bytes": "json/variant*",
    "mask": "data/*", "expression": "expr/**/*",
    "sql_query": "front/snowflake/**/*", "sql_script": "front/snowflake/**/*",
    "kettle": "front/kettle/**/*", "embulk": "front/embulk/*", "star": "front/star/* steps/star/*",
    "yaml": "plan/* steps/**/* actions/*", "xlsx": "io/excel/*", "xls": "io/excel/xls_*",
    "dbf": "steps/files/read_dbf.c", "cube": "io/cube*", "http": "server/*",
    "cron": "server/cron.c", "mongo_json": "steps/mongo/json*",
    "phrase": "db/url.c plan/scope.c data/type.c data/java_regex.c front/star/mysql_type.c",
}
EXTREMES = ["2147483647", "-2147483648", "4294967296", "9223372036854775807", "1e308", "-0", "é",
            "-9223372036854775808", "9" * 38, "\\u0000", "\\ud800", "\r\n", "\ufeff", "${a}"]
LITERAL = re.compile(r'"((?:[^"\\\n]|\\.)*)"')


def read(*patterns):
    return [to_text(path.read_bytes()) for pattern in patterns
            for path in sorted(ROOT.glob(pattern)) if path.is_file()]


@functools.cache
def sections():
    """(the folder of tests, a section's header, its text), and the same for the examples."""
    found = [(path.parent.name, section.header, section.text)
             for path in sorted(ROOT.glob("tests/**/*.test"))
             for case in casefile.parse(to_text(path.read_bytes()), path)
             for section in case.sections]
    found += [("examples", path.name, to_text(path.read_bytes()))
              for folder in ("examples", "bench/jobs")
              for path in sorted((ROOT / folder).rglob("*"))
              if path.suffix in (".yml", ".sql", ".json", ".ktr")]
    return list(dict.fromkeys(found))


def files(*endings):
    return [text for _, name, text in sections() if name.endswith(endings) and " " not in name]


def arguments(folder):
    for area, header, _ in sections():
        if area == folder and header.startswith(("$", "!")):
            lexer = shlex.shlex(header, posix=True)
            lexer.whitespace_split, lexer.commenters = True, ""
            try:
                yield from lexer
            except ValueError:  # quoting that only bash knows
                continue


def literals(*patterns):
    return [word for text in read(*patterns) for word in LITERAL.findall(text)]


def matches(pattern):
    return [found for _, header, text in sections() for found in re.findall(pattern, header + text)]


def with_choice(texts, count):
    """For a target whose first byte chooses among `count` ways."""
    return [bytes([index % count]) + to_bytes(text) for index, text in enumerate(texts)]


def documents():
    texts = files(".json", ".jsonl")
    return texts + [line for text in texts for line in text.split("\n")[:3] if line.endswith("}")]


def masks():
    dates = ["2024-01-31 12:30:45.678", "Jan 31 24 1:02 PM +09:00"]
    found = literals("tests/unit/calendar.c", "tests/unit/casts.c", "tests/unit/numbers.c")
    seeds = [f"{mask}\n{value}\n" for mask, value in zip(found, found[1:])]
    seeds += [f"java:{mask}\n{dates[0]}\nEurope/Berlin\nde_DE" for mask in
              matches(r"<(?:format|conversion_mask)>([^<]+)<")]
    seeds += [f"{style}{mask}\n{date}\nAmerica/New_York" for date in dates
              for style in ("", "ruby:") for mask in matches(r"%Y[-%\w:. /]*")]
    return with_choice(seeds, 23)


def scripts():
    return files(".sql") + [word for folder in ("snowflake", "stages") for word in arguments(folder)
                            if re.match(r"(?i)\s*(select|with|create|insert|copy) ", word)]


def kettle_files():
    seeds = [text for _, _, text in sections() if re.search("<(transformation|job)>", text)]
    for folder, _, text in sections():
        parts = re.findall(r"(?m)^(\w+) (<.*(?:\n .*)*)", text)
        for part in parts:
            seeds.append(kettle.kjb(part) if part[0].isupper() else
                         kettle.ktr(kettle.grid("1", name="a"), part))
        seeds += [kettle.ktr(*parts)] if parts else []
    return seeds


def written(step, ending):
    """A file as our own writer makes it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "p.yml").write_text(f"""steps:
          - values: [[1, 2.5, Zoë, 2024-01-31 12:00:00, true, 1.50], [-7, 1e300, null, null, no, 0]]
            columns: {{a: int, b: double, c: text, d: timestamp, e: bool, f: 'decimal(5,2)'}}
          - {step}: out.{ending}""")
        subprocess.run([RELEASE_BINARY, "run", "-q", "p.yml"], cwd=folder, check=True)
        return Path(folder, f"out.{ending}").read_bytes()


def packages():
    from formats import test_workbooks
    with zipfile.ZipFile(io.BytesIO(written("write_excel", "xlsx"))) as archive:
        ours = {name: to_text(archive.read(name)) for name in archive.namelist()}
    [open_document] = re.findall(r"(?s)<d>.*?</d>", read("tests/formats/test_workbooks.py")[0])[:1]
    books = [ours, test_workbooks.xlsx(test_workbooks.HEADER), {"content.xml": open_document}]
    return ["\f".join(f"{name}\n{text}" for name, text in book.items()) for book in books]


def dbase():
    fields = [(b"C", b"ab"), (b"N", b" 1.5"), (b"D", b"20240229"), (b"L", b"T"), (b"F", b"1e3")]
    row = b" " + b"".join(value for _, value in fields)
    head = struct.pack("<IIHH20x", 3, 2, 33 + 32 * len(fields), len(row))
    head += b"".join(struct.pack("<11sc4xB15x", kind, kind, len(value)) for kind, value in fields)
    return [head + b"\r" + row * 2 + b"\x1a"]


def requests():
    source = {"path": "p.yml", "params": {"a": "1"}, "options": {"from": "in.csv"}}
    bodies = [source, {"path": "a/new.yml", "text": "steps: []", "version": None},
              {"url": "sqlite:a.db", "password": "x"}, {"source": "*.csv"},
              {**source, "cron": "0 2 * * MON", "timezone": "Europe/Berlin", "after": 1},
              {**source, "every": 60, "retries": 2, "watch": "*.csv"}]
    seeds = ["GET /?token=token\nSec-Fetch-Site: cross-site\n\n",
             "GET /\nAuthorization\nCookie: samovar_1=token\nOrigin: http://localhost:1\n\n"]
    for method, path in re.findall(r'ROUTE\("(\w+)", "(.*?)"', read("src/server/routes.def")[0]):
        line = f"{method} {path.replace('*', '1')}"
        seeds += [f"{line}\n\n{json.dumps(body)}" for body in bodies if method[0] == "P"]
        seeds += [f"{line}?path=p.yml&version=1&limit=5&offset=0&before=9\n\n"]
    return seeds


SEEDS = {
    "csv": lambda: with_choice(files(".csv", ".tsv", ".txt"), 16),
    "json_file": lambda: with_choice(files(".json", ".jsonl"), 8),
    "json": documents,
    "json_path": lambda: [f"{path}\n{document}" for path, document in zip(
        matches(r"\$[.\[][^\s\"<]*(?: [^\n\"<]*\)\])?") + ["/a/0", "a[2].b"], documents() * 9)],
    "variant_text": lambda: documents() + ["{a: 'b', c: [1,,undefined, NaN, +1., .5],}"],
    "variant_bytes": lambda: ["\n" + text for text in documents()]
    + ["\n" + json.dumps([{"key": "the same text"}] * 150)],
    "mask": masks,
    "expression": lambda: [*arguments("expr"), *matches(r"\w+\(.*\)"), *re.findall(
        r"`(\w+\(.*?\))`", read("docs/functions.md")[0])],
    "sql_query": lambda: [part.strip() for text in scripts() for part in text.split(";")],
    "sql_script": scripts,
    "kettle": kettle_files,
    "embulk": lambda: [text for text in files(".yml", ".liquid")
                       if re.search(r"(?m)^(in|out):|{[{%]", text)],
    "star": lambda: [text for text in files(".json", ".yml") if re.search("(?i)dimension", text)],
    "yaml": lambda: [text for text in files(".yml", ".yaml") if not re.search("(?m)^in:", text)],
    "xlsx": packages,
    "xls": lambda: [written("write_excel", "xls")],
    "dbf": dbase,
    "cube": lambda: [written("write_cube", "bin")],
    "http": requests,
    "cron": lambda: with_choice(literals("tests/unit/cron.c"), 15),
    "mongo_json": lambda: documents() + [
        "{a: ObjectId('0123456789abcdef01234567'), b: ISODate('2024-01-31T00:00:00Z'),"
        " c: NumberLong('1'), d: NumberDecimal('1.5'), e: {$date: {$numberLong: '1'}}}"],
    "phrase": lambda: matches(r"\w+://[^\s\"']+|.*\$\{.*|\w+\(\d+(?:, ?\d+)?\)|.*\\[pdwQ].*")
    + files(".properties") + literals("tests/unit/db.c"),
}


def seeds(target):
    return list(dict.fromkeys(to_bytes(seed) for seed in SEEDS[target]()))


def dictionary(target):
    """The text of a file for libFuzzer's -dict."""
    found = literals(*(f"src/{pattern}" for pattern in WORDS[target].split()))
    words = {word for text in found if text.count(" ") < 2 or text.isupper()
             for word in re.split("[ |]", text) if 0 < len(word) <= 40 and not word.endswith(".h")}
    return "".join('"%s"\n' % "".join(f"\\x{byte:02x}" for byte in to_bytes(word))
                   for word in sorted(words) + EXTREMES)
