"""Warnings that point at the user's own line."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType

from sklearn.exceptions import ConvergenceWarning


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_of(notices: Iterable[str]) -> None:
    """Passes on what the core had to say."""
    for notice in notices:
        unconverged = "not converge" in notice or "no maximum" in notice
        warn(notice, ConvergenceWarning if unconverged else UserWarning)
