"""Writes a tiny random model of each architecture, and what the harness returns for it under several configs.

Name architectures to write only those, and to keep the others as they are.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from fixture_files import FIXTURES, ROOT, Json, read_rows
from reference.harness_scores import prompt, task_items
from reference.quantization import quantized

OUT = FIXTURES / "architectures"
# The tests copy this model's tokenizer in, so that it is stored once.
TOKENIZER = FIXTURES / "models/headless-f32"
TASKS: list[Json] = [
    {"name": "quiz", "benchmark": "multiple_choice", "language": "en", "data": "./rows/quiz.jsonl"},
    {"name": "passages", "benchmark": "perplexity", "data": "./rows/passages.jsonl", "window": 96},
]
GENERATION = {"stops": ["er", "\n"], "maxTokens": 12}

SIZES = {
    "vocab_size": 400,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 128,
    "eos_token_id": 0,
    "bos_token_id": 0,
}
DECODER = {**SIZES, "num_key_value_heads": 2, "head_dim": 16, "tie_word_embeddings": True}
GEMMA = {**DECODER, "query_pre_attn_scalar": 9, "sliding_window": 6}
QWEN_WINDOW = {"use_sliding_window": True, "sliding_window": 5, "max_window_layers": 1}
TRAINED = {"original_max_position_embeddings": 64}
GRANITE = {
    **DECODER,
    "embedding_multiplier": 3.0,
    "attention_multiplier": 0.1,
    "residual_multiplier": 0.6,
    "logits_scaling": 2.0,
}
LONG_ROPE = {"short_factor": [1 + pair / 4 for pair in range(8)], "long_factor": [9.0] * 8}

# Spelled as transformers 4 did. Each architecture has one set of weights, which all its variants share.
# A config's position is its seed, so a new one goes last.
CONFIGS: dict[str, Json] = {
    "llama": {
        **DECODER,
        "rope_theta": 500.0,
        "rope_scaling": {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
        | TRAINED,
    },
    "mistral": {**DECODER, "sliding_window": 7, "rope_theta": 1e6},
    "qwen2": {**DECODER, **QWEN_WINDOW, "head_dim": 8, "rope_scaling": {"type": "yarn", "factor": 2.0, **TRAINED}},
    "qwen3": {**DECODER, "num_key_value_heads": 1, "sliding_window": 5, "max_window_layers": 0},
    "gemma2": {**GEMMA, "attn_logit_softcapping": 2.0, "final_logit_softcapping": 4.0},
    "gemma3_text": {
        **GEMMA,
        "sliding_window_pattern": 2,
        "rope_theta": 5000.0,
        "rope_local_base_freq": 100.0,
        "rope_scaling": {"rope_type": "linear", "factor": 8.0},
    },
    "gpt2": {"vocab_size": 400, "n_embd": 32, "n_layer": 2, "n_head": 4, "n_positions": 128, "eos_token_id": 0},
    "gpt_neox": {**SIZES, "num_attention_heads": 2, "rotary_pct": 0.5, "rotary_emb_base": 300},
    "smollm3": {**DECODER, "no_rope_layer_interval": 2, "pad_token_id": None},
    "granite": {**GRANITE, "attention_bias": True, "mlp_bias": True},
    "granitemoehybrid": {
        **GRANITE,
        "layer_types": ["mamba", "attention"],
        "num_local_experts": 0,
        "shared_intermediate_size": 40,
        "position_embedding_type": "rope",
        "mamba_n_heads": 4,
        "mamba_n_groups": 2,
        "mamba_d_state": 8,
        "mamba_proj_bias": True,
    },
    "phi3": {
        **SIZES,
        "hidden_size": 64,
        "intermediate_size": 24,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "tie_word_embeddings": True,
        "pad_token_id": None,
        "partial_rotary_factor": 0.5,
        "max_position_embeddings": 512,
        "original_max_position_embeddings": 128,
        "rope_scaling": {"type": "longrope", **LONG_ROPE},
    },
    "olmo2": {**DECODER, "rope_theta": 300.0},
    "olmo3": {
        **DECODER,
        "sliding_window": 6,
        "layer_types": ["sliding_attention", "full_attention"],
        "rope_theta": 5e5,
        "rope_scaling": {"rope_type": "yarn", "factor": 2.0, "attention_factor": 1.2, **TRAINED},
    },
    "ministral": {**DECODER, "sliding_window": 6, "layer_types": ["full_attention", "sliding_attention"]},
    "ministral3": {
        **DECODER,
        "max_position_embeddings": 512,
        "rope_parameters": {"rope_type": "yarn", "rope_theta": 1e3, "factor": 4.0, "mscale": 1.0, "mscale_all_dim": 1.0}
        | {"original_max_position_embeddings": 128, "llama_4_scaling_beta": 0.1},
    },
    "qwen3_5_text": {
        **DECODER,
        "num_hidden_layers": 3,
        "intermediate_size": 24,
        "full_attention_interval": 2,
        # A head that forgets at once may read almost nothing, and its norm would then magnify any rounding.
        "rms_norm_eps": 1e-3,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 4,
        "linear_key_head_dim": 8,
        "linear_value_head_dim": 12,
        "rope_parameters": {"rope_type": "default", "rope_theta": 1e3, "partial_rotary_factor": 0.5}
        | {"mrope_section": [2, 1, 1], "mrope_interleaved": True},
    },
    "gemma4_text": {
        **DECODER,
        "num_hidden_layers": 4,
        "intermediate_size": 12,
        "layer_types": ["sliding_attention", "full_attention"] * 2,
        "sliding_window": 6,
        "head_dim": 8,
        "global_head_dim": 16,
        "attention_k_eq_v": True,
        "num_global_key_value_heads": 1,
        "num_kv_shared_layers": 2,
        "use_double_wide_mlp": True,
        "vocab_size_per_layer_input": 400,
        "hidden_size_per_layer_input": 4,
        "final_logit_softcapping": 6.0,
    },
    "lfm2": {
        **SIZES,
        "num_hidden_layers": 3,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "full_attn_idxs": [1],
        "block_ff_dim": 50,
        "block_multiple_of": 8,
        "conv_bias": True,
    },
}
YARN = {"rope_type": "yarn", "factor": 4.0}
VARIANTS: list[tuple[str, str, Json]] = [
    ("llama", "linear RoPE", {"rope_scaling": {"type": "linear", "factor": 3.0}}),
    ("llama", "YaRN's betas", {"rope_scaling": {**YARN, "beta_fast": 4, "beta_slow": 0.5, "truncate": False}}),
    ("llama", "YaRN's mscale", {"rope_scaling": {**YARN, **TRAINED, "mscale": 2.0, "mscale_all_dim": 0.5}}),
    ("llama", "YaRN's attention factor", {"rope_scaling": {**YARN, **TRAINED, "attention_factor": 0.8}}),
    ("mistral", "no window", {"sliding_window": None}),
    ("qwen3", "listed layer types", {**QWEN_WINDOW, "layer_types": ["sliding_attention", "full_attention"]}),
    ("gemma2", "no caps", {"attn_logit_softcapping": None, "final_logit_softcapping": None}),
    ("gpt2", "scores scaled by layer", {"scale_attn_weights": False, "scale_attn_by_inverse_layer_idx": True}),
    ("gpt_neox", "a serial residual", {"use_parallel_residual": False, "hidden_act": "gelu_fast", "rotary_pct": 1.0}),
    ("smollm3", "a window", {"no_rope_layers": [0, 1], "use_sliding_window": True, "sliding_window": 5}),
    ("granitemoehybrid", "no RoPE", {"position_embedding_type": "nope"}),
    ("phi3", "a window", {"rope_scaling": None, "partial_rotary_factor": 1.0, "sliding_window": 7}),
]


def parsed(config: Json) -> AutoConfig:
    """By way of a file, so that transformers reads the old spelling as it does a checkpoint's."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.json").write_text(json.dumps(config))
        return AutoConfig.from_pretrained(folder)


