"""Trains a base like that of the `pictures` lesson from nothing: its tokenizer, its tower and its decoder."""

import argparse
from pathlib import Path
from random import Random

import torch

from pictures.batches import Course
from pictures.gallery import Gallery
from pictures.model import make_model, make_processor, train_tower
from pictures.pretraining import pretrain


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the checkpoint")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scenes", type=count, default=20_000)
    parser.add_argument("--tower-steps", type=count, default=1250)
    parser.add_argument("--decoder-steps", type=count, default=3000)
    options = parser.parse_args()
    if options.out.exists():
        parser.error(f"{options.out} exists already. Give --out a new folder.")
    torch.manual_seed(options.seed)

    gallery = Gallery.drawn(options.scenes)
    processor = make_processor(gallery)
    model = make_model(processor.tokenizer, gallery)
    train_tower(model, gallery, options.tower_steps)
    pretrain(model, Course.of(model, processor, gallery), options.decoder_steps, Random(options.seed))
    model.half().save_pretrained(options.out)
    processor.save_pretrained(options.out)


if __name__ == "__main__":
    main()
