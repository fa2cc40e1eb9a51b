"""How often one run without backtracking takes each branch, draws each integer and fails at each span."""

from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise

from gmpy2 import mpq

from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.shared_graph import Graph, get_shared_graph
from luck_ls.graph.steps import BranchStep, VisitStep
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.distribution import iterate_improvements
from luck_ls.inference.graph_solver import describe_graph_obstacle
from luck_ls.inference.histograms import build_histogram
from luck_ls.inference.outcomes import build_blame
from luck_ls.inference.requests import SolverOptions
from luck_ls.inference.results import ZERO, BranchUse, DrawUse, Profile, ResultNote
from luck_ls.inference.scheduler import FunctionSolver, Question, SamplingSolver, Scheduler, Solver
from luck_ls.inference.solver_errors import make_unsolved_error
from luck_ls.ir.terms import Case, Program, Site
from luck_ls.ir.traversal import walk_terms
from luck_ls.runtime.limits import TooDeep
from luck_ls.runtime.outcomes import Failure
from luck_ls.syntax.source import Span
from luck_ls.util.deadline import Deadline, OutOfTime
lazy from luck_ls.inference.instrumented_runs import InstrumentedRuns

_MAX_EDGES_FOR_DRAWS = 30_000
"""Recording the values of draws gives each node its own call summary, which a larger graph cannot afford."""


def iterate_profiles(
    query: CompiledQuery, options: SolverOptions, deadline: Deadline, *, is_progressive: bool = True
) -> Generator[Profile]:
    """The last one is final. Raises `LuckError` if no solver gives a profile."""
    graph_solver = FunctionSolver(partial(_iterate_exact_profiles, query, deadline))
    question = Question(
        [] if options.method == "estimate" else [graph_solver],
        None if options.method == "exact" else _ProfileEstimator(query, options.samples, deadline),
    )
    for is_final in iterate_improvements(query, Scheduler([question], deadline), is_progressive):
        solver = question.get_best_solver()
        if solver is graph_solver:
            yield solver.get_result()
        elif solver is not None:
            yield replace(solver.get_result(), notes=question.obstacles, is_final=is_final)
        elif is_final:
            summary = "There is no exact profile." if options.method == "exact" else "There is no profile."
            raise make_unsolved_error(query, "no-profile", summary, question.obstacles)


def _iterate_exact_profiles(
    query: CompiledQuery, deadline: Deadline, solver: Solver[Profile]
) -> Iterator[Profile]:
    program, settings = query.program, query.settings
    try:
        graph = get_shared_graph(program, settings, deadline, branches=True)
    except TooLarge as error:
        solver.obstacle = describe_graph_obstacle(query, error)
        return
    if not graph.finite:
        solver.obstacle = ResultNote("A call can lead back to itself, so the visits were not summed exactly.")
        return
    visits: defaultdict[Site, mpq] = defaultdict(mpq)
    for step, p in graph.solve_probabilities("restart", deadline).iterate_reached_steps(deadline):
        if type(step) is VisitStep:
            for site in step.branches:
                visits[site] += p
    failures = graph.compute_non_success_mass(deadline).failures
    draws = []
    if graph.builder.calls.edge_count <= _MAX_EDGES_FOR_DRAWS:
        with suppress(TooLarge, OutOfTime):
            draw_graph = get_shared_graph(program, settings, deadline, draw_values=True)
            draws = _compute_draw_uses(program, draw_graph, deadline)
    yield _create_profile(query, visits, draws, failures)


