#!/usr/bin/python3
"""Holds every report of a test run to the JSON Schema.

Usage: validate.py begin|end FOLDER

`begin` makes the folder that tests keep their reports in, and `end` checks and removes it.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any, Callable, NoReturn

import fastjsonschema  # type: ignore

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = ROOT / "reports/json/report.schema.json"
SAVED = ROOT / "tests/unit/reports/saved"
SKIPPED = 77

Validator = Callable[[Any], Any]


def strict(schema: Any) -> Any:
    """Today's writer gives every key of the schema, and no other."""
    if isinstance(schema, list):
        return [strict(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: strict(value) for key, value in schema.items()}
    if "properties" in schema:
        # An object that has the key of its `if` is a short form, and may lack the others.
        short = schema.get("if", {}).get("required", [])
        whole = result["else"] if short else result
        whole["required"] = [key for key in schema["properties"] if key not in short]
        result["additionalProperties"] = False
    return result


def refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"a bare {name} is not JSON")


def complaint(validate: Validator, text: bytes) -> str:
    try:
        validate(json.loads(text.decode(), parse_constant=refuse_constant))
    except ValueError as error:
        return str(error)
    return ""


def unnoticed_damage(validate: Validator) -> list[str]:
    """Shows that the check can fail."""
    sample = (SAVED / "bad.json").read_bytes()
    edits = [
        (b'"bad"', b'"awful"'),
        (b'"calls": ', b'"calls": -'),
        (b'"op"', b'"name"'),
        (b'"gpu_seconds": null', b'"gpu_seconds": NaN'),
    ]
    return [
        f"the schema accepts {new!r} for {old!r}"
        for old, new in edits
        if not complaint(validate, sample.replace(old, new))
    ]


def check(folder: Path) -> int:
    schema = json.loads(SCHEMA.read_text())
    published = fastjsonschema.compile(schema)
    current = fastjsonschema.compile(strict(schema))
    failures = unnoticed_damage(published)
    for path in SAVED.glob("*.json"):
        if problem := complaint(published, path.read_bytes()):
            failures.append(f"{path}: {problem}")
    kept = list(folder.glob("*"))
    for path in kept:
        origin, text = path.read_bytes().split(b"\n", 1)
        if problem := complaint(current, text):
            failures.append(f"{origin.decode(errors='replace')}: {problem}")
    shutil.rmtree(folder, ignore_errors=True)
    print(*failures, f"{len(kept)} reports checked, {len(failures)} failures", sep="\n")
    return 1 if failures else 0 if kept else SKIPPED


def main() -> int:
    if len(sys.argv) != 3 or sys.argv[1] not in ("begin", "end"):
        sys.exit(__doc__)
    folder = Path(sys.argv[2])
    if sys.argv[1] == "end":
        return check(folder)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return 0


if __name__ == "__main__":
    sys.exit(main())
