"""The probability and traces of one value, or the obstacles that exclude it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from gmpy2 import mpq

from luck_ls.backtracking.strategy import Strategy
from luck_ls.explain.obstacles import Obstacle, find_exclusions, find_rejection, satisfies_predicate
from luck_ls.inference.compiled_query import CompiledQuery, locate_errors
from luck_ls.inference.probability import Probability, compute_probability
from luck_ls.inference.requests import SolverOptions
from luck_ls.inference.results import ZERO, Trace, TraceStep
from luck_ls.ir.lowering.program_builder import to_checked_type
from luck_ls.ir.values import Value
from luck_ls.sampling.guided import TraceSearch
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.source import Source
from luck_ls.typecheck.type_printer import show_type
from luck_ls.typecheck.types import make_tuple_type
from luck_ls.util.deadline import Deadline
from luck_ls.util.rendering import Renderable
from luck_ls.util.tasks import find_first
from luck_ls.util.text import quote_code

_INITIAL_RUNS = 200
_TRACE_TIMEOUT = 2.0
_PREDICATE_TIMEOUT = 10.0
_PI_TIMEOUT = 10.0
"""If ρ is asked for too."""
_RELATIVE_PRECISION = mpq(1, 10**30)


@dataclass(frozen=True)
class Explanation(Renderable):
    query: str
    unknowns: tuple[str, ...]
    value: str
    p: mpq
    """Under π. The true value is between `p` and `p + unexplored`."""
    unexplored: mpq
    satisfies: bool | None
    """Whether the predicate holds of the value. None on timeout."""
    traces: Sequence[Trace]
    """Some of those that end in the value, by falling probability."""
    obstacles: Sequence[Obstacle]
    """Why there is no trace."""
    strategy: str | None = None
    rho: Probability | None = None
    estimate: Probability | None = None
    """Of π, if it is narrower than the bounds."""

    @property
    def method(self) -> str:
        return "bounds" if self.unexplored else "exact"

    @property
    def omitted(self) -> mpq:
        """The part of `p` that is in traces other than those listed."""
        return self.p - sum((trace.p for trace in self.traces), ZERO)


def make_type_error(query: CompiledQuery, text: str) -> LuckError:
    """For Luck source of another type than the query's values."""
    types = [to_checked_type(unknown.type) for unknown in query.program.unknowns]
    expected_type = show_type(types[0] if len(types) == 1 else make_tuple_type(types))
    names = query.unknowns[0] if len(types) == 1 else f"({', '.join(query.unknowns)})"
    message = f"This is not of type {quote_code(expected_type)}, as the query's values are."
    span = Source("<value>", text.strip()).full_span
    return LuckError(Diagnostic("type-mismatch", span, message, f"Give a value for {quote_code(names)}."))


def explain_value(
    query: CompiledQuery, value: Value, strategy: Strategy | None, limit: int, deadline: Deadline
) -> Explanation:
    with locate_errors(query.program):
        search = _TraceCollector(query, value, limit)
        search.advance(deadline.at_most(_TRACE_TIMEOUT), _INITIAL_RUNS)
        satisfies = (
            True if search.mass else satisfies_predicate(query, value, deadline.at_most(_PREDICATE_TIMEOUT))
        )
        p, unexplored = (
            (ZERO, ZERO)
            if satisfies is False
            else search.compute_bounds(strategy, deadline.at_most(_PI_TIMEOUT) if strategy else deadline)
        )
        obstacles: list[Obstacle] = []
        if satisfies is False:
            obstacles = [find_rejection(query, value, deadline)]
        elif satisfies and not p and not unexplored:
            obstacles = find_exclusions(query, value, deadline)
    return Explanation(
        query.text,
        query.unknowns,
        search.text,
        p,
        unexplored,
        True if p else satisfies,
        search.traces,
        obstacles,
        strategy.name if strategy else None,
        compute_probability(query, strategy, value, deadline) if strategy else None,
        search.get_estimate(unexplored),
    )


class _TraceCollector:
    def __init__(self, query: CompiledQuery, value: Value, limit: int) -> None:
        self._query, self._value, self._limit = query, value, limit
        self._search = TraceSearch(query.program, query.settings, value)
        self.mass = ZERO
        self.text = query.program.valuation_text.show(value)
        self.traces: list[Trace] = []
        self._pi: Probability | None = None

    def advance(self, deadline: Deadline, max_runs: int | None = None) -> None:
        """Stops when the search ends, or when the mass of its postponed runs is negligible."""
        for trace in islice(self._search.iterate_runs(deadline), max_runs):
            if trace:
                self.mass += trace.probability
                spans = self._query.program.spans
                steps = [
                    TraceStep(
                        step.option_index, step.option_count, step.probability, spans[step.site], step.label
                    )
                    for step in trace.steps
                ]
                self.traces.append(Trace(tuple(steps), trace.probability, self.text, None))
                self.traces.sort(key=lambda each: -each.p)
                del self.traces[self._limit :]
            if self._search.unexplored < self.mass * _RELATIVE_PRECISION and self._search.has_postponed_runs:
                return

    def get_estimate(self, unexplored: mpq) -> Probability | None:
        interval = self._pi.interval if self._pi else None
        return self._pi if interval and interval[1] - interval[0] < unexplored else None

    def compute_bounds(self, strategy: Strategy | None, deadline: Deadline) -> tuple[mpq, mpq]:
        """The probability and the unexplored mass. The other solvers can sum infinitely many traces."""

        def solve_pi() -> mpq | None:
            self._pi = compute_probability(self._query, None, self._value, deadline)
            return self._pi.p if self._pi.method == "exact" else None

        def sample_rho() -> None:
            """The later request for ρ resumes these samples, so it has an estimate even with no time left."""
            if strategy is not None:
                compute_probability(self._query, strategy, self._value, deadline, SolverOptions("estimate"))

        if self._search.unexplored:
            exact = find_first([solve_pi, partial(self._finish_search, deadline), sample_rho], deadline)
            if exact is not None:
                if exact and not self.mass:
                    self.advance(deadline.at_most(_TRACE_TIMEOUT))
                return exact, ZERO
        return self.mass, self._search.unexplored

    def _finish_search(self, deadline: Deadline) -> mpq | None:
        self.advance(deadline)
        return None if self._search.unexplored else self.mass
