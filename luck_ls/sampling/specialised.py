"""Random runs of a query that is compiled with mode analysis."""

from math import inf
from random import Random

from luck_ls.ir import terms as t
from luck_ls.ir.values import Value
from luck_ls.runtime.limits import CALLS_PER_TICK, TooDeep
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.stack_inspection import find_runaway_site
from luck_ls.sampling.direct import RandomRuns
from luck_ls.sampling.specialiser.choices import ChoiceWriter
from luck_ls.sampling.specialiser.context import SpecialisationTooLarge as SpecialisationTooLarge
from luck_ls.sampling.specialiser.entry import compile_query
from luck_ls.sampling.specialiser.support import RuntimeSupport
from luck_ls.util.deadline import Deadline

MAX_COMPILATION_STEPS = 50_000
_CALLS_PER_WORK_UNIT = 2


class SpecialisedRuns:
    """As `RandomRuns`, with the same distribution of results, but without the sites of failures."""

    def __init__(
        self,
        program: t.Program,
        settings: Settings,
        deadline: Deadline,
        rng: Random,
        *,
        retrying: bool,
        labels: bool = False,
        max_steps: int = MAX_COMPILATION_STEPS,
        step_increment: float = inf,
        unrolls_sizes: bool = True,
    ) -> None:
        """With a finite `step_increment`, call `advance_compilation` until `is_compiled`.

        Compilation raises `SpecialisationTooLarge` after `max_steps` in all.
        """
        general = RandomRuns(
            program, settings, deadline, rng, retrying=retrying, labels=labels, uses_cliques=True
        )
        self.evaluator = evaluator = general.evaluator
        self._store = evaluator.store
        self._support = RuntimeSupport(evaluator, rng)
        evaluator.compiler.link_runtime(self._support.get_globals())
        choices = ChoiceWriter(self._support.selector, retrying=retrying)
        self._names, self._fuel = evaluator.compiler.namespace.names, evaluator.compiler.namespace.fuel
        self._initial_fuel = self._initial_check_count = 0
        self._compilation = compile_query(
            evaluator, choices, max_steps, step_increment, unrolls_sizes=unrolls_sizes
        )
        self._entry = ""
        while step_increment == inf and not self._entry:
            self.advance_compilation()

    @property
    def is_compiled(self) -> bool:
        return bool(self._entry)

    def advance_compilation(self) -> None:
        self._entry = next(self._compilation) or ""

    @property
    def work(self) -> int:
        """As `RandomRuns.work`."""
        check_count = self._store.monitor.check_count - self._initial_check_count
        call_count: int = self._initial_fuel - self._fuel.cell_contents + CALLS_PER_TICK * check_count
        return 1 + call_count // _CALLS_PER_WORK_UNIT + len(self._store.trail)

    def generate(self) -> Value:
        """Run the query once. Returns its valuation, or None for ∅."""
        store = self._store
        store.reset()
        self._support.needs_final_draws = False
        self._initial_fuel, self._initial_check_count = self._fuel.cell_contents, store.monitor.check_count
        try:
            value = self._names[self._entry]()
        except RecursionError as error:
            raise TooDeep(find_runaway_site(self.evaluator.program, error)) from None
        if store.integers.linked and value is not None and not self.evaluator.draw_linked_integers():
            return None
        return value
