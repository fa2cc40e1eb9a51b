"""Substrings of a source that are parsed and checked independently of their offset."""

from dataclasses import dataclass, replace

from luck_ls.syntax.ast import Node
from luck_ls.syntax.diagnostics import Diagnostic, Edit, QuickFix
from luck_ls.syntax.source import Source, Span


@dataclass(frozen=True, eq=False)
class Fragment(Source):
    """The text of one declaration or query, with comments replaced by spaces. Compared by identity."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def get_span(self, node: Node) -> Span:
        return Span(self, node.start, node.end)


class FragmentOffsets(dict[Source, tuple[Source, int]]):
    """Maps each fragment to its containing source and its start offset there."""

    def to_file_span(self, span: Span) -> Span:
        """Converts a fragment span to a span of the containing source. Other spans are unchanged."""
        source, offset = self.get(span.source) or (span.source, 0)
        return Span(source, span.start + offset, span.end + offset)

    def to_file_diagnostic(self, diagnostic: Diagnostic) -> Diagnostic:
        return replace(
            diagnostic,
            span=self.to_file_span(diagnostic.span),
            related=tuple((self.to_file_span(span), note) for span, note in diagnostic.related),
            fixes=tuple(
                QuickFix(
                    fix.title, tuple(Edit(self.to_file_span(edit.span), edit.text) for edit in fix.edits)
                )
                for fix in diagnostic.fixes
            ),
        )

    def find_fragment_at(self, source: Source, offset: int) -> Source | None:
        """The innermost fragment containing or ending at `offset`. Queries can be inside declarations."""
        candidates = [
            (start, fragment)
            for fragment, (container, start) in self.items()
            if start <= offset <= start + len(fragment.text) and container == source
        ]
        return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None
