"""The result of testing a property."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import gmpy2
from gmpy2 import mpq

from luck_ls.inference.requested_settings import Limit
from luck_ls.inference.results import ZERO, InferenceMethod
from luck_ls.ir.representation import format_repr
from luck_ls.runtime.settings import Settings
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.util.rendering import Renderable
from luck_ls.util.statistics import ConfidenceInterval

type Status = Literal["holds", "passed", "inconclusive", "fails"]

_DEFAULT_SETTINGS = Settings()


@dataclass(frozen=True)
class Verdict(Renderable):
    """True if `luck test` exits with 0. A test fails if the property is `False` or raises an error."""

    query: str
    unknowns: tuple[str, ...]
    expression: str
    strategy: str
    seed: int
    method: InferenceMethod
    p: mpq
    """The probability that one test fails. Under `bounds` it lies between this and `p + unexplored`."""
    unexplored: mpq = ZERO
    samples: int = 0
    """The number of tests that were run."""
    interval: ConfidenceInterval | None = None
    """For an estimate, with 95% confidence."""
    counterexample: str | None = None
    """As Luck source."""
    value: Any = None
    """The counterexample as a value."""
    error: Diagnostic | None = None
    """The error that the property raises on the counterexample, if any."""
    notes: Sequence[str] = ()
    requested_tests: int = 0
    settings: Settings = _DEFAULT_SETTINGS
    """The settings that `p` refers to."""
    explicit_limits: tuple[Limit, ...] = ()
    parameter_depths: tuple[tuple[str, int], ...] = ()
    """Each unknown whose parameter sets its own depth."""
    cutoffs: tuple[Limit, ...] = ()
    """The default limits that may exclude values. They are determined only if no initial test fails."""
    counterexample_settings: Settings | None = None
    """The wider settings of the search that found the counterexample, if it went beyond `cutoffs`."""

    def __repr__(self) -> str:
        return format_repr(self)

    def __bool__(self) -> bool:
        return self.status in ("holds", "passed")

    @property
    def is_proved_within_limits(self) -> bool:
        return self.method == "exact" and not self.p

    @property
    def status(self) -> Status:
        if self.p or self.counterexample is not None:
            return "fails"
        if self.is_proved_within_limits:
            return "passed" if self.cutoffs else "holds"
        return "passed" if self.samples >= self.requested_tests else "inconclusive"

    @property
    def holds(self) -> bool | None:
        """For every value within the limits that the user set. None if that is neither proved nor refuted."""
        return {"holds": True, "fails": False}.get(self.status)

    @property
    def tests_needed(self) -> int | None:
        """The test count for at least one failure with 99% confidence. None if `p` is 0."""
        if not self.p:
            return None
        # Enough bits for the integer part, and a margin so that a power of exactly 1/100 counts.
        with gmpy2.context(precision=128 + int(1 / self.p).bit_length()):
            tests = gmpy2.log(mpq(1, 100)) / gmpy2.log1p(-self.p)
            return max(1, int(gmpy2.ceil(tests - mpq(1, 2**64))))
