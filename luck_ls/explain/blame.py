"""Source locations for diagnostics."""

from collections.abc import Sequence

from luck_ls.ir.terms import Call, Program, Site
from luck_ls.ir.traversal import walk_terms
from luck_ls.runtime.choice_points import ChoicePoint
from luck_ls.syntax.source import Span


def get_program_span(program: Program, span: Span) -> Span:
    """Replace a span in the query text, such as a final draw's, by the body of the called function."""
    entry = program.entry.body
    if span.source == program.spans[entry.site].source and span.source.name == "<query>":
        for term in walk_terms(entry):
            if type(term) is Call:
                return program.spans[program.functions[term.function].body.site]
    return span


def find_weight_site(point: ChoicePoint, weights: Sequence[int], option: int) -> tuple[int, Site]:
    """The minimum of the written weights that contribute to `option`, and the site of its branch."""
    branches = [option] if point.shares is None else [branch for branch, _ in point.shares[option]]
    minimum = min(branches, key=weights.__getitem__)
    return weights[minimum], point.weight_sites[minimum] if point.weight_sites else point.site
