"""A causal model as an ONNX graph with a cache, named as transformers.js expects, and that graph run by onnxruntime."""

from pathlib import Path

import numpy as np
import onnxruntime
import torch
from transformers import DynamicCache, PreTrainedModel


def cache_names(model: PreTrainedModel, prefix: str) -> list[str]:
    return [f"{prefix}.{layer}.{part}" for layer in range(model.config.num_hidden_layers) for part in ("key", "value")]


def empty_cache(model: PreTrainedModel, length: int = 0) -> list[torch.Tensor]:
    shape = (1, model.config.num_key_value_heads, length, model.config.head_dim)
    return [torch.zeros(shape) for _ in cache_names(model, "")]


class WithCache(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: PreTrainedModel, keeps_rows: bool) -> None:
        super().__init__()
        self.model = model
        self.keeps_rows = keeps_rows

    def forward(
        self, tokens: torch.Tensor, mask: torch.Tensor, positions: torch.Tensor, kept: torch.Tensor, *past: torch.Tensor
    ) -> list[torch.Tensor]:
        cache = DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        # transformers builds its mask with operations that cannot be traced.
        slots = torch.arange(mask.shape[1])
        visible = (slots <= slots[past[0].shape[2] :, None]) & (mask[:, None, None, :] == 1)
        bias = torch.where(visible, 0.0, -1e30)
        given = {"inputs_embeds" if tokens.is_floating_point() else "input_ids": tokens}
        settings = {"attention_mask": bias, "position_ids": positions, "past_key_values": cache, "use_cache": True}
        hidden = self.model.model(**given, **settings).last_hidden_state
        logits = self.model.lm_head(hidden[:, -kept:] if self.keeps_rows else hidden)
        return [logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))]


def export(model: PreTrainedModel, path: Path, is_newer: bool, takes_vectors: bool = False) -> None:
    """A newer export takes `num_logits_to_keep`, and leaves the width of its cache open."""
    width = {3: "kv_cache_dim"} if is_newer else {}
    past, present = cache_names(model, "past_key_values"), cache_names(model, "present")
    first = "inputs_embeds" if takes_vectors else "input_ids"
    tokens = torch.ones(1, 3, model.config.hidden_size) if takes_vectors else torch.tensor([[1, 2, 3]])
    example = (tokens, torch.ones(1, 5, dtype=torch.int64), torch.tensor([[2, 3, 4]]))
    torch.onnx.export(
        WithCache(model, keeps_rows=is_newer).eval(),
        (*example, torch.tensor(2), *empty_cache(model, 2)),
        path,
        input_names=[first, "attention_mask", "position_ids", "num_logits_to_keep", *past],
        output_names=["logits", *present],
        dynamic_axes={
            **{name: {0: "batch_size", 1: "sequence_length"} for name in (first, "position_ids")},
            "attention_mask": {0: "batch_size", 1: "total_sequence_length"},
            "logits": {0: "batch_size", 1: "rows"},
            **{name: {0: "batch_size", 2: "past_sequence_length", **width} for name in past},
            **{name: {0: "batch_size", 2: "total_sequence_length"} for name in present},
        },
        opset_version=18,
        dynamo=False,
    )


class Session:
    """`model` gives only the shape of the cache."""

    def __init__(self, model: PreTrainedModel, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # Without this, int8 products saturate on x86 processors that lack VNNI.
        options.add_session_config_entry("session.x64quantprecision", "1")
        self.session = onnxruntime.InferenceSession(path, options)
        self.names = cache_names(model, "past_key_values")
        self.outputs = ["logits", *cache_names(model, "present")]
        self.empty = empty_cache(model)

    def run(self, tokens: list[int], past: list[torch.Tensor] | None = None) -> tuple[torch.Tensor, list[torch.Tensor]]:
        """The logits of every token, and the cache after them."""
        past = past or self.empty
        start = past[0].shape[2]
        feeds = {
            "input_ids": np.array([tokens]),
            "attention_mask": np.ones((1, start + len(tokens)), dtype=np.int64),
            "position_ids": start + np.arange(len(tokens))[None],
            "num_logits_to_keep": np.array(len(tokens)),
            **{name: part.numpy() for name, part in zip(self.names, past, strict=True)},
        }
        taken = {entry.name: feeds[entry.name] for entry in self.session.get_inputs()}
        logits, *present = map(torch.from_numpy, self.session.run(self.outputs, taken))
        return logits, present
