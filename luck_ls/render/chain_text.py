"""A strategy's Markov chain: the checks of its definition, and its first states."""

from collections import defaultdict

from gmpy2 import mpq

from luck_ls.inference.strategy_results import ChainReport
from luck_ls.render.layout import PLAIN, Layout, TableColumn, format_heading, join_paragraphs
from luck_ls.render.strategy_text import format_trap, format_yes_no
from luck_ls.util.numbers import format_counted_noun, format_fraction, format_integer, format_quantity
from luck_ls.util.text import escape_control_characters, shorten_text

_MAX_STATES = 50
_MAX_TRANSITIONS = 8
_MAX_CELL_LENGTH = 32
_COLUMNS = (
    TableColumn("state", right=True),
    TableColumn("node"),
    TableColumn("memory"),
    TableColumn("at"),
    TableColumn("moves to"),
)


def format_chain(chain: ChainReport, layout: Layout = PLAIN) -> str:
    summary_lines = [
        f"States: {format_integer(len(chain.transient))} transient, "
        f"{format_integer(len(chain.final))} at a success",
        f"Absorbing: {format_yes_no(chain.absorbing)}",
        f"Only successes absorb: {format_yes_no(chain.only_successes_absorb)}",
        f"Activated only upon backtracking: {format_yes_no(chain.activated_only_upon_backtracking)}",
    ]
    if chain.at_least_pi is not None:
        summary_lines.append(f"ρ ≥ π: {format_yes_no(chain.at_least_pi)}")
    if chain.steps is not None:
        summary_lines.append(f"Expected steps: {format_quantity(chain.steps)}")
    return join_paragraphs(
        [
            format_heading(
                chain.query, f"the chain of {escape_control_characters(chain.strategy)}, exact", layout
            )
        ],
        summary_lines,
        [] if chain.trap is None else list(format_trap(chain.trap)),
        _format_states(chain, layout),
    )


def _format_states(chain: ChainReport, layout: Layout) -> list[str]:
    transitions: dict[int, list[tuple[int, mpq]]] = defaultdict(list)
    for entries, first_column in ((chain.q, 0), (chain.r, len(chain.transient))):
        for row, column, p in entries:
            if row < _MAX_STATES:
                transitions[row].append((first_column + column, p))
    states = [*chain.transient, *chain.final]
    rows = [
        (
            str(number),
            *(
                shorten_text(escape_control_characters(text), _MAX_CELL_LENGTH)
                for text in (state.node, state.memory, state.label)
            ),
            _format_transitions(transitions[number]) or "(absorbed)",
        )
        for number, state in enumerate(states[:_MAX_STATES])
    ]
    lines = layout.format_table(_COLUMNS, rows)
    if others := len(states) - len(rows):
        lines.append(f"… {format_counted_noun(others, 'other state')}. The JSON and DOT forms have them all.")
    return lines


def _format_transitions(transitions: list[tuple[int, mpq]]) -> str:
    listed = ", ".join(f"{target} ({format_fraction(p)})" for target, p in transitions[:_MAX_TRANSITIONS])
    return (
        listed
        if len(transitions) <= _MAX_TRANSITIONS
        else f"{listed}, … {format_integer(len(transitions) - _MAX_TRANSITIONS)} more"
    )
