"""Writes PyTorch's gradients for a LoRA on every linear layer of each architecture's tiny model.

A factor's gradient is stored as its length and its product with the factor itself, which is noise.
"""

import json
import random

import torch
from torch.nn.utils import parametrize
from transformers import AutoModelForCausalLM, GenerationConfig
from transformers.pytorch_utils import Conv1D

from fixture_files import Json
from make_architectures import OUT, parsed, write_cases
from reference.quantization import quantized

RANK = 3
VOCABULARY = 256


def factor(place: int, rows: int) -> torch.nn.Parameter:
    """The tests make the same values."""
    angles = (torch.arange(rows * RANK, dtype=torch.float64) + place) ** 2
    return torch.nn.Parameter((torch.sin(angles) / 8).float().reshape(rows, RANK))


class Lora(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, place: int, layer: torch.nn.Module) -> None:
        super().__init__()
        self.is_transposed = isinstance(layer, Conv1D)
        outputs, inputs = (layer.weight.T if self.is_transposed else layer.weight).shape
        self.down, self.up = factor(2 * place, inputs), factor(2 * place + 1, outputs)

    def forward(self, weight: torch.Tensor) -> torch.Tensor:
        return weight + (self.down @ self.up.T if self.is_transposed else self.up @ self.down.T)


def sequences() -> list[Json]:
    """Two start alike, and the last has a teacher's distributions."""
    draw = random.Random(0)
    tokens = [draw.choices(range(VOCABULARY), k=length) for length in (37, 9, 14)]
    expected = [{"tokens": draw.sample(range(VOCABULARY), 3), "shares": [0.5, 0.375, 0.125]} for _ in range(4)]
    return [
        {"tokens": tokens[0], "firstScored": 8, "weight": 0.25},
        {"tokens": tokens[0][:11] + tokens[1], "firstScored": 1, "weight": 0.5},
        {"tokens": tokens[2], "firstScored": 10, "weight": 1, "expected": expected},
    ]


def loss_of(model: torch.nn.Module, sequence: Json) -> torch.Tensor:
    tokens, first = sequence["tokens"], sequence["firstScored"]
    logits = model(torch.tensor([tokens[:-1]]), use_cache=False).logits[0, first - 1 :]
    expected = sequence.get("expected") or [{"tokens": [token], "shares": [1.0]} for token in tokens[first:]]
    targets = torch.zeros_like(logits)
    for row, own in enumerate(expected):
        targets[row, own["tokens"]] = torch.tensor(own["shares"])
    return sequence["weight"] * torch.nn.functional.cross_entropy(logits, targets, reduction="sum")


def gradients(model: torch.nn.Module) -> Json:
    model.requires_grad_(False)
    layers = {
        f"{name}.weight": layer
        for name, layer in model.named_modules()
        if isinstance(layer, torch.nn.Linear | Conv1D) and layer is not model.get_output_embeddings()
    }
    loras = {name: Lora(place, layers[name]) for place, name in enumerate(sorted(layers))}
    for name, lora in loras.items():
        parametrize.register_parametrization(layers[name], "weight", lora)
    loss = torch.stack([loss_of(model, sequence) for sequence in sequences()]).sum()
    loss.backward()

    def digest(own: torch.Tensor) -> str:
        return f"{own.grad.norm():.6g} {(own.grad * own).sum() / own.norm():.6g}"

    return {
        "loss": loss.item(),
        "factors": {name: f"{digest(one.down)} {digest(one.up)}" for name, one in loras.items()},
    }


def main() -> None:
    cases = {}
    for case in json.loads((OUT / "cases.json").read_text())["cases"]:
        config = case["configs"]["4"]
        if case["name"] != config["model_type"]:
            continue
        model = AutoModelForCausalLM.from_pretrained(
            OUT / case["name"],
            config=parsed(config),
            generation_config=GenerationConfig(),
            dtype=torch.float32,
            attn_implementation="eager",
        )
        precisions = ["f32", "q8"] if case["name"] in ("llama", "gpt2", "gemma4_text", "lfm2") else ["f32"]
        cases[case["name"]] = {precision: gradients(quantized(model, precision)) for precision in precisions}
    write_cases(OUT / "gradients.json", {"rank": RANK, "sequences": sequences(), "cases": cases})


if __name__ == "__main__":
    main()
