"""Writes a small Hub of model-written rows, and the requests and scores that the harness's own tasks make of them."""

import json
import random
import shutil
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import lm_eval
import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset, DatasetDict
from lm_eval.api.task import ConfigurableTask
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks._yaml_loader import load_yaml
from transformers import AutoTokenizer

from fixture_files import FIXTURES, Json
from reference import benchmark_rows as rows
from reference.benchmark_rows import RowMaker

HUB = FIXTURES / "datasets"
TASKS = Path(lm_eval.__file__).parent / "tasks"
SHOTS = 2
ITEMS = 4
# Past the size at which Python's `sample` changes its method.
POOL = 24

HEADLINE_FILTERS = {"gsm8k": "strict-match", "mgsm_direct_de": "flexible-extract", "triviaqa": "remove_whitespace"}
TEMPLATES = {
    "chat": "{{ bos_token }}{% for m in messages %}{% if loop.first and m.role != 'system' %}<system>Be brief.\n"
    "{% endif %}\n<{{ m['role'] }}>{{ m.content }}{{ eos_token }}\n{% endfor %}"
    "{% if add_generation_prompt %}<assistant>\n{% endif %}",
    "chat without system": "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
    "{% for m in messages %}[{{ m.role }}] {{ m.content | trim }}\n{% endfor %}[model]",
}
OUTPUTS = [
    *["", " 18", "#### 18", "so\n#### 18.", "#### 18.0", "####18", "#### 17\n#### 18", "#### 18 and 5", "$18."],
    *["#### 2125", "#### 2,125", "#### 2.125", "Es sind 2.125 Steine.", "Общо 2 125", "#### -3", "3", "1,5 Euro"],
    *[" ICE", "ice ", "  ice", "the ice", " warm-steam", " Warm steam!", " a cats paw", " ЛЕД", " лед ", " „лед“"],
]


@dataclass
class Case:
    benchmark: str
    language: str
    make_row: RowMaker
    files: list[str]
    """The harness's task files."""
    path: str
    """Of a split in the repository."""
    changes: Json = field(default_factory=dict)
    """What the Bulgarian fork, which is not on PyPI, sets otherwise."""


def bulgarian(case: Case, repository: str, split: str, shot_split: str | None = None, **changes: object) -> Case:
    text = load_yaml(TASKS / case.files[0])["doc_to_text"]
    if isinstance(text, str):
        changes["doc_to_text"] = text.replace("Question:", "Въпрос:").replace("Answer:", "Отговор:")
    source = {"dataset_path": f"INSAIT-Institute/{repository}-bgeval", "dataset_name": None}
    splits = {"test_split": split, "fewshot_split": shot_split or split, "training_split": None}
    changes = {**source, **splits, "validation_split": None, **changes}
    return Case(case.benchmark, "bg", case.make_row, case.files, "data/{split}-{shard}.parquet", changes)


def exams(language: str, words: str, splits: Json) -> Case:
    """Upstream has no such task. It is ARC's, on other columns."""
    changes = {
        "dataset_path": "mhardalov/exams",
        "dataset_name": "multilingual",
        "doc_to_text": words.replace("_", "{{question.stem}}"),
        "doc_to_choice": "{{question.choices.text}}",
        "doc_to_target": "{{question.choices.label.index(answerKey)}}",
        **splits,
    }
    return Case("exams", language, rows.exams, ["arc/arc_easy.yaml"], "{config}/{split}-{shard}.parquet", changes)


