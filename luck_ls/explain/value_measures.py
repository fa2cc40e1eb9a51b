"""Measures of concrete values."""

from collections.abc import Iterator
from dataclasses import replace

from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.ir.values import Value
from luck_ls.runtime.evaluator import get_unknown_depth


def iterate_subterms(value: Value) -> Iterator[tuple[Value, int]]:
    """Each subterm with its level. The root has level 1."""
    pending = [(value, 1)]
    while pending:
        subterm, level = pending.pop()
        yield subterm, level
        if type(subterm) is tuple:
            pending += [(field, level + 1) for field in subterm[1:]]


def compute_required_depth(value: Value) -> int:
    """The minimum depth of an unknown that can be bound to it."""
    return max((level for subterm, level in iterate_subterms(value) if type(subterm) is tuple), default=0)


def collect_integers(value: Value) -> list[int]:
    return [subterm for subterm, _ in iterate_subterms(value) if type(subterm) is int]


def increase_depth(query: CompiledQuery, extra: int) -> CompiledQuery:
    """With more depth for each of the query's unknowns."""
    program = query.program
    unknowns = tuple(
        each._replace(depth=get_unknown_depth(each, query.settings) + extra) for each in program.unknowns
    )
    return replace(query, program=replace(program, unknowns=unknowns))
