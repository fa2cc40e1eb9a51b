"""Converts lark's exceptions to diagnostics."""

import re
import unicodedata

from lark import UnexpectedCharacters, UnexpectedToken

from luck_ls.syntax.diagnostics import Diagnostic, Edit, QuickFix
from luck_ls.syntax.operators import WORD_OPERATORS, ChainedComparisonError
from luck_ls.syntax.source import Source, Span
from luck_ls.syntax.tokens import Token, get_keywords, get_literals, tokenise_code
from luck_ls.util.text import join_with_conjunction, quote_code

_DESCRIPTIONS = {
    "LOWER": "a lower-case name",
    "UPPER": "a capitalised name",
    "NUMBER": "a number",
    "STRING": "a file name in quotes",
    "ARROW": "`->`",
}
_OPERATORS = {":", "&&", "||", "==", "/=", "<", "<=", ">", ">=", "++", "+", "-", "*", "/", "!", "{"}
_ATOM_STARTS = {"LOWER", "UPPER", "NUMBER", "CHARACTER", "STRING", "UNKNOWN", "(", "[", "_"}
_OPENERS = {")": "(", "]": "[", "}": "{"}
_DECLARATIONS = "`fun`, `sig`, `data`, `record`, `class`, `instance` or `include`"
_CHARACTER_HINTS = {
    '"': r"Close the string with a quote on the same line. A line break in a string is `\n`.",
    "&": "Write `&&` for 'and'.",
    "\\": "Write a function as `(fun x -> e)`.",
    "?": "An unknown is `?` and then a lower-case name, such as `?x`.",
    "#": "A comment starts with `--`.",
    "'": "A `Char` is one character, as in `'a'`. A string has double quotes, and a type variable none.",
    "`": "Luck has no infix calls: write `mod x 2`.",
    ".": "A field is read with its accessor, as in `year date`. Functions compose as `(fun x -> f (g x))`.",
}
_DECIMAL_POINT = re.compile(r"(?<=\d)\.\d")
RANGE_HINT = "Luck has no `..`. Write `between 1 9 x` for a value in a range, or `range 1 9` for the list."


def make_invalid_character_error(source: Source, error: UnexpectedCharacters) -> Diagnostic:
    start = error.pos_in_stream or 0
    character = source.text[start]
    description = quote_code(character) if character.isprintable() else "the character"
    if not (character.isascii() and character.isprintable()):
        description += f" (U+{ord(character):04X} {unicodedata.name(character, 'control code')})"
    hint = _CHARACTER_HINTS.get(character, "Remove it. Names are ASCII letters, digits, `_`, `'` and `.`.")
    if source.text.startswith("..", start):
        description, hint = "`..`", RANGE_HINT
    elif _DECIMAL_POINT.match(source.text, start):
        hint = "Luck has integers only. Count in a smaller unit: 150 cents for 1.50."
    message = f"Luck does not use {description} here."
    return Diagnostic("invalid-character", Span(source, start, start + 1), message, hint)


def make_chained_comparison_error(source: Source, error: ChainedComparisonError) -> Diagnostic:
    text, offset = error.operator[:2]
    for token in tokenise_code(source.text[:offset]):
        if token.start > error.previous.start and token.text in WORD_OPERATORS:
            return make_word_operator_error(Span(source, token.start, token.end))
    hint = "Join two comparisons with `&&`, as in `a < b && b < c`."
    span = Span(source, offset, offset + len(text))
    return Diagnostic("chained-comparison", span, "Comparisons do not chain.", hint)


def make_word_operator_error(span: Span) -> Diagnostic:
    operator = WORD_OPERATORS[span.text]
    fix = QuickFix(f"Change to `{operator}`", (Edit(span, operator),))
    message = f"`{span.text}` is not an operator."
    return Diagnostic("word-operator", span, message, f"Write `{operator}` for '{span.text}'.", fixes=(fix,))


def make_unexpected_token_error(
    source: Source, error: UnexpectedToken, accepted: set[str], construct_name: str
) -> Diagnostic:
    """`accepted` holds the terminals valid at the error; `construct_name` names what was being parsed."""
    expected = {get_literals().get(name, name) for name in accepted}
    at_end = error.token.type == "$END"
    start, end = error.token.start_pos or 0, error.token.end_pos or 0
    preceding_tokens = list(tokenise_code(source.text[: end if at_end else start]))
    found = "" if at_end else error.token.value
    problem = f"the {construct_name} ends here" if at_end else f"found {quote_code(found)}"
    opener = _find_unclosed_bracket(preceding_tokens, expected)
    return Diagnostic(
        "syntax-error",
        Span(source, start, end),
        f"Expected {_describe_expected(expected, construct_name)}, but {problem}.",
        _choose_hint(found, source.text[end : end + 1], preceding_tokens, expected, opener),
        related=((Span(source, opener.start, opener.end), f"This `{opener.text}` is still open."),)
        if opener
        else (),
    )


