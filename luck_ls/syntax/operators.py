"""Operator precedence: builds a tree from a flat chain of operands and operators."""

from typing import NamedTuple

from luck_ls.syntax import ast

COMPARISONS = ("==", "/=", "<", "<=", ">", ">=")
WORD_OPERATORS = {"and": "&&", "or": "||"}
"""The operators that other languages spell as words. In Luck those words are prelude functions."""
_CONS, _DRAW, _WEIGHTED_OR, _OR, _AND, _COMPARISON, _APPEND, _SUM, _PRODUCT = range(9)
_RIGHT_ASSOCIATIVE = (_CONS, _APPEND)
_PRECEDENCE = {
    ":": _CONS,
    "!": _DRAW,
    "||": _OR,
    "&&": _AND,
    **dict.fromkeys(COMPARISONS, _COMPARISON),
    "++": _APPEND,
    **dict.fromkeys("+-", _SUM),
    **dict.fromkeys("*/", _PRODUCT),
}


class OperatorToken(NamedTuple):
    text: str
    start: int
    left_weight: ast.Expression | None = None
    right_weight: ast.Expression | None = None


class ChainedComparisonError(Exception):
    def __init__(self, previous: OperatorToken, operator: OperatorToken) -> None:
        self.previous = previous
        self.operator = operator


def associate_operators(
    first: ast.Expression, chain: list[tuple[OperatorToken, ast.Expression]]
) -> ast.Expression:
    current = first
    stack: list[tuple[int, OperatorToken, ast.Expression]] = []
    for operator, operand in chain:
        weighted = operator.left_weight or operator.right_weight
        precedence = _WEIGHTED_OR if weighted else _PRECEDENCE[operator.text]
        while stack and stack[-1][0] >= precedence + (precedence in _RIGHT_ASSOCIATIVE):
            previous_precedence, previous, left = stack.pop()
            if previous_precedence == precedence == _COMPARISON:
                raise ChainedComparisonError(previous, operator)
            current = _make_binary(left, previous, current)
        if precedence == _DRAW:
            current = ast.Draw(current.start, operand.end, current, operator.start, operand)
        else:
            stack.append((precedence, operator, current))
            current = operand
    for _, operator, left in reversed(stack):
        current = _make_binary(left, operator, current)
    return current


def _make_binary(left: ast.Expression, operator: OperatorToken, right: ast.Expression) -> ast.Expression:
    if operator.text == "||":
        return ast.Or(left.start, right.end, left, operator.left_weight, operator.right_weight, right)
    return ast.Binary(left.start, right.end, operator.text, left, right)
