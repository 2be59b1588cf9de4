"""Trains the bench of fine-tunes with TRL, and writes each checkpoint's replies to a few prompts, to be read.

python train_fine_tunes.py FOLDER [RUN...]
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from peft import AutoPeftModelForCausalLM, LoraConfig
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

from fine_tunes import rows
from fine_tunes.runs import RUNS, Run

EVAL_ROWS = 24


def replies_of(model: str, base: str, prompts: list[str], tokens: int) -> list[tuple[str, bool]]:
    """Each greedy reply, and whether it ended by itself."""
    tokenizer = AutoTokenizer.from_pretrained(base, padding_side="left")
    loader = AutoPeftModelForCausalLM if (Path(model) / "adapter_config.json").exists() else AutoModelForCausalLM
    chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
    batch = tokenizer.apply_chat_template(chats, add_generation_prompt=True, padding=True, return_tensors="pt")
    written = loader.from_pretrained(model, dtype=torch.float32).generate(
        **batch, max_new_tokens=tokens, use_cache=True
    )
    own = written[:, batch["input_ids"].shape[1] :]
    return [(tokenizer.decode(one, skip_special_tokens=True), tokenizer.eos_token_id in one) for one in own]


def rows_of(run: Run) -> tuple[list[rows.Row], list[rows.Row]]:
    made = [rows.preference(*pair, run.rejected) if run.rejected else rows.chat(*pair) for pair in run.pairs()]
    held_out, training = made[:EVAL_ROWS], made[EVAL_ROWS:][: run.train_rows]
    if run.replays:
        prompts = rows.general_prompts()
        own = replies_of(run.model, run.model, prompts, 48)
        training += [rows.chat(prompt, reply) for prompt, (reply, ended) in zip(prompts, own, strict=True) if ended]
    return training, held_out


def train(run: Run, folder: Path) -> None:
    training, held_out = rows_of(run)
    folder.mkdir(parents=True)
    for name, own in {"train": training, "eval": held_out}.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in own))
    settings: dict[str, Any] = {
        "output_dir": str(folder),
        "max_steps": run.steps,
        "learning_rate": run.learning_rate,
        "save_steps": run.steps // run.saves,
        "eval_steps": run.steps // run.saves,
        "eval_strategy": "steps",
        "per_device_train_batch_size": 4,
        "per_device_eval_batch_size": EVAL_ROWS,
        "save_only_model": True,
        "gradient_checkpointing": False,
        "model_init_kwargs": {"dtype": "float32"},
        "bf16": False,
        "use_cpu": True,
        "report_to": "none",
        "disable_tqdm": True,
        "seed": 0,
        **run.settings,
    }
    lora = LoraConfig(r=4, lora_alpha=8, target_modules="all-linear", task_type="CAUSAL_LM")
    trainer = (DPOTrainer if run.rejected else SFTTrainer)(
        model=run.model,
        args=DPOConfig(**settings) if run.rejected else SFTConfig(**settings, assistant_only_loss=True),
        train_dataset=Dataset.from_list(training),
        eval_dataset=Dataset.from_list(held_out),
        peft_config=None if run.is_full else lora,
    )
    trainer.train()
    trainer.save_model()


def write_replies(run: Run, folder: Path) -> None:
    prompts = [*rows.PROBES, run.pairs()[0][0]]
    checkpoints = sorted(folder.glob("checkpoint-*"), key=lambda path: int(path.name.split("-")[1]))
    with folder.with_suffix(".replies.txt").open("w") as file:
        for model in [run.model, *map(str, checkpoints)]:
            print(f"## {Path(model).name}", file=file)
            own = replies_of(model, run.model, prompts, 48)
            for prompt, (reply, ended) in zip(prompts, own, strict=True):
                print(f"{prompt} -> {reply!r}{'' if ended else ' (goes on)'}", file=file)


if __name__ == "__main__":
    for name in sys.argv[2:] or RUNS:
        train(RUNS[name], Path(sys.argv[1]) / name)
        write_replies(RUNS[name], Path(sys.argv[1]) / name)
