"""A query's traces."""

from itertools import islice

from luck_ls.inference.compiled_query import CompiledQuery, locate_errors
from luck_ls.inference.results import ZERO, Trace, Traces, TraceStep
from luck_ls.runtime.best_first import BestFirstSearch
from luck_ls.runtime.choice_tree import ChoiceTree
from luck_ls.runtime.outcomes import Failure
from luck_ls.runtime.tree_nodes import Choice, Node, Success
from luck_ls.util.deadline import Deadline


def list_traces(query: CompiledQuery, limit: int, deadline: Deadline) -> Traces:
    spans = query.program.spans
    steps: dict[Node, TraceStep] = {}

    def get_steps(node: Node) -> tuple[TraceStep, ...]:
        path = []
        while (parent := node.parent) is not None:
            if node not in steps:
                choice = parent.content
                assert type(choice) is Choice
                q, label = parent.probability(node.index), choice.label(node.index)
                steps[node] = TraceStep(node.index, choice.width, q, spans[choice.site], label)
            path.append(steps[node])
            node = parent
        return tuple(reversed(path))

    traces, diverge = [], ZERO
    with locate_errors(query.program):
        search = BestFirstSearch(ChoiceTree(query.program, query.settings, deadline))
        for leaf, p in islice(search.iterate_leaves(deadline), limit):
            content = leaf.content
            if type(content) is Success:
                traces.append(Trace(get_steps(leaf), p, content.text, None))
            elif type(content) is Failure:
                traces.append(Trace(get_steps(leaf), p, None, (spans[content.site], content.reason)))
            else:
                diverge += p
    if search.unexplored:
        traces.sort(key=lambda trace: -trace.p)
    else:
        traces.sort(key=lambda trace: [step.m for step in trace.choices])
    return Traces(query.text, query.unknowns, traces, diverge, search.unexplored)
