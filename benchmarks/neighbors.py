"""The neighbour search beside scikit-learn's, and the time of the couples search.

python benchmarks/neighbors.py [plain] [couples]
"""

from typing import Any

import numpy as np
from common import THREADS, best_time, generate, generate_votes, run
from sklearn.neighbors import KNeighborsClassifier

from ordinalis import OrdinalNeighbors

ITEMS, QUERIES = 100_000, 10_000


def search_time(model: Any, X: Any, y: Any, **evidence: Any) -> float:
    return best_time(lambda: model.fit(X[:ITEMS], y[:ITEMS], **evidence).predict(X[ITEMS:]), 2)


def plain() -> None:
    X, _, y = generate(ITEMS + QUERIES, 20)
    ours = search_time(OrdinalNeighbors(n_jobs=THREADS), X, y)
    peer = search_time(KNeighborsClassifier(algorithm="brute", n_jobs=THREADS), X, y)
    print(f"without pairs: {ours:.2f} s, scikit-learn {peer:.2f} s, ratio {ours / peer:.2f}")


def couples() -> None:
    X, scores, y = generate(ITEMS + QUERIES, 20)
    known = np.where(np.arange(len(y)) % 20 == 0, y, np.nan)
    ours = search_time(OrdinalNeighbors(n_jobs=THREADS), X, known, pairs=generate_votes(scores[:ITEMS], 500_000))
    print(f"with 500000 pairs: {ours:.2f} s")


if __name__ == "__main__":
    run(plain, couples)
