"""Loads what `ebbline save` writes with PEFT and transformers, and compares their log-probabilities with Ebbline's.

Build the command line first. It prints a line for each stage, and fails if one is off.
"""

import json
import logging
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from peft import PeftModel
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM, AutoModelForImageTextToText, PreTrainedModel, PreTrainedTokenizerFast

from fixture_files import FIXTURES, ROOT, Json
from reference.harness_scores import task_items

TASK: Json = {"name": "text", "benchmark": "perplexity", "data": str(FIXTURES / "rows/passages.jsonl"), "window": 32}
ADAPTERS = FIXTURES / "adapters"
LLAMA = FIXTURES / "models/headless-f32"
# In nats a token.
TOLERANCE = 1e-4

# The stages of a study, and for each save the stage's name and the options.
Case = tuple[list[Json], list[str]]


def adapted(name: str, model: Path, *adapters: Path) -> Json:
    return {"name": name, "model": str(model), "adapters": [str(adapter) for adapter in adapters]}


def merged(name: str, method: str, *parts: str) -> Json:
    weight = {} if method == "model_stock" else {"weight": 0.3}
    return {"name": name, "after": "base", "merge": {"method": method, "of": parts, **weight}}


def llama_case() -> Case:
    singles = ["lora", "rslora-patterns", "dora", "head", "resized", "mlx-lora"]
    stages = [
        {"name": "base", "model": str(LLAMA)},
        *(adapted(name, LLAMA, ADAPTERS / name) for name in singles),
        adapted("stacked", LLAMA, ADAPTERS / "lora", ADAPTERS / "rslora-patterns"),
        merged("linear", "linear", "lora", "rslora-patterns"),
        merged("slerp", "slerp", "lora", "dora"),
        merged("stock", "model_stock", "lora", "stacked", "dora"),
    ]
    return stages, [stage["name"] for stage in stages[2:]]


def family_case(model: Path, lora: Path, *saves: str) -> Case:
    stages = [{"name": "base", "model": str(model)}, adapted("tuned", model, lora), adapted("twice", model, lora, lora)]
    return [*stages, merged("slerp", "slerp", "base", "tuned")], list(saves)


def linear_only(adapter: Path, copy: Path) -> Path:
    """GPT-2's fixture also adapts an embedding, and would be saved as a whole model."""
    shutil.copytree(adapter, copy)
    tensors = load_file(adapter / "adapter_model.safetensors")
    save_file({key: value for key, value in tensors.items() if "wpe" not in key}, copy / "adapter_model.safetensors")
    return copy


def cases(scratch: Path) -> dict[str, Case]:
    towers, vision = FIXTURES / "towers", FIXTURES / "vision"
    both = ("twice", "slerp")
    found = {
        "llama": llama_case(),
        "gpt2": family_case(ADAPTERS / "gpt2", linear_only(ADAPTERS / "conv1d", scratch / "conv1d"), *both),
        "neox": family_case(ADAPTERS / "neox", ADAPTERS / "neox-head", "tuned"),
        "llava": family_case(towers / "llava", towers / "llava-lora", *both),
        "qwen2_vl": family_case(towers / "qwen2_vl", towers / "qwen2_vl-lora", *both),
        "idefics3": family_case(vision / "idefics3", vision / "full-lora", *both),
    }
    for family in ("gemma3", "qwen3_5", "phi3"):
        model = Path(shutil.copytree(FIXTURES / "families" / family, scratch / "models" / family))
        for name in ("tokenizer.json", "tokenizer_config.json"):
            shutil.copy(LLAMA / name, model)
        found[family] = family_case(model, model / "lora", *both, "tuned --whole")
    return found


def ebbline(*arguments: str | Path) -> None:
    done = subprocess.run(["node", ROOT / "lib/cli.js", *arguments], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)


def load_whole(folder: Path) -> PreTrainedModel:
    has_tower = "vision_config" in json.loads((folder / "config.json").read_text())
    kind = AutoModelForImageTextToText if has_tower else AutoModelForCausalLM
    model: PreTrainedModel
    model, info = kind.from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
    assert not any(info.values()), info
    return model


def load(folder: Path) -> torch.nn.Module:
    if not (folder / "adapter_config.json").exists():
        return load_whole(folder)
    base = json.loads((folder / "adapter_config.json").read_text())["base_model_name_or_path"]
    model: torch.nn.Module = PeftModel.from_pretrained(load_whole(Path(base)), folder)
    # Text does not pass through a tower, so its LoRA is counted. PEFT leaves a factor that it did not find at zero.
    loaded = [bool(value.any()) for key, value in model.named_parameters() if "lora_B" in key]
    assert all(loaded) and 2 * len(loaded) == len(load_file(folder / "adapter_model.safetensors"))
    return model


def weights_in(folder: Path) -> dict[str, torch.Tensor]:
    return {key: value for path in folder.glob("model*.safetensors") for key, value in load_file(path).items()}


def check(family: str, case: Case, scratch: Path) -> bool:
    stages, saves = case
    study, result = scratch / f"{family}.json", scratch / f"{family}.result.json"
    cache = ("--cache", scratch / "cache")
    study.write_text(json.dumps({"precision": "f32", "stages": stages, "tasks": [TASK]}))
    ebbline("run", study, "--device", "wasm", "--out", result, *cache)
    responses = dict(zip((stage["name"] for stage in stages), json.loads(result.read_text())["responses"], strict=True))
    passed = []
    for save in saves:
        name, *options = save.split()
        folder, usual = scratch / f"{family} {save}", scratch / f"{family} {save} rounded"
        ebbline("save", study, name, "--out", folder, "--float32", "--shard-size", "40kB", *options, *cache)
        form = "adapter" if (folder / "adapter_config.json").exists() else "whole"
        if form == "whole":
            # In the checkpoint's own type, it must be what PyTorch rounds those very weights to.
            ebbline("save", study, name, "--out", usual, *options, *cache)
            exact, rounded = weights_in(folder), weights_in(usual)
            assert exact and all(
                torch.equal(value.to(rounded[key].dtype), rounded[key]) for key, value in exact.items()
            )
        theirs = task_items(load(folder).eval(), PreTrainedTokenizerFast.from_pretrained(folder), TASK, FIXTURES)
        ours = [sum(response["texts"][0]["logProbs"]) for (response,) in responses[name][0]]
        gap = max(abs(own - item["logLikelihoods"][0]) / item["tokens"] for own, item in zip(ours, theirs, strict=True))
        passed.append(gap < TOLERANCE)
        print(f"{family:9} {save:16} {form:8} {gap:.1e} nats a token {'' if passed[-1] else 'FAILED'}", flush=True)
    return all(passed)


def main() -> None:
    logging.getLogger("lm_eval").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        chosen = [(name, case) for name, case in cases(Path(scratch)).items() if name in (sys.argv[1:] or [name])]
        outcomes = [check(name, case, Path(scratch)) for name, case in chosen]
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
