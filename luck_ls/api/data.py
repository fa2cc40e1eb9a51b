"""The Python classes of Luck's constructors."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from typing import Any, ClassVar

from luck_ls.ir.representation import format_value

_QUALIFIED_NAME = re.compile(r"(.+)\((.*)\)")


class Data:
    """A value of a `data` type or a record. Each constructor is a subclass, which works with `match`.

    Values are immutable. Equality, hashing, `repr`, pickling and `deepcopy` are structural, at any depth.
    """

    __slots__ = ("_fields",)
    __match_args__: ClassVar[tuple[str, ...]] = ()
    _fields: tuple[Any, ...]

    def __init__(self, /, *fields: Any, **named: Any) -> None:
        names = self.__match_args__
        if len(fields) > len(names) or named.keys() != set(names[len(fields) :]):
            raise TypeError(f"{type(self).__name__} takes the fields ({', '.join(names)})")
        self._fields = (*fields, *[named[name] for name in names[len(fields) :]])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Data):
            return NotImplemented
        return self is other or all(a == b for a, b in zip_longest(_iter_tokens(self), _iter_tokens(other)))

    def __hash__(self) -> int:
        return hash(tuple(_iter_tokens(self)))

    def __repr__(self) -> str:
        pieces = []
        # A string on the stack is output text; fields that are not containers are formatted when pushed.
        stack: list[Any] = [self]
        while stack:
            node = stack.pop()
            if type(node) is str:
                pieces.append(node)
                continue
            if isinstance(node, Data):
                opening, items, closing = f"{type(node).__name__}(", node._fields, ")"
            elif type(node) is list:
                opening, items, closing = "[", tuple(node), "]"
            else:
                opening, items, closing = "(", node, ",)" if len(node) == 1 else ")"
            pieces.append(opening)
            stack.append(closing)
            children = [item if _is_container(item) else format_value(item) for item in reversed(items)]
            stack += [piece for child in children for piece in (", ", child)][1:]
        return "".join(pieces)

    def __copy__(self) -> Data:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Serialise as a flat node table, since `pickle` and `deepcopy` recurse once for each level."""
        nodes: list[Any] = [self]
        indexes = {id(self): 0}
        # For each node: its class, its item count, and a tag and a payload for each item.
        table: list[Any] = []
        for node in nodes:
            items = node._fields if isinstance(node, Data) else node
            table += type(node), len(items)
            for item in items:
                if type(item) is int or not _is_container(item):
                    table += False, item
                    continue
                # Tuples are not shared, so that each follows its parent in `nodes`.
                index = len(nodes) if type(item) is tuple else indexes.setdefault(id(item), len(nodes))
                if index == len(nodes):
                    nodes.append(item)
                table += True, index
        return _restore_data, (table,)


def _restore_data(table: list[Any]) -> Any:
    """The inverse of `Data.__reduce__`."""
    nodes: list[Any] = []
    offsets = []
    offset = 0
    while offset < len(table):
        node_class = table[offset]
        nodes.append(node_class.__new__(node_class))
        offsets.append(offset)
        offset += 2 + 2 * table[offset + 1]
    for index in reversed(range(len(nodes))):
        node, start = nodes[index], offsets[index] + 2
        items = [nodes[table[tag + 1]] if table[tag] else table[tag + 1] for tag in range(start, offset, 2)]
        offset = offsets[index]
        if type(node) is tuple:
            nodes[index] = tuple(items)
        elif type(node) is list:
            node += items
        else:
            node._fields = tuple(items)
    return nodes[0]


@cache
def get_data_class(name: str, fields: tuple[str, ...]) -> type[Data]:
    """Equal declarations give the same class, so values stay valid when a file is loaded again."""

    def make_property(index: int) -> property:
        return property(lambda data: data._fields[index])

    members = {field: make_property(index) for index, field in enumerate(fields)}
    attributes = {"__slots__": (), "__match_args__": fields, "__qualname__": f"{name}({','.join(fields)})"}
    return type(name, (Data,), members | attributes)


def __getattr__(name: str) -> type[Data]:
    """Resolve a generated class's `__qualname__`, so that `pickle` and cloudpickle store it by reference."""
    if match := _QUALIFIED_NAME.fullmatch(name):
        return get_data_class(match[1], tuple(match[2].split(",")) if match[2] else ())
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _is_container(value: object) -> bool:
    return isinstance(value, Data) or type(value) is list or type(value) is tuple


def _iter_tokens(value: object) -> Iterator[object]:
    stack = [value]
    while stack:
        node = stack.pop()
        if isinstance(node, Data):
            yield type(node)
            stack += node._fields
        elif type(node) is list or type(node) is tuple:
            yield type(node), len(node)
            stack += node
        else:
            yield node
