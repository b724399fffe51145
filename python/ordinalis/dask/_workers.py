"""Taking the core's requests to the partitions. Every task is safe to repeat, so Dask may redo what it loses."""

from typing import Any

import numpy as np
from dask import delayed
from dask.distributed import get_worker

from .. import _core
from ._blocks import Lazy, in_partition, reduced
from ._partitions import Partition


class Workers:
    """What the core calls a cluster."""

    def __init__(self, client: Any, partitions: list[Lazy], answered: dict[bytes, list[bytes]]) -> None:
        self._client = client
        self._partitions = partitions
        self._answered = answered
        self._shards: list[Lazy] = []

    def ask(self, request: bytes) -> list[bytes]:
        return self._answered.get(request) or list(self._client.compute(replies(self._partitions, request), sync=True))

    def keep(self, request: bytes) -> None:
        """Each worker gets one run of shards, so that a round trip is one task a worker, not one a partition."""
        shared, addresses = delayed(request, traverse=False), sorted(self._client.nthreads())
        shards = [delayed(_shard)(partition, shared) for partition in self._partitions]
        runs = np.array_split(np.arange(len(shards)), np.clip(len(addresses), 1, len(shards)))
        self._shards = [
            self._client.compute(
                delayed(list)([shards[place] for place in run]),
                workers=addresses[at : at + 1] or None,
                allow_other_workers=bool(addresses),
            )
            for at, run in enumerate(runs)
        ]

    def ask_kept(self, request: bytes) -> list[bytes]:
        answers = self._client.map(_answer_kept, self._shards, [request] * len(self._shards), pure=False)
        merged = reduced(answers, lambda some: self._client.submit(_core.Shard.merge, some, pure=False))
        return list(self._client.gather(merged))


def replies(partitions: list[Lazy], request: bytes) -> list[Lazy]:
    """A few that stand for those of all partitions."""
    shared = delayed(request, traverse=False)
    answers = [delayed(_answer)(partition, shared) for partition in partitions]
    return reduced(answers, lambda some: delayed(_core.cluster_merge)(shared, some))


def worker_threads() -> int:
    """The threads of the worker that runs this task; zero, for every core, under Dask's local schedulers."""
    try:
        return int(get_worker().state.nthreads)
    except ValueError:
        return 0


def _answer(partition: Partition, request: bytes) -> bytes:
    with in_partition(partition.place):
        return _core.cluster_answer(partition, request, worker_threads())


def _shard(partition: Partition, request: bytes) -> _core.Shard:
    return _core.Shard.of(partition, request, worker_threads())


def _answer_kept(shards: list[_core.Shard], request: bytes) -> bytes:
    return _core.Shard.answer(shards, request, worker_threads())
