"""Read sets: the parts of its data arguments that a function has been seen to read.

A call's key holds only those. Every other part is replaced by an `Unread` placeholder, so an accumulator of
which only the head is read, or a table of which only the keys are, has few distinct values. The order of a
list is one such part. A run that reads a placeholder raises `ArgumentRead`, and the build restarts with a
larger read set. Finished nodes stay valid, since they never read their placeholders.
"""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.builder.tracking import Operand, PlanRecorder, TrackedValue, apply_function
from luck_ls.graph.canonical_terms import IncompleteValue, InternedTerm, TermInterner
from luck_ls.ir.values import CONS, NIL, Value
from luck_ls.runtime.unknowns import Unknown, resolve

type Part = Hashable
"""The index of a whole argument, an `_Order`, or a `Field` wherever it occurs in the arguments."""

MAX_ENUMERATED_FIELD = 32
"""A draw of at most this many values is split when it is stored in an argument."""
_MAX_UNORDERED_LENGTH = 16
"""A scan of an unordered list takes quadratic time."""


class _Order(NamedTuple):
    argument_index: int


class ArgumentRead(Exception):
    def __init__(self, read_set: ReadSet, part: Part) -> None:
        self.read_set = read_set
        self.part = part


class Unread(IncompleteValue):
    """Any value. It is valid only in the call to which `read_set` passed it."""

    __slots__ = ("part", "read_set")

    def __init__(self, read_set: ReadSet, part: Part) -> None:
        super().__init__(InternedTerm(self))
        self.read_set = read_set
        self.part = part
        self.term.is_complete = False

    def force(self) -> Value:
        raise ArgumentRead(self.read_set, self.part)


class UnorderedList(Unread):
    """Any permutation of `items`. Only `ListScanner` can use it without reading the order."""

    __slots__ = ("items",)

    def __init__(self, read_set: ReadSet, part: Part, items: tuple[int | InternedTerm, ...]) -> None:
        super().__init__(read_set, part)
        self.items = items
        self.term.has_integers = True


def _get_constructor(value: Value) -> Any:
    """None for an `Unread`."""
    return value[0] if type(value) is tuple else next(iter(value.term.tokens), None)


