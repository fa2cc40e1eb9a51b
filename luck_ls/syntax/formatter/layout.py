"""Layout rules: where each construct may break, and how far its lines are indented."""

from collections.abc import Iterable, Sequence

from luck_ls.syntax import ast
from luck_ls.syntax.formatter.gaps import BreakGroup, Gap
from luck_ls.syntax.tokens import Token

_INDENT_WIDTH = 2
_CHAIN_OPERATORS = {"-": "+", "/": "*"}
_ATOMS = (ast.Number, ast.Character, ast.String, ast.Name, ast.Constructor, ast.Unary)


class GapGrouper:
    """Assigns gaps to groups. A group that has a line break in the source stays broken."""

    def __init__(self, tokens: list[Token], gaps: list[Gap]) -> None:
        self._gaps = gaps
        self._index_by_start = {token.start: index for index, token in enumerate(tokens)}
        self._index_by_end = {token.end: index for index, token in enumerate(tokens)}
        self._offset = 0
        self._laid_out: set[ast.Node] = set()
        """Nodes already handled with their parent, such as the inner nodes of an operator chain."""

    def lay_out_declaration(self, offset: int, root: ast.Declaration) -> None:
        self._offset = offset
        first = self._get_first_index(root)
        self._gaps[first].group = BreakGroup(first, first, anchor=-1, broken=True)
        for node, _ in ast.walk_tree(root):
            if type(node) is not ast.Name and node not in self._laid_out:
                self._lay_out_node(node)

    def _lay_out_node(self, node: ast.Node) -> None:
        first, last = self._get_first_index(node), self._get_last_index(node)
        match node:
            case ast.Apply():
                self._fill_lines(first, node.arguments, _INDENT_WIDTH)
            case ast.Binary() | ast.Or():
                self._lay_out_chain(node)
            case ast.Case(syntax_form="let'"):
                self._laid_out.add(node.branches[0])
                self._lay_out_binding(node, node.scrutinee, node.branches[0].body)
            case ast.Case():
                gaps = [*map(self._get_first_index, node.branches), *([last] if node.has_end else [])]
                self._add_breaks(BreakGroup(first, last, first), gaps, 0)
            case ast.Branch():
                self._lay_out_body(node, node.body, 2 * _INDENT_WIDTH)
            case ast.If():
                self._lay_out_conditional(node)
            case ast.Function() | ast.Lambda():
                self._fill_lines(first, node.parameters, 2 * _INDENT_WIDTH)
                self._lay_out_body(node, node.body, _INDENT_WIDTH)
            case ast.Let():
                self._lay_out_binding(node, node.value, node.body)
            case ast.LetFunctions():
                head = BreakGroup(first, self._get_first_index(node.body) - 1, first)
                self._add_breaks(head, map(self._get_first_index, node.declarations[1:]), len("let "))
                self._add_breaks(head, [head.last], 0)
                self._lay_out_body(node, node.body, 0)
            case ast.Fresh():
                self._pad_brackets(first + 1, self._get_last_index(node.depth) + 1)
                self._lay_out_body(node, node.body, 0)
            case ast.Observe(kind="collect"):
                self._pad_brackets(first + 1, self._get_last_index(node.label) + 1)
                self._lay_out_body(node, node.body, 0)
            case ast.Fix():
                self._pad_brackets(first + 1, last)
            case ast.Unary():
                # `--` would start a comment, and `++` is one token.
                if node.operator != "not" and not isinstance(node.operand, ast.Unary):
                    self._gaps[first + 1].space = ""
            case ast.Number() if first != last:
                self._gaps[last].space = ""
            case ast.List() if all(isinstance(item, _ATOMS) for item in node.items):
                self._fill_lines(first, node.items[1:], 1)
            case ast.List() | ast.Tuple() if node.items:
                self._lay_out_brackets(BreakGroup(first, last, first), node.items)
            case ast.Signature():
                self._lay_out_arrows(first, node.type)
            case ast.Data():
                self._break_at_separators(BreakGroup(first, last, first), node.variants, _INDENT_WIDTH)
            case ast.Record():
                brace = self._get_first_index(node.fields[0]) - 1
                self._pad_brackets(brace, last)
                self._add_breaks(BreakGroup(first, last, first), [brace], _INDENT_WIDTH)
                self._lay_out_brackets(BreakGroup(brace, last, brace), node.fields)
            case ast.Class() | ast.Instance():
                self._add_breaks(
                    BreakGroup(first, last, first), map(self._get_first_index, node.members), _INDENT_WIDTH
                )

    def _lay_out_body(self, node: ast.Node, body: ast.Node, indent: int) -> None:
        first = self._get_first_index(node)
        self._add_breaks(
            BreakGroup(first, self._get_last_index(node), first), [self._get_first_index(body)], indent
        )

    def _lay_out_binding(self, node: ast.Node, value: ast.Node, body: ast.Node) -> None:
        first = self._get_first_index(node)
        head = BreakGroup(first, self._get_last_index(value), first)
        self._add_breaks(head, [self._get_first_index(value)], _INDENT_WIDTH)
        if not self._gaps[self._get_first_index(value)].was_broken:
            self._move_break(head.last + 1, head.last + 2)
        self._add_breaks(head, [head.last + 1], 0)
        self._lay_out_body(node, body, 0)

    def _lay_out_conditional(self, node: ast.If) -> None:
        anchor = start = self._get_first_index(node)
        outer_group = BreakGroup(anchor, self._get_last_index(node), anchor)
        rest: ast.Expression = node
        while isinstance(rest, ast.If):
            self._laid_out.add(rest)
            then, otherwise = self._get_first_index(rest.then), self._get_first_index(rest.otherwise)
            self._move_break(then - 1, then)
            self._add_breaks(BreakGroup(start, otherwise - 2, anchor), [then], _INDENT_WIDTH)
            start, rest = otherwise - 1, rest.otherwise
            self._add_breaks(outer_group, [start], 0)
        self._add_breaks(BreakGroup(start, outer_group.last, anchor), [start + 1], _INDENT_WIDTH)

    def _lay_out_chain(self, node: ast.Binary | ast.Or) -> None:
        operator, first = _get_chain_operator(node), self._get_first_index(node)
        group = BreakGroup(first, self._get_last_index(node), first)
        current: ast.Expression = node
        while isinstance(current, ast.Binary | ast.Or) and _get_chain_operator(current) == operator:
            self._laid_out.add(current)
            start = self._get_last_index(current.left) + 1
            self._move_break(self._get_first_index(current.right), start)
            self._add_breaks(group, [start], 0 if operator in ("&&", "||", ":", "++") else _INDENT_WIDTH)
            current = current.right if operator in (":", "++") else current.left

    def _lay_out_arrows(self, anchor: int, type_: ast.Type) -> None:
        while isinstance(type_, ast.TypeOperator) and type_.operator == "->":
            arrow, type_ = self._get_last_index(type_.left) + 1, type_.right
            item = type_.left if isinstance(type_, ast.TypeOperator) else type_
            self._move_break(arrow + 1, arrow)
            self._add_breaks(
                BreakGroup(arrow - 1, self._get_last_index(item), anchor), [arrow], _INDENT_WIDTH
            )

    def _lay_out_brackets(self, group: BreakGroup, items: Sequence[ast.Node]) -> None:
        """If the group breaks, each line starts with a bracket or a separator."""
        self._break_at_separators(group, items[1:], 0)
        self._add_breaks(group, [group.last], 0)
        self._gaps[group.first + 1].padded_by = group

    def _break_at_separators(self, group: BreakGroup, items: Sequence[ast.Node], indent: int) -> None:
        """Allows a break before the separator that precedes each item."""
        for start in map(self._get_first_index, items):
            self._move_break(start, start - 1)
            self._add_breaks(group, [start - 1], indent)

    def _fill_lines(self, anchor: int, items: Sequence[ast.Node], indent: int) -> None:
        """Breaks before an item only if it does not fit on the current line."""
        for item in items:
            start = self._get_first_index(item)
            self._add_breaks(BreakGroup(start - 1, self._get_last_index(item), anchor), [start], indent)

    def _add_breaks(self, group: BreakGroup, gaps: Iterable[int], indent: int) -> None:
        for index in gaps:
            self._gaps[index].group, self._gaps[index].indent = group, indent

    def _move_break(self, origin: int, target: int) -> None:
        """Moves a line break and its comments across a separator, from gap `origin` to gap `target`."""
        old, new = self._gaps[origin], self._gaps[target]
        between = self._gaps[min(origin, target) + 1 : max(origin, target)]
        if old.was_broken and not new.breaks and not any(gap.comments for gap in (new, *between)):
            new.comments, new.breaks = old.comments, old.breaks
            old.comments, old.breaks = (), 0

    def _pad_brackets(self, opening: int, closing: int) -> None:
        self._gaps[opening + 1].space = self._gaps[closing].space = " "

    def _get_first_index(self, node: ast.Node) -> int:
        return self._index_by_start[self._offset + node.start]

    def _get_last_index(self, node: ast.Node) -> int:
        return self._index_by_end[self._offset + node.end]


def _get_chain_operator(node: ast.Binary | ast.Or) -> str:
    return "||" if isinstance(node, ast.Or) else _CHAIN_OPERATORS.get(node.operator, node.operator)
