"""A call whose solutions are to be counted, independent of any store."""

from collections.abc import Sequence
from typing import NamedTuple

from luck_ls.counting.symbolic_runs import find_connected
from luck_ls.graph.canonical_terms import CanonicalTerm, TermEncoder, TermInterner
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Value
from luck_ls.runtime.unknowns import Unknown


class Problem(NamedTuple):
    site: Site
    function: str
    term: CanonicalTerm
    """The arguments, followed by the *outer* unknowns: those that only a pending constraint reaches."""
    argument_count: int
    target_count: int
    """The number of unknowns in the arguments. They are the first of `term`."""

    @property
    def has_outer_unknowns(self) -> bool:
        return len(self.term.unknowns) > self.target_count


def encode_problem(
    site: Site, function: str, arguments: Sequence[Value], interner: TermInterner
) -> tuple[Problem, list[Unknown]]:
    """Also returns the unknowns in `arguments`, in order of appearance."""
    encoder = TermEncoder(interner)
    for argument in arguments:
        encoder.add(argument)
    targets = list(encoder.indices)
    for outer in find_connected(targets)[len(targets) :]:
        encoder.add(outer)
    term = encoder.build_term()
    assert term is not None
    return Problem(site, function, term, len(arguments), len(targets)), targets
