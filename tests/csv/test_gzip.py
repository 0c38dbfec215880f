"""gzip members against Python's zlib, with every byte of one at the end of a read."""

import gzip
import random
import struct
import zlib

import pytest

READ_BYTES = 64 << 10


def member(text, level):
    """With every optional part of the header."""
    head = b"\x1f\x8b\x08\x1e" + bytes(6) + struct.pack("<H", 3) + b"abc" + b"name\0" + b"note\0"
    packer = zlib.compressobj(level, wbits=-15)
    return (head + struct.pack("<H", zlib.crc32(head) & 0xFFFF) + packer.compress(text) +
            packer.flush() + struct.pack("<II", zlib.crc32(text), len(text)))


def copy(samovar, packed, **options):
    (samovar.folder / "in.csv.gz").write_bytes(packed)
    samovar.write("p.yml", "steps:\n- {read: in.csv.gz, columns: {n: text}}\n- write: out.csv\n")
    return samovar.run("run", "p.yml", **options)


@pytest.mark.parametrize("level", [0, 1, 9])
def test_a_member_may_be_cut_anywhere(samovar, level):
    dice = random.Random(1)
    text = "".join(f"{dice.choice([7, 77, 700])}\n" for _ in range(40)).encode()
    pair = member(text, level) + gzip.compress(b"end\n")
    packed = gzip.compress(b"n\n")
    for cut in range(len(pair)):
        packed += bytes(-(len(packed) + cut) % READ_BYTES) + pair
    copy(samovar, packed)
    assert samovar.read("out.csv").encode() == b"n\n" + (text + b"end\n") * len(pair)


def test_no_damage_goes_unnoticed(samovar):
    whole = member(b"n\n" + b"123\n" * 30, 9)
    for size in range(2, len(whole), 3):
        assert "cut short" in copy(samovar, whole[:size], status=1).stderr
    for at in (2, 14, -5, -1):
        damaged = bytearray(whole)
        damaged[at] ^= 1
        assert "damaged" in copy(samovar, damaged, status=1).stderr
    assert "damaged" in copy(samovar, whole + b"end", status=1).stderr
