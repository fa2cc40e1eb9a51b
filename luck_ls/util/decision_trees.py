"""Compiles rows of patterns to a tree of tests on one position at a time."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple, Protocol, Self

_ROWS_PER_TEST = 20

type FieldPath = tuple[int, ...]
"""A path of field indices into the scrutinee. Positions sort in test order."""


class Alternative(Protocol):
    """A constructor."""

    @property
    def siblings(self) -> Sequence[Self]: ...


class LiteralLabel(NamedTuple):
    """An integer or character pattern."""

    value: int | None
    text: str


OTHER = LiteralLabel(None, "other")
"""Every value that is none of the literals of a test."""

type PatternTests[C] = Sequence[tuple[FieldPath, C | LiteralLabel]]
"""The constructors and literals of one pattern, in test order."""


class Row[C](NamedTuple):
    branch: int
    tests: PatternTests[C]
    has_guard: bool = False


class PositionTest[C](NamedTuple):
    position: FieldPath
    options: list[tuple[C | LiteralLabel, Decision[C]]]


class GuardTest[C](NamedTuple):
    """Selects `branch` if its guard holds."""

    branch: int
    otherwise: Decision[C]


type Decision[C] = PositionTest[C] | GuardTest[C] | int | None
"""A test, the index of the selected branch, or None where no branch matches."""


class TooManyTestsError(Exception):
    pass


class DecisionTreeBuilder[C: Alternative]:
    def __init__(self, max_tests: float, max_missing: int = 0) -> None:
        self._max_tests = max_tests
        self._max_missing = max_missing
        self._test_count = self._row_count = 0
        self._path: list[tuple[FieldPath, C | LiteralLabel]] = []
        self.selected: set[int] = set()
        """The branches that some path selects."""
        self.missing: list[dict[FieldPath, C | LiteralLabel]] = []
        """Up to `max_missing` paths that select no branch."""

    def build_tree(self, rows: list[Row[C]]) -> Decision[C]:
        """Raises `TooManyTestsError` past `max_tests`."""
        self._test_count += 1
        self._row_count += len(rows)
        if self._test_count > self._max_tests or self._row_count > self._max_tests * _ROWS_PER_TEST:
            raise TooManyTestsError
        if not rows:
            if len(self.missing) < self._max_missing:
                self.missing.append(dict(self._path))
            return None
        first = rows[0]
        if not first.tests:
            self.selected.add(first.branch)
            return GuardTest(first.branch, self.build_tree(rows[1:])) if first.has_guard else first.branch
        position, tested = min([row.tests[0] for row in rows if row.tests], key=lambda test: test[0])
        rows_by_label: defaultdict[C | LiteralLabel, list[Row[C]]] = defaultdict(list)
        wildcard_rows = []
        for row in rows:
            if row.tests and row.tests[0][0] == position:
                rows_by_label[row.tests[0][1]].append(Row(row.branch, row.tests[1:], row.has_guard))
            else:
                wildcard_rows.append(row)
        labels: Sequence[C | LiteralLabel] = (
            [*rows_by_label, OTHER] if isinstance(tested, LiteralLabel) else tested.siblings
        )
        options = []
        for label in labels:
            self._path.append((position, label))
            remaining_rows = sorted(rows_by_label[label] + wildcard_rows, key=attrgetter("branch"))
            options.append((label, self.build_tree(remaining_rows)))
            self._path.pop()
        return PositionTest(position, options)
