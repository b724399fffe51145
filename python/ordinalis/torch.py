"""Ordinal heads and losses for PyTorch, to put on any network that ends in a vector of features.

Install it with ``pip install ordinalis[torch]``. Grades are positions 0..K-1. Every head gives K-1
logits, and has `loss`, `probabilities` and `grades` to read them with. Those work on any device and
in float32 or better, whatever the logits' precision.

>>> head = CumulativeHead(in_features=8, n_grades=5)
>>> logits = head(torch.randn(32, 8))
>>> head.loss(logits, torch.randint(5, (32,))).backward()
>>> head.probabilities(logits).shape, head.grades(logits).shape
(torch.Size([32, 5]), torch.Size([32]))
"""

import math
from abc import ABC, abstractmethod
from typing import Any, Literal

try:
    import torch
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("ordinalis.torch needs PyTorch\nhint: pip install ordinalis[torch]") from error
from torch import Tensor, nn
from torch.nn import functional

__all__ = [
    "CoralHead",
    "CornHead",
    "CumulativeHead",
    "Head",
    "VoteLoss",
    "coral_loss",
    "corn_loss",
    "corn_probabilities",
    "cumulative_loss",
    "cumulative_probabilities",
]

Reduction = Literal["mean", "sum", "none"]

# Stands for log(0) in a parameter, where -inf would make an average of weights NaN. It fits in float16.
_LOG_ZERO = -256.0


def cumulative_loss(
    logits: Tensor, grades: Tensor, weight: Tensor | None = None, reduction: Reduction = "mean"
) -> Tensor:
    """The negative log-likelihood of each grade, given falling logits of ``P(Y > k)``.

    `grades` has one position an item or, for intervals, two: the lowest and the highest. A negative
    position is an ungraded item, which is skipped. The mean is over the graded items' weights.
    """
    logits = _widened(logits)
    low, high = grades.unbind(-1) if grades.dim() == 2 and grades.shape[1] == 2 else (grades, grades)
    has_floor, has_ceiling = _passed(logits, low).any(-1), ~_passed(logits, high).all(-1)
    floor = logits.gather(-1, (low.long() - 1).clamp(min=0)[:, None])[:, 0]
    ceiling = logits.gather(-1, high.long().clamp(0, logits.shape[-1] - 1)[:, None])[:, 0]
    # sigmoid(a) - sigmoid(b) = sigmoid(a) sigmoid(-b) (1 - exp(b - a)), which is exact in both tails.
    between = has_floor & has_ceiling
    losses = functional.softplus(-floor) * has_floor + functional.softplus(ceiling) * has_ceiling
    losses = losses - _log_one_minus_exp(torch.where(between, ceiling - floor, -1)) * between
    return _reduced(losses, _weights(low, weight, logits), reduction)


def coral_loss(logits: Tensor, grades: Tensor, weight: Tensor | None = None, reduction: Reduction = "mean") -> Tensor:
    """CORAL (Cao et al. 2020): each item's binary losses, summed over the cuts.

    A negative position is an ungraded item, which is skipped.
    """
    logits = _widened(logits)
    losses = _binary_losses(logits, _passed(logits, grades)).sum(-1)
    return _reduced(losses, _weights(grades, weight, logits), reduction)


def corn_loss(logits: Tensor, grades: Tensor, weight: Tensor | None = None, reduction: Reduction = "mean") -> Tensor:
    """CORN (Shi et al.): each item's binary losses, summed over the cuts that it reached.

    This is the grade's negative log-likelihood. The mean is over items, where coral-pytorch's is
    over the binary losses. A negative position is an ungraded item, which is skipped.
    """
    logits = _widened(logits)
    passed = _passed(logits, grades)
    reached = functional.pad(passed[:, :-1], (1, 0), value=True)
    return _reduced((_binary_losses(logits, passed) * reached).sum(-1), _weights(grades, weight, logits), reduction)


def cumulative_probabilities(logits: Tensor) -> Tensor:
    """Each grade's probability, from falling logits of ``P(Y > k)``: a cumulative or CORAL head's."""
    edges = functional.pad(functional.pad(_widened(logits), (1, 0), value=math.inf), (0, 1), value=-math.inf)
    floor, ceiling = edges[..., :-1], edges[..., 1:]
    return torch.sigmoid(floor) * torch.sigmoid(-ceiling) * -torch.expm1((ceiling - floor).clamp(max=0))


def corn_probabilities(logits: Tensor) -> Tensor:
    """Each grade's probability, from the logits of ``P(Y > k | Y >= k)``."""
    logits = _widened(logits)
    reaches = functional.pad(functional.logsigmoid(logits).cumsum(-1), (1, 0))
    return torch.exp(reaches + functional.pad(functional.logsigmoid(-logits), (0, 1)))


