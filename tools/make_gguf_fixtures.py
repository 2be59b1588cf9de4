"""Converts a tiny model of each family with llama.cpp's own converter, and writes what PyTorch gives for the original.

It needs a checkout of llama.cpp at LLAMA_CPP, and llama-quantize on the PATH.
"""

import base64
import hashlib
import io
import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import sentencepiece
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from fixture_files import FIXTURES, Json, example_passages, write_rounded

LLAMA_CPP = Path(os.environ["LLAMA_CPP"])
sys.path[:0] = [str(LLAMA_CPP), str(LLAMA_CPP / "gguf-py")]
gguf = import_module("gguf")

OUT = FIXTURES / "gguf"
TEXTS = ["The tide  turns at 12:45, doesn't it?\n\nGrüße ☂ from the coast.", "Water boils when it is hot."]
TEMPLATE = "{{ bos_token }}{% for message in messages %}{{ message.content + eos_token }}{% endfor %}"
TYPES = ["Q8_0", "Q5_1", "Q5_0", "Q4_1", "Q4_0", "Q6_K", "Q5_K", "Q4_K", "Q3_K", "Q2_K", "IQ4_NL", "IQ4_XS"]

SIZES: Json = {
    "vocab_size": 400,
    "hidden_size": 16,
    "intermediate_size": 12,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 128,
    "tie_word_embeddings": True,
    "pad_token_id": None,
    "bos_token_id": 1,
    "eos_token_id": 2,
    "rope_theta": 300.0,
}
GEMMA: Json = {"head_dim": 8, "query_pre_attn_scalar": 8, "sliding_window": 6}
GRANITE: Json = {
    "embedding_multiplier": 3.0,
    "attention_multiplier": 0.2,
    "residual_multiplier": 0.5,
    "logits_scaling": 2.0,
}
CONFIGS: dict[str, Json] = {
    "mistral": {"head_dim": 8, "sliding_window": None, "tie_word_embeddings": False},
    "qwen2": {"rope_scaling": {"type": "yarn", "factor": 2.0, "original_max_position_embeddings": 64}},
    "qwen3": {"head_dim": 8},
    # The converter does not write the base of this one's RoPE.
    "gemma2": {**GEMMA, "rope_theta": 1e4, "attn_logit_softcapping": 2.0, "final_logit_softcapping": 4.0},
    "gemma3_text": {**GEMMA, "num_hidden_layers": 6, "rope_scaling": {"rope_type": "linear", "factor": 8.0}},
    "smollm3": {"num_hidden_layers": 4},
    "granite": {**GRANITE, "attention_bias": True, "mlp_bias": True},
    "phi3": {
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "partial_rotary_factor": 0.5,
        "original_max_position_embeddings": 64,
        "rope_scaling": {"type": "longrope", "short_factor": [1.5, 3.0], "long_factor": [4.0, 9.0]},
    },
    "olmo2": {},
}
SENTENCE_PIECE = {"mistral", "gemma2", "gemma3_text", "phi3"}

Encode = Callable[[str], list[int]]


def convert(folder: Path, target: Path, kind: str) -> None:
    # The converter knows pre-tokenizers by a hash of published vocabularies. The tiny one cuts words as GPT-2's does.
    import_module("conversion.base").TextModel.get_vocab_base_pre = lambda *_: "gpt-2"
    sys.argv = ["convert", str(folder), "--outfile", str(target), "--outtype", kind, "--model-name", "tiny"]
    runpy.run_path(str(LLAMA_CPP / "convert_hf_to_gguf.py"), run_name="__main__")


def quantize(source: Path, target: Path, kind: str, *options: str) -> None:
    subprocess.run(["llama-quantize", *options, source, target, kind, "1"], check=True, capture_output=True)


def add_byte_level(folder: Path) -> Encode:
    for path in (FIXTURES / "models/headless-f32").glob("tokenizer*.json"):
        shutil.copy(path, folder)
    tokenizer = AutoTokenizer.from_pretrained(FIXTURES / "models/headless-f32")
    # The converter takes a BOS token from the config, if the tokenizer names none.
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"bos_token_id": 0, "eos_token_id": 0}))
    return lambda text: [0, *tokenizer.encode(text, add_special_tokens=False)]


