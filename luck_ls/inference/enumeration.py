"""π, or ρ under `restart`, from the traces in order of falling probability: exact, or as bounds."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from math import inf

from gmpy2 import mpq

from luck_ls.inference.outcomes import (
    add_outcome_masses,
    build_blame,
    condition_on_success,
    make_feature_function,
)
from luck_ls.inference.requests import DistributionRequest, ResumeCache
from luck_ls.inference.results import ZERO, Distribution, ResultNote
from luck_ls.inference.scheduler import WORK_UNITS_PER_SECOND, Solver, Uncertainty
from luck_ls.runtime.best_first import BestFirstSearch
from luck_ls.runtime.choice_tree import ChoiceTree
from luck_ls.runtime.outcomes import Failure
from luck_ls.runtime.tree_nodes import Node, Success
from luck_ls.util.deadline import Deadline

_DEFAULT_PRECISION = mpq(1, 10**30)
_MAX_USEFUL_UNEXPLORED = mpq(1, 10)
_MIN_WORK_UNITS = 3_000
"""Before this, the explored mass does not predict whether the enumeration can finish."""


@dataclass
class _EnumerationState:
    search: BestFirstSearch | None = None
    pending_leaf: tuple[Node, mpq] | None = None
    """A leaf whose feature is being evaluated. Its mass still counts as unexplored."""
    masses: defaultdict[str, mpq] = field(default_factory=lambda: defaultdict(mpq))
    failures: defaultdict[Failure, mpq] = field(default_factory=lambda: defaultdict(mpq))
    success: mpq = ZERO
    diverge: mpq = ZERO
    unexplored: mpq = ZERO + 1
    transitions: mpq = ZERO
    """The expected number in one run, including the step from a ∅ back to the root."""


_CACHE = ResumeCache[_EnumerationState](2)


class EnumerationSolver(Solver[Distribution]):
    rank = 1

    def __init__(self, request: DistributionRequest, deadline: Deadline) -> None:
        super().__init__()
        self._request = request
        self._deadline = deadline
        self._precision = ZERO if request.options.use_full_timeout else _DEFAULT_PRECISION
        self._state = _CACHE.pop_state(request) or _EnumerationState()
        self._initial_unexplored = self._state.unexplored

    @property
    def is_conclusive(self) -> bool:
        """The precision is relative to the success mass, however small that is."""
        return bool(self._state.unexplored <= self._precision * self._state.success)

    @property
    def uncertainty(self) -> Uncertainty:
        state = self._state
        if state.search is None:
            return inf
        if self._request.strategy is None:
            return state.unexplored
        if state.diverge or not state.unexplored:
            return 0
        return state.unexplored / (state.unexplored + state.success)

    def advance(self, work_units: float) -> None:
        super().advance(work_units)
        unexplored = self._state.unexplored
        if self.work_units >= _MIN_WORK_UNITS and unexplored > _MAX_USEFUL_UNEXPLORED:
            # The most probable traces come first, so the rate of exploration only falls.
            rate = (self._initial_unexplored - unexplored) / self.work_units
            if not rate or rate * self._deadline.remaining * WORK_UNITS_PER_SECOND < unexplored:
                self._task.cancel()

    def stop(self) -> None:
        super().stop()
        if self._state.search is not None and self._state.unexplored:
            _CACHE.store_state(self._request, self._state)

    def get_result(self) -> Distribution:
        request, state = self._request, self._state
        result = replace(
            add_outcome_masses(request.create_empty_result(), state.masses, state.success, request.top),
            fail=sum(state.failures.values(), ZERO),
            diverge=state.diverge,
            unexplored=state.unexplored,
            blame=build_blame(request.query, state.failures),
        )
        if state.unexplored:
            result = replace(
                result, method="bounds", valuations=None, collision=None, mean=None, histogram=None
            )
        if request.strategy is None:
            return result
        return condition_on_success(result, None if state.unexplored else state.transitions)

    def _run(self) -> None:
        query, state = self._request.query, self._state
        evaluate_feature = make_feature_function(query, self._request.feature, self._deadline)
        if state.search is None:
            tree = ChoiceTree(query.program, query.settings, self._deadline, labels=query.labels)
            state.search = BestFirstSearch(tree)
        leaves = state.search.iterate_leaves(self._deadline)
        try:
            while not self.is_conclusive and (leaf := state.pending_leaf or next(leaves, None)):
                node, p = state.pending_leaf = leaf
                content = node.content
                if type(content) is Success:
                    state.masses[evaluate_feature(content) if evaluate_feature else content.text] += p
                    state.success += p
                elif type(content) is Failure:
                    state.failures[content] += p
                else:
                    state.diverge += p
                state.transitions += p * (node.depth + node.failed)
                state.unexplored -= p
                state.pending_leaf = None
        finally:
            if error := state.search.too_deep:
                self.obstacle = ResultNote(f"In some runs {error.clause}.", query.program.spans[error.site])