class Head(nn.Module, ABC):
    """What the three heads share. Calling one on features of shape (n, in_features) gives (n, K-1) logits."""

    def __init__(self, in_features: int, n_grades: int, outputs: int) -> None:
        if n_grades < 2:
            raise ValueError(f"n_grades must be 2 or more, not {n_grades}")
        super().__init__()
        self.n_grades = n_grades
        self.linear = nn.Linear(in_features, outputs)

    @staticmethod
    @abstractmethod
    def loss(logits: Tensor, grades: Tensor, weight: Tensor | None = None, reduction: Reduction = "mean") -> Tensor:
        """The loss that this head is trained on."""

    @staticmethod
    @abstractmethod
    def probabilities(logits: Tensor) -> Tensor:
        """Each grade's probability, lowest first."""

    def grades(self, logits: Tensor) -> Tensor:
        """The median grade: how many ``P(Y > k)`` are above one half."""
        return (self.probabilities(logits).cumsum(-1)[..., :-1] < 0.5).sum(-1)


class _ThresholdHead(Head):
    """One score, and thresholds that rise whatever the optimiser does."""

    def __init__(self, in_features: int, n_grades: int) -> None:
        super().__init__(in_features, n_grades, outputs=1)
        # They start where every grade is equally likely at a score of zero.
        start = torch.logit(torch.arange(1, n_grades) / n_grades)
        self.first_threshold = nn.Parameter(start[:1].clone())
        self.log_gaps = nn.Parameter(start.diff().log())

    @property
    def thresholds(self) -> Tensor:
        """The K-1 boundaries on the score."""
        return torch.cat([_widened(self.first_threshold), _widened(self.log_gaps).exp()]).cumsum(0)

    def score(self, features: Tensor) -> Tensor:
        """Each item's latent score, which is what `VoteLoss` compares."""
        return _widened(self.linear(features))[..., 0]

    def forward(self, features: Tensor) -> Tensor:
        return self.score(features)[..., None] - self.thresholds

    probabilities = staticmethod(cumulative_probabilities)


class CumulativeHead(_ThresholdHead):
    """Proportional odds, ``P(Y <= k) = sigmoid(thresholds[k] - score)``, trained on its likelihood."""

    loss = staticmethod(cumulative_loss)


class CoralHead(_ThresholdHead):
    """CORAL: one score and K-1 thresholds, trained on a binary loss at each."""

    loss = staticmethod(coral_loss)


class CornHead(Head):
    """CORN: an output of its own for each ``P(Y > k | Y >= k)``."""

    def __init__(self, in_features: int, n_grades: int) -> None:
        super().__init__(in_features, n_grades, outputs=n_grades - 1)

    def forward(self, features: Tensor) -> Tensor:
        return _widened(self.linear(features))

    loss = staticmethod(corn_loss)
    probabilities = staticmethod(corn_probabilities)


