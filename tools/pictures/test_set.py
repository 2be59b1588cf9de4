"""The lesson's items. Their scenes are drawn apart from the training scenes, and none equals one of those."""

import json
from pathlib import Path
from random import Random

from .scenes import GROUNDS, Scene, draw, random_scene
from .texts import TASKS, caption

# CIDEr weighs words by the references of all 200, though only a sample is captioned.
SCENES_A_PLACE = 200
CAPTIONED = 40
QUESTIONS = 100
REFERENCES = 5

Json = dict[str, object]


def content_of(scene: Scene) -> frozenset[object]:
    return frozenset(scene.things)


def write_scenes(folder: Path, training: list[Scene], random: Random) -> dict[str, Scene]:
    seen = {content_of(scene) for scene in training}
    scenes = {}
    (folder / "scenes").mkdir()
    for number in range(SCENES_A_PLACE):
        for place in GROUNDS:
            while content_of(scene := random_scene(place, random)) in seen:
                pass
            name = f"scenes/{place}-{number:03}.png"
            draw(scene, random).quantize(64).save(folder / name, optimize=True)
            scenes[name] = scene
    return scenes


def write_tasks(folder: Path, training: list[Scene], random: Random) -> list[Json]:
    """Returns the study's tasks."""
    scenes = write_scenes(folder, training, random)
    tasks = []
    for name, task in TASKS.items():
        own = [(image, scene) for image, scene in scenes.items() if scene.place in task.places]
        rows: list[Json]
        if task.turn is caption:
            kind: Json = {"benchmark": "caption", "limit": CAPTIONED, "maxTokens": 20}
            rows = [{"image": i, "caption": [caption(s, random)[1] for _ in range(REFERENCES)]} for i, s in own]
        else:
            kind = {"benchmark": "question_answer", "maxTokens": 4}
            turns = [(image, *task.turn(scene, random)) for image, scene in own[:QUESTIONS]]
            rows = [{"image": image, "question": question, "answer": answer} for image, question, answer in turns]
        file = f"{name.replace(' ', '-')}.jsonl"
        (folder / file).write_text("".join(json.dumps(row) + "\n" for row in rows))
        tasks.append({"name": name, **kind, "data": f"ebbline:pictures/{file}"})
    return tasks
