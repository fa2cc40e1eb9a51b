"""One node of a choice tree at a time, for a view that opens it lazily."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from gmpy2 import mpq

from luck_ls.inference.compiled_query import CompiledQuery, locate_errors
from luck_ls.ir.printer import show_integer
from luck_ls.runtime.choice_tree import ChoiceTree
from luck_ls.runtime.outcomes import Failure, Reason
from luck_ls.runtime.tree_nodes import Choice, Node, Success
from luck_ls.syntax.source import Span
from luck_ls.util.deadline import Deadline, OutOfTime


class NodeView(NamedTuple):
    kind: Literal["choice", "value", "fail", "endless", "unexplored"]
    p: mpq
    """Of the whole path from the root."""
    width: int = 0
    span: Span | None = None
    value: str | None = None
    reason: Reason | None = None


class EdgeView(NamedTuple):
    option: int
    label: str
    q: mpq
    node: NodeView


class NoSuchNode(Exception):
    """A path has an option index that its node does not have."""


def browse_tree(
    query: CompiledQuery, path: Sequence[int], start: int, count: int, deadline: Deadline
) -> tuple[NodeView, list[EdgeView]]:
    """The node that a path of options leads to, and up to `count` of its edges from `start` on."""
    with locate_errors(query.program):
        node, p = ChoiceTree(query.program, query.settings, deadline).root, mpq(1)
        for step, option in enumerate(path, 1):
            if option >= node.width:
                raise NoSuchNode(
                    f"step {step} takes option {show_integer(option)} "
                    f"of a node that has {show_integer(node.width)}"
                )
            node, p = node.child(option), p * node.probability(option)
        view, choice = _create_view(query, node, p), node.content
        edges = []
        if isinstance(choice, Choice):
            for option in range(start, min(start + count, choice.width)):
                q = node.probability(option)
                child = _try_create_view(query, node.child(option), p * q, deadline)
                edges.append(EdgeView(option, choice.label(option), q, child))
        return view, edges


def _try_create_view(query: CompiledQuery, node: Node, p: mpq, deadline: Deadline) -> NodeView:
    try:
        deadline.check("opening the choice tree")
        return _create_view(query, node, p)
    except OutOfTime:
        return NodeView("unexplored", p)


def _create_view(query: CompiledQuery, node: Node, p: mpq) -> NodeView:
    content = node.content
    if isinstance(content, Success):
        return NodeView("value", p, value=content.text)
    span = query.program.spans[content.site]
    if isinstance(content, Choice):
        return NodeView("choice", p, content.width, span)
    if isinstance(content, Failure):
        return NodeView("fail", p, span=span, reason=content.reason)
    return NodeView("endless", p, span=span)