def add_sentence_piece(folder: Path, has_prefix: bool) -> Encode:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(example_passages("en")),
        model_writer=model,
        model_type="bpe",
        vocab_size=SIZES["vocab_size"],
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        add_dummy_prefix=has_prefix,
        minloglevel=2,
    )
    (folder / "tokenizer.model").write_bytes(model.getvalue())
    config = {"tokenizer_class": "LlamaTokenizer", "chat_template": TEMPLATE}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return lambda text: [1, *processor.encode(text)]


def write_model(folder: Path, config: Json) -> None:
    """Weights far larger than a fresh model's, so that every tensor moves the scores."""
    (folder / "config.json").write_text(json.dumps(config))
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(folder))
    for name, parameter in model.named_parameters():
        is_gain = parameter.dim() == 1 and name.endswith("weight") and "gemma" not in config["model_type"]
        torch.nn.init.normal_(parameter, mean=float(is_gain), std=0.4)
    model.bfloat16().save_pretrained(folder)


def scores(folder: Path, encode: Encode) -> Json:
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")
    texts = []
    for text in TEXTS:
        tokens = torch.tensor([encode(text)])
        picked = model(tokens).logits[0, :-1].log_softmax(-1).gather(1, tokens[0, 1:, None])
        texts.append({"text": text, "tokens": tokens[0, 1:].tolist(), "logLikelihood": picked.sum().item()})
    return {"texts": texts}


def family(name: str, folder: Path) -> Json:
    write_model(folder, {"model_type": name, **SIZES, **CONFIGS[name]})
    encode = add_sentence_piece(folder, "gemma" not in name) if name in SENTENCE_PIECE else add_byte_level(folder)
    convert(folder, OUT / f"{name}.gguf", "f32" if name == "olmo2" else "f16" if name == "qwen3" else "bf16")
    return scores(folder, encode)


def llama(folder: Path) -> Json:
    """The tests have this one's safetensors too, and compare its exports with them."""
    cases = json.loads((FIXTURES / "architectures/cases.json").read_text())["cases"]
    config = next(case for case in cases if case["name"] == "llama")["configs"]["4"]
    (folder / "config.json").write_text(json.dumps(config | {"architectures": ["LlamaForCausalLM"]}))
    shutil.copy(FIXTURES / "architectures/llama/model.safetensors", folder)
    encode = add_byte_level(folder)
    convert(folder, OUT / "llama.gguf", "bf16")
    quantize(OUT / "llama.gguf", OUT / "llama.Q2_K.gguf", "Q2_K", "--tensor-type", "ffn_down=f16")
    return scores(folder, encode)


def blocks(folder: Path) -> Json:
    """By type: a few rows that llama-quantize wrote, and a hash of the values that the gguf package reads there."""
    write_model(folder, {"model_type": "llama", **SIZES, "hidden_size": 256, "intermediate_size": 256})
    add_byte_level(folder)
    convert(folder, folder / "wide.gguf", "f32")
    found = {}
    for kind in TYPES:
        quantize(folder / "wide.gguf", folder / f"{kind}.gguf", kind, "--pure")
        tensor = next(one for one in gguf.GGUFReader(folder / f"{kind}.gguf").tensors if "ffn_up" in one.name)
        values = gguf.dequantize(tensor.data[:4], tensor.tensor_type)
        found[tensor.tensor_type.name] = {
            "bytes": base64.b64encode(tensor.data[:4].tobytes()).decode(),
            "sha256": hashlib.sha256(values.tobytes()).hexdigest(),
        }
    return found


def main() -> None:
    OUT.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as root:
        folders = {name: Path(tempfile.mkdtemp(dir=root)) for name in ["llama", "blocks", *CONFIGS]}
        families = {"llama": llama(folders["llama"])} | {name: family(name, folders[name]) for name in CONFIGS}
        write_rounded(OUT / "expected.json", {"families": families, "blocks": blocks(folders["blocks"])})


if __name__ == "__main__":
    main()
