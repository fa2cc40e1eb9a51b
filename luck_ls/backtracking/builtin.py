"""The built-in strategies of docs/strategies.md, as Markov chain transitions."""

from typing import NamedTuple

from luck_ls.backtracking.strategy import Follow, Strategy, Transitions
from luck_ls.backtracking.traps import format_address
from luck_ls.runtime.tree_nodes import Node


class Restart(Strategy):
    """From a ∅ leaf, go to the root, which is the memory."""

    name = "restart"

    def initial_memory(self, root: Node) -> Node:
        return root

    def transitions(self, node: Node, memory: Node) -> Transitions:
        return [(memory, memory, 1)] if node.failed else Follow(memory)

    def describe(self, memory: Node) -> str:
        return ""


class Parent(Strategy):
    """From a ∅ leaf, go to its parent."""

    name = "parent"

    def transitions(self, node: Node, memory: None) -> Transitions:
        return [(node.parent or node, None, 1)] if node.failed else Follow(None)


class HopelessMemory(NamedTuple):
    root: Node
    hopeless: frozenset[Node]
    """Only the roots of hopeless subtrees, since their descendants are unreachable."""
    failure_count: int
    """The number of ∅ leaves since the last restart. Always 0 without a bound."""


class Hopeless(Strategy):
    """Return to the parent, and exclude nodes known to lead only to ∅. Restart at ∅ number `bound` + 1."""

    name = "hopeless"

    def __init__(self, bound: int | None = None) -> None:
        if bound is not None and bound < 0:
            raise ValueError(f"the bound must not be negative, but it is {bound}")
        self.bound = bound
        if bound is not None:
            self.name = f"{self.name}:{bound}"

    def initial_memory(self, root: Node) -> HopelessMemory:
        return HopelessMemory(root, frozenset(), 0)

    def transitions(self, node: Node, memory: HopelessMemory) -> Transitions:
        root, hopeless, failures = memory
        width = node.width
        if not hopeless:
            children = []
        elif width < len(hopeless):
            children = [child for child in map(node.child, range(width)) if child in hopeless]
        else:
            children = [other for other in hopeless if other.parent is node]
        if len(children) < width:
            return Follow(memory, [child.index for child in children])

        target = node.parent or node
        if node.failed and self.bound is not None and node is not root:
            target, failures = (target, failures + 1) if failures < self.bound else (root, 0)
        return [(target, HopelessMemory(root, hopeless.difference(children) | {node}, failures), 1)]

    def describe(self, memory: HopelessMemory) -> str:
        hopeless = f"S = {{{', '.join(sorted(map(format_address, memory.hopeless)))}}}"
        return hopeless if self.bound is None else f"{hopeless}, n = {memory.failure_count}"


class LocalMemory(NamedTuple):
    root: Node
    tried: tuple[tuple[Node, frozenset[int]], ...]
    """Each open choice with its failed options, outermost first. Choices without any are omitted."""


class Local(Strategy):
    """Try another option of the innermost open choice, and restart when no choice is open."""

    name = "local"

    def initial_memory(self, root: Node) -> LocalMemory:
        return LocalMemory(root, ())

    def transitions(self, node: Node, memory: LocalMemory) -> Transitions:
        root, tried = memory
        tried_options: frozenset[int] = frozenset()
        if tried and tried[-1][0] is node:
            tried_options = tried[-1][1]
        elif tried:
            memory = LocalMemory(root, _filter_open_choices(tried, node))
        if len(tried_options) < node.width:
            return Follow(memory, tried_options)

        choice = node.open_choice
        if choice is None:
            return [(root, LocalMemory(root, ()), 1)]
        tried = _filter_open_choices(tried, node)
        options = frozenset([_find_option_towards(node, choice)])
        if tried and tried[-1][0] is choice:
            tried, options = tried[:-1], options | tried[-1][1]
        return [(choice, LocalMemory(root, (*tried, (choice, options))), 1)]

    def describe(self, memory: LocalMemory) -> str:
        return "; ".join(
            f"tried {sorted(options)} at {format_address(choice)}" for choice, options in memory.tried
        )


def _filter_open_choices(
    tried: tuple[tuple[Node, frozenset[int]], ...], node: Node
) -> tuple[tuple[Node, frozenset[int]], ...]:
    # Choices close innermost first, so every choice that encloses an open one is open.
    choice = node.open_choice
    while tried and choice is not tried[-1][0]:
        if choice is not None and choice.depth > tried[-1][0].depth:
            choice = choice.open_choice
        else:
            tried = tried[:-1]
    return tried


def _find_option_towards(node: Node, ancestor: Node) -> int:
    while node.parent is not ancestor:
        assert node.parent is not None
        node = node.parent
    return node.index


def is_builtin_strategy(strategy: Strategy) -> bool:
    """False for subclasses, which may override the transitions."""
    return type(strategy) in (Restart, Parent, Hopeless, Local)
