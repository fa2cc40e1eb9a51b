"""Draws an integer argument before a recursive call, so that no constraint links the call to its caller.

The graph can then table `isOrdered low x left` although the program leaves `x` undrawn. A draw from a finite
domain keeps the set of solutions, with two exceptions that this module rules out: it can settle a condition
and so override a weight of 0, and it cuts the connection along which the integer range spreads.
"""

from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.ir import terms as t
from luck_ls.ir.traversal import walk_terms
from luck_ls.ir.values import Value
from luck_ls.runtime.choice_points import PROBING, Environment, Routine
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.integers import is_unbounded
from luck_ls.runtime.unknowns import Unknown, resolve


class EarlyDraws:
    """Installs itself in `evaluator`, whose program must satisfy `allows_early_draws`."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.has_drawn = False
        self._uses_range = False
        self._evaluator = evaluator
        self._limit_domain = evaluator.limit_domain
        evaluator.limit_domain = self._record_range  # type: ignore[method-assign]
        evaluator.compiler.link_runtime({"call": self._call})

    def _call(self, site: t.Site, routine: Routine, arguments: Environment) -> Value:
        if routine.recursive and routine.mode is not PROBING:
            for argument in map(resolve, arguments):
                if type(argument) is Unknown and argument.sort is None and not is_unbounded(argument.state):
                    self.has_drawn = True
                    self._check_soundness(site)
                    if self._evaluator.draw(site, argument) is None:
                        return None
        return self._evaluator.calls.call(site, routine, arguments)

    def _record_range(self, site: t.Site, unknown: Unknown) -> Value:
        self._uses_range = True
        self._check_soundness(site)
        return self._limit_domain(site, unknown)

    def _check_soundness(self, site: t.Site) -> None:
        if self.has_drawn and self._uses_range:
            raise TooLarge(site, "an integer here is unbounded")


def allows_early_draws(program: t.Program, function: str) -> bool:
    """Whether each weight that an integer's draw could override is a positive literal."""
    reached = [function]
    for name in reached:
        for term in walk_terms(program.functions[name].body):
            weights: list[t.Term | None] = []
            if isinstance(term, t.Call | t.Partial) and term.function not in reached:
                reached.append(term.function)
            elif isinstance(term, t.Or):
                weights = [term.left_weight, term.right_weight]
            elif isinstance(term, t.Case) and (
                not isinstance(term.scrutinee, t.Var) or _has_literals(term.tests)
            ):
                weights = [branch.weight for branch in term.branches]
            if not all(each is None or (isinstance(each, t.Number) and each.value > 0) for each in weights):
                return False
    return True


def _has_literals(tests: t.Test | t.Select) -> bool:
    return isinstance(tests, t.Test) and (
        isinstance(tests.discriminant, t.Classify)
        or any(_has_literals(option.then) for option in tests.options)
    )
