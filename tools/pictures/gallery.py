"""The training scenes, as examples.ts writes them from the playground's world."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import torch

SCRIPT = Path(__file__).with_name("examples.ts")


@dataclass
class Gallery:
    # The cells in a row of the grid.
    side: int
    cell_pixels: int
    # Of all tasks, for the tokenizer.
    texts: list[str]
    # How many values each label has.
    classes: list[int]
    # By scene and cell.
    labels: list[list[list[int]]]
    # For each scene, prompts with their answers.
    turns: list[list[list[str]]]
    pixels: torch.Tensor

    @staticmethod
    def drawn(count: int) -> "Gallery":
        command = ["node", "--import", "tsx", str(SCRIPT), str(count)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=SCRIPT.parent) as script:
            assert script.stdout
            line, pixels = script.stdout.readline(), bytearray()
            while part := script.stdout.read(2**20):
                pixels += part
        if script.returncode:
            raise SystemExit(f"{SCRIPT} failed. It needs the checkout's packages, which `npm run setup` installs.")
        fields = json.loads(line)
        edge = fields["side"] * fields["cell_pixels"]
        return Gallery(**fields, pixels=torch.frombuffer(pixels, dtype=torch.uint8).view(count, edge, edge, 3))

    def vectors(self, model: torch.nn.Module, chosen: torch.Tensor) -> torch.Tensor:
        """What the decoder is shown of each chosen scene."""
        features = model.model.vision_model(self.pixels[chosen].permute(0, 3, 1, 2) / 127.5 - 1).last_hidden_state
        return model.model.connector(features)
