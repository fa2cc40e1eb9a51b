"""One run of a Hypothesis test against one bug."""

import gc
from dataclasses import dataclass
from time import process_time
from typing import Any

from hypothesis import HealthCheck, given, seed, settings
from hypothesis.errors import Unsatisfiable
from hypothesis.strategies import SearchStrategy

from benchmarks.bug_finding.workload import Property

MAX_EXAMPLES = 10_000


class SearchTimeout(BaseException):
    """Not an `Exception`, so that Hypothesis stops instead of shrinking it."""


@dataclass(frozen=True)
class TrialResult:
    """Times are CPU seconds. If the bug was not found, `size` is `None`."""

    test_count: int
    """Up to and including the first failure."""
    search_time: float
    shrink_time: float
    shrink_test_count: int
    size: int | None
    counterexample: str | None

    @property
    def total_time(self) -> float:
        return float("inf") if self.size is None else self.search_time + self.shrink_time


def run_trial(
    tested: Property, bug: str | None, strategy: SearchStrategy[Any], seed_value: int, timeout: float
) -> TrialResult:
    """Run every default phase. `timeout` limits the CPU seconds before the first failure."""
    call_count = 0
    first_failure: tuple[int, float] | None = None
    last_failing_case = None

    @seed(seed_value)
    @settings(
        settings.get_profile("default"),
        max_examples=MAX_EXAMPLES,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def run_test(case: object) -> None:
        nonlocal call_count, first_failure, last_failing_case
        if first_failure is None and process_time() - start_time > timeout:
            raise SearchTimeout
        call_count += 1
        try:
            tested.check(bug, case)
        except Exception:
            first_failure = first_failure or (call_count, process_time())
            last_failing_case = case
            raise

    gc.collect()
    start_time = process_time()
    try:
        run_test()
    except SearchTimeout, Unsatisfiable:
        pass
    except Exception:
        if first_failure is None:
            raise
    end_time = process_time()
    if first_failure is None:
        return TrialResult(call_count, end_time - start_time, 0.0, 0, None, None)
    test_count, failure_time = first_failure
    return TrialResult(
        test_count=test_count,
        search_time=failure_time - start_time,
        shrink_time=end_time - failure_time,
        shrink_test_count=call_count - test_count,
        size=tested.get_size(last_failing_case),
        counterexample=repr(last_failing_case),
    )