class VoteLoss(nn.Module):
    """The negative log-likelihood of votes on pairs. Give its parameters to the optimiser too.

    With ``d = sharpness * (left - right)``, a vote goes left with chance ``sigmoid(d - tie_margin)``,
    right with ``sigmoid(-d - tie_margin)``, and is otherwise a tie. With chance `lapse` it is a guess.

    Parameters
    ----------
    sharpness : float, optional
        The default is to learn it, starting from 1. With no grades at all, fix it at 1.
    lapse : float, optional
        The default is to learn it, starting from 0.02.
    tie_rate : float, default=0
        The share of ties among all your votes. Above zero, the tie margin is learned.

    Examples
    --------
    >>> loss = VoteLoss(sharpness=1, lapse=0)
    >>> loss(torch.tensor([0.0]), torch.tensor([0.0]), torch.tensor([7]), torch.tensor([3]))
    tensor(0.6931)
    """

    def __init__(self, sharpness: float | None = None, lapse: float | None = None, tie_rate: float = 0.0) -> None:
        if not ((sharpness is None or 0 < sharpness < math.inf) and 0 <= (lapse or 0) < 1 and 0 <= tie_rate < 1):
            raise ValueError("sharpness must be finite and above 0, and lapse and tie_rate from 0 to below 1")
        super().__init__()
        self.tie_rate = tie_rate
        self.log_sharpness = nn.Parameter(torch.tensor(sharpness or 1.0).log(), requires_grad=sharpness is None)
        logit_lapse = torch.tensor(0.02 if lapse is None else lapse).logit()
        self.logit_lapse = nn.Parameter(logit_lapse.clamp(min=_LOG_ZERO), requires_grad=lapse is None)
        # At this margin two equal items tie at the overall rate.
        log_tie_margin = torch.tensor(2 * math.atanh(tie_rate)).log()
        self.log_tie_margin = nn.Parameter(log_tie_margin.clamp(min=_LOG_ZERO), requires_grad=tie_rate > 0)

    @property
    def sharpness(self) -> Tensor:
        return _widened(self.log_sharpness).exp()

    @property
    def lapse(self) -> Tensor:
        return _with_log_zero(self.logit_lapse).sigmoid()

    @property
    def tie_margin(self) -> Tensor:
        return _with_log_zero(self.log_tie_margin).exp()

    def forward(
        self,
        left: Tensor,
        right: Tensor,
        left_votes: Tensor,
        right_votes: Tensor,
        ties: Tensor | None = None,
        reduction: Reduction = "mean",
    ) -> Tensor:
        """The loss of each pair's counts, given the two items' scores. The mean is over votes."""
        if left.dim() != 1 or any(part.shape != left.shape for part in (right, left_votes, right_votes)):
            raise ValueError("the scores and counts must each have one dimension, and one length")
        gap, margin = self.sharpness * (_widened(left) - _widened(right)), self.tie_margin
        for_left, for_right = functional.logsigmoid(gap - margin), functional.logsigmoid(-gap - margin)
        side, votes = (1 - self.tie_rate) / 2, left_votes.to(gap.dtype) + right_votes
        losses = -left_votes.to(gap.dtype) * self._with_guesses(for_left, side)
        losses = losses - right_votes.to(gap.dtype) * self._with_guesses(for_right, side)
        if ties is not None:
            if not self.tie_rate:
                raise ValueError("ties need VoteLoss(tie_rate=...), the share of ties among all your votes")
            neither = functional.logsigmoid(margin - gap) + functional.logsigmoid(margin + gap)
            losses = losses - ties * self._with_guesses(neither + _log_one_minus_exp(-2 * margin), self.tie_rate)
            votes = votes + ties
        return _reduced(losses / votes.clamp(min=torch.finfo(gap.dtype).tiny), votes, reduction)

    def _with_guesses(self, log_chance: Tensor, guessed: float) -> Tensor:
        lapse = _with_log_zero(self.logit_lapse)
        attentive, guessing = functional.logsigmoid(-lapse), functional.logsigmoid(lapse) + math.log(guessed)
        return torch.logaddexp(attentive + log_chance, guessing)

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *others: Any, **named: Any) -> None:
        # Version 0.1 saved log(0) as -inf.
        for key in {f"{prefix}logit_lapse", f"{prefix}log_tie_margin"} & state_dict.keys():
            state_dict[key] = state_dict[key].clamp(min=_LOG_ZERO)
        super()._load_from_state_dict(state_dict, prefix, *others, **named)


def _with_log_zero(parameter: Tensor) -> Tensor:
    """The parameter, with -inf for `_LOG_ZERO` even where averaging has rounded it."""
    return torch.where(parameter > _LOG_ZERO / 2, _widened(parameter), -math.inf)


def _widened(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))


def _passed(logits: Tensor, grades: Tensor) -> Tensor:
    """Whether each item's grade is above each cut."""
    if logits.dim() != 2 or grades.shape != logits.shape[:1]:
        raise ValueError(f"logits of shape {tuple(logits.shape)} do not go with grades of shape {tuple(grades.shape)}")
    if grades.is_floating_point():
        raise TypeError("grades must be integers: positions from 0, or -1 for an ungraded item")
    cuts = logits.shape[1]
    positions = torch.arange(cuts + 1, device=grades.device)
    try:
        # Indexing checks the range on the grades' device, so the host does not wait and vmap can batch it.
        checked = positions[grades.long().clamp(min=0)]
    except IndexError:
        raise RuntimeError(f"grades must be positions from 0 to {cuts}") from None
    return checked[:, None] > positions[:-1]


def _binary_losses(logits: Tensor, passed: Tensor) -> Tensor:
    return functional.softplus(torch.where(passed, -logits, logits))


def _log_one_minus_exp(negative: Tensor) -> Tensor:
    """``log(1 - exp(x))``, kept finite where rounding has made two logits equal."""
    return torch.log(-torch.expm1(negative.clamp(max=-torch.finfo(negative.dtype).eps)))


def _weights(grades: Tensor, weight: Tensor | None, like: Tensor) -> Tensor:
    graded = (grades >= 0).to(like.dtype)
    if weight is not None and weight.shape != graded.shape:
        raise ValueError(f"weight must have the shape {tuple(graded.shape)}, not {tuple(weight.shape)}")
    return graded if weight is None else graded * weight


def _reduced(losses: Tensor, weights: Tensor, reduction: Reduction) -> Tensor:
    weighted = losses * weights
    if reduction == "mean":
        total = weights.sum()
        return weighted.sum() / torch.where(total > 0, total, 1)
    if reduction not in ("sum", "none"):
        raise ValueError(f'reduction must be "mean", "sum" or "none", not {reduction!r}')
    return weighted.sum() if reduction == "sum" else weighted
