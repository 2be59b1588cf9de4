"""Writes a tiny random Idefics3 with two adapters, a tiny LLaVA as an ONNX export, and what PyTorch answers."""

import copy
import json
import shutil

import torch
import transformers as hf
from peft import LoraConfig, get_peft_model

from fixture_files import FIXTURES, Json, read_rows
from make_image_fixtures import seen
from reference.onnx_export import export
from reference.quantization import PRECISIONS, quantized_beside
from reference.tiny_tokenizers import byte_level

OUT = FIXTURES / "vision"
MAX_TOKENS = 6
ROWS = [
    ("plain.jpg", "What is on the left?"),
    ("plain.jpg", "How many are there?"),
    ("transparent.png", "What is on the left?"),
    ("lossy.webp", "Is it red?"),
]
TEMPLATE = (
    "{% for message in messages %}{{ message.role }}:{% for part in message.content %}"
    "{{ '<image>' if part.type == 'image' else part.text }}{% endfor %}\n{% endfor %}assistant:"
)
SIZES = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
TOWER = {**SIZES, "image_size": 16, "patch_size": 4}
ADAPTERS = {"decoder-lora": r".*text_model.*(q|v|down)_proj", "full-lora": r".*(q_proj|fc1|modality_projection\.proj)"}


def tokenizer_with_images() -> hf.PreTrainedTokenizerFast:
    tokenizer = byte_level([question for _, question in ROWS] * 2)
    places = [f"<row_{row}_col_{column}>" for row in range(1, 7) for column in range(1, 7)]
    marks = ["<image>", "<fake_token_around_image>", "<global-img>", "<end_of_utterance>", *places]
    tokenizer.add_special_tokens({"additional_special_tokens": marks})
    return tokenizer


def decoder_config(tokenizer: hf.PreTrainedTokenizerFast) -> Json:
    tokens = {"vocab_size": len(tokenizer), "eos_token_id": 0, "bos_token_id": 0, "pad_token_id": None}
    return {"model_type": "llama", **SIZES, **tokens, "num_key_value_heads": 1, "max_position_embeddings": 256}


def scattered(model: torch.nn.Module, seed: int) -> torch.nn.Module:
    """Weights far larger than a fresh model's, so that every tensor moves the answers."""
    torch.manual_seed(seed)
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            torch.nn.init.normal_(parameter, mean=float(parameter.dim() == 1 and name.endswith("weight")), std=0.3)
            parameter.data = parameter.data.bfloat16().float()
    return model.eval()


def inputs_of(processor: hf.ProcessorMixin, row: Json, **options: bool) -> Json:
    turn = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": row["question"]}]}]
    text = processor.apply_chat_template(turn, add_generation_prompt=True)
    return dict(processor(text=text, images=[seen(OUT / row["image"])], return_tensors="pt", **options))


def answers(model: torch.nn.Module, processor: hf.ProcessorMixin, **options: bool) -> list[str]:
    texts = []
    for row in read_rows(OUT / "questions.jsonl"):
        inputs = inputs_of(processor, row, **options)
        output = model.generate(**inputs, max_new_tokens=MAX_TOKENS, do_sample=False)
        texts.append(processor.decode(output[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True).strip())
    return texts


def mean_vectors(model: torch.nn.Module, processor: hf.ProcessorMixin) -> Json:
    row = read_rows(OUT / "questions.jsonl")[0]
    pixels = inputs_of(processor, row, do_image_splitting=False)["pixel_values"][0]
    tokens = processor.tokenizer(row["question"], return_tensors="pt")["input_ids"]
    states = {"image": model.model.vision_model(pixels), "text": model.model.text_model(tokens)}
    return {kind: [round(x, 5) for x in own.last_hidden_state[0].mean(0).tolist()] for kind, own in states.items()}


def write_idefics3() -> Json:
    tokenizer = tokenizer_with_images()
    images = hf.Idefics3ImageProcessorPil(size={"longest_edge": 40}, max_image_size={"longest_edge": 16})
    processor = hf.Idefics3Processor(images, tokenizer, image_seq_len=4, chat_template=TEMPLATE)
    ids = {"image_token_id": tokenizer.convert_tokens_to_ids("<image>"), "pad_token_id": 0}
    config = hf.Idefics3Config(vision_config=TOWER, text_config=decoder_config(tokenizer), scale_factor=2, **ids)
    base = scattered(hf.Idefics3ForConditionalGeneration(config), 0)
    copy.deepcopy(base).bfloat16().save_pretrained(OUT / "idefics3")
    processor.save_pretrained(OUT / "idefics3")
    stages = {"base": base}
    for seed, (name, modules) in enumerate(ADAPTERS.items(), start=1):
        tuned = scattered(
            get_peft_model(copy.deepcopy(base), LoraConfig(r=2, lora_alpha=2, target_modules=modules)), seed
        )
        tuned.save_pretrained(OUT / name)
        (OUT / name / "README.md").unlink()
        stages[name] = tuned.merge_and_unload()
    texts = {
        f"{precision} {'split' if split else 'whole'}": [
            answers(quantized_beside(model, base, precision), processor, do_image_splitting=split)
            for model in stages.values()
        ]
        for precision in PRECISIONS
        for split in (False, True)
    }
    return {"texts": texts, "vectors": mean_vectors(base, processor)}


class Tower(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.model.multi_modal_projector(self.model.vision_tower(pixels).last_hidden_state[:, 1:])


def write_llava() -> list[str]:
    tokenizer = tokenizer_with_images()
    images = hf.CLIPImageProcessorPil(size={"shortest_edge": 16}, crop_size={"height": 16, "width": 16})
    features = {"vision_feature_select_strategy": "default"}
    processor = hf.LlavaProcessor(
        images, tokenizer, patch_size=4, num_additional_image_tokens=1, chat_template=TEMPLATE, **features
    )
    config = hf.LlavaConfig(
        vision_config={"model_type": "clip_vision_model", **TOWER},
        text_config=decoder_config(tokenizer),
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
        vision_feature_layer=-1,
        attn_implementation="eager",
        **features,
    )
    model = scattered(hf.LlavaForConditionalGeneration(config), 3)
    folder = OUT / "llava-export"
    (folder / "onnx").mkdir(parents=True)
    config.save_pretrained(folder)
    processor.save_pretrained(folder)
    decoder = hf.LlamaForCausalLM(config.text_config)
    decoder.model, decoder.lm_head = model.model.language_model, model.lm_head
    export(decoder, folder / "onnx/decoder_model_merged.onnx", is_newer=False, takes_vectors=True)
    for name, part, example, given, returned in (
        ("embed_tokens", model.get_input_embeddings(), torch.tensor([[1, 2]]), "input_ids", "inputs_embeds"),
        ("vision_encoder", Tower(model.model).eval(), torch.ones(1, 3, 16, 16), "pixel_values", "image_features"),
    ):
        axes = {given: {1: "length"}} if given == "input_ids" else None
        names = {"input_names": [given], "output_names": [returned], "dynamic_axes": axes}
        torch.onnx.export(part, (example,), folder / f"onnx/{name}.onnx", **names, opset_version=18, dynamo=False)
    return answers(model, processor)


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    rows = [{"image": f"../images/{image}", "question": question, "answer": "two"} for image, question in ROWS]
    (OUT / "questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    expected = {"maxTokens": MAX_TOKENS, **write_idefics3(), "llava": write_llava()}
    (OUT / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
