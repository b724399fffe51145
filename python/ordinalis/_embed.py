"""An encoder's vectors for their own sake."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._cells import as_vector, text
from ._classifier import threads


def embed(texts: Any, encoder: str | os.PathLike[str], *, n_jobs: int | None = None) -> NDArray[np.float32]:
    """The vector of each text under a pretrained encoder, as a row: for models that read no text.

    Parameters
    ----------
    texts : array-like of shape (n_items,)
        A missing one is read as empty.
    encoder : str or path
        A name on Hugging Face, or a folder. Its own prefix, pooling and normalisation are followed.
    n_jobs : int, optional
        The number of threads, which never changes a result. The default is every core.
    """
    # An array of text would give every cell the room of the longest.
    cells = as_vector(np.array(texts, object) if isinstance(texts, list | tuple) else texts, "texts")
    width, values = _core.embed(text(cells.tolist()), os.fspath(encoder), threads(n_jobs))
    return values.reshape(len(cells), width)
