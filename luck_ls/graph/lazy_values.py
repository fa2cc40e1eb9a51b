"""Unknowns that only the reductions in `graph.reduction` create.

The rules of evaluation see such an unknown as bound to a `SymbolicValue`. The builder sees unbound data,
so it is a parameter of a call, and is drawn at the end of a run. Its sort describes its possible values.
"""

from luck_ls.ir.values import Value
from luck_ls.runtime.unknowns import SymbolicValue, Unknown, resolve

_LAZY_DEPTH = 1 << 40
"""The depth of a lazy unknown, which no operation uses."""


class LazySort:
    __slots__ = ()

    def create_value(self, unknown: Unknown) -> LazyValue:
        raise NotImplementedError

    def create_unknown(self) -> Unknown:
        unknown = Unknown(self, _LAZY_DEPTH)  # type: ignore[arg-type]
        unknown.value = self.create_value(unknown)
        return unknown


class LazyValue(SymbolicValue):
    """The value of `unknown` until that is bound to another one."""

    __slots__ = ("unknown",)

    def __init__(self, unknown: Unknown) -> None:
        self.unknown = unknown


def resolve_lazy(value: Value) -> Value:
    """`resolve`, but stops at a lazy unknown that still has its `LazyValue`."""
    while isinstance(value := resolve(value), LazyValue):
        if value.unknown.value is value:
            return value.unknown
        value = value.unknown
    return value


def is_unbound(unknown: Unknown) -> bool:
    value = unknown.value
    return value is None or (isinstance(value, LazyValue) and value.unknown is unknown)
