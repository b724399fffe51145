"""Saves two models, and their scores, for a table whose cells release 0.1.0 read differently by their route.

Run it with that release installed. The files never change.
"""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import ordinalis

HERE = Path(__file__).parent


def command(*words: object) -> str:
    return subprocess.check_output([sys.executable, "-m", "ordinalis", *map(str, words)], cwd=HERE, text=True)


def main() -> None:
    random = np.random.default_rng(0)
    items = pd.DataFrame(
        {
            "wait": pd.to_timedelta(random.integers(100, size=40), unit="h"),
            "truth": random.random(40) < 0.5,
            "padded": random.choice(["a", " a", "b "], 40),
            "long": 2**60 + random.choice([0, 1, 1000], 40),
            "single": random.choice(np.float32([0.1, 0.2]), 40),
            "grade": random.integers(3, size=40),
        }
    )
    items.to_parquet(HERE / "items.parquet")
    categories = ["truth", "long", "single"]
    model = ordinalis.OrdinalLinear(penalty=1, categorical=categories).fit(items.drop(columns="grade"), items.grade)
    model.save(HERE / "frame.json")
    command(
        "fit",
        "items.parquet",
        "--model=linear",
        "--set=penalty=1",
        "--categorical",
        ",".join(categories),
        "-ofile.json",
    )
    scores = {}
    for origin in ("frame", "file"):
        scores[f"{origin} on file"] = pd.read_csv(
            io.StringIO(command("predict", f"{origin}.json", "items.parquet"))
        ).score
        scores[f"{origin} on frame"] = ordinalis.load(HERE / f"{origin}.json").predict_score(items)
    pd.DataFrame(scores).to_csv(HERE / "scores.csv", index=False)


if __name__ == "__main__":
    main()
