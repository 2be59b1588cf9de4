"""Writes a Llama model with SmolLM2's kind of tokenizer as a Q8_0 GGUF file, with a LoRA merged in if one is given.

python export_gguf.py MODEL_FOLDER OUT.gguf [ADAPTER_FOLDER]
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import torch
from safetensors.torch import load_file

Q8_0 = gguf.GGMLQuantizationType.Q8_0


def read_json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_text()))


def merge_lora(weights: dict[str, torch.Tensor], adapter: Path) -> None:
    config = read_json(adapter / "adapter_config.json")
    factors = load_file(adapter / "adapter_model.safetensors")
    for name, down in factors.items():
        if ".lora_A." in name:
            up = factors[name.replace("lora_A", "lora_B")]
            target = name.removeprefix("base_model.model.").replace(".lora_A", "")
            weights[target] += config["lora_alpha"] / config["r"] * up.float() @ down.float()


def interleave(matrix: torch.Tensor, heads: int) -> torch.Tensor:
    """llama.cpp rotates neighbouring channels, where transformers rotates the two halves of a head."""
    return matrix.unflatten(0, (heads, 2, -1)).transpose(1, 2).flatten(0, 2)


def add_tokenizer(writer: gguf.GGUFWriter, model: Path) -> None:
    tokenizer = read_json(model / "tokenizer.json")
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=lambda token: ids[token])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in added else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(model, load_merges=True).add_to_gguf(writer)
    writer.add_add_bos_token(False)


def main(model: Path, out: Path, adapter: Path | None = None) -> None:
    config = read_json(model / "config.json")
    weights = {name: tensor.float() for name, tensor in load_file(model / "model.safetensors").items()}
    if adapter:
        merge_lora(weights, adapter)
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(out, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_tokenizer(writer, model)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in weights.items():
        module = name.split(".")[-2]
        values = (interleave(tensor, heads[module]) if module in heads else tensor).numpy()
        renamed = names.get_name(name, try_suffixes=(".weight",))
        if values.ndim == 1:
            writer.add_tensor(renamed, values)
        else:
            writer.add_tensor(renamed, gguf.quantize(values, Q8_0), raw_dtype=Q8_0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
