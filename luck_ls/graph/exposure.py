"""Partial exposure: a caller that needs the spine of a list need not distinguish its elements.

An exposed value shows its recursive fields and those that the caller has read. Every other field is an extra
opaque slot of the exit. An integer there can still be compared with a constant, if its domain settles that.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.canonical_terms import HIDDEN_FIELD, ConcreteProxy
from luck_ls.graph.opaque_values import ObservationRequired, OpaqueSlot, OpaqueValue
from luck_ls.ir.terms import Program, Type
from luck_ls.ir.values import TRUE, Constructor, Value
from luck_ls.runtime.integers import FLIPPED, NEGATED
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import Unknown, resolve

type Field = tuple[Constructor, int]
"""A constructor and an index into its value, counting the fields from 1."""

_MAX_COMPARISONS = 2


class ConstantComparison(NamedTuple):
    relation: str
    constant: int


class Exposure(NamedTuple):
    """What a caller requires of the non-recursive fields of the values that are exposed to it."""

    fields: frozenset[Field] = frozenset()
    comparisons: frozenset[tuple[Field, ConstantComparison]] = frozenset()

    def extend(self, field: Field, requirement: object) -> Exposure:
        others = frozenset([entry for entry in self.comparisons if entry[0] != field])
        if isinstance(requirement, ConstantComparison) and len(self.comparisons - others) < _MAX_COMPARISONS:
            return Exposure(self.fields, self.comparisons | {(field, requirement)})
        return Exposure(self.fields | {field}, others)


class HiddenField(NamedTuple):
    """What an exit shows of one extra slot."""

    field: Field
    is_integer: bool
    answers: frozenset[tuple[ConstantComparison, tuple[bool, bool]]]
    """Whether each comparison holds, and whether the integer is still unbound."""


class OpaqueInteger(OpaqueSlot):
    """The integer in an extra slot. It can be stored in an unconstrained unknown without being read."""

    __slots__ = ()

    def get_answer(self, relation: str, left: Value, right: Value) -> tuple[bool, bool]:
        relation, constant = (relation, right) if left is self else (FLIPPED[relation], left)
        if isinstance(constant, ConcreteProxy):
            constant = constant.force()
        if type(constant) is not int:
            raise self.require_exposure()
        is_negated = relation in ("/=", ">", ">=")
        comparison = ConstantComparison(NEGATED[relation] if is_negated else relation, constant)
        answer = self.slot.answers.get(comparison)
        if answer is None:
            raise ObservationRequired(self.slot, comparison)
        return answer[0] != is_negated, answer[1]

    def compare(self, operator: str, left: Value, right: Value) -> bool:
        return self.get_answer(operator, left, right)[0]


class FieldHider:
    """Replaces the fields that a caller has not read by `HIDDEN_FIELD`, for one returning run."""

    def __init__(
        self, program: Program, store: Store, exposure: Exposure, is_atomic: Callable[[Value], bool]
    ) -> None:
        """`is_atomic` selects the data that must not be taken apart."""
        self.hidden: list[tuple[HiddenField, Value]] = []
        """From left to right."""
        self._datatypes = program.datatypes
        self._store = store
        self._exposure = exposure
        self._is_atomic = is_atomic

    def hide_fields(self, value: Value) -> Value:
        value = resolve(value)
        if type(value) is not tuple or len(value) == 1 or self._is_atomic(value):
            return value
        constructor = value[0]
        copy = [constructor]
        for index, type_ in enumerate(self._datatypes[constructor.type_name].fields[constructor.index], 1):
            part, field = resolve(value[index]), (constructor, index)
            is_recursive = isinstance(type_, Type) and type_.name == constructor.type_name
            hidden = None if is_recursive or field in self._exposure.fields else self._describe(field, part)
            if hidden:
                self.hidden.append((hidden, part))
            copy.append(HIDDEN_FIELD if hidden else self.hide_fields(part))
        return tuple(copy)

    def _describe(self, field: Field, value: Value) -> HiddenField | None:
        """None if `value` cannot be hidden."""
        # The caller may reorder hidden fields, and linked integers depend on the order of their draws.
        if self._store.integers.linked and _has_linked_unknown(value):
            return None
        if not _is_integer(value):
            return HiddenField(field, False, frozenset())
        answers = []
        for comparison in [each for at, each in self._exposure.comparisons if at == field]:
            if type(value) is OpaqueInteger:
                answers.append(
                    (comparison, value.get_answer(comparison.relation, value, comparison.constant))
                )
            elif truth := self._store.decide(0, comparison.relation, value, comparison.constant):
                answers.append((comparison, (truth is TRUE.value, type(value) is Unknown)))
            else:
                return None
        return HiddenField(field, True, frozenset(answers))


def _is_integer(value: Any) -> bool:
    if type(value) is OpaqueValue:
        return value.slot.is_integer
    if isinstance(value, ConcreteProxy):
        return value.is_integer
    return (
        value.sort is None
        if type(value) is Unknown
        else isinstance(value, int | AffineInterval | OpaqueInteger)
    )


def _has_linked_unknown(value: Value) -> bool:
    parts = [value]
    for part in map(resolve, parts):
        if type(part) is tuple:
            parts += part[1:]
        elif type(part) is Unknown and part.sort is None and part.state[3]:
            return True
    return False
