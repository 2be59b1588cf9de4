"""The lesson's stages: two settings, and four methods in each."""

import copy
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import torch
from peft import PeftModel

from lesson_files import save_adapter

from .batches import Course
from .similarity import mean_vectors, similarity
from .test_set import Json
from .texts import TASKS
from .tuning import Matrices, Stage, importance, stiffness, tune, with_adapter

BASE = "ebbline:pictures/base"
METHODS = ("sequential", "replay", "regularised", "by similarity")
UNTUNED_ORDER = ["captions", "sign captions", "questions", "reading", "spatial"]
JOINT_TASKS = ["sign captions", "questions", "reading"]
JOINT_ORDER = ["captions", "unanswerable", "spatial"]
RANK = 4
JOINT_RANK = 16
JOINT_STEPS = 300


@dataclass
class School:
    """Trains and saves the stages. Every method gets the same start and the same random draws."""

    base: torch.nn.Module
    course: Course
    folder: Path
    seed: int
    stages: list[Json] = field(default_factory=lambda: [{"name": "base", "model": BASE}])

    def random(self, purpose: str) -> Random:
        return Random(f"{self.seed} {purpose}")

    def keep(self, model: PeftModel, name: str, after: str, learned: list[str], under: list[str]) -> str:
        """Returns the adapter's reference. `under` are the adapters that it lies on."""
        path = "-".join(name.replace(":", "").replace(",", "").split())
        save_adapter(model, self.folder / path, BASE)
        adapters = [*under, f"ebbline:pictures/{path}"]
        self.stages.append({"name": name, "after": after, "model": BASE, "adapters": adapters, "learned": learned})
        print(name)
        return adapters[-1]

    def rivals(self, start: PeftModel, after: str, known: list[str], order: list[str], under: list[str]) -> None:
        vectors = {name: mean_vectors(self.base, self.course, task, self.random(name)) for name, task in TASKS.items()}
        for method in METHODS:
            model, old, last = copy.deepcopy(start), list(known), after
            importances: list[Matrices] = []
            for task in order:
                stage = Stage([task], replayed=list(old) if method == "replay" else [])
                if method in ("regularised", "by similarity"):
                    unweighed = old[len(importances) :]
                    importances += [importance(model, self.course, name, self.random(name)) for name in unweighed]
                    present = {name: vectors[name] for name in (*old, task)}
                    alike = [similarity(task, name, present) if method == "by similarity" else 0.0 for name in old]
                    stage.held = stiffness(importances, alike)
                tune(model, self.course, stage, self.random(task))
                name = f"{'joint, ' if under else ''}{method}: {task}"
                self.keep(model, name, last, [task], under)
                old, last = [*old, task], name

    def teach(self) -> list[Json]:
        # With no old task to protect, the methods are one.
        first, *rest = UNTUNED_ORDER
        model = with_adapter(copy.deepcopy(self.base), RANK)
        tune(model, self.course, Stage([first]), self.random(first))
        self.keep(model, first, "base", [first], [])
        self.rivals(model, first, [first], rest, [])

        model = with_adapter(copy.deepcopy(self.base), JOINT_RANK)
        tune(model, self.course, Stage(JOINT_TASKS, JOINT_STEPS), self.random("joint"))
        joint = self.keep(model, "joint base", "base", JOINT_TASKS, [])
        self.rivals(with_adapter(model.merge_and_unload(), RANK), "joint base", JOINT_TASKS, JOINT_ORDER, [joint])
        return self.stages
