import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import ordinalis

LABELS = ["low", "mid", "high"]  # Sorted, they are high, low, mid.

EXPORTED = [getattr(ordinalis, name) for name in ordinalis.__all__]
ESTIMATORS = [kind for kind in EXPORTED if isinstance(kind, type) and hasattr(kind, "_model_name")]
"""Every exported estimator whose model lives in the core."""

INNER = {"FrankHall": LogisticRegression(), "RoundedRegression": LinearRegression()}
WRAPPERS = [getattr(ordinalis, name)(inner) for name, inner in INNER.items() if name in ordinalis.__all__]


def generated(rows=150, seed=0):
    """Three features, and grades 0..2 that rise with the first and fall with the second."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    return X, np.digitize(X @ [2, -1, 0] + rng.logistic(size=rows) / 2, [-1, 1])


def generated_votes(y, pairs=400, seed=0):
    """Five noisy votes on each of some random pairs: left, right, left's votes, right's votes."""
    rng = np.random.default_rng(seed)
    left = rng.integers(len(y), size=pairs)
    right = (left + rng.integers(1, len(y), size=pairs)) % len(y)
    won = rng.binomial(5, 1 / (1 + np.exp(2.0 * (y[right] - y[left]))))
    return left, right, won, 5 - won


def as_text(y):
    return np.array(LABELS, object)[y]


def hide(y, kept=30):
    return np.where(np.arange(len(y)) < kept, y, np.nan if y.dtype != object else None)


def command(*words):
    program = Path(sysconfig.get_path("scripts"), "ordinalis")
    return subprocess.run([program, *map(str, words)], capture_output=True, text=True)


@pytest.fixture(params=ESTIMATORS, ids=lambda estimator: estimator.__name__)
def estimator(request):
    return request.param


@pytest.fixture
def real_data():
    folder = Path(__file__).resolve().parents[3] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not beside this checkout")
    return folder
