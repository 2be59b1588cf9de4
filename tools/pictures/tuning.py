"""One stage of instruction tuning, by each of the four methods."""

from dataclasses import dataclass, field
from random import Random

import torch
import transformers as hf
from peft import LoraConfig, PeftModel, get_peft_model

from .batches import Course
from .texts import TASKS

STEPS = 100
ROWS = 12
ROW_LENGTH = 64
LEARNING_RATE = 0.01
REPLAYED_ROWS = 2
# Replay keeps so many scenes of each old task.
MEMORY = 50
# Of the powers of ten from 100 to 100,000, plain regularisation ends best with this, on training scenes.
PENALTY = 10_000
IMPORTANCE_SAMPLES = 100

Matrices = dict[str, torch.Tensor]


def with_adapter(base: torch.nn.Module, rank: int) -> PeftModel:
    return get_peft_model(base, LoraConfig(r=rank, lora_alpha=rank, target_modules=r".*text_model.*_proj"))


def adapted_layers(model: PeftModel) -> dict[str, torch.nn.Module]:
    return {name: layer for name, layer in model.named_modules() if hasattr(layer, "lora_A")}


def changes(model: PeftModel) -> Matrices:
    """What the adapter adds to each matrix."""
    layers = adapted_layers(model)
    return {name: layer.lora_B.default.weight @ layer.lora_A.default.weight for name, layer in layers.items()}


def importance(model: PeftModel, course: Course, name: str, random: Random) -> Matrices:
    """The diagonal of the empirical Fisher matrix, as in EWC, scaled to a mean of 1."""
    weights = {name: layer.base_layer.weight.requires_grad_() for name, layer in adapted_layers(model).items()}
    totals = {name: torch.zeros_like(weight) for name, weight in weights.items()}
    for _ in range(IMPORTANCE_SAMPLES):
        loss = course.loss(
            model.base_model.model, [(TASKS[name], course.pick(TASKS[name], random))], ROW_LENGTH, random
        )
        for total, gradient in zip(totals.values(), torch.autograd.grad(loss, [*weights.values()]), strict=True):
            total += gradient**2
    for weight in weights.values():
        weight.requires_grad_(False)
    scale = torch.cat([total.flatten() for total in totals.values()]).mean()
    return {name: total / scale for name, total in totals.items()}


def stiffness(importances: list[Matrices], similarities: list[float]) -> Matrices:
    """Each weight is held by the old task that needs it most, and less so if that task is like the new one."""
    unlike = 1 - torch.tensor(similarities)
    strongest = {name: torch.stack([own[name] for own in importances]).max(0) for name in importances[0]}
    return {name: values * unlike[tasks] for name, (values, tasks) in strongest.items()}


@dataclass
class Stage:
    tasks: list[str]
    steps: int = STEPS
    replayed: list[str] = field(default_factory=list)
    held: Matrices = field(default_factory=dict)


def tune(model: PeftModel, course: Course, stage: Stage, random: Random) -> None:
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(parameters, LEARNING_RATE, weight_decay=0, fused=True)
    schedule = hf.get_linear_schedule_with_warmup(optimizer, 10, stage.steps)
    before = {name: change.detach() for name, change in changes(model).items()}
    recall = {name: Random(name) for name in stage.replayed}
    memory = [(TASKS[name], course.pick(TASKS[name], recall[name])) for name in stage.replayed for _ in range(MEMORY)]
    for _ in range(stage.steps):
        sources = random.sample(memory, REPLAYED_ROWS) if memory else []
        tasks = [TASKS[random.choice(stage.tasks)] for _ in range(ROWS - len(sources))]
        sources += [(task, course.pick(task, random)) for task in tasks]
        loss = course.loss(model.base_model.model, sources, ROW_LENGTH, random)
        if stage.held:
            costs = [stage.held[name] * (now - before[name]) ** 2 for name, now in changes(model).items()]
            loss = loss + PENALTY * sum(cost.sum() for cost in costs) / sum(cost.numel() for cost in costs)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
