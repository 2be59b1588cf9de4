"""Draws small images in every format that is read, and writes the hashes of what PIL makes of them."""

import hashlib
import json
import random
import shutil
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps
from transformers.image_transforms import convert_to_rgb

from fixture_files import FIXTURES

OUT = FIXTURES / "images"
ORIENTATION = 0x0112
SIZES = [(7, 5), (64, 30), (45, 90), (131, 17)]


def scene(seed: int, size: tuple[int, int] = (45, 30)) -> Image.Image:
    draw = random.Random(seed)
    image = Image.new("RGBA", size, (*(draw.randrange(256) for _ in range(3)), 255))
    for _ in range(9):
        left, top = (draw.randrange(side) for side in size)
        box = (left - 9, top - 6, left + draw.randrange(12), top + draw.randrange(12))
        ImageDraw.Draw(image).ellipse(box, fill=tuple(draw.randrange(256) for _ in range(4)))
    return image


def turned(orientation: int) -> Image.Exif:
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    return exif


def seen(path: Path) -> Image.Image:
    """As transformers loads and converts an image."""
    return Image.fromarray(convert_to_rgb(ImageOps.exif_transpose(Image.open(path)), return_numpy=True))


def stamp(image: Image.Image) -> list[int | str]:
    return [*image.size, hashlib.sha256(image.tobytes()).hexdigest()[:12]]


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    opaque = scene(0).convert("RGB")
    opaque.save(OUT / "plain.jpg")
    opaque.save(OUT / "progressive.jpg", progressive=True, subsampling=0)
    opaque.convert("L").save(OUT / "grey.jpg")
    opaque.convert("L").save(OUT / "grey.png")
    opaque.convert("P").save(OUT / "palette.png", transparency=0)
    scene(1, (24, 70)).save(OUT / "transparent.png")
    scene(2).convert("LA").save(OUT / "grey-transparent.png")
    scene(3, (20, 20)).convert("RGB").save(OUT / "lossy.webp")
    scene(4).save(OUT / "transparent.webp", lossless=True)
    for orientation in range(2, 9):
        opaque.save(OUT / f"turned-{orientation}.{('jpg', 'png', 'webp')[orientation % 3]}", exif=turned(orientation))
    decoded = {path.name: stamp(seen(path)) for path in sorted(OUT.iterdir())}
    plain = seen(OUT / "plain.jpg")
    resized = [[resample, *stamp(plain.resize(size, resample))] for resample in range(4) for size in SIZES]
    opaque.convert("CMYK").save(OUT / "refused-cmyk.jpg")
    opaque.save(OUT / "refused.gif")
    (OUT / "expected.json").write_text(json.dumps({"decoded": decoded, "resized": resized}) + "\n")


if __name__ == "__main__":
    main()
