"""Translated nodes: the node of `bst 4 10 18` is that of `bst 4 0 8` with 10 added to every key.

It has the same summary, and computes its rows from those of the explored node when they are first read.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from luck_ls.graph.canonical_terms import NUMBER, Ref
from luck_ls.graph.exposure import Field
from luck_ls.graph.nodes import CallNode, ReturnRow
from luck_ls.graph.steps import Template
from luck_ls.ir.values import Constructor

type Location = Field | int
"""Where an integer is stored: in a constructor's field, or directly in the slot with this index."""
type Offsets = dict[Location, int]

_MAX_SEARCHED_NODES = 100


class TranslatedNode(CallNode):
    __slots__ = ("base", "offsets")

    def __init__(self, base: CallNode, offsets: Offsets) -> None:
        self.summary = base.summary
        self.sufficient_depth = base.sufficient_depth
        self.base = base
        self.offsets = offsets

    def __getattr__(self, name: str) -> Any:
        """Fills the slot `rows` on first use, so that later reads cost as little as on any node."""
        if name != "rows":
            raise AttributeError(name)
        self.rows = [_translate_row(row, self.offsets) for row in self.base.rows]
        return self.rows


def translate_node(node: CallNode, offsets: Offsets) -> CallNode:
    """Equal translations of a node are one object, since folds cache their results by node."""
    if type(node) is TranslatedNode:
        sums = {location: offset + offsets.get(location, 0) for location, offset in node.offsets.items()}
        node, offsets = node.base, offsets | sums
    key = frozenset([item for item in offsets.items() if item[1]])
    if not key:
        return node
    if node.translations is None:
        node.translations = {}
    translated = node.translations.get(key)
    if translated is None:
        translated = node.translations[key] = TranslatedNode(node, dict(key))
    return translated


def find_shifted_fields(root: CallNode) -> frozenset[Location]:
    """The fields of the first translation near `root` that adds one offset to fields only. May be empty."""
    nodes = [root]
    for node in islice(nodes, _MAX_SEARCHED_NODES):
        if (
            type(node) is TranslatedNode
            and int not in map(type, node.offsets)
            and len({*node.offsets.values()}) == 1
        ):
            return frozenset(node.offsets)
        for row in node.rows[:_MAX_SEARCHED_NODES] if len(nodes) < _MAX_SEARCHED_NODES else ():
            nodes += [
                callee[1][len(callee[1]) // 2] if type(callee) is tuple else callee for callee in row.callees
            ]
    return frozenset()


def split_shift(node: CallNode, fields: frozenset[Location]) -> tuple[CallNode, int]:
    """A node, and the offset on `fields` that turns it into `node`."""
    if (
        type(node) is TranslatedNode
        and node.offsets.keys() == fields
        and len(shifts := {*node.offsets.values()}) == 1
    ):
        return node.base, shifts.pop()
    return node, 0


class TranslatedColumn:
    """`nodes`, each translated on demand. An offset is an integer, or a range indexed by the position."""

    __slots__ = ("_nodes", "_offsets")

    def __init__(
        self, nodes: Sequence[CallNode] | TranslatedColumn, offsets: Mapping[Location, int | range]
    ) -> None:
        self._nodes = nodes
        self._offsets = offsets

    def __len__(self) -> int:
        return len(self._nodes)

    def __iter__(self) -> Iterator[CallNode]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, position: int) -> CallNode:
        offsets = {
            location: offset if isinstance(offset, int) else offset[position]
            for location, offset in self._offsets.items()
        }
        return translate_node(self._nodes[position], offsets)


def _translate_row(row: ReturnRow, offsets: Offsets) -> ReturnRow:
    number_locations, hole_locations = _locate_integers(row.template)
    numbers = [
        [number + offsets.get(location, 0) for number, location in zip(slot, locations, strict=True)]
        for slot, locations in zip(row.numbers, number_locations, strict=True)
    ]
    fields: Offsets = {location: offset for location, offset in offsets.items() if type(location) is not int}
    callee_offsets = [dict(fields) for _ in row.callees]
    for (callee, slot), location in hole_locations:
        callee_offsets[callee][slot] = offsets.get(location, 0)
    callees = [
        (callee[0], TranslatedColumn(callee[1], each))
        if type(callee) is tuple
        else translate_node(callee, each)
        for callee, each in zip(row.callees, callee_offsets, strict=True)
    ]
    return ReturnRow(callees, numbers, row.template)


@lru_cache(maxsize=1024)
def _locate_integers(
    template: Template,
) -> tuple[list[list[Location]], list[tuple[tuple[int, int], Location]]]:
    """The location of each integer of each slot, and of each hole."""
    numbers: list[list[Location]] = []
    holes = []
    for slot, tokens in enumerate(template.slots):
        numbers.append([])
        locations: list[Location] = [slot]
        for token in tokens or ():
            location = locations.pop()
            if token is NUMBER:
                numbers[slot].append(location)
            elif type(token) is Ref:
                holes.append((template.holes[token.index], location))
            elif type(token) is Constructor:
                locations += [(token, index) for index in range(token.arity, 0, -1)]
    return numbers, holes
