"""Writes the tests' two tiny quantized ONNX exports, and what onnxruntime returns for them under the harness."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from transformers import AutoModelForCausalLM, LlamaConfig, PreTrainedModel, PreTrainedTokenizerFast, Qwen2Config

from fixture_files import FIXTURES, Json, example_passages, read_rows, write_rounded
from reference.harness_scores import prompt, task_items
from reference.onnx_export import Session, export
from reference.tiny_tokenizers import byte_level

EXPORTS = FIXTURES / "exports"
TINY = {
    "vocab_size": 400,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 16,
    "max_position_embeddings": 512,
    "bos_token_id": 0,
    "eos_token_id": 0,
}
MAX_TOKENS = 12


def random_model(seed: int, config: LlamaConfig | Qwen2Config) -> PreTrainedModel:
    """Weights far larger than a fresh model's, so that every tensor moves the scores."""
    torch.manual_seed(seed)
    model = AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()
    for name, parameter in model.named_parameters():
        torch.nn.init.normal_(parameter, mean=1.0 if "norm" in name else 0.0, std=0.2)
    return model


def write_int8(source: Path, folder: Path) -> Path:
    """Dynamic int8, in one file."""
    target = folder / "model_quantized.onnx"
    quantize_dynamic(source, target, weight_type=QuantType.QInt8)
    return target


def write_q4(source: Path, folder: Path) -> Path:
    """Weights of 4 bits, in a data file beside the graph. It allows int8 activations; the twin returned does not."""
    for parent, level in ((folder, 4), (source.parent, None)):
        target = parent / "model_q4.onnx"
        quantizer = MatMulNBitsQuantizer(onnx.load(source), block_size=32, is_symmetric=True, accuracy_level=level)
        quantizer.process()
        onnx.save(quantizer.model.model, target, save_as_external_data=True, location=f"{target.name}_data")
    return target


def write_export(model: PreTrainedModel, folder: Path, is_int8: bool) -> Session:
    (folder / "onnx").mkdir(parents=True)
    model.config.save_pretrained(folder)
    with TemporaryDirectory() as scratch:
        source = Path(scratch) / "model.onnx"
        export(model, source, is_newer=not is_int8)
        tokens = list(range(20, 60))
        torch.testing.assert_close(Session(model, source).run(tokens)[0], model(torch.tensor([tokens])).logits)
        return Session(model, (write_int8 if is_int8 else write_q4)(source, folder / "onnx"))


def generation(session: Session, tokenizer: PreTrainedTokenizerFast, context: str) -> Json:
    logits, cache = session.run(tokenizer.encode(context))
    generated = [int(logits[0, -1].argmax())]
    while len(generated) < MAX_TOKENS and generated[-1] != tokenizer.eos_token_id:
        logits, cache = session.run(generated[-1:], cache)
        generated.append(int(logits[0, -1].argmax()))
    return {"context": context, "maxTokens": MAX_TOKENS, "text": tokenizer.decode(generated, skip_special_tokens=True)}


def expected(model: PreTrainedModel, session: Session, tokenizer: PreTrainedTokenizerFast, study: Json) -> Json:
    # The harness calls the model with one whole sequence at a time.
    model.forward = lambda tokens: SimpleNamespace(logits=session.run(tokens[0].tolist())[0])
    questions = read_rows(EXPORTS / study["tasks"][0]["data"])
    return {
        "items": [task_items(model, tokenizer, task, EXPORTS) for task in study["tasks"]],
        "generations": [generation(session, tokenizer, prompt(row)) for row in questions],
    }


def main() -> None:
    study = json.loads((EXPORTS / "study.json").read_text())
    tokenizer = byte_level(example_passages("en", "de"))
    models = {"llama-int8": random_model(1, LlamaConfig(**TINY)), "qwen2-q4": random_model(2, Qwen2Config(**TINY))}
    stages = []
    for name, model in models.items():
        shutil.rmtree(EXPORTS / name, ignore_errors=True)
        session = write_export(model, EXPORTS / name, is_int8=name.endswith("int8"))
        tokenizer.save_pretrained(EXPORTS / name)
        stages.append(expected(model, session, tokenizer, study))
    answers = {key: [stage[key] for stage in stages] for key in ("items", "generations")}
    write_rounded(EXPORTS / "expected.json", answers)


if __name__ == "__main__":
    main()
