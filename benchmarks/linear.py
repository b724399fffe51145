"""The linear model's time beside R's and mord's, its memory, and how its time grows.

    python benchmarks/linear.py [peer] [votes] [text] [groups] [continuous] [margin] [memory] [growth]

`peer` and `groups` need R with rms and ordinal; RSCRIPT names its Rscript. On the large table of `groups`,
R runs for more than half an hour, so our own time is printed first.
"""

import tempfile
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from common import DATA, THREADS, best_time, extra_memory, generate, generate_votes, in_new_process, run, run_r
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from ordinalis import OrdinalAuto, OrdinalLinear, OrdinalMargin, Pairs

CLMM = """
suppressMessages(library(ordinal)); arguments <- commandArgs(TRUE); items <- read.csv(arguments[1])
items$y <- factor(items$y); items$g <- factor(items$g)
time <- system.time(fit <- clmm(as.formula(arguments[2]), data = items))[["elapsed"]]
cat(sprintf("%.6f %.6f", time, logLik(fit)))
"""

LRM = """
suppressMessages(library(rms)); arguments <- commandArgs(TRUE); size <- as.integer(arguments[2:3])
cells <- matrix(readBin(arguments[1], "double", prod(size)), size[1]); X <- cells[, -1]; y <- cells[, 1]
best <- Inf
for (run in 1:3) best <- min(best, system.time(fit <- lrm.fit(X, y, compstats = FALSE))[["elapsed"]])
cat(sprintf("%.6f %.6f", best, -tail(fit$deviance, 1) / 2))
"""
ORM = LRM.replace("lrm.fit(X, y,", 'orm.fit(X, y, family = "probit",')


def peer() -> None:
    for rows, columns, grades in ((100_000, 20, 5), (400_000, 50, 5), (20_000, 10, 1000)):
        X, _, y = generate(rows, columns, grades)
        with tempfile.NamedTemporaryFile() as file:
            np.c_[y, X].T.tofile(file.name)
            theirs, log_likelihood = run_r(LRM, file.name, rows, columns + 1)
        model = OrdinalLinear(n_jobs=THREADS)
        ours = best_time(partial(model.fit, X, y))
        assert abs(model.log_likelihood_ - log_likelihood) < 1e-3, "the two fits differ"
        print(f"{rows} x {columns}, {grades} grades: {ours:.4f} s, lrm.fit {theirs:.2f} s, ratio {ours / theirs:.3f}")


def votes() -> None:
    X, scores, y = generate(100_000, 20)
    rng = np.random.default_rng(1)
    left = rng.integers(len(y), size=2_000_000)
    right = (left + rng.integers(1, len(y), size=len(left))) % len(y)
    won = 1.0 * (scores[left] - scores[right] > rng.logistic(size=len(left)))
    known, model = np.where(np.arange(len(y)) < 1000, y, np.nan), OrdinalLinear(tests=False, n_jobs=THREADS)
    ours = best_time(lambda: model.fit(X, known, pairs=Pairs(left, right, won, 1 - won)), 2)
    theirs = best_time(lambda: LogisticRegression(fit_intercept=False).fit(X[left] - X[right], won), 2)
    print(f"2000000 votes: {ours:.2f} s, scikit-learn {theirs:.2f} s, ratio {ours / theirs:.2f}")


def text() -> None:
    items, voted = (pd.read_csv(DATA / "pairs" / "essays-cefr" / name) for name in ("items.csv", "votes.csv"))
    items = items.dropna(subset="text").set_index("id")
    voted = voted[voted.left.isin(items.index) & voted.right.isin(items.index)]
    left, right = items.index.get_indexer(voted.left), items.index.get_indexer(voted.right)

    def chained() -> None:
        grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), max_features=100_000).fit_transform(items.text)
        LogisticRegression(fit_intercept=False).fit(grams[left] - grams[right], voted.winner == "left")

    model = OrdinalAuto(grades=["A2", "B1", "B1+", "B2", "B2+", "C1", "C2"], text=["text"], n_jobs=THREADS)
    fit = partial(model.fit, items[["text"]], items.grade, pairs=Pairs.from_frame(voted), ids=items.index)
    ours, theirs = best_time(fit, 2), best_time(chained, 2)
    print(f"{len(items)} essays: {ours:.2f} s, scikit-learn {theirs:.2f} s, ratio {ours / theirs:.2f}")


