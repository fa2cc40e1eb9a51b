"""A strategy's Markov chain in full: its states, Q and R, and the checks of its definition."""

from collections.abc import Sequence

from gmpy2 import mpq

from luck_ls.backtracking.exact_solver import StrategySolver
from luck_ls.backtracking.finite_tree import FiniteTree
from luck_ls.backtracking.limits import MAX_CHAIN_STATES, MAX_TREE_NODES, ChainLimitError
from luck_ls.backtracking.strategy import Strategy
from luck_ls.backtracking.transitions import StrategyState, describe_memory
from luck_ls.backtracking.traps import format_address
from luck_ls.inference.compiled_query import CompiledQuery, locate_errors
from luck_ls.inference.strategy_results import ChainReport, ChainState, MatrixEntry, make_trap_report
from luck_ls.inference.tree_solver import create_tree_root
from luck_ls.runtime.tree_nodes import Choice, Endless, Success
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.source import Source, Span
from luck_ls.util.deadline import Deadline, OutOfTime


def build_chain_report(
    query: CompiledQuery, strategy: Strategy, limit: int | None, deadline: Deadline
) -> ChainReport:
    """Raises `LuckError` if the states or the nodes exceed `limit`, or the default limits."""
    try:
        with locate_errors(query.program):
            return _create_report(query, strategy, min(limit or MAX_CHAIN_STATES, MAX_CHAIN_STATES), deadline)
    except ChainLimitError as error:
        reason = str(error)
    except OutOfTime:
        reason = "the time limit passed"
    raise LuckError(
        Diagnostic(
            "chain-too-large",
            Source("<query>", query.text).full_span,
            f"The chain of {strategy.name} cannot be listed: {reason}.",
            "Try smaller arguments. A distribution or a comparison does not need the whole chain.",
        )
    )


def _create_report(query: CompiledQuery, strategy: Strategy, limit: int, deadline: Deadline) -> ChainReport:
    solver = StrategySolver(
        FiniteTree(create_tree_root(query, deadline), deadline, min(limit, MAX_TREE_NODES))
    )
    chain = solver.build_chain(strategy, deadline, limit)
    solution = solver.solve_chain(chain, deadline)
    trapped_states = set() if solution.absorbing else chain.find_trapped_states()
    spans = query.program.spans

    transient: list[ChainState] = []
    final: list[ChainState] = []
    matrix_indices = []
    for state_index, state in enumerate(chain.states):
        deadline.check("{:,} states of the chain listed", state_index)
        states = transient if chain.targets[state_index] else final
        matrix_indices.append(len(states))
        states.append(_describe_state(state, strategy, spans)._replace(trapped=state_index in trapped_states))

    q: list[MatrixEntry] = []
    r: list[MatrixEntry] = []
    for state_index, targets in enumerate(chain.targets):
        row: dict[int, mpq] = {}
        for target, p in zip(targets, chain.probabilities[state_index], strict=True):
            row[target] = row[target] + p if target in row else p
        for target, p in sorted(row.items()):
            (q if chain.targets[target] else r).append(
                MatrixEntry(matrix_indices[state_index], matrix_indices[target], p)
            )

    return ChainReport(
        query.text,
        strategy.name,
        transient,
        final,
        q,
        r,
        solution.absorbing,
        not any(set(chain.targets[state_index]) == {state_index} for state_index in trapped_states),
        solution.activated_only_upon_backtracking,
        solution.at_least_pi,
        solution.steps,
        None if solution.trap is None else make_trap_report(solution.trap, spans),
    )


def _describe_state(state: StrategyState, strategy: Strategy, spans: Sequence[Span]) -> ChainState:
    node, memory = state
    content, address, memory_text = node.content, format_address(node), describe_memory(strategy, memory)
    if isinstance(content, Success):
        return ChainState("success", address, content.text, memory_text, None)
    span = spans[content.site]
    if isinstance(content, Choice):
        line = span.source.get_position(span.start)[0]
        end = span.source.line_starts[line] + len(span.source.get_line(line))
        return ChainState(
            "choice", address, span.source.text[span.start : min(span.end, end)], memory_text, span
        )
    if isinstance(content, Endless):
        return ChainState("endless", address, "endless", memory_text, span)
    return ChainState("failure", address, f"∅ {content.reason}", memory_text, span)
