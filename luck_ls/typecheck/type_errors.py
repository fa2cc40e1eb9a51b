"""Reports type mismatches, with the origin of the expected and the actual type."""

from typing import NamedTuple

from luck_ls.syntax import ast
from luck_ls.syntax.fragments import Fragment
from luck_ls.syntax.source import Span
from luck_ls.typecheck.type_printer import show_types
from luck_ls.typecheck.typed import TypedBody
from luck_ls.typecheck.types import MismatchError, Type, TypeVariable, split_function
from luck_ls.util.text import format_count, quote_code


class TypeReason(NamedTuple):
    """Why a type is expected: a phrase that precedes the type in a message. `{}` is the node's text."""

    phrase: str
    node: ast.Node | None = None
    fragment: Fragment | None = None
    """The fragment of `node`, if it is in another declaration."""
    code: str = "type-mismatch"


WEIGHT = TypeReason("a weight must be", code="weight-not-integer")
CONDITION = TypeReason("a condition must be")
UNCONSTRAINED = TypeReason("its other uses need")
_MAX_QUOTED_EXPRESSION_LENGTH = 40


def report_mismatch(
    typed: TypedBody, node: ast.Node, actual: Type, expected: Type, reason: TypeReason, error: MismatchError
) -> None:
    reporter = typed.reporter
    missing_count = len(split_function(actual)[0]) - len(split_function(expected)[0])
    if missing_count and _report_missing_fields(typed, node if missing_count > 0 else reason.node):
        return
    text = reporter.fragment.get_span(node).text
    subject = quote_code(text) if len(text) <= _MAX_QUOTED_EXPRESSION_LENGTH else "This expression"
    actual_text, expected_text = map(quote_code, show_types(actual, expected))
    cause = (reason.fragment or reporter.fragment).get_span(reason.node) if reason.node else None
    phrase = reason.phrase.format(quote_code(cause.text) if cause else "")
    code = reason.code
    hint = f"Make it {expected_text}" + (", or change the code that requires that type." if cause else ".")
    message = f"{subject} has type {actual_text}, but {phrase} {expected_text}."
    sides = [side for side in (error.left, error.right) if isinstance(side, TypeVariable)]
    if rigid := next((side for side in sides if side.name), None):
        code = "signature-too-general"
        hint = (
            f"The signature promises that {quote_code(rigid.name)} can be any type, and this code needs a "
            "particular one. Put that type in the signature."
        )
    elif sides:
        code = "infinite-type"
        hint = "A type cannot contain itself. Check the order of the arguments, or use `data`."
    elif missing_count > 0:
        hint = f"It is a function: give it {format_count(missing_count, 'more argument')}."
    related = [(cause, f"{expected_text} is expected because of this.")] if cause else []
    if origin := _find_type_origin(typed, node):
        related.append((origin, f"{subject} gets the type {actual_text} here."))
    reporter.report_error(code, node, message, hint, related)


def _report_missing_fields(typed: TypedBody, node: ast.Node | None) -> bool:
    """Reports the node if it is a constructor that lacks some of its fields."""
    if not isinstance(node, ast.Expression):
        return False
    callee, arguments = ast.flatten_application(node)
    constructor = typed.constructors.get(callee) if isinstance(callee, ast.Constructor) else None
    if constructor is None or len(arguments) >= len(constructor.fields):
        return False
    typed.reporter.report_error(
        "constructor-arity",
        node,
        format_arity_message(constructor.name, len(constructor.fields), len(arguments)),
        "Give it all of its fields, in parentheses if it is an argument.",
        [(constructor.span, "It is declared here.")] if constructor.span else (),
    )
    return True


def format_arity_message(constructor: str, field_count: int, argument_count: int) -> str:
    return (
        f"{quote_code(constructor)} has {format_count(field_count, 'field')}, "
        f"but is given {argument_count or 'none'}."
    )


def _find_type_origin(typed: TypedBody, node: ast.Node) -> Span | None:
    """The span that determined the type of a local name. None for other expressions."""
    callee = ast.flatten_application(node)[0] if isinstance(node, ast.Expression) else None
    use = typed.uses.get(callee) if isinstance(callee, ast.Name | ast.Unknown) else None
    if use is None or isinstance(use.target, str):
        return None
    return use.target.origin or typed.reporter.fragment.get_span(use.target.name)
