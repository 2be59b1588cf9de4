"""Writes tiny multimodal models and models with fused matrices, a LoRA on each, and the harness's scores on text."""

import shutil

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)

from fixture_files import FIXTURES, Json, write_rounded
from reference.harness_scores import task_items

OUT = FIXTURES / "families"
# The tests copy this model's tokenizer in, so that it is stored once.
TOKENIZER = FIXTURES / "models/headless-f32"
TASK: Json = {"benchmark": "perplexity", "data": "./rows/passages.jsonl", "window": 48}

TEXT = {
    "vocab_size": 400,
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "pad_token_id": None,
    "bos_token_id": 0,
    "eos_token_id": 0,
}
HEADS = {**TEXT, "head_dim": 8}
TOWER = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
TILES = {**TOWER, "image_size": 8, "patch_size": 2}
QWEN_TOWER = {"depth": 1, "num_heads": 2, "patch_size": 2, "hidden_size": 8, "intermediate_size": 8}
QWEN_TEXT = {**TEXT, "rope_scaling": {"type": "mrope", "mrope_section": [2, 1, 1]}}
QWEN3_TEXT = {**HEADS, "rope_scaling": {"rope_type": "default", "mrope_section": [2, 1, 1], "mrope_interleaved": True}}
GEMMA4_TEXT = {**HEADS, "num_hidden_layers": 3, "num_kv_shared_layers": 1, "global_head_dim": 16} | {
    "layer_types": ["sliding_attention", "full_attention", "full_attention"],
    "sliding_window": 6,
    "final_logit_softcapping": 5.0,
    "pad_token_id": 0,
}
LLAVA = {"text_config": {**TEXT, "model_type": "llama"}, "vision_config": {**TILES, "model_type": "clip_vision_model"}}

# These leave out what they can, as the published configs do, so that the tests also hold the defaults.
CONFIGS: dict[str, Json] = {
    "gemma3": {"text_config": {**HEADS, "sliding_window": 6}, "vision_config": TILES, "mm_tokens_per_image": 4},
    "mistral3": {
        "text_config": {**HEADS, "model_type": "mistral"},
        "vision_config": {**TILES, "model_type": "pixtral"},
    },
    "llava": LLAVA,
    "llava_next": {**LLAVA, "text_config": {**TEXT, "model_type": "mistral"}},
    "llava_onevision": {**LLAVA, "text_config": {**TEXT, "model_type": "qwen2", "tie_word_embeddings": True}},
    "qwen2_vl": {
        **QWEN_TEXT,
        "tie_word_embeddings": True,
        "vision_config": {**QWEN_TOWER, "embed_dim": 8, "hidden_size": 16},
    },
    "qwen2_5_vl": {"text_config": QWEN_TEXT, "vision_config": {**QWEN_TOWER, "out_hidden_size": 16}},
    "qwen3_vl": {
        "tie_word_embeddings": True,
        "text_config": QWEN3_TEXT,
        "vision_config": {**QWEN_TOWER, "out_hidden_size": 16, "num_position_embeddings": 4}
        | {"deepstack_visual_indexes": [0]},
    },
    "phi3": {**TEXT, "tie_word_embeddings": True},
    "granitemoehybrid": {
        **TEXT,
        "tie_word_embeddings": True,
        "layer_types": ["attention"],
        "num_local_experts": 0,
        "shared_intermediate_size": 8,
        "mamba_n_heads": 4,
    },
    "granite_mamba": {**TEXT, "model_type": "granitemoehybrid", "tie_word_embeddings": True, "num_local_experts": 0}
    | {"shared_intermediate_size": 8, "mamba_n_heads": 4, "mamba_d_state": 4, "num_hidden_layers": 2}
    | {"layer_types": ["attention", "mamba"]},
    "qwen3_5": {
        "tie_word_embeddings": True,
        "text_config": {**QWEN3_TEXT, "num_hidden_layers": 2, "layer_types": ["linear_attention", "full_attention"]}
        | {"linear_num_key_heads": 2, "linear_num_value_heads": 2, "linear_key_head_dim": 4, "linear_value_head_dim": 4}
        | {"head_dim": 16},
        "vision_config": {**QWEN_TOWER, "out_hidden_size": 16, "num_position_embeddings": 4},
    },
    "gemma4": {
        "text_config": {**GEMMA4_TEXT, "vocab_size_per_layer_input": 400, "hidden_size_per_layer_input": 2},
        "vision_config": None,
    },
    "gemma4_unified": {"text_config": GEMMA4_TEXT, "vision_config": None},
    "lfm2_vl": {
        "text_config": {**TEXT, "num_hidden_layers": 2, "full_attn_idxs": [1], "block_auto_adjust_ff_dim": False},
        "vision_config": {**TOWER, "model_type": "siglip2_vision_model", "patch_size": 2, "num_patches": 4},
        "projector_hidden_size": 8,
    },
}


def write_family(name: str, settings: Json) -> Json:
    torch.manual_seed(0)
    folder = OUT / name
    folder.mkdir(parents=True)
    config = {"model_type": name, **settings}
    write_rounded(folder / "config.json", config)
    kind = AutoModelForImageTextToText if "vision_config" in settings else AutoModelForCausalLM
    fresh = kind.from_config(AutoConfig.from_pretrained(folder))
    for key, parameter in fresh.named_parameters():
        torch.nn.init.normal_(parameter, mean=float("norm" in key and name not in ("gemma3", "qwen3_5")), std=0.4)
    fresh.bfloat16().save_pretrained(folder)
    (folder / "generation_config.json").unlink()

    model = kind.from_pretrained(folder, dtype=torch.float32).eval()
    base = scores(model)
    adapted = get_peft_model(model, LoraConfig(r=1, target_modules="all-linear", init_lora_weights=False))
    adapted.peft_config["default"].base_model_name_or_path = ""
    adapted.save_pretrained(folder / "lora", save_embedding_layers=False)
    (folder / "lora/README.md").unlink()
    return {"name": name, "shortConfig": config, "base": base, "adapted": scores(adapted)}


def scores(model: PreTrainedModel | PeftModel) -> list[Json]:
    return task_items(model, PreTrainedTokenizerFast.from_pretrained(TOKENIZER), TASK, FIXTURES)


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    families = [write_family(name, settings) for name, settings in CONFIGS.items()]
    write_rounded(OUT / "expected.json", {"task": TASK, "families": families})


if __name__ == "__main__":
    main()
