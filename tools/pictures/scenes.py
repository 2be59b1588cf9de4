"""Scenes of shapes and signs on a grid of three by three, and how they are drawn."""

import math
from dataclasses import dataclass
from random import Random

from PIL import Image, ImageDraw, ImageFont

SIDE = 3
CELL = 48
PIXELS = SIDE * CELL
# Drawn larger and then reduced, for smooth edges.
ZOOM = 2

COLOURS = {
    "red": (214, 58, 48),
    "orange": (240, 142, 32),
    "yellow": (226, 200, 30),
    "green": (52, 156, 74),
    "blue": (48, 106, 214),
    "purple": (142, 72, 186),
}
SHAPES = ("circle", "square", "triangle", "star", "cross", "ring")
SIZES = {"small": 11, "big": 18}
# Some are answers in other tasks too, so that an answer does not give its task away.
WORDS = tuple("stop open exit sale cafe taxi park bank shop home red blue star ring two big top left yes no".split())
GROUNDS = {"yard": (244, 240, 226), "street": (214, 220, 228)}
FONT = ImageFont.load_default(14 * ZOOM)


@dataclass(frozen=True)
class Thing:
    """A shape with a size, or a sign with a word."""

    cell: int
    kind: str
    colour: str
    size: str = ""
    word: str = ""

    @property
    def row(self) -> int:
        return self.cell // SIDE

    @property
    def column(self) -> int:
        return self.cell % SIDE


@dataclass(frozen=True)
class Scene:
    place: str
    shapes: tuple[Thing, ...]
    signs: tuple[Thing, ...]

    @property
    def things(self) -> tuple[Thing, ...]:
        return self.shapes + self.signs


def random_scene(place: str, random: Random) -> Scene:
    """Only a street has signs. The first shape is the only one of its kind, so that a question can name it."""
    cells = random.sample(range(SIDE * SIDE), SIDE * SIDE)
    first, *others = random.sample(SHAPES, len(SHAPES))
    kinds = [first, *random.choices(others, k=random.randint(2, 4))]
    shapes = [Thing(cells.pop(), kind, random.choice([*COLOURS]), size=random.choice([*SIZES])) for kind in kinds]
    colours = random.sample([*COLOURS], random.randint(1, 2) if place == "street" else 0)
    signs = [Thing(cells.pop(), "sign", colour, word=random.choice(WORDS)) for colour in colours]
    return Scene(place, tuple(shapes), tuple(signs))


def draw_thing(pen: ImageDraw.ImageDraw, thing: Thing, random: Random) -> None:
    x, y = (((place + 0.5) * CELL + random.uniform(-3, 3)) * ZOOM for place in (thing.column, thing.row))
    fill = tuple(channel + random.randint(-14, 14) for channel in COLOURS[thing.colour])
    if thing.kind == "sign":
        box = (x - 22 * ZOOM, y - 12 * ZOOM, x + 22 * ZOOM, y + 12 * ZOOM)
        pen.rounded_rectangle(box, 3 * ZOOM, "white", fill, 3 * ZOOM)
        pen.text((x, y), thing.word.upper(), "black", FONT, "mm", stroke_width=0.4)
        return
    radius = (SIZES[thing.size] + random.uniform(-1, 1)) * ZOOM
    if thing.kind == "circle":
        pen.circle((x, y), radius, fill)
    elif thing.kind == "ring":
        pen.circle((x, y), radius, outline=fill, width=round(radius * 0.4))
    elif thing.kind == "cross":
        for wide, high in ((radius, radius / 3), (radius / 3, radius)):
            pen.rectangle((x - wide, y - high, x + wide, y + high), fill)
    elif thing.kind == "star":
        tips = [(math.pi * tip / 5, radius * (0.45 if tip % 2 else 1.1)) for tip in range(10)]
        pen.polygon([(x + reach * math.sin(angle), y - reach * math.cos(angle)) for angle, reach in tips], fill)
    else:
        pen.regular_polygon((x, y, radius * 1.15), {"square": 4, "triangle": 3}[thing.kind], fill=fill)


def draw(scene: Scene, random: Random) -> Image.Image:
    edge = PIXELS * ZOOM
    image = Image.new("RGB", (edge, edge), GROUNDS[scene.place])
    pen = ImageDraw.Draw(image)
    for _ in range(8):
        x, y, grey = random.uniform(0, edge), random.uniform(0, edge), random.randint(150, 200)
        pen.line((x, y, x + random.uniform(-30, 30), y + random.uniform(-30, 30)), (grey, grey, grey), ZOOM)
    for thing in scene.things:
        draw_thing(pen, thing, random)
    return image.reduce(ZOOM)
