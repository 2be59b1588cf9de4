"""What the scripts that write the tests' fixtures share: where files lie, and how they are read and written."""

import json
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests/fixtures"

Json = dict[str, Any]


def read_rows(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def example_passages(*languages: str) -> list[str]:
    return [row["text"] for code in languages for row in read_rows(ROOT / f"public/example/passages-{code}.jsonl")]


def write_rounded(path: Path, value: object) -> None:
    """As JSON, without the digits that are float32 noise."""
    shortened = json.loads(json.dumps(value), parse_float=lambda digits: round(float(digits), 5))
    path.write_text(json.dumps(shortened) + "\n")
