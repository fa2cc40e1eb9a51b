"""Cooperative multitasking: any function that calls `Deadline.check` can be suspended there and resumed."""

import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing, suppress
from math import inf
from threading import Semaphore, Thread
from time import monotonic

from luck_ls.util.deadline import THREAD_CLOCK, Deadline, OutOfTime

_INITIAL_SLICE_SECONDS = 0.02
_MAX_SLICE_SECONDS = 0.5


class Task[T]:
    """Runs `function` in time slices. The owner must call `cancel` unless the task has finished.

    The thread only holds the task's stack: the task and its owner never run at the same time.
    """

    def __init__(self, function: Callable[[], T]) -> None:
        self.result: T | None = None
        """None if `function` has not returned, or raised `OutOfTime`."""
        self.is_finished = False
        self.elapsed_seconds = 0.0
        """The total time in `advance`."""
        self._function = function
        self._thread: Thread | None = None
        self._resumed, self._suspended = Semaphore(0), Semaphore(0)
        self._slice_end = -inf
        self._is_cancelled = False
        self._error: BaseException | None = None

    def advance(self, seconds: float) -> None:
        """Run until the first deadline check after `seconds`. Raises what `function` raises."""
        if self.is_finished:
            return
        start = monotonic()
        # A task that a task owns must not run past its owner's slice.
        self._slice_end = min(start + seconds, THREAD_CLOCK.slice_end)
        if self._thread is None:
            self._thread = Thread(target=self._run, args=[THREAD_CLOCK.suspended_seconds], daemon=True)
            self._thread.start()
        else:
            self._resumed.release()
        self._suspended.acquire()
        self.elapsed_seconds += monotonic() - start
        self._raise_error()

    def cancel(self) -> None:
        """Raise `OutOfTime` at each later deadline check of the task, and wait until it finishes."""
        self._is_cancelled = True
        # A daemon thread cannot run during interpreter shutdown.
        if self._thread is not None and not sys.is_finalizing():
            self._resumed.release()
            self._thread.join()
        self.is_finished = True
        self._raise_error()

    def _raise_error(self) -> None:
        error, self._error = self._error, None
        if error is not None:
            raise error

    def _run(self, suspended_seconds: float) -> None:
        clock = THREAD_CLOCK
        clock.suspended_seconds, clock.slice_end, clock.suspend = (
            suspended_seconds,
            self._slice_end,
            self._suspend,
        )
        try:
            with suppress(OutOfTime):
                self.result = self._function()
        except BaseException as error:
            self._error = error
        self.is_finished = True
        self._suspended.release()

    def _suspend(self) -> None:
        if not self._is_cancelled:
            start = monotonic()
            self._suspended.release()
            self._resumed.acquire()
            THREAD_CLOCK.suspended_seconds += monotonic() - start
        if self._is_cancelled:
            THREAD_CLOCK.slice_end = -inf
            raise OutOfTime
        THREAD_CLOCK.slice_end = self._slice_end


def run_interleaved[T](functions: Sequence[Callable[[], T]], deadline: Deadline) -> list[T | None]:
    """Give the functions equal time until all return. The result is None for one that raised `OutOfTime`."""
    tasks = [Task(function) for function in functions]
    list(_iterate_finished_tasks(tasks, deadline))
    return [task.result for task in tasks]


def find_first[T](functions: Sequence[Callable[[], T | None]], deadline: Deadline) -> T | None:
    """Give the functions equal time until one returns a result other than None."""
    with closing(_iterate_finished_tasks([Task(function) for function in functions], deadline)) as tasks:
        return next((task.result for task in tasks if task.result is not None), None)


def _iterate_finished_tasks[T](tasks: Sequence[Task[T]], deadline: Deadline) -> Generator[Task[T]]:
    pending = list(tasks)
    seconds = min(_INITIAL_SLICE_SECONDS, deadline.remaining / (4 * len(tasks) or 1))
    with ExitStack() as stack, suppress(OutOfTime):
        for task in tasks:
            stack.callback(task.cancel)
        while pending:
            for task in pending[:]:
                deadline.check()
                task.advance(min(seconds, deadline.remaining))
                if task.is_finished:
                    pending.remove(task)
                    yield task
            seconds = min(2 * seconds, _MAX_SLICE_SECONDS)
    # A cancelled function may catch `OutOfTime` and return a partial result.
    yield from pending
