"""Limits on time and on work."""

from collections.abc import Callable
from math import inf
from threading import local
from time import monotonic

type Progress = Callable[[str], None]
"""Receives a description of the current activity, a few times a second."""

_PROGRESS_INTERVAL = 0.25


class OutOfTime(Exception):
    """Raised by `Deadline.check`."""


class _ThreadClock(local):
    """The time slice of the current thread, if it runs a `Task`. Its clock stops while it is suspended."""

    slice_end = inf
    suspended_seconds = 0.0
    suspend: Callable[[], None]
    """Ends the slice. Returns in the next one, or raises `OutOfTime` if the task is cancelled."""


THREAD_CLOCK = _ThreadClock()


def get_time() -> float:
    """Monotonic seconds, without the time for which the current task was suspended."""
    return monotonic() - THREAD_CLOCK.suspended_seconds


class Deadline:
    def __init__(self, seconds: float = inf, progress: Progress | None = None) -> None:
        self.end = get_time() + seconds
        self._progress = progress
        self._next_report = monotonic() + _PROGRESS_INTERVAL

    def renew(self, seconds: float) -> None:
        self.end = get_time() + seconds

    @property
    def remaining(self) -> float:
        return max(0.0, self.end - get_time())

    def get_wall_clock(self) -> Deadline:
        """The time limit alone, without the work limit of a `WorkMeter`."""
        return self

    def at_most(self, seconds: float) -> Deadline:
        return Deadline(min(seconds, self.remaining), self._progress)

    def check(self, activity: str = "", count: int = 0) -> None:
        """Raise `OutOfTime` past the deadline; may suspend the current task. `activity` formats `count`."""
        now = monotonic()
        if now >= THREAD_CLOCK.slice_end:
            THREAD_CLOCK.suspend()
            now = monotonic()
        if now >= self.end and now - THREAD_CLOCK.suspended_seconds >= self.end:
            raise OutOfTime
        if self._progress is not None and activity and now >= self._next_report:
            self._next_report = now + _PROGRESS_INTERVAL
            self._progress(activity.format(count))


class WorkMeter(Deadline):
    """Expires when `used` exceeds `limit`, so that a result does not depend on the machine's speed."""

    work_per_check = 1

    def __init__(self, limit: float = 0) -> None:
        super().__init__()
        self.used = 0
        self.limit = limit
        self.wall_clock: Deadline = Deadline()

    @property
    def is_exhausted(self) -> bool:
        return self.used > self.limit

    def get_wall_clock(self) -> Deadline:
        return self.wall_clock

    def check(self, activity: str = "", count: int = 0) -> None:
        self.charge(self.work_per_check)
        self.wall_clock.check()

    def charge(self, work: int) -> None:
        self.used += work
        if self.is_exhausted:
            raise OutOfTime
