"""Several items in order."""

from typing import Any, Literal

from ._judgements import Comparisons


class Rankings(Comparisons):
    """Rankings of any of the items, or best-worst answers. Rank 1 has the **highest** grade.

    `from_frame` reads ``ranking, item, rank``, or ``item1, item2, ..., best, worst``.

    Parameters
    ----------
    ranking : array-like of shape (n_rows,)
        The name or number of the ranking that each row belongs to.
    item : array-like of shape (n_rows,)
        Row positions, or values of ``ids`` where ``fit`` is given ``ids``.
    rank : array-like of shape (n_rows,)
        Equal ranks are ties. In a list of the top few, the other items share the last rank.
    count : array-like of shape (n_rows,), optional
        How many gave this ranking.
    rater : array-like of shape (n_rows,), optional
        Who ranked.
    unknown : {"error", "drop"}, default="error"
        What to do with an id that is not among ``ids``. Dropping it keeps the order of the others.

    Examples
    --------
    >>> Rankings(ranking=[1, 1, 1], item=["tea", "milk", "juice"], rank=[2, 1, 2])
    <Rankings: 3 rows of item, ranking, rank>
    """

    _source = "rankings"

    def __init__(
        self,
        ranking: Any,
        item: Any,
        rank: Any,
        count: Any = None,
        rater: Any = None,
        unknown: Literal["error", "drop"] = "error",
    ) -> None:
        self._read({"item": item, "ranking": ranking, "rank": rank, "count": count, "rater": rater}, unknown)
