"""π and ρ: selects the solvers of a request, and gives the results of the scheduler."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from gmpy2 import mpq

from luck_ls.backtracking.builtin import Local, Restart, is_builtin_strategy
from luck_ls.backtracking.strategy import Strategy
from luck_ls.inference.compiled_query import CompiledQuery, Feature, locate_errors
from luck_ls.inference.enumeration import EnumerationSolver
from luck_ls.inference.estimator import DistributionEstimator
from luck_ls.inference.limits import DEFAULT_SAMPLES
from luck_ls.inference.requested_settings import describe_raised_limits
from luck_ls.inference.requests import DistributionRequest, RequestedMethod, SolverOptions
from luck_ls.inference.results import MAX_SOLVED_UNEXPLORED, Distribution, ResultNote
from luck_ls.inference.scheduler import FunctionSolver, Question, Scheduler, Solver, Uncertainty
from luck_ls.inference.solver_errors import make_inexact_error
from luck_ls.inference.symbolic_solver import SymbolicSolver
from luck_ls.ir.values import Value
from luck_ls.util.deadline import Deadline, get_time
lazy from luck_ls.graph.shared_graph import Graph
lazy from luck_ls.inference.graph_solver import iterate_graph_results, iterate_request_results
lazy from luck_ls.inference.reductions import get_graph_use
lazy from luck_ls.inference.tree_solver import iterate_tree_distributions, solve_on_tree

_TREE_RANK = 2
_UPDATE_COST_FACTOR = 10
_MAX_UPDATE_SECONDS = 10


def compute_distribution(
    query: CompiledQuery,
    strategy: Strategy | None,
    feature: Feature | None,
    top: int | None,
    deadline: Deadline,
    *,
    method: RequestedMethod = "auto",
    samples: int = DEFAULT_SAMPLES,
    use_full_timeout: bool = False,
) -> Distribution:
    """The best result by `deadline`: exact, bounds or an estimate."""
    options = SolverOptions(method, samples, use_full_timeout)
    return DistributionQuestion(DistributionRequest(query, strategy, feature, top, options), deadline).solve()


def iterate_distributions(request: DistributionRequest, deadline: Deadline) -> Generator[Distribution]:
    """Each result that improves on the previous one, and then the final result."""
    question = DistributionQuestion(request, deadline)
    for is_final in iterate_improvements(request.query, Scheduler([question], deadline)):
        yield question.get_result(is_final=is_final)


def iterate_improvements(
    query: CompiledQuery,
    scheduler: Scheduler,
    is_progressive: bool = True,
    on_round: Callable[[], None] = lambda: None,
) -> Iterator[bool]:
    """Yields True once every solver has stopped, and if `is_progressive`, False after each improvement."""
    previous: Sequence[Uncertainty] = []
    next_yield_time = 0.0
    with (
        locate_errors(query.program),
        closing(scheduler.iterate_rounds(needs_early_estimate=is_progressive)) as rounds,
    ):
        for _ in rounds:
            on_round()
            solvers = [question.get_best_solver() for question in scheduler.questions]
            current = [solver.uncertainty for solver in solvers if solver]
            is_finished = all(question.is_finished for question in scheduler.questions)
            is_due = get_time() >= next_yield_time or _count_solved(current) > _count_solved(previous)
            if is_progressive and current != previous and not is_finished and is_due:
                previous, start = current, get_time()
                yield False
                # A large table is published less often, so that it takes little time from the solvers.
                next_yield_time = start + min(_MAX_UPDATE_SECONDS, _UPDATE_COST_FACTOR * (get_time() - start))
    yield True


def _count_solved(uncertainties: Sequence[Uncertainty]) -> int:
    return sum(each <= MAX_SOLVED_UNEXPLORED for each in uncertainties)


class DistributionQuestion(Question[Distribution]):
    def __init__(
        self,
        request: DistributionRequest,
        deadline: Deadline,
        solve_on_graph: Callable[[Graph], Iterable[Distribution]] | None = None,
        value: Value = None,
    ) -> None:
        """`solve_on_graph` replaces the fold of the request's feature, which may test for one `value`."""
        self._value = value
        self.request = request
        self._deadline = deadline
        method = request.options.method
        super().__init__(
            [] if method == "estimate" else list(self._create_exact_solvers(solve_on_graph)),
            None if method == "exact" else DistributionEstimator(request, deadline),
        )

    def solve(self, *, checks_method: bool = True) -> Distribution:
        with locate_errors(self.request.query.program):
            Scheduler([self], self._deadline).run()
        return self.get_result(checks_method=checks_method)

    def get_result(self, *, is_final: bool = True, checks_method: bool = True) -> Distribution:
        """With `checks_method`, raises `LuckError` if the method is `exact` and the final result is not."""
        if solver := self.get_best_solver():
            result = solver.get_result()
        else:
            message = "Nothing is known: no run reached a value in time."
            result = replace(
                self.request.create_empty_result(),
                method="bounds",
                unexplored=mpq(1),
                notes=[ResultNote(message)] if is_final else [],
            )
        if raised_limits := describe_raised_limits(self.request.query):
            result = replace(result, notes=[*result.notes, ResultNote(raised_limits)])
        if result.method == "exact" or isinstance(solver, SymbolicSolver):
            return replace(result, is_final=is_final)
        requires_exact = checks_method and is_final and self.request.options.method == "exact"
        if requires_exact and result.unexplored > MAX_SOLVED_UNEXPLORED:
            raise make_inexact_error(self.request.query, self.obstacles)
        obstacles = self.obstacles
        if solver and result.method == "bounds" and result.unexplored <= MAX_SOLVED_UNEXPLORED:
            # The other solvers were stopped because this one succeeded.
            obstacles = [*filter(None, [solver.obstacle])]
        return replace(result, notes=list(dict.fromkeys([*obstacles, *result.notes])), is_final=is_final)

    def _create_exact_solvers(
        self, solve_on_graph: Callable[[Graph], Iterable[Distribution]] | None
    ) -> Iterator[Solver[Distribution]]:
        request, deadline = self.request, self._deadline
        query, strategy = request.query, request.strategy
        if strategy is None or is_builtin_strategy(strategy):
            # The lambdas defer the import of the tree solver, which most requests do not need.
            iterate = (
                partial(iterate_graph_results, query, solve_on_graph, deadline, use=get_graph_use(request))
                if solve_on_graph
                else partial(
                    iterate_request_results, request, lambda limit: solve_on_tree(request, limit), deadline
                )
            )
            graph_solver: Solver[Distribution] = FunctionSolver(iterate, lambda result: result.unexplored)
            yield graph_solver
            is_symbolic = not query.labels and (strategy is None or type(strategy) in (Restart, Local))
            if is_symbolic and (solve_on_graph is None or self._value is not None):
                yield SymbolicSolver(request, self._value, deadline, graph_solver)
        if strategy is None or type(strategy) is Restart:
            yield EnumerationSolver(request, deadline)
        if strategy is not None:
            yield FunctionSolver(
                lambda solver: iterate_tree_distributions(request, deadline, solver), rank=_TREE_RANK
            )
