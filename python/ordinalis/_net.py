"""A multilayer network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ._estimator import OrdinalEstimator


@dataclass(eq=False, repr=False)
class OrdinalNet(OrdinalEstimator):
    """A multilayer network for tables, trained by minibatch Adam.

    For images or language models, see `ordinalis.torch`. A parameter that is None is chosen from the data.

    Parameters
    ----------
    head : {"cumulative", "coral", "corn"}, default="cumulative"
        The last layer and its loss. Only the cumulative head learns from intervals and votes.
    hidden : list of int, default=(32, 32)
        The number of units in each hidden layer.
    epochs : int, optional
        The number of passes over the rows or, with early stopping, the most that there may be.
    batch_size : int, optional
        The rows of one step.
    learning_rate : float, default=0.01
        Adam's step size.
    weight_decay : float, optional
        Decoupled weight decay, as in AdamW.
    early_stopping : bool, default=True
        Whether held-out items decide the number of epochs. Each of several folds then trains a
        network, and the model is their mean.
    sharpness : float, optional
        How sharply votes follow a gap in score. The default is to fit it.
    lapse : float, optional
        The share of votes that are guesses. The default is to fit it.
    grades, decide, class_weight, categorical, text, encoder, missing_codes, position_bias, ranges, random_state, n_jobs
        See `OrdinalEstimator`.

    Examples
    --------
    >>> X = [[hours] for hours in range(60)]
    >>> model = OrdinalNet(head="corn").fit(X, [1] * 20 + [2] * 20 + [3] * 20)
    >>> model.predict([[5], [30], [55]])
    array([1, 2, 3])
    """

    _model_name = "net"

    head: Literal["cumulative", "coral", "corn"] = "cumulative"
    hidden: Sequence[int] = (32, 32)
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float = 0.01
    weight_decay: float | None = None
    early_stopping: bool = True
    sharpness: float | None = None
    lapse: float | None = None
