"""Nearest couples."""

from dataclasses import dataclass

from ._estimator import OrdinalEstimator


@dataclass(eq=False, repr=False)
class OrdinalNeighbors(OrdinalEstimator):
    """The nearest-couples method of Tang, Pérez-Fernández and De Baets (2020).

    A new item gets the median of its nearest graded items, moved by the votes on the pairs that
    most resemble it and each of those items. With no pairs it is the median of the neighbours.

    Parameters
    ----------
    n_neighbors : int, default=5
        How many graded items to consult.
    n_couples : int, default=5
        How many pairs to consult for each of them.
    grades, decide, class_weight, categorical, text, encoder, missing_codes, position_bias, ranges, random_state, n_jobs
        See `OrdinalEstimator`.

    Examples
    --------
    >>> model = OrdinalNeighbors(n_neighbors=3).fit([[1], [2], [3], [7], [8], [9]], [1, 1, 2, 2, 3, 3])
    >>> model.predict([[0], [10]])
    array([1, 3])
    """

    _model_name = "neighbors"

    n_neighbors: int = 5
    n_couples: int = 5
