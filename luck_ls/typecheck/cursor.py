"""The syntactic and type context at a cursor offset, for completion and signature help.

The identifier at the cursor is replaced by a hole, and only the enclosing declaration or query is checked
again. If it does not parse, the text after the cursor is dropped and open constructs are closed.
"""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

from luck_ls.syntax import ast
from luck_ls.syntax.fragments import Fragment, FragmentOffsets
from luck_ls.syntax.limits import allow_deep_recursion
from luck_ls.syntax.repair import parse_with_repair
from luck_ls.syntax.tokens import tokenise_code
from luck_ls.typecheck.comments import find_query_start
from luck_ls.typecheck.functions import FunctionChecker
from luck_ls.typecheck.module import CheckedModule
from luck_ls.typecheck.queries import ExpressionChecker
from luck_ls.typecheck.symbols import Symbol, SymbolTable
from luck_ls.typecheck.typed import TypedBody
from luck_ls.typecheck.types import (
    INVALID,
    MismatchError,
    Type,
    TypeTooLargeError,
    TypeVariable,
    collect_variables,
    resolve_links,
    split_function,
    substitute,
    unify,
)

_HOLE = "hole'"
_IDENTIFIER = re.compile(r"[\w'.]*", re.ASCII)


class EnclosingCall(NamedTuple):
    callee: Symbol
    argument_index: int
    """The zero-based index of the argument that contains the cursor."""


class CursorContext(NamedTuple):
    syntax_kind: Literal["declaration", "expression", "pattern", "type", "comment", "other"]
    """`declaration` at the start of a line; `comment` also inside a literal; `other` where a
    keyword, operator or new name is expected."""
    locals: tuple[Symbol, ...] = ()
    """The locals in scope, innermost first. `Symbols.values` and `Symbols.types` list the globals."""
    expected: Type | None = None
    """The expected type of the expression or pattern, if known."""
    call: EnclosingCall | None = None
    """The innermost call whose arguments contain the cursor."""

    def matches_expected_type(self, symbol: Symbol) -> bool:
        """Whether the symbol, given any number of arguments, can have the expected type."""
        if self.expected is None or symbol.scheme is None:
            return False
        try:
            with allow_deep_recursion():
                expected, type_ = _freshen_variables(self.expected), _freshen_variables(symbol.scheme.type)
                for _ in split_function(type_)[0][len(split_function(expected)[0]) :]:
                    type_ = type_.arguments[1] if not isinstance(type_, TypeVariable) else type_
                unify(type_, expected)
        except MismatchError, TypeTooLargeError:
            return False
        return True


def _freshen_variables(type_: Type) -> Type:
    return substitute(type_, {each: TypeVariable(1) for each in collect_variables(type_)})


@allow_deep_recursion()
def get_cursor_context(module: CheckedModule, offset: int) -> CursorContext:
    """The context at `offset` in `module.source`, which may be inside a `-- >>>` query."""
    source, file = module.source, module.files[-1]
    comment = next(
        (
            (comment_start, comment_end)
            for comment_start, comment_end in file.comments
            if comment_start < offset < comment_end + (source.text[comment_start] == "-")
        ),
        None,
    )
    if comment:
        start = find_query_start(source.text, comment[0])
        if start is None or offset < start:
            return CursorContext("comment")
        text = source.text[start : comment[1]]
    else:
        preceding = [(start, parsed) for start, parsed in file.declarations if start < offset]
        line = source.text[offset - source.get_position(offset)[1] : offset]
        if not preceding or (line == _match_identifier(line) and (line or not preceding[-1][1].error)):
            return CursorContext("declaration")
        start, text = preceding[-1][0], preceding[-1][1].fragment.text
    text, relative_offset = text.ljust(offset - start), offset - start
    if any(
        token.start < relative_offset
        and (token.text == '"' or (token.kind == "string" and relative_offset < token.end))
        for token in tokenise_code(text)
    ):
        return CursorContext("comment")
    word_start = relative_offset - len(_match_identifier(text[:relative_offset][::-1]))
    repair = parse_with_repair(
        text[:word_start],
        _HOLE,
        text[relative_offset + len(_match_identifier(text[relative_offset:])) :],
        query=comment is not None,
    )
    if repair is None:
        return CursorContext("other")
    fragment, root = repair
    placements = FragmentOffsets({**module.fragment_offsets, fragment: (source, start)})
    path = _find_node_path(root, word_start)
    if isinstance(path[-1], ast.TypeName):
        return CursorContext("type")
    typed = _check_fragment(module, fragment, path)
    return _build_cursor(SymbolTable(module, placements), typed, path) if typed else CursorContext("other")


def _match_identifier(text: str) -> str:
    match = _IDENTIFIER.match(text)
    return match[0] if match else ""


def _find_node_path(root: ast.Node, offset: int) -> list[ast.Node]:
    path = [root]
    while child := [each for each in ast.get_children(path[-1]) if each.start <= offset < each.end]:
        path.append(child[0])
    return path


def _check_fragment(module: CheckedModule, fragment: Fragment, path: list[ast.Node]) -> TypedBody | None:
    root, definitions = path[0], module.definitions
    if isinstance(root, ast.Expression):
        return (
            ExpressionChecker(module.environment, definitions, module.prelude, fragment, root)
            .check_query()
            .typed
        )
    function = next((node for node in path if isinstance(node, ast.Function)), None)
    if function is None:
        return None
    return FunctionChecker(module.environment, definitions).check_single_function(fragment, function)


def _build_cursor(symbols: SymbolTable, typed: TypedBody, path: list[ast.Node]) -> CursorContext:
    hole, fragment = path[-1], typed.reporter.fragment
    if not isinstance(hole, ast.Name):
        return CursorContext("other")
    if hole in typed.locals and any(
        isinstance(node, ast.Branch) and hole.end <= node.pattern.end for node in path
    ):
        return CursorContext("pattern", expected=_get_known_type(typed.locals[hole].scheme.type))
    if hole not in typed.holes:
        return CursorContext("other")
    depths = {node: depth for depth, node in enumerate(path)}
    visible = sorted(
        (local for local in typed.locals.values() if local.scope in depths and local.name.text != "_"),
        key=lambda local: depths[local.scope],
    )
    by_name = {local.name.text: local for local in visible}
    locals_ = tuple(symbols.get_local_symbol(local, fragment) for local in reversed(by_name.values()))
    return CursorContext(
        "expression", locals_, _get_known_type(typed.holes[hole]), _find_enclosing_call(symbols, typed, path)
    )


def _get_known_type(type_: Type) -> Type | None:
    type_ = resolve_links(type_)
    return None if type_ is INVALID or (isinstance(type_, TypeVariable) and not type_.name) else type_


def _find_enclosing_call(
    symbols: SymbolTable, typed: TypedBody, path: list[ast.Node]
) -> EnclosingCall | None:
    for child, node in pairwise(reversed(path)):
        if isinstance(node, ast.Apply) and child is not node.function:
            callee, arguments = ast.flatten_application(node)
            index = next(index for index, argument in enumerate(arguments) if argument is child)
            if isinstance(callee, ast.Constructor) and callee in typed.constructors:
                return EnclosingCall(symbols.get_constructor_symbol(typed.constructors[callee]), index)
            if isinstance(callee, ast.Name) and callee in typed.uses:
                target = typed.uses[callee].target
                if not isinstance(target, str):
                    return EnclosingCall(symbols.get_local_symbol(target, typed.reporter.fragment), index)
                is_defined = symbols.module.find_definition(target) is not None
                return EnclosingCall(symbols.get_global_symbol(target), index) if is_defined else None
    return None
