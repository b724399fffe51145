"""Uses the installed package and its command once each, on the example. It needs pandas."""

import subprocess
import sysconfig
import tempfile
from pathlib import Path

import pandas as pd

import ordinalis

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
GRADES = ["poor", "fair", "good", "excellent"]

test = pd.read_csv(EXAMPLES / "test.csv", index_col="id")
with tempfile.TemporaryDirectory() as folder:
    program, saved = Path(sysconfig.get_path("scripts"), "ordinalis"), Path(folder, "model.json")
    fit = ["fit", "phones.csv", "--order", ",".join(GRADES), "--pairs", "pairs.csv", "-o", saved]
    subprocess.run([program, *fit], cwd=EXAMPLES, check=True)
    predicted = ordinalis.load(saved).predict(test.drop(columns="grade"))
error = ordinalis.metrics.mae(test.grade, predicted, grades=GRADES)
guess = ordinalis.metrics.mae(test.grade, ["good"] * len(test), grades=GRADES)
assert error < 0.7 * guess, f"the mean error is {error}, and that of a constant guess {guess}"

board = ordinalis.rank(pd.read_csv(EXAMPLES / "pairs.csv"))
assert board.reliability > 0.5, board
print(f"mean error {error:.2f}, reliability {board.reliability:.2f}")
