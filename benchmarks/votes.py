"""`fill` and `suggest` at scale, Bradley-Terry scores beside choix and evalica, and what ratings add.

python benchmarks/votes.py [scale] [peers] [ratings]
"""

import resource
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from common import DATA, THREADS, best_time, generate, generate_votes, in_new_process, run

from ordinalis import OrdinalLinear, Pairs, Ratings, fill, suggest


def time_and_peak(job: Any) -> tuple[float, float]:
    _, scores, y = generate(100_000, 5)
    known = np.where(np.arange(len(y)) % 20 == 0, y, np.nan)
    seconds = best_time(partial(job, known, generate_votes(scores, 1_000_000), n_jobs=THREADS), 1)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def scale() -> None:
    for job in (fill, suggest):
        seconds, peak = in_new_process(time_and_peak, job)
        print(f"{job.__name__}, 100000 items and 1000000 votes: {seconds:.1f} s, whole process {peak:.0f} MiB")


def peers() -> None:
    import choix
    import evalica

    for items, votes in ((1000, 50_000), (5000, 250_000)):
        rng = np.random.default_rng(0)
        truth = rng.normal(size=items)
        left = rng.integers(items, size=votes)
        right = (left + rng.integers(1, items, size=votes)) % items
        winner, loser = np.where(truth[left] - truth[right] > rng.logistic(size=votes), [left, right], [right, left])
        couples, first_wins = list(zip(winner.tolist(), loser.tolist(), strict=True)), [evalica.Winner.X] * votes
        for name, fit, scores in (
            ("fill", partial(fill, None, Pairs(winner, loser, 1, 0), n_jobs=THREADS), lambda found: found.scores),
            ("choix", partial(choix.ilsr_pairwise, items, couples, alpha=0.01 / items), lambda found: found),
            (
                "evalica",
                partial(evalica.bradley_terry, winner.tolist(), loser.tolist(), first_wins),
                lambda found: found.scores.sort_index().to_numpy(),
            ),
        ):
            agreement = pd.Series(scores(fit())).corr(pd.Series(truth), "spearman")
            print(
                f"{items} items, {votes} votes: {name} {best_time(fit, 2):.3f} s, Spearman with truth {agreement:.4f}"
            )


def ratings() -> None:
    """The log loss of single ratings of held-out words, in five folds."""
    folder = DATA / "pairs" / "raters-word-complexity"
    words = pd.read_csv(folder / "items.csv", index_col="id", keep_default_na=False)
    rated = pd.read_csv(folder / "ratings.csv")
    medians = rated.groupby("id").grade.quantile(0.5, interpolation="lower")
    fold_of = np.random.default_rng(0).permutation(len(words)) % 5
    model = OrdinalLinear(grades=list(range(1, 7)), text=["text"], penalty="auto", n_jobs=THREADS)
    losses: dict[str, list[float]] = {"all ratings": [], "their median": []}
    for fold in range(5):
        train, test = words[fold_of != fold], words[fold_of == fold]
        held_out = rated[rated.id.isin(test.index)]
        every = Ratings(rated.id, rated.grade, rater=rated.rater, unknown="drop")
        for name, y, given in (("all ratings", None, every), ("their median", medians[train.index], None)):
            chances = model.fit(train, y, ratings=given, ids=train.index).predict_proba(test)
            losses[name].append(-np.log(chances[test.index.get_indexer(held_out.id), held_out.grade - 1]).mean())
    for name, by_fold in losses.items():
        print(f"from {name}: log loss {np.mean(by_fold):.3f}")


if __name__ == "__main__":
    run(scale, peers, ratings)
