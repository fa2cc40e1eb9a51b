"""The amounts of work at which a stream changes its sampling method."""

from typing import NamedTuple


class StreamLimits(NamedTuple):
    """In the work units of `RandomRuns.work`."""

    general_work: float = 2_000
    """The work of general runs after which the query is specialised."""
    initial_graph_budget: float = 20_000
    trial_count: int = 200
    """The number of values that measure how much work the graph would save."""
    max_graph_increment: float = 10_000
    """Bounds one pause for the graph, unless the failures since the last value took more work."""
    initial_conditioning_work: float = 2_000
    min_conditioning_budget: float = 20_000
    max_conditioning_budget: float = 1_000_000
    untraced_work: float = 6_000
    """The work of general and specialised runs after which tracing is tried."""
    min_direct_tracing_work: float = 100
    """A `direct` stream is traced before its first value, so only if a run takes this much work."""


DEFAULT_LIMITS = StreamLimits()
