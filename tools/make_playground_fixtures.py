"""Writes PyTorch's loss at every step of a short playground run of each method. The benchmark names longer runs."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from fixture_files import FIXTURES, ROOT, write_rounded
from reference.playground import Peer

# So few steps move the weights little, and need a stronger penalty for it to show.
QUERIES = [
    "method=sequential&order=captions,questions&steps=12",
    "method=replay&replay=25&order=spatial,sign-captions,reading&steps=4&seed=1",
    "method=regularised&strength=100000&order=questions,captions,spatial&steps=4",
    "method=similarity&strength=100000&order=questions,unanswerable,captions&steps=4",
    "method=expansion&base=joint&order=spatial,captions&steps=4&rate=0.02",
    "method=merge&order=captions,reading&steps=8",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", nargs="*", default=QUERIES)
    parser.add_argument("--timed", type=Path, help="writes to this file instead, with the seconds of each stage")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        subprocess.run(["npx", "tsx", "tools/playground-course.ts", name, *options.queries], cwd=ROOT, check=True)
        runs = json.loads((Path(name) / "course.json").read_text())["runs"]
        peers = {base: Peer(Path(name), base) for base in {run["base"] for run in runs}}
    trained = {run["query"]: peers[run["base"]].train(run) for run in runs}
    losses = {query: own["losses"] for query, own in trained.items()}
    write_rounded(options.timed or FIXTURES / "playground-losses.json", trained if options.timed else losses)


if __name__ == "__main__":
    main()
