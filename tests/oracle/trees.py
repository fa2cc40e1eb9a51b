"""Compares the engine's choice tree with the oracle's."""

from luck_ls.runtime.choice_tree import ChoiceTree
from luck_ls.runtime.outcomes import Failure
from luck_ls.runtime.tree_nodes import Success
from luck_ls.util.deadline import Deadline


def build_root(query):
    return ChoiceTree(query.compiled.program, query.compiled.settings, Deadline(30)).root


def assert_same_tree(oracle):
    """Compare each node's option probabilities, open choices, and valuation or ∅."""
    spans = oracle.query.compiled.program.spans

    def format_failure(failure):
        return f"∅ {failure.reason} at {spans[failure.site]}: {spans[failure.site].text}"

    pending = [((), build_root(oracle.query))]
    while pending:
        path, node = pending.pop()
        if isinstance(node.content, Success):
            actual = node.content.text
        elif isinstance(node.content, Failure):
            actual = format_failure(node.content)
        else:
            actual = [q for _, q in node.edges]
        if path in oracle.leaves:
            trace = oracle.leaves[path]
            expected = trace.text or format_failure(trace.failure)
        else:
            expected = list(oracle.children[path].values())
        assert actual == expected, f"at {path} the engine has {actual}, the oracle {expected}"
        open_depths = tuple(choice.depth for choice in node.open_choices)
        assert open_depths == oracle.open[path], f"at {path} {open_depths} are open, not {oracle.open[path]}"
        pending += [((*path, index), node.child(index)) for index in reversed(range(node.width))]
