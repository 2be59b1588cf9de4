"""Ebbline's quantization in PyTorch, so that a reference model can be given the same weights."""

import copy

import torch
from transformers.pytorch_utils import Conv1D

BLOCK = 32
PRECISIONS = ("f32", "q8", "q4")


def quantize_matrix(weight: torch.Tensor, bits: int) -> torch.Tensor:
    rows, columns = weight.shape
    blocks = torch.nn.functional.pad(weight.double(), (0, -columns % BLOCK)).reshape(rows, -1, BLOCK)
    low = blocks.amin(-1, keepdim=True).clamp(max=0)
    high = blocks.amax(-1, keepdim=True).clamp(min=0)
    step = torch.where(high > -low, high, low) / -128 if bits == 8 else (high - low) / 15
    scale = step.float().double()
    inverse = torch.where(scale == 0, 0, 1 / scale)
    if bits == 8:
        steps = (blocks * inverse + 128.5).floor().clamp(0, 255) - 128
    else:
        zero = (0.5 - low * inverse).floor()
        steps = ((blocks * inverse + 0.5).floor() + zero).clamp(0, 15) - zero
    return (steps * scale).reshape(rows, -1)[:, :columns].float()


def quantized(model: torch.nn.Module, precision: str) -> torch.nn.Module:
    model = copy.deepcopy(model).float().eval()
    if precision == "f32":
        return model
    vocabulary = {id(model.get_input_embeddings().weight), id(model.get_output_embeddings().weight)}
    vocabulary |= {id(weight) for name, weight in model.named_parameters() if "embed_tokens_per_layer" in name}
    transposed = {id(module.weight) for module in model.modules() if isinstance(module, Conv1D)}
    tables = {id(module.weight) for module in model.modules() if isinstance(module, torch.nn.Embedding)}
    positions = tables - vocabulary
    for parameter in model.parameters():
        bits = 8 if precision == "q8" or id(parameter) in vocabulary else 4
        if id(parameter) in transposed:
            parameter.data = quantize_matrix(parameter.data.T, bits).T.contiguous()
        elif parameter.dim() == 2 and id(parameter) not in positions:
            parameter.data = quantize_matrix(parameter.data, bits)
    return model


def quantized_beside(tuned: torch.nn.Module, base: torch.nn.Module, precision: str) -> torch.nn.Module:
    """`tuned` is `base` with a LoRA merged in. Only the base is rounded, and the update is added to it as it is."""
    if precision == "f32":
        return quantized(tuned, precision)
    model = quantized(base, precision)
    before, after = base.state_dict(), tuned.state_dict()
    for name, parameter in model.named_parameters():
        parameter.data += after[name] - before[name]
    return model
