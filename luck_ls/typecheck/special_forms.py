"""The diagnostics of `uniform` and `matches`, which are declared in the prelude but are not functions."""

from itertools import islice

from luck_ls.syntax import ast
from luck_ls.syntax.literals import decode_characters
from luck_ls.typecheck.reporter import DiagnosticReporter
lazy from luck_ls.util.regex import RegexError, parse_regex

SPECIAL_FORM_ARITIES = {"uniform": 1, "matches": 2}
_EXAMPLES = {"uniform": "uniform (isValid x)", "matches": 'matches "[a-z]+" x'}
_REGEX_HINT = (
    r"A regular expression has characters, classes, `.`, `\\d`, `\\w`, `\\s`, groups, `|`, `?`, `*`, `+` "
    "and `{m,n}`. It always matches the whole string."
)


def report_unsaturated_form(reporter: DiagnosticReporter, name: ast.Name) -> None:
    message = f"`{name.text}` is a special form: it must be given all of its arguments, and no more."
    example = _EXAMPLES[name.text]
    hint = f"Write `{example}`. To pass it to a function, write `(fun x -> {example})`."
    reporter.report_error("special-form", name, message, hint)


def check_regex(reporter: DiagnosticReporter, argument: ast.Expression) -> None:
    literal = ast.strip_parentheses(argument)
    if not isinstance(literal, ast.String):
        message = "The regular expression of `matches` must be a string literal."
        reporter.report_error("special-form", argument, message, f"Write `{_EXAMPLES['matches']}`.")
        return
    try:
        parse_regex(literal.value)
    except RegexError as error:
        characters = decode_characters(reporter.fragment.get_span(literal).text, literal.start)
        _, start, end = next(islice(characters, error.index, None), ("", literal.end - 1, literal.end))
        reporter.report_error("invalid-regex", ast.Node(start, end), error.message, _REGEX_HINT)
