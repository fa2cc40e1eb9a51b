"""Entry points that lower queries, features, properties and expressions to programs."""

from collections.abc import Mapping

from luck_ls.ir import terms
from luck_ls.ir.lowering.builtin_features import lower_built_in_feature
from luck_ls.ir.lowering.linker import Linker
from luck_ls.ir.lowering.program_builder import ProgramBuilder, to_checked_type
from luck_ls.syntax import ast
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.limits import allow_deep_recursion
from luck_ls.syntax.source import Source, Span
from luck_ls.typecheck.module import CheckedModule
from luck_ls.typecheck.reporter import make_type_too_large_error
from luck_ls.typecheck.type_printer import show_type
from luck_ls.typecheck.types import Type, TypeTooLargeError
from luck_ls.util.text import quote_code


def lower_query(checked: CheckedModule, text: str | None = None) -> tuple[str, terms.Program]:
    """Returns the query's text and its program. `text` defaults to the name of the file's last function."""
    span = _find_last_function(checked) if text is None else _make_source_span("<query>", text)
    return span.text, _lower_span(checked, span, None)


def lower_expression(
    checked: CheckedModule, text: str, variables: Mapping[str, Type] | None = None
) -> terms.Program:
    """An expression of any type. Its program takes the variables, if there are any, as its unknowns."""
    return _lower_span(checked, _make_source_span("<expression>", text), variables or {})


def lower_feature(checked: CheckedModule, query: terms.Program, text: str) -> terms.Program:
    """A program that takes the query's unknowns, in the same order.

    The text is an expression that names them without `?`, or one of the features in `measures`.
    """
    return _lower_over_unknowns(checked, query, _make_source_span("<feature>", text))


def lower_property(checked: CheckedModule, query: terms.Program, text: str) -> terms.Program:
    """Like `lower_feature`, but the expression must have type `Bool`."""
    span = _make_source_span("<property>", text)
    program = _lower_over_unknowns(checked, query, span)
    if program.result_type != terms.BOOL:
        type_text = quote_code(show_type(to_checked_type(program.result_type)))
        message = f"A property must be a `Bool`, but this gives {type_text}."
        hint = "Call a predicate, or compare the result, as in `nodes tree < 10`."
        raise LuckError(Diagnostic("not-a-predicate", span, message, hint))
    return program


def _lower_over_unknowns(checked: CheckedModule, query: terms.Program, span: Span) -> terms.Program:
    with allow_deep_recursion():
        variables = {unknown.name: to_checked_type(unknown.type) for unknown in query.unknowns}
        return lower_built_in_feature(checked, variables, span) or _lower_span(checked, span, variables)


def _make_source_span(name: str, text: str) -> Span:
    return Source(name, text.strip()).full_span


def _find_last_function(checked: CheckedModule) -> Span:
    for _, (fragment, node, error) in reversed(checked.files[-1].declarations):
        if error and isinstance(node, ast.InvalidDeclaration) and node.keyword in ("fun", ""):
            raise LuckError(checked.fragment_offsets.to_file_diagnostic(error))
        if checked.files[-1].error:
            break
        if isinstance(node, ast.Function):
            return checked.fragment_offsets.to_file_span(fragment.get_span(node.name))
    hint = "Define a predicate, such as `fun small x = 0 < x && x < 10`."
    no_function_error = Diagnostic(
        "no-function", Span(checked.source, 0, 0), "This file has no function to run.", hint
    )
    raise LuckError(checked.files[-1].error or no_function_error)


@allow_deep_recursion()
def _lower_span(checked: CheckedModule, span: Span, variables: Mapping[str, Type] | None) -> terms.Program:
    assembly = ProgramBuilder(checked)
    question = checked.check_expression(span, assembly.fragment_offsets, variables)
    try:
        return Linker(assembly).link(question)
    except TypeTooLargeError:
        raise LuckError(make_type_too_large_error(span)) from None
