"""Fails if an analysis includes curses, or a module includes another's private header."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)', re.MULTILINE)
CURSES = re.compile(r"(^|/)(n?cursesw?|panel|term)\.h$")


def module_of(path: Path) -> str:
    return "/".join(path.parts[:2]) if path.parts[0] == "src" else path.parts[0]


def problems(source: Path) -> Iterator[str]:
    module = module_of(source)
    for bracket, name in INCLUDE.findall(source.read_text()):
        if CURSES.search(name) and module not in ("ui", "src/cli"):
            yield f"{source} includes curses"
        is_public = bracket == "<" or name.startswith("faultline/")
        if ".." in name if is_public else module_of(Path(os.path.normpath(source.parent / name))) != module:
            yield f"{source} includes {name}, which is private to another module"


def main() -> int:
    sources = [path for top in ("src", "ui", "include") for path in Path(top).rglob("*.[ch]")]
    found = [problem for source in sources for problem in problems(source)]
    print(*found, sep="\n", end="\n" if found else "")
    return 1 if found or not sources else 0


if __name__ == "__main__":
    sys.exit(main())
