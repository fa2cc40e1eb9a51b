"""Generates the valuation of a query that is nearest to a sketch.

    sketch    Node 50 None (Node 3 Empty Empty)
    bst 4 0 8 Node 7  Empty Empty

A *strict* run may only complete the sketch. A *lenient* run also deviates from it where it must. Either is
a run of the generator, so its result is always a value that the query can generate.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

from luck_ls.ir.terms import Site
from luck_ls.ir.values import Constructor, Value, make_valuation
from luck_ls.runtime.calls import CallHandler
from luck_ls.runtime.choice_points import Code, Environment
from luck_ls.runtime.choices import ChoiceHandler, Draw, OptionSet
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.integers import count_values, get_nth_value
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.solutions import SolutionDraw
from luck_ls.runtime.unknowns import Unknown
from luck_ls.sampling.guided import EXTRA_FIELDS, GoalStore
from luck_ls.testing.fresh_values import InstrumentedProgram
from luck_ls.testing.sketches import ROOT, Derivation, Sketch, Token, annotate_constructor, build_goal
from luck_ls.util.deadline import Deadline

_MAX_SEARCH_ATTEMPTS = 100
_MAX_FRESH_GUESSES = 6
_BASE_SEARCH_STEPS = 5_000
_SEARCH_STEPS_PER_TOKEN = 40
_MAX_LOOKAHEAD_STEPS = 100


class _StepLimitExceeded(Exception):
    pass


class _FreshRecord(NamedTuple):
    anchor: Unknown | None
    """The data unknown that was bound last before the `fresh`."""
    fresh_index: int
    unknown: Unknown
    hint_key: tuple[Unknown | None, int]


class _LabelLog(list[Any]):
    """The evaluator's log. It reports each label to `on_label` at the time of its `collect`."""

    def __init__(self, on_label: Callable[[Site, Environment], None]) -> None:
        super().__init__()
        self._on_label = on_label

    def append(self, entry: Any) -> None:
        super().append(entry)
        self._on_label(entry[0], entry[2])


