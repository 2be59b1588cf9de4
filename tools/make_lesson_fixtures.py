"""Writes what PyTorch and PEFT give for every stage of the lessons, with weights quantized as in the lessons."""

import copy
import hashlib
import json
import math
import sys
from collections import defaultdict
from collections.abc import Iterator

import torch
import transformers as hf
from peft import PeftModel
from PIL import Image

from fixture_files import FIXTURES, ROOT, Json
from lesson_files import LESSONS
from reference.merges import slerp_of
from reference.quantization import quantized_beside

OUT = FIXTURES / "lessons"
# In nats between the two likeliest tokens. Float32 noise is a hundredth of it.
NEAR_TIE = 1e-3
CAPTION_PROMPT = "Provide a one-sentence caption for the provided image."


def read(path: str) -> Json:
    return dict(json.loads((LESSONS / path).read_text()))


def stages_of(lesson: str, base: torch.nn.Module) -> Iterator[torch.nn.Module]:
    # Each stage's model, and the base or merge that its adapters run beside.
    built: dict[str, tuple[torch.nn.Module, torch.nn.Module]] = {}
    last = basis = base
    for stage in read(f"{lesson}/study.json")["stages"]:
        last, basis = (base, base) if "model" in stage else built.get(stage.get("after"), (last, basis))
        if "merge" in stage:
            last = basis = slerp_of(*(built[part][0] for part in stage["merge"]["of"]))
        for adapter in stage.get("adapters", []):
            folder = LESSONS / adapter.removeprefix("ebbline:")
            last = PeftModel.from_pretrained(copy.deepcopy(last), folder).merge_and_unload()
        built[stage["name"]] = last, basis
        yield quantized_beside(last, basis, "q8")


def greedy(model: torch.nn.Module, inputs: list[Json], max_tokens: int) -> list[tuple[list[int], bool]]:
    """Each answer, and whether it met a near tie. Prompts of one length go together, so that nothing is padded."""
    by_length = defaultdict(list)
    answers: dict[int, tuple[list[int], bool]] = {}
    for index, own in enumerate(inputs):
        by_length[own["input_ids"].shape[1]].append(index)
    for length, indices in by_length.items():
        batch = {key: torch.cat([inputs[index][key] for index in indices]) for key in inputs[0]}
        output = model.generate(**batch, max_new_tokens=max_tokens, output_logits=True, return_dict_in_generate=True)
        best, second = torch.stack(output.logits, 1).topk(2).values.unbind(2)
        tokens = output.sequences[:, length:]
        is_end = (tokens == model.config.text_config.eos_token_id).int()
        is_close = (best - second < NEAR_TIE) & (is_end.cumsum(1) - is_end == 0)
        answers.update(zip(indices, zip(tokens.tolist(), is_close.any(1).tolist(), strict=True), strict=True))
    return [answers[index] for index in range(len(inputs))]


def pictures() -> list[Json]:
    """By stage: the near ties, and a hash of all other answers. The recording says only which items were sampled."""
    folder = LESSONS / "pictures"
    processor = hf.AutoProcessor.from_pretrained(folder / "base", backend="pil")
    base = hf.Idefics3ForConditionalGeneration.from_pretrained(folder / "base", dtype=torch.float32)

    def inputs_of(item: Json) -> Json:
        content = [{"type": "image"}, {"type": "text", "text": item.get("question", CAPTION_PROMPT)}]
        text = processor.apply_chat_template([{"role": "user", "content": content}])
        return dict(
            processor(text=text, images=[Image.open(folder / item["image"]).convert("RGB")], return_tensors="pt")
        )

    tasks = [[inputs_of(item) for item in task["items"]] for task in read("pictures/recording.json")["tasks"]]
    limits = [task["maxTokens"] for task in read("pictures/study.json")["tasks"]]
    stages = []
    for model in stages_of("pictures", base):
        answers = [answer for task in zip(tasks, limits, strict=True) for answer in greedy(model, *task)]
        texts = [processor.decode(tokens, skip_special_tokens=True).strip() for tokens, tie in answers if not tie]
        ties = [index for index, (_, tie) in enumerate(answers) if tie]
        stages.append({"nearTies": ties, "sha256": hashlib.sha256("\n".join(texts).encode()).hexdigest()})
    return stages


def languages() -> list[float]:
    """By stage: the pooled perplexity of the English passages."""
    name, revision = read("languages/study.json")["stages"][0]["model"].split("@")
    tokenizer = hf.AutoTokenizer.from_pretrained(name, revision=revision)
    base = hf.AutoModelForCausalLM.from_pretrained(name, revision=revision, dtype=torch.float32)
    passages = json.loads((ROOT / "src/data/passages/passages.json").read_text())["passages"]
    texts = [torch.tensor([[tokenizer.eos_token_id, *tokenizer(passage["en"])["input_ids"]]]) for passage in passages]
    counts = [text.shape[1] - 1 for text in texts]
    perplexities = []
    for model in stages_of("languages", base):
        loss = sum(model(text, labels=text).loss.item() * count for text, count in zip(texts, counts, strict=True))
        perplexities.append(round(math.exp(loss / sum(counts)), 5))
    return perplexities


def main() -> None:
    torch.set_grad_enabled(False)
    OUT.mkdir(exist_ok=True)
    for make in (pictures, languages):
        if make.__name__ in sys.argv[1:] or not sys.argv[1:]:
            (OUT / f"{make.__name__}.json").write_text(json.dumps(make()) + "\n")


if __name__ == "__main__":
    main()
