"""Writes tests/fixtures/pytorch: the tiny GPT-2 and one of its adapters, in the forms that torch.save gives them."""

import copy
import fractions
import shutil
import zipfile
from pathlib import Path
from unittest import mock

import torch
from accelerate import Accelerator
from peft import PeftModel
from transformers import AutoModelForCausalLM

from fixture_files import FIXTURES

OUT = FIXTURES / "pytorch"
BASE = FIXTURES / "adapters/gpt2"

Tensors = dict[str, torch.Tensor]


def place(name: str) -> Path:
    (OUT / name).mkdir(parents=True)
    return OUT / name / "pytorch_model.bin"


def as_views(tensors: Tensors) -> Tensors:
    """Equal values, as views into one flat buffer, which is how sharded trainers hold them. Matrices lie transposed."""
    own = {name: tensor for name, tensor in tensors.items() if name != "lm_head.weight"}
    parts = [tensor.T.flatten() if tensor.dim() == 2 else tensor.repeat_interleave(2) for tensor in own.values()]
    flat = torch.cat(parts).split([len(part) for part in parts])
    return {
        name: part.view(tensor.shape[::-1]).T if tensor.dim() == 2 else part[1::2]
        for (name, tensor), part in zip(own.items(), flat, strict=True)
    }


def repack_as_zip64(source: Path, target: Path) -> None:
    """torch.save uses 64-bit sizes and offsets only past 4 GB, so a lowered limit stands in for such a file."""
    with (
        mock.patch("zipfile.ZIP64_LIMIT", 0),
        zipfile.ZipFile(source) as small,
        zipfile.ZipFile(target, "w") as large,
    ):
        for name in small.namelist():
            large.writestr(zipfile.ZipInfo(name), small.read(name))


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    model = AutoModelForCausalLM.from_pretrained(BASE, dtype=torch.float16)
    tensors = model.state_dict()
    torch.save(tensors, place("tied"))
    torch.save(as_views(tensors), place("views"))
    torch.save(tensors, place("before-1.6"), _use_new_zipfile_serialization=False)
    repack_as_zip64(OUT / "tied/pytorch_model.bin", place("zip64"))
    Accelerator().save_model(model, OUT / "sharded", max_shard_size="14KB", safe_serialization=False)

    rounded = copy.deepcopy(model).bfloat16()
    torch.save(dict(rounded.named_parameters()), place("bf16-parameters"))
    rounded.save_pretrained(OUT / "bf16-safetensors")

    adapted = PeftModel.from_pretrained(model.float(), FIXTURES / "adapters/conv1d")
    adapted.save_pretrained(OUT / "adapter", safe_serialization=False)
    # The tests take the other files from the originals.
    for path in OUT.glob("*/*"):
        if path.name.endswith(("config.json", ".md")):
            path.unlink()

    one = torch.ones(1)
    torch.save({"weight": one, "ratio": fractions.Fraction(1, 2)}, place("other-class"))
    torch.save({"model": {"weight": one}, "step": 3}, place("training-state"))


if __name__ == "__main__":
    main()
