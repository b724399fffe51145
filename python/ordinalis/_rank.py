"""A leaderboard from one table."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from . import _core
from ._answer import Answer
from ._cells import label
from ._classifier import threads
from ._dataset import Dataset
from ._fill import rater_rows
from ._judgements import Judged
from ._tables import Table, as_frame, frame_like, read_coded
from ._warnings import NoteWarning, warn, warn_of


class Leaderboard(Answer):
    """The result of `rank`.

    Its `table` has ``id``, ``score``, ``score_se``, ``score_low``, ``score_high``, ``rank``, ``rank_low``,
    ``rank_high``, ``votes``, ``group``, ``infit`` and ``flag``. Ids are text, and intervals and ranges are 95%.

    Attributes
    ----------
    log_likelihood : float
        Of the people's judgements, at the overall scores.
    reliability : float
        The scale separation reliability: the share of the scores' variance that is not error.
    split_half : float or None
        The correlation between the scores from two halves of the clusters, the raters or else the votes.
        It is not measured where the reliability is above 0.995.
    position_bias : dict or None
        The ``estimate`` of the log-odds that the left side gains, with ``std_error``, ``low`` and ``high``.
    controls, judges : list of dict
        The effect of each control on the votes, and how each judge compares with the people.
    raters : list of dict
        Each rater's ``name``, ``votes``, ``reliability``, ``reliability_se``, ``infit`` and ``flag``.
    """

    def __init__(self, parts: dict[str, Any]) -> None:
        self._by: str | None = parts["by"]
        super().__init__(parts, self._by)
        self.log_likelihood: float = parts["log_likelihood"]
        self.reliability: float = parts["reliability"]
        self.split_half: float | None = parts["split_half"]
        self.raters: list[dict[str, Any]] = rater_rows(parts["raters"])
        influences = json.loads(parts["influences"])
        self.position_bias: dict[str, Any] | None = influences["position_bias"]
        self.controls: list[dict[str, Any]] = influences["controls"]
        self.judges: list[dict[str, Any]] = influences["judges"]
        self._per_logit: float = parts["per_logit"]
        self._tie_margin: float = parts["tie_margin"]

    def win_chances(self, category: Any = None) -> Any:
        """The chance that the row beats the column, with a tie as half a win; NaN between groups.

        Rows and columns are the ids of the overall board or of one `category`, the best first. A pandas
        frame has the rows' ids as its index.
        """
        categories = self._columns[self._by] if self._by else [None] * len(self._columns["id"])
        wanted = None if category is None else label(category)
        rows = [row for row, one in enumerate(categories) if one == wanted]
        if not rows:
            raise ValueError(f"there is no board for the category {category!r}")
        ids, groups = [self._columns["id"][row] for row in rows], self._columns["group"][rows]
        chances = _core.win_chances(self._columns["score"][rows] / self._per_logit, self._tie_margin)
        chances = np.where(groups[:, None] == groups, chances.reshape(len(ids), -1), np.nan)
        frame = frame_like(None, dict(zip(ids, chances.T, strict=True)))
        return frame.to_native().set_axis(ids) if frame.implementation.is_pandas() else frame.to_native()


def rank(
    frame: Any,
    items: Any = None,
    of: str | None = None,
    control: Sequence[str] | None = None,
    cluster: str | None = None,
    by: str | None = None,
    judges: Mapping[str, Any] | None = None,
    reference: Any = None,
    unit: Literal["logit", "elo", "jod"] = "logit",
    penalty: float | Literal["auto"] = "auto",
    columns: Mapping[str, str] | None = None,
    *,
    position_bias: bool | None = None,
    random_state: int | None = None,
    n_jobs: int | None = None,
) -> Leaderboard:
    """Ranks the items of a table of votes or rankings, with intervals and ranges of ranks.

    Parameters
    ----------
    frame : pandas or Polars frame
        In any form of `Pairs.from_frame` or `Rankings.from_frame`.
    items : frame, optional
        A column ``id``, with the column `of` and any control, cluster or category that is the items'.
    of : str, optional
        Ranks the values of this column of the items, such as the model that wrote each.
    control : list of str, optional
        What sways a vote and is no part of quality: the columns ``left_NAME`` and ``right_NAME``, or
        ``NAME`` of the items.
    cluster : str, optional
        Widens the errors for judgements that share a value of this column, such as a prompt.
    by : str, optional
        Adds a board for each value of this column, which borrows strength from the overall one.
    judges : dict of frames, optional
        Models' votes, rankings or ratings by name. They help as far as they agree with the people's.
    reference : id, optional
        The id whose score is 0. Otherwise that is the mean of each connected group.
    unit : {"logit", "elo", "jod"}, default="logit"
        Logits, Elo points or just-objectionable differences.
    penalty : float or "auto", default="auto"
        The precision of the scores' prior. 0 is plain maximum likelihood: raters alike and no side bias.
    columns : dict, optional
        Your names for the columns, as in ``{"left": "system_1"}``.
    position_bias, random_state, n_jobs
        As for `fill`.

    Examples
    --------
    >>> import pandas as pd
    >>> votes = pd.DataFrame({"left": ["a", "a", "b"], "right": ["b", "c", "c"], "left_votes": 10, "right_votes": 30})
    >>> rank(votes).table()["id"].tolist()
    ['c', 'b', 'a']
    """
    controls = [control] if isinstance(control, str) else [] if control is None else list(map(str, control))
    named = {"of": of, "cluster": cluster, "by": by}
    for argument, name in named.items():
        if not isinstance(name, str | None):
            raise TypeError(f"{argument} must be the name of a column, not {type(name).__name__}")
    if not isinstance(judges, Mapping | None):
        raise TypeError('judges must be a dict of frames by name\nhint: as in judges={"gpt-4": table}')
    keys = [name for name in (cluster, by) if name is not None]
    table, ids = _read_items(items, [*keys, *controls, *filter(None, [of])])
    roles = {str(role): str(column) for role, column in (columns or {}).items()}
    judged = [_read_judgements(frame, None, roles, controls, keys, table.names)]
    judged += [
        _read_judgements(one, str(name), roles, controls, keys, table.names) for name, one in (judges or {}).items()
    ]
    settings = named | {
        "reference": None if reference is None else label(reference),
        "unit": unit,
        "penalty": penalty if isinstance(penalty, str) else float(penalty),
        "position_bias": position_bias,
        "seed": int(random_state or 0),
    }
    data = Dataset(table, None, None, None, None, ids, False, judged=judged)
    return Leaderboard(_core.rank(data, json.dumps(settings), threads(n_jobs)))


def _columns(table: Any, argument: str) -> dict[str, Any]:
    frame = as_frame(table)
    if frame is None:
        raise TypeError(
            f"{argument} must be a pandas or Polars frame, not {type(table).__name__}\n"
            "hint: pass the table itself, as read_table gives it"
        )
    return {str(name): frame.get_column(name) for name in frame.columns}


def _among(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    return [name for name in names if _core.folded(name) in map(_core.folded, wanted)]


def _read_items(items: Any, wanted: Sequence[str]) -> tuple[Table, Table | None]:
    """The wanted columns that the items have, and their ids."""
    if items is None:
        return Table(None, [], np.zeros((0, 0))), None
    columns = _columns(items, "items")
    ids = _among(list(columns), ["id"])[:1]
    if not ids:
        raise ValueError('items has no column "id"\nhint: give that name to the column that the judgements name')
    names = _among(list(columns), [*ids, *wanted])
    table = Table("items", names, [read_coded(columns[name], name) for name in names])
    return table, Table("items", ids, [table.values[names.index(ids[0])]])


def _read_judgements(
    table: Any,
    judge: str | None,
    roles: dict[str, str],
    controls: list[str],
    keys: Sequence[str],
    of_items: Sequence[str],
) -> Judged:
    """The people's table or a judge's, which may lack a control or a column of another name."""
    columns = _columns(table, "the judgements" if judge is None else f"the judge {judge!r}")
    names, kinds = list(columns), "comparisons" if judge is None else "judgements"
    chosen = [(role, own) for role, own in roles.items() if judge is None or _among(names, [own])]
    kind, plain, _, _ = _core.judgement_form(kinds, names, chosen, [])

    def has(control: str) -> bool:
        is_own = len(_core.judgement_form(kinds, names, chosen, [control])[1]) > len(plain)
        return kind != "ratings" and (is_own or bool(_among(of_items, [control])))

    lacking = [] if judge is None else [control for control in controls if not has(control)]
    if lacking:
        warn(f"{judge} is not controlled for {', '.join(lacking)}, which its table cannot have or lacks", NoteWarning)
    controls = [control for control in controls if control not in lacking]
    further = [name for name in _among(names, keys) if name not in (own for _, own in plain)]
    _, used, _, notices = _core.judgement_form(kinds, [name for name in names if name not in further], chosen, controls)
    warn_of(notices)
    sources = {name: name for name in _among(names, keys)} | dict(used)
    values = [read_coded(columns[own], own) for own in sources.values()]
    return Judged(Table(judge or kind, list(sources), values), kind, controls, False, judge)
