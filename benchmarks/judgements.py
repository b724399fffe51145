"""What rankings add to ratings, and how well the chances of votes hold on unseen items.

python benchmarks/judgements.py [rankings] [chances]
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from common import DATA, THREADS, run
from sklearn.linear_model import LogisticRegression

from ordinalis import OrdinalAuto, OrdinalLinear, Pairs, Rankings, Ratings, embed, fill


def rankings() -> None:
    """One of each summary's three ratings is known, or that of every fifth summary. The others are hidden."""
    for criterion in ("coherence", "repetition"):
        rated, ranks = (
            pd.read_csv(DATA / "pairs" / "summaries" / f"{criterion}-{kind}.csv") for kind in ("ratings", "rankings")
        )
        ids, both = pd.Index(rated.id.unique()), ranks.merge(ranks, on=["ranking", "rater"])
        broken = both[both.rank_x < both.rank_y]
        forms = {
            "without": {},
            "as pairs": {"pairs": Pairs(broken.item_x, broken.item_y, 1, 0, rater=broken.rater)},
            "as rankings": {"rankings": Rankings.from_frame(ranks)},
        }
        for every in (1, 5):
            errors: dict[str, list[Any]] = {name: [] for name in forms}
            for seed in range(10):
                known = rated.sample(frac=1, random_state=seed).drop_duplicates("id")[::every]
                hidden = rated.drop(known.index)
                rows = ids.get_indexer(hidden.id)
                for name, given in forms.items():
                    found = fill(ratings=Ratings.from_frame(known), grades=range(1, 8), ids=ids, **given)
                    chances = found.probabilities[rows, hidden.grade - 1]
                    errors[name].append([np.abs(found.grades[rows] - hidden.grade).mean(), -np.log(chances).mean()])
            for name, found in errors.items():
                mae, loss = np.mean(found, axis=0)
                print(f"{criterion}, {len(ids) // every} ratings, {name}: MAE {mae:.3f}, log loss {loss:.3f}")


def chances() -> None:
    """The slope of held-out votes on the predicted log-odds, which is 1 if the chances are calibrated."""
    for name in ("movie-reviews", "arguments"):
        items, votes = (pd.read_csv(DATA / "pairs" / name / f"{table}.csv") for table in ("items", "pairs"))
        X = pd.DataFrame(embed(items.text, "sentence-transformers/all-MiniLM-L6-v2"), index=items.id)
        fold_of = pd.Series(np.random.default_rng(0).permutation(len(X)) % 3, index=X.index)
        for model in (OrdinalLinear(penalty="auto", n_jobs=THREADS), OrdinalAuto(n_jobs=THREADS)):
            held_out = []
            for fold in range(3):
                train = X[fold_of != fold]
                model.fit(train, pairs=Pairs.from_frame(votes, unknown="drop"), ids=train.index)
                test = votes[~votes.left.isin(train.index) & ~votes.right.isin(train.index)]
                left, _, right = model.predict_votes(X.loc[test.left], X.loc[test.right]).T
                held_out.append(test.assign(odds=np.log(left / right)))
            test = pd.concat(held_out)
            odds, weights = np.r_[test.odds, test.odds][:, None], np.r_[test.left_votes, test.right_votes]
            won = np.repeat([1, 0], len(test))
            slope = LogisticRegression(C=1e6, fit_intercept=False).fit(odds, won, weights).coef_[0, 0]
            accuracy = np.average((odds[:, 0] > 0) == won, weights=weights)
            print(f"{name}, {type(model).__name__}: slope {slope:.2f}, accuracy {accuracy:.3f}", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run(rankings, chances)
