"""Comments that resemble an `-- expect`, `-- test` or `-- allow` directive, but that nothing executes."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

from luck_ls.ir.lowering import lower_expression, lower_property, lower_query
from luck_ls.lint.expectation_parser import WARNING_CODES, is_expectation_text
from luck_ls.syntax.diagnostics import Diagnostic, Edit, LuckError, QuickFix
from luck_ls.syntax.source import Span
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.comments import QueryComment
from luck_ls.util.text import quote_code

_DIRECTIVE = re.compile(r"-+[ \t]*(?P<prefix>(?P<word>[A-Za-z]{3,12})\b[ \t:]*)(?P<argument>\S.*)")
_NAME = re.compile(r"[^\W\d][\w']*")
_OPERATOR = re.compile(r"[<>]|[=/]=|&&|\|\|")
_KEYWORDS = ("expect", "test", "allow")
_DETACHED_NOUNS = {"expect": ("expectation", "detached-expectation"), "test": ("test", "detached-test")}
_TYPE_ERROR_CODES = ("unknown-name", "unknown-constructor", "type-mismatch")
_MIN_SIMILARITY = 0.7
_MIN_SIMILARITY_WITH_OTHER_INITIAL = 0.8


def find_ignored_directives(checked: CheckedModule) -> Iterator[Diagnostic]:
    """An error for each directive that has no query, and a warning for each misspelled keyword."""
    source, classifier = checked.source, _ArgumentClassifier(checked)
    owners = {line.span.start: comment for comment in checked.query_comments for line in comment.lines_below}
    previous_query = next(iter(checked.query_comments), None)
    queries_by_end = {comment.span.end: comment for comment in checked.query_comments}
    for start, end in checked.files[-1].comments:
        previous_query = queries_by_end.get(start + len(source.text[start:end].rstrip()), previous_query)
        match = _DIRECTIVE.match(source.text, start, end)
        if not match or not (keyword := _match_keyword(match["word"].lower())):
            continue
        is_attached = match.start("word") in owners
        is_exact = match["word"] == keyword and (
            keyword == "expect" or match["prefix"][len(keyword) :].isspace()
        )
        if is_exact and (is_attached or keyword not in _DETACHED_NOUNS):
            continue
        if not classifier.accepts_argument(keyword, match["argument"].rstrip(), previous_query):
            continue
        if is_exact:
            noun, code = _DETACHED_NOUNS[keyword]
            yield Diagnostic(
                code,
                Span(source, start, end),
                f"This {noun} belongs to no query, so nothing checks it.",
                "Put it below a `-- >>>` line, with no blank line or code between them.",
            )
        else:
            edit = Edit(Span(source, *match.span("prefix")), f"{keyword} ")
            word = Span(source, edit.span.start, edit.span.start + len(match["prefix"].rstrip()))
            yield Diagnostic(
                "misspelled-directive",
                word,
                f"This line is ignored: it starts with {quote_code(word.text)}, not `{keyword}` and a space.",
                f"Write `-- {keyword}`, below a `-- >>>` line.",
                "warning",
                fixes=(QuickFix(f"Change to `{keyword}`", (edit,)),),
            )


@lru_cache(maxsize=4096)
def _match_keyword(word: str) -> str | None:
    for keyword in _KEYWORDS:
        threshold = _MIN_SIMILARITY if word[0] == keyword[0] else _MIN_SIMILARITY_WITH_OTHER_INITIAL
        matcher = SequenceMatcher(None, word, keyword)
        if matcher.quick_ratio() >= threshold and matcher.ratio() >= threshold:
            return keyword
    return None


class _ArgumentClassifier:
    """Distinguishes the argument of a directive from prose."""

    def __init__(self, checked: CheckedModule) -> None:
        self._checked = checked

    def accepts_argument(self, keyword: str, text: str, query: QueryComment | None) -> bool:
        if keyword == "expect":
            return is_expectation_text(f"expect {text}")
        if keyword == "allow":
            return text.startswith(WARNING_CODES)
        return self._is_well_typed(text, query) or self._resembles_code(text)

    def _is_well_typed(self, text: str, query: QueryComment | None) -> bool:
        if query is None:
            return False
        try:
            lower_property(self._checked, lower_query(self._checked, query.text)[1], text)
        except LuckError:
            return False
        return True

    def _resembles_code(self, text: str) -> bool:
        """It parses, and it is a comparison that starts with a known name, or a call of only known names."""
        is_known = [name in self._program_names for name in _NAME.findall(text)]
        if not (all(is_known[:1]) if _OPERATOR.search(text) else len(is_known) > 1 and all(is_known)):
            return False
        try:
            lower_expression(self._checked, text)
        except LuckError as error:
            return all(each.code in _TYPE_ERROR_CODES for each in error.diagnostics)
        return True

    @cached_property
    def _program_names(self) -> set[str]:
        names = {"not"}
        for comment in self._checked.query_comments:
            names.update(_NAME.findall(comment.text))
        for file in self._checked.files:
            text, position = file.source.text, 0
            for start, end in (*file.comments, (len(text), len(text))):
                names.update(_NAME.findall(text, position, start))
                position = end
        return names
