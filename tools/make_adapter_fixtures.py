"""Writes tiny random adapters, a study of them and of merges, and what the harness returns for each of its stages."""

import copy
import json
import shutil

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config, GPTNeoXConfig, PretrainedConfig

from fixture_files import FIXTURES, Json, write_rounded
from reference.harness_scores import task_items
from reference.merges import Weights, merged
from reference.mlx_adapters import fused_by_mlx, write_mlx_adapter
from reference.quantization import quantized_beside

FOLDER = FIXTURES / "adapters"
TIED, UNTIED, GPT2, NEOX = "../models/headless-f32", "../models/sharded-f16", "./gpt2", "./neox"
QUERY = ["q_proj"]
ADDED_TOKENS = [" the", "ing"]
TOKENS = list(range(399, 0, -17))

PEFT_ADAPTERS: dict[str, tuple[str, Json]] = {
    "lora": (TIED, {"target_modules": "all-linear"}),
    "dora": (TIED, {"target_modules": "all-linear", "use_dora": True}),
    "rslora-patterns": (
        TIED,
        {
            "target_modules": "all-linear",
            "use_rslora": True,
            "rank_pattern": {"v_proj": 9, r"layers\.1\.mlp\..*": 1},
            "alpha_pattern": {"^model.layers.0.self_attn.q_proj": 1, "proj": 99, "up_proj": 2},
        },
    ),
    "embedding": (TIED, {"target_modules": ["embed_tokens"]}),
    "embedding-dora": (TIED, {"target_modules": ["embed_tokens"], "use_dora": True}),
    "embedding-tied": (TIED, {"target_modules": ["embed_tokens"], "ensure_weight_tying": True}),
    "head": (TIED, {"target_modules": ["lm_head"]}),
    "saved": (TIED, {"target_modules": QUERY, "modules_to_save": ["embed_tokens", "input_layernorm"]}),
    "saved-tied": (TIED, {"target_modules": QUERY, "modules_to_save": ["lm_head"], "ensure_weight_tying": True}),
    "resized": (TIED, {"target_modules": QUERY}),
    "resized-saved": (TIED, {"target_modules": QUERY, "modules_to_save": ["lm_head"]}),
    "biases": (UNTIED, {"target_modules": QUERY + ["v_proj"], "bias": "all", "lora_bias": True}),
    "conv1d": (GPT2, {"target_modules": ["c_attn", "c_proj", "wpe"]}),
    "conv1d-dora": (GPT2, {"target_modules": ["c_fc", "c_proj"], "use_dora": True}),
    "tokens": (TIED, {"target_modules": QUERY, "trainable_token_indices": TOKENS}),
    "tokens-apart": (
        TIED,
        {"target_modules": QUERY, "trainable_token_indices": {"embed_tokens": TOKENS, "lm_head": TOKENS[:9]}},
    ),
    "tokens-untied": (NEOX, {"target_modules": ["dense"], "trainable_token_indices": TOKENS}),
    "resized-tokens": (TIED, {"target_modules": QUERY, "trainable_token_indices": [400, 70]}),
    "neox-head": (NEOX, {"target_modules": ["query_key_value", "lm_head"]}),
    "neox-saved": (NEOX, {"target_modules": ["dense"], "modules_to_save": ["lm_head"]}),
}
LLAMA_KEYS = ["self_attn.q_proj", "mlp.down_proj", "model.embed_tokens"]
MLX_ADAPTERS = {
    **{f"mlx-{kind}": (TIED, kind, LLAMA_KEYS) for kind in ["lora", "dora", "full"]},
    "mlx-neox": (NEOX, "lora", ["attention.query_key_value", "mlp.dense_4h_to_h", "model.embed_in", "model.embed_out"]),
}

BUILT_STAGES: list[Json] = [
    {"name": "stack", "model": TIED, "adapters": ["./lora", "./dora"]},
    {"name": "stack-reversed", "after": "dora", "adapters": ["./lora"]},
    {"name": "linear", "merge": {"method": "linear", "of": ["lora", "dora"], "weight": 0.3}},
    {"name": "linear-untied", "merge": {"method": "linear", "of": ["lora", "saved"]}},
    {"name": "stock", "after": "base", "merge": {"method": "model_stock", "of": ["lora", "stack", "linear"]}},
    {"name": "slerp", "merge": {"method": "slerp", "of": ["lora", "dora"], "weight": 0.7}},
    {"name": "branch-a", "after": "slerp", "adapters": ["./rslora-patterns"]},
    {"name": "branch-b", "after": "slerp", "adapters": ["./dora"]},
    {"name": "slerp-nested", "merge": {"method": "slerp", "of": ["branch-a", "branch-b"]}},
]
TASKS: list[Json] = [{"name": "text", "benchmark": "perplexity", "data": "../rows/passages.jsonl", "window": 32}]
MEASURED = ["lora", "dora", "saved", "resized", "stock", "slerp-nested"]


def load(reference: str) -> torch.nn.Module:
    return AutoModelForCausalLM.from_pretrained(FOLDER / reference, dtype=torch.float32)


def write_base(reference: str, config: PretrainedConfig) -> None:
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).half().save_pretrained(FOLDER / reference)
    AutoTokenizer.from_pretrained(FOLDER / TIED).save_pretrained(FOLDER / reference)


