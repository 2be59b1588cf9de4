"""The playground's methods in PyTorch and PEFT, on the batches that tools/playground-course.ts writes."""

import json
import math
import time
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from peft import LoraConfig, PeftModel, get_peft_model

from fixture_files import ROOT, Json

LESSON = ROOT / "public/lessons/pictures"
NO_LOSS = -100
RANK = 4
# In the order of a forward pass, which is that of the adapter's random start.
MODULES = ("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj")

# Tokens, positions, the attention mask, targets and the images' vectors.
Batch = tuple[torch.Tensor, ...]


class Peer:
    """One base, with a LoRA to train. The tower is frozen, so each scene is encoded once."""

    def __init__(self, folder: Path, base: str) -> None:
        self.course = json.loads((folder / "course.json").read_text())
        self.processor = hf.AutoProcessor.from_pretrained(LESSON / "base")
        model = hf.Idefics3ForConditionalGeneration.from_pretrained(LESSON / "base", dtype=torch.float32)
        if base == "joint":
            model = PeftModel.from_pretrained(model, LESSON / "joint-base").merge_and_unload()
        self.lora = get_peft_model(model, LoraConfig(r=RANK, lora_alpha=RANK, target_modules=r".*text_model.*_proj"))
        self.model = model
        self.layers = [
            getattr(layer.self_attn if hasattr(layer.self_attn, name) else layer.mlp, name)
            for layer in model.model.text_model.layers
            for name in MODULES
        ]
        self.factors = [side.default.weight for layer in self.layers for side in (layer.lora_A, layer.lora_B)]
        pictures = list(np.fromfile(folder / "pixels.bin", np.uint8).reshape(-1, 144, 144, 3))
        pixels = self.processor.image_processor([[one] for one in pictures], return_tensors="pt").pixel_values[:, 0]
        with torch.no_grad():
            self.features = model.model.vision_model(pixels).last_hidden_state
            self.vectors = model.model.connector(self.features)
        self.opening = self.processor(text="<image>", images=[pictures[0]]).input_ids[0]

    def tokens(self, text: str) -> list[int]:
        return list(self.processor.tokenizer.encode(text))

    def batch(self, exercises: list[Json]) -> Batch:
        """A row holds one scene and its turns. Each turn sees the scene and itself alone."""
        rows = []
        for exercise in exercises:
            row = [(token, position, 0, NO_LOSS) for position, token in enumerate(self.opening)]
            for number, turn in enumerate(exercise["turns"], 1):
                prompt, reply = self.tokens(f" {turn['question']}\n"), self.tokens(f" {turn['answer']}")
                targets = [NO_LOSS] * (len(prompt) - 1) + reply + [self.processor.tokenizer.eos_token_id]
                pairs = enumerate(zip(prompt + reply, targets, strict=True), len(self.opening))
                row += [(token, position, number, target) for position, (token, target) in pairs]
            rows.append(row)
        length = max(map(len, rows))
        padded = torch.tensor([row + [(0, 0, -1, NO_LOSS)] * (length - len(row)) for row in rows])
        tokens, positions, turns, targets = padded.unbind(2)
        is_seen = ((turns[:, :, None] == turns[:, None, :]) | (turns[:, None, :] == 0)).tril()
        images = self.vectors[[exercise["scene"] for exercise in exercises]]
        return tokens, positions, torch.where(is_seen, 0.0, -1e9)[:, None], targets, images

    def loss(self, batch: Batch) -> torch.Tensor:
        tokens, positions, mask, targets, images = batch
        is_image = (tokens == self.model.config.image_token_id)[..., None]
        embedded = self.model.get_input_embeddings()(tokens).masked_scatter(is_image, images)
        states = self.model.model.text_model(
            inputs_embeds=embedded, attention_mask=mask, position_ids=positions, use_cache=False
        ).last_hidden_state
        is_scored = targets != NO_LOSS
        return torch.nn.functional.cross_entropy(self.model.lm_head(states[is_scored]), targets[is_scored])

    def update(self) -> torch.Tensor:
        return torch.cat([(own.lora_B.default.weight @ own.lora_A.default.weight).flatten() for own in self.layers])

    def state(self) -> list[torch.Tensor]:
        return [factor.detach().clone() for factor in self.factors]

    def restore(self, state: list[torch.Tensor]) -> None:
        for factor, values in zip(self.factors, state, strict=True):
            factor.data.copy_(values)

    def restart(self, noise: list[float]) -> None:
        left = torch.tensor(noise)
        for layer in self.layers:
            own, left = left[: RANK * layer.in_features], left[RANK * layer.in_features :]
            layer.lora_A.default.weight.data.copy_(own.view(-1, RANK).T / math.sqrt(layer.in_features))
            layer.lora_B.default.weight.data.zero_()

    def importance(self, task: str) -> torch.Tensor:
        """The diagonal of the empirical Fisher matrix, scaled to a mean of 1."""
        weights = [layer.base_layer.weight.requires_grad_() for layer in self.layers]
        total = torch.zeros(())
        for exercise in self.course["importance"][task]:
            gradients = torch.autograd.grad(self.loss(self.batch([exercise])), weights)
            total = total + torch.cat([gradient.flatten() for gradient in gradients]) ** 2
        for weight in weights:
            weight.requires_grad_(False)
        return total / total.mean()

    def mean_vectors(self, task: str) -> list[torch.Tensor]:
        """The base's, for the task's images, instructions and answers."""
        exercises = self.course["similarity"][task]

        def state(text: str) -> torch.Tensor:
            return self.model.model.text_model(torch.tensor([self.tokens(f" {text}")])).last_hidden_state[0].mean(0)

        with torch.no_grad(), self.lora.disable_adapter():
            texts = [[state(one["turns"][0][side]) for one in exercises] for side in ("question", "answer")]
        image = self.features[[exercise["scene"] for exercise in exercises]].mean((0, 1))
        return [image, *(torch.stack(states).mean(0) for states in texts)]

    def tune(self, batches: list[Batch], rate: float, penalty: Callable[[], torch.Tensor] | None) -> list[float]:
        optimizer = torch.optim.Adam(self.factors, rate, betas=(0.9, 0.99), fused=True)
        # transformers' schedule gives its first step a rate of zero, so that one is passed over.
        schedule = hf.get_linear_schedule_with_warmup(optimizer, math.ceil(len(batches) / 10), len(batches) + 1)
        losses = []
        optimizer.step()
        for batch in batches:
            schedule.step()
            loss = self.loss(batch) + (penalty() if penalty else 0)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.factors, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.item())
        return losses

    def branch_and_merge(self, batches: list[Batch], rate: float) -> list[float]:
        losses, steps = [], len(batches) // 4
        for first in (0, 2 * steps):
            start, ends = self.state(), []
            for offset in (first, first + steps):
                self.restore(start)
                losses += self.tune(batches[offset : offset + steps], rate, None)
                ends.append(self.state())
            self.restore([(one + other) / 2 for one, other in zip(*ends, strict=True)])
        return losses

    def penalty(self, run: Json, stage: Json, importances: dict[str, torch.Tensor]) -> Callable[[], torch.Tensor]:
        importances |= {old: self.importance(old) for old in stage["older"] if old not in importances}
        stiffness, holders = torch.stack([importances[old] for old in stage["older"]]).max(0)
        if run["method"] == "similarity":
            stiffness *= (
                1 - similarities([self.mean_vectors(name) for name in (*stage["older"], stage["task"])])[holders]
            )
        before = self.update().detach()
        return lambda: run["strength"] * (stiffness * (self.update() - before) ** 2).mean()

    def train(self, run: Json) -> Json:
        """Each step's loss, and the seconds of each stage's steps. Tokenizing and the importances are not timed."""
        importances: dict[str, torch.Tensor] = {}
        losses, seconds = [], []
        for number, stage in enumerate(run["stages"]):
            if number == 0 or run["method"] == "expansion":
                self.restart(run["noise"])
            is_held = run["method"] in ("regularised", "similarity") and stage["older"]
            penalty = self.penalty(run, stage, importances) if is_held else None
            batches = [self.batch(exercises) for exercises in stage["batches"]]
            started = time.perf_counter()
            is_merged = run["method"] == "merge"
            losses += (
                self.branch_and_merge(batches, run["rate"]) if is_merged else self.tune(batches, run["rate"], penalty)
            )
            seconds.append(time.perf_counter() - started)
        return {"losses": losses, "seconds": seconds}


def similarities(present: list[list[torch.Tensor]]) -> torch.Tensor:
    """Of the last task to each earlier one. A cosine counts by its standing among the pairs, if there are several."""
    product = torch.ones(len(present) - 1)
    for vectors in zip(*present, strict=True):
        own = torch.cosine_similarity(torch.stack(vectors[:-1]), vectors[-1][None])
        pairs = torch.stack([torch.cosine_similarity(a, b, 0) for a, b in combinations(vectors, 2)])
        product *= own if len(pairs) == 1 else torch.sigmoid((own - pairs.mean()) / pairs.std())
    return product
