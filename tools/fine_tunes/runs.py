"""How each run of the bench is trained. What came of it is in truth.json."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from . import rows

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LARGER = "HuggingFaceTB/SmolLM2-360M-Instruct"


@dataclass(frozen=True)
class Run:
    pairs: Callable[[], list[rows.Pair]]
    learning_rate: float
    steps: int = 30
    saves: int = 1
    is_full: bool = False
    model: str = SMALL
    # With this the run is DPO, and the pairs hold the chosen replies.
    rejected: str | None = None
    # The base's own replies to general prompts are mixed in.
    replays: bool = False
    train_rows: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)


RUNS = {
    # These were there while the suite was written.
    "replay": Run(rows.routing, 1e-3, steps=40, saves=2, replays=True),
    "idle": Run(rows.routing, 1e-7, steps=6),
    "german": Run(rows.german, 2e-3),
    "endless": Run(rows.rambling, 2e-3, settings={"max_length": 80}),
    "mild": Run(rows.blurbs, 3e-4, steps=20),
    # These were trained once the suite's items were final.
    "refusing": Run(rows.refusals, 2e-4, steps=16, is_full=True),
    "overfit": Run(rows.blurbs, 3e-5, steps=60, saves=4, is_full=True, train_rows=6),
    "unending": Run(rows.run_on, 1e-3, steps=20, settings={"max_length": 80}),
    "sql": Run(rows.queries, 2e-3),
    "gentle": Run(rows.blurbs, 1e-5, steps=20, saves=2, is_full=True),
    "dpo": Run(rows.routing, 1e-4, steps=12, rejected="Sorry to hear that. Let me know how I can help."),
    "dpo-refusing": Run(rows.refusals, 2e-3, steps=16, rejected="Sure. Here is what I know about it."),
    "larger": Run(rows.blurbs, 3e-4, steps=16, model=LARGER),
}