def write_model(seed: int, config: Json) -> None:
    """Weights far larger than a fresh model's, so that every tensor moves the scores."""
    torch.manual_seed(seed)
    model = AutoModelForCausalLM.from_config(parsed(config))
    for name, parameter in model.named_parameters():
        adds_one = config["model_type"] in ("gemma2", "gemma3_text", "qwen3_5_text") and "linear_attn" not in name
        is_gain = parameter.dim() == 1 and name.endswith("weight") and not adds_one
        torch.nn.init.normal_(parameter, mean=float(is_gain), std=0.3)
        if name.endswith("A_log"):
            # One head forgets at once, and another remembers a whole text.
            parameter.data = torch.linspace(-5, 3, len(parameter))
    for name, buffer in model.named_buffers():
        if name.endswith("layer_scalar"):
            buffer.uniform_(0.5, 1.2)
    folder = OUT / config["model_type"]
    model.bfloat16().save_pretrained(folder)


def answers(model: torch.nn.Module, tokenizer: PreTrainedTokenizerFast) -> Json:
    settings = {"until": GENERATION["stops"], "max_gen_toks": GENERATION["maxTokens"]}
    rows = read_rows(FIXTURES / "rows/quiz.jsonl")
    requests = [Instance("generate_until", {}, (prompt(row), settings), 0) for row in rows]
    return {
        "items": [task_items(model, tokenizer, task, FIXTURES) for task in TASKS],
        "texts": HFLM(model, tokenizer=tokenizer).generate_until(requests, disable_tqdm=True),
    }


def case(name: str, config: Json, precisions: list[str]) -> Json:
    model = AutoModelForCausalLM.from_pretrained(
        OUT / config["model_type"], config=parsed(config), dtype=torch.float32, attn_implementation="eager"
    )
    tokenizer = PreTrainedTokenizerFast.from_pretrained(TOKENIZER)
    return {
        "name": name,
        "configs": {"4": config, "5": json.loads(parsed(config).to_json_string())},
        "expected": {precision: answers(quantized(model, precision), tokenizer) for precision in precisions},
    }


def write_cases(path: Path, content: Json) -> None:
    """Log-likelihoods are cut to the digits that float32 holds."""
    short = json.loads(json.dumps(content), object_hook=lambda entry: entry | shortened(entry))
    path.write_text(json.dumps(short))
    subprocess.run(["npx", "--no-install", "prettier", "--write", path], cwd=ROOT, check=True)


def shortened(entry: Json) -> Json:
    return {key: [round(value, 4) for value in entry[key]] for key in entry.keys() & {"logLikelihoods"}}


def main() -> None:
    chosen = sys.argv[1:] or list(CONFIGS)
    configs = {name: {"model_type": name, **CONFIGS[name]} for name in chosen}
    for name, config in configs.items():
        write_model(list(CONFIGS).index(name), config)
    made = [case(name, config, ["f32", "q4"]) for name, config in configs.items()]
    made += [
        case(f"{name} with {what}", configs[name] | change, ["f32"])
        for name, what, change in VARIANTS
        if name in configs
    ]
    kept = json.loads((OUT / "cases.json").read_text())["cases"] if sys.argv[1:] else []
    cases = list({one["name"]: one for one in kept + made}.values())
    for unused in OUT.glob("*/*.json"):
        unused.unlink()
    write_cases(OUT / "cases.json", {"tasks": TASKS, "generation": GENERATION, "cases": cases})


if __name__ == "__main__":
    main()