def _describe_expected(expected: set[str], construct_name: str) -> str:
    if "data" in expected:
        return "a declaration"
    groups = []
    if "not" in expected:
        groups, expected = ["an expression"], expected & {")", "]"}
    elif "&&" in expected:
        groups, expected = ["an operator"], expected - _OPERATORS - _ATOM_STARTS
    elif {"_", "["} <= expected:
        groups, expected = ["a pattern"], expected - _ATOM_STARTS - {"%", "-"}
    elif "[" in expected:
        groups, expected = ["a variable" if "NUMBER" in expected else "a type"], expected - _ATOM_STARTS
    elif {"_", "{"} <= expected:
        groups, expected = ["a parameter"], expected - {"_", "{", "(", "LOWER"}
    ending = [f"the end of the {construct_name}"] if "$END" in expected else []
    return join_with_conjunction(
        [
            *sorted(_DESCRIPTIONS.get(terminal, f"`{terminal}`") for terminal in expected - {"$END"}),
            *groups,
            *ending,
        ],
        "or",
    )


def _find_unclosed_bracket(preceding_tokens: list[Token], expected: set[str]) -> Token | None:
    """The innermost open bracket, if its closing bracket is in `expected`."""
    open_brackets: list[Token] = []
    for token in preceding_tokens:
        if token.text in _OPENERS.values():
            open_brackets.append(token)
        elif token.text in _OPENERS:
            open_brackets.pop()
    closable = {_OPENERS.get(text) for text in expected}
    return open_brackets[-1] if open_brackets and open_brackets[-1].text in closable else None


def _choose_hint(
    found: str, following: str, preceding_tokens: list[Token], expected: set[str], opener: Token | None
) -> str:
    previous = preceding_tokens[-1].text if preceding_tokens else ""
    if "data" in expected:
        return f"A declaration starts with {_DECLARATIONS}."
    if found == "=" and previous == "!":
        return "Write `/=` for 'not equal'."
    if found == "=" and "==" in expected:
        return "Write `==` to compare. To define a function, start with `fun`."
    if found == ")" and previous == "*":
        return "No comment is open for this `*)` to close."
    if found == "%" and "&&" in expected:
        return "`%` only marks a branch's weight. Write `mod x 2` for the remainder of x by 2."
    if found == "," and {";", "}"} <= expected:
        return "Write `;` between the fields of a record."
    if found == "where" and "&&" in expected:
        return (
            "Luck has no `where` clause. Write `let x = … in e`, or `let fun f x = … in e`, before the use."
        )
    if found == "when" or (found == "|" and "if" in expected and "ARROW" in expected):
        return "A guard is written `| pattern if condition -> e`."
    if found == "fun":
        return "A function without a name needs parentheses: `(fun x -> e)`."
    if previous.isdigit() and "%" in expected:
        return "A weight is written `| 3 % pattern -> e`."
    if found == "-" and {"ARROW", "NUMBER"} <= expected and "&&" not in expected:
        return "Put a negative number in parentheses when it is a field: `Just (-1)`."
    if previous == "of":
        return "Start each branch with `|`, the first one too."
    if found == "_" and "not" in expected:
        return "`_` is a pattern, and has no value."
    if (
        found in get_keywords()
        and "LOWER" in expected
        and not {"&&", "not"} & expected
        and following.isspace()
    ):
        return f"{quote_code(found)} is a keyword, so it cannot be a name."
    if found == "end":
        return "Finish what comes before this `end`, or remove it if no `case` is open."
    if found[:1].isalpha() and found not in get_keywords() and len({"LOWER", "UPPER"} & expected) == 1:
        return "Constructors, types and classes start with a capital letter; functions and variables do not."
    if found == ":" and "::" in expected:
        return "Write `::` before a type."
    if "else" in expected:
        return "Every `if` needs an `else`."
    if opener:
        return f"Close the `{opener.text}`, or finish what is inside it."
    return "Remove it, or add what is missing before it." if found else "Add what is missing."
