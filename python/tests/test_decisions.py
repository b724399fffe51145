"""Decision rules and class weights, in the user's own labels."""

import numpy as np
import pytest
from conftest import ESTIMATORS, LABELS, WRAPPERS, as_text, generated
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import ordinalis
from ordinalis import OrdinalMargin

X, y = generated()
MODELS = [estimator() for estimator in ESTIMATORS] + WRAPPERS


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_costs_follow_the_scale_and_not_the_sorted_classes(model):
    costs = np.array([[0, 1, 2], [5, 0, 1], [20, 7, 0]])
    table = clone(model).set_params(grades=LABELS, decide=costs).fit(X, as_text(y)).predict_table(X)
    expected = table[[f"p_{label}" for label in LABELS]].to_numpy() @ costs
    assert_allclose(expected[range(len(X)), table.grade.cat.codes], expected.min(1))


@pytest.mark.parametrize(("grades", "heavy"), [(LABELS, "high"), ([3, 1, 2], 2), ([0.5, 1.0, 1.5], 1.5)])
def test_class_weights_are_keyed_by_label_and_saved(grades, heavy, tmp_path):
    model = OrdinalMargin(grades=grades, class_weight={heavy: 4}).fit(X, np.array(grades)[y])
    assert_allclose(model.coef_, OrdinalMargin().fit(X, y, np.where(y == 2, 4, 1)).coef_)
    model.save(tmp_path / "model.json")
    assert ordinalis.load(tmp_path / "model.json").get_params() == model.get_params() | {"random_state": 0}


@pytest.mark.parametrize("loss", ["all-threshold", "immediate-threshold"])
def test_the_margins_own_rule_is_its_thresholds(loss):
    model = OrdinalMargin(loss).fit(X, y)
    assert_array_equal(model.predict(X), np.searchsorted(model.thresholds_, X @ model.coef_))
