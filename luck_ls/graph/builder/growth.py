"""Explains why a graph is too large: which call grew, by how much, and what to change."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

from luck_ls.graph.builder.exploration import Exploration, TooLarge
from luck_ls.graph.canonical_terms import NUMBER, CanonicalTerm, Ref, TermToken
from luck_ls.graph.nodes import CallPattern, CallSignature
from luck_ls.ir.terms import Site

_MIN_REPORTED_PATHS = 100
_MIN_REPORTED_NODES = 100
_DOMINANT_PATHS = 500
"""One call with this many paths is the cause, however many calls there are."""
_CONSTRAINTS = -1
"""In place of the index of an argument: the domains and pending constraints of all unknowns."""


def diagnose_growth(
    explorations: Sequence[Exploration],
    sites: Mapping[CallSignature, Site],
    default_site: Site,
    run_count: int,
) -> TooLarge:
    """The error for an active call with very many paths, or else for the signature with most nodes."""
    sizes = {each: sum(len(pattern.nodes) for pattern in each.patterns.values()) for each in sites}
    largest = max(sizes, key=sizes.__getitem__, default=None)
    node_count = sizes[largest] if largest else 0
    widest = max(
        [each for each in explorations if each.forks], key=lambda each: len(each.paths), default=None
    )
    if widest and len(widest.paths) >= max(_MIN_REPORTED_PATHS, min(node_count, _DOMINANT_PATHS)):
        return widest.blame_widest_fork()
    if largest is None or node_count < _MIN_REPORTED_NODES:
        site = sites.get(explorations[-1].pattern.signature) if explorations else None
        reason = f"this was still running after {run_count:,} runs"
        return TooLarge(default_site if site is None else site, reason, "Ask about a smaller size")

    reason = f"this call is made with over {node_count:,} different arguments"
    values: defaultdict[int, set[Any]] = defaultdict(set)
    for pattern in largest.patterns.values():
        _collect_argument_values(pattern, values)
    index = max(values, key=lambda index: len(values[index]))
    if index == _CONSTRAINTS:
        reason += f", whose unknowns have {len(values[index]):,} sets of constraints"
        return TooLarge(sites[largest], reason, "Draw integers with `!x` before the call")
    reason += f", of which argument {index + 1} alone has {len(values[index]):,} values"
    if all(type(value) is int for value in values[index]):
        return TooLarge(sites[largest], reason, "Ask about a narrower range or a smaller size")
    hint = "Pass a summary of it, such as a count or the last value, or ask about a smaller size"
    return TooLarge(sites[largest], reason, hint)


def _collect_argument_values(pattern: CallPattern, values: defaultdict[int, set[Any]]) -> None:
    """Add the value of each argument of the calls of `pattern`, by its index. Depths are ignored."""
    start = 0
    for index, tokens in enumerate(_split_arguments(pattern.term)):
        end = start + tokens.count(NUMBER)
        if tokens == (NUMBER,):
            values[index].update(map(itemgetter(start), pattern.nodes))
        else:
            shape = tuple([Ref if type(token) is Ref else token for token in tokens])
            values[index].update([(shape, numbers[start:end]) for numbers in pattern.nodes])
        start = end
    domains = tuple([state for sort, state in pattern.term.unknowns if sort is None]), pattern.term.links
    values[_CONSTRAINTS].update([(domains, numbers[start:]) for numbers in pattern.nodes])


def _split_arguments(term: CanonicalTerm) -> Iterator[tuple[TermToken, ...]]:
    start, missing_count = 0, 1
    for end, token in enumerate(term.tokens, 1):
        missing_count += getattr(token, "arity", 0) - 1
        if not missing_count:
            yield term.tokens[start:end]
            start, missing_count = end, 1
