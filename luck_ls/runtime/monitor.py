"""Enforces the time and memory limits of a running program."""

from luck_ls.ir.terms import Program
from luck_ls.runtime.integer_memory import IntegerMemoryGuard
from luck_ls.util.deadline import Deadline

_STEPS_PER_CHECK = 50_000


class ResourceMonitor:
    """`deadline` may be replaced between runs. `activity` is the text of the progress reports."""

    def __init__(self, program: Program, deadline: Deadline, activity: str = "running") -> None:
        self.deadline = deadline
        self.activity = activity
        self.integer_memory = IntegerMemoryGuard(program)
        self.check_count = 0
        """The number of deadline checks: a measure of work that does not depend on the machine."""
        self._step_count = 0

    def check_deadline(self) -> None:
        self.check_count += 1
        self.deadline.check(self.activity)

    def check_limits(self) -> None:
        self.check_deadline()
        self.integer_memory.check_usage()

    def count_step(self) -> None:
        """Check the limits periodically. Traversals call this, since a shared value can be exponential."""
        self._step_count += 1
        if self._step_count > _STEPS_PER_CHECK:
            self._step_count = 0
            self.check_limits()

    def count_large_integer(self, bit_count: int) -> None:
        self.check_deadline()
        self.integer_memory.record_allocation(bit_count)
