"""Prints how far float16 activations move scores, beside the bounds that a device must keep.

This is half precision at its best: only what one operator hands to the next is rounded, and every sum is float32.
It needs the reference rows in ../shared.
"""

import json
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, LlamaForCausalLM

from make_known_answers import CONFIG, OUT, with_formula

ROWS = Path(__file__).parent.parent.parent / "shared/reference/rows/arc-easy-en.jsonl"
MODELS = ["HuggingFaceTB/SmolLM2-135M", "EleutherAI/pythia-160m"]
ITEMS = 10

# Its tokens, and the position of the first that is scored.
Text = tuple[list[int], int]


def log_probs(model: torch.nn.Module, texts: list[Text]) -> list[torch.Tensor]:
    with torch.no_grad():
        rows = [model(torch.tensor([tokens])).logits[0].log_softmax(-1) for tokens, _ in texts]
    return [
        row[range(first - 1, len(tokens) - 1), tokens[first:]] for row, (tokens, first) in zip(rows, texts, strict=True)
    ]


def gaps(model: torch.nn.Module, texts: list[Text]) -> list[torch.Tensor]:
    exact = log_probs(model, texts)
    for module in model.modules():
        if hasattr(module, "weight"):
            module.register_forward_hook(lambda _module, _inputs, output: output.half().float())
    return [half - whole for half, whole in zip(log_probs(model, texts), exact, strict=True)]


def choices(name: str) -> list[Text]:
    tokenizer = AutoTokenizer.from_pretrained(name)
    texts = []
    for row in map(json.loads, ROWS.read_text().splitlines()[:ITEMS]):
        context = f"Question: {row['question']}\nAnswer:"
        first = len(tokenizer.encode(context))
        texts += [(tokenizer.encode(f"{context} {choice}"), first) for choice in row["choices"]["text"]]
    return texts


def main() -> None:
    known = [(tokens, 1) for tokens in json.loads(OUT.read_text())["sequences"]]
    worst = torch.cat(gaps(with_formula(LlamaForCausalLM(LlamaConfig(**CONFIG))), known)).abs().max()
    print(f"The known answer: up to {worst:.2g} nats a token, against a bound of 0.001.")
    for name in MODELS:
        model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        moved = torch.stack([gap.sum() for gap in gaps(model, choices(name))]).abs()
        beyond = int((moved > 0.01).sum())
        print(f"{name}: up to {moved.max():.2g} nats a choice, and {beyond} of {len(moved)} beyond the bound of 0.01.")


if __name__ == "__main__":
    main()
