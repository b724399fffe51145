"""Dask's collections as lists of lazy blocks of rows, and ways to combine what tasks make of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask import delayed

Lazy: TypeAlias = Any
"""A `Delayed` or a `Future`."""

# So many results meet in one task, or at the driver.
_FAN_IN = 16

# Dask's names for the tasks that give a partition's rows in the order in which they happened to arrive.
_UNORDERED_SHUFFLES = ("diskshuffle-", "p2pshuffle-", "hashjoinp2p-")


def blocks(collection: Any, name: str) -> list[Lazy]:
    """The partitions of a frame or a series, or the chunks of an array's rows."""
    # Any optimisation would give X and y a shuffle each, and so each its own order of rows.
    if isinstance(collection, dd.DataFrame | dd.Series):
        # Dask's full optimisation joins files by the size of the columns read, so X and y would part ways.
        frame = collection if _shuffles(collection) else collection.simplify()
        return list(frame.to_delayed(optimize_graph=False))
    if isinstance(collection, da.Array) and collection.ndim:
        return list(whole_rows(collection).to_delayed(optimize_graph=not _shuffles(collection)).ravel())
    raise TypeError(
        f"{name} must be a Dask array or data frame, not {type(collection).__name__}\n"
        "hint: what fits in one machine's memory needs no cluster"
    )


def whole_rows(array: Any) -> Any:
    return array.rechunk(dict.fromkeys(range(1, array.ndim), -1)) if max(array.numblocks[1:], default=1) > 1 else array


def blocks_beside(leader: Any, collection: Any, name: str) -> list[Lazy]:
    """The blocks that hold the same rows as the leader's; None for each if there is no collection."""
    count = leader.numblocks[0] if isinstance(leader, da.Array) else leader.npartitions
    if collection is None:
        return [None] * count
    if (
        isinstance(leader, da.Array)
        and isinstance(collection, da.Array)
        and len({leader.shape[0], *collection.shape[:1]}) == 1
    ):
        collection = collection if np.isnan(leader.shape[0]) else collection.rechunk({0: leader.chunks[0]})
    found = blocks(collection, name)
    if len(found) != count:
        raise ValueError(
            f"{name} has {len(found)} partitions for the {count} of the items\n"
            "hint: take both from one frame, so that their rows stay together"
        )
    own, leaders = _shuffles(collection), _shuffles(leader)
    if own - leaders and leaders - own:
        raise ValueError(
            f"{name} and the items come from separate shuffles, so their rows are in different orders\n"
            'hint: take both from one frame without making arrays of them, or shuffle with shuffle_method="tasks"'
        )
    return found


def concatenated(parts: Sequence[Any]) -> Any:
    """Blocks of one kind as one."""
    parts = [part for part in parts if len(part)] or parts[:1]
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    whole = pd.concat(parts, ignore_index=True)
    # Unless the categories are the same in every part, pandas makes them plain values.
    columns = parts[0].select_dtypes("category").columns if whole.ndim == 2 else []
    return whole.astype(dict.fromkeys(columns, "category")) if len(columns) else whole


def reduced(results: list[Lazy], merge: Callable[[list[Lazy]], Lazy]) -> list[Lazy]:
    """A few results that stand for many. They merge in a fixed order, so the sums never vary."""
    while len(results) > _FAN_IN:
        results = [merge(results[first : first + _FAN_IN]) for first in range(0, len(results), _FAN_IN)]
    return results


def routed(outboxes: list[Lazy], receivers: int) -> list[Lazy]:
    """Delivers letters by Dask's shuffle. An outbox is a dict by receiver, and each result a dict by sender."""
    with dask.config.set({"dataframe.convert-string": False}):
        frames = [delayed(_letters)(outbox, sender) for sender, outbox in enumerate(outboxes)]
        letters = dd.from_delayed(frames, meta=_letters({}, 0), verify_meta=False)
        # This method, unlike the peer-to-peer one, redoes only what a dead worker held.
        delivered = letters.set_index("receiver", divisions=list(range(receivers + 1)), shuffle_method="tasks")
        return [delayed(_opened)(frame) for frame in delivered.to_delayed(optimize_graph=False)]


def by_receiver(receivers: Any) -> dict[int, Any]:
    """The rows, in order, that go to each receiver."""
    return {int(receiver): rows for receiver, rows in pd.Series(receivers).groupby(receivers).indices.items()}


@contextmanager
def in_partition(place: int, of: str = "") -> Iterator[None]:
    """Rows in messages count from their partition's first, so the messages must name it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in partition {place}{of}: {error}") from None


def _shuffles(collection: Any) -> set[str]:
    """The steps on the way to a collection that order its rows anew in every run."""
    names = {str(key[0]) for key in collection.__dask_graph__() if isinstance(key, tuple)}
    return {name for name in names if any(shuffle in name for shuffle in _UNORDERED_SHUFFLES)}


def _letters(outbox: dict[int, Any], sender: int) -> Any:
    contents = np.fromiter(outbox.values(), object, len(outbox))
    return pd.DataFrame(
        {"receiver": np.array(list(outbox), np.int64), "sender": sender, "contents": pd.Series(contents, dtype=object)}
    )


def _opened(letters: Any) -> dict[int, Any]:
    letters = letters.sort_values("sender")
    return dict(zip(letters["sender"].tolist(), letters["contents"], strict=True))
