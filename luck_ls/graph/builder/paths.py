"""The store and choice handler of graph construction, which record each run of a call as events."""

from collections.abc import Sequence
from math import inf

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.builder.events import CHOICE, DRAW, PICK, VISIT
from luck_ls.graph.builder.exploration import MAX_PATHS, Exploration, Fork, TooLarge, TooNested
from luck_ls.graph.exposure import OpaqueInteger
from luck_ls.graph.opaque_values import Unobservable
from luck_ls.graph.steps import ABSOLUTE
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.calls import LoopDetector
from luck_ls.runtime.choice_points import Code, Environment
from luck_ls.runtime.choices import ChoiceHandler, OptionSet, WeightModel
from luck_ls.runtime.integers import iterate_intervals
from luck_ls.runtime.outcomes import Reason
from luck_ls.runtime.solutions import SolutionDraw
from luck_ls.runtime.sorts import Sort
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import Unknown, force_value, reveal

_MAX_LISTED_SOLUTIONS = 64


class ExplorationStore(Store):
    """Records in `exploration` how much of the depth of its unknowns a call uses."""

    exploration: Exploration
    """The exploration of the innermost active call."""

    def create_unknown(self, sort: Sort | None, depth: int) -> Unknown:
        if sort and (exploration := getattr(self, "exploration", None)) and exploration.plan:
            exploration.plan.has_absolute_depths = True
        return Store.create_unknown(self, sort, depth)

    def bind(self, unknown: Unknown, constructor: Constructor) -> Value | None:
        if unknown.state <= self.exploration.min_unused_depth or not unknown.state:
            self.exploration.record_depth_use(unknown.state, 1 if unknown.state else inf)
        return Store.bind(self, unknown, constructor)

    def impose(self, relation: str, left: Value, right: Value) -> Reason | None:
        reason = Store.impose(self, relation, left, right)
        opaque = reason and next((side for side in (left, right) if type(side) is OpaqueInteger), None)
        return Reason.EMPTY_DOMAIN if opaque and opaque.get_answer(relation, left, right)[1] else reason

    def limit_domain(self, unknown: Unknown, int_range: tuple[int, int]) -> bool:
        self.exploration.traits |= ABSOLUTE
        return Store.limit_domain(self, unknown, int_range)

    def extend_depth(self, unknown: Unknown, depth: int) -> None:
        self.exploration.record_depth_use(unknown.state, inf)
        super().extend_depth(unknown, depth)

    def is_full_string(self, value: Value) -> bool:
        unknown, is_full = reveal(value), super().is_full_string(value)
        if type(unknown) is not tuple and unknown.sort.is_string:
            self.exploration.record_depth_use(unknown.state, inf if is_full else 2)
        return is_full


class PathRecorder(ChoiceHandler):
    """Takes the option that the exploration's depth-first search has reached, and records an event."""

    store: ExplorationStore

    def __init__(
        self,
        store: ExplorationStore,
        loop_detector: LoopDetector,
        weight_model: WeightModel,
        *,
        draw_values: bool,
    ) -> None:
        super().__init__(store, weight_model)
        self.max_nesting = 0
        self.records_labels = False
        """Whether `Store.log` holds labels instead of branches."""
        self.factorizes_draws = False
        """Whether a draw of `uniform` became several choices. That changes the steps, and `hopeless`."""
        self._loop_detector = loop_detector
        self._draw_values = draw_values

    def flush_log(self) -> None:
        if self.records_labels:
            self.store.exploration.labels += self.store.log
        else:
            self.store.exploration.events.append((VISIT, tuple(self.store.log)))
        self.store.log.clear()

    def enter_fork(self, site: Site) -> Fork | None:
        """The fork that the run has reached, or None if no earlier run reached it."""
        exploration = self.store.exploration
        if exploration.observing:
            raise Unobservable
        if self.store.log:
            self.flush_log()
        self._loop_detector.choice_count += 1
        if exploration.fork_index > self.max_nesting:
            raise TooNested(site, "a run can pass this choice again and again")
        index = exploration.fork_index
        if index == len(exploration.forks):
            return None
        exploration.fork_index = index + 1
        return exploration.forks[index]

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        exploration, point, indices = self.store.exploration, option_set.point, option_set.indices
        index = (self.enter_fork(point.site) or exploration.add_fork(point.site, len(indices))).index
        exploration.events.append((CHOICE, point, option_set.weights, index, exploration.level))
        exploration.level += 1
        result = options[indices[index]](environment)
        if result is not None:
            exploration.level -= 1
        return result

    def run_only_option(
        self, option_set: OptionSet, options: Sequence[Code], environment: Environment
    ) -> Value:
        # The weights decide only while a value is unsettled, so the order of a scan would matter.
        if self.store.exploration.observing:
            raise Unobservable
        return options[option_set.indices[0]](environment)

    def _fail_without_options(
        self, option_set: OptionSet, options: Sequence[Code], environment: Environment
    ) -> Value:
        if self.store.exploration.observing:
            raise Unobservable
        return super()._fail_without_options(option_set, options, environment)

    def pick_constructor(
        self, site: Site, unknown: Unknown, constructors: Sequence[Constructor]
    ) -> Constructor:
        exploration = self.store.exploration
        index = (self.enter_fork(site) or exploration.add_fork(site, len(constructors))).index
        exploration.events.append((PICK, site, len(constructors), index))
        return constructors[index]

    def draw_solution(self, draw: SolutionDraw) -> Value:
        # The solutions depend on the exact depth of every unknown.
        self.store.exploration.record_depth_use(0, inf)
        if draw.solutions.count > _MAX_LISTED_SOLUTIONS and (run_choices := draw.factorize()):
            self.factorizes_draws = True
            return run_choices()
        return super().draw_solution(draw)

    def pick_solution(self, draw: SolutionDraw) -> Sequence[Value]:
        exploration, site, count = self.store.exploration, draw.site, draw.solutions.count
        if count > MAX_PATHS:
            raise TooLarge(site, f"its solutions must be enumerated, and there are over {MAX_PATHS:,}")
        index = (self.enter_fork(site) or exploration.add_fork(site, count)).index
        exploration.events.append((PICK, site, count, index))
        return draw.solutions.get_solution(index)

    def pick_integer(self, site: Site, unknown: Unknown) -> Value:
        exploration = self.store.exploration
        fork = self.enter_fork(site)
        low, high, holes, _ = unknown.state
        low, high = force_value(low), force_value(high)
        if fork is None:
            ranges = [(start, end - start + 1) for start, end in iterate_intervals(low, high, holes)]
            fork = exploration.add_fork(site, len(ranges), ranges)
        start, size = fork.detail[fork.index]
        width = high - low + 1 - len(holes)
        exploration.events.append((DRAW, site, width, fork.index, size, start if self._draw_values else None))
        exploration.draws.append(exploration.fork_index - 1)
        return start if size == 1 else AffineInterval(len(exploration.draws) - 1, size, start)