class ReadSet:
    def __init__(self, interner: TermInterner, *, hides_order: bool) -> None:
        self._interner = interner
        self._hides_order = hides_order
        self._parts: set[Part] = set()
        self._ordered_arguments: set[int] = set()
        self._placeholders: dict[Hashable, InternedTerm] = {}
        self._projections: dict[InternedTerm, InternedTerm] = {}
        self._first_orders: dict[Hashable, list[Any]] = {}
        self._hidden_parts: set[Part] = set()
        """The fields and orders that it has hidden, and that are still unread."""

    def add_part(self, part: Part) -> None:
        self._hidden_parts.discard(part)
        if type(part) is _Order:
            self._ordered_arguments.add(part.argument_index)
        else:
            self._parts.add(part)
            self._projections.clear()

    def project_argument(self, value: Value, index: int, plan: PlanRecorder | None) -> Operand | None:
        """`value` without the parts that are not read. None if the remainder is not concrete."""
        proxy = value.term.value if type(value) is TrackedValue else value
        if type(proxy) is Unread and type(proxy.part) is not int:
            # A field may be an integer, and the symmetry of a pattern assumes which arguments are.
            proxy.force()
        if index not in self._parts:
            return self._get_placeholder(index)
        is_list = _get_constructor(proxy) in (CONS, NIL) or type(proxy) is UnorderedList
        if not (is_list and self._hides_order and index not in self._ordered_arguments):
            # Passing more data is always valid, and saves each replay of the plan an operation.
            is_whole = type(value) is TrackedValue and self._project_term((value.term,)) is value.term
            return value if is_whole and not self._hidden_parts else self._project(value, index, plan)
        items, tail = [], value
        while type(tail) is tuple and tail[0] is CONS and not self._find_operand(tail, plan):
            items.append(tail[1])
            tail = resolve(tail[2])
        operand = self._find_operand(tail, plan)
        if operand is None:
            return self._project(value, index, plan)
        projected_items = [self._project(item, (CONS, 1), plan) for item in items]
        if None in projected_items:
            return None
        projected: Operand = apply_function(plan, self._project_list, (index, operand, *projected_items))
        return projected

    def _find_operand(self, value: Value, plan: PlanRecorder | None) -> InternedTerm | TrackedValue | None:
        if type(value) is not tuple:
            if type(value) is TrackedValue:
                return value
            return value.term if isinstance(value, IncompleteValue) else None
        if len(value) == 1:
            return self._interner.intern(value)
        return self._interner.by_identity.get(id(value)) or (
            plan.by_identity.get(id(value)) if plan else None
        )

    def _project(self, value: Value, part: Part, plan: PlanRecorder | None) -> Operand | None:
        if part not in self._parts:
            return self._get_placeholder(part)
        if type(value) is Unknown:
            value = resolve(value)
        if type(value) is int or (type(value) is TrackedValue and value.is_integer):
            return value
        function: Callable[[tuple[Any, ...]], InternedTerm]
        operands: list[Any]
        if operand := self._find_operand(value, plan):
            function, operands = self._project_term, [operand]
        elif type(value) is tuple:
            function, operands = self._interner.intern, [value[0]]
            for index in range(1, len(value)):
                operands.append(self._project(value[index], (value[0], index), plan))
                if operands[-1] is None:
                    return None
        else:
            is_narrow = type(value) is AffineInterval and value.size <= MAX_ENUMERATED_FIELD
            return value.force() if is_narrow else None
        projected: Operand = apply_function(plan, function, tuple(operands))
        return projected

    def _project_term(self, operands: tuple[Any, ...]) -> InternedTerm:
        term = operands[0]
        projected = self._projections.get(term)
        if projected is None:
            if isinstance(term.value, Unread):
                term.value.force()
            tokens = [
                self._project_token(token, (term.tokens[0], index))
                for index, token in enumerate(term.tokens)
                if index
            ]
            projected = self._interner.intern((term.tokens[0], *tokens)) if tokens else term
            self._projections[term] = projected
        return projected

    def _project_token(self, token: int | InternedTerm, part: Part) -> int | InternedTerm:
        if part not in self._parts:
            self._hidden_parts.add(part)
            return self._get_placeholder(part)
        return token if isinstance(token, int) else self._project_term((token,))

    def _project_list(self, operands: tuple[Any, ...]) -> Any:
        """`operands` is an argument index, a term, and the projected items that precede that term."""
        index, term, *prefix = operands
        items, tail = prefix.copy(), term
        while tail.tokens and tail.tokens[0] is CONS and len(items) <= _MAX_UNORDERED_LENGTH:
            items.append(self._project_token(tail.tokens[1], (CONS, 1)))
            tail = tail.tokens[2]
        is_unordered = type(tail.value) is UnorderedList
        if is_unordered:
            items += [self._project_token(item, (CONS, 1)) for item in tail.value.items]
        if (is_unordered or tail.value is NIL.value) and 1 < len(items) <= _MAX_UNORDERED_LENGTH:
            key = index, tuple(sorted(items, key=lambda item: item if type(item) is int else id(item)))
            # A scan of an unordered list is slower, so that waits for two orders of the same items.
            if is_unordered or self._first_orders.setdefault(key, items) != items:
                self._hidden_parts.add(_Order(index))
            if _Order(index) in self._hidden_parts:
                if key not in self._placeholders:
                    self._placeholders[key] = UnorderedList(self, _Order(index), key[1]).term
                return self._placeholders[key]
        projected = self._project_token(term, (CONS, 2) if prefix else index)
        for item in reversed(prefix) if (CONS, 2) in self._parts else prefix[:1]:
            projected = self._interner.intern((CONS, item, projected))
        return projected

    def _get_placeholder(self, part: Part) -> InternedTerm:
        if part not in self._placeholders:
            self._placeholders[part] = Unread(self, part).term
        return self._placeholders[part]
