"""The rules for `uniform` and `matches`."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

from luck_ls.counting.automata import State, get_automaton
from luck_ls.counting.budget import BudgetExceeded, UncountableError, WorkBudget
from luck_ls.ir.terms import Site
from luck_ls.ir.values import CONS, FALSE, TRUE, Value
from luck_ls.runtime.choice_points import PROBING, ChoicePoint, Code, Environment, Mode, Routine
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.integers import is_unbounded
from luck_ls.runtime.solution_rules import SolutionRules
from luck_ls.runtime.solutions import SolutionDraw
from luck_ls.runtime.unknowns import SymbolicValue, Unknown, reveal
lazy from luck_ls.counting.counter import MAX_WORK, SolutionCounter, get_solution_counter
lazy from luck_ls.counting.early_draws import allows_early_draws
lazy from luck_ls.counting.factorization import Factorizer
lazy from luck_ls.counting.first_trace import FirstTraceSearch
lazy from luck_ls.counting.problems import encode_problem
lazy from luck_ls.counting.strings import Domains, get_string_counter
lazy from luck_ls.counting.symbolic_counting import Solutions
lazy from luck_ls.counting.symbolic_runs import find_connected, list_unbound
lazy from luck_ls.counting.term_sets import TermSolutions

_MAX_STRING_WORK = 1_000_000
_MAX_CACHED_LENGTH_CHOICES = 1_000


class CountingRules(SolutionRules):
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        options = evaluator.compiler.instrumentation
        self._logs_traces = options.branches or (options.labels and evaluator.compiler.calls.has_labels)
        self._factorizers: dict[Site, Factorizer] = {}
        self._length_choices: dict[object, tuple[ChoicePoint, list[Code]]] = {}

    @cached_property
    def _counter(self) -> SolutionCounter:
        return get_solution_counter(self._evaluator.program, self._evaluator.settings)

    @cached_property
    def _first_trace_search(self) -> FirstTraceSearch:
        return FirstTraceSearch(self._evaluator)

    @cached_property
    def _is_draw_order_free(self) -> bool:
        return allows_early_draws(self._evaluator.program, self._evaluator.program.entry.name)

    def run_uniform(self, site: Site, routine: Routine, arguments: Environment) -> Value:
        evaluator = self._evaluator
        if evaluator.ignores_uniform:
            targets = list_unbound(arguments)
            # Otherwise a draw in the body could apply the integer range to an outer unknown.
            if all(map(_is_finite_integer, find_connected(targets)[len(targets) :])):
                return self._run_body(site, routine, arguments, targets)
        problem, targets = encode_problem(site, routine.function, arguments, self._counter.interner)
        if not targets:
            return evaluator.calls.call(site, routine, arguments)
        solutions = self._counter.count(problem, evaluator.monitor.deadline, self.max_work or MAX_WORK)
        # The first trace of a solution can be found only once that is concrete.
        factorize = (
            (lambda: None) if self._logs_traces else partial(self._factorize, site, targets, solutions)
        )
        if evaluator.choices.draw_solution(SolutionDraw(site, targets, solutions, factorize)) is None:
            return None
        if self._logs_traces:
            solution = [evaluator.store.concrete(target) for target in targets]
            evaluator.store.log.extend(self._first_trace_search.find_log(problem, solution))
        return TRUE.value

    def _run_body(
        self, site: Site, routine: Routine, arguments: Environment, targets: Sequence[Unknown]
    ) -> Value:
        """Reach the solutions of `uniform` without counting them."""
        evaluator = self._evaluator
        if evaluator.calls.call(site, routine, arguments) is None:
            return None
        if self._is_draw_order_free and all(map(_is_finite_integer, find_connected(list_unbound(targets)))):
            return TRUE.value
        return None if any(evaluator.draw(site, target) is None for target in targets) else TRUE.value

    def _factorize(
        self, site: Site, targets: Sequence[Value], solutions: Solutions
    ) -> Callable[[], Value] | None:
        if site not in self._factorizers:
            self._factorizers[site] = Factorizer(self._evaluator, site)
        tuples = solutions.tuples
        return None if tuples is None else partial(self._factorizers[site].bind_targets, tuples, targets)

    def run_matches(self, site: Site, regex: str, subject: Value, mode: Mode) -> Value:
        evaluator = self._evaluator
        characters, tail = _split_string(subject)
        if type(tail) is Unknown or any(type(character) is Unknown for character in characters):
            if mode is TRUE:
                return self._generate_match(site, regex, subject, characters, tail)
            if mode is PROBING or evaluator.draw(site, subject) is None:
                return None
            characters, _ = _split_string(subject)
        state: State | None = get_automaton(regex, is_generating=False).start
        for character in characters:
            evaluator.monitor.count_step()
            code = character.as_bound() if isinstance(character, SymbolicValue) else character
            if (state := state and state.get_successor(code)) is None:
                break
        answer, opposite = (TRUE, FALSE) if state and state.is_accepting else (FALSE, TRUE)
        return evaluator.store.fail(site) if mode is opposite else answer.value

    def _generate_match(
        self, site: Site, regex: str, subject: Value, characters: Sequence[Value], tail: Value
    ) -> Value:
        evaluator, counter = self._evaluator, get_string_counter(regex)
        budget = WorkBudget(evaluator.monitor, _MAX_STRING_WORK)
        max_suffix_length = tail.state - 1 if type(tail) is Unknown else 0
        try:
            prefixes: tuple[Domains, ...] = tuple(
                counter.iterate_prefixes(evaluator.store, characters, budget)
            )
            key = site, prefixes, max_suffix_length
            if key not in self._length_choices:
                if len(self._length_choices) >= _MAX_CACHED_LENGTH_CHOICES:
                    self._length_choices.clear()
                by_length = counter.list_solutions(prefixes, max_suffix_length, budget)
                point = ChoicePoint(site, [f"length {length}" for length in by_length])
                options: list[Code] = [partial(self._draw_string, site, each) for each in by_length.values()]
                self._length_choices[key] = point, options
        except BudgetExceeded:
            raise UncountableError(
                site, "the regular expression has too many states for this string"
            ) from None
        point, options = self._length_choices[key]
        if not options:
            return evaluator.store.fail(site)
        return evaluator.choices.run_choice(point, (1,) * len(options), options, (subject,))

    def _draw_string(self, site: Site, solutions: TermSolutions, targets: Environment) -> Value:
        draw = SolutionDraw(site, targets, solutions, partial(self._factorize, site, targets, solutions))
        return self._evaluator.choices.draw_solution(draw) and TRUE.value


def _is_finite_integer(unknown: Unknown) -> bool:
    return unknown.sort is None and not is_unbounded(unknown.state)


def _split_string(value: Value) -> tuple[list[Value], Value]:
    """The characters of the bound spine, and its end: `[]` or an unbound unknown."""
    characters = []
    while type(value := reveal(value)) is tuple and value[0] is CONS:
        characters.append(reveal(value[1]))
        value = value[2]
    return characters, value
