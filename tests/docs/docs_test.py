#!/usr/bin/python3
"""Checks that the manual's links lead somewhere, and that the guide stays short."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GUIDE_WORD_LIMIT = 12_000


def project_files() -> Iterator[Path]:
    """Walks the tree instead of asking git, since a source archive has no repository."""
    for folder, subfolders, names in os.walk(ROOT):
        here = Path(folder)
        subfolders[:] = sorted(
            name
            for name in subfolders
            if (name == ".ci" or not name.startswith("."))
            and not (here == ROOT and name.startswith("build"))
            and not (here / name / "meson-info").exists()
        )
        yield from (here / name for name in sorted(names) if (here / name).is_file())


def without_code_blocks(page: Path) -> str:
    return re.sub(r"^ *```.*?^ *```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page: Path) -> Iterator[str]:
    """Gives each heading's anchor as GitHub makes it, which numbers the repeats."""
    seen: Counter[str] = Counter()
    for heading in re.findall(r"^#+ (.*)$", without_code_blocks(page), re.MULTILINE):
        anchor = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def resolves(target: Path, anchor: str) -> bool:
    return target.exists() and (not anchor or (target.is_file() and anchor in anchors(target)))


def broken_links(page: Path) -> Iterator[str]:
    prose = re.sub(r"`[^`]*`", "", without_code_blocks(page))
    for link in re.findall(r"\]\(([^)\s]+)", prose):
        path, _, anchor = link.partition("#")
        is_relative = not re.match(r"\w+:", link)
        if is_relative and not resolves(page.parent / path if path else page, anchor):
            yield link


def broken_mentions(file: Path) -> Iterator[str]:
    """Finds the paths into the manual that code, scripts and messages give from the root."""
    text = re.sub(r"\w+://\S+", "", file.read_text(errors="replace"))
    if file.suffix == ".in":
        text = text.replace("\\-", "-")  # A man page escapes its hyphens.
    for match in re.finditer(r"(?<![\w-])(?<!tests/)(docs/[\w/-]*(?:\.\w+)?)(?:#([\w-]+))?", text):
        if not resolves(ROOT / match[1], match[2] or ""):
            yield match[0]


def faults() -> Iterator[str]:
    for file in project_files():
        name = file.relative_to(ROOT)
        broken = set(broken_mentions(file))
        if file.suffix == ".md":
            broken.update(broken_links(file))
        yield from (f"{name} refers to {target}, which is not there" for target in sorted(broken))
    words = sum(len(page.read_text().split()) for page in (ROOT / "docs").glob("*.md"))
    if not 0 < words < GUIDE_WORD_LIMIT:
        yield f"the guide has {words} words, and should have under {GUIDE_WORD_LIMIT}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
