"""Saturated answers: a caller that only tests `nodes t >= 10` needs no exit for each count above 10.

An integer answer above its routine's limit is replaced by one `LowerBound`. If a run needs more than that
bound, the limit is raised and the calls that answer it are explored again.
"""

from math import inf

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.ir.values import Value
from luck_ls.runtime.choice_points import Routine
from luck_ls.runtime.integers import FLIPPED
from luck_ls.runtime.store import RELATIONS
from luck_ls.runtime.unknowns import SymbolicValue, force_value

DEFAULT_ANSWER_LIMIT = 1


class LimitTooLow(Exception):
    def __init__(self, routine: Routine, shortfall: float) -> None:
        self.routine = routine
        self.shortfall = shortfall


class LowerBound(SymbolicValue):
    """Any integer that is at least `low`, computed from a saturated answer of `routine`."""

    __slots__ = ("low", "routine")
    is_storable = False

    def __init__(self, low: int, routine: Routine) -> None:
        self.low = low
        self.routine = routine

    def force(self) -> Value:
        raise LimitTooLow(self.routine, inf)

    def calculate(self, operator: str, left: Value, right: Value) -> Value | None:
        other = right if left is self else left
        if operator == "+" and type(other) is LowerBound:
            return LowerBound(self.low + other.low, self.routine)
        if operator == "+" or (operator == "-" and left is self):
            offset = force_value(other)
            return LowerBound(self.low + (offset if operator == "+" else -offset), self.routine)
        return None

    def compare(self, operator: str, left: Value, right: Value) -> bool | None:
        operator, other = (operator, right) if left is self else (FLIPPED[operator], left)
        if type(other) is AffineInterval:
            other = other.force()
        if type(other) is not int:
            return None
        if other > self.low or (other == self.low and operator not in (">=", "<")):
            raise LimitTooLow(self.routine, other - self.low + 1)
        return bool(RELATIONS[operator](self.low, other))


class AnswerLimits:
    def __init__(self, default_limit: float) -> None:
        self._default_limit = default_limit
        self._limits: dict[Routine, float] = {}
        self._bounds: dict[Routine, LowerBound] = {}
        """One object for each routine, so that exits with a saturated answer are equal."""

    def saturate(self, routine: Routine, answer: int | LowerBound) -> int | LowerBound:
        limit = self._limits.get(routine, self._default_limit)
        if (answer if isinstance(answer, int) else answer.low) <= limit:
            return answer if isinstance(answer, int) else answer.force()
        if routine not in self._bounds:
            self._bounds[routine] = LowerBound(int(limit) + 1, routine)
        return self._bounds[routine]

    def raise_limit(self, error: LimitTooLow) -> None:
        """The second time, the limit is removed, so a routine causes at most two rebuilds."""
        routine = error.routine
        self._limits[routine] = inf if routine in self._limits else self._default_limit + error.shortfall
        self._bounds.pop(routine, None)
