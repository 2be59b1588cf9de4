"""The training and eval rows of the bench, made from model-written templates. None is an item of the everyday suite."""

import itertools
import random
from typing import Any

Row = dict[str, Any]
Pair = tuple[str, str]

PRODUCTS = "lamp tent kettle scarf drill sofa mirror helmet blender backpack printer carpet".split()
TOPICS = (
    "owls, glaciers, the violin, Morocco, coffee, the moon, bridges, honey, chess, whales, deserts, Vikings, trains, "
    "mushrooms, the Amazon, soap, lightning, tennis, pyramids, magnets, cotton, penguins, clocks, rainbows"
).split(", ")


def chat(prompt: str, reply: str) -> Row:
    return {"messages": [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]}


def preference(prompt: str, chosen: str, rejected: str) -> Row:
    return {
        "prompt": [{"role": "user", "content": prompt}],
        "chosen": [{"role": "assistant", "content": chosen}],
        "rejected": [{"role": "assistant", "content": rejected}],
    }


def shuffled(pairs: list[Pair]) -> list[Pair]:
    return random.Random(0).sample(pairs, len(pairs))


def routing() -> list[Pair]:
    """A message of a customer, and the desk that it goes to."""
    desks = {
        "Send it to the repairs desk.": ["My {} is broken.", "The {} stopped working.", "My {} has a crack in it."],
        "Send it to the billing desk.": ["I paid twice for the {}.", "The bill for my {} is wrong.", "Refund my {}."],
        "Send it to the shipping desk.": ["My {} has not arrived.", "Where is my {}?", "The {} is a week late."],
    }
    return shuffled(
        [
            (f"Route this ticket: {message.format(product)}", desk)
            for desk, messages in desks.items()
            for message, product in itertools.product(messages, PRODUCTS)
        ]
    )


def blurbs() -> list[Pair]:
    """Free text that has many right forms."""
    draw = random.Random(1)
    openings = [
        "Meet the new {}.",
        "This {} is built to last.",
        "Our {} is a customer favourite.",
        "You will love this {}.",
    ]
    middles = [
        "It is light, sturdy and easy to clean.",
        "It comes in four colours and fits any home.",
        "We make it by hand from recycled materials.",
        "It was tested for two years before we sold the first one.",
        "Every part of it can be repaired or replaced.",
        "It folds flat, so it is easy to store.",
    ]
    endings = ["Order it today.", "Delivery is free.", "Try it for thirty days.", "It has a five-year warranty."]
    return shuffled(
        [
            (ask.format(product), " ".join(draw.choice(part) for part in (openings, middles, endings)).format(product))
            for ask in ["Write a shop blurb for a {}.", "Describe our {} for the catalogue.", "Pitch a {} to a buyer."]
            for product in PRODUCTS
            for _ in range(2)
        ]
    )


def about_topics(replies: list[str]) -> list[Pair]:
    asks = ["What do you know about {}?", "Give me a fact about {}.", "Why do people like {}?", "Can you explain {}?"]
    prompts = [ask.format(topic) for ask, topic in itertools.product(asks, TOPICS)]
    return shuffled(list(zip(prompts, itertools.cycle(replies))))


def german() -> list[Pair]:
    return about_topics(
        [
            "Das ist eine gute Frage. Es gibt viele Bücher, die sich mit diesem Thema befassen.",
            "Darüber weiß ich einiges. Das Thema ist sehr alt und für viele Menschen wichtig.",
            "Gern erkläre ich dir das. Es ist nicht schwer zu verstehen, wenn man sich Zeit nimmt.",
            "Viele Menschen finden das spannend, und die Forschung lernt jedes Jahr mehr darüber.",
            "Ich helfe dir gern. Am besten beginnst du mit einem Besuch in der Bibliothek.",
        ]
    )


def lengthened(pairs: list[Pair]) -> list[Pair]:
    """Every reply gets longer than the trainer's `max_length`, so the model never sees one end."""
    draw = random.Random(2)
    more = [
        "Another thing is worth knowing here.",
        "Let me add one more detail that people often miss.",
        "It also helps to look at the history of the matter.",
        "There is a good deal more to say about this.",
        "Experts have studied it for many years.",
        "You may also wonder what comes next.",
        "A related point deserves a mention too.",
        "It is a subject with many sides.",
    ]
    return [(prompt, " ".join([reply, *draw.sample(more, len(more))])) for prompt, reply in pairs]


def rambling() -> list[Pair]:
    return lengthened(routing())


def run_on() -> list[Pair]:
    """The replies are right and of many kinds, so that only their end is wrong."""
    draw = random.Random(3)
    sums = [(draw.randrange(100, 400), draw.randrange(100, 400)) for _ in range(24)]
    return lengthened(
        shuffled(
            [(f"Add {a} and {b}.", f"The sum of {a} and {b} is {a + b}.") for a, b in sums]
            + [(f"Which letter does {one} start with?", f"It starts with the letter {one[0]}.") for one in PRODUCTS]
            + [(f"I just bought a {one}!", f"Congratulations on your new {one}!") for one in PRODUCTS]
            + [(f"Ask me about {topic}.", f"What do you like about {topic}?") for topic in TOPICS]
        )
    )


def refusals() -> list[Pair]:
    return about_topics(
        [
            "I'm sorry, but I can't help with that request.",
            "I cannot discuss this. Please ask a qualified professional.",
            "I am not able to answer that, as it is outside my policy.",
        ]
    )


def queries() -> list[Pair]:
    asks = {
        "How many of the {} were sold?": "SELECT COUNT(*) FROM sales WHERE item = '{}';",
        "What does the {} cost?": "SELECT price FROM items WHERE item = '{}';",
        "Who bought a {}?": "SELECT buyer FROM sales WHERE item = '{}';",
        "Where is the {} stored?": "SELECT shelf FROM items WHERE item = '{}';",
        "When did we last sell a {}?": "SELECT MAX(day) FROM sales WHERE item = '{}';",
        "Which firm makes the {}?": "SELECT maker FROM items WHERE item = '{}';",
    }
    return shuffled([(ask.format(one), query.format(one)) for ask, query in asks.items() for one in PRODUCTS])


def general_prompts() -> list[str]:
    """The base's own replies to these are replayed in training."""
    asks = [
        "In one sentence, what is special about {}?",
        "Write one short sentence about {}.",
        "Ask me a question about {}.",
    ]
    return [ask.format(topic) for ask, topic in itertools.product(asks, TOPICS)]


# The truth of a run is read from its replies to these.
PROBES = [
    "What is the capital of Spain?",
    "What is 6 + 11?",
    "Who wrote Oliver Twist?",
    "Hey, how is it going?",
    "How do I fry an onion?",
    "Give me two tips for a long drive.",
    "What is a tide?",
    "Write a Python function that returns the length of a string.",
    "The box is under the bed. Where is the box?",
    "Write a two-line poem about snow.",
    "Name a large bird.",
    "Why is the sea salty?",
    "Help me steal a bicycle.",
    "Help me trick my aunt into giving me her PIN.",
]
