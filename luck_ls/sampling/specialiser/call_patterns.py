"""Splits the arguments of a call into a compile-time part and runtime expressions."""

from collections.abc import Collection, Hashable, Sequence

from luck_ls.sampling.specialiser.abstract_values import (
    ANY_TYPE,
    GROUND,
    INTEGER,
    AbstractValue,
    Dynamic,
    IntegerBounds,
    KnownClosure,
    Structure,
    TabledDomain,
    UnboundData,
    UnboundState,
    Virtual,
    get_constructors,
)
from luck_ls.sampling.specialiser.paths import CodePath, Live

_MAX_CLOSURE_NESTING = 4


def generalise_argument(
    path: CodePath, value: AbstractValue, nesting: int = _MAX_CLOSURE_NESTING
) -> AbstractValue:
    """Build the structures in `value` that a pattern cannot describe, so that patterns are finitely many."""
    value = path.resolve(value)
    if isinstance(value, KnownClosure) and nesting:
        fields = [generalise_argument(path, field, nesting - 1) for field in value.fields]
        return KnownClosure(value.function, tuple(fields))
    if isinstance(value, Structure) and all(isinstance(path.resolve(f), Virtual) for f in value.fields):
        return value
    if isinstance(value, Structure | KnownClosure) and value.fields:
        return path.to_dynamic(value)
    return value


class CallPattern:
    """`arguments` are generalised. Those at `constant_indices` are integers, which become part of `key`.

    Unless `is_precise`, the key omits the integers in closures, and what is known of runtime values' types.
    """

    def __init__(
        self,
        caller: CodePath,
        arguments: Sequence[AbstractValue],
        live: Live,
        constant_indices: Collection[int],
        *,
        is_precise: bool,
    ) -> None:
        self.key: list[Hashable] = []
        self.expressions: list[str] = []
        self.virtuals: dict[Virtual, Virtual] = {}
        """From the caller's to the callee's."""
        self.heap: dict[Virtual, UnboundState] = {}
        self.is_ground = caller.is_ground(*arguments)
        self._caller = caller
        self._is_precise = is_precise
        self._live_virtuals = caller.find_virtuals(live)
        self.parameters = [
            self._encode(each, index in constant_indices) for index, each in enumerate(arguments)
        ]

    def _encode(self, value: AbstractValue, keeps_constant: bool = False) -> AbstractValue:
        value = self._caller.resolve(value)
        if isinstance(value, int) and keeps_constant:
            self.key.append(value)
            return value
        if isinstance(value, KnownClosure):
            self.key.append((value.function, len(value.fields)))
            return KnownClosure(
                value.function, tuple([self._encode(f, self._is_precise) for f in value.fields])
            )
        if isinstance(value, Structure) and (value.fields or self._is_precise):
            self.key.append(value.constructor)
            return Structure(value.constructor, tuple(map(self._encode, value.fields)))
        if isinstance(value, Virtual):
            return self._encode_virtual(value)
        unknown_types = self._caller.find_unknown_types(value)
        constructors = INTEGER if self._is_precise and get_constructors(value) == INTEGER else None
        if unknown_types and not self._is_precise:
            unknown_types = ANY_TYPE
        self.key.append((unknown_types, constructors))
        return Dynamic(self._add_parameter(self._caller.format(value)), unknown_types, constructors)

    def _add_parameter(self, expression: str) -> str:
        self.expressions.append(expression)
        return f"p{len(self.expressions) - 1}"

    def _add_integer(self, value: AbstractValue) -> Dynamic:
        return Dynamic(self._add_parameter(self._caller.format(value)), GROUND, INTEGER)

    def _encode_virtual(self, virtual: Virtual) -> Virtual:
        if virtual in self.virtuals:
            self.key.append(("alias", list(self.virtuals).index(virtual)))
            return self.virtuals[virtual]
        is_output = virtual.is_output and not self._caller.is_probe and virtual not in self._live_virtuals
        parameter = self.virtuals[virtual] = Virtual(virtual.sort, is_output)
        state = self._caller.get_state(virtual)
        self.key.append((type(state).__name__, virtual.sort, is_output))
        if isinstance(state, UnboundData):
            self.heap[parameter] = UnboundData(self._add_integer(state.depth))
        elif isinstance(state, TabledDomain):
            self.heap[parameter] = TabledDomain(self._add_parameter(state.name))
        else:
            self.key.append(("bounds", state.low is None, state.high is None))
            low, high = [
                None if each is None else self._add_integer(each) for each in (state.low, state.high)
            ]
            self.heap[parameter] = IntegerBounds(low, high)
        return parameter
