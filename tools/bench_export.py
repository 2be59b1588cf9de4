"""Exports a checkpoint for transformers.js, in float32 and in the dynamic int8 that it loads on WASM by default.

python bench_export.py MODEL FOLDER
"""

import sys
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AutoModelForCausalLM, AutoTokenizer

from onnx_export import export


def main() -> None:
    source, folder = sys.argv[1], Path(sys.argv[2])
    graphs = folder / "onnx"
    graphs.mkdir(parents=True, exist_ok=True)
    model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32, attn_implementation="eager").eval()
    export(model, graphs / "model.onnx", is_newer=False)
    quantize_dynamic(graphs / "model.onnx", graphs / "model_quantized.onnx", weight_type=QuantType.QInt8)
    AutoTokenizer.from_pretrained(source).save_pretrained(folder)
    # Last, so that a folder with a config is whole.
    model.config.save_pretrained(folder)


if __name__ == "__main__":
    main()
