"""Prints the greedy replies of a saved adapter in PEFT, on its base as it is and on the base rounded as at q8.

python -m bench.peft_replies ADAPTER REQUESTS.json
"""

import json
import sys
from pathlib import Path

import torch
from peft import PeftConfig, PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

from reference.quantization import quantized

BATCH = 16


def replies(adapter: str, requests: list[tuple[str, int]], precision: str) -> list[str]:
    """A request is a prompt in its chat template, and the most tokens of its reply."""
    name = PeftConfig.from_pretrained(adapter).base_model_name_or_path
    base = quantized(AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32), precision)
    model = PeftModel.from_pretrained(base, adapter)
    tokenizer = AutoTokenizer.from_pretrained(adapter, padding_side="left")
    texts = []
    for start in range(0, len(requests), BATCH):
        prompts, limits = zip(*requests[start : start + BATCH], strict=True)
        batch = tokenizer(list(prompts), return_tensors="pt", padding=True)
        made = model.generate(**batch, max_new_tokens=max(limits), do_sample=False)[:, batch.input_ids.shape[1] :]
        texts += [
            tokenizer.decode(own[:most], skip_special_tokens=True) for own, most in zip(made, limits, strict=True)
        ]
    return texts


if __name__ == "__main__":
    asked = json.loads(Path(sys.argv[2]).read_text())
    print(json.dumps({precision: replies(sys.argv[1], asked, precision) for precision in ("f32", "q8")}))
