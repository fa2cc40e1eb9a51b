"""What the specialiser knows about a value at compile time. A known integer is a plain `int`."""

from dataclasses import dataclass

from luck_ls.ir.values import FALSE, TRUE, Constructor
from luck_ls.runtime.sorts import Sort

type Constructors = frozenset[Constructor] | None
"""The constructors that a value can have: none for an integer. None if that is not known."""

INTEGER: frozenset[Constructor] = frozenset()
BOOLEAN = frozenset([TRUE, FALSE])

type TypeMask = int
"""A set of types, with the bits of `CodeContext.get_type_bit`."""

GROUND: TypeMask = 0
INTEGER_BIT: TypeMask = 1
ANY_TYPE: TypeMask = -1


@dataclass(frozen=True, slots=True)
class Dynamic:
    """A runtime value in the Python variable `name`."""

    name: str
    unknown_types: TypeMask = GROUND
    """The types of the `Unknown` objects that it can hold, bound ones included."""
    constructors: Constructors = None
    """If there are any, the value itself is not an `Unknown`."""


@dataclass(frozen=True, slots=True)
class Condition:
    """A `Bool`, as a Python expression without side effects."""

    expression: str


@dataclass(frozen=True, slots=True)
class Structure:
    constructor: Constructor
    fields: tuple[AbstractValue, ...] = ()


@dataclass(frozen=True, slots=True)
class KnownClosure:
    function: str
    fields: tuple[AbstractValue, ...]
    """The arguments so far."""


@dataclass(frozen=True, slots=True, eq=False)
class Virtual:
    """An unknown whose every reference is known, so it needs no `Unknown` object and no trail entry."""

    sort: Sort | None
    is_output: bool
    """Whether it is a part of the valuation that nothing reads after the current function returns."""

    @property
    def is_integer(self) -> bool:
        return self.sort is None or self.sort.is_character


type Integer = int | Dynamic
type AbstractValue = int | Dynamic | Condition | Structure | KnownClosure | Virtual


@dataclass(frozen=True, slots=True)
class UnboundData:
    depth: Integer


@dataclass(frozen=True, slots=True)
class IntegerBounds:
    """The non-empty domain of an integer `Virtual`. None is an infinite bound."""

    low: Integer | None = None
    high: Integer | None = None


@dataclass(frozen=True, slots=True)
class TabledDomain:
    """The domain of an integer `Virtual`, as the `domain_tables.Domain` in the variable `name`."""

    name: str


type UnboundState = UnboundData | IntegerBounds | TabledDomain


def get_constructors(value: AbstractValue) -> Constructors:
    match value:
        case int():
            return INTEGER
        case Dynamic():
            return value.constructors
        case Condition():
            return BOOLEAN
        case Structure():
            return frozenset([value.constructor])
    return None


def merge_constructors(*alternatives: Constructors) -> Constructors:
    known = [constructors for constructors in alternatives if constructors is not None]
    return frozenset().union(*known) if len(known) == len(alternatives) else None


def create_dynamic(name: str, unknown_types: TypeMask, constructors: Constructors) -> AbstractValue:
    """A `Dynamic`, unless `constructors` leaves only one value."""
    if constructors and len(constructors) == 1 and not (only := next(iter(constructors))).arity:
        return Structure(only)
    return Dynamic(name, unknown_types, constructors)
