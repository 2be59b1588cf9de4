"""Trains a LoRA for a few steps on German text, and leaves the folder as transformers' Trainer writes it."""

import argparse

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments, set_seed

from fixture_files import FIXTURES, example_passages

TOKENS_A_STEP = 64


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--model", default=str(FIXTURES / "models/tied-bf16"))
    parser.add_argument("--steps", type=int, default=12)
    parser.add_argument("--learning-rate", type=float, default=2e-3)
    options = parser.parse_args()

    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    examples = [tokenizer(text)["input_ids"][:TOKENS_A_STEP] for text in example_passages("de")]
    trainer = Trainer(
        get_peft_model(model, LoraConfig(r=8, lora_alpha=16, target_modules="all-linear", task_type="CAUSAL_LM")),
        TrainingArguments(
            options.folder,
            max_steps=options.steps,
            save_steps=max(1, options.steps // 3),
            learning_rate=options.learning_rate,
            per_device_train_batch_size=1,
            report_to=[],
        ),
        # A batch of one needs no padding, and so no padding token.
        data_collator=lambda batch: {"input_ids": torch.tensor(batch), "labels": torch.tensor(batch)},
        train_dataset=examples,
        processing_class=tokenizer,
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
