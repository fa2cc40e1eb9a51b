"""What all the paths of one specialised query share."""

import re
from collections.abc import Sequence
from math import inf

from luck_ls.ir.terms import INT
from luck_ls.ir.values import Constructor
from luck_ls.runtime.compiler import Compiler
from luck_ls.runtime.sorts import Sort
from luck_ls.sampling.specialiser.abstract_values import ANY_TYPE, INTEGER_BIT, TypeMask

_MAX_REACHABLE_SORTS = 100
"""A nested type has infinitely many."""
_CONSTANT = re.compile(r"k\d+|-?0x[0-9a-f]+")


class SpecialisationTooLarge(Exception):
    """Compilation exceeded its step limit."""


class CodeContext:
    def __init__(
        self,
        compiler: Compiler,
        int_range: tuple[int, int],
        max_steps: float,
        *,
        assumes_unlinked: bool,
        unrolls_sizes: bool = True,
    ) -> None:
        self.compiler = compiler
        self.namespace = compiler.namespace
        self.int_range = int_range
        self.unrolls_sizes = unrolls_sizes
        """Whether a function may have a variant for each small value of an integer argument."""
        self.step_count = 0
        self.step_limit = inf
        """After this `step_count`, compilation is suspended at the next variant."""
        self.assumes_unlinked = assumes_unlinked
        """Whether no constraint is ever pending. If the compiled query can add one, it is compiled again."""
        self.relies_on_unlinked = False
        """Whether some code would differ without that assumption."""
        self._max_steps = max_steps
        self._type_bits: dict[str, TypeMask] = {}
        self._reachable_types: dict[Sort, TypeMask] = {}

    def count_step(self) -> None:
        self.step_count += 1
        if self.step_count > self._max_steps:
            raise SpecialisationTooLarge

    def get_type_bit(self, type_name: str) -> TypeMask:
        return self._type_bits.setdefault(type_name, 2 << len(self._type_bits))

    def get_reachable_types(self, sort: Sort | None) -> TypeMask:
        """The types of the unknowns that an unknown of `sort` can come to hold, its own included."""
        if sort is None or sort.is_character:
            return INTEGER_BIT
        if sort not in self._reachable_types:
            mask, sorts = 0, [sort]
            for each in sorts:
                mask |= self.get_type_bit(each.name)
                for field in [field for fields in each.fields for field in fields]:
                    if field is None or field.is_character:
                        mask |= INTEGER_BIT
                    elif field not in sorts:
                        sorts.append(field)
                if len(sorts) > _MAX_REACHABLE_SORTS:
                    mask = ANY_TYPE
                    break
            self._reachable_types[sort] = mask
        return self._reachable_types[sort]

    def is_integer_field(self, constructor: Constructor, index: int) -> bool:
        """Whether field `index` is known to be declared as `Int`."""
        datatype = self.compiler.program.datatypes.get(constructor.type_name)
        return datatype is not None and datatype.fields[constructor.index][index] == INT

    def fold_constant(self, expression: str, operands: Sequence[str]) -> str | None:
        """A constant for the total `expression`, if all of its `operands` are constants."""
        if not all(map(is_constant, operands)):
            return None
        return self.namespace.add_constant(eval(expression, self.namespace.names))


def is_constant(expression: str) -> bool:
    """Whether `expression` is an integer literal or a name from `Namespace.add_constant`."""
    return _CONSTANT.fullmatch(expression) is not None
