"""Votes on which of two items has the higher grade."""

from typing import Any, Literal

from ._judgements import Comparisons


class Pairs(Comparisons):
    """Pairs of items and their votes. A vote goes to the item with the **higher** grade.

    `from_frame` reads ``left, right, left_votes, right_votes`` with optional ``ties``; ``left, right, winner``
    or ``model_a, model_b, winner``, where the winner is an id, a side, ``"tie"`` or a strength such as
    ``"A>>B"``; ``left, right, strength``; and ``winner, loser`` or ``chosen, rejected``.

    Parameters
    ----------
    left, right : array-like of shape (n_pairs,)
        The two items of each pair: row positions, or values of ``ids`` where ``fit`` is given ``ids``.
    left_votes, right_votes : array-like of shape (n_pairs,), or one number for all
        How many voted for each. Counts may be fractions.
    ties : array-like of shape (n_pairs,), optional
        How many saw no difference.
    rater : array-like of shape (n_pairs,), optional
        Who voted.
    unknown : {"error", "drop"}, default="error"
        What to do with a pair whose id is not among ``ids``. Dropping it is how pairs survive
        scikit-learn's splitters: a vote that touches a test item is then not trained on.

    Examples
    --------
    >>> Pairs(left=[0, 2], right=[1, 0], left_votes=[7, 1], right_votes=[3, 4])
    <Pairs: 2 rows of left, right, left_votes, right_votes>
    >>> import pandas as pd
    >>> Pairs.from_frame(pd.DataFrame({"winner": ["a", "c"], "loser": ["b", "a"]}))
    <Pairs: 2 rows of winner, loser>
    """

    _source = "pairs"

    def __init__(
        self,
        left: Any,
        right: Any,
        left_votes: Any,
        right_votes: Any,
        ties: Any = None,
        rater: Any = None,
        unknown: Literal["error", "drop"] = "error",
    ) -> None:
        columns = {"left": left, "right": right, "left_votes": left_votes, "right_votes": right_votes}
        self._read(columns | {"ties": ties, "rater": rater}, unknown)
