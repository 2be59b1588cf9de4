"""Trains the `pictures` lesson from nothing: its base, its adapters, its items and its study."""

import argparse
import json
import shutil
from random import Random

import torch

from lesson_files import LESSONS
from pictures.batches import Course
from pictures.model import Gallery, make_model, make_processor, train_tower
from pictures.pretraining import pretrain
from pictures.sequences import School
from pictures.test_set import write_tasks

OUT = LESSONS / "pictures"
TRAINING_SCENES = 20_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    torch.manual_seed(seed)
    random = Random(seed)

    processor = make_processor(random)
    model = make_model(processor.tokenizer)
    gallery = Gallery.drawn(TRAINING_SCENES, random)
    train_tower(model, gallery)
    pretrain(model, Course.of(model, processor, gallery), random)

    for folder in OUT.glob("*/"):
        shutil.rmtree(folder)
    model.half().save_pretrained(OUT / "base")
    processor.save_pretrained(OUT / "base")
    # The adapters are trained on the base as it was saved.
    model.float()
    stages = School(model, Course.of(model, processor, gallery), OUT, seed).teach()
    tasks = write_tasks(OUT, gallery.scenes, Random(f"{seed} test"))
    title = "Pictures: one small model, six tasks and four methods"
    study = {"format": "ebbline-study/1", "title": title, "similarity": True, "stages": stages, "tasks": tasks}
    (OUT / "study.json").write_text(json.dumps(study, indent=2) + "\n")


if __name__ == "__main__":
    main()
