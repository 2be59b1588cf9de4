"""Trains the fine-tune "mild" with ten saves, and leaves only the checkpoints. Run it in tools/.

python -m bench.train_checkpoints FOLDER
"""

import sys
from dataclasses import replace
from pathlib import Path

from fine_tunes.runs import RUNS
from train_fine_tunes import train

folder = Path(sys.argv[1])
train(replace(RUNS["mild"], saves=10, settings={"eval_strategy": "no"}), folder)
# The final model repeats the last checkpoint, and an eval file would add tasks to the suite.
for file in folder.iterdir():
    if file.is_file():
        file.unlink()
