"""Trains the adapters of the `languages` lesson."""

import argparse
import copy
import itertools
import json
import math
import random
import time
from dataclasses import dataclass
from pathlib import Path

import torch
import transformers as hf
from peft import LoraConfig, PeftModel, get_peft_model

from lesson_files import LESSONS, save_adapter
from reference.merges import slerp_of

BASE = "HuggingFaceTB/SmolLM2-135M"
OUT = LESSONS / "languages"
WINDOW = 256
BATCH = 2
WINDOWS_A_ROUND = 512
REPLAY_EVERY = 4
LEARNING_RATE = 0.002
WARM_UP_STEPS = 10

Window = list[int]


def windows_of(files: list[Path], tokenizer: hf.PreTrainedTokenizerFast, seed: int) -> list[Window]:
    """Each file's text in shuffled windows. The files take turns, so that a large one does not drown the others."""
    by_file = []
    for file in sorted(files):
        texts = [json.loads(line)["text"] for line in file.read_text().splitlines()]
        tokens = [token for text in tokenizer(texts)["input_ids"] for token in (tokenizer.eos_token_id, *text)]
        windows = [tokens[start : start + WINDOW] for start in range(0, len(tokens) - WINDOW, WINDOW)]
        random.Random(seed).shuffle(windows)
        by_file.append(windows)
    taken = [window for turn in itertools.zip_longest(*by_file) for window in turn if window][: 2 * WINDOWS_A_ROUND]
    if len(taken) < 2 * WINDOWS_A_ROUND:
        raise SystemExit(f"{', '.join(map(str, files))}: give at least {2 * WINDOWS_A_ROUND * WINDOW} tokens.")
    random.Random(seed).shuffle(taken)
    return taken


@dataclass
class Trainer:
    seed: int
    bfloat16: bool
    resume: bool

    def tuned(self, model: torch.nn.Module, name: str, windows: list[Window]) -> torch.nn.Module:
        """Trains a new adapter on the model, and returns the model with the adapter as it was saved."""
        if not (self.resume and (OUT / name).exists()):
            save_adapter(self.train(model, name, windows), OUT / name, BASE)
        return PeftModel.from_pretrained(copy.deepcopy(model), OUT / name).merge_and_unload()

    def train(self, model: torch.nn.Module, name: str, windows: list[Window]) -> PeftModel:
        torch.manual_seed(random.Random(f"{self.seed} {name}").getrandbits(32))
        frozen = copy.deepcopy(model).to(torch.bfloat16 if self.bfloat16 else torch.float32)
        tuning = get_peft_model(frozen, LoraConfig(r=4, lora_alpha=8, target_modules="all-linear"))
        for layer in tuning.modules():
            layer.cast_input_dtype_enabled = False
        parameters = [parameter for parameter in tuning.parameters() if parameter.requires_grad]
        optimizer = torch.optim.AdamW(parameters, LEARNING_RATE, weight_decay=0, fused=True)
        batches = torch.tensor(windows).split(BATCH)
        schedule = hf.get_linear_schedule_with_warmup(optimizer, WARM_UP_STEPS, len(batches))
        started = time.monotonic()
        for step, batch in enumerate(batches, start=1):
            with torch.autocast("cpu", enabled=self.bfloat16):
                loss = tuning(input_ids=batch, labels=batch, use_cache=False).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            if step % 8 == 0:
                speed = step * BATCH * WINDOW / (time.monotonic() - started)
                print(f"{name} {step}/{len(batches)}: perplexity {math.exp(loss.item()):.2f}, {speed:.0f} tokens/s")
        return tuning


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for language in ("bg", "de", "en"):
        parser.add_argument(f"--{language}", nargs="+", type=Path, required=True, help="JSON lines with a text field")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bfloat16", action="store_true", help="faster, on a processor that has it")
    parser.add_argument("--resume", action="store_true", help="keep the adapters that are there")
    given = parser.parse_args()

    tokenizer = hf.AutoTokenizer.from_pretrained(BASE)
    base = hf.AutoModelForCausalLM.from_pretrained(BASE, dtype=torch.float32, attn_implementation="eager")
    bg, de, en = (windows_of(files, tokenizer, given.seed) for files in (given.bg, given.de, given.en))
    mixed = [en[at] if at % REPLAY_EVERY == 0 else window for at, window in enumerate(bg)]
    trainer = Trainer(given.seed, given.bfloat16, given.resume)
    rounds = {1: slice(0, WINDOWS_A_ROUND), 2: slice(WINDOWS_A_ROUND, None)}

    for method, windows in {"plain": bg, "replay": mixed, "german": de}.items():
        model = base
        for number, part in rounds.items():
            model = trainer.tuned(model, f"{method}-{number}", windows[part])
    model = base
    for number, part in rounds.items():
        halves = {"a": bg[part][: WINDOWS_A_ROUND // 2], "b": bg[part][WINDOWS_A_ROUND // 2 :]}
        model = slerp_of(*(trainer.tuned(model, f"branch-{number}{side}", half) for side, half in halves.items()))


if __name__ == "__main__":
    main()
