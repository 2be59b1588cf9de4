"""The peer for perplexity: llama.cpp scores every token of each window, at the best of its settings.

    python llama_cpp_peer.py THREADS MODEL.gguf WINDOWS.json

Its own programs do less: llama-perplexity computes the head for half of a window, and llama-bench for one token.
"""

import itertools
import json
import math
import sys
import time
from pathlib import Path

import llama_cpp
import numpy as np
import torch

SETTINGS = {"flash_attn_type": (1, 0), "n_ubatch": (512, 256, 128), "cache": ("F16", "F32")}
TRIAL_WINDOWS = 2
# The log-softmax takes this many rows at a time, which then stay in the processor's cache.
ROWS = 16

Setting = dict[str, int | str]


def score(model: object, setting: Setting, windows: list[list[int]], threads: int) -> tuple[list[float], float]:
    """The seconds of each window, and the mean loss. A window's first token is not scored."""
    length = len(windows[0]) - 1
    params = llama_cpp.llama_context_default_params()
    params.n_ctx = params.n_batch = length
    params.n_threads = params.n_threads_batch = threads
    params.flash_attn_type, params.n_ubatch = setting["flash_attn_type"], setting["n_ubatch"]
    params.type_k = params.type_v = getattr(llama_cpp, f"GGML_TYPE_{setting['cache']}")
    context = llama_cpp.llama_init_from_model(model, params)
    vocabulary = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))
    batch = llama_cpp.llama_batch_init(length, 0, 1)
    batch.n_tokens = length
    for at in range(length):
        batch.pos[at], batch.n_seq_id[at], batch.seq_id[at][0], batch.logits[at] = at, 1, 0, True

    laps, loss = [], 0.0
    for tokens in windows:
        started = time.perf_counter()
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(context), False)
        for at in range(length):
            batch.token[at] = tokens[at]
        if llama_cpp.llama_decode(context, batch) != 0:
            raise RuntimeError("llama_decode failed")
        logits = torch.from_numpy(np.ctypeslib.as_array(llama_cpp.llama_get_logits(context), (length, vocabulary)))
        for rows, wanted in zip(logits.split(ROWS), torch.tensor(tokens[1:]).split(ROWS), strict=True):
            loss += torch.nn.functional.cross_entropy(rows, wanted, reduction="sum").item()
        laps.append(time.perf_counter() - started)
    llama_cpp.llama_batch_free(batch)
    llama_cpp.llama_free(context)
    return laps, loss / (length * len(windows))


def main(threads: int, path: str, windows: list[list[int]]) -> None:
    torch.set_num_threads(threads)
    llama_cpp.llama_backend_init()
    model = llama_cpp.llama_model_load_from_file(path.encode(), llama_cpp.llama_model_default_params())
    settings = [dict(zip(SETTINGS, values, strict=True)) for values in itertools.product(*SETTINGS.values())]
    times = [min(score(model, setting, windows[:TRIAL_WINDOWS], threads)[0]) for setting in settings]
    best = settings[times.index(min(times))]
    laps, loss = score(model, best, windows, threads)
    trials = [setting | {"seconds": round(own, 3)} for setting, own in zip(settings, times, strict=True)]
    print(json.dumps({"seconds": sum(laps), "perplexity": math.exp(loss), "setting": best, "trials": trials}))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], json.loads(Path(sys.argv[3]).read_text()))
