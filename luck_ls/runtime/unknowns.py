"""What a value can hold during a run, besides numbers and constructors."""

from typing import Any

from luck_ls.ir.terms import Site
from luck_ls.ir.values import Value
from luck_ls.runtime.sorts import Sort


class Unknown:
    __slots__ = ("age", "sort", "state", "value")

    def __init__(self, sort: Sort | None, state: Any, age: int = 0) -> None:
        self.value: Value = None
        """None while it is unbound. It may be another unknown."""
        self.sort = sort
        """None for an integer."""
        self.state = state
        """The depth of data, or the `IntegerState` of an integer. It is immutable."""
        self.age = age
        """The creation order of an integer; the oldest has the lowest."""

    def __str__(self) -> str:
        return "_"


class Closure:
    __slots__ = ("arguments", "function")

    def __init__(self, function: str, arguments: tuple[Value, ...]) -> None:
        self.function = function
        self.arguments = arguments

    def __str__(self) -> str:
        return "<function>"


class SymbolicValue:
    """Represents a set of values that the run has not yet distinguished.

    The rules call `force` when they need a concrete value. It may raise, so that its creator can refine it
    and repeat the run. This is how the shared graph uses the same rules as everything else.
    """

    __slots__ = ()
    is_integer = True
    is_storable = True
    """Whether an unknown or a template may hold it. If not, it is forced first."""
    token: Any = None
    """Its representation in the keys of the shared graph, if it outlasts a run."""

    def force(self) -> Value:
        """The number, or the outermost constructor with its fields."""
        raise NotImplementedError

    def as_bound(self) -> Value:
        """As a bound of a domain: the number, or itself if Python's operators treat it as one."""
        return self.force()

    def as_weight(self, site: Site) -> Value:
        """The `int` that represents it as the weight written at `site`."""
        return self.force()

    def calculate(self, operator: str, left: Value, right: Value) -> Value | None:
        """Arithmetic with this as an operand, if that can be done without forcing."""
        return None

    def compare(self, operator: str, left: Value, right: Value) -> bool | None:
        """As `calculate`, for a comparison."""
        return None


def resolve(value: Value) -> Value:
    """Follow the bindings of `value`, if it is a bound unknown."""
    while type(value) is Unknown:
        bound = value.value
        if bound is None:
            break
        value = bound
    return value


def reveal(value: Value) -> Value:
    """`resolve`, after which only an integer can still be symbolic."""
    while type(value) is Unknown:
        bound = value.value
        if bound is None:
            return value
        value = bound
    if type(value) is tuple or type(value) is int:
        return value
    return value.force() if isinstance(value, SymbolicValue) and not value.is_integer else value


def force_value(value: Value) -> Value:
    return value.force() if isinstance(value, SymbolicValue) else value
