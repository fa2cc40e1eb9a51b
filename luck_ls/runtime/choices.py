"""The choice handler: the component of an `Evaluator` that resolves choices and draws."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from luck_ls.ir.terms import Site
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.choice_points import ChoicePoint, Code, Environment
from luck_ls.runtime.outcomes import Reason
from luck_ls.runtime.solutions import SolutionDraw
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import Unknown

type Weights = tuple[int, ...]
type Draw = Callable[[Site, Value], Value]
type Constrain = Callable[[Site, str, Value, Value], Value]

MAX_CACHED_OPTIONS = 100_000


class WeightModel:
    """Interprets written weights as numbers. A subclass can make them symbolic."""

    def get_constants(self) -> Mapping[str, Value]:
        """Values that replace the bodies of constants, by function name."""
        return {}

    def wrap_runtime(self, runtime: dict[str, Any]) -> dict[str, Any]:
        """The functions that generated code calls, by name, in place of `runtime`."""
        return runtime

    def record_choice(self, point: ChoicePoint, weights: Weights) -> None:
        """Called at least once for each `point` and `weights` that a run reaches."""

    def get_probabilities(self, point: ChoicePoint, weights: Weights) -> list[Any]:
        return point.probabilities(weights)


NUMERIC_WEIGHTS = WeightModel()


class OptionSet:
    """The options that are offered at `point` for one tuple of written `weights`."""

    __slots__ = ("data", "indices", "point", "run", "weights")

    def __init__(
        self,
        point: ChoicePoint,
        weights: Weights,
        indices: list[int],
        run: Callable[[OptionSet, Sequence[Code], Environment], Value],
    ) -> None:
        self.point = point
        self.weights = weights
        self.indices = indices
        self.run = run
        """The handler's method for this number of options: none, one or several."""
        self.data: Any = None
        """The result of `ChoiceHandler.precompute`, if there are several options."""


class ChoiceHandler:
    """A subclass implements `choose` and the `pick_` methods; the other hooks are optional.

    The base class is sufficient for probes, which make no choice.
    """

    def __init__(self, store: Store, weight_model: WeightModel = NUMERIC_WEIGHTS) -> None:
        self.store = store
        self.monitor = store.monitor
        self.weight_model = weight_model
        self.last_solution: Value = ()
        """A value without unknowns that `pick_solution` has returned, if the handler records it."""
        self.option_sets: dict[tuple[ChoicePoint, Weights], OptionSet] = {}
        """A bounded cache. Generated code reads it directly, so it is never rebound."""
        self._cached_option_count = 0

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        """Select one of at least two `option_set.indices`, and run that option on `environment`."""
        raise NotImplementedError

    def pick_integer(self, site: Site, unknown: Unknown) -> Value:
        """Select a value from the domain of `unknown`, which is finite and has several values."""
        raise NotImplementedError

    def pick_constructor(
        self, site: Site, unknown: Unknown, constructors: Sequence[Constructor]
    ) -> Constructor:
        """Select one of at least two `constructors` for `unknown`."""
        raise NotImplementedError

    def pick_solution(self, draw: SolutionDraw) -> Sequence[Value] | None:
        """Select one of at least two `draw.solutions`. None ends the run, as a ∅ does."""
        raise NotImplementedError

    def draw_solution(self, draw: SolutionDraw) -> Value:
        """The rule for the draw of `uniform`: no solution gives ∅, and a single one is not a choice."""
        if not draw.solutions.count:
            return self.store.fail(draw.site)
        values = self.pick_solution(draw) if draw.solutions.count > 1 else draw.solutions.first
        return values and draw.bind(self.store, values)

    def begin_run(self, unknowns: Environment) -> None:
        """Called by `Evaluator.generate` with the query's unknowns."""

    def link_distinct(self, items: Value) -> bool:
        """Run the prelude's `distinct items`, wanting `True`. Returns False if its source must run."""
        return False

    def begin_final_draws(self) -> bool:
        """Make any of the final draws that do not depend on their order. Returns False for ∅."""
        return True

    def get_offered_indices(self, point: ChoicePoint, weights: Weights) -> list[int]:
        return point.get_offered_indices(weights)

    def precompute(self, option_set: OptionSet) -> Any:
        """The value of `option_set.data`."""
        return None

    def limit_domain(self, site: Site, unknown: Unknown, int_range: tuple[int, int]) -> bool:
        """Make the infinite domain of `unknown` finite before its draw. Returns False for ∅."""
        return self.store.limit_domain(unknown, int_range)

    def limit_character_domain(self, site: Site, unknown: Unknown, character_range: tuple[int, int]) -> bool:
        """`limit_domain` for a `Char`, whose range is not a setting."""
        return self.store.integers.limit_to_range(unknown, *character_range)

    def wrap_draw(self, draw: Draw) -> Draw:
        """The function that the evaluator calls in place of the rule `draw`, also for each field."""
        return draw

    def wrap_constrain(self, constrain: Constrain) -> Constrain:
        """The function that the evaluator calls in place of the rule `constrain`."""
        return constrain

    def run_choice(
        self, point: ChoicePoint, weights: Weights, options: Sequence[Code], environment: Environment
    ) -> Value:
        """Make a choice. `DecisionCompiler` emits the equivalent inline, to save a stack frame."""
        option_set = self.get_option_set(point, weights)
        return option_set.run(option_set, options, environment)

    def get_option_set(self, point: ChoicePoint, weights: Weights) -> OptionSet:
        return self.option_sets.get((point, weights)) or self.add_option_set(point, weights)

    def add_option_set(self, point: ChoicePoint, weights: Weights) -> OptionSet:
        """The rule for a choice: no option gives ∅, and a single option is not a choice."""
        self.weight_model.record_choice(point, weights)
        indices = self.get_offered_indices(point, weights)
        if len(indices) > 1:
            option_set = OptionSet(point, weights, indices, self.choose)
            option_set.data = self.precompute(option_set)
        else:
            run = self.run_only_option if indices else self._fail_without_options
            option_set = OptionSet(point, weights, indices, run)
        self.count_cached_options(len(indices) or 1)
        self.option_sets[point, weights] = option_set
        return option_set

    def count_cached_options(self, option_count: int) -> None:
        self._cached_option_count += option_count
        if self._cached_option_count > MAX_CACHED_OPTIONS:
            self.option_sets.clear()
            self._cached_option_count = 0

    def run_only_option(
        self, option_set: OptionSet, options: Sequence[Code], environment: Environment
    ) -> Value:
        return options[option_set.indices[0]](environment)

    def _fail_without_options(
        self, option_set: OptionSet, options: Sequence[Code], environment: Environment
    ) -> Value:
        return self.store.fail(option_set.point.site, Reason.NO_WEIGHT)
