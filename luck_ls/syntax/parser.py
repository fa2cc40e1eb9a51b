"""Parses each declaration separately, so that a syntax error in one does not affect the others."""

import re
from difflib import get_close_matches
from itertools import islice, pairwise
from typing import Any, NamedTuple

from lark import UnexpectedCharacters, UnexpectedToken

from luck_ls.syntax import ast
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.fragments import Fragment
from luck_ls.syntax.lalr import Recogniser, get_parser
from luck_ls.syntax.limits import MAX_CHARACTERS, MAX_DECLARATIONS, MAX_NESTING, MAX_SYNTAX_ERRORS, MAX_TOKENS
from luck_ls.syntax.literals import InvalidLiteralError
from luck_ls.syntax.operators import ChainedComparisonError
from luck_ls.syntax.scanner import ScanResult, find_declaration_starts, scan_comments
from luck_ls.syntax.source import Source, Span
from luck_ls.syntax.syntax_errors import (
    make_chained_comparison_error,
    make_invalid_character_error,
    make_unexpected_token_error,
)
from luck_ls.syntax.tokens import tokenise_code

_UNINDENTED_NAME = re.compile(r"(?<=[\r\n])[A-Za-z]")
_KEYWORDS = ("fun", "sig", "data", "record", "class", "instance", "include")
_MAX_RECOVERY_TOKENS = 50_000
_OTHER_LANGUAGES_FUNCTION_KEYWORDS = ("let", "def", "function")


class ParsedDeclaration(NamedTuple):
    fragment: Fragment
    declaration: ast.Declaration
    error: Diagnostic | None = None
    """Set if and only if the declaration is `InvalidDeclaration`."""


type ParseCache = dict[str, list[tuple[int, ParsedDeclaration]]]
"""Maps the text between two declaration keywords to its declarations and their offsets in it."""


class ParsedFile(NamedTuple):
    source: Source
    declarations: list[tuple[int, ParsedDeclaration]]
    """(offset in the source, declaration) pairs."""
    comments: list[tuple[int, int]]
    error: Diagnostic | None
    """An error that prevented parsing all or part of the file."""


def parse_file(
    source: Source, old_cache: ParseCache | None = None, new_cache: ParseCache | None = None
) -> ParsedFile:
    """Never raises. Reused trees are removed from `old_cache`; every tree used is added to `new_cache`."""
    if source_error := validate_source(source):
        return ParsedFile(source, [], [], source_error)
    scanned = scan_comments(source.text)
    code = scanned.code
    declarations: list[tuple[int, ParsedDeclaration]] = []
    starts = find_declaration_starts(code)
    if len(starts) > MAX_DECLARATIONS:
        return ParsedFile(
            source, [], [], _make_size_error(source, MAX_DECLARATIONS, "declarations in a file")
        )
    error_count = 0
    for start, end in pairwise([*starts, len(code)]):
        if error_count >= MAX_SYNTAX_ERRORS:
            message = f"After {MAX_SYNTAX_ERRORS:,} syntax errors, the rest of the file is not checked."
            limit_error = Diagnostic(
                "too-many-errors", Span(source, start, start), message, "Is this a Luck file?"
            )
            return ParsedFile(source, declarations, scanned.comments, limit_error)
        text = code[start:end].rstrip()
        entries = (old_cache and old_cache.pop(text, None)) or _parse_declarations(text)
        if new_cache is not None:
            new_cache[text] = entries
        for offset, parsed in entries:
            declarations.append((start + offset, parsed))
            error_count += parsed.error is not None
    return ParsedFile(source, declarations, scanned.comments, _check_comments_closed(source, scanned))


def parse_expression(text: str) -> tuple[Fragment, ast.Expression]:
    """The fragment has the same offsets as `text`. Raises LuckError."""
    original = Fragment("", text)
    if error := validate_source(original) or _check_comments_closed(original, scanned := scan_comments(text)):
        raise LuckError(error)
    fragment = Fragment("", scanned.code)
    return fragment, parse_fragment(fragment, "query")


def validate_source(source: Source) -> Diagnostic | None:
    if len(source.text) > MAX_CHARACTERS:
        return _make_size_error(source, MAX_CHARACTERS, "characters in a file")
    if "\0" in source.text:
        message = "This is not Luck source: it contains NUL bytes, as binary and UTF-16 files do."
        return Diagnostic("not-text", Span(source, 0, 0), message, "Save the program as UTF-8 text.")
    return None


