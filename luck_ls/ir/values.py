"""Values at run time.

An integer or a character is an `int`. Data is a tuple of its constructor and then its fields:

    Node 1 Empty Empty   ==   (NODE, 1, (EMPTY,), (EMPTY,))

Values can be 100,000 deep, and CPython hashes, compares and prints tuples on the C stack. So never
apply `hash`, `==` or `repr` to a value that a user's program made: `printing.show` gives a safe key.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any

# During a run a value may also hold unknowns and closures, which no static type tells apart cheaply.
type Value = Any


class Constructor:
    """Compared by identity. Equal declarations give the same object, so values stay valid after an edit."""

    __slots__ = ("arity", "index", "name", "siblings", "type_name", "value")

    def __init__(self, type_name: str, name: str, index: int, arity: int) -> None:
        self.type_name = type_name
        self.name = name
        self.index = index
        self.arity = arity
        self.siblings: tuple[Constructor, ...] = ()
        """All the constructors of the type, this one included, in declaration order."""
        self.value: Value = (self,)
        """The one value of a fieldless constructor. Always use it: it is compared with `is`."""

    def __repr__(self) -> str:
        return f"{self.type_name}.{self.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        declared = tuple((each.name, each.arity) for each in self.siblings)
        return _get_constructor, (self.type_name, declared, self.index)


@cache
def intern_constructors(type_name: str, declared: tuple[tuple[str, int], ...]) -> tuple[Constructor, ...]:
    """The constructors of a type, from their names and arities in declaration order."""
    siblings = tuple(
        Constructor(type_name, name, index, arity) for index, (name, arity) in enumerate(declared)
    )
    for constructor in siblings:
        constructor.siblings = siblings
    return siblings


def _get_constructor(type_name: str, declared: tuple[tuple[str, int], ...], index: int) -> Constructor:
    return intern_constructors(type_name, declared)[index]


TRUE, FALSE = intern_constructors("Bool", (("True", 0), ("False", 0)))
NIL, CONS = intern_constructors("[]", (("[]", 0), (":", 2)))
CHARACTER_LITERAL, STRING_LITERAL = intern_constructors("<text>", (("'", 1), ('"', 1)))
"""Each is named by its quote, and its field is a `str`. Only `text.TextDecoder` produces them, for output."""


def get_tuple_constructor(size: int) -> Constructor:
    """`()`, `(,)`, `(,,)` and so on. Each names its type too."""
    name = "(" + "," * (size - 1) + ")"
    return intern_constructors(name, ((name, size),))[0]


def is_tuple(constructor: Constructor) -> bool:
    return constructor.name[0] == "("


def construct_value(constructor: Constructor, fields: Iterable[Value]) -> Value:
    return (constructor, *fields) if constructor.arity else constructor.value


def make_list_value(items: Iterable[Value]) -> Value:
    result = NIL.value
    for item in reversed(list(items)):
        result = (CONS, item, result)
    return result


def make_valuation(values: Iterable[Value]) -> Value:
    """The values of a query's unknowns as one value: itself if there is one, else a tuple."""
    fields = list(values)
    return fields[0] if len(fields) == 1 else construct_value(get_tuple_constructor(len(fields)), fields)


def split_valuation(value: Value, unknowns: int) -> tuple[Value, ...]:
    """The value of each unknown: the inverse of `valuation`."""
    return (value,) if unknowns == 1 else tuple(value[1:])
