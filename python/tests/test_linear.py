import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning

from ordinalis import OrdinalLinear, Pairs

X, y, COUNTS = np.repeat([[0], [1]], 3, axis=0), [1, 2, 3] * 2, [20, 10, 5, 5, 10, 20]


@pytest.mark.parametrize("data", [(X, y, COUNTS), (np.repeat(X, COUNTS, axis=0), np.repeat(y, COUNTS))])
def test_estimates_of_a_two_by_three_table(data):
    model = OrdinalLinear().fit(*data)
    assert_allclose(np.r_[model.thresholds_, model.coef_], [0.287682, 1.791759, 2.079442], atol=1e-6)
    assert_allclose(np.sqrt(np.diag(model.covariance_)), [0.335824, 0.413656, 0.502770], atol=1e-6)
    assert model.log_likelihood_ == pytest.approx(-66.8990, abs=1e-4)
    assert model.converged_
    assert model.terms_.tolist() == ["x0"]
    assert model.summary().to_dict()["model"] == "linear"


def test_estimates_are_those_of_r(real_data):
    table = pd.read_csv(real_data / "stats" / "wine.csv")
    expected = json.loads((real_data / "stats" / "reference.json").read_text())["wine_clm_logit"]
    model = OrdinalLinear().fit(table[["temp", "contact"]], table.rating)
    assert_allclose(model.coef_, list(expected["coefficients"].values()), atol=1e-6)
    assert_allclose(np.sqrt(np.diag(model.covariance_)), list(expected["se"].values()), atol=1e-6)


def test_a_vote_goes_to_the_higher_item():
    model = OrdinalLinear(lapse=0).fit([[0], [1]], pairs=Pairs([1], [0], [7], [3]))
    assert model.predict_score([[2]]) - model.predict_score([[0]]) == pytest.approx(2 * 0.847298, abs=1e-5)


def test_separation_warns_at_the_users_line():
    with pytest.warns(ConvergenceWarning, match="hours") as caught:
        model = OrdinalLinear().fit(pd.DataFrame({"hours": range(1, 7)}), [0, 0, 1, 1, 2, 2])
    assert np.isfinite(model.coef_).all()
    assert caught[0].filename == __file__


def test_a_negative_weight_is_an_error():
    with pytest.raises(ValueError, match="row 1: the weight is -1"):
        OrdinalLinear().fit(X, y, [1, -1, 1, 1, 1, 1])
