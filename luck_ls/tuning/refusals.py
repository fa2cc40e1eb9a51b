"""Errors about a whole query."""

from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.syntax.diagnostics import Diagnostic, LuckError


def make_query_error(query: CompiledQuery, code: str, message: str, hint: str) -> LuckError:
    program = query.program
    return LuckError(Diagnostic(code, program.spans[program.entry.body.site], message, hint))
