"""Remaps diagnostics after an edit, so that they stay on their text until they are recomputed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from luck_ls.syntax.diagnostics import Diagnostic, Edit, QuickFix
from luck_ls.syntax.source import Source, Span


class _SpanEditedError(Exception):
    """The edit overlaps a span."""


def remap_diagnostics(diagnostics: Iterable[Diagnostic], sources: Iterable[Source]) -> list[Diagnostic]:
    """Remap `diagnostics` to the new `sources`, dropping those that an edit has outdated."""
    by_name = {source.name: source for source in sources}

    def shift(span: Span) -> Span:
        return _shift_span(span, by_name.get(span.source.name, span.source))

    remapped = []
    for diagnostic in diagnostics:
        try:
            span = shift(diagnostic.span)
            related = tuple((shift(span), message) for span, message in diagnostic.related)
            fixes = tuple(
                QuickFix(fix.title, tuple(Edit(shift(edit.span), edit.text) for edit in fix.edits))
                for fix in diagnostic.fixes
            )
        except _SpanEditedError:
            continue
        remapped.append(replace(diagnostic, span=span, related=related, fixes=fixes))
    return remapped


def remap_span(span: Span, sources: Iterable[Source]) -> Span | None:
    """None if its text was edited."""
    try:
        return _shift_span(
            span, next((each for each in sources if each.name == span.source.name), span.source)
        )
    except _SpanEditedError:
        return None


def _shift_span(span: Span, source: Source) -> Span:
    old, new = span.source.text, source.text
    prefix_length, suffix_length = _measure_text_affixes(old, new)
    if span.end < prefix_length or old == new:
        return Span(source, span.start, span.end)
    if span.start >= len(old) - suffix_length:
        length_delta = len(new) - len(old)
        return Span(source, span.start + length_delta, span.end + length_delta)
    raise _SpanEditedError


def measure_common_affixes(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """Return the lengths of the common prefix and the common suffix, which may overlap."""
    return _measure_common_prefix(old, new), _measure_common_prefix(old[::-1], new[::-1])


_measure_text_affixes = lru_cache(maxsize=4)(measure_common_affixes)


def _measure_common_prefix(old: Sequence[object], new: Sequence[object]) -> int:
    """A binary search that compares each item about once."""
    low, high = 0, min(len(old), len(new))
    while low < high:
        middle = (low + high + 1) // 2
        if old[low:middle] == new[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low
