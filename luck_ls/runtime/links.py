"""The pending constraints of one integer unknown, as an immutable sequence with its disequalities first.

A short one is a tuple. The trail retains every version, so with tuples alone n distinct integers would take
cubic time and memory.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from luck_ls.runtime.unknowns import Unknown

type Link = tuple[str, Unknown]
"""A relation, and the unknown on its right."""
type Pending = tuple[Link, ...] | _SharedLinks

_MAX_COPIED_LINKS = 24
_NO_INDEX = -1


class _SharedLinks(Sequence[Link]):
    """`table[start:end]` without index `skipped`, and then `ordered`. The slice never starts or ends there.

    `table` holds disequalities, is append-only, and is shared with other versions. `indices` is its inverse.
    The members of a clique share one table, in which each skips itself. The slice is never empty.
    """

    __slots__ = ("end", "indices", "ordered", "skipped", "start", "table")

    def __init__(
        self,
        table: list[Link],
        indices: dict[Unknown, int],
        start: int,
        end: int,
        skipped: int,
        ordered: tuple[Link, ...],
    ) -> None:
        self.table = table
        self.indices = indices
        self.start = start + (start == skipped)
        self.end = end - (end - 1 == skipped)
        self.skipped = skipped if self.start < skipped < self.end else _NO_INDEX
        self.ordered = ordered

    def __contains__(self, link: Any) -> bool:
        if link[0] != "/=":
            return link in self.ordered
        index = self.indices.get(link[1], _NO_INDEX)
        return self.start <= index < self.end and index != self.skipped

    def __iter__(self) -> Iterator[Link]:
        links = self.table[self.start : self.end]
        if self.skipped != _NO_INDEX:
            del links[self.skipped - self.start]
        return chain(links, self.ordered)

    def __len__(self) -> int:
        return self.end - self.start - (self.skipped != _NO_INDEX) + len(self.ordered)

    def __getitem__(self, index: Any) -> Any:
        if index == -1:
            return self.ordered[-1] if self.ordered else self.table[self.end - 1]
        return self.table[self.start] if index == 0 else tuple(self)[index]


def create_clique_links(members: Sequence[Unknown]) -> list[Pending]:
    """For each of `members`, a disequality with every other."""
    table = [("/=", member) for member in members]
    if len(table) <= _MAX_COPIED_LINKS:
        return [(*table[:index], *table[index + 1 :]) for index in range(len(table))]
    indices = {member: index for index, member in enumerate(members)}
    return [_SharedLinks(table, indices, 0, len(table), index, ()) for index in range(len(table))]


def add_link(pending: Pending, link: Link) -> Pending:
    """`pending` with `link`, which it must not contain."""
    if isinstance(pending, tuple):
        if link[0] != "/=":
            return (*pending, link)
        if len(pending) < _MAX_COPIED_LINKS:
            return (link, *pending) if pending and pending[-1][0] != "/=" else pending + (link,)  # noqa: RUF005
    elif link[0] != "/=":
        return _SharedLinks(
            pending.table,
            pending.indices,
            pending.start,
            pending.end,
            pending.skipped,
            (*pending.ordered, link),
        )
    else:
        table, indices, end = pending.table, pending.indices, pending.end
        if end == len(table) and indices.setdefault(link[1], end) == end:
            table.append(link)
        if indices.get(link[1]) == end:
            return _SharedLinks(table, indices, pending.start, end + 1, pending.skipped, pending.ordered)
    table = [*[each for each in pending if each[0] == "/="], link]
    indices = {other: index for index, (_, other) in enumerate(table)}
    ordered = tuple([each for each in pending if each[0] != "/="])
    return _SharedLinks(table, indices, 0, len(table), _NO_INDEX, ordered)


def remove_link(pending: Pending, link: Link) -> Pending:
    """`pending` without `link`, if it has that. Draws usually remove the first disequality, or the last."""
    if not isinstance(pending, tuple):
        table, start, end, ordered = pending.table, pending.start, pending.end, pending.ordered
        if link[0] != "/=":
            ordered = tuple(remove_link(ordered, link))
        elif table[start] == link:
            start += 1
        elif table[end - 1] == link:
            end -= 1
        elif link in pending:
            return remove_link(tuple(pending), link)
        return (
            _SharedLinks(table, pending.indices, start, end, pending.skipped, ordered)
            if start < end
            else ordered
        )
    if pending and pending[0] == link:
        return pending[1:]
    try:
        index = pending.index(link)
    except ValueError:
        return pending
    return pending[:index] + pending[index + 1 :]
