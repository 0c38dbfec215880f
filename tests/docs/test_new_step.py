"""Follows "Adding a step": links a program that has the step, and plays its test with that."""

import subprocess

from docs.examples import also, shows
from support import casefile
from support.runner import RELEASE_BINARY, ROOT

CASE = also("CONTRIBUTING.md", "=== words are counted")
BUILD = RELEASE_BINARY.parent
REGISTRY = "src/steps/registry"


def command_for(target):
    return subprocess.check_output(["ninja", "-t", "commands", "-s", target], cwd=BUILD, text=True)


@shows("CONTRIBUTING.md", "/* count_words")
def test_a_step_is_one_file_one_line_and_one_test(example, samovar, tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree")
    (tree / "steps").mkdir()
    (tree / "count_words.c").write_text(example.text)
    (tree / "steps/registry.def").write_text(
        (ROOT / f"{REGISTRY}.def").read_text() + "STEP(count_words)\n")
    (tree / "registry.c").write_text((ROOT / f"{REGISTRY}.c").read_text())
    compiler = command_for(f"CMakeFiles/samovar_core.dir/{REGISTRY}.c.o").split(" -MD ")[0]
    for name in "count_words", "registry":
        subprocess.run(f"{compiler} -iquote . -c {name}.c", shell=True, cwd=tree, check=True)
    # Objects that stand before the library take the place of its own.
    link = command_for("samovar").split(" && ")[1]
    assert link.count(" -o samovar ") == 1
    link = link.replace("-o samovar ", f"{tree}/count_words.o {tree}/registry.o -o {tree}/samovar ")
    subprocess.run(link, shell=True, cwd=BUILD, check=True)
    samovar.launcher.unlink()
    samovar.launcher.symlink_to(tree / "samovar")
    [case] = casefile.parse(CASE(), "CONTRIBUTING.md")
    casefile.play(case, samovar)
