"""Converts runtime values to Python objects, with one generated function for each constructor."""

from collections.abc import Callable
from functools import cache
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

from luck_ls.ir.values import CHARACTER_LITERAL, CONS, NIL, STRING_LITERAL, Constructor, Value
from luck_ls.runtime.limits import raise_recursion_limit

type Convert = Callable[[Value], Any]

CALL = "return target({fields})"
TUPLE = "return ({fields})"
DATA = "data = allocate(target); data._fields = ({fields}); return data"
CONSTANT = "return target"
"""Code templates that build an object from `target` and the converted fields."""


_MAX_INLINED_CONSTANTS = 2


class ObjectTemplate(NamedTuple):
    code: str
    target: object
    integer_fields: frozenset[int] = frozenset()
    constant_fields: frozenset[int] = frozenset()
    """The indices of the fields whose type has only constructors with the code `CONSTANT`."""
    recursive_fields: frozenset[int] = frozenset()
    """The indices of the fields that have the constructor's own type."""


class _ConstantTable(dict[Constructor, object]):
    def __init__(self, select_template: Callable[[Constructor], ObjectTemplate]) -> None:
        self._select_template = select_template

    def __missing__(self, constructor: Constructor) -> object:
        self[constructor] = self._select_template(constructor).target
        return self[constructor]


class Converter(dict[Constructor, Convert]):
    def __init__(self, select_template: Callable[[Constructor], ObjectTemplate]) -> None:
        super().__init__({NIL: self._convert_list, CONS: self._convert_list})
        self[CHARACTER_LITERAL] = self[STRING_LITERAL] = itemgetter(1)
        self._select_template = select_template
        self._constants = _ConstantTable(select_template)

    def __missing__(self, constructor: Constructor) -> Convert:
        template = self._select_template(constructor)
        # Half of a tree's values are leaves, and these then need no call.
        leaves = [
            (sibling.value, leaf.target)
            for sibling in constructor.siblings
            if template.recursive_fields
            and not sibling.arity
            and (leaf := self._select_template(sibling)).code == CONSTANT
        ][:_MAX_INLINED_CONSTANTS]
        is_only_node = len(leaves) + 1 == len(constructor.siblings)
        create = _compile_template(
            template._replace(target=None), constructor.arity, len(leaves), is_only_node
        )
        self[constructor] = create(
            self, self._constants, template.target, object.__new__, *chain.from_iterable(leaves)
        )
        return self[constructor]

    def to_python(self, value: Value) -> Any:
        """`value` must be decoded, if its type can hold text."""
        if type(value) is int:
            return value
        try:
            return self[value[0]](value)
        except RecursionError:
            with raise_recursion_limit():
                return self[value[0]](value)

    def _convert_list(self, value: Value) -> list[Any]:
        items = []
        while value[0] is CONS:
            _, item, value = value
            items.append(item if type(item) is int else self[item[0]](item))
        return items


@cache
def _compile_template(
    template: ObjectTemplate, arity: int, leaf_count: int, is_only_node: bool
) -> Callable[..., Convert]:
    """Unrolled for `arity`, since a loop over the fields is much slower. The code contains no user text."""

    def format_field(index: int) -> str:
        name = f"f{index}"
        if index in template.integer_fields:
            return name
        if index in template.constant_fields:
            return f"constants[{name}[0]]"
        if index not in template.recursive_fields:
            return f"{name} if type({name}) is int else table[{name}[0]]({name})"
        tests = "".join(f"object{leaf} if {name} is leaf{leaf} else " for leaf in range(leaf_count))
        return tests + (f"convert({name})" if is_only_node else f"table[{name}[0]]({name})")

    leaves = "".join(f", leaf{leaf}, object{leaf}" for leaf in range(leaf_count))
    lines = [
        f"def make_converter(table, constants, target, allocate{leaves}):",
        " def convert(value):",
        f"  _, {', '.join(f'f{index}' for index in range(arity))} = value" if arity else "",
        "  " + template.code.format(fields="".join(f"{format_field(index)}, " for index in range(arity))),
        " return convert",
    ]
    namespace: dict[str, Callable[..., Convert]] = {}
    exec("\n".join(lines), namespace)
    return namespace["make_converter"]