def cases() -> list[Case]:
    by_config, lone, lines = "{config}/{split}-{shard}.parquet", "data/{split}-{shard}.parquet", "data/{config}"
    okapi = lines + "/{split}.jsonl"
    easy = Case("arc_easy", "en", rows.arc, ["arc/arc_easy.yaml"], by_config)
    challenge = Case("arc_challenge", "en", rows.arc, ["arc/arc_challenge.yaml"], by_config)
    hellaswag = Case("hellaswag", "en", rows.hellaswag, ["hellaswag/hellaswag.yaml"], lone)
    winogrande = Case("winogrande", "en", rows.winogrande, ["winogrande/default.yaml"], by_config)
    subjects = [f"mmlu/default/mmlu_{subject}.yaml" for subject in rows.SUBJECTS]
    mmlu = Case("mmlu", "en", rows.mmlu, subjects, "all/{split}-{shard}.parquet")
    trivia = Case("triviaqa", "en", rows.triviaqa, ["triviaqa/default.yaml"], by_config)
    gsm8k = Case("gsm8k", "en", rows.gsm8k, ["gsm8k/gsm8k.yaml"], by_config)
    mathqa = Case("mathqa", "en", rows.mathqa, ["mathqa/mathqa.yaml"], lone)
    scripts = {"en": "eng_Latn", "de": "deu_Latn", "bg": "bul_Cyrl"}
    return [
        *[easy, challenge, hellaswag, winogrande, mmlu, trivia, gsm8k, mathqa],
        Case("arc_challenge", "de", rows.okapi, ["okapi/arc_multilingual/arc_de.yaml"], okapi),
        Case("hellaswag", "de", rows.hellaswag, ["okapi/hellaswag_multilingual/hellaswag_de.yaml"], okapi),
        Case("mmlu", "de", rows.okapi, ["okapi/mmlu_multilingual/m_mmlu_de.yaml"], okapi),
        Case("gsm8k", "de", rows.mgsm, ["mgsm/direct/mgsm_direct_de.yaml"], by_config),
        *[
            Case("belebele", code, rows.belebele, [f"belebele/belebele_{name}.yaml"], lines + ".jsonl")
            for code, name in scripts.items()
        ],
        *[Case("xnli", code, rows.xnli, [f"xnli/xnli_{code}.yaml"], by_config) for code in scripts],
        bulgarian(easy, "arc-easy", "test"),
        bulgarian(challenge, "arc-challenge", "test"),
        bulgarian(hellaswag, "hellaswag", "validation"),
        bulgarian(winogrande, "winogrande", "validation"),
        bulgarian(mmlu, "MMLU", "test", "dev"),
        bulgarian(mathqa, "mathqa", "test"),
        bulgarian(trivia, "triviaqa", "validation", generation_kwargs={"until": ["\n", ".", ",", "</s>"]}),
        bulgarian(gsm8k, "GSM8k", "test", generation_kwargs={"until": ["\n\n", "Въпрос:", "</s>"]}),
        exams("bg", "Въпрос: _\nОтговор:", {"test_split": None}),
        exams("de", "Question: _\nAnswer:", {"fewshot_split": "test"}),
    ]


def splits_of(case: Case, config: Json) -> dict[str, list[Json]]:
    """Rows for the splits that the harness reads, and for no other, so that a wrong name finds nothing."""
    scored = config.get("test_split") or config["validation_split"]
    pool = config.get("fewshot_split") or config.get("training_split") or scored
    numbers = {pool: range(ITEMS, ITEMS + POOL), scored: range(ITEMS)}
    return {split: [case.make_row(n, case.language, split) for n in ns] for split, ns in numbers.items()}


def write_split(case: Case, config: Json, split: str, content: list[Json]) -> None:
    if case.benchmark == "exams":
        content = [row for n, own in enumerate(content) for row in (rows.exams(n, "en", split), own)]
    half = len(content) // 2
    shards = [content[:half], content[half:]] if (case.benchmark, split) == ("gsm8k", "train") else [content]
    for index, shard in enumerate(shards):
        name = case.path.format(config=config.get("dataset_name"), split=split, shard=f"{index:05}-of-{len(shards):05}")
        path = HUB / config["dataset_path"] / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".jsonl":
            path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in shard), encoding="utf-8")
        else:
            codec = {"en": "snappy", "de": "gzip", "bg": "zstd"}[case.language]
            table = pa.Table.from_pylist(shard)
            pq.write_table(table, path, row_group_size=8, compression=codec, store_schema=False, write_statistics=False)


