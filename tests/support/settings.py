"""The settings under which tests are replayed. No result may depend on which is in force."""

import functools
import os
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

LOCALE = "tr_TR.UTF-8"


def hostile(block_size, threads, zone, spill=False, portable=False):
    return {"TZ": zone, "SAMOVAR_BLOCK_SIZE": str(block_size), "SAMOVAR_THREADS": str(threads),
            "SAMOVAR_FORCE_SPILL": str(int(spill)), "SAMOVAR_PORTABLE": str(int(portable))}


# A block size counts rows, or for a file bytes, of which 24 hold two or three short records.
# Every setting but the default also has the Turkish locale: see Samovar.use_setting.
SETTINGS = {
    "default": {"TZ": "UTC"},
    "hostile": hostile(1, 8, "America/New_York", spill=True, portable=True),
    "hostile-alone": hostile(1, 1, "Australia/Lord_Howe"),
    "hostile-pairs": hostile(2, 8, "Australia/Lord_Howe", portable=True),
    "hostile-pairs-alone": hostile(2, 1, "America/New_York", spill=True),
    "hostile-few": hostile(24, 8, "Europe/Berlin", spill=True),
}


def settings_for(test):
    """The default and one other, which a test's name and TEST_SEED choose; or TEST_SETTINGS."""
    asked = os.environ.get("TEST_SETTINGS")
    if asked:
        return list(SETTINGS) if asked == "all" else asked.split(",")
    default, *others = SETTINGS
    draw = zlib.crc32(test.encode(errors="surrogateescape")) + int(os.environ.get("TEST_SEED", 0))
    return [default, others[draw % len(others)]]


@functools.cache
def locale_folder():
    """A folder for LOCPATH that holds LOCALE, which few systems have generated."""
    folder = Path(__file__).resolve().parents[2] / "build/locales"
    if not folder.is_dir():
        folder.parent.mkdir(exist_ok=True)
        draft = tempfile.mkdtemp(dir=folder.parent)
        subprocess.run(["localedef", "-i", "tr_TR", "-f", "UTF-8", f"{draft}/{LOCALE}"], check=True)
        try:
            os.rename(draft, folder)
        except OSError:  # another worker was first
            shutil.rmtree(draft)
    return folder
