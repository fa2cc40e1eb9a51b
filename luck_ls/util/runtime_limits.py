"""Raises interpreter limits while any thread needs them, then restores the host program's values."""

import gc
import sys
from collections.abc import Callable
from contextlib import ContextDecorator
from threading import RLock


class RuntimeLimit:
    def __init__(self, read: Callable[[], int], write: Callable[[int], None]) -> None:
        self._read = read
        self._write = write
        self._lock = RLock()
        self._original = 0
        self._increments: list[int] = []

    def add(self, increment: int) -> None:
        with self._lock:
            if not self._increments:
                self._original = self._read()
            self._increments.append(increment)
            self._update_limit()

    def remove(self, increment: int) -> None:
        with self._lock:
            self._increments.remove(increment)
            self._update_limit()

    def _update_limit(self) -> None:
        # A GC threshold of 0 means that the host disabled collection, so 0 is preserved.
        self._write(self._original and self._original + max([0, *self._increments]))


RECURSION_LIMIT = RuntimeLimit(sys.getrecursionlimit, sys.setrecursionlimit)
GC_THRESHOLD = RuntimeLimit(lambda: gc.get_threshold()[0], gc.set_threshold)


class RuntimeLimitOverride(ContextDecorator):
    def __init__(self, *increments: tuple[RuntimeLimit, int]) -> None:
        self._increments = increments

    def __enter__(self) -> None:
        for setting, increment in self._increments:
            setting.add(increment)

    def __exit__(self, *_: object) -> None:
        for setting, increment in self._increments:
            setting.remove(increment)
