"""Counts in closed form for a linear system whose constraints form a tree.

An edge says that `child - sign * parent` is in a set of intervals. Summing out the child gives a piecewise
polynomial weight on the parent. A sum becomes a path of such edges between its partial sums:

    a + b + c ∈ S        a ── t ── c        t - a ∈ domain(b),  c + t ∈ S
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property, reduce
from operator import add
from random import Random
from typing import NamedTuple

from luck_ls.counting.budget import WorkBudget
from luck_ls.counting.linear_systems import LinearSystem, Variable
from luck_ls.counting.piecewise import Piecewise
from luck_ls.runtime.solutions import invert_cumulative
from luck_ls.sampling.categorical import sample_uniform_index
from luck_ls.util.interval_sets import Intervals, invert_intervals

_MAX_TABLE_SIZE = 20_000

type _Node = Variable | tuple[int, int]
"""A variable, or a partial sum: the index of its constraint, and its position there."""


class _Edge(NamedTuple):
    parent: _Node
    child: _Node
    sign: int
    differences: Intervals

    def reverse(self) -> _Edge:
        return _Edge(self.child, self.parent, self.sign, invert_intervals(self.differences, -self.sign))


class _Summand(NamedTuple):
    """A variable that is not a node: it is `coefficient` times the difference along `edge`."""

    variable: Variable
    coefficient: int
    edge: _Edge


class ConstraintTree:
    def __init__(
        self,
        system: LinearSystem,
        root: Variable,
        edges: list[_Edge],
        summands: list[_Summand],
        budget: WorkBudget,
    ) -> None:
        """`edges` point away from `root`, each after the edge to its parent."""
        self._root, self._edges, self._summands = root, edges, summands
        weights: dict[_Node, Piecewise] = {
            variable: Piecewise.from_intervals(domain) for variable, domain in system.domains.items()
        }
        for parent, child, sign, differences in reversed(edges):
            cumulative = weights[child].cumulative
            degree = max([polynomial.degree() for polynomial in cumulative.polynomials], default=0)
            budget.charge(len(cumulative.starts) * len(differences) * (2 + degree * degree // 30))
            windows = [cumulative.shift(high + 1) - cumulative.shift(low) for low, high in differences]
            message = reduce(add, windows) if sign > 0 else reduce(add, windows).reflect()
            weights[parent] = weights[parent] * message if parent in weights else message
        self._weights = weights
        self.root_weight = weights[root]
        """The number of solutions for each value of the root."""
        self.count = self.root_weight.total

    def sample(self, rng: Random, values: dict[Variable, int]) -> None:
        nodes: dict[_Node, int] = {self._root: self._root_sampler(rng, 0)}
        for parent, child, sign, sample_child in self._edge_samplers:
            nodes[child] = sample_child(rng, sign * nodes[parent])
        values.update(nodes)  # type: ignore[arg-type]
        for variable, coefficient, (parent, child, sign, _) in self._summands:
            values[variable] = coefficient * (nodes[child] - sign * nodes[parent])

    @cached_property
    def _root_sampler(self) -> Callable[[Random, int], int]:
        starts = self.root_weight.starts
        return _create_window_sampler(self.root_weight, ((starts[0], starts[-1] - 1),))

    @cached_property
    def _edge_samplers(self) -> list[tuple[_Node, _Node, int, Callable[[Random, int], int]]]:
        return [
            (parent, child, sign, _create_window_sampler(self._weights[child], differences))
            for parent, child, sign, differences in self._edges
        ]


def build_constraint_tree(
    system: LinearSystem, root: Variable | None, budget: WorkBudget
) -> ConstraintTree | None:
    """None if the connected `system` is not a tree with coefficients ±1, or not one that has `root`."""
    degrees = Counter(variable for form in system.constraints for variable, _ in form)
    neighbors: defaultdict[_Node, list[_Edge]] = defaultdict(list)
    summands = []
    for index, (form, allowed) in enumerate(system.constraints.items()):
        terms = sorted(form, key=lambda term: degrees[term[0]] == 1 and term[0] != root)
        (previous, sign), (last, last_sign), *inner = terms
        if any(abs(each) != 1 for _, each in form) or any(degrees[each] > 1 for each, _ in inner):
            return None
        node: _Node = previous
        edges = []
        for position, (variable, coefficient) in enumerate(inner):
            edges.append(
                _Edge(node, (index, position), sign, invert_intervals(system.domains[variable], coefficient))
            )
            summands.append(_Summand(variable, coefficient, edges[-1]))
            node, sign = (index, position), 1
        edges.append(_Edge(node, last, -sign * last_sign, invert_intervals(allowed, last_sign)))
        for edge in edges:
            neighbors[edge.parent].append(edge)
            neighbors[edge.child].append(edge.reverse())
    if root is None:
        root = next(variable for variable in system.domains if variable in neighbors or not neighbors)
    if neighbors and (root not in neighbors or sum(map(len, neighbors.values())) != 2 * len(neighbors) - 2):
        return None
    directed = list(neighbors[root])
    for edge in directed:
        directed += [each for each in neighbors[edge.child] if each.child != edge.parent]
    return ConstraintTree(system, root, directed, summands, budget)


def _create_window_sampler(weight: Piecewise, window: Intervals) -> Callable[[Random, int], int]:
    """A function that samples in proportion to `weight` from `window` shifted by its second argument."""
    first, end = weight.starts[0], weight.starts[-1]
    cumulative = weight.cumulative

    def sample_by_bisection(rng: Random, offset: int) -> int:
        bases = [cumulative(low + offset) for low, _ in window]
        masses = [cumulative(high + offset + 1) - base for (_, high), base in zip(window, bases, strict=True)]
        rank, index = sample_uniform_index(sum(masses), rng), 0
        while rank >= masses[index]:
            rank -= masses[index]
            index += 1
        return invert_cumulative(cumulative, first, end - 1, bases[index] + rank)

    size = end - first
    if len(window) > 1 or size > _MAX_TABLE_SIZE:
        return sample_by_bisection
    low, high = window[0][0] - first, window[0][1] + 1 - first
    table: list[int] = []
    call_count = 0

    def sample_from_table(rng: Random, offset: int) -> int:
        nonlocal call_count
        if not table:
            # Both methods give the same value, and the table pays off only after many samples.
            call_count += 1
            if call_count * size.bit_length() < size:
                return sample_by_bisection(rng, offset)
            table.extend(map(cumulative, range(first, end + 1)))
        base = table[max(low + offset, 0)]
        rank = sample_uniform_index(table[min(high + offset, size)] - base, rng)
        return first + bisect_right(table, base + rank) - 1

    return sample_from_table
