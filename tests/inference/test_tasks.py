"""Suspending and resuming functions at their deadline checks."""

import threading
from itertools import count
from math import inf

import pytest

from luck_ls.util.deadline import Deadline, OutOfTime
from luck_ls.util.tasks import Task, find_first, run_interleaved


def loop_forever():
    while True:
        Deadline().check()


def test_a_task_resumes_where_it_was_suspended():
    visited = []

    def visit():
        for index in range(5):
            visited.append(index)
            Deadline().check()
        return "done"

    task = Task(visit)
    for expected_length in range(1, 6):
        task.advance(0)
        assert (visited, task.is_finished) == (list(range(expected_length)), False)
    task.advance(inf)
    assert (task.is_finished, task.result) == (True, "done")


def test_the_clock_of_a_suspended_task_is_stopped():
    def measure_suspension():
        deadline = Deadline(1_000)
        deadline.check()
        return 1_000 - deadline.remaining

    task, owner_deadline = Task(measure_suspension), Deadline(1_000)
    task.advance(0)
    threading.Event().wait(0.2)
    task.advance(inf)
    assert task.result <= 1_000 - owner_deadline.remaining - 0.19


def test_cancelling_raises_at_every_later_check_and_ends_the_thread():
    def count_timeouts():
        timeout_count = 0
        for _ in range(3):
            try:
                loop_forever()
            except OutOfTime:
                timeout_count += 1
        return timeout_count

    thread_count, task = threading.active_count(), Task(count_timeouts)
    task.advance(0)
    task.cancel()
    assert (task.result, threading.active_count()) == (3, thread_count)


def test_an_error_reaches_the_owner_and_cancels_the_other_tasks():
    thread_count = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        run_interleaved([loop_forever, lambda: 1 // 0], Deadline())
    assert threading.active_count() == thread_count


def test_an_endless_function_does_not_block_the_others():
    assert find_first([loop_forever, lambda: None, lambda: 0], Deadline()) == 0
    assert find_first([lambda: None], Deadline()) is None


def test_nested_tasks_are_suspended_and_cancelled_with_their_owner():
    thread_count, counter = threading.active_count(), count()

    def count_forever():
        while True:
            next(counter)
            Deadline().check()

    task = Task(lambda: run_interleaved([count_forever, count_forever], Deadline()))
    while next(counter) < 1_000:
        task.advance(0.01)
    before = next(counter)
    threading.Event().wait(0.02)
    assert next(counter) == before + 1
    task.cancel()
    assert (task.result, threading.active_count()) == ([None, None], thread_count)
