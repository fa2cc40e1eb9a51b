"""Compares the general chain solver with sympy's sparse row reduction and with the closed forms.

    python -m benchmarks.chains [QUERY]

QUERY runs on tests/cases/bst.luck. Each figure is the minimum CPU time of three runs. The choice tree is
expanded beforehand. Our time includes building and validating the chain from the strategy; sympy's starts
from the finished matrix.
"""

import gc
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any

from sympy import QQ
from sympy.polys.matrices import DomainMatrix

from luck_ls.api.module import load
from luck_ls.backtracking.exact_solver import StrategySolver
from luck_ls.backtracking.finite_tree import FiniteTree
from luck_ls.backtracking.loader import load_strategy
from luck_ls.backtracking.markov.chain import StrategyChain
from luck_ls.backtracking.strategy import Follow, Node, Strategy, Transitions
from luck_ls.inference.tree_solver import create_tree_root
from luck_ls.util.deadline import Deadline

BST_PATH = Path(__file__).parent.parent / "tests" / "cases" / "bst.luck"
NO_DEADLINE = Deadline()


class UserRestart(Strategy):
    """`restart` as a user would write it, so that no closed form applies."""

    def initial_memory(self, root: Node) -> Node:
        return root

    def transitions(self, node: Node, memory: Node) -> Transitions:
        return [(memory, memory, 1)] if node.failed else Follow(memory)


def time_call[T](action: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    times = []
    for _ in range(repeats):
        # Exclude earlier allocations from garbage collection during the timed call.
        gc.collect()
        gc.freeze()
        start = process_time()
        result = action()
        times.append(process_time() - start)
    return min(times), result


def build_linear_system(chain: StrategyChain, *, deepest_first: bool) -> Any:
    """Return (I − Q)ᵀ augmented with the initial state's unit vector. It solves to the visit counts."""
    transient = [state for state, targets in enumerate(chain.targets) if targets]
    index = {state: row for row, state in enumerate(transient[::-1] if deepest_first else transient)}
    rows = {row: {row: QQ(1)} for row in index.values()}
    for state, column in index.items():
        for target, p in zip(chain.targets[state], chain.probabilities[state], strict=True):
            if target in index:
                rows[index[target]][column] = -QQ(int(p.numerator), int(p.denominator))
    rows[index[0]][len(index)] = QQ(1)
    return DomainMatrix(rows, (len(index), len(index) + 1), QQ)


def main(query: str = "bst 8 0 11") -> None:
    root = create_tree_root(load(BST_PATH).query(query).compiled, NO_DEADLINE)
    build_time, tree = time_call(lambda: FiniteTree(root, NO_DEADLINE), repeats=1)
    chain = StrategySolver(tree).build_chain(UserRestart(), NO_DEADLINE)
    transient = sum(map(bool, chain.targets))
    print(
        f"{query}: {len(tree.nodes):,} nodes, expanded in {build_time:.2f} s; {transient:,} transient states"
    )

    solver_seconds, solution = time_call(lambda: StrategySolver(tree).solve(UserRestart(), NO_DEADLINE))
    print(f"{'general solver':32}{solver_seconds:7.2f} s")
    for deepest_first in (False, True):
        system = build_linear_system(chain, deepest_first=deepest_first)
        sympy_seconds, (reduced, _) = time_call(system.rref)
        steps = sum(row.get(transient, 0) for row in reduced.to_dod().values())
        assert str(steps) == str(solution.steps)
        name = f"sympy rref, {'deepest' if deepest_first else 'root'} first"
        print(f"{name:32}{sympy_seconds:7.2f} s  {sympy_seconds / solver_seconds:5.1f}x ours")
    for spec in ("restart", "local", "hopeless", "parent"):
        seconds, _ = time_call(partial(StrategySolver(tree).solve, load_strategy(spec), NO_DEADLINE))
        print(f"{'built-in ' + spec:32}{seconds:7.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
