"""Adapters for a llama or a GPT-NeoX that mlx-lm makes and saves, and the weights that it fuses them into."""

import json
from pathlib import Path
from typing import Any, TypeAlias

import mlx.core as mx
import numpy as np
import torch
from mlx.utils import tree_flatten, tree_unflatten
from mlx_lm.models import gpt_neox, llama
from mlx_lm.tuner.utils import linear_to_lora_layers, load_adapters

from reference.merges import Weights

Model: TypeAlias = llama.Model | gpt_neox.Model


def mlx_name(model: Model, name: str) -> str:
    """mlx-lm renames GPT-NeoX's tensors, from the names that they have in a saved checkpoint."""
    if isinstance(model, gpt_neox.Model):
        return str(*model.sanitize({name.replace("lm_head.", "embed_out."): None}))
    return "model.embed_tokens.weight" if name == "lm_head.weight" else name


def in_mlx(base: torch.nn.Module) -> Model:
    config = base.config.to_dict()
    family = gpt_neox if config["model_type"] == "gpt_neox" else llama
    model = family.Model(family.ModelArgs.from_dict({"rotary_emb_base": 10000, "rotary_pct": 0.25, **config}))
    weights = {mlx_name(model, name): mx.array(value.numpy()) for name, value in base.state_dict().items()}
    model.load_weights(list(weights.items()))
    return model


def write_mlx_adapter(base: torch.nn.Module, config: dict[str, Any], folder: Path) -> None:
    mx.random.seed(0)
    model = in_mlx(base)
    model.freeze()
    if config["fine_tune_type"] == "full":
        model.layers[-1].self_attn.unfreeze()
    else:
        linear_to_lora_layers(
            model, config["num_layers"], config["lora_parameters"], config["fine_tune_type"] == "dora"
        )
    trained = tree_flatten(model.trainable_parameters())
    folder.mkdir()
    moved = {name: value + 0.1 * mx.random.normal(value.shape) for name, value in trained}
    mx.save_safetensors(str(folder / "adapters.safetensors"), moved)
    (folder / "adapter_config.json").write_text(json.dumps(config))


def fused_by_mlx(base: torch.nn.Module, folder: Path) -> Weights:
    model = load_adapters(in_mlx(base), str(folder))
    fused = [(name, module.fuse()) for name, module in model.named_modules() if hasattr(module, "fuse")]
    if fused:
        model.update_modules(tree_unflatten(fused))
    weights = {name: torch.from_numpy(np.array(value)) for name, value in tree_flatten(model.parameters())}
    return {name: weights[mlx_name(model, name)] for name in base.state_dict()}
