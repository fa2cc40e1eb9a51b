"""The types of data unknowns, with their parameters instantiated."""

from collections.abc import Mapping
from functools import cached_property

from luck_ls.ir.terms import CHAR, INT, DataType, Type
from luck_ls.ir.values import Constructor

# A smallest value never repeats a type along a path, so its depth is at most the type count plus this.
_MAX_TYPE_NESTING = 100

MAX_STRING_LENGTH = 100
"""The number of characters that choices and draws can give a `String` unknown by default."""


class Sorts:
    """One `Sort` for each type, so that sorts are compared by identity."""

    def __init__(self, datatypes: Mapping[str, DataType]) -> None:
        self.datatypes = datatypes
        self._interned: dict[tuple[str, tuple[Sort | None, ...]], Sort] = {}

    def of(self, written: Type | int, parameters: tuple[Sort | None, ...] = ()) -> Sort | None:
        """The sort of the type `written`; None for `Int`."""
        if isinstance(written, int):
            return parameters[written]
        if written == INT:
            return None
        key = written.name, tuple(self.of(argument, parameters) for argument in written.arguments)
        if key not in self._interned:
            self._interned[key] = Sort(self, *key)
        return self._interned[key]


class Sort:
    def __init__(self, sorts: Sorts, name: str, parameters: tuple[Sort | None, ...]) -> None:
        self._sorts = sorts
        self.name = name
        self._parameters = parameters
        self.key: tuple[object, ...] = name, *[parameter and parameter.key for parameter in parameters]
        """Identifies the type across evaluators."""
        self.is_character = name == CHAR.name
        """This sort only appears in declarations. The `sort` of a `Char` unknown is None."""
        self.is_string = name == "[]" and parameters[0] is not None and parameters[0].is_character
        """The depth of a `String` unknown is 1 more than the number of characters that it can take."""
        self.ignores_depth = self.is_character or self.is_string
        self._completable: dict[int, tuple[Constructor, ...]] = {0: ()}

    @cached_property
    def constructors(self) -> tuple[Constructor, ...]:
        return self._sorts.datatypes[self.name].constructors

    @cached_property
    def fields(self) -> tuple[tuple[Sort | None, ...], ...]:
        """By constructor. Lazy, since a nested type has infinitely many sorts."""
        declared = self._sorts.datatypes[self.name].fields
        return tuple(
            tuple(self._sorts.of(field, self._parameters) for field in fields) for fields in declared
        )

    @property
    def is_enumeration(self) -> bool:
        """Whether it has constructors, and none has a field."""
        return bool(self.fields) and not any(self.fields)

    def completable(self, depth: int) -> tuple[Constructor, ...]:
        """The constructors that can be completed within `depth`."""
        constructors = self._completable.get(depth)
        if constructors is None:
            effective_depth = min(depth, _MAX_TYPE_NESTING + len(self._sorts.datatypes))
            constructors = self._completable[depth] = tuple(
                constructor
                for constructor, fields in zip(self.constructors, self.fields, strict=True)
                if depth > 0
                and all(field is None or field._has_value(effective_depth - 1) for field in fields)
                and not (self.is_string and fields and depth == 1)
            )
        return constructors

    def _has_value(self, depth: int) -> bool:
        # Shallowest first: most types have a leaf, and a nested type then unfolds no further.
        return self.ignores_depth or any(self.completable(limit) for limit in range(1, depth + 1))
