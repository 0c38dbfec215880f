"""Checks the rules that no compiler does: banned functions, and includes that point one way.

Usage, from the repository's root: check_source.py src/FOLDER/FILE...
"""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

# A folder may include from itself and from those before it.
LAYERS = "base data json io expr db plan engine steps actions cluster front server cli".split()
RANK = {folder: rank for rank, folder in enumerate(LAYERS)}
# These may not include from the folders beside them either.
SELF_CONTAINED = re.compile(r"src/(front/\w+|steps/common)/")

BANNED = {
    "it hides bad input": "atoi atol atoll atof",
    "it can overrun or leave out the terminator": "strcpy strncpy strcat sprintf vsprintf gets",
    "it depends on the locale": "setlocale strtod strtof strtold sscanf fscanf scanf strptime",
    "it shares state between threads": "localtime gmtime ctime asctime strtok rand srand",
    "the name can be taken before the file is made": "tmpnam tempnam mktemp",
    "return an error instead": "exit longjmp setjmp",
}
REASON = {name: reason for reason, names in BANNED.items() for name in names.split()}
MAIN = Path("src/cli/main.c")

COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|(["'])(?:\\.|(?!\1)[^\\\n])*\1""", re.S)
CALL = re.compile(r"(?<![\w.])(?<!->)(\w+)\s*\(")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^/">]+)/(\w+/)?')
OWN_INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)/[^/"]+"')
SUFFIXES = (".c", ".h", ".cpp", ".def")
DIALECT = re.compile(r"kettle|embulk|snowflake", re.I)

Finding = tuple[int, str]


def banned_calls(path: Path, text: str) -> Iterator[Finding]:
    code = COMMENT_OR_LITERAL.sub(lambda match: " " + "\n" * match[0].count("\n"), text)
    for number, line in enumerate(code.split("\n"), 1):
        for name in CALL.findall(line):
            if name in REASON and (name, path) != ("exit", MAIN):
                yield number, f"{name} is banned: {REASON[name]}"


def layer_faults(path: Path, text: str) -> Iterator[Finding]:
    folder = path.parts[1]
    if folder not in RANK:
        yield 1, f"src/{folder} is in no layer: add it to LAYERS in scripts/check_source.py"
        return
    own = SELF_CONTAINED.match(path.as_posix())
    for number, line in enumerate(text.split("\n"), 1):
        include = INCLUDE.match(line)
        if include and include[1] == "..":
            yield number, "name an included file by its path from src/"
        elif include and RANK.get(include[1], 0) > RANK[folder]:
            yield number, f"{folder} must not include from {include[1]}, a later layer"
        elif include and own and include[1] == folder and include[2]:
            if (other := f"{folder}/{include[2][:-1]}") != own[1]:
                yield number, f"{own[1]} must not include from {other}"
        if folder in ("plan", "engine") and (dialect := DIALECT.search(line)):
            yield number, f"{folder} must not name the dialect {dialect[0]}"


def folders_included(text: str) -> Iterator[tuple[int, Path]]:
    for number, line in enumerate(text.split("\n"), 1):
        if include := OWN_INCLUDE.match(line):
            yield number, Path("src", include[1])


@cache
def folders_used(folder: Path) -> list[Path]:
    """The folders of its own layer from which the files that lie directly in it include."""
    files = (path for path in folder.glob("*") if path.suffix in SUFFIXES)
    used = {other for path in files for _, other in folders_included(path.read_text("utf-8"))}
    return sorted(other for other in used if other.parts[1] == folder.parts[1])


def shortest_way(start: Path, goal: Path) -> list[Path] | None:
    ways, seen = [[start]], {start}
    for way in ways:
        if way[-1] == goal:
            return way
        fresh = [folder for folder in folders_used(way[-1]) if folder not in seen]
        seen.update(fresh)
        ways += [[*way, folder] for folder in fresh]
    return None


def cycle_faults(path: Path, text: str) -> Iterator[Finding]:
    """Within a layer, a folder and each of its subfolders count as separate folders."""
    for number, folder in folders_included(text):
        if folder != path.parent and (way := shortest_way(folder, path.parent)):
            names = (step.relative_to("src").as_posix() for step in [path.parent, *way])
            yield number, f"these folders include from one another: {' -> '.join(names)}"


def main(names: list[str]) -> int:
    status = 0
    for path in map(Path, names):
        if path.suffix in SUFFIXES:
            text = path.read_text(encoding="utf-8")
            rules = banned_calls, layer_faults, cycle_faults
            for number, message in sorted(found for rule in rules for found in rule(path, text)):
                print(f"{path}:{number}: {message}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
