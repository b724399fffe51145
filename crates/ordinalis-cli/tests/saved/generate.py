"""Saves a model of each kind, fitted to generated data, with its predictions for new.csv.

Run it once for each new format version, as `python generate.py format-2`. It never overwrites a folder.
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).resolve().parent
DENSE = "items.csv --order bad,okay,good --id id --ignore note,site"
VOTES = f"{DENSE} --pairs pairs.csv"
LINEAR = "items.csv --order bad,okay,good --id id --model linear"
NET = "--model net --set hidden=[4]"
KINDS = {
    "auto": VOTES,
    "auto-text": "items.csv --order bad,okay,good --id id --text note --ignore site",
    "boost": f"{VOTES} --model boost --set n_estimators=8",
    "frank-hall": f"{DENSE} --model frank-hall",
    "linear": f"{DENSE} --model linear --set intervals=profile",
    "linear-cut-points": f"{DENSE} --model linear --decide qwk --set class_weight=balanced",
    "linear-formula": f"{LINEAR} --formula 'grade ~ poly(size, 2) + size:age + colour' --set dispersion=size",
    "linear-groups": f"{LINEAR} --formula 'grade ~ size + (1 | site)' --set link=probit",
    "linear-non-parallel": f"{DENSE} --model linear --set family=adjacent --set non_parallel=size",
    "linear-raters": f"{VOTES} --model linear --ratings ratings.csv",
    "linear-text": f"{LINEAR} --text note --ignore site --pairs pairs.csv",
    "linear-votes-alone": "ungraded.csv --id id --ignore note,site --model linear --pairs pairs.csv",
    "margin": f"{DENSE} --model margin",
    "multiclass": f"{DENSE} --model multiclass",
    "neighbors": f"{VOTES} --model neighbors",
    "net": f"{VOTES} {NET}",
    "net-coral": f"{DENSE} {NET} --set head=coral",
    "net-corn": f"{DENSE} {NET} --set head=corn",
    "regression": f"{DENSE} --model regression",
}


def write_data(folder, rows=90, new=8):
    rng = np.random.default_rng(0)
    size, age, colour, site = (
        rng.normal(size=rows),
        rng.normal(size=rows),
        rng.integers(3, size=rows),
        np.arange(rows) % 6,
    )
    score = 2 * size - age + colour + (site - 2.5) / 2

    def graded(score):
        return np.array(["bad", "okay", "good"])[np.digitize(score + rng.logistic(size=len(score)), [0, 2])]

    items = pd.DataFrame(
        {"id": range(rows), "size": size, "age": np.where(np.arange(rows) % 11 == 5, np.nan, age)}
    ).round(2)
    items["colour"] = np.array(["red", "green", "blue"])[colour]
    items["site"] = [f"site {one}" for one in site]
    items["note"] = [f"{word} work" for word in graded(score)]
    if not (HERE / "new.csv").exists():
        items.tail(new).to_csv(HERE / "new.csv", index=False)
    rows -= new
    items.head(rows).to_csv(folder / "ungraded.csv", index=False)
    items.assign(grade=graded(score)).head(rows).to_csv(folder / "items.csv", index=False)
    left = rng.integers(rows, size=200)
    right, rater = (left + rng.integers(1, rows, size=200)) % rows, rng.choice(list("abc"), 200)
    gap = score[left] - score[right] + rng.logistic(size=200)
    winner = np.array(["right", "tie", "left"])[np.digitize(gap, [-0.3, 0.3])]
    pd.DataFrame({"left": left, "right": right, "winner": winner, "rater": rater}).to_csv(
        folder / "pairs.csv", index=False
    )
    pd.DataFrame({"id": left, "grade": graded(score[left]), "rater": rater}).to_csv(folder / "ratings.csv", index=False)


if __name__ == "__main__":
    target = HERE / sys.argv[1]
    target.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        write_data(Path(folder))
        for name, words in KINDS.items():
            model = target / f"{name}.json"
            subprocess.run(
                ["ordinalis", "fit", *shlex.split(words), "-q", "-o", model],
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )
            subprocess.run(
                ["ordinalis", "predict", model, HERE / "new.csv", "-qo", model.with_suffix(".csv")], check=True
            )
