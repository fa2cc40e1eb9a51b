"""The excluded values of an integer domain, as an immutable set that can grow in constant time."""

from collections.abc import Iterator, Set
from itertools import islice

type Holes = Set[int]

NO_HOLES: Holes = frozenset()
_MAX_COPIED_HOLES = 64


class _SharedHoles(Set[int]):
    """The first `size` keys of `indices`, an append-only table that is shared with earlier versions.

    The trail retains every version of a domain, so n copies of a `frozenset` would take quadratic memory.
    """

    __slots__ = ("_hash_value", "indices", "size")

    def __init__(self, indices: dict[int, int], size: int) -> None:
        self.indices = indices
        self.size = size
        self._hash_value: int | None = None

    def __contains__(self, value: object) -> bool:
        return self.indices.get(value, self.size) < self.size  # type: ignore[call-overload,no-any-return]

    def __iter__(self) -> Iterator[int]:
        return iter(list(islice(self.indices, self.size)))

    def __len__(self) -> int:
        return self.size

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Set) and len(other) == self.size and frozenset(self) == frozenset(other)

    def __hash__(self) -> int:
        if self._hash_value is None:
            self._hash_value = hash(frozenset(self))
        return self._hash_value


def add_hole(holes: Holes, value: int) -> Holes:
    """`holes` with `value`, which it must not contain."""
    if type(holes) is not _SharedHoles:
        if len(holes) < _MAX_COPIED_HOLES:
            return holes | {value}
    elif holes.size == len(holes.indices) or holes.indices.get(value) == holes.size:
        holes.indices[value] = holes.size
        return _SharedHoles(holes.indices, holes.size + 1)
    return _SharedHoles({hole: index for index, hole in enumerate([*holes, value])}, len(holes) + 1)


def count_copied_holes(holes: Holes, source: Holes) -> int:
    """The number of values that `holes` does not share in memory with `source`."""
    is_shared = (
        type(holes) is _SharedHoles and type(source) is _SharedHoles and holes.indices is source.indices
    )
    return 0 if is_shared or holes is source else len(holes)
