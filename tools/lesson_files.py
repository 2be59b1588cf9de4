"""Where the lessons' checkpoints go, and the compact form that their adapters are saved in."""

import json
from pathlib import Path

from peft import PeftModel, get_peft_model_state_dict
from safetensors.torch import save_file

LESSONS = Path(__file__).parent.parent / "public/lessons"


def save_adapter(model: PeftModel, folder: Path, base: str) -> None:
    """In float16, which halves the download, and with only the options that decide the weights."""
    config = model.peft_config["default"]
    targets = sorted({name.rpartition(".")[2] for name in config.target_modules})
    options = {"r": config.r, "lora_alpha": config.lora_alpha, "target_modules": targets}
    if isinstance(config.target_modules, str):
        options["target_modules"] = config.target_modules
    weights = {name: tensor.half().contiguous() for name, tensor in get_peft_model_state_dict(model).items()}
    folder.mkdir(parents=True, exist_ok=True)
    save_file(weights, folder / "adapter_model.safetensors")
    described = {"peft_type": "LORA", "base_model_name_or_path": base, **options}
    (folder / "adapter_config.json").write_text(json.dumps(described, indent=2) + "\n")
