"""Writes the tests' tiny random checkpoints, and what the harness returns for them at each precision."""

import json
import shutil
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, LlamaForCausalLM

from fixture_files import FIXTURES, Json, example_passages, read_rows, write_rounded
from reference.harness_scores import task_items
from reference.quantization import PRECISIONS, quantized
from reference.tiny_tokenizers import byte_level, sentence_piece

TINY = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 256}


def random_llama(seed: int, **settings: object) -> LlamaForCausalLM:
    """Weights far larger than a fresh model's, so that every tensor moves the scores."""
    torch.manual_seed(seed)
    model = LlamaForCausalLM(LlamaConfig(**{**TINY, **settings}))
    for name, parameter in model.named_parameters():
        torch.nn.init.normal_(parameter, mean=1.0 if "norm" in name else 0.0, std=0.2)
    return model


def write_models(folder: Path) -> None:
    texts = example_passages("en", "de")

    # Its vocabulary spans two slices of the head, and 80 is no multiple of a quantization block.
    tied = random_llama(1, vocab_size=4400, intermediate_size=80, num_key_value_heads=2, tie_word_embeddings=True)
    tied.bfloat16().save_pretrained(folder / "tied-bf16")
    byte_level(texts, spacing=11).save_pretrained(folder / "tied-bf16")

    biases = {"attention_bias": True, "mlp_bias": True}
    sharded = random_llama(
        2, vocab_size=480, intermediate_size=96, head_dim=32, hidden_act="gelu", rope_theta=500000.0, **biases
    )
    sharded.half().save_pretrained(folder / "sharded-f16", max_shard_size="150KB")
    sentence_piece(texts).save_pretrained(folder / "sharded-f16")

    # Its context is so short that prompts with shots are cut.
    short = {"max_position_embeddings": 96, "hidden_act": "gelu_pytorch_tanh", "tie_word_embeddings": True}
    headless = random_llama(3, vocab_size=400, hidden_size=32, intermediate_size=64, num_key_value_heads=1, **short)
    headless.model.save_pretrained(folder / "headless-f32")
    byte_level(texts).save_pretrained(folder / "headless-f32")

    for unused in folder.glob("*/generation_config.json"):
        unused.unlink()


def write_expected(study: Json) -> None:
    folders = [FIXTURES / stage["model"] for stage in study["stages"]]
    stages = [(AutoModelForCausalLM.from_pretrained(path), AutoTokenizer.from_pretrained(path)) for path in folders]
    for precision in PRECISIONS:
        items = [
            [task_items(quantized(model, precision), tokenizer, task, FIXTURES) for task in study["tasks"]]
            for model, tokenizer in stages
        ]
        write_rounded(FIXTURES / f"expected/tiny.{precision}.json", {"items": items})

    texts = [row["text"] for row in read_rows(FIXTURES / "rows/passages.jsonl")]
    encodings = [tokenizer(texts, add_special_tokens=False, return_offsets_mapping=True) for _, tokenizer in stages]
    starts = [[[start for start, _ in spans] for spans in encoding["offset_mapping"]] for encoding in encodings]
    write_rounded(FIXTURES / "expected/offsets.json", starts)


def main() -> None:
    shutil.rmtree(FIXTURES / "models", ignore_errors=True)
    write_models(FIXTURES / "models")
    write_expected(json.loads((FIXTURES / "tiny.study.json").read_text()))


if __name__ == "__main__":
    main()
