"""Writes two random models of Qwen2.5-0.5B's real shape and two LoRAs for the first, to time loading at that size."""

import argparse
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, Qwen2Config

SHAPE = {
    "vocab_size": 151936,
    "hidden_size": 896,
    "intermediate_size": 4864,
    "num_hidden_layers": 24,
    "num_attention_heads": 14,
    "num_key_value_heads": 2,
    "max_position_embeddings": 32768,
    "rope_theta": 1e6,
    "tie_word_embeddings": True,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="it takes 2 GB")
    folder = parser.parse_args().folder.resolve()

    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M")
    config = Qwen2Config(**SHAPE, bos_token_id=tokenizer.bos_token_id, eos_token_id=tokenizer.eos_token_id)
    for name in ("other", "base"):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)

    for name in ("lora-1", "lora-2"):
        # A fresh LoRA is zero, and would change no weight.
        settings = {"r": 16, "lora_alpha": 4, "target_modules": "all-linear", "init_lora_weights": False}
        adapted = get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", **settings))
        adapted.peft_config["default"].base_model_name_or_path = str(folder / "base")
        adapted.save_pretrained(folder / name)
        # A trainer saves the tokenizer with every checkpoint.
        tokenizer.save_pretrained(folder / name)
        model = adapted.unload()


if __name__ == "__main__":
    main()
