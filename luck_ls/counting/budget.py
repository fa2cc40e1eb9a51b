"""A limit on counting that is measured in work, so that the chosen method does not depend on the clock."""

from luck_ls.ir.terms import Site
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.outcomes import RunError

COUNTING_ACTIVITY = "counting solutions"


class BudgetExceeded(Exception):
    pass


class UncountableError(RunError):
    def __init__(self, site: Site, reason: str) -> None:
        hint = (
            "Bound the sizes and integers more tightly, apply `uniform` to smaller parts of the value, "
            "or use weights instead."
        )
        message = f"The solutions cannot be counted within the limits: {reason}."
        super().__init__(site, "uncountable", message, hint)
        self.reason = reason


class WorkBudget:
    """A unit of work is about 10 µs. The deadline of `monitor` applies too."""

    def __init__(self, monitor: ResourceMonitor, remaining: float) -> None:
        self.monitor = monitor
        self.remaining = remaining

    def charge(self, work: int) -> None:
        self.remaining -= work
        self.require(0)
        # Counts are cached, so their work varies, and an enclosing `WorkMeter` must not see it.
        self.monitor.deadline.get_wall_clock().check(COUNTING_ACTIVITY)

    def require(self, work: int) -> None:
        """Fail now if `work` more units would exceed the budget."""
        if work > self.remaining:
            raise BudgetExceeded
