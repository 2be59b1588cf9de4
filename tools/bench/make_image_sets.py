"""Writes stand-ins for the Hub's image sets: make_image_sets.py FOLDER SCALE.

They have the real sets' paths, rows and sizes times SCALE, in the row groups of 100 that the datasets library gave
image sets at the time. An image is its name and then noise, which packs as badly as a JPEG does.
"""

import random
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

Row = dict[str, Any]

LITE = "lmms-lab-encoder/LMMs-Eval-Lite/{}/lite-00000-of-00001.parquet"
TEN = ["two"] * 10
chance = random.Random(0)


def write(path: str, rows: list[Row], key: str | None, megabytes: float) -> None:
    """`key` is the column that names a row's image."""
    names = list(dict.fromkeys(row[key] for row in rows)) if key else []
    weights = {name: chance.lognormvariate(0, 0.5) for name in names}
    unit = megabytes * 1e6 * float(sys.argv[2]) / (sum(weights.values()) or 1)
    images = {
        name: f"{name}\n".encode() + bytes(20) + chance.randbytes(int(unit * own)) for name, own in weights.items()
    }
    if key:
        rows = [{**row, "image": {"bytes": images[row[key]], "path": None}} for row in rows]
    target = Path(sys.argv[1], path)
    target.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), target, row_group_size=100 if key else 1000, data_page_version="1.0")


def lite(config: str, key: str | None, megabytes: float, row: Callable[[int], Row]) -> None:
    write(LITE.format(config), [row(number) for number in range(500)], key, megabytes)


def asked(number: int) -> Row:
    """Every seventh question is on the image before it."""
    return {"question_id": number, "image_id": f"i{number - (number % 7 == 3)}", "question": "What?", "answers": TEN}


def book(number: int) -> Row:
    count = 4 + number % 3
    return {"image_id": f"b{number}", "questions": ["Who?"] * count, "answers": ["x"] * count}


def main() -> None:
    lite("flickr30k_test", "filename", 66.6, lambda n: {"filename": f"1{n}.jpg", "caption": [f"Dog {n}."]})
    lite("textcaps_val", "image_id", 136, lambda n: {"image_id": f"i{n}", "caption_str": [f"Sign {n}."]})
    lite("vqav2_val", "image_id", 79, asked)
    lite("textvqa_val", "image_id", 140, asked)
    lite(
        "vizwiz_vqa_val",
        "question_id",
        233,
        lambda n: {"question_id": f"VizWiz_{n}", "question": "What?", "answers": TEN},
    )
    lite(
        "gqa",
        None,
        0,
        lambda n: {"id": f"q{n}", "imageId": f"n{chance.randrange(398)}", "question": "What?", "answer": "x"},
    )
    photographs = [{"id": f"n{number}"} for number in range(398)]
    write("lmms-lab-encoder/GQA/testdev_balanced_images/testdev-00000-of-00001.parquet", photographs, "id", 65.6)
    for shard, megabytes in enumerate([468, 441]):
        books = [book(10_000 * shard + number) for number in range(10_000)]
        write(f"howard-hou/OCR-VQA/data/validation-0000{shard}-of-00002.parquet", books, "image_id", megabytes)


if __name__ == "__main__":
    main()
