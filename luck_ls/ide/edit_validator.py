"""Checks a module with edits applied, to reject edits that introduce errors."""

from bisect import bisect_left
from collections.abc import Collection
from itertools import accumulate

from luck_ls.syntax.diagnostics import Diagnostic, Edit
from luck_ls.syntax.source import Source, Span
from luck_ls.typecheck.checker import CheckedModule, check_edited, group_edits_by_source


class EditValidator:
    def __init__(self, before: CheckedModule, edits: Collection[Edit]) -> None:
        self.before = before
        self.after = check_edited(before, edits)
        self._shifts: dict[Source, tuple[list[int], list[int]]] = {}
        for source, source_edits in group_edits_by_source(before, edits).items():
            length_deltas = (len(edit.text) - (edit.span.end - edit.span.start) for edit in source_edits)
            self._shifts[source] = (
                [edit.span.start for edit in source_edits],
                [0, *accumulate(length_deltas)],
            )

    def remap_start(self, span: Span) -> int:
        """Return the start offset of `span` after the edits."""
        starts, shifts = self._shifts.get(span.source) or ([], [0])
        return span.start + shifts[bisect_left(starts, span.start)]

    def find_new_error(self) -> Diagnostic | None:
        existing = {
            (diagnostic.code, diagnostic.span.source.name, self.remap_start(diagnostic.span))
            for diagnostic in self.before.diagnostics
        }
        for diagnostic in self.after.diagnostics:
            if (
                diagnostic.severity == "error"
                and (diagnostic.code, diagnostic.span.source.name, diagnostic.span.start) not in existing
            ):
                return diagnostic
        return None