def groups() -> None:
    soup = pd.read_csv(DATA / "stats" / "soup.csv").rename(columns={"SURENESS": "y", "RESP": "g"})
    rng = np.random.default_rng(2)
    X, scores, _ = generate(100_000, 5)
    group = rng.integers(2000, size=len(X))
    y = np.digitize(scores + rng.normal(size=2000)[group] + rng.logistic(size=len(X)), [-2, -0.6, 0.6, 2])
    large = pd.DataFrame(X, columns=list("abcde")).assign(y=y, g=group)
    for name, items, terms in (("soup", soup, "PROD"), ("100000 rows in 2000 groups", large, "a + b + c + d + e")):
        formula = f"y ~ {terms} + (1 | g)"
        model = OrdinalLinear(formula=formula, tests=False, n_jobs=THREADS)
        ours = best_time(partial(model.fit, items.drop(columns="y"), items.y), 3)
        print(f"{name}: {ours:.4f} s", flush=True)
        with tempfile.NamedTemporaryFile() as file:
            items.to_csv(file.name, index=False)
            theirs, log_likelihood = run_r(CLMM, file.name, formula.replace(" ", ""))
        assert abs(model.log_likelihood_ - log_likelihood) < 1e-2, "the two fits differ"
        print(f"clmm {theirs:.2f} s, {theirs / ours:.0f} times as long")


def continuous() -> None:
    for values in (1500, 10_000):
        X, scores, _ = generate(values, 10)
        y = np.exp(scores + np.random.default_rng(3).normal(size=values))
        items = pd.DataFrame(X).add_prefix("x").assign(unit=np.arange(values) % 100)
        links = [{"link": link} for link in ("logit", "probit", "cloglog", "loglog", "cauchit")]
        for settings in [*links, {"errors": "robust"}, {"cluster": "unit"}]:
            model = OrdinalLinear(grades="continuous", tests=False, n_jobs=THREADS, **settings)
            table = items if "cluster" in settings else X
            print(f"{values} values, {settings}: {best_time(partial(model.fit, table, y)):.4f} s")
        with tempfile.NamedTemporaryFile() as file:
            # As ranks, since orm rounds close values into ties.
            np.c_[y.argsort().argsort(), X].T.tofile(file.name)
            theirs, log_likelihood = run_r(ORM, file.name, values, X.shape[1] + 1)
        probit = OrdinalLinear(grades="continuous", link="probit", tests=False).fit(X, y)
        assert abs(probit.log_likelihood_ - log_likelihood) < 1e-2, "the two fits differ"
        print(f"{values} values, orm.fit with probit: {theirs:.3f} s")


def margin() -> None:
    from mord import LogisticAT

    X, _, y = generate(100_000, 20)
    model, theirs = OrdinalMargin(n_jobs=THREADS), LogisticAT()
    ours, mord = best_time(partial(model.fit, X, y)), best_time(partial(theirs.fit, X, y), 2)
    assert np.allclose(model.coef_, theirs.coef_, atol=1e-3), "the two fits differ"
    print(f"100000 x 20: {ours:.4f} s, mord {mord:.2f} s, {mord / ours:.0f} times faster")


def share_of_x() -> float:
    X, _, y = generate(1_000_000, 50)
    return float(extra_memory(partial(OrdinalLinear(n_jobs=THREADS).fit, X, y)) / X.nbytes)


def memory() -> None:
    print(f"1000000 x 50: the fit adds {in_new_process(share_of_x):.1%} of the size of X")


def growth() -> None:
    def report(what: str, fits: list[Callable[[], object]]) -> None:
        small, large = (best_time(fit, 3) for fit in fits)
        print(f"{what}: {small:.3f} s and {large:.3f} s, ratio {large / small:.1f}")

    fit = OrdinalLinear(n_jobs=THREADS).fit
    X, _, y = generate(1_000_000, 50)
    report("100000 and 1000000 rows of 50", [partial(fit, X[:rows], y[:rows]) for rows in (100_000, 1_000_000)])
    X, scores, y = generate(100_000, 20)
    y = np.where(np.arange(len(y)) % 20 == 0, y, np.nan)
    fits = [partial(fit, X, y, pairs=generate_votes(scores, pairs)) for pairs in (200_000, 2_000_000)]
    report("200000 and 2000000 votes on 100000 rows of 20", list(fits))


if __name__ == "__main__":
    run(peer, votes, text, groups, continuous, margin, memory, growth)
