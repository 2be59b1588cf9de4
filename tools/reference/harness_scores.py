"""What lm-evaluation-harness returns for the fixture study's tasks on a model in memory."""

from pathlib import Path

import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from transformers import PreTrainedTokenizerFast

from fixture_files import Json, read_rows


def prompt(row: Json) -> str:
    return f"Question: {row['question']}\nAnswer:"


def gold(row: Json) -> int:
    return "ABCDE".index(row["answer"])


def choice_item(peer: HFLM, row: Json, rows: list[Json], shots: int) -> Json:
    others = [other for other in rows if other is not row][:shots]
    context = "".join(f"{prompt(shot)} {shot['choices'][gold(shot)]}\n\n" for shot in others) + prompt(row)
    requests = [Instance("loglikelihood", {}, (context, f" {choice}"), 0) for choice in row["choices"]]
    values = [value for value, _ in peer.loglikelihood(requests, disable_tqdm=True)]
    normalized = [value / len(choice) for value, choice in zip(values, row["choices"], strict=True)]
    return {"score": 100 * (normalized.index(max(normalized)) == gold(row)), "logLikelihoods": values}


def document_item(peer: HFLM, text: str) -> Json:
    values = peer.loglikelihood_rolling([Instance("loglikelihood_rolling", {}, (text,), 0)], disable_tqdm=True)
    return {"logLikelihoods": values, "tokens": len(peer.tok_encode(text))}


def task_items(model: torch.nn.Module, tokenizer: PreTrainedTokenizerFast, task: Json, root: Path) -> list[Json]:
    rows = read_rows(root / task["data"])
    if task["benchmark"] == "perplexity":
        # Left to itself, the harness puts a second BOS before a document and scores it.
        peer = HFLM(model, tokenizer=tokenizer, max_length=task["window"], add_bos_token=False)
        return [document_item(peer, row["text"]) for row in rows]
    peer = HFLM(model, tokenizer=tokenizer)
    return [choice_item(peer, row, rows, task.get("shots", 0)) for row in rows]
