"""Writes a tiny random LLaVA and four Qwens that see, each with a LoRA on all its parts, and what PyTorch answers."""

import copy
import json
import shutil
from collections.abc import Callable
from unittest.mock import patch

import numpy as np
import torch
import transformers as hf
from peft import LoraConfig, get_peft_model
from PIL import Image

from fixture_files import FIXTURES, Json, read_rows
from make_vision_fixtures import MAX_TOKENS, inputs_of, scattered
from reference.quantization import quantized_beside
from reference.tiny_tokenizers import byte_level

OUT = FIXTURES / "towers"
ROWS = [
    ("plain.jpg", "What is on the left?"),
    ("plain.jpg", "How many are there?"),
    ("turned-6.jpg", "What is on the left?"),
    ("transparent.png", "Is it red?"),
    ("lossy.webp", "Is it red?"),
]
CONTEXT, CONTINUATION = "What is on the left?", " How many are there?"
TEMPLATE = (
    "{% for message in messages %}{{ message.role }}:{% for part in message.content %}"
    "{{ 'MARK' if part.type == 'image' else part.text }}{% endfor %}\n{% endfor %}assistant:"
)
MARKS = ["<image>", "<|image_pad|>", "<|video_pad|>", "<|vision_start|>", "<|vision_end|>"]
LAYERS = r"[qv]_proj|down_proj|qkv|fc1|linear_1|linear_fc2|mlp\.2|patch_embed\.proj|patch_embedding"
SHAPES = [(640, 480), (333, 500), (336, 336), (70, 98), (42, 126), (17, 9), (1500, 1100), (900, 5)]

Family = tuple[torch.nn.Module, hf.ProcessorMixin]


def new_tokenizer() -> hf.PreTrainedTokenizerFast:
    tokenizer = byte_level([question for _, question in ROWS] * 2)
    tokenizer.add_special_tokens({"additional_special_tokens": MARKS})
    return tokenizer


def decoder_config(tokenizer: hf.PreTrainedTokenizerFast) -> Json:
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "max_position_embeddings": 256}
    tokens = {"vocab_size": len(tokenizer), "eos_token_id": 0, "bos_token_id": 0, "pad_token_id": None}
    return {**sizes, **tokens, "num_attention_heads": 2, "num_key_value_heads": 1}


def llava() -> Family:
    tokenizer = new_tokenizer()
    images = hf.CLIPImageProcessorPil(size={"shortest_edge": 16}, crop_size={"height": 16, "width": 16})
    counting = {"patch_size": 4, "num_additional_image_tokens": 1, "vision_feature_select_strategy": "default"}
    processor = hf.LlavaProcessor(images, tokenizer, chat_template=TEMPLATE.replace("MARK", "<image>"), **counting)
    tower = {"hidden_size": 16, "intermediate_size": 20, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = hf.LlavaConfig(
        vision_config={"model_type": "clip_vision_model", **tower, "image_size": 16, "patch_size": 4},
        text_config={"model_type": "llama", **decoder_config(tokenizer)},
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
    )
    return hf.LlavaForConditionalGeneration(config), processor


def qwen(name: str, tower: Json, **text: object) -> Family:
    tokenizer = new_tokenizer()
    images = hf.Qwen2VLImageProcessorPil(size={"shortest_edge": 700, "longest_edge": 1400}, patch_size=4)
    template = TEMPLATE.replace("MARK", "<|vision_start|><|image_pad|><|vision_end|>")
    # The class insists on a video processor, which needs torchvision and is never used here.
    kind = getattr(hf, f"{name}Processor", hf.Qwen3VLProcessor)
    with patch.object(kind, "check_argument_for_proper_class"):
        processor = kind(images, tokenizer, None, chat_template=template)
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [3, 2, 3]}
    names = ["image_token_id", "video_token_id", "vision_start_token_id", "vision_end_token_id"]
    config = getattr(hf, f"{name}Config")(
        vision_config={"depth": 3, "num_heads": 2, "patch_size": 4, **tower},
        text_config={**decoder_config(tokenizer), "rope_parameters": rope, **text},
        tie_word_embeddings=True,
        **dict(zip(names, tokenizer.convert_tokens_to_ids(MARKS[1:]), strict=True)),
    )
    return getattr(hf, f"{name}ForConditionalGeneration")(config), processor


LATER = {"hidden_size": 16, "intermediate_size": 20, "out_hidden_size": 32}
RECURRENT = {
    "layer_types": ["linear_attention", "full_attention"],
    "head_dim": 32,
    "partial_rotary_factor": 0.5,
    "linear_num_key_heads": 1,
    "linear_num_value_heads": 2,
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
}
FAMILIES: dict[str, Callable[[], Family]] = {
    "llava": llava,
    "qwen2_vl": lambda: qwen("Qwen2VL", {"embed_dim": 16, "hidden_size": 32, "mlp_ratio": 2}),
    "qwen2_5_vl": lambda: qwen("Qwen2_5_VL", {**LATER, "window_size": 24, "fullatt_block_indexes": [1]}),
    "qwen3_vl": lambda: qwen(
        "Qwen3VL", {**LATER, "num_position_embeddings": 25, "deepstack_visual_indexes": [0, 1]}, head_dim=16
    ),
    "qwen3_5": lambda: qwen("Qwen3_5", {**LATER, "num_position_embeddings": 25}, **RECURRENT),
}


