"""The parser of the `expect` and `allow` lines below a query.

-- expect P(nodes tree >= 5) >= 30%
-- expect mean(nodes tree) between 9.8 and 10.2 under restart
-- allow wasted-work
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn

from gmpy2 import mpq

from luck_ls.syntax.diagnostics import Diagnostic, Edit, LuckError, QuickFix
from luck_ls.syntax.source import Span
from luck_ls.syntax.tokens import tokenise_code
from luck_ls.tuning.targets import parse_exact_number
from luck_ls.typecheck.comments import CommentLine, QueryComment

WARNING_CODES = (
    "wasted-work",
    "trivial-values",
    "duplicate-values",
    "never-produced",
    "depth-cutoff",
    "range-cutoff",
    "skewed-backtracking",
    "skewed-field",
    "endless-runs",
)

_EXPECT = re.compile(r"expect\b\s*")
_NULLARY_MEASURE = re.compile(r"fail\b|steps\b|∅|P\s*\(\s*∅\s*\)")
_UNARY_MEASURE = re.compile(r"(P|mean)\s*\(")
_RELATION = re.compile(r"\s*(<=|>=|==|/=|<|>|between\b)")
_FEATURE_COMPARISON = re.compile(r"(@\w+(?:\s+[^\s<>=/]+)?)\s*(<=|>=|==|/=|<|>)\s*(-?[0-9]{1,18})")
_WORD = re.compile(r"\s*(\S*)")
_NUMBER = re.compile(r"\s*(\S*(?:\s+%)?)")
# A comment may not name a strategy in a Python file, since checking would then run that file.
_STRATEGY = re.compile(r"pi|π|restart|parent|local|hopeless(:[0-9]{1,9})?")
_ALLOW = re.compile(r"allow(?:[\s,]+[a-z]+(?:-[a-z]+)+)+")
_CODE = re.compile(r"[a-z]+(?:-[a-z]+)+")
_SYNTAX_HINT = (
    "Write one like `P(nodes tree >= 5) >= 30%`, `mean(nodes tree) between 9 and 11` or `fail < 10%`."
)


@dataclass(frozen=True)
class ParsedExpectation:
    span: Span
    """From the measure to the end of the line."""
    measure: str
    """`P`, `mean`, `fail` or `steps`."""
    name: str
    """The measure as it is written, with its expression."""
    expression: Span | None
    event: tuple[str, mpq] | None
    """The relation and number in `P(@size >= 3)`, which is not a Luck expression."""
    conditions: tuple[tuple[str, mpq], ...]
    """Each a relation, and the number on its right."""
    expected: str
    """The conditions as they are written."""
    strategy: str | None
    """None for π."""

    @property
    def is_probability(self) -> bool:
        return self.measure in ("P", "fail")


def find_expect_lines(comment: QueryComment) -> list[CommentLine]:
    return [line for line in comment.lines_below if _EXPECT.match(line.text)]


def is_expectation_text(text: str) -> bool:
    """Whether `text` has the form of an expectation, rather than of prose that starts with `expect`."""
    keyword = _EXPECT.match(text)
    if keyword is None:
        return False
    nullary = _NULLARY_MEASURE.match(text, keyword.end())
    return bool(
        _RELATION.match(text, nullary.end()) if nullary else _UNARY_MEASURE.match(text, keyword.end())
    )


def parse_expectation(span: Span) -> ParsedExpectation:
    """The keyword `expect` is optional. Raises `LuckError`."""
    return _ExpectationParser(span).parse()


class _ExpectationParser:
    def __init__(self, span: Span) -> None:
        self._source, self._offset, self._end = span
        self._start = self._offset
        """The offset of the last token."""

    def parse(self) -> ParsedExpectation:
        self._match(_EXPECT)
        start = self._offset
        measure, expression = self._parse_measure()
        name, conditions_start = self._get_span_from(start).text, self._offset
        conditions = self._parse_conditions(is_probability=measure in ("P", "fail"))
        expected = self._get_span_from(conditions_start).text.strip()
        strategy = self._parse_strategy(measure)
        event = None
        if expression and measure == "P" and (comparison := _FEATURE_COMPARISON.fullmatch(expression.text)):
            expression = expression._replace(end=expression.start + comparison.end(1))
            event = comparison[2], mpq(int(comparison[3]))
        span = Span(self._source, start, self._end)
        return ParsedExpectation(span, measure, name, expression, event, conditions, expected, strategy)

    def _parse_measure(self) -> tuple[str, Span | None]:
        if nullary := self._match(_NULLARY_MEASURE):
            return "steps" if nullary[0] == "steps" else "fail", None
        unary = self._match(_UNARY_MEASURE)
        if unary is None:
            self._read_token(_WORD)
            self._raise_error("An expectation starts with `P(…)`, `mean(…)`, `fail` or `steps`.")
        text, start, depth = self._source.text, self._offset, 1
        for token in tokenise_code(text[start : self._end]):
            depth += (token.text == "(") - (token.text == ")")
            if not depth:
                self._offset = start + token.end
                break
        else:
            self._start = start - 1
            self._raise_error("This `(` is never closed.", "Add a `)` after the expression.")
        inner = text[start : self._offset - 1]
        if not inner.strip():
            self._raise_error("An expression is missing here.")
        start += len(inner) - len(inner.lstrip())
        return unary[1], Span(self._source, start, start + len(inner.strip()))

    def _parse_conditions(self, *, is_probability: bool) -> tuple[tuple[str, mpq], ...]:
        relation = self._match(_RELATION)
        if relation is None:
            self._read_token(_WORD)
            self._raise_error("Expected a comparison: `<`, `<=`, `==`, `/=`, `>=`, `>` or `between`.")
        first = self._parse_number(is_probability)
        if relation[1] != "between":
            return ((relation[1], first),)
        if self._read_token(_WORD) != "and":
            self._raise_error("`between` takes two numbers, with `and` between them.")
        second = self._parse_number(is_probability)
        if second < first:
            self._raise_error("This is less than the first number.", "Put the smaller one first.")
        return (">=", first), ("<=", second)

    def _parse_number(self, is_probability: bool) -> mpq:
        try:
            number = parse_exact_number("".join(self._read_token(_NUMBER).split()))
        except ValueError:
            self._raise_error("Expected a number.", "Write one like `2.5`, `1/3` or `30%`.")
        if is_probability and not 0 <= number <= 1:
            self._raise_error("A probability is between 0 and 1.", "For a percentage, add `%`.")
        return number

    def _parse_strategy(self, measure: str) -> str | None:
        name = "pi" if measure == "fail" else "local"
        word = self._read_token(_WORD)
        if word == "under":
            name = self._read_token(_WORD).replace("π", "pi")
            if not _STRATEGY.fullmatch(name):
                hint = "Name `pi`, `restart`, `parent`, `local`, `hopeless` or `hopeless:B`."
                self._raise_error("Expected a built-in strategy.", hint)
            if measure == "fail" and name != "pi":
                self._raise_error(
                    "A strategy backtracks, so only π has a ∅ mass.", "Limit its `steps` instead."
                )
            if measure == "steps" and name == "pi":
                self._raise_error("Only a strategy has steps.", "Name one, such as `restart`.")
            word = self._read_token(_WORD)
        if word and not word.startswith("--"):
            self._offset = self._end
            self._raise_error("Unexpected text after the expectation.", "Start a remark with `--`.")
        return None if name == "pi" else name

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self._source.text, self._offset, self._end)
        if match:
            self._start, self._offset = match.start(match.lastindex or 0), match.end()
        return match

    def _read_token(self, pattern: re.Pattern[str]) -> str:
        match = self._match(pattern)
        return match[1] if match else ""

    def _get_span_from(self, start: int) -> Span:
        return Span(self._source, start, self._offset)

    def _raise_error(self, message: str, hint: str = _SYNTAX_HINT) -> NoReturn:
        raise LuckError(
            Diagnostic("invalid-expectation", self._get_span_from(self._start), message, hint)
        ) from None


def find_allowed_codes(comment: QueryComment) -> Iterator[Span]:
    """Each code of its `-- allow` lines. Any text may follow the codes."""
    for text, (source, start, _) in comment.lines_below:
        if codes := _ALLOW.match(text):
            for code in _CODE.finditer(codes[0]):
                yield Span(source, start + code.start(), start + code.end())


def make_allow_fix(comment: QueryComment, code: str) -> QuickFix:
    source, start, end = comment.span
    number, column = source.get_position(start)
    line = source.get_line(number)
    end = start - column + len(line)
    indent = line[: len(line) - len(line.lstrip(" \t"))]
    edit = Edit(Span(source, end, end), f"{source.line_break}{indent}-- allow {code}")
    return QuickFix(f"Allow {code} for this query", (edit,))
