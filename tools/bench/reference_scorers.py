"""The benchmark's peers for scoring: `reference_scorers.py textvqa|caption ANNOTATIONS PREDICTIONS` prints the score.

Needs Java, and `pip install --no-deps lmms-eval pycocoevalcap`.
"""

import json
import runpy
import sys
from importlib.metadata import distribution
from pathlib import Path
from statistics import mean
from typing import Any

Rows = list[dict[str, Any]]


def textvqa(annotations: dict[str, Rows], predictions: Rows) -> float:
    # By its path, since importing the package would load PyTorch.
    source = distribution("lmms_eval").locate_file("lmms_eval/tasks/_task_utils/vqa_eval_metric.py")
    clean = runpy.run_path(str(source))["EvalAIAnswerProcessor"]()
    references = {row["question_id"]: row["answers"] for row in annotations["data"]}
    scores = []
    for prediction in predictions:
        given = clean(prediction["answer"])
        agrees = [clean(answer) == given for answer in references[prediction["question_id"]]]
        scores.append(mean(min(1, (sum(agrees) - own) / 3) for own in agrees))
    return 100 * float(mean(scores))


def caption(annotations: Rows, predictions: Rows) -> float:
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

    references = {row["image_id"]: [{"caption": text} for text in row["captions"]] for row in annotations}
    given = {row["image_id"]: [row] for row in predictions}
    return 100 * float(Cider().compute_score(*map(PTBTokenizer().tokenize, (references, given)))[0])


if __name__ == "__main__":
    files = [json.loads(Path(path).read_text()) for path in sys.argv[2:]]
    print(textvqa(*files) if sys.argv[1] == "textvqa" else caption(*files))
