"""The bar that the core draws while an encoder is downloaded or reads texts."""

from typing import Any

from tqdm import tqdm


class Bar:
    def __init__(self) -> None:
        self._bar: Any = None

    def show(self, stage: str, done: int, total: int | None) -> None:
        if self._bar is not None and (self._bar.desc, self._bar.total) != (stage, total):
            self.close()
        if done == total:
            self.close()
            return
        if self._bar is None:
            self._bar = tqdm(desc=stage, total=total, initial=done, unit="", delay=2, mininterval=1, leave=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None