def _make_size_error(source: Source, limit: int, unit: str) -> Diagnostic:
    message = f"This is over the limit of {limit:,} {unit}."
    return Diagnostic("too-large", Span(source, 0, 0), message, "Split it into smaller functions and files.")


def _check_comments_closed(source: Source, scanned: ScanResult) -> Diagnostic | None:
    if (start := scanned.unclosed_comment) is None:
        return None
    hint = "Close it with `*)`. Comments nest, so each `(*` inside it needs a `*)` too."
    return Diagnostic("unclosed-comment", Span(source, start, start + 2), "This comment never ends.", hint)


def _parse_declarations(text: str) -> list[tuple[int, ParsedDeclaration]]:
    parsed = _parse_declaration(text)
    if parsed.error:
        # An unindented line such as `f x = 1` lacks its keyword; do not blame the previous declaration.
        unindented = [
            match.start() for match in _UNINDENTED_NAME.finditer(text, 0, parsed.error.span.start + 1)
        ]
        if unindented and not (previous := _parse_declaration(text[: unindented[-1]].rstrip())).error:
            remainder = text[unindented[-1] :]
            if next(tokenise_code(remainder)).text not in ("end", "then", "else", "in", "of"):
                return [(0, previous), (unindented[-1], _parse_declaration(remainder))]
    return [(0, parsed)]


def _parse_declaration(text: str) -> ParsedDeclaration:
    fragment = Fragment("", text)
    try:
        return ParsedDeclaration(fragment, parse_fragment(fragment, "declaration"))
    except LuckError as error:
        return ParsedDeclaration(fragment, _recover_declaration(text), error.diagnostics[0])


def parse_fragment(fragment: Fragment, start: str) -> Any:
    """`start` is `declaration` or `query`. Raises LuckError."""
    if len(fragment.text) > MAX_TOKENS and next(islice(tokenise_code(fragment.text), MAX_TOKENS, None), None):
        raise LuckError(_make_size_error(fragment, MAX_TOKENS, "tokens in a declaration"))
    try:
        root: Any = get_parser().parse(fragment.text, start=start)
    except UnexpectedCharacters as error:
        raise LuckError(make_invalid_character_error(fragment, error)) from None
    except UnexpectedToken as error:
        construct_name = "text" if start == "query" else start
        raise LuckError(
            make_unexpected_token_error(
                fragment, error, _find_expected_terminals(fragment, start, error), construct_name
            )
        ) from None
    except ChainedComparisonError as error:
        raise LuckError(make_chained_comparison_error(fragment, error)) from None
    except InvalidLiteralError as error:
        span = Span(fragment, error.start, error.end)
        raise LuckError(Diagnostic("invalid-literal", span, error.message, error.hint)) from None
    if len(fragment.text) > MAX_NESTING:
        for node, depth in ast.walk_tree(root):
            if depth > MAX_NESTING:
                message = f"This is nested deeper than the limit of {MAX_NESTING:,} levels."
                span = Span(fragment, node.start, node.start + 1)
                raise LuckError(Diagnostic("too-deep", span, message, "Move a part into its own function."))
    return root


def _find_expected_terminals(fragment: Fragment, start: str, error: UnexpectedToken) -> set[str]:
    """The terminals that are valid at the position of `error`.

    An LALR parser reduces before it detects an error, which loses some of them, so this parses the text
    before the error again.
    """
    end = len(fragment.text) if error.token.type == "$END" else error.token.start_pos
    recogniser = Recogniser(fragment.text[:end], start)
    return set(filter(recogniser.accepts, ["$END", *(terminal.name for terminal in get_parser().terminals)]))


def _recover_declaration(text: str) -> ast.InvalidDeclaration:
    tokens = list(islice(tokenise_code(text), _MAX_RECOVERY_TOKENS))
    first = tokens[0].text if tokens else ""
    keyword = (
        "fun"
        if first in _OTHER_LANGUAGES_FUNCTION_KEYWORDS
        else "".join(get_close_matches(first, _KEYWORDS, 1, 0.66))
    )
    names = [token for token in tokens[bool(keyword) :] if token.kind in ("lower", "upper")]
    if keyword == "data":
        names[1:] = [
            token for before, token in pairwise(tokens) if before.text in "=|" and token.kind == "upper"
        ]
    elif keyword in ("record", "class"):
        names[1:] = [
            token for token, after in pairwise(tokens) if after.text in "::" and token.kind == "lower"
        ]
    else:
        del names[1:]
    return ast.InvalidDeclaration(
        0, len(text), keyword, [ast.Name(name.start, name.end, name.text) for name in names]
    )
