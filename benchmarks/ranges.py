"""How often 90% ranges hold the true grade of new items, and how wide they are, on generated data.

python benchmarks/ranges.py [--samples N] [study ...]
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from ordinalis import OrdinalAuto, OrdinalLinear, Pairs

NEW = 1000
Auto = partial(OrdinalAuto, grades=range(7))
Drawn = tuple[Any, Any, Any]
"""A fitted model, new items and their grades."""


def graded(scores: Any) -> Any:
    return np.digitize(scores, np.linspace(-5, 5, 6))


def plain(random: Generator, rows: int) -> Drawn:
    X = random.normal(size=(rows + NEW, 3))
    y = graded(X @ [3, 1, 0] + random.logistic(size=len(X)))
    return Auto().fit(X[:rows], y[:rows]), X[rows:], y[rows:]


def weak(random: Generator, rows: int) -> Drawn:
    """Twenty features say little, so that tuning on the held-out grades finds much by chance."""
    X = random.normal(size=(rows + NEW, 20))
    y = graded(X[:, 0] + X[:, 1] * X[:, 2] / 2 + 2 * random.logistic(size=len(X)))
    return Auto().fit(X[:rows], y[:rows]), X[rows:], y[rows:]


def wrong_model(random: Generator, rows: int) -> Drawn:
    """A linear fit to a curve, whose noise has heavy tails and grows with a feature."""
    X = random.normal(size=(rows + NEW, 3))
    y = graded(3 * X[:, 0] + X[:, 1] ** 2 + np.exp(X[:, 2] / 2) * random.standard_t(2, len(X)))
    return OrdinalLinear(grades=range(7), penalty="auto", ranges=True).fit(X[:rows], y[:rows]), X[rows:], y[rows:]


def votes(random: Generator, rows: int) -> Drawn:
    """A tenth of the items have grades, and there are three votes for each item."""
    X = random.normal(size=(rows + NEW, 3))
    scores, left = X @ [3, 1, 0], random.integers(rows, size=3 * rows)
    right = (left + random.integers(1, rows, size=len(left))) % rows
    y, won = (
        graded(scores + random.logistic(size=len(X))),
        scores[left] - scores[right] > random.logistic(size=len(left)),
    )
    known = np.where(np.arange(rows) < rows // 10, y[:rows], np.nan)
    return Auto().fit(X[:rows], known, pairs=Pairs(left, right, 1.0 * won, 1.0 - won)), X[rows:], y[rows:]


def visits(random: Generator, rows: int, told: bool = True) -> Drawn:
    """Five visits of each patient, with much the same features and grade. New items are new patients."""
    patient = np.arange(rows + NEW) // 5
    X = random.normal(size=(len(patient), 5))[patient] + random.normal(size=(len(patient), 5)) / 20
    y = graded(2 * X[:, 0] + 2 * random.normal(size=len(X))[patient] + random.logistic(size=len(X)) / 3)
    return Auto().fit(X[:rows], y[:rows], split_by=patient[:rows] if told else None), X[rows:], y[rows:]


def periods(random: Generator, rows: int, told: bool = True) -> Drawn:
    """A feature tells the period of five items, which moves their grades. New items come later."""
    period = np.arange(rows + NEW) // 5
    X = np.c_[random.normal(size=(len(period), 2)), random.normal(size=(len(period), 2))[period]]
    y = graded(2 * X[:, 0] + 2 * random.normal(size=len(X))[period] + random.logistic(size=len(X)) / 3)
    return Auto().fit(X[:rows], y[:rows], time=period[:rows] if told else None), X[rows:], y[rows:]


STUDIES: dict[str, tuple[Callable[[Generator, int], Drawn], tuple[int, int]]] = {
    "plain": (plain, (25, 500)),
    "weak": (weak, (130, 1000)),
    "wrong-model": (wrong_model, (40, 500)),
    "votes": (votes, (200, 1000)),
    "visits": (visits, (150, 750)),
    "visits-untold": (partial(visits, told=False), (150, 750)),
    "periods": (periods, (150, 750)),
    "periods-untold": (partial(periods, told=False), (150, 750)),
}


def measure(name: str, rows: int, samples: int) -> tuple[float, float]:
    """The mean coverage and width."""
    found = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for seed in range(samples):
            model, X, y = STUDIES[name][0](np.random.default_rng([rows, seed]), rows)
            low, high = model.predict_range(X, 0.9)
            found.append((np.mean((low <= y) & (y <= high)), np.mean(high - low + 1)))
    covered, width = np.mean(found, axis=0)
    return float(covered), float(width)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(STUDIES))
    parser.add_argument("--samples", type=int, default=30)
    asked = parser.parse_args()
    print("| study | rows | small | large |\n|---|--:|--:|--:|")
    for name in asked.studies:
        small, large = STUDIES[name][1]
        found = (measure(name, rows, asked.samples) for rows in (small, large))
        cells = " | ".join(f"{100 * covered:.1f}, {width:.1f}" for covered, width in found)
        print(f"| `{name}` | {small} and {large} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
