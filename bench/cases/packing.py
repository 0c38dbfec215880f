"""Turns lines that DuckDB wrote into the kinds of file that it cannot write."""

import bz2
import struct
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

OFFICE = "http://schemas.openxmlformats.org"
MAIN = f'xmlns="{OFFICE}/spreadsheetml/2006/main"'
RELATIONS = f"{OFFICE}/officeDocument/2006/relationships"


def xml(lines: Path, target: Path) -> None:
    target.write_bytes(b"<rows>\n" + lines.read_bytes() + b"</rows>\n")


def yaml(lines: Path, target: Path) -> None:
    target.write_bytes(lines.read_bytes().replace(b"|", b"\n"))


def bzip2(plain: Path, target: Path) -> None:
    target.write_bytes(bz2.compress(plain.read_bytes()))


def zip_csv(plain: Path, target: Path) -> None:
    with ZipFile(target, "w", ZIP_DEFLATED) as archive:
        archive.write(plain, "rows.csv")


def file_a_line(lines: Path, target: Path) -> None:
    target.mkdir()
    for number, line in enumerate(lines.read_bytes().splitlines()):
        (target / f"{number:07}.json").write_bytes(line)


def xlsx(lines: Path, target: Path) -> None:
    def relation(kind: str, part: str) -> str:
        return (f'<Relationships xmlns="{OFFICE}/package/2006/relationships"><Relationship '
                f'Id="r1" Type="{RELATIONS}/{kind}" Target="{part}"/></Relationships>')

    with ZipFile(target, "w", ZIP_DEFLATED) as book:
        book.writestr("_rels/.rels", relation("officeDocument", "xl/workbook.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", relation("worksheet", "sheet.xml"))
        book.writestr("xl/workbook.xml", f'<workbook {MAIN} xmlns:r="{RELATIONS}"><sheets>'
                      '<sheet name="Stock" sheetId="1" r:id="r1"/></sheets></workbook>')
        book.writestr("xl/sheet.xml",
                      f"<worksheet {MAIN}><sheetData>{lines.read_text()}</sheetData></worksheet>")


def dbf(lines: Path, target: Path) -> None:
    """The lines hold a deletion flag, a city of 10 characters and a code of 9."""
    records = lines.read_text().encode("latin-1").splitlines()
    fields = b"".join(struct.pack("<11sc4xB15x", name, b"C", width)
                      for name, width in ((b"CITY", 10), (b"CODE", 9)))
    head = struct.pack("<4BIHH20x", 3, 124, 1, 1, len(records), 33 + len(fields), 20)
    target.write_bytes(head + fields + b"\r" + b"".join(records) + b"\x1a")
