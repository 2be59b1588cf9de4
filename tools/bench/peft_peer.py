"""The peer for a checkup: transformers with PEFT answers Ebbline's requests, for a base and each of its adapters.

    python peft_peer.py THREADS WORK.json

The base is loaded once. Each adapter is merged into it, which is quicker than running it beside the base.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

Json = dict[str, Any]


class Peer:
    def __init__(self, name: str, batch: int) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()
        self.base = {key: tensor.clone() for key, tensor in self.model.state_dict().items()}
        self.batch = batch

    def switch_to(self, adapter: str) -> None:
        self.model.load_state_dict(self.base)
        self.model = PeftModel.from_pretrained(self.model, adapter).merge_and_unload()

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def padded(self, rows: list[list[int]]) -> Json:
        return dict(self.tokenizer.pad({"input_ids": rows}, return_tensors="pt"))

    def replies(self, requests: list[Json]) -> list[str]:
        """A batch runs until its last reply ends, so requests are sorted by their limit, and then by their length."""
        prompts = [self.encode(request["context"]) for request in requests]
        limits = [request["maxTokens"] for request in requests]
        order = sorted(range(len(requests)), key=lambda at: (-limits[at], -len(prompts[at])))
        texts = [""] * len(requests)
        for first in range(0, len(order), self.batch):
            group = order[first : first + self.batch]
            inputs = self.padded([prompts[at] for at in group])
            output = self.model.generate(**inputs, max_new_tokens=limits[group[0]], do_sample=False, use_cache=True)
            for at, row in zip(group, output[:, inputs["input_ids"].shape[1] :], strict=True):
                texts[at] = self.tokenizer.decode(row[: limits[at]], skip_special_tokens=True)
        return texts

    def likelihoods(self, pairs: list[tuple[str, str]]) -> list[float]:
        """Of each reply after its prompt. The head runs only where there are replies."""
        sums = []
        for first in range(0, len(pairs), self.batch):
            group = pairs[first : first + self.batch]
            rows = [self.encode(prompt + reply) for prompt, reply in group]
            lengths = [len(row) - len(self.encode(prompt)) for row, (prompt, _) in zip(rows, group, strict=True)]
            inputs, kept = self.padded(rows), max(lengths)
            positions = (inputs["attention_mask"].cumsum(1) - 1).clamp(min=0)
            logits = self.model(**inputs, position_ids=positions, logits_to_keep=kept + 1, use_cache=False).logits
            own = logits[:, :-1].log_softmax(-1).gather(2, inputs["input_ids"][:, -kept:, None])
            sums += [row[kept - length :].sum().item() for row, length in zip(own, lengths, strict=True)]
        return sums


def main(threads: int, work: Json) -> None:
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    requests = work["requests"]
    if any(request["stops"] for request in requests):
        raise ValueError("A chat model's replies end at its EOS token, but a request has stop strings.")
    peer = Peer(work["model"], work["batch"])
    replies, drift, seconds = [], [], []
    for adapter in [None, *work["adapters"]]:
        started = time.perf_counter()
        if adapter:
            peer.switch_to(adapter)
        replies.append(peer.replies(requests))
        drift.append(peer.likelihoods([(own["context"], replies[0][requests.index(own)]) for own in work["drift"]]))
        seconds.append(time.perf_counter() - started)
    print(json.dumps({"replies": replies, "drift": drift, "seconds": seconds}))


if __name__ == "__main__":
    main(int(sys.argv[1]), json.loads(Path(sys.argv[2]).read_text()))
