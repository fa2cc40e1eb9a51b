"""How a run can end, other than in a valuation."""

from enum import StrEnum
from typing import NamedTuple

from luck_ls.ir.terms import Site
from luck_ls.util.text import convert_to_clause


class Reason(StrEnum):
    FALSE = "false"
    """A `False`, or any constructor other than the wanted one."""
    EMPTY_DOMAIN = "empty-domain"
    DEPTH = "depth"
    INTEGER_RANGE = "integer-range"
    NO_WEIGHT = "no-weight"


class Failure(NamedTuple):
    """A ∅."""

    site: Site
    reason: Reason


class RunError(Exception):
    """An error in a running program, such as a division by zero. It is never a ∅."""

    def __init__(self, site: Site, code: str, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.site = site
        self.code = code
        self.message = message
        self.hint = hint

    @property
    def clause(self) -> str:
        """The message as a subordinate clause."""
        return convert_to_clause(self.message)
