"""A stream of simulated runs of a program, in bounded memory."""

from collections.abc import Callable
from functools import partial
from random import Random

from luck_ls.backtracking.simulation import SimulatedRun, StepObserver, draw_option, simulate_run
from luck_ls.backtracking.strategy import Strategy
from luck_ls.ir.terms import Program
from luck_ls.runtime.choice_tree import ChoiceTree
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.tree_nodes import Choice, Node
from luck_ls.util.deadline import Deadline

_MAX_TREE_NODES = 200_000


class _PresampledTree(ChoiceTree):
    """Samples options during expansion, so one replay of the program expands a whole path of the run."""

    def __init__(self, program: Program, settings: Settings, labels: bool, rng: Random) -> None:
        super().__init__(program, settings, Deadline(), labels=labels)
        self.rng = rng
        self.drawn: dict[Node, int] = {}
        self.size = 0

    def _advance(self, create_choice: Callable[[], Choice]) -> int:
        if self._replay_path:
            return super()._advance(create_choice)
        node, choice = self._current, create_choice()
        super()._advance(lambda: choice)
        self.size += 1
        option = self.drawn[node] = draw_option(choice, (), self.rng)
        self._current = node.child(option)
        return option


class StrategySimulator:
    def __init__(self, program: Program, settings: Settings, *, labels: bool = False) -> None:
        self._create_tree = partial(_PresampledTree, program, settings, labels)
        self._tree: _PresampledTree | None = None

    def __call__(
        self,
        strategy: Strategy,
        rng: Random,
        deadline: Deadline,
        *,
        max_steps: int | None = None,
        observer: StepObserver | None = None,
    ) -> SimulatedRun:
        """Like `simulate`, on a cached tree that is replaced when it exceeds `_MAX_TREE_NODES`."""
        tree = self._tree
        if tree is None or tree.size > _MAX_TREE_NODES or tree.rng is not rng:
            tree = self._tree = self._create_tree(rng)
        tree.monitor.deadline = deadline
        return simulate_run(
            tree.root, strategy, rng, deadline, max_steps=max_steps, observer=observer, drawn=tree.drawn
        )