def built(config: Json, splits: dict[str, list[Json]], order: str, template: Any) -> Any:  # noqa: ANN401
    subject = next((name for name in rows.SUBJECTS if config["task"].endswith(name)), None)
    own = {name: [row for row in content if row.get("subject") == subject] for name, content in splits.items()}
    data = DatasetDict({name: Dataset.from_list(content) for name, content in own.items()})
    sampler = {} if order == "harness" else {"fewshot_config": {"sampler": "first_n"}}
    task = ConfigurableTask(config={**config, **sampler, "num_fewshot": SHOTS, "custom_dataset": lambda **_: data})
    task.set_fewshot_seed(1234)
    task.build_all_requests(
        apply_chat_template=template is not None, fewshot_as_multiturn=template is not None, chat_template=template
    )
    return task


def items_of(task: Any) -> list[Json]:  # noqa: ANN401
    """Each item's second arguments by context, and the choice that the harness counts as right."""
    items: dict[int, Json] = {}
    for instance in task.instances:
        context, second = instance.args
        item = items.setdefault(instance.doc_id, {"requests": {}})
        item["requests"].setdefault(context, []).extend(second["until"] if isinstance(second, dict) else [second])
        if instance.request_type == "loglikelihood":
            count = len(task.doc_to_choice(instance.doc))
            results = [(-float(choice != instance.idx), False) for choice in range(count)]
            if task.process_results(instance.doc, results)["acc"]:
                item["gold"] = instance.idx
    return list(items.values())


def right_outputs(task: Any, filter_name: str) -> list[list[str]]:  # noqa: ANN401
    right: list[list[str]] = [[] for _ in task.instances]
    for output in OUTPUTS:
        for instance in task.instances:
            instance.resps = [output]
        task.apply_filters()
        for index, instance in enumerate(task.instances):
            if task.process_results(instance.doc, [instance.filtered_resps[filter_name]])["exact_match"]:
                right[index].append(output)
    return right


def main() -> None:
    shutil.rmtree(HUB, ignore_errors=True)
    tokens = {"bos_token": "<s>", "eos_token": "</s>"}
    templates = {}
    for name, source in TEMPLATES.items():
        tokenizer = AutoTokenizer.from_pretrained(FIXTURES / "models/tied-bf16", chat_template=source, **tokens)
        templates[name] = partial(HFLM.apply_chat_template, SimpleNamespace(tokenizer=tokenizer, chat_template_args={}))

    tasks = []
    for case in cases():
        configs = [{**load_yaml(TASKS / file), **case.changes} for file in case.files]
        splits = splits_of(case, configs[0])
        for split, content in splits.items():
            write_split(case, configs[0], split, content)
        entry: Json = {"benchmark": case.benchmark, "language": case.language, "items": {}}
        # The fork's own draw for GSM8K is not upstream's.
        orders = ["first"] if (case.benchmark, case.language) == ("gsm8k", "bg") else ["first", "harness"]
        for way in [*orders, *(TEMPLATES if case.language == "en" else [])]:
            made = [built(config, splits, way, templates.get(way)) for config in configs]
            entry["items"][way] = [item for task in made for item in items_of(task)]
        entry["metrics"] = [metric["metric"] for metric in configs[0]["metric_list"]]
        if case.language != "bg" and "exact_match" in entry["metrics"]:
            entry["right"] = right_outputs(made[0], HEADLINE_FILTERS[configs[0]["task"]])
        tasks.append(entry)

    draws = []
    for size, count in [(1, 1), (10, 3), (21, 5), (22, 5), (85, 6), (86, 6), (128, 9), (277, 26), (392702, 6)]:
        generator = random.Random(1234)
        samples = [generator.sample(range(size), count) for _ in range(500)]
        draws.append({"size": size, "count": count, "first": samples[0], "last": samples[-1]})
    chat = {name: {"source": source, "specialTokens": tokens} for name, source in TEMPLATES.items()}
    expected = {"shots": SHOTS, "templates": chat, "outputs": OUTPUTS, "draws": draws, "tasks": tasks}
    (FIXTURES / "expected/benchmarks.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
