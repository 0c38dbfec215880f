"""One small table, and the ways in which people and their programs save it."""

import codecs
import io
import zipfile
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from xml.sax.saxutils import escape

NAMES = ["id", "name", "zip", "amount", "day", "at"]
PEOPLE = [
    ("Zoë Ångström", "01234", "1234.50", date(2024, 1, 31), datetime(2024, 1, 31, 10, 15)),
    ('Byron, "Lord"; poet', "99501", "-7.25", date(2024, 2, 1), datetime(2024, 2, 1, 23, 59, 59)),
    ("Cleo", "00501", "1234567.89", date(2023, 12, 25), datetime(2023, 12, 25, 0, 0, 1)),
    ("Dan", None, None, None, None),
    ("Eve", "10115", "0.99", date(2024, 3, 4), datetime(2024, 3, 4, 12)),
]
MARKS = {"utf-8-sig": b"", "utf-16-le": codecs.BOM_UTF16_LE, "utf-16-be": codecs.BOM_UTF16_BE}


def table(first_id=1):
    return [(first_id + i, name, code, amount and Decimal(amount), day, at)
            for i, (name, code, amount, day, at) in enumerate(PEOPLE)]


@dataclass(frozen=True)
class Saving:
    encoding: str = "utf-8"
    newline: str = "\n"
    last_newline: bool = True
    delimiter: str = ","
    sep_line: bool = False
    quote_all: bool = False
    decimal_mark: str = "."
    group_mark: str = ""
    dates: str = "%Y-%m-%d"
    title: tuple = ()
    padded_title: bool = False
    gap: str = None  # what stands between rows: "blank", or "delimiters"
    trailing: str = None  # which lines end in a delimiter: "all", or "rows"
    header: str = "{}"
    header_case: str = "lower"
    order: tuple = (0, 1, 2, 3, 4, 5)
    workbook: bool = False
    typed_cells: bool = True
    empty_sheet: bool = False
    margin: int = 0

    @property
    def ending(self):
        return ".xlsx" if self.workbook else ".csv"

    def spell(self, value):
        if isinstance(value, Decimal):
            marks = {ord(","): self.group_mark, ord("."): self.decimal_mark}
            return f"{value:,}".translate(marks)
        if isinstance(value, date):
            return value.strftime(self.dates + " %H:%M:%S" * isinstance(value, datetime))
        return "" if value is None else str(value)

    def lines(self, rows):
        """The cells of each line."""
        names = [self.header.format(getattr(name, self.header_case)()) for name in NAMES]
        lines = [[text] + [None] * 5 * self.padded_title for text in self.title]
        for number, row in enumerate([names, *rows]):
            ends = self.trailing == "all" or (self.trailing == "rows" and number > 0)
            lines.append([row[i] for i in self.order] + [None] * ends)
            if self.gap and number in (2, len(rows)):
                lines.append([None] * (6 if self.gap == "delimiters" else 1))
        return lines

    def field(self, value):
        text = self.spell(value)
        needs_quotes = self.quote_all or '"' in text or self.delimiter in text
        return '"%s"' % text.replace('"', '""') if text and needs_quotes else text

    def save(self, rows):
        if self.workbook:
            cells = [[None] * self.margin +
                     [value if self.typed_cells else self.spell(value) for value in line]
                     for line in self.lines(rows)]
            return workbook([[]] * self.empty_sheet + [cells])
        lines = [f"sep={self.delimiter}"] * self.sep_line
        lines += [self.delimiter.join(map(self.field, line)) for line in self.lines(rows)]
        text = self.newline.join(lines) + self.newline * self.last_newline
        return MARKS.get(self.encoding, b"") + text.encode(self.encoding)


def cell(place, value):
    if isinstance(value, tuple):  # a number, and its style
        return f'<c r="{place}" s="{value[1]}"><v>{value[0]}</v></c>'
    if isinstance(value, datetime):
        return cell(place, ((value - datetime(1899, 12, 30)).total_seconds() / 86400, 2))
    if isinstance(value, date):
        return cell(place, ((value - date(1899, 12, 30)).days, 1))
    if isinstance(value, str):
        return (f'<c r="{place}" t="inlineStr"><is><t xml:space="preserve">{escape(value)}</t>'
                "</is></c>")
    return cell(place, (value, 0))