def _create_profile(
    query: CompiledQuery, visits: Mapping[Site, mpq], draws: list[DrawUse], failures: Mapping[Failure, mpq]
) -> Profile:
    """`visits` is the expected number of times that a run takes each branch."""
    program = query.program
    # Grouped by span, since specialised code has several sites for one span.
    cases: dict[Span, defaultdict[Span, mpq]] = {}
    for function in program.functions.values():
        for term in walk_terms(function.body):
            if type(term) is Case and len(term.branches) > 1 and term.site not in program.generated_sites:
                times = cases.setdefault(program.spans[term.site], defaultdict(mpq))
                for branch in term.branches:
                    # The unwritten branch of a `case` with guards is listed only if a run takes it.
                    if branch.site in visits or branch.site not in program.generated_sites:
                        times[program.spans[branch.site]] += visits.get(branch.site, ZERO)
    branches = []
    for times in cases.values():
        total = sum(times.values(), ZERO)
        branches += [BranchUse(span, each, each and each / total) for span, each in times.items()]
    return Profile(
        query.text,
        sorted(branches, key=_get_source_order),
        sorted(draws, key=_get_source_order),
        build_blame(query, failures),
        sum(failures.values(), ZERO),
    )


def _get_source_order(use: BranchUse | DrawUse) -> tuple[str, int]:
    return use.span.source.name, use.span.start


def _compute_draw_uses(program: Program, graph: Graph, deadline: Deadline) -> list[DrawUse]:
    """Uses a difference array for each span: an interval adds its mass at its start, and removes it after."""
    # The final draws are omitted: the graph counts them even in runs that fail before them.
    final_sites = {unknown.site for unknown in program.unknowns} if graph.builder.defers_draws else ()
    differences: dict[Span, defaultdict[int, mpq]] = {}
    for step, p in graph.solve_probabilities("restart", deadline).iterate_reached_steps(deadline):
        if type(step) is BranchStep and step.site not in final_sites:
            changes = differences.setdefault(program.spans[step.site], defaultdict(mpq))
            value_mass = p * step.shares[0]
            for low, count in zip(step.lows, step.counts, strict=True):
                changes[low] += value_mass
                changes[low + count] -= value_mass
    uses = []
    for span, changes in differences.items():
        ranges, value_mass = [], ZERO
        for low, end in pairwise(sorted(low for low, change in changes.items() if change)):
            value_mass += changes[low]
            if value_mass:
                ranges.append((low, end - 1, value_mass))
        times = sum(((high - low + 1) * mass for low, high, mass in ranges), ZERO)
        uses.append(DrawUse(span, times, [(low, high, mass / times) for low, high, mass in ranges]))
    return uses


class _ProfileEstimator(SamplingSolver[Profile]):
    def __init__(self, query: CompiledQuery, max_samples: int, deadline: Deadline) -> None:
        self._query = query
        self._deadline = deadline
        self._run_count = 0
        self._visits = Counter[Site]()
        self._draws = Counter[tuple[Site, int]]()
        self._failures = Counter[Failure]()
        super().__init__(max_samples)

    @property
    def sample_count(self) -> int:
        return self._run_count

    def get_result(self) -> Profile:
        total = self._run_count
        counts_by_span: defaultdict[Span, Counter[int]] = defaultdict(Counter)
        for (site, value), count in self._draws.items():
            counts_by_span[self._query.program.spans[site]][value] += count
        draws = []
        for span, counts in counts_by_span.items():
            draw_count = counts.total()
            bins = build_histogram({value: mpq(count, draw_count) for value, count in counts.items()}).bins
            ranges = [(low, high, p / (high - low + 1)) for low, high, p, _ in bins if p]
            draws.append(DrawUse(span, mpq(draw_count, total), ranges))
        visits = {site: mpq(count, total) for site, count in self._visits.items()}
        failures = {failure: mpq(count, total) for failure, count in self._failures.items()}
        return replace(
            _create_profile(self._query, visits, draws, failures), method="estimate", samples=total
        )

    def _run(self) -> None:
        runs = InstrumentedRuns(self._query, self._deadline, logs_branches=True)
        try:
            while self._run_count < self.max_samples:
                self._deadline.check("{:,} runs sampled", self._run_count)
                if runs.generate() is None:
                    self._failures[Failure(*runs.store.failure)] += 1
                self._visits.update(runs.store.log)
                self._draws.update(runs.draws)
                self._run_count += 1
        except TooDeep as error:
            # The runs that did finish are a biased sample.
            self._run_count = 0
            self.obstacle = ResultNote(f"In some runs {error.clause}.", self._query.program.spans[error.site])
