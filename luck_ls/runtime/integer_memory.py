"""Limits the memory that the large integers of one run retain.

A call retains its arguments until it returns, so `grow (2 * n)` allocates gigabytes before it reaches the
limit on an integer's size or on the call depth. Generated code does not report its sums, for speed, so the
guard attributes to integers any growth of the process that is too fast for frames and constructors.
"""

import os

from luck_ls.ir.terms import Program
from luck_ls.runtime.limits import CALLS_PER_TICK, GROWTH_HINT, MAX_INTEGER_MEGABYTES
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.stack_inspection import find_active_recursive_call
lazy from luck_ls.util.memory import get_resident_megabytes

LONG_INTEGER_BITS = 10_000
"""Shorter integers cannot reach the memory limit before the calls reach the depth limit."""

_BITS_PER_MEGABYTE = 1 << 23
_BITS_PER_MEASUREMENT = 4 * CALLS_PER_TICK * LONG_INTEGER_BITS
_MIN_ATTRIBUTED_MEGABYTES = CALLS_PER_TICK * LONG_INTEGER_BITS / _BITS_PER_MEGABYTE


class IntegerMemoryGuard:
    def __init__(self, program: Program) -> None:
        self.check_count = 0
        """The number of `check_usage` calls in the current run. A new run sets it to 0."""
        self._program = program
        self._unmeasured_bits = 0
        self._resident_megabytes = self._retained_megabytes = 0.0

    def record_allocation(self, bit_count: int) -> None:
        self._unmeasured_bits += bit_count
        if self._unmeasured_bits > _BITS_PER_MEASUREMENT:
            self.check_usage()

    def check_usage(self) -> None:
        """Raise `RunError` at the limit. The first check of a run is free, so short runs measure nothing."""
        self._unmeasured_bits = 0
        self.check_count += 1
        if self.check_count == 1:
            self._retained_megabytes = 0
            return
        previous, self._resident_megabytes = self._resident_megabytes, get_resident_megabytes(os.getpid())
        growth = self._resident_megabytes - previous
        if self.check_count > 2 and abs(growth) > _MIN_ATTRIBUTED_MEGABYTES:
            self._retained_megabytes += growth
        if self._retained_megabytes > MAX_INTEGER_MEGABYTES:
            message = f"The integers of the active calls exceed the limit of {MAX_INTEGER_MEGABYTES:,} MB."
            raise RunError(find_active_recursive_call(self._program), "integer-limit", message, GROWTH_HINT)
