"""Builds syntax tree nodes. The parser calls these methods as it reduces, so there is no recursion."""

from typing import Any

from gmpy2 import mpz
from lark import Token, Transformer

from luck_ls.syntax import ast
from luck_ls.syntax.literals import decode_literal
from luck_ls.syntax.operators import OperatorToken, associate_operators

type Parts = list[Any]
"""The children of a grammar rule: every token, and the node built for each nested rule."""


def _get_range(parts: Parts) -> tuple[int, int]:
    first, last = parts[0], parts[-1]
    return (
        first.start if isinstance(first, ast.Node) else first.start_pos,
        last.end if isinstance(last, ast.Node) else last.end_pos,
    )


def _drop_tokens(parts: Parts) -> Parts:
    return [part for part in parts if type(part) is not Token]


def _make_name(token: Any) -> ast.Name:
    return ast.Name(token.start_pos, token.end_pos, token.value)


def _parse_integer(token: Token) -> int:
    # int(str) refuses numbers past 4,300 digits.
    return int(mpz(token.value))


class TreeBuilder(Transformer[Token, Any]):
    def data(self, parts: Parts) -> ast.Data:
        (name, parameters), *variants = _drop_tokens(parts)
        return ast.Data(*_get_range(parts), name, parameters, variants)

    def record(self, parts: Parts) -> ast.Record:
        (name, parameters), *fields = _drop_tokens(parts)
        return ast.Record(*_get_range(parts), name, parameters, fields)

    def class_(self, parts: Parts) -> ast.Class:
        return ast.Class(*_get_range(parts), _make_name(parts[1]), _make_name(parts[2]), _drop_tokens(parts))

    def instance(self, parts: Parts) -> ast.Instance:
        (*context, head), *members = _drop_tokens(parts)
        return ast.Instance(*_get_range(parts), context, head, members)

    def instance_head(self, parts: Parts) -> list[ast.Constraint]:
        return _drop_tokens(parts)

    def include(self, parts: Parts) -> ast.Include:
        return ast.Include(*_get_range(parts), ast.Name(*_get_range(parts[1:]), parts[1][1:-1]))

    def signature(self, parts: Parts) -> ast.Node:
        declaration: ast.Node = parts[1]
        declaration.start = parts[0].start_pos
        return declaration

    function = signature

    def member_type(self, parts: Parts) -> ast.Signature:
        *context, type_ = _drop_tokens(parts)
        return ast.Signature(*_get_range(parts), _make_name(parts[0]), context, type_)

    def equation(self, parts: Parts) -> ast.Function:
        return ast.Function(*_get_range(parts), _make_name(parts[0]), None, parts[1:-2], parts[-1])

    def typed_equation(self, parts: Parts) -> ast.Function:
        name = _make_name(parts[1])
        signature = ast.Signature(*_get_range(parts[:5]), name, [], parts[3])
        return ast.Function(*_get_range(parts), name, signature, parts[5:-2], parts[-1])

    def parameter(self, parts: Parts) -> ast.Parameter:
        if len(parts) == 1:
            return ast.Parameter(*_get_range(parts), _make_name(parts[0]), None)
        return ast.Parameter(*_get_range(parts), _make_name(parts[1]), _parse_integer(parts[3]))

    def pattern_parameter(self, parts: Parts) -> ast.Parameter:
        start, end = _get_range(parts)
        return ast.Parameter(start, end, ast.Name(start, end, "_"), None, self.tuple_pattern(parts))

    def type_head(self, parts: Parts) -> tuple[ast.Name, list[ast.Name]]:
        names = [_make_name(part) for part in parts if part.type in ("UPPER", "LOWER")]
        return (names[0], names[1:]) if parts[0].type == "UPPER" else (names[-1], names[:-1])

    def variant(self, parts: Parts) -> ast.Variant:
        return ast.Variant(*_get_range(parts), _make_name(parts[0]), parts[1:])

    def constraint(self, parts: Parts) -> ast.Constraint:
        return ast.Constraint(*_get_range(parts), _make_name(parts[0]), parts[1])

    def type_operator(self, parts: Parts) -> ast.TypeOperator:
        return ast.TypeOperator(*_get_range(parts), "+" if parts[1] == "+" else "->", parts[0], parts[2])

    def type_application(self, parts: Parts) -> ast.TypeApplication:
        return ast.TypeApplication(*_get_range(parts), parts)

    def type_name(self, parts: Parts) -> ast.TypeName:
        return ast.TypeName(*_get_range(parts), parts[0].value)

    def type_tuple(self, parts: Parts) -> ast.TypeTuple:
        return ast.TypeTuple(*_get_range(parts), parts[1:-1:2])

    def type_list(self, parts: Parts) -> ast.TypeList:
        return ast.TypeList(*_get_range(parts), parts[1])

    def cons_pattern(self, parts: Parts) -> ast.ConstructorPattern:
        return ast.ConstructorPattern(*_get_range(parts), self.constructor(parts[1:2]), parts[::2])

    def constructor_pattern(self, parts: Parts) -> ast.ConstructorPattern:
        return ast.ConstructorPattern(*_get_range(parts), self.constructor(parts), parts[1:])

    def tuple_pattern(self, parts: Parts) -> ast.TuplePattern:
        return ast.TuplePattern(*_get_range(parts), parts[1:-1:2])

    def list_pattern(self, parts: Parts) -> ast.ListPattern:
        return ast.ListPattern(*_get_range(parts), parts[1:-1:2])

    def expression(self, parts: Parts) -> ast.Expression:
        operators = [
            part if type(part) is OperatorToken else OperatorToken(part.value, part.start_pos)
            for part in parts[1::2]
        ]
        return associate_operators(parts[0], list(zip(operators, parts[2::2], strict=True)))

    def or_operator(self, parts: Parts) -> OperatorToken:
        left = None if type(parts[0]) is Token else parts[0]
        right = None if type(parts[-1]) is Token else parts[-1]
        return OperatorToken("||", parts[1 if left else 0].start_pos, left, right)

    def weight(self, parts: Parts) -> Any:
        return parts[1]

    def apply(self, parts: Parts) -> ast.Apply:
        return ast.Apply(parts[0].start, parts[-1].end, parts[0], parts[1:])

    def unary(self, parts: Parts) -> ast.Unary:
        return ast.Unary(*_get_range(parts), parts[0].value, parts[1])

    def if_(self, parts: Parts) -> ast.If:
        return ast.If(*_get_range(parts), *parts[1::2])

    def case(self, parts: Parts) -> ast.Case:
        scrutinee, *branches = _drop_tokens(parts)
        uses_bars = branches[0].end == branches[0].body.end
        has_end = type(parts[-1]) is Token
        return ast.Case(
            *_get_range(parts), scrutinee, branches, "bars" if uses_bars else "parentheses", has_end
        )

    def branch(self, parts: Parts) -> ast.Branch:
        *head, body = _drop_tokens(parts)
        guard = head.pop() if any(type(part) is Token and part == "if" for part in parts) else None
        *weight, pattern = head
        return ast.Branch(*_get_range(parts), weight[0] if weight else None, pattern, guard, body)

    def branch_weight(self, parts: Parts) -> Any:
        if len(parts) == 3:
            return parts[1]
        return self.number(parts) if parts[0].type == "NUMBER" else self.name(parts)

    def let_pattern(self, parts: Parts) -> ast.Case:
        branch = ast.Branch(*_get_range(parts[1:]), None, parts[1], None, parts[5])
        return ast.Case(*_get_range(parts), parts[3], [branch], "let'", True)

    def let(self, parts: Parts) -> ast.Let | ast.Case:
        if isinstance(parts[1], ast.Name) and parts[1].text != "_":
            return ast.Let(*_get_range(parts), *parts[1::2])
        return self.let_pattern(parts)

    def let_functions(self, parts: Parts) -> ast.LetFunctions:
        return ast.LetFunctions(*_get_range(parts), parts[1:-2], parts[-1])

    def fresh(self, parts: Parts) -> ast.Fresh:
        return ast.Fresh(*_get_range(parts), _make_name(parts[2]), *_drop_tokens(parts))

    def fix(self, parts: Parts) -> ast.Fix:
        *times, body = _drop_tokens(parts)
        return ast.Fix(*_get_range(parts), times[0] if times else None, body)

    def collect(self, parts: Parts) -> ast.Observe:
        return ast.Observe(*_get_range(parts), "collect", parts[2], parts[4])

    def trace(self, parts: Parts) -> ast.Observe:
        return ast.Observe(*_get_range(parts), "trace", _make_name(parts[1]), parts[3])

    def name(self, parts: Parts) -> ast.Name:
        return _make_name(parts[0])

    def constructor(self, parts: Parts) -> ast.Constructor:
        token = parts[0]
        return ast.Constructor(token.start_pos, token.end_pos, token.value)

    def number(self, parts: Parts) -> ast.Number:
        token = parts[0]
        return ast.Number(token.start_pos, token.end_pos, _parse_integer(token))

    def negative_number(self, parts: Parts) -> ast.Number:
        return ast.Number(*_get_range(parts), -_parse_integer(parts[1]))

    def character(self, parts: Parts) -> ast.Character:
        return ast.Character(*_get_range(parts), decode_literal(parts[0].value, parts[0].start_pos))

    def string(self, parts: Parts) -> ast.String:
        return ast.String(*_get_range(parts), decode_literal(parts[0].value, parts[0].start_pos))

    def unknown(self, parts: Parts) -> ast.Unknown:
        return ast.Unknown(*_get_range(parts), parts[0][1:])

    def tuple_(self, parts: Parts) -> ast.Group | ast.Tuple:
        if len(parts) == 3:
            return ast.Group(*_get_range(parts), parts[1], None)
        return ast.Tuple(*_get_range(parts), parts[1:-1:2])

    def annotated(self, parts: Parts) -> ast.Group:
        return ast.Group(*_get_range(parts), parts[1], parts[3])

    def list_(self, parts: Parts) -> ast.List:
        return ast.List(*_get_range(parts), parts[1:-1:2])

    def lambda_(self, parts: Parts) -> ast.Lambda:
        return ast.Lambda(*_get_range(parts), parts[2:-3], parts[-2])
