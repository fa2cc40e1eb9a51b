"""The errors for a question that no permitted solver answered."""

from collections.abc import Sequence

from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.results import ResultNote
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.source import Source


def make_inexact_error(query: CompiledQuery, obstacles: Sequence[ResultNote]) -> LuckError:
    """For the method `exact`, if no exact solver finished."""
    return make_unsolved_error(query, "no-exact-answer", "There is no exact answer.", obstacles)


def make_unsolved_error(
    query: CompiledQuery, code: str, summary: str, obstacles: Sequence[ResultNote]
) -> LuckError:
    spans = [note.span for note in obstacles if note.span]
    reasons = [note.message for note in obstacles] or ["It cannot be computed within the time limit."]
    return LuckError(
        Diagnostic(
            code,
            spans[0] if spans else Source("<query>", query.text).full_span,
            " ".join([summary, *reasons]),
            "Use a smaller query or a longer time limit. The method `auto` allows an estimate.",
        )
    )
