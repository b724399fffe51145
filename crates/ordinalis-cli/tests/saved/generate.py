"""Saves a model of each kind, fitted to generated data, with some new items and its predictions for them.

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
PLAIN = "--order bad,okay,good --id id"
NET = "--model net --set hidden=[4]"
NO_ANSWER = -9
KINDS = {
    "auto": VOTES,
    "auto-by-cut": f"cuts.csv {PLAIN}",
    "auto-text-and-numbers": f"reviews.csv {PLAIN} --text note",
    "auto-text": "items.csv --order bad,okay,good --id id --text note --ignore site",
    "auto-vectors": f"pictures.jsonl {PLAIN}",
    "boost": f"{VOTES} --model boost --set n_estimators=8",
    "boost-judge": f"{DENSE} --model boost --set n_estimators=4 --rankings rankings.csv --judge judge.csv",
    "frank-hall": f"{DENSE} --model frank-hall",
    "linear": f"{DENSE} --model linear --set intervals=profile",
    "linear-continuous": "measured.csv --order continuous --formula 'grade ~ size + colour'",
    "linear-controls": f"{VOTES} --model linear --control length",
    "linear-crossed": f"{LINEAR} --formula 'grade ~ size + (1 + size | site) + (1 | colour)'",
    "linear-cut-points": f"{DENSE} --model linear --decide qwk --set class_weight=balanced",
    "linear-formula": f"{LINEAR} --formula 'grade ~ poly(size, 2) + size:age + colour' --set dispersion=size",
    "linear-groups": f"{LINEAR} --formula 'grade ~ size + (1 | site)' --set link=probit",
    "linear-judge": f"{VOTES} --model linear --judge judge.csv",
    "linear-missing-codes": f"coded.csv {PLAIN} --ignore note,site --model linear --missing-codes age={NO_ANSWER}",
    "linear-nested": f"{LINEAR} --formula 'grade ~ size + (1 | site/colour)'",
    "linear-non-parallel": f"{DENSE} --model linear --set family=adjacent --set non_parallel=size",
    "linear-ranges": f"items.csv {PLAIN} --ignore note --model linear --set ranges=true --split-by site",
    "linear-rankings": f"{DENSE} --model linear --rankings rankings.csv",
    "linear-raters": f"{VOTES} --model linear --ratings ratings.csv",
    "linear-strengths": f"{DENSE} --model linear --pairs strengths.csv",
    "linear-survey": f"survey.csv {PLAIN} --formula 'grade ~ size' --sampling-weight weight "
    "--set strata=colour --set cluster=site",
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
# What `predict` is asked for beside the grades. ../cli/saved.rs knows each option by a column that it adds.
ASKED = {
    "auto": "--coverage 0.8 --explain",
    "auto-by-cut": "--coverage 0.8",
    "auto-text-and-numbers": "--explain",
    "auto-vectors": "--explain",
    "linear-continuous": "--quantiles 0.1",
    "linear-crossed": "--intervals",
    "linear-ranges": "--coverage 0.8",
    "linear-survey": "--intervals",
}
RANDOM = np.random.default_rng(0)
GRADES = np.array(["bad", "okay", "good"])


def graded(score):
    return GRADES[np.digitize(score + RANDOM.logistic(size=len(score)), [0, 2])]


def draw_items(rows):
    """Some items, and their scores."""
    (size, age), colour, site = RANDOM.normal(size=(2, rows)), RANDOM.integers(3, size=rows), np.arange(rows) % 6
    score = (1 + site % 3) * size - age + colour + (site - 2.5) / 2
    items = pd.DataFrame({"id": range(rows), "size": size, "age": np.where(np.arange(rows) % 11 == 5, np.nan, age)})
    items["colour"] = np.array(["red", "green", "blue"])[colour]
    items["site"] = [f"site {one}" for one in site]
    items["note"] = [f"{word} work" for word in graded(score)]
    return items.round(2), score


def pictures(items):
    """Three places of a list for each item."""
    places = np.column_stack([items["size"], items.colour == "blue", np.cos(items.id)])
    return pd.DataFrame(places.round(2), index=items.index).add_prefix("picture_")


def judgements(score, count=200):
    left = RANDOM.integers(len(score), size=count)
    right, rater = (left + RANDOM.integers(1, len(score), size=count)) % len(score), RANDOM.choice(list("abc"), count)
    pairs, lengths = pd.DataFrame({"left": left, "right": right}), RANDOM.integers(10, size=(2, count))

    def outcomes(names, cuts, sway=0):
        return np.array(names)[np.digitize(score[left] - score[right] + sway + RANDOM.logistic(size=count), cuts)]

    winner = outcomes(["right", "tie", "left"], [-0.3, 0.3], (lengths[0] - lengths[1]) / 5)
    ranked = RANDOM.permutation(len(score))[:80].reshape(-1, 4)
    ranks = 1 + (-score[ranked] - RANDOM.gumbel(size=ranked.shape)).argsort().argsort()
    return {
        "pairs": pairs.assign(winner=winner, rater=rater, left_length=lengths[0], right_length=lengths[1]),
        "strengths": pairs.assign(strength=outcomes(range(-2, 3), [-3, -1, 1, 3])),
        "judge": pairs.assign(winner=outcomes(["right", "left"], [0])),
        "rankings": pd.DataFrame({"ranking": np.arange(80) // 4, "item": ranked.ravel(), "rank": ranks.ravel()}),
        "ratings": pd.DataFrame({"id": left, "grade": graded(score[left]), "rater": rater}),
    }


def tables():
    (ungraded, score), (many, _) = draw_items(82), draw_items(400)
    items, many = ungraded.assign(grade=graded(score)), many.dropna()
    # Each cut follows a feature of its own, which one score cannot. Two values a feature keep the trees small.
    signs = np.sign(many[["size", "age"]] + 0.001)
    passed = 3 * signs + 1 + RANDOM.logistic(size=signs.shape) > 0
    # A word reverses a number's effect, which the linear model cannot.
    sign = np.where(many.note == "good work", 4, -4)
    return judgements(score) | {
        "ungraded": ungraded,
        "items": items,
        "coded": items.fillna({"age": NO_ANSWER}),
        "measured": ungraded.assign(grade=(score + RANDOM.logistic(size=len(score))).round(1)),
        "survey": items.assign(weight=RANDOM.integers(100, 400, size=len(items))),
        "cuts": signs.assign(id=many.id, grade=GRADES[passed.cumprod(axis=1).sum(axis=1)]),
        "reviews": many[["id", "size", "note"]].assign(grade=graded(1 + sign * many["size"])),
    }


if __name__ == "__main__":
    target = HERE / sys.argv[1]
    target.mkdir()
    new = draw_items(8)[0]
    new.loc[0, ["age", "site"]] = NO_ANSWER, "new site"
    new.join(pictures(new)).to_csv(target / "new.csv", index=False)
    with tempfile.TemporaryDirectory() as folder:
        drawn = tables()
        for name, table in drawn.items():
            table.to_csv(Path(folder, f"{name}.csv"), index=False)
        listed = drawn["items"][["id", "age", "grade"]].assign(picture=pictures(drawn["items"]).to_numpy().tolist())
        listed.to_json(Path(folder, "pictures.jsonl"), orient="records", lines=True)
        for name, words in KINDS.items():
            model = target / f"{name}.json"
            subprocess.run(["ordinalis", "fit", *shlex.split(words), "-qo", model], cwd=folder, check=True)
            asked = [*ASKED.get(name, "").split(), "-qo", model.with_suffix(".csv")]
            subprocess.run(["ordinalis", "predict", model, target / "new.csv", *asked], check=True)
