"""Calls on concrete values, which make no choice: each is evaluated once."""

from collections.abc import Callable
from math import inf
from typing import Any

from luck_ls.graph.builder.paths import ExplorationStore
from luck_ls.graph.builder.tracking import Operand, PlanRecorder, TrackedValue, apply_function
from luck_ls.graph.canonical_terms import IncompleteValue, InternedTerm, TermInterner, get_token_value
from luck_ls.graph.opaque_values import ILL_TYPED_ERRORS
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.calls import Diverged, LoopDetector
from luck_ls.runtime.choice_points import PROBING, Environment, Routine
from luck_ls.runtime.outcomes import Failure, RunError
from luck_ls.runtime.unknowns import Unknown, resolve

type _Result = int | Constructor | InternedTerm | Failure | None
"""None if the call must be run each time: it raises, is not settled, or returns a function."""

_MAX_SEARCH_DEPTH = 6
"""A probe along a list that ends in an unknown would otherwise take quadratic time."""
_MAX_RESULTS = 100_000


class ConcreteCalls:
    def __init__(
        self, store: ExplorationStore, loop_detector: LoopDetector, interner: TermInterner, *, memoizes: bool
    ) -> None:
        """`memoizes` is False if runs write to `Store.log`, which a memoized call would omit."""
        self._store = store
        self._loop_detector = loop_detector
        self._interner = interner
        self._memoizes = memoizes
        self._functions: dict[Routine, Callable[[tuple[Any, ...]], _Result]] = {}

    def get_operand(
        self, value: Value, plan: PlanRecorder | None, depth: float = _MAX_SEARCH_DEPTH
    ) -> Operand | None:
        """None unless `value` is concrete, with at most `depth` levels that are not interned yet."""
        if type(value) is Unknown:
            value = resolve(value)
        if type(value) is not tuple:
            if type(value) is int or type(value) is TrackedValue:
                return value
            return value.term if isinstance(value, IncompleteValue) else None
        known = self._interner.by_identity.get(id(value)) or (plan and plan.by_identity.get(id(value)))
        if known or not depth:
            return known or None
        operands = [value[0]]
        for field in value[1:]:
            if (operand := self.get_operand(field, plan, depth - 1)) is None:
                return None
            operands.append(operand)
        built: Operand = apply_function(plan, self._interner.intern, tuple(operands))
        return built

    def get_operands(self, arguments: Environment, plan: PlanRecorder | None) -> tuple[Operand, ...] | None:
        """None unless all of `arguments` are concrete."""
        operands = []
        for argument in arguments:
            if type(argument) is not int and (argument := self.get_operand(argument, plan)) is None:
                return None
            operands.append(argument)
        return tuple(operands)

    def call(self, site: Site, routine: Routine, operands: tuple[Operand, ...]) -> Value:
        plan = self._store.exploration.plan
        if self._memoizes:
            function = self._functions.get(routine) or self._add_function(site, routine)
            result = apply_function(plan, function, operands)
            if type(result) is Constructor or type(result) is InternedTerm:
                return result.value
            if type(result) is Failure:
                return self._store.fail(*result)
            if result is not None:
                return result
        terms: Any = map(plan.pin, operands) if plan else operands
        return self.run(site, routine, tuple(map(get_token_value, terms)))

    def run(self, site: Site, routine: Routine, arguments: Environment) -> Value:
        """Run a call that can make no choice, and all of its callees, directly."""
        exploration = self._store.exploration
        was_deterministic, exploration.deterministic = exploration.deterministic, True
        try:
            return self._loop_detector.call(site, routine, arguments)
        finally:
            exploration.deterministic = was_deterministic

    def _add_function(self, site: Site, routine: Routine) -> Callable[[tuple[Any, ...]], _Result]:
        results: dict[tuple[Any, ...], _Result] = {}

        def get_result(operands: tuple[Any, ...]) -> _Result:
            result = results.get(operands)
            if result is None and operands not in results:
                if len(results) >= _MAX_RESULTS:
                    results.clear()
                result = results[operands] = self._evaluate(site, routine, operands)
            return result

        self._functions[routine] = get_result
        return get_result

    def _evaluate(self, site: Site, routine: Routine, operands: tuple[Any, ...]) -> _Result:
        depth = self._loop_detector.depth
        try:
            value = self.run(site, routine, tuple(map(get_token_value, operands)))
        except (Diverged, RunError, *ILL_TYPED_ERRORS):
            self._loop_detector.depth = depth
            return None
        if value is None:
            return None if routine.mode is PROBING else Failure(*self._store.failure)
        result: Any = (
            value[0] if type(value) is tuple and len(value) == 1 else self.get_operand(value, None, inf)
        )
        return result  # type: ignore[no-any-return]
