"""Single runs of a program, with random choices."""

from collections.abc import Sequence
from random import Random

from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.calls import CallHandler
from luck_ls.runtime.choice_points import Code, Environment
from luck_ls.runtime.choices import ChoiceHandler, OptionSet
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.integers import count_values, get_nth_value, undo_changes
from luck_ls.runtime.limits import TooDeep
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.solutions import SolutionDraw
from luck_ls.runtime.stack_inspection import find_runaway_site
from luck_ls.runtime.store import Store, StoreFactory
from luck_ls.runtime.unknowns import Unknown
from luck_ls.sampling.categorical import CategoricalSampler, sample_uniform_index
from luck_ls.sampling.cliques import draw_cliques, link_items
from luck_ls.util.deadline import Deadline

_WORK_PER_RUN = 4


class _RemainingOptions(CategoricalSampler[int]):
    """Samples an index among the options of a choice that have not failed."""

    __slots__ = ("after_failure",)

    def __init__(self, weights: dict[int, int]) -> None:
        super().__init__(list(weights), list(weights.values()))
        self.after_failure: dict[int, _RemainingOptions] = {}
        """By the index of the option that failed."""


class RandomRuns(ChoiceHandler):
    """The choice handler of the direct sampler.

    Each `generate` follows π; with `retrying`, it is one attempt of `local`, up to a restart. With
    `edge_probability`, that share of integer draws is instead an end of the domain, or 0.
    """

    def __init__(
        self,
        program: Program,
        settings: Settings,
        deadline: Deadline,
        rng: Random,
        *,
        retrying: bool = False,
        labels: bool = False,
        edge_probability: float = 0.0,
        uses_cliques: bool = False,
        create_store: StoreFactory = Store,
    ) -> None:
        """With `uses_cliques`, the final draws of `distinct` integers may bypass `pick_integer`."""
        super().__init__(create_store(ResourceMonitor(program, deadline, "sampling")))
        self.work = 0
        """The approximate number of store changes in the last run, including those that were undone."""
        self._rng = rng
        self.edge_probability = edge_probability
        self.retrying = retrying
        self._uses_cliques = uses_cliques
        self._trail, self._log = self.store.trail, self.store.log
        self.evaluator = Evaluator(program, settings, self.store, self, CallHandler(), logs_labels=labels)

    def generate(self) -> Value:
        self.work = _WORK_PER_RUN
        try:
            value = self.run_query()
        except RecursionError as error:
            raise TooDeep(find_runaway_site(self.evaluator.program, error)) from None
        self.work += len(self._trail)
        return value

    def run_query(self) -> Value:
        return self.evaluator.generate()

    def link_distinct(self, items: Value) -> bool:
        return self._uses_cliques and link_items(self.store, items)

    def begin_final_draws(self) -> bool:
        return bool(self.edge_probability) or draw_cliques(self.evaluator, self._rng)

    def precompute(self, option_set: OptionSet) -> _RemainingOptions:
        point, indices = option_set.point, option_set.indices
        if self.retrying:
            # An option that fails immediately does not affect the order in which the others are tried.
            indices = [index for index in indices if index not in point.failing_options] or indices
        weights = point.option_weights(option_set.weights)
        return _RemainingOptions({index: weights[index] for index in indices})

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        remaining = option_set.data
        while remaining.cuts:
            index = self.select_option(remaining)
            trail_mark, log_mark = len(self._trail), len(self._log)
            result = options[index](environment)
            if result is not None or not self.retrying:
                return result
            self.work += len(self._trail) - trail_mark
            undo_changes(self._trail, trail_mark)
            del self._log[log_mark:]
            self.monitor.count_step()
            remaining = remaining.after_failure.get(index) or self._remove_option(remaining, index)
        return options[remaining.table[0]](environment)

    def select_option(self, options: CategoricalSampler[int]) -> int:
        return options.select(self._rng.random(), self._rng)

    def _remove_option(self, remaining: _RemainingOptions, failed_index: int) -> _RemainingOptions:
        weights: dict[int, int] = dict(zip(remaining.table[::2], remaining.weights, strict=True))  # type: ignore[arg-type]
        del weights[failed_index]
        self.count_cached_options(len(weights))
        result = remaining.after_failure[failed_index] = _RemainingOptions(weights)
        return result

    def pick_integer(self, site: Site, unknown: Unknown) -> Value:
        low, high, holes, _ = unknown.state
        if self.edge_probability and self._rng.random() < self.edge_probability:
            return self._rng.choice((low, high, 0) if low < 0 < high and 0 not in holes else (low, high))
        if holes:
            return get_nth_value(low, holes, sample_uniform_index(count_values(unknown.state), self._rng))
        return low + sample_uniform_index(high - low + 1, self._rng)

    def pick_solution(self, draw: SolutionDraw) -> Sequence[Value]:
        values = draw.solutions.sample(self._rng)
        self.last_solution = values[-1]
        return values

    def pick_constructor(
        self, site: Site, unknown: Unknown, constructors: Sequence[Constructor]
    ) -> Constructor:
        return constructors[sample_uniform_index(len(constructors), self._rng)]