def write_bases() -> None:
    shared = {"vocab_size": 400, "initializer_range": 0.3, "bos_token_id": 0, "eos_token_id": 0}
    write_base(GPT2, GPT2Config(**shared, n_positions=64, n_embd=16, n_layer=1, n_head=2))
    sizes = {"hidden_size": 16, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    write_base(NEOX, GPTNeoXConfig(**shared, **sizes, max_position_embeddings=64))


def write_peft_adapter(name: str, base: str, options: Json, seed: int) -> None:
    torch.manual_seed(seed)
    model = load(base)
    if name.startswith("resized"):
        tokenizer = AutoTokenizer.from_pretrained(FOLDER / base)
        tokenizer.add_tokens(ADDED_TOKENS)
        tokenizer.save_pretrained(FOLDER / name)
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    adapted = get_peft_model(model, LoraConfig(r=3, lora_alpha=5, task_type="CAUSAL_LM", **options))
    for parameter in adapted.parameters():
        if parameter.requires_grad:
            parameter.data += 0.15 * torch.randn_like(parameter)
    adapted.peft_config["default"].base_model_name_or_path = base
    adapted.save_pretrained(FOLDER / name, save_embedding_layers=name.startswith("resized") or name == "embedding")
    (FOLDER / name / "README.md").unlink()
    if name != "lora":
        file = FOLDER / name / "adapter_model.safetensors"
        save_file({key: tensor.bfloat16() for key, tensor in load_file(file).items()}, file)


def with_weights(like: torch.nn.Module, weights: Weights) -> torch.nn.Module:
    config = copy.deepcopy(like.config)
    config.tie_word_embeddings = False
    model = AutoModelForCausalLM.from_config(config, dtype=torch.float32).eval()
    model.load_state_dict(weights)
    return model


def plain(model: torch.nn.Module) -> torch.nn.Module:
    return copy.deepcopy(model).merge_and_unload() if isinstance(model, PeftModel) else copy.deepcopy(model)


def with_adapter(base: torch.nn.Module, reference: str) -> torch.nn.Module:
    """PEFT's adapters stay unmerged, so that the scores are those of its own forward pass."""
    folder, model = FOLDER / reference, plain(base)
    if (folder / "adapters.safetensors").exists():
        return with_weights(model, fused_by_mlx(model, folder))
    if (folder / "tokenizer.json").exists():
        model.resize_token_embeddings(len(AutoTokenizer.from_pretrained(folder)), mean_resizing=False)
    return PeftModel.from_pretrained(model, folder).eval()


def build(stage: Json, built: dict[str, torch.nn.Module]) -> torch.nn.Module:
    if "merge" in stage:
        method, names, share = stage["merge"]["method"], stage["merge"]["of"], stage["merge"].get("weight", 0.5)
        parts = [plain(built[name]).state_dict() for name in names]
        return with_weights(built["base"], merged(method, parts, share, built["base"].state_dict()))
    model = load(stage["model"]) if "model" in stage else built[stage["after"]]
    for adapter in stage.get("adapters", []):
        model = with_adapter(model, adapter)
    return model


def distance(first: Weights, other: Weights) -> Json:
    squares = {name: (other[name][: len(a)].double() - a.double()).square().sum().item() for name, a in first.items()}
    if torch.equal(other["lm_head.weight"], other["model.embed_tokens.weight"]):
        del squares["lm_head.weight"]
    last_layer = sum(value for name, value in squares.items() if name.startswith("model.layers.1."))
    return {"total": sum(squares.values()) ** 0.5, "lastLayer": last_layer**0.5}


def scores(model: torch.nn.Module, stage: Json) -> list[list[Json]]:
    places = [FOLDER / place for place in [*stage.get("adapters", []), stage.get("model", TIED)]]
    tokenizer = AutoTokenizer.from_pretrained(next(place for place in places if (place / "tokenizer.json").exists()))
    # The harness ties the weights anew, which would undo what an adapter did to one of them.
    model = copy.deepcopy(model)
    model.config.tie_word_embeddings = False
    return [task_items(model, tokenizer, task, FOLDER) for task in TASKS]


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    write_bases()
    stages: list[Json] = [{"name": "base", "model": TIED}]
    for seed, (name, (base, options)) in enumerate(PEFT_ADAPTERS.items()):
        write_peft_adapter(name, base, options, seed)
        stages.append({"name": name, "model": base, "adapters": [f"./{name}"]})
    for name, (base, kind, keys) in MLX_ADAPTERS.items():
        parameters = {"rank": 5, "scale": 1.5, "dropout": 0.0, "keys": keys}
        config = {"model": base, "fine_tune_type": kind, "num_layers": 1, "lora_parameters": parameters}
        write_mlx_adapter(load(base), config, FOLDER / name)
        stages.append({"name": name, "model": base, "adapters": [f"./{name}"]})
    stages += BUILT_STAGES

    built: dict[str, torch.nn.Module] = {}
    for stage in stages:
        built[stage["name"]] = build(stage, built)
    expected = {
        "items": {stage["name"]: scores(built[stage["name"]], stage) for stage in stages},
        "loraAtQ8": scores(quantized_beside(plain(built["lora"]), built["base"], "q8"), stages[0]),
        "distances": {name: distance(built["base"].state_dict(), plain(built[name]).state_dict()) for name in MEASURED},
    }
    (FOLDER / "study.json").write_text(json.dumps({"precision": "f32", "stages": stages, "tasks": TASKS}))
    write_rounded(FOLDER / "expected.json", expected)


if __name__ == "__main__":
    with torch.no_grad():
        main()
