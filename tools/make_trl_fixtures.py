"""Writes tests/fixtures/expected/trl-loss.json: TRL's own eval loss on chats, and on prompts with completions."""

import json
import tempfile
from pathlib import Path
from typing import Any

from datasets import Dataset
from trl import SFTConfig, SFTTrainer

from fine_tunes.rows import Row, chat

FIXTURE = Path(__file__).parent.parent / "tests/fixtures/expected/trl-loss.json"

TURNS = [
    {"role": "system", "content": "You answer briefly."},
    {"role": "user", "content": "What is 12 + 30?"},
    {"role": "assistant", "content": "It is 42."},
    {"role": "user", "content": "Und auf Deutsch?"},
    {"role": "assistant", "content": "Zweiundvierzig.\nGern geschehen!"},
]
CHATS = [{"messages": TURNS}, chat("Order 5391 is late.", '{"intent": "delivery", "order": 5391}'), chat("Hi", "Hello")]
COMPLETIONS = [
    {"prompt": "The sky is", "completion": " blue."},
    {"prompt": "Review: dull and slow\nMood:\n", "completion": "negative"},
]


def case(model: str, rows: list[Row], **settings: bool) -> dict[str, Any]:
    """All rows form one batch, since the trainer averages its batches and not their tokens."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = SFTConfig(
            folder, use_cpu=True, bf16=False, model_init_kwargs={"dtype": "float32"}, report_to="none", **settings
        )
        data = Dataset.from_list(rows)
        loss = SFTTrainer(model, arguments, train_dataset=data, eval_dataset=data).evaluate()["eval_loss"]
    return {"model": model, "rows": rows, "loss": loss}


cases = [
    case("HuggingFaceTB/SmolLM2-135M-Instruct", CHATS, assistant_only_loss=True),
    case("HuggingFaceTB/SmolLM2-135M-Instruct", COMPLETIONS),
]
FIXTURE.write_text(json.dumps(cases, ensure_ascii=False))
