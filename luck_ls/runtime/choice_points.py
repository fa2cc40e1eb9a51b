"""What compiled code passes to an `Evaluator`: its choice points and the functions that it calls."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from gmpy2 import mpq

from luck_ls.ir.terms import Site
from luck_ls.ir.values import Constructor, Value

type Environment = tuple[Value, ...]
type Code = Callable[[Environment], Value]
"""Returns None for ∅, and in a probe for an expression that is not settled."""

FREELY = "freely"
PROBING = "probing"
"""Running freely, to find out whether an expression is settled. A probe changes nothing."""
type Mode = Constructor | str
"""`FREELY`, `PROBING`, or the wanted constructor."""


class ChoicePoint:
    """A program location that makes an open choice."""

    __slots__ = ("failing_options", "labels", "overlaps", "shares", "site", "weight_sites")

    def __init__(
        self,
        site: Site,
        labels: Sequence[str],
        *,
        weight_sites: Sequence[Site] = (),
        shares: Sequence[Sequence[tuple[int, int]]] | None = None,
        overlaps: bool = False,
        failing_options: Collection[int] = (),
    ) -> None:
        self.site = site
        self.labels = labels
        self.weight_sites = weight_sites
        """The site of the branch or `||` operand that owns each weight. Empty if no weight can be written."""
        self.shares = shares
        """For each option, the weights that it sums, each with a factor. None if option i has weight i."""
        self.overlaps = overlaps
        """Whether two options can lead to one valuation, as those of `||` can."""
        self.failing_options = failing_options
        """Options that give ∅ without running any of the program, as `| _ -> False` does."""

    def option_weights(self, written: Sequence[Any]) -> Sequence[Any]:
        if self.shares is None:
            return written
        return [sum([written[branch] * factor for branch, factor in share]) for share in self.shares]

    def get_offered_indices(self, written: Sequence[int]) -> list[int]:
        """Options whose weight is not positive are dropped."""
        return [index for index, weight in enumerate(self.option_weights(written)) if weight > 0]

    def probabilities(self, written: Sequence[int], numbers: Sequence[Any] | None = None) -> list[Any]:
        """One for each offered option. `numbers` represents `written` in a field, by default `mpq`."""
        weights = self.option_weights([*map(mpq, written)] if numbers is None else numbers)
        offered = [weights[index] for index in self.get_offered_indices(written)]
        total = sum(offered)
        return [weight / total for weight in offered]


class Routine:
    """A function compiled for one mode."""

    __slots__ = ("function", "mode", "recursive", "run", "uses_fresh")

    def __init__(self, function: str, mode: Mode, run: Code, *, recursive: bool, uses_fresh: bool) -> None:
        self.function = function
        self.mode = mode
        self.run = run
        self.recursive = recursive
        self.uses_fresh = uses_fresh
        """Whether the function or any transitive callee contains a `fresh`."""


class InstrumentationOptions(NamedTuple):
    """What compiled code reports to its evaluator, at some cost in speed."""

    calls: bool = False
    """Calls go through `CallHandler.call`, except for probes of functions that are not recursive."""
    branches: bool = False
    """The site of each `case` branch taken is appended to `Store.log`."""
    labels: bool = False
    """Each `collect` and `#TRACE` is appended to `Store.log` as (site, label routine, arguments)."""
