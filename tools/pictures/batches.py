"""Batches for the decoder. A row holds one image and several turns, each of which sees the image and itself alone."""

from dataclasses import dataclass
from functools import cached_property
from random import Random

import torch
import transformers as hf

from .gallery import Gallery

NO_LOSS = -100


@dataclass
class Course:
    """The training scenes as the decoder meets them. Pretraining leaves the tower alone, so each is encoded once."""

    processor: hf.Idefics3Processor
    gallery: Gallery
    vectors: torch.Tensor

    @staticmethod
    @torch.no_grad()  # type: ignore[untyped-decorator]
    def of(model: torch.nn.Module, processor: hf.Idefics3Processor, gallery: Gallery) -> "Course":
        parts = torch.arange(len(gallery.pixels)).split(256)
        return Course(processor, gallery, torch.cat([gallery.vectors(model, part) for part in parts]))

    @cached_property
    def opening(self) -> list[int]:
        border = "<fake_token_around_image>"
        return self.tokens(f"{border}<global-img>{'<image>' * self.gallery.side**2}{border}")

    def tokens(self, text: str) -> list[int]:
        return list(self.processor.tokenizer.backend_tokenizer.encode(text).ids)

    def row(self, scene: int, length: int, random: Random) -> list[tuple[int, int, int, int]]:
        """Each token with its position, its turn and the token that should follow it."""
        row = [(token, position, 0, NO_LOSS) for position, token in enumerate(self.opening)]
        turns = self.gallery.turns[scene]
        for turn, (question, answer) in enumerate(random.sample(turns, len(turns)), 1):
            prompt, reply = self.tokens(f" {question}\n"), self.tokens(f" {answer}")
            targets = [NO_LOSS] * (len(prompt) - 1) + reply + [self.processor.tokenizer.eos_token_id]
            if len(row) + len(targets) > length:
                break
            for offset, (token, target) in enumerate(zip(prompt + reply, targets, strict=True)):
                row.append((token, len(self.opening) + offset, turn, target))
        return row + [(0, 0, -1, NO_LOSS)] * (length - len(row))

    def loss(self, model: torch.nn.Module, scenes: list[int], length: int, random: Random) -> torch.Tensor:
        """The mean over answer tokens, with a row for each scene."""
        rows = torch.tensor([self.row(scene, length, random) for scene in scenes])
        tokens, positions, turns, targets = rows.unbind(2)
        is_seen = ((turns[:, :, None] == turns[:, None, :]) | (turns[:, None, :] == 0)).tril()
        images = self.vectors[scenes]
        is_image = (tokens == model.config.image_token_id)[..., None]
        states = model.model.text_model(
            inputs_embeds=model.get_input_embeddings()(tokens).masked_scatter(is_image, images),
            attention_mask=torch.where(is_seen, 0.0, -1e9)[:, None],
            position_ids=positions,
            use_cache=False,
        ).last_hidden_state
        is_scored = targets != NO_LOSS
        return torch.nn.functional.cross_entropy(model.lm_head(states[is_scored]), targets[is_scored])
