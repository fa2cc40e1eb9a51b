"""The types of run-time values."""

from dataclasses import dataclass
from typing import NamedTuple

from luck_ls.ir.values import Constructor


class Type(NamedTuple):
    """`Int`, `->`, or a key of `Program.datatypes`, with its arguments.

    An `int` argument or field stands for that parameter of the enclosing `DataType`.
    """

    name: str
    arguments: tuple[Type | int, ...] = ()


INT = Type("Int")
BOOL = Type("Bool")
CHAR = Type("Prelude.Char")
"""Its values are the integers of `util.characters`. The name is qualified because a program may shadow it."""
STRING = Type("[]", (CHAR,))


@dataclass(frozen=True, slots=True)
class DataType:
    constructors: tuple[Constructor, ...]
    fields: tuple[tuple[Type | int, ...], ...]
    """The field types of each constructor."""
