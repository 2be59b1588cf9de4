"""Linear, SLERP and Model Stock merges by their formulas, tensor by tensor."""

import copy
from itertools import combinations

import torch

Weights = dict[str, torch.Tensor]


def cosine(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return (a * b).sum() / (a.norm() * b.norm()).clamp(min=1e-6)


def slerp(a: torch.Tensor, b: torch.Tensor, share: float) -> torch.Tensor:
    cos = cosine(a, b)
    if cos.abs() > 0.9995:
        return torch.lerp(a, b, share)
    angle = cos.acos()
    return (((1 - share) * angle).sin() * a + (share * angle).sin() * b) / angle.sin()


def model_stock(models: list[torch.Tensor], base: torch.Tensor) -> torch.Tensor:
    cos = torch.stack([cosine(a - base, b - base) for a, b in combinations(models, 2)]).mean()
    share = len(models) * cos / (1 + (len(models) - 1) * cos)
    return share * torch.stack(models).mean(0) + (1 - share) * base


def merged(method: str, parts: list[Weights], share: float, base: Weights) -> Weights:
    def merge(name: str) -> torch.Tensor:
        tensors = [part[name].double() for part in parts]
        if method == "model_stock":
            return model_stock(tensors, base[name].double())
        return (slerp if method == "slerp" else torch.lerp)(tensors[0], tensors[1], share)

    return {name: merge(name).float() for name in parts[0]}


def slerp_of(a: torch.nn.Module, b: torch.nn.Module) -> torch.nn.Module:
    model = copy.deepcopy(a)
    model.load_state_dict(merged("slerp", [a.state_dict(), b.state_dict()], 0.5, a.state_dict()))
    return model
