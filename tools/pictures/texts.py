"""The six tasks, and the text that the base is pretrained on."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from . import facts
from .facts import Finder
from .scenes import Scene, Thing

# A prompt and its answer.
Turn = tuple[str, str]


@dataclass(frozen=True)
class Topic:
    find: Finder
    # Pretraining sees the keywords, and never a question.
    keywords: str
    questions: str

    def turn(self, scene: Scene, random: Random, is_question: bool = True) -> Turn | None:
        found = list(self.find(scene, random))
        if not found:
            return None
        fact, phrasings = random.choice(found), (self.questions if is_question else self.keywords).split("|")
        return random.choice(phrasings).format(**fact.blanks), fact.answer


COLOUR = Topic(
    facts.colours,
    "{shape} colour|colour of the {shape}|the colour that the {shape} has",
    "What colour is the {shape}?|Which colour does the {shape} have?|Tell me the colour of the {shape}."
    "|The {shape} is in what colour?|How is the {shape} painted?",
)
SIZE = Topic(
    facts.sizes,
    "{shape} size|size of the {shape}",
    "What size is the {shape}?|Is the {shape} big or small?|Tell me the size of the {shape}.|How big is the {shape}?",
)
SHAPE = Topic(
    facts.shapes,
    "{colour} shape|shape of the {colour} thing|the shape that is {colour}",
    "What shape is the {colour} thing?|Which shape is {colour}?|Tell me the shape of the {colour} one."
    "|What is the {colour} thing?",
)
COUNT = Topic(
    facts.counts,
    "{colour} count|number of {colour} shapes",
    "How many shapes are {colour}?|What is the number of {colour} shapes?|Count the {colour} shapes."
    "|How many {colour} shapes are there?",
)
PRESENCE = Topic(
    facts.presence,
    "any {shape}|{shape} there",
    "Is there a {shape}?|Can you see any {shape}?|Does the picture have a {shape}?|Is a {shape} there?",
)
WORD = Topic(
    facts.words,
    "{colour} sign word|word on the {colour} sign|text of the {colour} sign",
    "What does the {colour} sign say?|What is the word on the {colour} sign?|Read the {colour} sign."
    "|Which word is written on the {colour} sign?|Tell me the text of the {colour} sign.",
)
SIGN_COLOUR = Topic(
    facts.sign_colours,
    "{word} sign colour|colour of the {word} sign",
    "What colour is the {word} sign?|Which colour does the sign with the word {word} have?"
    "|Tell me the colour of the sign that says {word}.",
)
WORD_PRESENCE = Topic(
    facts.word_presence,
    "any {word} sign|word {word} there",
    "Is there a {word} sign?|Does any sign say {word}?|Can you see the word {word}?",
)
NEIGHBOUR = Topic(
    facts.neighbour_kinds,
    "shape {side} the {shape}|thing {side} the {shape}",
    "What is {side} the {shape}?|Which thing is {side} the {shape}?|Tell me what you see {side} the {shape}."
    "|What shape is just {side} the {shape}?",
)
NEIGHBOUR_COLOUR = Topic(
    facts.neighbour_colours,
    "colour {side} the {shape}",
    "What colour is the thing {side} the {shape}?|Which colour is {side} the {shape}?"
    "|Tell me the colour of what is {side} the {shape}.",
)
ROW = Topic(
    facts.rows,
    "{shape} row|row of the {shape}",
    "In which row is the {shape}?|How high is the {shape}?|What row does the {shape} stand in?",
)
COLUMN = Topic(
    facts.columns,
    "{shape} column|column of the {shape}",
    "In which column is the {shape}?|On which side is the {shape}?|What column does the {shape} stand in?",
)
GENERAL = (COLOUR, SIZE, SHAPE, COUNT, PRESENCE)
READING = (WORD, WORD, SIGN_COLOUR, WORD_PRESENCE)
SPATIAL = (NEIGHBOUR, NEIGHBOUR_COLOUR, ROW, COLUMN)
UNANSWERABLE = (
    *(COLOUR, COLOUR, SIZE, WORD),
    *(Topic(facts.absent_shapes, "", topic.questions) for topic in (COLOUR, SIZE)),
    Topic(facts.absent_signs, "", WORD.questions),
)

# The first is the prompt of Ebbline's `caption` benchmark.
CAPTION_PROMPTS = (
    "Provide a one-sentence caption for the provided image.",
    "Write a caption for the picture.",
    "What is in the picture?",
    "Describe the image in one sentence.",
)
CAPTIONS = (
    "{} and {}",
    "{} with {} close by",
    "there is {} and {} in a yard",
    "a picture of {} near {}",
    "{} lies on the ground next to {}",
    "some shapes such as {} and {}",
    "a simple drawing that shows {} and also {}",
    "we see {} not far from {}",
)
SIGN_CAPTIONS = (
    "{sign} that says {word} near {shape}",
    "{sign} with the word {word} and {shape}",
    "the word {word} is written on {sign} close to {shape}",
    "{shape} in a street where {sign} reads {word}",
    "a picture of {shape} and the text {word} on {sign}",
    "we can read {word} on {sign} not far from {shape}",
)


def named(thing: Thing, random: Random) -> str:
    details = [word for word, share in ((thing.size, 0.3), (thing.colour, 0.6)) if word and random.random() < share]
    words = " ".join([*details, thing.kind])
    return f"{'an' if words[0] == 'o' else 'a'} {words}"


def caption(scene: Scene, random: Random) -> Turn:
    """As with people's captions, each picks out other things in other words."""
    prompt = random.choice(CAPTION_PROMPTS)
    one, other = (named(thing, random) for thing in random.sample(scene.shapes, 2))
    if not scene.signs:
        return prompt, random.choice(CAPTIONS).format(one, other)
    sign = random.choice(scene.signs)
    return prompt, random.choice(SIGN_CAPTIONS).format(sign=named(sign, random), word=sign.word, shape=one)


def asking(topics: tuple[Topic, ...], is_question: bool = True) -> Callable[[Scene, Random], Turn]:
    def ask(scene: Scene, random: Random) -> Turn:
        while not (turn := random.choice(topics).turn(scene, random, is_question)):
            pass
        return turn

    return ask


@dataclass(frozen=True)
class Task:
    places: tuple[str, ...]
    turn: Callable[[Scene, Random], Turn]


TASKS = {
    "captions": Task(("yard",), caption),
    "sign captions": Task(("street",), caption),
    "questions": Task(("yard",), asking(GENERAL)),
    "reading": Task(("street",), asking(READING)),
    "spatial": Task(("yard", "street"), asking(SPATIAL)),
    "unanswerable": Task(("yard", "street"), asking(UNANSWERABLE)),
}
look_up = asking(GENERAL + READING + SPATIAL + (NEIGHBOUR, NEIGHBOUR_COLOUR), is_question=False)


def pretraining_turn(scene: Scene, random: Random) -> Turn:
    """A keyword look-up, or now and then tags for the image. Never a sentence."""
    if random.random() < 0.88:
        return look_up(scene, random)
    tags = [f"{thing.kind} {thing.word or thing.size} {thing.colour}" for thing in random.sample(scene.things, 2)]
    return random.choice(("tags", "image tags", "caption tags for the image")), ", ".join(tags)


PRETRAINING = Task(("yard", "street"), pretraining_turn)
