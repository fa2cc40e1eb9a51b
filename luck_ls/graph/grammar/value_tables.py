"""Every valuation of a query, as text.

A million values have few different probabilities, so a table holds its entries in groups of one
probability. Arithmetic is then done once for each pair of groups, and the rest is joining strings.
"""

from collections.abc import Callable, Sequence
from itertools import chain, product, repeat
from math import prod
from typing import Any

from gmpy2 import mpq

from luck_ls.graph.canonical_terms import NUMBER, Ref, assemble_values, ref
from luck_ls.graph.grammar.ranking import rank_derivations
from luck_ls.graph.grammar.weighted_grammar import (
    Grammar,
    count_positions,
    enumerate_positions,
    find_dependent_draws,
)
from luck_ls.graph.nodes import CallNode
from luck_ls.graph.probabilities import GrammarSymbol
from luck_ls.graph.steps import Template
from luck_ls.ir.printer import TOP_LEVEL, PrintContext, show_integer, show_value, split_into_pieces
from luck_ls.ir.terms import Program
from luck_ls.ir.values import Value, make_valuation

type _Request = tuple[tuple[int, PrintContext], ...]
"""The slots to print, each with its print context."""
type _Table = dict[mpq, list[list[str]]]
"""For each probability, a column of texts for each item of the request."""


class TooManyValues(Exception):
    pass


class _IntegerRef(Ref):
    pass


class _Layout:
    """A template's text, for one request."""

    def __init__(self, template: Template, request: _Request) -> None:
        self.requests: dict[int, _Request] = {}
        """The request for each child that fills a hole."""
        self.texts: list[list[Any]] = []
        """Each piece is a string, (None, slot, index, context) for an integer, or (child, column)."""
        for slot, context in request:
            tokens = template.slots[slot]
            assert tokens is not None
            numbers = [_IntegerRef(index) for index in range(tokens.count(NUMBER))]
            value = assemble_values(tokens, [*map(ref, range(len(template.holes)))], numbers)[0]
            pieces: list[Any] = []
            for piece in split_into_pieces(value, context):
                if isinstance(piece, str):
                    pieces.append(piece)
                elif type(piece[0]) is _IntegerRef:
                    pieces.append((None, slot, piece[0].index, piece[1]))
                else:
                    child, part = template.holes[piece[0].index]
                    self.requests[child] = (*self.requests.get(child, ()), (part, piece[1]))
                    pieces.append((child, len(self.requests[child]) - 1))
            self.texts.append(pieces)


def list_all_values(grammar: Grammar, program: Program, *, merge: bool, limit: int) -> dict[mpq, list[str]]:
    """With `merge`, derivations of one value are summed. Past `limit` entries this raises `TooManyValues`."""
    unknowns = len(program.unknowns)
    if program.valuation_text.has_text:
        return _list_text_values(grammar, program.valuation_text.show, limit)
    if not unknowns:
        return {grammar.root.mass: [show_value(make_valuation(()))]}
    request = tuple((slot, TOP_LEVEL) for slot in range(unknowns))
    table = _ValueTables(grammar, merge, limit).get_table(grammar.node, grammar.root, request)
    if unknowns == 1:
        return {p: columns[0] for p, columns in table.items()}
    return {
        p: [f"({', '.join(texts)})" for texts in zip(*columns, strict=True)] for p, columns in table.items()
    }


def _list_text_values(grammar: Grammar, show: Callable[[Value], str], limit: int) -> dict[mpq, list[str]]:
    """The text of a string is not the concatenation of its items' texts, so each value is printed whole."""
    if grammar.derivations > limit:
        raise TooManyValues
    masses: dict[str, mpq] = {}
    for p, value in rank_derivations(grammar):
        text = show(value)
        masses[text] = masses[text] + p if text in masses else p
    groups: dict[mpq, list[str]] = {}
    for text, p in masses.items():
        groups.setdefault(p, []).append(text)
    return groups