def rounded(values: torch.Tensor) -> list[float]:
    return [round(value, 5) for value in values.tolist()]


def answer(model: torch.nn.Module, processor: hf.ProcessorMixin, row: Json) -> Json:
    inputs = inputs_of(processor, row)
    options = {"do_sample": False, "output_logits": True, "return_dict_in_generate": True}
    output = model.generate(**inputs, max_new_tokens=MAX_TOKENS, **options)
    tokens = output.sequences[0, inputs["input_ids"].shape[1] :]
    log_probs = torch.cat(output.logits).log_softmax(-1)[range(len(tokens)), tokens]
    text = processor.decode(tokens, skip_special_tokens=True).strip()
    return {"text": text, "tokens": tokens.tolist(), "logProbs": rounded(log_probs)}


def outputs(model: torch.nn.Module, processor: hf.ProcessorMixin) -> Json:
    rows = read_rows(OUT / "questions.jsonl")
    answers = [answer(model, processor, row) for row in rows]
    inputs = inputs_of(processor, rows[0])
    if "image_grid_thw" in inputs:
        features = model.model.visual(inputs["pixel_values"], inputs["image_grid_thw"]).last_hidden_state
    else:
        features = model.model.vision_tower(inputs["pixel_values"], output_hidden_states=True).hidden_states[-2][0]
    tokens = processor.tokenizer(CONTEXT + CONTINUATION, return_tensors="pt")["input_ids"]
    log_probs = model(input_ids=tokens).logits[0].log_softmax(-1)[range(tokens.shape[1] - 1), tokens[0, 1:]]
    first = len(processor.tokenizer(CONTEXT)["input_ids"]) - 1
    text = {"context": CONTEXT, "continuation": CONTINUATION, "logProbs": rounded(log_probs[first:])}
    return {"answers": answers, "vector": rounded(features.mean(0)), "text": text}


def write_family(name: str, seed: int) -> Json:
    fresh, processor = FAMILIES[name]()
    base = scattered(fresh, seed)
    copy.deepcopy(base).bfloat16().save_pretrained(OUT / name)
    for part in (processor.image_processor, processor.tokenizer):
        part.save_pretrained(OUT / name)
    (OUT / name / "chat_template.jinja").write_text(processor.chat_template)
    lora = LoraConfig(r=2, lora_alpha=1, target_modules=rf".*\.({LAYERS})")
    tuned = scattered(get_peft_model(copy.deepcopy(base), lora), seed + 10)
    tuned.save_pretrained(OUT / f"{name}-lora")
    (OUT / f"{name}-lora/README.md").unlink()
    merged = tuned.merge_and_unload()
    with torch.no_grad():
        stages = {"base f32": base, "tuned f32": merged, "tuned q8": quantized_beside(merged, base, "q8")}
        return {stage: outputs(model, processor) for stage, model in stages.items()}


def pattern(width: int, height: int) -> Image.Image:
    values = np.arange(3 * width * height, dtype=np.int64)
    return Image.fromarray((values * values % 251).astype(np.uint8).reshape(height, width, 3))


def processed(images: hf.BaseImageProcessor, width: int, height: int) -> Json:
    """A weighted sum of the patches' values, which any moved pixel changes."""
    output = images(pattern(width, height), return_tensors="pt")
    patches = output["pixel_values"]
    if "image_grid_thw" not in output:
        patches = torch.nn.functional.unfold(patches, 14, stride=14)[0].T
    values = patches.flatten().double()
    weights = torch.arange(len(values)) % 97 - 48
    return {"width": width, "height": height, "length": len(values), "sum": round(float(values @ weights.double()), 2)}


def processor_cases() -> list[Json]:
    """The processors have the published models' sizes."""
    square = {"size": {"shortest_edge": 336}, "crop_size": {"height": 336, "width": 336}}
    third = {"patch_size": 16, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    cases = [
        ("llava", hf.CLIPImageProcessorPil(**square), SHAPES[:6]),
        ("llava", hf.LlavaImageProcessorPil(**square, do_pad=True), SHAPES[:6]),
        ("qwen2_5_vl", hf.Qwen2VLImageProcessorPil(), SHAPES),
        (
            "qwen3_vl",
            hf.Qwen2VLImageProcessorPil(size={"shortest_edge": 2**16, "longest_edge": 2**24}, **third),
            SHAPES,
        ),
    ]
    return [
        {
            "type": name,
            "saved": json.loads(images.to_json_string()),
            "images": [processed(images, *own) for own in shapes],
        }
        for name, images, shapes in cases
    ]


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    rows = [{"image": f"../images/{image}", "question": question, "answer": "two"} for image, question in ROWS]
    (OUT / "questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    families = {name: write_family(name, seed) for seed, name in enumerate(FAMILIES)}
    (OUT / "expected.json").write_text(json.dumps({"families": families, "processors": processor_cases()}) + "\n")


if __name__ == "__main__":
    main()
