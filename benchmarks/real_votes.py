"""What people's votes add to a few grades, on movie reviews and on learners' essays.

python benchmarks/real_votes.py [voted_items] [new_items]
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from common import DATA, THREADS, run
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeCV
from sklearn.model_selection import KFold

from ordinalis import OrdinalAuto, Pairs, fill

SCALES = {"movie-reviews": [1, 2, 3, 4, 5], "essays-cefr": ["A2", "B1", "B1+", "B2", "B2+", "C1", "C2"]}
GRADED = 30


def data_sets() -> Iterator[tuple[str, list[int], Any, Any]]:
    """Each set's name, its scale as positions, its items and its votes."""
    for name, scale in SCALES.items():
        items, votes = (pd.read_csv(DATA / "pairs" / name / f"{table}.csv") for table in ("items", "votes"))
        items["grade"] = items.grade.map({grade: position for position, grade in enumerate(scale)})
        yield name, list(range(len(scale))), items.set_index("id"), votes


def bradley_terry(ids: Any, votes: Any) -> Any:
    """The scores of some items by scikit-learn's logistic regression, from the votes among them."""
    votes = votes[votes.left.isin(ids) & votes.right.isin(ids) & (votes.winner != "tie")]
    left, right = (sparse.eye(len(ids), format="csr")[ids.get_indexer(side)] for side in (votes.left, votes.right))
    return LogisticRegression(fit_intercept=False, max_iter=1000).fit(left - right, votes.winner == "left").coef_[0]


def as_grades(scores: Any, known: Any, new_scores: Any, scale: list[int]) -> Any:
    """By a straight line from the scores to the known grades."""
    line = LinearRegression().fit(scores[known.notna(), None], known.dropna())
    return line.predict(new_scores[:, None]).round().clip(0, scale[-1])


def keep_few(grades: Any, seed: int) -> Any:
    return grades.dropna().sample(GRADED, random_state=seed).reindex(grades.index)


def show(name: str, errors: list[dict[str, float]]) -> None:
    print(f"{name}:", ", ".join(f"{method} {error:.3f}" for method, error in pd.DataFrame(errors).mean().items()))


def voted_items() -> None:
    """The mean error on the items whose grades are hidden, without features, over ten samples."""
    for name, scale, items, votes in data_sets():
        scores, errors = bradley_terry(items.index, votes), []
        for seed in range(10):
            known = keep_few(items.grade, seed)
            found = {
                "median grade": known.median().round(),
                "Bradley-Terry and a line": as_grades(scores, known, scores, scale),
                "fill": fill(known, Pairs.from_frame(votes), grades=scale, ids=items.index, n_jobs=THREADS).grades,
            }
            errors.append({method: (items.grade - one)[known.isna()].abs().mean() for method, one in found.items()})
        show(name, errors)


def new_items() -> None:
    """The mean error on texts that nobody voted on, in five folds."""
    for name, scale, items, votes in data_sets():
        items, errors = items.dropna(subset="text"), []
        for fold, rows in enumerate(KFold(5, shuffle=True, random_state=0).split(items)):
            train, test = (items.iloc[own] for own in rows)
            known, model = keep_few(train.grade, fold), OrdinalAuto(grades=scale, text=["text"], n_jobs=THREADS)
            words = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True).fit(train.text)
            scores = bradley_terry(train.index, votes)
            ridge = RidgeCV(np.logspace(-3, 2, 11)).fit(words.transform(train.text), scores)
            pairs, graded = Pairs.from_frame(votes, unknown="drop"), known.notna()
            found = {
                "auto without votes": model.fit(train[graded][["text"]], known[graded]).predict(test[["text"]]),
                "ridge on Bradley-Terry": as_grades(scores, known, ridge.predict(words.transform(test.text)), scale),
                "auto": model.fit(train[["text"]], known, pairs=pairs, ids=train.index).predict(test[["text"]]),
            }
            errors.append({method: (test.grade - one).abs().mean() for method, one in found.items()})
        show(name, errors)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    run(voted_items, new_items)
