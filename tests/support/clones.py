"""Files of public projects, read from their git clones. None of them is in this repository."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

from support.runner import SHARED


def clone_folder(name):
    """The folder named owner+name, or a skip."""
    folder = Path(os.environ.get("SAMOVAR_CLONES", SHARED.parent / ".mirror")) / name
    if not folder.is_dir():
        pytest.skip(f"no clone {name}: set SAMOVAR_CLONES")
    return folder


def clone_files(name, under):
    """The content of each file in that folder of the clone's HEAD, by its name.

    Suites of many files take minutes, so they run only when asked for."""
    if "SAMOVAR_CLONES" not in os.environ:
        pytest.skip("set SAMOVAR_CLONES")
    folder = clone_folder(name)
    git = folder / "repo" if (folder / "repo").is_dir() else folder
    packed = subprocess.run(["git", "-C", git, "archive", "HEAD", under], check=True,
                            capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        return {Path(member.name).name: archive.extractfile(member).read()
                for member in archive if member.isfile()}
