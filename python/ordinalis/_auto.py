"""The default model."""

from dataclasses import dataclass

from ._explained import ExplainedEstimator


@dataclass(eq=False, repr=False)
class OrdinalAuto(ExplainedEstimator):
    """A blend of a linear model, boosted trees and a network, from grades, votes or both.

    Each learner's share is the one under which held-out evidence is likeliest, and `summary` shows it.
    All three read text and sparse columns. There is nothing to tune.

    Parameters
    ----------
    grades, decide, class_weight, categorical, text, encoder, missing_codes, position_bias, ranges, random_state, n_jobs
        See `OrdinalEstimator`.

    Examples
    --------
    >>> X = [[hours] for hours in range(60)]
    >>> model = OrdinalAuto(grades=["bad", "okay", "good"]).fit(X, ["bad"] * 20 + ["okay"] * 20 + ["good"] * 20)
    >>> model.predict([[5], [30], [55]]).tolist()
    ['bad', 'okay', 'good']
    """

    _model_name = "auto"