class _ValueTables:
    def __init__(self, grammar: Grammar, merge: bool, limit: int) -> None:
        self._deadline = grammar.deadline
        self._merge = merge
        self._limit = limit
        self._entry_count = 0
        self._tables: dict[tuple[CallNode, GrammarSymbol, _Request], _Table] = {}
        self._layouts: dict[tuple[Template, _Request], _Layout] = {}

    def get_table(self, node: CallNode, symbol: GrammarSymbol, request: _Request) -> _Table:
        table = self._tables.get((node, symbol, request))
        if table is not None:
            return table
        table = {}
        slots = {slot for slot, _ in request}
        for weight, _, _, children, step, _ in symbol.productions:
            row = node.rows[step.row]
            layout = self._layouts.get((step.template, request))
            if layout is None:
                layout = self._layouts[step.template, request] = _Layout(step.template, request)
            draws = find_dependent_draws(row, slots)
            if prod([count_positions(step.intervals[draw]) for draw in draws]) > self._limit:
                raise TooManyValues
            instances, multiplicity = enumerate_positions(step, draws)
            weight *= multiplicity * prod(
                [child.mass for index, child in enumerate(children) if index not in layout.requests]
            )
            for positions in instances:
                child_tables = [
                    self.get_table(row.get_callee(child, positions), children[child], child_request).items()
                    for child, child_request in layout.requests.items()
                ]
                integers = {slot: row.get_integers(slot, positions) for slot in slots}
                texts = [_substitute_integers(pieces, integers) for pieces in layout.texts]
                for groups in product(*child_tables):
                    self._add_products(table, weight, texts, dict(zip(layout.requests, groups, strict=True)))
        if self._merge:
            table = _merge_equal_entries(table)
        self._tables[node, symbol, request] = table
        return table

    def _add_products(
        self,
        table: _Table,
        p: mpq,
        texts: Sequence[Sequence[Any]],
        groups: dict[int, tuple[mpq, list[list[str]]]],
    ) -> None:
        """Add every combination of one entry from each child's group."""
        count = 1
        strides = {}
        for child, (share, columns) in groups.items():
            p *= share
            strides[child] = count
            count *= len(columns[0])
        self._entry_count += count
        if self._entry_count > self._limit:
            raise TooManyValues
        self._deadline.check("{:,} values listed", self._entry_count)
        columns_of_group = table.get(p)
        if columns_of_group is None:
            columns_of_group = table[p] = [[] for _ in texts]
        for column, pieces in zip(columns_of_group, texts, strict=True):
            parts: list[Any] = []
            for piece in pieces:
                if type(piece) is str:
                    parts.append(repeat(piece, count))
                    continue
                entries, stride = groups[piece[0]][1][piece[1]], strides[piece[0]]
                rounds = count // (stride * len(entries))
                if stride > 1:
                    entries = list(chain.from_iterable(zip(*repeat(entries, stride), strict=True)))
                parts.append(entries * rounds if rounds > 1 else entries)
            column += map("".join, zip(*parts, strict=True))


def _substitute_integers(pieces: Sequence[Any], integers: dict[int, list[int]]) -> list[Any]:
    """`pieces` with the integers printed and adjacent strings joined."""
    filled: list[Any] = []
    for piece in pieces:
        if type(piece) is tuple and piece[0] is None:
            piece = show_integer(integers[piece[1]][piece[2]], piece[3])
        if type(piece) is str and filled and type(filled[-1]) is str:
            filled[-1] += piece
        else:
            filled.append(piece)
    return filled


def _merge_equal_entries(table: _Table) -> _Table:
    masses: dict[tuple[str, ...], mpq] = {}
    for p, columns in table.items():
        for entry in zip(*columns, strict=True):
            masses[entry] = masses[entry] + p if entry in masses else p
    groups: dict[mpq, list[tuple[str, ...]]] = {}
    for entry, p in masses.items():
        groups.setdefault(p, []).append(entry)
    return {p: [list(column) for column in zip(*entries, strict=True)] for p, entries in groups.items()}
