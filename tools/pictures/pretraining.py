"""Pretraining of the decoder, on the frozen tower's vectors."""

from random import Random

import torch
import transformers as hf

from .batches import Course

ROWS = 24
ROW_LENGTH = 72


def pretrain(model: torch.nn.Module, course: Course, steps: int, random: Random) -> None:
    parameters = list(model.model.text_model.parameters())
    is_hidden = [parameter.dim() == 2 and len(parameter) != len(model.lm_head.weight) for parameter in parameters]
    # Muon learns the look-ups in a fraction of AdamW's steps, but suits only the hidden matrices.
    matrices, others = ([p for p, own in zip(parameters, is_hidden, strict=True) if own == w] for w in (True, False))
    optimizers = [
        torch.optim.Muon(matrices, 0.003, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, 0.003, weight_decay=0),
    ]
    schedules = [hf.get_linear_schedule_with_warmup(optimizer, 50, steps) for optimizer in optimizers]
    for step in range(1, steps + 1):
        scenes = random.choices(range(len(course.vectors)), k=ROWS)
        loss = course.loss(model, scenes, ROW_LENGTH, random)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        if step % 100 == 0:
            print(f"decoder {step}/{steps}: loss {loss.item():.3f}")
