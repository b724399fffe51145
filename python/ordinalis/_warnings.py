"""Warnings that point at the user's own line."""

import sys
import warnings
from types import FrameType
from typing import TypeAlias

from sklearn.exceptions import ConvergenceWarning

Notices: TypeAlias = list[tuple[str, bool]]
"""Each notice's text, and whether it is more than a note."""


class NoteWarning(UserWarning):
    """A remark on what was done with the data, as opposed to a reason to distrust the result.

    ``warnings.simplefilter("ignore", NoteWarning)`` is the command line's ``--quiet``.
    """


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and str(frame.f_globals.get("__package__")).partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_of(notices: Notices) -> None:
    """Passes on what the core had to say."""
    for message, is_warning in notices:
        unconverged = "not converge" in message or "no maximum" in message
        warn(message, ConvergenceWarning if unconverged else UserWarning if is_warning else NoteWarning)