def workbook(sheets):
    """An .xlsx file. The styles are 0 general, 1 date, 2 date and time, and 3 five digits."""
    def relations(targets):
        kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        return "<Relationships>%s</Relationships>" % "".join(
            f'<Relationship Id="{target}" Type="{kinds}/{kind}" Target="{target}"/>'
            for kind, target in targets)

    names = [f"{number}.xml" for number in range(len(sheets))]
    parts = {
        "_rels/.rels": relations([("officeDocument", "xl/book.xml")]),
        "xl/_rels/book.xml.rels": relations(
            [("styles", "styles.xml"), *(("worksheet", name) for name in names)]),
        "xl/book.xml": "<workbook>%s</workbook>" % "".join(
            f'<sheet name="Sheet{name[0]}" r:id="{name}"/>' for name in names),
        "xl/styles.xml": '<styleSheet><numFmt numFmtId="164" formatCode="00000"/><cellXfs>%s'
                         "</cellXfs></styleSheet>" % "".join(
                             f'<xf numFmtId="{number}"/>' for number in (0, 14, 22, 164)),
    }
    for name, lines in zip(names, sheets):
        parts[f"xl/{name}"] = "<worksheet><sheetData>%s</sheetData></worksheet>" % "".join(
            f'<row r="{row}">%s</row>' % "".join(
                cell(f"{chr(65 + at)}{row}", value) for at, value in enumerate(line)
                if value not in (None, ""))
            for row, line in enumerate(lines, 1))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, text in parts.items():
            archive.writestr(path, text)
    return content.getvalue()


TITLE = ("Sales, first quarter", "")
EUROPEAN = {"delimiter": ";", "decimal_mark": ","}

# The variations of one kind exclude each other; those of different kinds combine.
TEXT_KINDS = [
    {"bom": {"encoding": "utf-8-sig"}, "utf-16-le": {"encoding": "utf-16-le"},
     "utf-16-be": {"encoding": "utf-16-be"}},
    {"crlf": {"newline": "\r\n"}, "cr": {"newline": "\r"}},
    {"no-last-newline": {"last_newline": False}},
    {"semicolons": {"delimiter": ";"}, "tabs": {"delimiter": "\t"}, "pipes": {"delimiter": "|"},
     "decimal-commas": EUROPEAN, "points-in-thousands": {**EUROPEAN, "group_mark": "."},
     "spaces-in-thousands": {**EUROPEAN, "group_mark": "\u202f"},
     "commas-in-thousands": {"group_mark": ","},
     "apostrophes-in-thousands": {"delimiter": ";", "group_mark": "'"},
     "tabs-and-decimal-commas": {"delimiter": "\t", "decimal_mark": ","},
     "quoted-decimal-commas": {"decimal_mark": ","}},
    {"sep-line": {"sep_line": True}},
    {"all-quoted": {"quote_all": True}},
    {"trailing-delimiters": {"trailing": "all"}, "trailing-in-rows": {"trailing": "rows"}},
]
TABLE_KINDS = [
    {"title": {"title": TITLE[:1]}, "title-and-gap": {"title": TITLE},
     "padded-title": {"title": ("Sales", "Printed 31/01/2024", ""), "padded_title": True}},
    {"blank-rows": {"gap": "blank"}, "rows-of-delimiters": {"gap": "delimiters"}},
    {"upper-header": {"header_case": "upper"}, "title-header": {"header_case": "title"}},
    {"spaced-header": {"header": " {} "}},
    {"column-order": {"order": (5, 3, 0, 4, 2, 1)}},
    {"day-first": {"dates": "%d/%m/%Y"}, "month-first": {"dates": "%-m/%-d/%Y"},
     "dotted-dates": {"dates": "%d.%m.%Y"}, "slashed-years": {"dates": "%Y/%m/%d"},
     "month-names": {"dates": "%d-%b-%Y"}, "long-dates": {"dates": "%B %-d, %Y"}},
]
BOOK_KINDS = [
    {"empty-first-sheet": {"empty_sheet": True}},
    {"margin": {"margin": 2}},
    {"text-cells": {"typed_cells": False},
     "text-cells-with-commas": {"typed_cells": False, "decimal_mark": ",", "group_mark": "."},
     "day-first-text": {"typed_cells": False, "dates": "%d/%m/%Y"},
     "month-first-text": {"typed_cells": False, "dates": "%m/%d/%Y"}},
]
CLEAN, BOOK = Saving(), Saving(workbook=True)

VARIATIONS = {
    "clean": CLEAN,
    "unicode-text": Saving(encoding="utf-16-le", newline="\r\n", delimiter="\t"),
    "semicolon-sep-line": Saving(sep_line=True, **EUROPEAN),
    **{name: replace(CLEAN, **change)
       for kind in TEXT_KINDS + TABLE_KINDS for name, change in kind.items()},
    "book": BOOK,
    **{f"book-{name}": replace(BOOK, **change)
       for kind in BOOK_KINDS + TABLE_KINDS[:-1] for name, change in kind.items()},
}


def combination(dice, is_book):
    saving = BOOK if is_book else CLEAN
    for kind in TABLE_KINDS + (BOOK_KINDS if is_book else TEXT_KINDS):
        if dice.random() < 0.5:
            saving = replace(saving, **dice.choice(list(kind.values())))
    return saving
