#!/usr/bin/python3
"""Holds the code to the table of folders in the architecture page: includes point down it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/internals/architecture.md"
ROWS = re.findall(r"^\| `(\w+/[\w/.]*)` \| .* \| `([\w.]+)` \|$", PAGE.read_text(), re.MULTILINE)
PLACES = [place.removesuffix(".c") for place, _ in ROWS]
# These have folders below them that each need a row.
DIVIDED = {"inject/", "inject/hooks/", "reports/", "tool/"}


def place_of(path: str) -> str | None:
    place = max((p for p in PLACES if path.startswith(p)), key=len, default=None)
    return None if place in DIVIDED and "/" in path.removeprefix(place or "") else place


def sources() -> Iterator[str]:
    for top in sorted({place.split("/")[0] for place in PLACES}):
        for path in sorted((ROOT / top).rglob("*")):
            name = str(path.relative_to(ROOT))
            if path.suffix in {".c", ".h", ".cu", ".cuh", ".def"} and "tool/example/" not in name:
                yield name


def faults() -> Iterator[str]:
    if len(ROWS) < 30:
        yield f"{PAGE} has no table of folders"
    for place, start in ROWS:
        if not (ROOT / place.rpartition("/")[0] / start).exists():
            yield f"the table says to start {place} at {start}, which is not there"
    for name in sources():
        place = place_of(name)
        if not place:
            yield f"{name} is in no row of the table"
            continue
        for included in re.findall(
            r'^#include "(\w+/.+)"', (ROOT / name).read_text(), re.MULTILINE
        ):
            other = place_of(included)
            if not other or PLACES.index(other) < PLACES.index(place):
                yield f"{name} includes {included}, which is not below it"
            elif name.startswith("tool/") and included.startswith("inject/"):
                yield f"{name} is the command's, and includes the library's {included}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
