"""What can be asked about a scene. A fact has an answer, and the words that fill the blanks of its phrasings."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from .scenes import COLOURS, SHAPES, SIDE, WORDS, Scene, Thing

NUMBERS = ("zero", "one", "two", "three", "four", "five")
STEPS = {"left of": (0, -1), "right of": (0, 1), "above": (-1, 0), "below": (1, 0)}


@dataclass(frozen=True)
class Fact:
    answer: str
    blanks: dict[str, str]


Finder = Callable[[Scene, Random], Iterator[Fact]]


def alone(scene: Scene) -> list[Thing]:
    """The shapes that their kind alone picks out."""
    return [thing for thing in scene.shapes if sum(other.kind == thing.kind for other in scene.shapes) == 1]


def absent(scene: Scene) -> list[str]:
    return [kind for kind in SHAPES if all(thing.kind != kind for thing in scene.shapes)]


def colours(scene: Scene, _: Random) -> Iterator[Fact]:
    return (Fact(thing.colour, {"shape": thing.kind}) for thing in alone(scene))


def sizes(scene: Scene, _: Random) -> Iterator[Fact]:
    return (Fact(thing.size, {"shape": thing.kind}) for thing in alone(scene))


def shapes(scene: Scene, _: Random) -> Iterator[Fact]:
    for thing in scene.shapes:
        if sum(other.colour == thing.colour for other in scene.things) == 1:
            yield Fact(thing.kind, {"colour": thing.colour})


def counts(scene: Scene, random: Random) -> Iterator[Fact]:
    for colour in [random.choice([*COLOURS]), *(thing.colour for thing in scene.shapes)]:
        yield Fact(NUMBERS[sum(thing.colour == colour for thing in scene.shapes)], {"colour": colour})


def presence(scene: Scene, random: Random) -> Iterator[Fact]:
    yield Fact("yes", {"shape": random.choice(scene.shapes).kind})
    yield Fact("no", {"shape": random.choice(absent(scene))})


def words(scene: Scene, _: Random) -> Iterator[Fact]:
    return (Fact(sign.word, {"colour": sign.colour}) for sign in scene.signs)


def sign_colours(scene: Scene, _: Random) -> Iterator[Fact]:
    if len({sign.word for sign in scene.signs}) == len(scene.signs):
        yield from (Fact(sign.colour, {"word": sign.word}) for sign in scene.signs)


def word_presence(scene: Scene, random: Random) -> Iterator[Fact]:
    for sign in scene.signs:
        yield Fact("yes", {"word": sign.word})
        yield Fact("no", {"word": random.choice([w for w in WORDS if all(w != other.word for other in scene.signs)])})


def neighbours(scene: Scene) -> Iterator[tuple[Thing, dict[str, str]]]:
    for thing in alone(scene):
        for side, (down, across) in STEPS.items():
            for other in scene.things:
                if (other.row, other.column) == (thing.row + down, thing.column + across):
                    yield other, {"side": side, "shape": thing.kind}


def neighbour_kinds(scene: Scene, _: Random) -> Iterator[Fact]:
    return (Fact(other.kind, blanks) for other, blanks in neighbours(scene))


def neighbour_colours(scene: Scene, _: Random) -> Iterator[Fact]:
    return (Fact(other.colour, blanks) for other, blanks in neighbours(scene))


def rows(scene: Scene, _: Random) -> Iterator[Fact]:
    return (Fact(("top", "middle", "bottom")[thing.row], {"shape": thing.kind}) for thing in alone(scene))


def columns(scene: Scene, _: Random) -> Iterator[Fact]:
    return (Fact(("left", "middle", "right")[thing.cell % SIDE], {"shape": thing.kind}) for thing in alone(scene))


def absent_shapes(scene: Scene, _: Random) -> Iterator[Fact]:
    return (Fact("unanswerable", {"shape": kind}) for kind in absent(scene))


def absent_signs(scene: Scene, _: Random) -> Iterator[Fact]:
    there = {sign.colour for sign in scene.signs}
    return (Fact("unanswerable", {"colour": colour}) for colour in COLOURS if colour not in there)
