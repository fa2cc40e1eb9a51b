"""Results by symbolic execution, for queries whose integers are linked or summed over wide domains."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from math import inf, prod

from gmpy2 import mpq

from luck_ls.backtracking.builtin import Local, Restart
from luck_ls.inference.limits import MAX_LISTED
from luck_ls.inference.outcomes import (
    add_outcome_masses,
    build_blame,
    group_by_probability,
    normalize_masses,
    select_top_outcomes,
    sum_mass,
)
from luck_ls.inference.requests import DistributionRequest
from luck_ls.inference.results import ZERO, Distribution, OutcomeGroup, ResultNote
from luck_ls.inference.scheduler import INCOMPLETE, Solver, Uncertainty
from luck_ls.ir.terms import Program
from luck_ls.ir.values import TRUE, Value, make_valuation
from luck_ls.runtime.calls import Diverged
from luck_ls.runtime.limits import TooDeep
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.outcomes import Failure
from luck_ls.util.deadline import Deadline, OutOfTime
lazy from luck_ls.counting.budget import BudgetExceeded, WorkBudget
lazy from luck_ls.counting.graph_counting import GrammarSolutions
lazy from luck_ls.counting.linear_counts import LinearCounter
lazy from luck_ls.counting.linear_sets import Region, iterate_regions, make_disjoint
lazy from luck_ls.counting.path_masses import ALL_MASS, NO_MASS, Mass
lazy from luck_ls.counting.sole_draw import find_sole_draw
lazy from luck_ls.counting.symbolic_distribution import Path, SymbolicDistribution
lazy from luck_ls.counting.term_sets import iterate_values
lazy from luck_ls.graph.features.feature_fold import NotFactored, compute_feature_masses
lazy from luck_ls.graph.grammar.weighted_grammar import Grammar
lazy from luck_ls.sampling.guided import TraceSearch

_MAX_WORK = 400_000
_HEAD_START_MILLISECONDS = 400
_FOREGROUND_PATHS = 24
"""After this many paths, the solver continues in the background."""
_TRUNCATED_LIST_LENGTH = 1_000
_EXTRA_CANDIDATES = 10
_MAX_PROVISIONAL_ASSIGNMENTS = 1_000_000
_MAX_PROVISIONAL_MILLISECONDS = 5_000
"""Within these limits, a result that lacks a figure is provisional, since the graph may give them all."""


class SymbolicSolver(Solver[Distribution]):
    """It alternates with `graph_solver` once that has had one round, until it has seen many paths.

    With a `value`, the outcome `True` has the mass of that valuation.
    """

    def __init__(
        self,
        request: DistributionRequest,
        value: Value,
        deadline: Deadline,
        graph_solver: Solver[Distribution],
    ) -> None:
        super().__init__()
        self.is_demoted = False
        self.is_provisional = False
        self._solve: Callable[[], Distribution] = lambda: _SymbolicQuestion(request, deadline, self).solve(
            value
        )
        self._graph_solver = graph_solver
        self._result: Distribution | None = None

    @property
    def rank(self) -> int:  # type: ignore[override]
        graph_work = self._graph_solver.work_units
        is_due = graph_work > 0 and self.work_units < _HEAD_START_MILLISECONDS + graph_work / 2
        is_deferred = self.is_demoted or self.is_provisional or self._graph_solver.is_folding
        return -1 if is_due and not is_deferred else 1

    @property
    def uncertainty(self) -> Uncertainty:
        if self._result is None:
            return inf
        is_waiting = self.is_provisional and self._graph_solver.work_units < _MAX_PROVISIONAL_MILLISECONDS
        return self._result.unexplored or (INCOMPLETE if is_waiting else 0)

    def get_result(self) -> Distribution:
        assert self._result is not None
        return self._result

    def _run(self) -> None:
        with suppress(BudgetExceeded, Diverged, NotFactored, TooDeep, RecursionError):
            self._result = self._solve()


class _SymbolicQuestion:
    def __init__(self, request: DistributionRequest, deadline: Deadline, solver: SymbolicSolver) -> None:
        self._request, self._deadline, self._solver = request, deadline, solver
        query, feature = request.query, request.feature
        self._budget = WorkBudget(ResourceMonitor(query.program, deadline, "solving constraints"), _MAX_WORK)
        self._counter = LinearCounter(self._budget)
        self._runs = SymbolicDistribution(
            query.program, query.settings, self._counter, feature.program if feature else None
        )
        self._path_count = 0
        self._assignment_count = 0
        """An upper bound on the assignments to the integers of all paths."""
        self._has_constraints = False

    def _check_path(self, path: Path) -> None:
        self._path_count += 1
        domains = self._runs.system.domains.values()
        self._assignment_count += prod([domain[-1][1] - domain[0][0] + 1 for domain in domains])
        regions = [path.outcome.system] if type(path.outcome) is Region else []
        self._has_constraints |= any(each.constraints for each in (self._runs.system, *regions))
        if self._path_count > _FOREGROUND_PATHS:
            if not self._has_constraints:
                raise BudgetExceeded
            self._solver.is_demoted = True

    def _solve_grammar(self, solutions: GrammarSolutions, value: Value) -> Distribution:
        """For a query that is one draw from `solutions`, whose grammar the shared graph would rebuild."""
        request, p = self._request, mpq(1, solutions.count)
        if value is not None:
            return self._get_value_result(value, ALL_MASS)
        result = request.create_empty_result()
        if request.strategy is not None:
            result = replace(result, absorbing=True, steps=mpq(1))
        if request.feature and request.feature.program:
            grammar = Grammar(solutions.grammar.node, solutions.grammar.root)
            grammar.deadline = self._deadline
            counts = compute_feature_masses(grammar, request.feature.program)
            masses = {text: count * p for text, count in counts.items()}
            return add_outcome_masses(result, masses, mpq(1), request.top)
        top, notes = self._limit_listing(solutions.count)
        rows = islice(iterate_values([solutions.tuples]), top)
        texts = [self._show_valuation(row[1:]) for row, _ in rows]
        groups, omitted = [OutcomeGroup(p, texts)] * bool(texts), 1 - p * len(texts)
        return replace(
            result, groups=groups, omitted=omitted, valuations=solutions.count, collision=p, notes=notes
        )

    def _limit_listing(self, count: int) -> tuple[int, list[ResultNote]]:
        """How many of `count` values to list."""
        top = self._request.top
        if top is None and count > MAX_LISTED:
            message = f"There are more values than the limit of {MAX_LISTED:,}, so only some are listed."
            return _TRUNCATED_LIST_LENGTH, [ResultNote(message)]
        return min(count, count if top is None else top), []

    def solve(self, value: Value) -> Distribution:
        query = self._request.query
        solutions = find_sole_draw(query.program, query.settings, self._budget.monitor)
        if isinstance(solutions, GrammarSolutions) and solutions.count > 1:
            return self._solve_grammar(solutions, value)
        request, paths = self._request, self._runs.list_paths(self._check_path)
        failing = [path for path in paths if type(path.outcome) is Failure]
        successes = [path for path in paths if type(path.outcome) is not Failure]
        if request.strategy is not None:
            # `local` restarts if no choice is open, and without a ∅ every built-in strategy follows π.
            kind = type(request.strategy)
            is_restart = kind is Restart or (
                kind is Local and not any(path.has_open_choice for path in failing)
            )
            if not successes or (failing and not is_restart):
                raise BudgetExceeded
        result = request.create_empty_result()
        if request.feature and request.feature.program:
            masses = self._sum_by_outcome(
                request.feature.program, successes, is_certain=not failing or request.strategy is not None
            )
            success = _sum_masses(list(masses.values()))
            table = {text: mass.low for text, mass in masses.items()}
            result = add_outcome_masses(result, table, success.low, request.top)
        else:
            success = _sum_masses([*map(self._runs.compute_mass, successes)]) if failing else ALL_MASS
            if value is not None:
                return self._get_value_result(value, success)
            result = self._add_valuations(result, successes, success.low)
        if request.strategy is None:
            failures: dict[Failure, mpq] = {}
            if len({path.outcome for path in failing}) == 1:
                # The complement of an equation is much harder to count than the equation.
                failures[failing[0].outcome], failing = 1 - success.high, []
            for path in failing:
                failures[path.outcome] = failures.get(path.outcome, ZERO) + self._runs.compute_mass(path).low
            result = replace(
                result, fail=sum(failures.values(), ZERO), blame=build_blame(request.query, failures)
            )
        else:
            result = replace(normalize_masses(result, success.high), absorbing=True)
        unexplored = 1 - result.fail - result.omitted - sum_mass(result.groups)
        if not unexplored:
            is_small = self._assignment_count <= _MAX_PROVISIONAL_ASSIGNMENTS
            self._solver.is_provisional = is_small and _lacks_figures(result)
            return result
        note = ResultNote("The probabilities hold long harmonic sums, so these are bounds.")
        return replace(
            result,
            method="bounds",
            unexplored=unexplored,
            collision=None,
            mean=None,
            histogram=None,
            notes=[*result.notes, note],
        )

    def _sum_by_outcome(
        self, feature: Program, paths: Sequence[Path], *, is_certain: bool
    ) -> dict[str, Mass]:
        masses: dict[str, Mass] = {}
        for path in paths:
            for outcome, mass in self._runs.iterate_outcomes(path):
                text = feature.result_text.show(outcome)
                masses[text] = masses.get(text, NO_MASS).add(mass)
        return dict.fromkeys(masses, ALL_MASS) if is_certain and len(masses) == 1 else masses

    def _get_value_result(self, value: Value, success: Mass) -> Distribution:
        low = high = self._compute_probability(value)
        if self._request.strategy is not None:
            low, high = low / success.high, min(high / success.low, mpq(1))
        return replace(
            self._request.create_empty_result(),
            method="exact" if low == high else "bounds",
            groups=[OutcomeGroup(low, [TRUE.name])],
            omitted=1 - high,
            unexplored=high - low,
        )

    def _compute_probability(self, value: Value) -> mpq:
        search = TraceSearch(self._request.query.program, self._request.query.settings, value)
        p = sum((trace.probability for trace in search.find_traces(self._deadline)), ZERO)
        if search.unexplored:
            raise OutOfTime
        return p

    def _add_valuations(self, result: Distribution, paths: Sequence[Path], total: mpq) -> Distribution:
        regions: list[Region] = [path.outcome for path in paths]
        disjoint = make_disjoint(regions, self._counter)
        count = sum([self._counter.count(region.system) for region in disjoint])
        limit, notes = self._limit_listing(count)
        sizes = [self._counter.count(region.system) for region in regions]
        collision = None
        if sum(sizes) == count and all(path.is_flat for path in paths):
            shares = [
                self._runs.compute_mass(path).low / size for path, size in zip(paths, sizes, strict=True)
            ]
            collision = (
                sum([p * p * size for p, size in zip(shares, sizes, strict=True)], ZERO) / (total or 1) ** 2
            )
            ranked = sorted(zip(shares, regions, strict=True), key=lambda entry: -entry[0])
            entries = ((values, p) for p, region in ranked for values in iterate_regions([region]))
            masses = {self._show_valuation(values): p for values, p in islice(entries, limit)}
        else:
            # A value is likely if its draws have small domains, which is at either end of the order.
            ends = [iterate_regions(disjoint, is_reversed=each) for each in (False, True)]
            masses = {}
            for values in chain(*[islice(end, limit and limit + _EXTRA_CANDIDATES) for end in ends]):
                if (text := self._show_valuation(values)) not in masses:
                    masses[text] = self._compute_probability(make_valuation(values))
            if limit and len(masses) < count:
                message = "Each probability is exact, but a likelier value may be among the omitted."
                notes.append(ResultNote(message))
        groups = select_top_outcomes(group_by_probability(masses), limit)
        omitted = max(total - sum_mass(groups), ZERO)
        return replace(
            result, groups=groups, omitted=omitted, valuations=count, collision=collision or None, notes=notes
        )

    def _show_valuation(self, values: Sequence[Value]) -> str:
        self._deadline.check()
        return self._request.query.program.valuation_text.show(make_valuation(values))


def _lacks_figures(result: Distribution) -> bool:
    """This solver gives no expected steps, and ranks the values only if it has `collision`."""
    return result.strategy is not None or result.collision is None


def _sum_masses(masses: Sequence[Mass]) -> Mass:
    return Mass(sum([mass.low for mass in masses], ZERO), sum([mass.high for mass in masses], ZERO))
