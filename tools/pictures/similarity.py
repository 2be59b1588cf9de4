"""Task similarity on the training data, by the formula that Ebbline reports it with."""

from itertools import combinations
from random import Random

import torch

from .batches import Course
from .texts import Task

EXAMPLES = 200


@torch.no_grad()  # type: ignore[untyped-decorator]
def mean_vectors(base: torch.nn.Module, course: Course, task: Task, random: Random) -> list[torch.Tensor]:
    """Of the task's images, instructions and answers."""

    def state(text: str) -> torch.Tensor:
        return base.model.text_model(torch.tensor([course.tokens(text)])).last_hidden_state[0].mean(0)

    scenes = [course.pick(task, random) for _ in range(EXAMPLES)]
    turns = [task.turn(course.gallery.scenes[scene], random) for scene in scenes]
    texts = (torch.stack([state(text) for text in side]).mean(0) for side in zip(*turns, strict=True))
    return [course.tower_means[scenes].mean(0), *texts]


def similarity(new: str, old: str, present: dict[str, list[torch.Tensor]]) -> float:
    """Each cosine counts by its standing among all pairs of the tasks so far."""
    product = 1.0
    for kind in range(3):
        own = torch.cosine_similarity(present[new][kind], present[old][kind], 0)
        cosines = torch.stack(
            [torch.cosine_similarity(a[kind], b[kind], 0) for a, b in combinations(present.values(), 2)]
        )
        product *= float(own if len(cosines) == 1 else torch.sigmoid((own - cosines.mean()) / cosines.std()))
    return product
