"""The benchmark's peer: a study in float32, through lm-evaluation-harness or, with images, through transformers.

    python peer.py REFERENCE STUDY --threads N --batches N [N ...]

It prints JSON as the scripts in the folder REFERENCE do, and takes its tasks from them. Unlike them it has a batch size
for each task, and a task's seconds hold only what Ebbline's hold: from the requests' text to their responses.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

Json = dict[str, Any]
Cell = tuple[float, list[Json]]
"""A task's seconds and items at one stage."""

REQUEST_KINDS = ("loglikelihood", "loglikelihood_rolling", "generate_until")


def timing(answer: Callable[..., object], laps: list[float]) -> Callable[..., object]:
    def timed(*requests: object) -> object:
        started = time.perf_counter()
        responses = answer(*requests)
        laps.append(time.perf_counter() - started)
        return responses

    return timed


def text_cells(stage: Json, tasks: list[Json], batches: list[int], root: Path, first: Json) -> list[Cell]:
    harness = import_module("harness")
    model, tokenizer = harness.load(stage, root)
    # Every stage starts a document with the first stage's token, as in Ebbline.
    start = harness.AutoTokenizer.from_pretrained(first["model"]).bos_token_id
    cells = []
    with TemporaryDirectory() as folder:
        for task in tasks:
            harness.write_task(task, root, Path(folder))
        manager = harness.TaskManager(include_path=folder, include_defaults=False)
        for task, batch in zip(tasks, batches, strict=True):
            window = task.get("window")
            peer = harness.HFLM(model, tokenizer=tokenizer, batch_size=batch, max_length=window, prefix_token_id=start)
            laps: list[float] = []
            for kind in REQUEST_KINDS:
                setattr(peer, kind, timing(getattr(peer, kind), laps))
            name = task["name"]
            result = harness.lm_eval.simple_evaluate(peer, tasks=[name], task_manager=manager, bootstrap_iters=0)
            samples = [sample for sample in result["samples"][name] if sample["filter"] in ("none", "strict-match")]
            samples.sort(key=lambda sample: sample["doc_id"])
            cells.append((sum(laps), [harness.item(task, sample, tokenizer) for sample in samples]))
    return cells


def image_cells(stage: Json, tasks: list[Json], batches: list[int], root: Path) -> list[Cell]:
    vision = import_module("vision")
    model = vision.AutoModelForImageTextToText.from_pretrained(stage["model"], dtype=torch.float32).eval()
    processor = vision.AutoProcessor.from_pretrained(stage["model"])
    processor.tokenizer.padding_side = "left"

    def prompt(row: Json) -> object:
        content = [{"type": "image"}, {"type": "text", "text": row.get("question", vision.CAPTION)}]
        return processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)

    def answers(rows: list[Json], folder: Path, most_tokens: int) -> list[Json]:
        images = [[vision.Image.open(folder / row["image"]).convert("RGB")] for row in rows]
        texts = [prompt(row) for row in rows]
        inputs = processor(text=texts, images=images, do_image_splitting=False, padding=True, return_tensors="pt")
        output = model.generate(**inputs, max_new_tokens=most_tokens, do_sample=False)
        generated = processor.batch_decode(output[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        return [{"text": text.strip()} for text in generated]

    cells = []
    for task, batch in zip(tasks, batches, strict=True):
        data = root / task["data"]
        rows = [json.loads(line) for line in data.read_text().split("\n") if line]
        started = time.perf_counter()
        groups = [rows[first : first + batch] for first in range(0, len(rows), batch)]
        items = [item for group in groups for item in answers(group, data.parent, task["maxTokens"])]
        cells.append((time.perf_counter() - started, items))
    return cells


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("reference", type=Path)
    parser.add_argument("study", type=Path)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--batches", type=int, nargs="+", required=True)
    args = parser.parse_args()
    # The reference's folder is only read.
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(args.reference))
    torch.set_num_threads(args.threads)

    study = json.loads(args.study.read_text())
    cells_of = image_cells if "splitImages" in study else partial(text_cells, first=study["stages"][0])
    stages = [cells_of(stage, study["tasks"], args.batches, args.study.parent) for stage in study["stages"]]
    seconds = [[cell[0] for cell in cells] for cells in stages]
    print(json.dumps({"seconds": seconds, "items": [[cell[1] for cell in cells] for cells in stages]}))


if __name__ == "__main__":
    main()