class GuidedGenerator(ChoiceHandler):
    """Budgets are in steps, so results depend only on the arguments."""

    store: GoalStore

    def __init__(self, instrumented: InstrumentedProgram, settings: Settings, deadline: Deadline) -> None:
        program = instrumented.program
        super().__init__(GoalStore(ResourceMonitor(program, deadline, "shrinking"), is_exact=False))
        self.step_count = 0
        """The number of options tried by all runs so far."""
        self._instrumented = instrumented
        self._fresh_records: list[_FreshRecord] = []
        self._used_hint_counts: Counter[tuple[Unknown | None, int]] = Counter()
        self._rng = Random()
        self.store.log = _LabelLog(self._assign_fresh_goal)
        self._evaluator = Evaluator(
            program, settings, self.store, self, CallHandler(), logs_labels=instrumented.has_labels
        )

    def search_nearest(self, sketch: Sketch, token_count: int = 0) -> Derivation | None:
        """Search for an exact match first. The budget grows with `len(sketch)` or `token_count`."""
        goal = build_goal(sketch)
        max_steps = _BASE_SEARCH_STEPS + _SEARCH_STEPS_PER_TOKEN * max(len(sketch), token_count)
        attempts = range(_MAX_SEARCH_ATTEMPTS)
        return self._run_attempts(goal, attempts, max_steps, is_strict=True) or self._run_attempts(
            goal, attempts, max_steps, is_strict=False
        )

    def repair(self, sketch: Sketch, max_steps: int) -> Derivation | None:
        """A cheaper `search_nearest` for shrinking, which usually takes a single run."""
        goal = build_goal(sketch)
        result = self._run_attempts(goal, range(2), max_steps, is_strict=False)
        if self._has_guessed_fresh and (result is None or self._has_deviated):
            guesses = range(1, 1 + _MAX_FRESH_GUESSES)
            return self._run_attempts(goal, guesses, max_steps, is_strict=True) or result
        return result

    def _run_attempts(
        self, goal: Value, attempts: range, max_steps: int, *, is_strict: bool
    ) -> Derivation | None:
        """Attempt 0 takes the simplest option where `goal` does not decide. Later attempts vary those."""
        self._goal = goal
        self._step_limit = self.step_count + max_steps
        # The limit is raised here, since a shrinker runs the user's test between two calls.
        with raise_recursion_limit(), suppress(_StepLimitExceeded, RunError, RecursionError):
            for self._attempt in attempts:
                self._is_strict = is_strict
                start_count = self.step_count
                value = self._evaluator.generate()
                if value is not None and self._check_goals():
                    return self._create_derivation(value, self.step_count - start_count)
                if not self._has_guessed:
                    break
        return None

    def begin_run(self, unknowns: Environment) -> None:
        goal = self._goal[1]
        self.store.set_goals(unknowns, goal if len(unknowns) == 1 or type(goal) is tuple else None)
        self._unknowns = unknowns
        self._fresh_records.clear()
        self._used_hint_counts.clear()
        self._has_guessed = self._has_guessed_fresh = self._has_deviated = False
        self._is_first_guess = True
        self._first_deviation: list[tuple[int, int]] | None = None
        """From the start of an option to its first check, receives a deviation and the arity just bound."""
        if self._attempt:
            self._rng.seed(self._attempt)

    def _assign_fresh_goal(self, site: Site, arguments: Environment) -> None:
        """Give a new `fresh` unknown its value in the sketch: that of its anchor, or else that of `ROOT`."""
        fresh_index = self._instrumented.fresh_indices.get(site)
        if fresh_index is None:
            return
        goals, (unknown,) = self.store.goals, arguments
        changed = (changed for changed, _ in reversed(self.store.trail))
        anchor = next((each for each in changed if type(each.value) is tuple and len(each.value) > 1), None)
        for owner in anchor, None:
            goal = self._goal if owner is None else goals.get(owner)
            extra_fields = goal[1 + goal[0].arity :] if type(goal) is tuple else ()
            hint_key = owner, fresh_index
            used_count = self._used_hint_counts[hint_key]
            if hints := [hint for index, hint in extra_fields if index == fresh_index]:
                break
        self._used_hint_counts[hint_key] += 1
        self._fresh_records.append(_FreshRecord(anchor, fresh_index, unknown, hint_key))
        if used_count < len(hints):
            goals[unknown] = hints[used_count]
        else:
            self._has_guessed = self._has_guessed_fresh = True
            if not self._attempt:
                goals[unknown] = None

    def _create_derivation(self, value: Value, step_count: int) -> Derivation:
        labels = self._evaluator.get_labels() if self.store.log else ()
        derivation = self._instrumented.create_derivation(value, labels)
        derivation.step_count = step_count
        if any(record.anchor for record in self._fresh_records):
            derivation.sketch = self._flatten_with_anchors()
        return derivation

    def _flatten_with_anchors(self) -> list[Token]:
        by_anchor: dict[Unknown | None, list[_FreshRecord]] = {}
        for record in self._fresh_records:
            by_anchor.setdefault(record.anchor, []).append(record)
        tokens: list[Token] = []
        stack: list[Value] = [(ROOT, make_valuation(self._unknowns))]
        while stack:
            value = stack.pop()
            records = [] if tokens else by_anchor.pop(None, [])
            while type(value) is Unknown:
                records += by_anchor.pop(value, ())
                value = value.value
            if type(value) is tuple:
                tokens.append(annotate_constructor(value[0], [record.fresh_index for record in records]))
                stack += [record.unknown for record in reversed(records)]
                stack += value[:0:-1]
            else:
                tokens.append(value)
        return tokens

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        """An option whose first step deviates from the sketch is deferred until the others have failed."""
        if not self._check_goals():
            return None
        is_lenient_disjunction = option_set.point.overlaps and not self._is_strict
        if is_lenient_disjunction and (result := self._look_ahead(option_set, options, environment)):
            return result
        indices = option_set.indices
        if self._attempt:
            self._rng.shuffle(indices := indices.copy())
        deferred = []
        for index in indices:
            deviations: list[tuple[int, int]] = []
            self._first_deviation = deviations
            if (result := self._try_option(options[index], environment)) is not None:
                return result
            if deviations and self._is_tolerated(deviations[0][0]):
                deferred.append((deviations[0], index))
        for _, index in sorted(deferred):
            if (result := self._try_option(options[index], environment)) is not None:
                return result
        return None

    # A single option also counts as a step, and ends the first step of the enclosing option.
    run_only_option = choose

    def _look_ahead(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        """Run a `||` strictly for a few steps, since either side can deviate later than its first step."""
        step_limit, marks = self._step_limit, self._get_marks()
        self._is_strict, self._step_limit = True, min(step_limit, self.step_count + _MAX_LOOKAHEAD_STEPS)
        try:
            return self.choose(option_set, options, environment)
        except _StepLimitExceeded:
            self._backtrack(*marks)
            return None
        finally:
            self._is_strict, self._step_limit = False, step_limit

    def _try_option(self, option: Code, environment: Environment) -> Value:
        self._count_step()
        marks = self._get_marks()
        result = option(environment)
        if result is not None and self._check_goals():
            return result
        self._backtrack(*marks)
        return None

    def _get_marks(self) -> tuple[int, int, int]:
        return len(self.store.trail), len(self.store.log), len(self._fresh_records)

    def _backtrack(self, trail_length: int, log_length: int, record_count: int) -> None:
        self.store.undo(trail_length)
        del self.store.log[log_length:]
        while len(self._fresh_records) > record_count:
            self._used_hint_counts[self._fresh_records.pop().hint_key] -= 1
        self._first_deviation = None

    def wrap_draw(self, draw: Draw) -> Draw:
        return lambda site, value: draw(site, value) if self._check_goals() else None

    def pick_integer(self, site: Site, unknown: Unknown) -> int:
        low, high, holes, _ = unknown.state
        goal = self.store.goals.get(unknown)
        if type(goal) is not int or not low <= goal <= high:
            self._has_guessed = True
            if self._attempt:
                count = count_values(unknown.state)
                return get_nth_value(low, holes, self._guess_index(unknown, count))
        number: int = min(max(goal if type(goal) is int else 0, low), high)
        while number in holes:
            number += 1 if number >= 0 else -1
        return number

    def _guess_index(self, unknown: Unknown, count: int) -> int:
        if self._is_first_guess and unknown not in self.store.goals:
            # The first `fresh` integer is often a size, so the attempts enumerate its values.
            self._is_first_guess = False
            return self._attempt % count
        # An end of the domain often leaves later integers no value, as in a search tree.
        return count // 2 if self._attempt == 1 else self._rng.randrange(count)

    def pick_solution(self, draw: SolutionDraw) -> Sequence[Value] | None:
        # With no change to check, the draw is the first step of its option, such as a length of `matches`.
        if self.store.checked_count < len(self.store.trail) and not self._check_goals():
            return None
        self._count_step()
        goals = [self.store.find_goal(target) for target in draw.targets]
        if all(goal is None for goal in goals):
            self._has_guessed = True
            if self._attempt:
                return draw.solutions.sample(self._rng)
        return draw.solutions.find_nearest(goals)[1]

    def pick_constructor(
        self, site: Site, unknown: Unknown, constructors: Sequence[Constructor]
    ) -> Constructor:
        goal = self.store.goals.get(unknown)
        if type(goal) is tuple and goal[0] in constructors:
            return constructors[constructors.index(goal[0])]
        self._count_step()
        if self._attempt and unknown not in self.store.goals:
            return self._rng.choice(constructors)
        return min(constructors, key=lambda constructor: constructor.arity)

    def _count_step(self) -> None:
        self.step_count += 1
        if self.step_count > self._step_limit:
            raise _StepLimitExceeded

    def _is_tolerated(self, deviation: int) -> bool:
        return not self._is_strict or deviation <= EXTRA_FIELDS

    def _check_goals(self) -> bool:
        """Whether the run may continue after the unchecked store changes."""
        store = self.store
        deviation = store.measure_deviation() if store.checked_count < len(store.trail) else None
        deviations, self._first_deviation = self._first_deviation, None
        if deviations is not None:
            self._has_guessed |= deviation is None
            if deviation:
                bound = store.trail[-1][0].value
                deviations.append((deviation, len(bound) if type(bound) is tuple else 0))
                return False
        if not deviation or deviation <= EXTRA_FIELDS:
            return True
        self._has_deviated = True
        return not self._is_strict
