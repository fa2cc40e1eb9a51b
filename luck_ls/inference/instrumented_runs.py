"""Random runs that record their branches, draws and steps. They are slower than the sampler's."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from random import Random

from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.calls import CallHandler
from luck_ls.runtime.choice_points import Code, Environment
from luck_ls.runtime.choices import ChoiceHandler, OptionSet
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.integers import count_values, get_nth_value, undo_changes
from luck_ls.runtime.limits import TooDeep
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.solutions import SolutionDraw
from luck_ls.runtime.stack_inspection import find_runaway_site
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import Unknown
from luck_ls.util.deadline import Deadline


class InstrumentedRuns(ChoiceHandler):
    """Each `generate` follows π; with `retrying`, it is one attempt of `local`."""

    def __init__(
        self, query: CompiledQuery, deadline: Deadline, *, retrying: bool = False, logs_branches: bool = False
    ) -> None:
        super().__init__(Store(ResourceMonitor(query.program, deadline, "sampling")))
        self.step_count = 0
        """The transitions of the strategy's chain in the last run, including the restart after a ∅."""
        self.draws: list[tuple[Site, int]] = []
        """The integers drawn in the last run. With `logs_branches`, `store.log` has its branches."""
        self._retrying = retrying
        self._rng = Random(0)
        self._evaluator = Evaluator(
            query.program, query.settings, self.store, self, CallHandler(), logs_branches=logs_branches
        )

    def generate(self) -> Value:
        self.step_count = 0
        self.draws.clear()
        try:
            value = self._evaluator.generate()
        except RecursionError as error:
            raise TooDeep(find_runaway_site(self._evaluator.program, error)) from None
        self.step_count += value is None
        return value

    def precompute(self, option_set: OptionSet) -> dict[int, int]:
        weights = option_set.point.option_weights(option_set.weights)
        return {index: weights[index] for index in option_set.indices}

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        remaining_weights = dict(option_set.data)
        while remaining_weights:
            cumulative = list(accumulate(remaining_weights.values()))
            index = list(remaining_weights)[bisect(cumulative, self._rng.randrange(cumulative[-1]))]
            trail_mark = len(self.store.trail)
            self.step_count += 1
            result = options[index](environment)
            if result is not None or not self._retrying:
                return result
            self.step_count += 1
            undo_changes(self.store.trail, trail_mark)
            self.monitor.count_step()
            del remaining_weights[index]
        return None

    def pick_integer(self, site: Site, unknown: Unknown) -> Value:
        low, _, holes, _ = unknown.state
        value = get_nth_value(low, holes, self._rng.randrange(count_values(unknown.state)))
        self.step_count += 1
        self.draws.append((site, value))
        return value

    def pick_solution(self, draw: SolutionDraw) -> Sequence[Value]:
        self.step_count += 1
        return draw.solutions.sample(self._rng)

    def pick_constructor(
        self, site: Site, unknown: Unknown, constructors: Sequence[Constructor]
    ) -> Constructor:
        self.step_count += 1
        return self._rng.choice(constructors)
