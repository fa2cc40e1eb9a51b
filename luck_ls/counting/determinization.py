"""Makes the alternatives of a `TermSet` disjoint, by the subset construction for tree automata."""

from collections import defaultdict

from luck_ls.counting.budget import WorkBudget
from luck_ls.counting.term_sets import Alternative, Row, TermSet
from luck_ls.ir.values import Constructor
from luck_ls.util.interval_sets import partition_intervals, unite_intervals

type _Owners = frozenset[TermSet]


def determinize(ambiguous: TermSet, budget: WorkBudget) -> TermSet:
    """A set with the same values, in which each has one derivation. The counts in `ambiguous` are ignored."""
    parts = _Partitioner(budget).partition_sets([ambiguous])
    return parts.get(frozenset([ambiguous])) or TermSet.from_alternatives([])


class _Partitioner:
    def __init__(self, budget: WorkBudget) -> None:
        self._budget = budget
        self._partitions: dict[_Owners, dict[_Owners, TermSet]] = {}

    def partition_sets(self, sets: list[TermSet]) -> dict[_Owners, TermSet]:
        """The union of `sets`, divided by which of them hold a value."""
        key = frozenset(sets)
        if key not in self._partitions:
            integers = []
            rows: defaultdict[Constructor, list[tuple[Row, TermSet]]] = defaultdict(list)
            for owner in sets:
                for head, fields in owner.alternatives:
                    if isinstance(head, Constructor):
                        rows[head].append((fields, owner))
                    else:
                        integers.append((head, owner))
            intervals: defaultdict[_Owners, list[tuple[int, int]]] = defaultdict(list)
            for low, high, owners in partition_intervals(integers):
                intervals[frozenset(owners)].append((low, high))
            parts: dict[_Owners, list[Alternative]] = {
                owners: [(unite_intervals(each), ())] for owners, each in intervals.items()
            }
            for constructor, owned_rows in rows.items():
                for row, row_owners in self._partition_rows(owned_rows):
                    parts.setdefault(row_owners, []).append((constructor, row))
            self._partitions[key] = {
                owners: TermSet.from_alternatives(each) for owners, each in parts.items()
            }
        return self._partitions[key]

    def _partition_rows(self, rows: list[tuple[Row, TermSet]]) -> list[tuple[Row, _Owners]]:
        if not rows[0][0]:
            return [((), frozenset([owner for _, owner in rows]))]
        self._budget.charge(1 + len(rows) // 8)
        rests: defaultdict[TermSet, list[tuple[Row, TermSet]]] = defaultdict(list)
        for row, owner in rows:
            rests[row[0]].append((row[1:], owner))
        # A set iterates in the order of addresses, on which the values for a seed must not depend.
        order = {first: index for index, first in enumerate(rests)}
        disjoint = []
        for firsts, part in self.partition_sets(list(rests)).items():
            selected = [rest for first in sorted(firsts, key=order.__getitem__) for rest in rests[first]]
            disjoint += [((part, *row), owners) for row, owners in self._partition_rows(selected)]
        return disjoint
