"""Writes tests/fixtures/saved-datasets with the datasets library, and the rows as that library reads them."""

import json
import shutil

from datasets import ClassLabel, Dataset, DatasetDict, Features, Image, Json, List, Value
from PIL import Image as Pillow

from fixture_files import FIXTURES

OUT = FIXTURES / "saved-datasets"


def chats(first: int, count: int) -> Dataset:
    return Dataset.from_list(
        [
            {
                "messages": [
                    {"role": "user", "content": f"Wie viel ist {n} + 1? ☕"},
                    {"role": "assistant", "content": str(n + 1)},
                ]
            }
            for n in range(first, first + count)
        ]
    )


def kinds() -> Dataset:
    features = Features(
        {
            "question": Value("large_string"),
            "answer": ClassLabel(names=["negative", "positive"]),
            "id": Value("int64"),
            "weights": List(Value("float64")),
            "tags": List({"kind": ClassLabel(names=["a", "b"]), "note": Value("string")}),
            "tools": List(Json()),
        }
    )
    columns = {
        "question": ["Good?", "Bad?"],
        "answer": [1, 0],
        "id": [7, 8],
        "weights": [[0.5, 1.5], []],
        "tags": [[{"kind": 1, "note": None}], None],
        "tools": [[{"name": "add", "arguments": {"a": 1}}], []],
    }
    return Dataset.from_dict(columns, features)


def pictures() -> Dataset:
    colours = ["red", "green", "blue"]
    columns = {
        "question": ["Which colour?"] * len(colours),
        "answer": colours,
        "images": [[Pillow.new("RGB", (4, 4), colour)] for colour in colours],
    }
    return Dataset.from_dict(columns).cast_column("images", List(Image()))


def calls() -> list[dict[str, object]]:
    """Rows whose records have different keys, which the library fills with nulls."""
    rows: list[dict[str, object]] = []
    made: dict[str, dict[str, object]] = {"weather": {"city": "Oslo"}, "add": {"a": 2, "b": 3}}
    for name, arguments in made.items():
        schema = {"name": name, "parameters": {key: {"type": "any"} for key in arguments}}
        call = {"type": "function", "function": {"name": name, "arguments": arguments}}
        messages = [{"role": "user", "content": name}, {"role": "assistant", "tool_calls": [call]}]
        rows.append({"messages": messages, "tools": [schema]})
    return rows


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    tickets = DatasetDict({"train": chats(0, 6), "test": chats(5, 7).shuffle(seed=0)})
    tickets.save_to_disk(OUT / "tickets", num_shards={"train": 1, "test": 3})
    kinds().save_to_disk(OUT / "kinds")
    pictures().save_to_disk(OUT / "pictures", num_shards=2)
    Dataset.from_list(calls()).save_to_disk(OUT / "calls")
    stored = pictures().cast_column("images", List(Image(decode=False)))
    expected = {
        "tickets": list(tickets["test"]),
        "kinds": list(kinds()),
        "calls": calls(),
        "pictures": [row["images"][0]["bytes"].hex() for row in stored],
    }
    (OUT / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
