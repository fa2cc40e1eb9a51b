"""The resource limits of one run."""

import sys
lazy import resource

from luck_ls.ir.terms import Site
from luck_ls.runtime.outcomes import RunError
from luck_ls.util.runtime_limits import GC_THRESHOLD, RECURSION_LIMIT, RuntimeLimitOverride

_ADDRESS_SPACE_PER_CALL = 8_192


def _limit_by_address_space(call_depth: int) -> int:
    """CPython can crash if it cannot allocate a frame, so under `ulimit -v` this limit comes first."""
    if sys.platform != "win32" and (byte_count := resource.getrlimit(resource.RLIMIT_AS)[0]) > 0:
        return min(call_depth, byte_count // _ADDRESS_SPACE_PER_CALL)
    return call_depth


MAX_CALL_DEPTH = _limit_by_address_space(500_000)
MAX_INTEGER_BITS = 1 << 22
MAX_INTEGER_MEGABYTES = 1024
"""The total size of the large integers in all active calls."""
GROWTH_HINT = "Check for a number that grows without end."
CALLS_PER_TICK = 20_000

_RECURSION_INCREMENT = RECURSION_LIMIT, 4 * MAX_CALL_DEPTH
_GC_INCREMENT = GC_THRESHOLD, 500_000


class TooDeep(RunError):
    def __init__(self, site: Site) -> None:
        super().__init__(
            site,
            "recursion-limit",
            f"Calls nest more deeply than the limit of {MAX_CALL_DEPTH:,}.",
            "Check that this recursion has a base case that it reaches.",
        )


def reduce_gc_frequency() -> RuntimeLimitOverride:
    """Raise the GC threshold, so that the collector does not repeatedly traverse a growing heap."""
    return RuntimeLimitOverride(_GC_INCREMENT)


def raise_recursion_limit() -> RuntimeLimitOverride:
    """Allow deep recursion, with `reduce_gc_frequency`.

    A plain call between Python functions takes no C stack. A call with `*args`, or
    through a generator or a builtin, does: code that recurses as deeply as a Luck program avoids those.
    """
    return RuntimeLimitOverride(_RECURSION_INCREMENT, _GC_INCREMENT)
