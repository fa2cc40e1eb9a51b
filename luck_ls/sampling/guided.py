"""Runs that are guided toward a target value.

Each unknown of the query has its subterm of the target as a *goal*, and `GoalStore` measures how the store
deviates from the goals. `TraceSearch` uses it to enumerate the traces that end in exactly the target, and
`testing.repair` to find the valuation that is nearest to an invalid one.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import NamedTuple

from gmpy2 import mpq

from luck_ls.ir.printer import show_integer
from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import Constructor, Value, split_valuation
from luck_ls.runtime.calls import Diverged, LoopDetector
from luck_ls.runtime.choice_points import Code, Environment
from luck_ls.runtime.choices import ChoiceHandler, Constrain, Draw, OptionSet
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.integers import count_values, get_nth_value
from luck_ls.runtime.limits import TooDeep
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.outcomes import Reason
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.solutions import SolutionDraw, label_solution
from luck_ls.runtime.store import RELATIONS, Store
from luck_ls.runtime.unknowns import Unknown, resolve
from luck_ls.util.deadline import Deadline, OutOfTime

EXTRA_FIELDS, _OTHER_INTEGER, _OTHER_CONSTRUCTOR = 1, 2, 4
"""The bits of a deviation from the goals, in order of severity."""

_BASE_CHOICE_LIMIT = 200
_CHOICES_PER_SUBTERM = 20


class GoalStore(Store):
    """A store in which unknowns have goals. With `is_exact`, the target is complete and well typed."""

    def __init__(self, monitor: ResourceMonitor, *, is_exact: bool) -> None:
        super().__init__(monitor)
        self.goals: dict[Unknown, Value] = {}
        self.checked_count = 0
        """The length of the prefix of `trail` that has been compared with `goals`."""
        self._is_exact = is_exact

    def set_goals(self, unknowns: Environment, target: Value) -> None:
        subterms = () if target is None else split_valuation(target, len(unknowns))
        self.goals = dict(zip_longest(unknowns, subterms[: len(unknowns)]))
        self.checked_count = 0

    def undo(self, mark: int) -> None:
        super().undo(mark)
        self.checked_count = min(self.checked_count, mark)

    def find_goal(self, value: Value) -> Value:
        """`value` with each unknown replaced by its goal, or None if one has no goal."""
        value = resolve(value)
        if type(value) is not tuple:
            return self.goals.get(value) if type(value) is Unknown else value
        fields = [self.find_goal(field) for field in value[1:]]
        return None if any(field is None for field in fields) else (value[0], *fields)

    def measure_deviation(self) -> int | None:
        """The deviation bits of the unchecked changes, or None if no changed unknown has a goal.

        The unknowns inside a bound one receive their goals. With `is_exact`, the first deviation ends
        the comparison and leaves the changes unchecked.
        """
        goals = self.goals
        pairs = [
            (unknown, goals[unknown]) for unknown, _ in self.trail[self.checked_count :] if unknown in goals
        ]
        if not pairs:
            self.checked_count = len(self.trail)
            return None
        pairs.reverse()
        deviation = 0
        while pairs:
            value, goal = pairs.pop()
            value = resolve(value)
            if type(value) is Unknown:
                deviation |= self._assign_goal(value, goal, pairs)
            elif type(value) is int:
                if type(goal) is int and goal != value:
                    deviation |= _OTHER_INTEGER
            else:
                if type(goal) is not tuple or goal[0] is not value[0]:
                    deviation |= 0 if goal is None else _OTHER_CONSTRUCTOR
                    deviation |= EXTRA_FIELDS if len(value) > 1 else 0
                if len(value) > 1:
                    pairs += zip_longest(value[1:], goal[1 : len(value)] if type(goal) is tuple else ())
                    self.monitor.count_step()
            if deviation and self._is_exact:
                return deviation
        self.checked_count = len(self.trail)
        return deviation

    def _assign_goal(self, unknown: Unknown, goal: Value, pairs: list[tuple[Value, Value]]) -> int:
        """Returns deviation bits. `unknown` already has a goal if it was unified with another."""
        deviation = 0
        previous = self.goals.get(unknown)
        if previous is not None and previous is not goal:
            if self._is_exact:
                pairs.append((previous, goal))
                goal = previous
            elif goal is None:
                return 0
            elif unknown.sort is None and type(previous) is int and type(goal) is int and previous != goal:
                # The integer that a shrinker has lowered takes precedence.
                deviation, goal = _OTHER_INTEGER, min(goal, previous, key=abs)
        self.goals[unknown] = goal
        if unknown.sort is None and type(goal) is int and not self._admits_goal(unknown, goal):
            return _OTHER_INTEGER
        return deviation

    def _admits_goal(self, unknown: Unknown, goal: int) -> bool:
        low, high, holes, pending = unknown.state
        for relation, other in pending:
            if type(other_goal := self.goals.get(other)) is int and not RELATIONS[relation](goal, other_goal):
                return False
        return low <= goal <= high and goal not in holes


class Mismatch(NamedTuple):
    """A ∅ in a run toward an exact target."""

    matched_count: int
    """The number of store changes before it that matched the target."""
    site: Site
    comparison: tuple[int, str, int] | None = None
    """The comparison of two integers that does not hold, if that is the cause."""


class _ExactGoalStore(GoalStore):
    """Fails as soon as a wanted constructor deviates, and keeps the failure that matched the most."""

    def __init__(self, monitor: ResourceMonitor) -> None:
        super().__init__(monitor, is_exact=True)
        self.deepest_mismatch: Mismatch | None = None

    def want(self, site: Site, value: Value, constructor: Constructor) -> Value:
        return self.check_result(site, super().want(site, value, constructor))

    def check_result(self, site: Site, result: Value) -> Value:
        return self.fail(site) if result is not None and self.measure_deviation() else result

    def fail(self, site: Site, reason: Reason = Reason.FALSE) -> Value:
        if self.deepest_mismatch is None or self.checked_count > self.deepest_mismatch.matched_count:
            self.deepest_mismatch = Mismatch(self.checked_count, site)
        return None


class GuidedStep(NamedTuple):
    option_index: int
    option_count: int
    probability: mpq
    site: Site
    label: str


class GuidedTrace(NamedTuple):
    steps: tuple[GuidedStep, ...]
    probability: mpq


@dataclass(frozen=True)
class _PendingRuns:
    """The runs that take the options in `prefix` at their forks, and then one from `first` to `last`."""

    prefix: tuple[int, ...]
    first: int
    last: int
    probability: mpq
    """Of each of the runs."""
    max_choices: int
    """A run that makes more choices is postponed."""


class _ChoiceLimitExceeded(Exception):
    pass


class TraceSearch(ChoiceHandler):
    """Enumerates the traces that end in `target`. Use it under `raise_recursion_limit`.

    At a choice, a lookahead runs each option up to the next choice, so that most runs never fork.
    """

    store: _ExactGoalStore

    def __init__(self, program: Program, settings: Settings, target: Value) -> None:
        super().__init__(_ExactGoalStore(ResourceMonitor(program, Deadline(), "following the value")))
        self.program = program
        self.unexplored = mpq(1)
        """An upper bound on the probability of the traces that have not been found."""
        self.has_postponed_runs = False
        self.in_lookahead = False
        self._target = target
        max_choices = _BASE_CHOICE_LIMIT + _CHOICES_PER_SUBTERM * _count_subterms(target)
        self._queue = deque([_PendingRuns((), 0, 0, mpq(1), max_choices)])
        self._loop_detector = LoopDetector(self.store)
        self.evaluator = Evaluator(program, settings, self.store, self, self._loop_detector)

    def find_traces(self, deadline: Deadline) -> Iterator[GuidedTrace]:
        return filter(None, self.iterate_runs(deadline))

    def iterate_runs(self, deadline: Deadline) -> Iterator[GuidedTrace | None]:
        """Yields None for a run that misses the target. Stops at `deadline`; another call resumes."""
        self.monitor.deadline = deadline
        queue = self._queue
        while queue:
            self._current = current = queue[-1]
            self._discovered: list[_PendingRuns] = []
            is_match = False
            try:
                self.monitor.check_limits()
                is_match = self.evaluator.generate() is not None and not self.store.measure_deviation()
            except Diverged:
                pass
            except OutOfTime, TooDeep, RecursionError:
                return
            except _ChoiceLimitExceeded:
                # The run may not terminate, so it goes behind the others, and the earliest forks go first.
                self._discovered.reverse()
                *prefix, last = self._path
                queue.appendleft(
                    _PendingRuns(tuple(prefix), last, last, self._probability, 2 * current.max_choices)
                )
                self.unexplored += self._probability
                self.has_postponed_runs = True
            queue.pop()
            if current.first < current.last:
                queue.append(replace(current, first=current.first + 1))
            queue += self._discovered
            discovered_mass = sum(
                runs.probability * (runs.last - runs.first + 1) for runs in self._discovered
            )
            self.unexplored += discovered_mass - current.probability
            yield GuidedTrace(tuple(self._steps), self._probability) if is_match else None

    def begin_run(self, unknowns: Environment) -> None:
        self.store.set_goals(unknowns, self._target)
        self._path = [0]
        """The option taken at each fork, after a 0 for the start of the run."""
        self._replayed_path = (*self._current.prefix, self._current.first)
        self._probability = mpq(1)
        self._steps: list[GuidedStep] = []
        self.in_lookahead = False

    def precompute(self, option_set: OptionSet) -> dict[int, mpq]:
        """The probability of each offered option, by index."""
        return dict(zip(option_set.indices, option_set.point.probabilities(option_set.weights), strict=True))

    def record_option(self, option_set: OptionSet, index: int) -> None:
        """Called when the run takes option `index` of several, outside a lookahead."""

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        if self.store.measure_deviation() or self._end_lookahead():
            return None
        point, indices, probabilities = option_set.point, option_set.indices, option_set.data
        viable = [index for index in indices if self._is_viable(options[index], environment)]
        if not viable:
            return None
        viable.sort(key=lambda index: -probabilities[index])
        index = self._select_option([(index, index, probabilities[index]) for index in viable])
        self._add_step(
            GuidedStep(
                indices.index(index), len(indices), probabilities[index], point.site, point.labels[index]
            )
        )
        self.record_option(option_set, index)
        return options[index](environment)

    def _is_viable(self, option: Code, environment: Environment) -> bool:
        store, loop_detector = self.store, self._loop_detector
        mark, goal_count, depth = len(store.trail), len(store.goals), loop_detector.depth
        self.in_lookahead, self._reached_next_choice = True, False
        loop_detector.choice_count += 1
        try:
            succeeds = option(environment) is not None and not store.measure_deviation()
            is_viable = succeeds or self._reached_next_choice
        except Diverged:
            is_viable = False
        store.undo(mark)
        while len(store.goals) > goal_count:
            store.goals.popitem()
        self.in_lookahead, loop_detector.depth = False, depth
        return is_viable

    def _end_lookahead(self) -> bool:
        """Called at each choice and draw. Returns whether the caller must return None, to unwind."""
        self._reached_next_choice = self.in_lookahead
        return self.in_lookahead

    def _select_option(self, ranges: Sequence[tuple[int, int, mpq]]) -> int:
        """Take one option and queue the rest. A range is (first, last, probability of each option)."""
        first, last, probability = ranges[0]
        if len(ranges) == 1 and first == last:
            return first
        prefix = tuple(self._path)
        if len(prefix) < len(self._replayed_path):
            first = self._replayed_path[len(prefix)]
        else:
            others = chain(reversed(ranges[1:]), [(first + 1, last, probability)] if first < last else [])
            self._discovered += [
                _PendingRuns(prefix, start, end, self._probability * factor, self._current.max_choices)
                for start, end, factor in others
            ]
        self._path.append(first)
        return first

    def _add_step(self, step: GuidedStep) -> None:
        self._loop_detector.choice_count += 1
        self._probability *= step.probability
        self._steps.append(step)
        if len(self._steps) > self._current.max_choices and len(self._path) >= len(self._replayed_path):
            raise _ChoiceLimitExceeded

    def wrap_draw(self, draw: Draw) -> Draw:
        store = self.store

        def draw_toward_goal(site: Site, value: Value) -> Value:
            unknown = resolve(value)
            if type(unknown) is Unknown:
                if store.measure_deviation() or self._end_lookahead():
                    return None
                goal = store.goals.get(unknown)
                if unknown.sort and goal and goal[0] not in unknown.sort.completable(unknown.state):
                    return store.fail(site, Reason.DEPTH)
            return draw(site, value)

        return draw_toward_goal

    def limit_domain(self, site: Site, unknown: Unknown, int_range: tuple[int, int]) -> bool:
        return super().limit_domain(site, unknown, int_range) and not self.store.measure_deviation()

    def limit_character_domain(self, site: Site, unknown: Unknown, character_range: tuple[int, int]) -> bool:
        return (
            super().limit_character_domain(site, unknown, character_range)
            and not self.store.measure_deviation()
        )

    def pick_integer(self, site: Site, unknown: Unknown) -> int:
        low, _, holes, _ = unknown.state
        count, goal = count_values(unknown.state), self.store.goals.get(unknown)
        if goal is None:
            index = self._select_option([(0, count - 1, mpq(1, count))])
        else:
            index = goal - low - sum(hole < goal for hole in holes)
        number = get_nth_value(low, holes, index)
        self._add_step(GuidedStep(index, count, mpq(1, count), site, show_integer(number)))
        return number

    def pick_constructor(
        self, site: Site, unknown: Unknown, constructors: Sequence[Constructor]
    ) -> Constructor:
        count, goal = len(constructors), self.store.goals.get(unknown)
        index = (
            self._select_option([(0, count - 1, mpq(1, count))])
            if goal is None
            else constructors.index(goal[0])
        )
        self._add_step(GuidedStep(index, count, mpq(1, count), site, constructors[index].name))
        return constructors[index]

    def pick_solution(self, draw: SolutionDraw) -> Sequence[Value] | None:
        if self.store.measure_deviation():
            return None
        count, values = draw.solutions.count, None
        goals = [self.store.find_goal(target) for target in draw.targets]
        if all(goal is not None for goal in goals):
            rank, values, is_equal = draw.solutions.find_nearest(goals)
            if not is_equal:
                self.store.fail(draw.site)
                return None
        if self._end_lookahead():
            return None
        if values is None:
            rank = self._select_option([(0, count - 1, mpq(1, count))])
        self._add_step(GuidedStep(rank, count, mpq(1, count), draw.site, label_solution(rank)))
        return values or draw.solutions.get_solution(rank)

    def wrap_constrain(self, constrain: Constrain) -> Constrain:
        store = self.store

        def constrain_toward_goal(site: Site, relation: str, left: Value, right: Value) -> Value:
            sides = [
                store.goals.get(side) if type(side) is Unknown else side
                for side in map(resolve, (left, right))
            ]
            previous = store.deepest_mismatch
            result = store.check_result(site, constrain(site, relation, left, right))
            mismatch = store.deepest_mismatch
            if mismatch is not None and mismatch is not previous:
                numbers = [side for side in sides if type(side) is int]
                if len(numbers) == 2 and not RELATIONS[relation](*numbers):
                    comparison = numbers[0], relation, numbers[1]
                    store.deepest_mismatch = mismatch._replace(comparison=comparison)
            return result

        return constrain_toward_goal


def _count_subterms(value: Value) -> int:
    subterms = [value]
    for subterm in subterms:
        if type(subterm) is tuple:
            subterms += subterm[1:]
    return len(subterms)
