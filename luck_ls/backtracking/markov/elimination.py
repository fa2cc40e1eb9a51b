"""The initial row of (I − Q)⁻¹, exactly.

A sparse LU decomposition that eliminates states in depth-first postorder, so a state's successors are
eliminated before it, except for its ancestors in the search. An acyclic part costs one multiplication per
edge, and each back edge costs one more.
"""

from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from typing import Any

from gmpy2 import mpq

from luck_ls.backtracking.markov.chain import MarkovChain
from luck_ls.util.deadline import Deadline

_Row = dict[int, mpq]
_PROGRESS_TEMPLATE = "{:,} states of the chain solved"


class NotAbsorbingError(Exception):
    def __init__(self, state: int) -> None:
        super().__init__(state)
        self.state = state
        """The index of a recurrent state that is not absorbing."""


def compute_expected_visits(chain: MarkovChain[Any], deadline: Deadline) -> list[mpq]:
    """Return each state's expected visit count. For an absorbing state, it is the absorption probability."""
    order = _sort_postorder(chain.targets)
    # Absorbing states are not in `order`; rank -1 marks them as already eliminated.
    rank = [-1] * len(chain.states)
    for position, state in enumerate(order):
        rank[state] = position
    visits_per_arrival, indirect_flows = _eliminate_states(chain, order, rank, deadline)

    all_targets, all_probabilities = chain.targets, chain.probabilities
    zero = mpq(0)
    visits = [zero] * len(rank)
    visits[0] = mpq(1)
    for position in reversed(range(len(order))):
        if not position & 63:
            deadline.check(_PROGRESS_TEMPLATE, len(order))
        state = order[position]
        if state in visits_per_arrival:
            visits[state] *= visits_per_arrival[state]
        state_visits = visits[state]
        previous_p = flow = None
        for target, p in zip(all_targets[state], all_probabilities[state], strict=False):
            if rank[target] < position:
                if p is not previous_p:  # The options of a draw share one probability.
                    previous_p, flow = p, state_visits * p
                accumulated = visits[target]
                visits[target] = flow if accumulated is zero else accumulated + flow
        if state in indirect_flows:
            for target, p in indirect_flows[state].items():
                visits[target] += state_visits * p
    return visits


def _eliminate_states(
    chain: MarkovChain[Any], order: Sequence[int], rank: Sequence[int], deadline: Deadline
) -> tuple[dict[int, mpq], dict[int, _Row]]:
    """Return each state's expected visits per arrival, and its indirect flow into lower-ranked states."""
    # For each eliminated state: the distribution of the first higher rank that a run from it reaches.
    reduced_rows: list[_Row | None] = [None] * len(rank)
    visits_per_arrival: dict[int, mpq] = {}
    indirect_flows: dict[int, _Row] = {}
    for position, state in enumerate(order):
        if not position & 63:
            deadline.check(_PROGRESS_TEMPLATE, position)
        targets = chain.targets[state]
        if len(targets) == 1 and (target_rank := rank[targets[0]]) > position:
            reduced_rows[state] = {target_rank: chain.probabilities[state][0]}
            continue
        row: _Row = {}
        for target, p in zip(targets, chain.probabilities[state], strict=False):
            if (target_rank := rank[target]) >= position:
                row[target_rank] = row[target_rank] + p if target_rank in row else p
            elif target_row := reduced_rows[target]:
                for target_rank, q in target_row.items():
                    row[target_rank] = row[target_rank] + p * q if target_rank in row else p * q
        if not row:
            continue
        if min(row) < position:
            deadline.check(_PROGRESS_TEMPLATE, position)
            indirect_flows[state] = _substitute_eliminated(row, position, order, reduced_rows)
        if position in row:
            exit_probability = 1 - row.pop(position)
            if not exit_probability:
                raise NotAbsorbingError(state)
            visits_per_arrival[state] = 1 / exit_probability
            row = {target_rank: p / exit_probability for target_rank, p in row.items()}
        reduced_rows[state] = row
    return visits_per_arrival, indirect_flows


def _substitute_eliminated(
    row: _Row, position: int, order: Sequence[int], reduced_rows: Sequence[_Row | None]
) -> _Row:
    """Replace each eliminated state in `row` by its reduced row. Return the flow through each of them."""
    flows: _Row = {}
    eliminated = [source_rank for source_rank in row if source_rank < position]
    heapify(eliminated)
    while eliminated:
        source_rank = heappop(eliminated)
        p = flows[order[source_rank]] = row.pop(source_rank)
        for target_rank, q in (reduced_rows[order[source_rank]] or {}).items():
            if target_rank in row:
                row[target_rank] += p * q
            else:
                row[target_rank] = p * q
                if target_rank < position:
                    heappush(eliminated, target_rank)
    return flows


def _sort_postorder(targets: Sequence[Sequence[int]]) -> list[int]:
    """Return the non-absorbing states in depth-first postorder. The initial state is last."""
    unvisited = list(map(bool, targets))
    order = []
    pending = [0]
    while pending:
        state = pending.pop()
        if state < 0:
            order.append(~state)
        elif unvisited[state]:
            unvisited[state] = False
            pending.append(~state)
            pending += targets[state]
    return order
