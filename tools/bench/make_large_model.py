"""Writes a random model of Qwen2.5-0.5B's real shape and a LoRA for it, to try time and memory at that size."""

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
    parser.add_argument("model", type=Path, help="the folder for the model, which takes 1 GB")
    parser.add_argument("adapter", type=Path, help="the folder for the LoRA")
    folders = parser.parse_args()

    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M")
    config = Qwen2Config(**SHAPE, bos_token_id=tokenizer.bos_token_id, eos_token_id=tokenizer.eos_token_id)
    model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained(folders.model)
    tokenizer.save_pretrained(folders.model)

    # A fresh LoRA is zero, and would change no weight.
    lora = LoraConfig(task_type="CAUSAL_LM", r=16, lora_alpha=4, target_modules="all-linear", init_lora_weights=False)
    adapted = get_peft_model(model, lora)
    adapted.peft_config["default"].base_model_name_or_path = str(folders.model.resolve())
    adapted.save_pretrained(folders.adapter)


if __name__ == "__main__":
    main()
