"""Exact ρ and steps on a finite choice tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

from gmpy2 import mpq

from luck_ls.backtracking.builtin import Hopeless, Local, Restart, is_builtin_strategy
from luck_ls.backtracking.closed_forms import BacktrackTarget, solve_closed_form
from luck_ls.backtracking.finite_tree import FiniteTree, sum_by_valuation
from luck_ls.backtracking.limits import MAX_CHAIN_STATES, MAX_MERGED_STATES
from luck_ls.backtracking.markov.chain import StrategyChain
from luck_ls.backtracking.markov.elimination import NotAbsorbingError, compute_expected_visits
from luck_ls.backtracking.markov.lumped_chain import BoundedHopelessSolver, count_max_failures
from luck_ls.backtracking.strategy import Strategy
from luck_ls.backtracking.transitions import get_initial_state
from luck_ls.backtracking.traps import ChainTrap
from luck_ls.runtime.tree_nodes import Node
from luck_ls.util.deadline import Deadline

BACKTRACK_TARGETS: dict[type[Strategy], BacktrackTarget] = {
    Restart: lambda node: None,
    Local: lambda node: node.open_choice,
    Hopeless: lambda node: node.parent,
}


@dataclass(frozen=True)
class StrategySolution:
    tree: FiniteTree
    activated_only_upon_backtracking: bool
    leaves: Sequence[tuple[Node, mpq]] = ()
    """The absorption probability of each success. A leaf may be listed once for each memory."""
    steps: mpq | None = None
    trap: ChainTrap | None = None
    """If set, ρ is undefined."""

    @property
    def absorbing(self) -> bool:
        return self.trap is None

    @cached_property
    def rho(self) -> dict[str, mpq]:
        return sum_by_valuation(self.leaves)

    @property
    def at_least_pi(self) -> bool | None:
        rho = self.rho
        return all(rho.get(text, 0) >= p for text, p in self.tree.pi.items()) if self.absorbing else None


def solve_strategy(root: Node, strategy: Strategy, deadline: Deadline) -> StrategySolution:
    """Raises `ChainLimitError`, `OutOfTime`, or `StrategyError` if `strategy` violates the interface."""
    return StrategySolver(FiniteTree(root, deadline)).solve(strategy, deadline)


class StrategySolver:
    """Solves several strategies on one tree, and caches the work that they share."""

    def __init__(self, tree: FiniteTree) -> None:
        self.tree = tree
        self._merged: BoundedHopelessSolver | None = None

    @property
    def is_absorbing_under_restart(self) -> bool:
        """Whether `restart`, `local` and `hopeless`, with any bound, are absorbing."""
        return _find_unavoidable_trap(self.tree) is None

    @cached_property
    def max_failure_count(self) -> int:
        return count_max_failures(self.tree)

    def solve(
        self, strategy: Strategy, deadline: Deadline, merged_limit: int = MAX_MERGED_STATES
    ) -> StrategySolution:
        tree = self.tree
        if is_builtin_strategy(strategy) and (trap := _find_unavoidable_trap(tree)):
            return StrategySolution(tree, True, trap=trap)
        if type(strategy) not in BACKTRACK_TARGETS:
            return self.solve_chain(self.build_chain(strategy, deadline), deadline)
        bound = strategy.bound if isinstance(strategy, Hopeless) else None
        if bound is not None and bound < self.max_failure_count:
            self._merged = self._merged or BoundedHopelessSolver(tree, deadline)
            entry_counts, steps = self._merged.solve(bound, merged_limit, deadline)
        else:
            entry_counts, steps = solve_closed_form(tree, BACKTRACK_TARGETS[type(strategy)], deadline)
        return StrategySolution(tree, True, tree.select_success_masses(entry_counts), steps)

    def build_chain(
        self, strategy: Strategy, deadline: Deadline, limit: int = MAX_CHAIN_STATES
    ) -> StrategyChain:
        return StrategyChain(get_initial_state(self.tree.nodes[0], strategy), strategy, deadline, limit)

    def solve_chain(self, chain: StrategyChain, deadline: Deadline) -> StrategySolution:
        tree = self.tree
        activated = chain.is_activated_only_upon_backtracking()
        try:
            visits = compute_expected_visits(chain, deadline)
        except NotAbsorbingError as error:
            trap = chain.find_trap(error.state) if tree.successes else _find_unavoidable_trap(tree)
            return StrategySolution(tree, activated, trap=trap)
        rows = zip(chain.states, chain.targets, visits, strict=True)
        leaves = [(state[0], visit_count) for state, targets, visit_count in rows if not targets]
        return StrategySolution(tree, activated, leaves, sum(compress(visits, chain.targets), mpq(0)))


def _find_unavoidable_trap(tree: FiniteTree) -> ChainTrap | None:
    """Return a trap of every strategy that is activated only upon backtracking, if there is one."""
    if tree.endless:
        return ChainTrap([tree.nodes[tree.endless[0]]])
    return None if tree.successes else ChainTrap(tree.nodes, no_success=True)
