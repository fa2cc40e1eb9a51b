"""Expressions run on concrete values."""

from collections import Counter
from functools import cached_property
from random import Random

from luck_ls.inference.blame import quote_source
from luck_ls.inference.compiled_query import locate_errors
from luck_ls.ir.terms import BOOL, Fresh, Program, Site
from luck_ls.ir.traversal import list_terms
from luck_ls.ir.values import FALSE, TRUE, Value
from luck_ls.runtime.best_first import BestFirstSearch
from luck_ls.runtime.calls import CallHandler
from luck_ls.runtime.choice_points import PROBING, Environment
from luck_ls.runtime.choice_tree import ChoiceTree
from luck_ls.runtime.choices import ChoiceHandler
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.limits import TooDeep
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.stack_inspection import ENDLESS_HINT, find_runaway_site
from luck_ls.runtime.store import Store
from luck_ls.runtime.tree_nodes import Success
from luck_ls.sampling.direct import RandomRuns
from luck_ls.util.deadline import Deadline, OutOfTime

_FIRST_ROUND_SECONDS = 0.02


def evaluate_program(
    program: Program, arguments: Environment, settings: Settings, deadline: Deadline
) -> Value:
    """Raises `LuckError` for an error in the run, and when the time is up."""
    with locate_errors(program):
        try:
            return ExpressionEvaluator(program, settings, deadline).value(arguments)
        except _SearchTimeout as stop:
            raise _make_search_error(program, stop.failures) from None
        except OutOfTime as stop:
            message = "This was still running at the time limit."
            raise RunError(find_runaway_site(program, stop), "time-limit", message, ENDLESS_HINT) from None


class _SearchTimeout(OutOfTime):
    """Runs ended, so the cause is the number of runs rather than a recursion."""

    def __init__(self, failures: Counter[Site]) -> None:
        self.failures = failures


def _make_search_error(program: Program, failures: Counter[Site]) -> RunError:
    site = min(
        (term.site for term in list_terms(program) if type(term) is Fresh),
        key=lambda each: program.spans[each].start,
    )
    condition = quote_source(program.spans[failures.most_common(1)[0][0]])
    message = (
        "The search for values of the `fresh` unknowns did not finish within the time limit: "
        f"{failures.total():,} runs failed, most of them at `{condition}`."
    )
    hint = (
        "`False` needs every run to fail. Relate the `fresh` unknowns to the arguments before choosing them."
    )
    return RunError(site, "time-limit", message, hint)


class ExpressionEvaluator:
    """For many evaluations of one program. It raises `OutOfTime`."""

    def __init__(self, program: Program, settings: Settings, deadline: Deadline) -> None:
        self._program = program
        self._settings = settings
        self.deadline = deadline
        store = Store(ResourceMonitor(program, deadline))
        self._evaluator = Evaluator(program, settings, store, ChoiceHandler(store), CallHandler())
        self._probe = self._evaluator.compiler.routine(program.entry.name, PROBING)

    def probe(self, arguments: Environment) -> Value:
        """The value if it is settled, else None. It raises `RecursionError` for a deep recursion."""
        monitor = self._evaluator.monitor
        monitor.deadline, monitor.integer_memory.check_count = self.deadline, 0
        return self._probe.run(arguments)

    def value(self, arguments: Environment) -> Value:
        """The program's `fresh` can leave it unsettled. A predicate is then `True` if any run succeeds."""
        site = self._program.entry.body.site
        try:
            value = self.probe(arguments)
        except RecursionError as stop:
            raise TooDeep(find_runaway_site(self._program, stop)) from None
        if value is not None:
            return value
        if self._program.result_type != BOOL:
            hint = "Only a Bool can depend on `fresh`: it is True if some choice of the unknowns makes it so."
            raise RunError(site, "unsettled", "This has no single value, because it uses `fresh`.", hint)
        failures: Counter[Site] = Counter()
        try:
            return TRUE.value if self._can_succeed(arguments, failures) else FALSE.value
        except OutOfTime:
            if failures:
                raise _SearchTimeout(failures) from None
            raise

    @cached_property
    def _runs(self) -> RandomRuns:
        return RandomRuns(self._program, self._settings, self.deadline, Random(0), retrying=True)

    def _can_succeed(self, arguments: Environment, failures: Counter[Site]) -> bool:
        """Alternates random runs, which find a success soonest, with a search, which can rule one out."""
        tree = ChoiceTree(self._program, self._settings, self.deadline)
        tree.evaluator.arguments = self._runs.evaluator.arguments = arguments
        search = BestFirstSearch(tree)
        seconds = _FIRST_ROUND_SECONDS
        attempts = 1
        while True:
            if self._try_random_runs(attempts, self.deadline.at_most(seconds), failures):
                return True
            if any(
                type(leaf.content) is Success
                for leaf, _ in search.iterate_leaves(self.deadline.at_most(seconds))
            ):
                return True
            if not search.unexplored:
                return False
            if search.too_deep and not search.can_resume:
                raise search.too_deep
            self.deadline.check("searching for a run that succeeds")
            seconds *= 2
            attempts *= 100

    def _try_random_runs(self, attempts: int, deadline: Deadline, failures: Counter[Site]) -> bool:
        self._runs.monitor.deadline = deadline
        try:
            for _ in range(attempts):
                if self._runs.generate() is not None:
                    return True
                failures[self._runs.store.failure[0]] += 1
                deadline.check()
        except OutOfTime, TooDeep:
            pass
        return False
