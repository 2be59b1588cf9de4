"""Writes what PyTorch returns for the tiny models and the tower that check each device (src/engine/known-answer.ts)."""

import copy
import json
import random
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, Idefics3Config, Idefics3ForConditionalGeneration

from reference.quantization import PRECISIONS, quantized

OUT = Path(__file__).parent.parent / "src/engine/known-answers.json"
# Heads of 64 and widths that are multiples of 128 take the kernels that real models take.
CONFIG = {
    "model_type": "llama",
    "vocab_size": 128,
    "hidden_size": 128,
    "intermediate_size": 128,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
}
# Each of the others has kinds of operation that a llama lacks.
CONFIGS: dict[str, dict[str, Any]] = {
    "Llama": CONFIG,
    "LoRA": CONFIG,
    "Gemma": {
        **CONFIG,
        "model_type": "gemma2",
        "head_dim": 64,
        "query_pre_attn_scalar": 64,
        "sliding_window": 16,
        "attn_logit_softcapping": 20.0,
        "final_logit_softcapping": 10.0,
    },
    "GPT-2": {"model_type": "gpt2", "vocab_size": 128, "n_embd": 128, "n_layer": 1, "n_head": 2, "n_positions": 64},
    "LFM2": {**CONFIG, "model_type": "lfm2", "num_hidden_layers": 2, "full_attn_idxs": [1], "block_multiple_of": 128},
    "Mamba": {
        **CONFIG,
        "model_type": "granitemoehybrid",
        "num_hidden_layers": 2,
        "layer_types": ["mamba", "attention"],
        "num_local_experts": 0,
        "shared_intermediate_size": 128,
        "attention_multiplier": 0.125,
        "mamba_n_heads": 4,
        "mamba_d_state": 64,
    },
    "Qwen3.5": {
        **CONFIG,
        "model_type": "qwen3_5_text",
        "num_hidden_layers": 2,
        "full_attention_interval": 2,
        "head_dim": 64,
        # A head that forgets at once may read almost nothing, and its norm would then magnify any rounding.
        "rms_norm_eps": 1e-2,
        "linear_num_key_heads": 1,
        "linear_num_value_heads": 2,
        "linear_key_head_dim": 64,
        "linear_value_head_dim": 64,
    },
}
VISION_CONFIG = {
    "model_type": "idefics3",
    "scale_factor": 2,
    "text_config": CONFIG,
    "vision_config": {
        "hidden_size": 128,
        "intermediate_size": 128,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "image_size": 32,
        "patch_size": 4,
    },
}
STRIDE = 97
RANK = 12


def scramble(value: int) -> int:
    value = (value ^ value >> 16) * 0x85EBCA6B % 2**32
    value = (value ^ value >> 13) * 0xC2B2AE35 % 2**32
    return value ^ value >> 16


def with_formula(model: torch.nn.Module) -> torch.nn.Module:
    for position, (_, parameter) in enumerate(sorted(model.named_parameters())):
        noise = [scramble(position * 2**20 + index) / 2**32 - 0.5 for index in range(parameter.numel())]
        values = [1 + value if parameter.dim() == 1 else value / 2 for value in noise]
        parameter.data = torch.tensor(values, dtype=torch.float32).reshape(parameter.shape)
    return model


def with_lora(model: torch.nn.Module) -> torch.nn.Module:
    """Adds an unquantized update to each linear layer but the head."""

    def factor(place: int, rows: int) -> torch.Tensor:
        noise = [scramble(2**30 + place * 2**20 + index) / 2**32 - 0.5 for index in range(rows * RANK)]
        return torch.tensor(noise).reshape(rows, RANK) / 2

    layers = [module for name, module in sorted(model.named_modules()) if name.endswith("_proj")]
    for place, layer in enumerate(layers):
        layer.weight.data += factor(2 * place + 1, layer.out_features) @ factor(2 * place, layer.in_features).T
    return model


def log_probs(model: torch.nn.Module, tokens: list[int]) -> list[float]:
    with torch.no_grad():
        rows = model(torch.tensor([tokens]), use_cache=False).logits[0].log_softmax(-1)
    return [round(rows[position, token].item(), 5) for position, token in enumerate(tokens[1:])]


def greedy(model: torch.nn.Module, prompt: list[int]) -> list[int]:
    tokens = list(prompt)
    for _ in range(3):
        with torch.no_grad():
            top = model(torch.tensor([tokens]), use_cache=False).logits[0, -1].topk(2)
        assert top.values[0] - top.values[1] > 0.01, "an honest device could break so near a tie the other way"
        tokens.append(int(top.indices[0]))
    return tokens[len(prompt) :]


def image_vectors(precision: str) -> list[float]:
    whole = Idefics3ForConditionalGeneration(Idefics3Config(**copy.deepcopy(VISION_CONFIG)))
    with_formula(whole.model.vision_model)
    with_formula(whole.model.connector)
    model = quantized(whole, precision).model
    tile = torch.tensor([scramble(index) / 2**31 - 1 for index in range(3 * 32 * 32)]).reshape(1, 3, 32, 32)
    with torch.no_grad():
        vectors = model.connector(model.vision_model(tile).last_hidden_state)
    return [round(value, 5) for value in vectors.flatten()[::STRIDE].tolist()]


def answers(model_name: str, sequences: list[list[int]], prompts: list[list[int]]) -> dict[str, Any]:
    config = CONFIGS[model_name]
    whole = AutoModelForCausalLM.from_config(AutoConfig.for_model(**config), attn_implementation="eager")
    models = {name: quantized(with_formula(whole), name) for name in PRECISIONS}
    if model_name == "LoRA":
        models = {name: with_lora(model) for name, model in models.items()}
    return {
        "config": config,
        "logProbs": {name: [log_probs(model, tokens) for tokens in sequences] for name, model in models.items()},
        "generated": {name: [greedy(model, prompt) for prompt in prompts] for name, model in models.items()},
    }


def main() -> None:
    draw = random.Random(0)
    prefix, first, second = ([draw.randrange(128) for _ in range(length)] for length in (24, 24, 26))
    sequences = [prefix + first, prefix + second]
    prompts = [sequences[0][:30], sequences[1][:32]]
    known = {
        "sequences": sequences,
        "prompts": prompts,
        "rank": RANK,
        "models": {name: answers(name, sequences, prompts) for name in CONFIGS},
        "vision": {
            "config": VISION_CONFIG,
            "stride": STRIDE,
            "sampled": {name: image_vectors(name) for name in PRECISIONS},
        },
    }
    OUT.write_text(json.dumps(known) + "\n")


if __name__ == "__main__":
    main()
