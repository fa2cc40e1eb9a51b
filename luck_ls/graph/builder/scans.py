"""Scans: functions such as `notElem`, `all`, `lookup` and `length`, run on a list whose order is not known.

A scan treats each item in turn, without reading the rest of the list. An item either ends the scan, or lets
it continue, perhaps after narrowing integer domains or adding to a sum. Each item is first in one rotation of
the list. So if all rotations make no choice and have the same effect, every permutation has that effect.
"""

from collections.abc import Hashable, Iterator

from luck_ls.graph.builder.concrete_calls import ConcreteCalls
from luck_ls.graph.builder.paths import ExplorationStore
from luck_ls.graph.builder.read_sets import UnorderedList
from luck_ls.graph.builder.tracking import TrackedValue
from luck_ls.graph.canonical_terms import IncompleteValue, InternedTerm, get_token_value
from luck_ls.graph.opaque_values import Unobservable
from luck_ls.ir import terms as t
from luck_ls.ir.traversal import FreeVariables
from luck_ls.ir.values import CONS, Value, make_list_value
from luck_ls.runtime.calls import Diverged, LoopDetector
from luck_ls.runtime.choice_points import PROBING, Environment, Routine
from luck_ls.runtime.integers import iterate_intervals
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.unknowns import force_value, resolve

_MAX_PREFIX = 4


def find_scanned_parameter(function: t.Function) -> int | None:
    """The index of the list that `function` scans, if it is a scan."""
    case = function.body
    if type(case) is not t.Case or case.guards or type(case.scrutinee) is not t.Var:
        return None
    if type(case.tests) is not t.Test or CONS not in [each.constructor for each in case.tests.options]:
        return None
    parameter, tail = case.scrutinee.variable, case.tests.options[-1].fields[1]
    tails, lists = {tail}, {parameter, case.subject}
    for decision in _walk_decisions(case.tests):
        if isinstance(decision, t.Select):
            tails.update(variable for variable, position in decision.bindings if position == tail)
            lists.update(variable for variable, position in decision.bindings if position == case.subject)
        elif decision.position == tail:
            return None

    operands: list[t.Term] = []
    counters = set()
    for branch in case.branches:
        for call in _iterate_tail_calls(function.name, branch.body, operands):
            for index, argument in enumerate(call.arguments):
                if type(argument) is t.Arithmetic and type(argument.right) is t.Number:
                    # Such as the length of the rest. It may be used only in weights, which no scan evaluates.
                    counters.add(index)
                    argument = argument.left if argument.operator in "+-" else argument
                if type(argument) is not t.Var or argument.variable not in (
                    tails if index == parameter else (index,)
                ):
                    return None
    free = FreeVariables()
    is_scan = all((tails | lists | counters).isdisjoint(free.find_in_term(term)) for term in operands)
    return parameter if is_scan else None


def _walk_decisions(decision: t.Test | t.Select) -> Iterator[t.Test | t.Select]:
    decisions = [decision]
    for each in decisions:
        yield each
        decisions += [option.then for option in each.options] if type(each) is t.Test else []


def _iterate_tail_calls(function: str, body: t.Term, operands: list[t.Term]) -> Iterator[t.Call]:
    """The calls of `function` that end `body`, or end a sum that does. Other terms go to `operands`."""
    terms = [body]
    for term in terms:
        match term:
            case t.Call() if term.function == function:
                yield term
            case t.If():
                operands.append(term.condition)
                terms += term.then, term.otherwise
            case t.Or() | t.Arithmetic(operator="+"):
                operands.append(term.left)
                terms.append(term.right)
            case t.Let():
                operands.append(term.value)
                terms.append(term.body)
            case t.Case() if not term.guards:
                operands.append(term.scrutinee)
                terms += [branch.body for branch in term.branches]
            case _:
                operands.append(term)


def ends_unordered(value: Value) -> bool:
    """Whether `value` is an `UnorderedList` after at most `_MAX_PREFIX` items."""
    for _ in range(_MAX_PREFIX + 1):
        value = resolve(value)
        if type(value) is TrackedValue:
            return bool(value.recorder.apply(_is_term_unordered, (value,)))
        if type(value) is IncompleteValue:
            value = value.force()
        if type(value) is not tuple or value[0] is not CONS:
            return type(value) is UnorderedList
        value = value[2]
    return False


def _is_term_unordered(operands: tuple[InternedTerm]) -> bool:
    return not operands[0].is_complete and ends_unordered(operands[0].value)


class ListScanner:
    def __init__(self, store: ExplorationStore, loop_detector: LoopDetector, concrete: ConcreteCalls) -> None:
        self._store = store
        self._loop_detector = loop_detector
        self._concrete = concrete

    def run_scan(self, site: t.Site, routine: Routine, arguments: Environment, index: int) -> Value:
        """Argument `index` satisfies `ends_unordered`. Raises `ArgumentRead` if the order may matter."""
        unordered = resolve(arguments[index])
        if type(unordered) is TrackedValue and not unordered.term.tokens:
            unordered = unordered.get_concrete_value()
        if type(unordered) is not UnorderedList:
            return self._loop_detector.call(site, routine, arguments)
        store, exploration = self._store, self._store.exploration
        items = [*map(get_token_value, unordered.items)]
        # An earlier run has compared the rotations if it passed a later fork.
        is_verified = exploration.fork_index < len(exploration.forks)
        mark, effects = len(store.trail), set()
        was_observing, exploration.observing = exploration.observing, True
        try:
            for start in range(1 if is_verified else len(items)):
                store.undo(mark)
                rotation = make_list_value(items[start:] + items[:start])
                result = self._concrete.run(
                    site, routine, (*arguments[:index], rotation, *arguments[index + 1 :])
                )
                effects.add(is_verified or self._describe_effect(routine, result, mark))
        except Unobservable, RunError, Diverged:
            return unordered.force()
        finally:
            exploration.observing = was_observing
        return result if len(effects) == 1 else unordered.force()

    def _describe_effect(self, routine: Routine, result: Value, mark: int) -> Hashable:
        """Raises `Unobservable` for an effect that equal rotations do not prove independent of the order."""
        changes = self._store.trail[mark:]
        if result is None:
            # The item that empties a domain depends on all of those before it.
            if changes:
                raise Unobservable
            return None if routine.mode is PROBING else self._store.failure
        domains = {}
        for unknown, previous_state in changes:
            if unknown.sort or previous_state[3] or unknown.state[3]:
                raise Unobservable
            low, high = unknown.state[:2] if unknown.value is None else (unknown.value, unknown.value)
            if unknown.value is not None and type(unknown.value) is not int:
                raise Unobservable
            holes = unknown.state[2] if unknown.value is None else frozenset()
            domains[unknown] = tuple(iterate_intervals(force_value(low), force_value(high), holes))
        operand = self._concrete.get_operand(result, self._store.exploration.plan)
        if operand is None:
            raise Unobservable
        return operand, frozenset(domains.items())
