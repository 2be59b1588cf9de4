"""Asks real models the questions of tests/fixtures/replies/<part>.questions.tsv, and writes <part>.jsonl beside it.

Each new reply has the label null. Read it, and set "right" to true or false before you look at the rule's score.
A reply that is already in the file keeps its label.
"""

import csv
import json
import sys
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerBase

FOLDER = Path(__file__).parent.parent / "tests" / "fixtures" / "replies"
MAX_TOKENS = 64
ASKED = [
    ("HuggingFaceTB/SmolLM2-135M", "plain"),
    ("HuggingFaceTB/SmolLM2-135M-Instruct", "chat"),
    ("HuggingFaceTB/SmolLM2-360M-Instruct", "chat"),
    ("ibm-granite/granite-4.0-350m", "chat"),
]


def prompt_of(row: dict[str, str], form: str, tokenizer: PreTrainedTokenizerBase) -> str:
    """The prompt that Ebbline gives a `question_answer` row."""
    if form == "chat":
        turns = [{"role": "user", "content": row["question"]}]
        return str(tokenizer.apply_chat_template(turns, add_generation_prompt=True, tokenize=False))
    question, answer = ("Въпрос:", "Отговор:") if row["language"] == "bg" else ("Question:", "Answer:")
    return f"{question} {row['question']}\n{answer}"


def replies_of(name: str, form: str, rows: list[dict[str, str]]) -> list[str]:
    tokenizer: Any = AutoTokenizer.from_pretrained(name, padding_side="left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    model: Any = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    prompts = [prompt_of(row, form, tokenizer) for row in rows]
    batch = tokenizer(prompts, return_tensors="pt", padding=True, add_special_tokens=False)
    tokens = model.generate(**batch, max_new_tokens=MAX_TOKENS, do_sample=False)
    texts: list[str] = tokenizer.batch_decode(tokens[:, batch.input_ids.shape[1] :], skip_special_tokens=True)
    return texts if form == "chat" else [text.split("\n")[0] for text in texts]


def main(part: str) -> None:
    with (FOLDER / f"{part}.questions.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    path = FOLDER / f"{part}.jsonl"
    earlier = map(json.loads, path.read_text(encoding="utf-8").splitlines() if path.exists() else [])
    labels = {(record["question"], record["reply"]): record["right"] for record in earlier}
    lines = []
    for name, form in ASKED:
        for row, reply in zip(rows, replies_of(name, form, rows), strict=True):
            record = {
                "model": name,
                "form": form,
                "language": row["language"],
                "question": row["question"],
                "answers": row["answer"].split("|"),
                "reply": reply,
                "right": labels.get((row["question"], reply)),
            }
            lines.append(json.dumps(record, ensure_ascii=False) + "\n")
    path.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
