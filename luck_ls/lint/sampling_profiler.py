"""Statistics from seeded attempts of `local`."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from random import Random

from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.ir import terms
from luck_ls.ir.terms import Site
from luck_ls.ir.traversal import list_terms
from luck_ls.ir.values import Value
from luck_ls.runtime.calls import CallHandler
from luck_ls.runtime.choice_points import ChoicePoint, Code, Environment
from luck_ls.runtime.choices import OptionSet, Weights
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.unknowns import Unknown
from luck_ls.sampling.direct import RandomRuns
from luck_ls.util.deadline import Deadline, OutOfTime

_MAX_ATTEMPTS = 1_000
_MIN_WORK = 1_000
_MAX_WORK = 100_000
_RESTRICTION_FACTOR = 10
"""A draw is restricted if its domain covers at most one in this many values of the integer range."""
_BIASED_WEIGHT = 4


def _is_weighted(term: terms.Term) -> bool:
    """Whether `term` has a written weight, or is a `case` that selects the shape of a value."""
    if isinstance(term, terms.Case):
        options = term.tests.options if isinstance(term.tests, terms.Test) else ()
        return any(each.weight for each in term.branches) or any(each.constructor.arity for each in options)
    return isinstance(term, terms.Or) and bool(term.left_weight or term.right_weight)


class SamplingProfiler(RandomRuns):
    def __init__(self, query: CompiledQuery, deadline: Deadline, *, bias: int | None = None) -> None:
        """With `bias`, weighted choices ignore their weights and favour the branches of that parity."""
        program = query.program
        super().__init__(program, query.settings, deadline, Random(0), retrying=True)
        all_terms = list_terms(program)
        # For `uniform`, a log would need a search for a trace of each solution.
        if not any(type(term) is terms.Uniform for term in all_terms):
            self.evaluator = Evaluator(
                program, query.settings, self.store, self, CallHandler(), logs_branches=True
            )
        self.weighted_sites = program.generated_sites | {
            term.site for term in all_terms if _is_weighted(term)
        }
        self.attempt_count = 0
        self.values: list[Value] = []
        self.unweighted_options: list[Counter[tuple[Site, int]]] = []
        """For each value, the options that its run took at choices outside `weighted_sites`."""
        self.productive_branches: set[Site] = set()
        self.choice_sites: set[Site] = set()
        """The sites at which a run made a choice."""
        self.unbounded_draws: Counter[Site] = Counter()
        """The draws from an infinite domain."""
        self.restricted_count = 0
        """The number of attempts with a restricted draw."""
        self._bias = bias
        self._total_work = self._retained_work = 0
        # A run error is reported with the distribution.
        with suppress(OutOfTime, RunError):
            while self.attempt_count < _MAX_ATTEMPTS and self._total_work < _MAX_WORK:
                self.monitor.check_limits()
                self._run_attempt()

    @property
    def wasted_fraction(self) -> float:
        """The share of the work that backtracking undid; 0 if the total is below `_MIN_WORK`."""
        return 1 - self._retained_work / self._total_work if self._total_work >= _MIN_WORK else 0.0

    def _run_attempt(self) -> None:
        self._was_restricted = False
        value = self.generate()
        self.attempt_count += 1
        self.restricted_count += self._was_restricted
        self._total_work += self.work
        if value is not None:
            self.values.append(value)
            self.unweighted_options.append(Counter(each for each in self.store.log if type(each) is tuple))
            self.productive_branches.update(each for each in self.store.log if type(each) is int)
            self._retained_work += self._overhead + len(self.store.trail)

    def begin_run(self, unknowns: Environment) -> None:
        self._overhead = self.work

    def get_offered_indices(self, point: ChoicePoint, weights: Weights) -> list[int]:
        self.choice_sites.add(point.site)
        return super().get_offered_indices(point, weights)

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        point = option_set.point
        if point.site not in self.weighted_sites:
            options = [self._add_logging((point.site, index), code) for index, code in enumerate(options)]
        elif self._bias is not None:
            weights = [
                weight if weight <= 0 else _BIASED_WEIGHT if index % 2 == self._bias else 1
                for index, weight in enumerate(option_set.weights)
            ]
            option_set = self.get_option_set(point, tuple(weights))
        return super().choose(option_set, options, environment)

    def _add_logging(self, option: tuple[Site, int], code: Code) -> Code:
        # Not `partial`, which would use the C stack in a deep recursion.
        def run_option(environment: Environment) -> Value:
            self.store.log.append(option)
            return code(environment)

        return run_option

    def limit_domain(self, site: Site, unknown: Unknown, int_range: tuple[int, int]) -> bool:
        (low, high, _, _), (minimum, maximum) = unknown.state, int_range
        self.unbounded_draws[site] += 1
        size = min(high, maximum) - max(low, minimum) + 1
        self._was_restricted |= size * _RESTRICTION_FACTOR <= maximum - minimum
        return super().limit_domain(site, unknown, int_range)
