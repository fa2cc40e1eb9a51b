"""The choice tree and Markov chains in Graphviz's DOT."""

from collections.abc import Iterable, Iterator

from gmpy2 import mpq

from luck_ls.inference.blame import format_reason, quote_source
from luck_ls.inference.results import Trace, Traces
from luck_ls.inference.strategy_results import ChainReport
from luck_ls.render.locations import format_location
from luck_ls.util.numbers import format_fraction
from luck_ls.util.text import escape_control_characters, shorten_text

_MAX_LINE_LENGTH = 200
_SHAPES = {
    "choice": "shape=box, style=rounded",
    "success": "shape=box, peripheries=2",
    "failure": "shape=octagon, color=firebrick",
    "endless": "shape=octagon, style=dashed",
    "rest": "shape=plaintext",
}
# Graphviz reads backslash escapes and HTML entities inside quotes.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def format_tree_dot(traces: Traces) -> str:
    """The tree that the traces span. Options that none of them takes are drawn as one."""
    return _format_graph(f"The choice tree of {traces.query}", _emit_tree(traces))


def format_chain_dot(chain: ChainReport) -> str:
    """States are numbered as in Q, with R's columns after them."""
    return _format_graph(f"The chain of {chain.strategy} on {chain.query}", _emit_chain(chain))


def _emit_tree(traces: Traces) -> Iterator[str]:
    children: dict[tuple[int, int], int] = {}
    untaken: dict[int, mpq] = {}
    for trace in traces.traces:
        node = 0
        for step in trace.choices:
            if node not in untaken:
                untaken[node] = mpq(1)
                yield _format_node(node, "choice", quote_source(step.span), format_location(step.span))
            if (node, step.m) not in children:
                children[node, step.m] = len(children) + 1
                untaken[node] -= step.q
                yield _format_edge(node, len(children), step.label, format_fraction(step.q))
            node = children[node, step.m]
        yield _emit_leaf(node, trace)
    causes = {"endless": traces.diverge, "not listed": traces.unexplored}
    rest = " or ".join(cause for cause, mass in causes.items() if mass)
    if not traces.traces:
        yield _format_node(0, "rest", rest)
    for number, (node, q) in enumerate(filter(lambda item: item[1], untaken.items()), len(children) + 1):
        yield _format_node(number, "rest", rest)
        yield _format_edge(node, number, format_fraction(q))


def _emit_leaf(node: int, trace: Trace) -> str:
    if trace.failure is None:
        return _format_node(node, "success", trace.value or "", format_fraction(trace.p))
    span, reason = trace.failure
    return _format_node(
        node, "failure", f"∅ {format_reason(reason)}", format_location(span), format_fraction(trace.p)
    )


def _emit_chain(chain: ChainReport) -> Iterator[str]:
    for number, state in enumerate([*chain.transient, *chain.final]):
        lines = (f"{number}: {state.node}", state.label, state.memory, "trapped" if state.trapped else "")
        yield _format_node(number, state.kind, *lines)
    for entries, first_column in ((chain.q, 0), (chain.r, len(chain.transient))):
        for row, column, p in entries:
            yield _format_edge(row, first_column + column, format_fraction(p))


def _format_graph(title: str, statements: Iterable[str]) -> str:
    lines = [f"label={_format_label(title)}", "labelloc=t", *statements]
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}"


def _format_node(number: int, kind: str, *lines: str) -> str:
    return f"{number} [label={_format_label(*lines)}, {_SHAPES[kind]}]"


def _format_edge(source: int, target: int, *lines: str) -> str:
    return f"{source} -> {target} [label={_format_label(*lines)}]"


def _format_label(*lines: str) -> str:
    escaped = (
        escape_control_characters(shorten_text(line, _MAX_LINE_LENGTH)).translate(_ESCAPES)
        for line in lines
        if line
    )
    return '"' + "\\n".join(escaped) + '"'
