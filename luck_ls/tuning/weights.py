"""The weights of a file that tuning can change, and the edits that change them.

Each is a positive integer *factor*: a literal, the 1 of a branch without a weight, or the number that
scales an expression. So an option is offered after tuning if and only if it was before.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from luck_ls.ir import terms
from luck_ls.ir.traversal import walk_terms
from luck_ls.syntax import ast
from luck_ls.syntax.diagnostics import Edit
from luck_ls.syntax.source import Span
from luck_ls.typecheck.checker import CheckedModule

_NEEDS_NO_PARENTHESES = ast.Name | ast.Group | ast.Apply


class Weight(NamedTuple):
    owner: Span
    """The pattern of a branch, or a side of `||`."""
    position: int
    """The index among the weights of its choice."""
    factor: int
    scales: str
    """The expression that the factor scales, if any."""
    insertions: tuple[tuple[Span, str], ...]
    """The spans to replace and their templates, with `{}` for the factor."""

    def create_edits(self, factor: int) -> list[Edit]:
        changed = self.insertions if factor != self.factor else ()
        return [Edit(span, text.replace("{}", str(factor))) for span, text in changed]

    def format_factor(self, factor: int) -> str:
        if not self.scales:
            return str(factor)
        return self.scales if factor == self.factor == 1 else f"{factor} * {self.scales}"


class WeightedChoice(NamedTuple):
    """A `case` or a `||`."""

    sites: Sequence[terms.Site]
    """One site for each instantiation of its function."""
    weights: Sequence[Weight]
    """Excludes weights whose factor is 0."""


def find_weighted_choices(checked: CheckedModule, program: terms.Program) -> list[WeightedChoice]:
    """The choices of `program` that are in the main file, in source order."""
    sites: dict[tuple[int, int], list[terms.Site]] = {}
    for function in program.functions.values():
        for term in walk_terms(function.body):
            span = program.spans[term.site]
            if isinstance(term, terms.Case | terms.Or) and span.source.name == checked.source.name:
                sites.setdefault((span.start, span.end), []).append(term.site)
    choices = []
    for offset, parsed in checked.files[-1].declarations:
        reader = _WeightReader(checked, parsed.fragment.text, offset)
        for node, _ in ast.walk_tree(parsed.declaration):
            node_sites = sites.get((offset + node.start, offset + node.end))
            if node_sites and isinstance(node, ast.Case | ast.Or):
                weights = [weight for weight in reader.read_weights(node) if weight.factor > 0]
                if len(weights) > 1:
                    choices.append(WeightedChoice(node_sites, weights))
    return choices


def group_factor_indices(choices: Sequence[WeightedChoice]) -> list[list[int]]:
    """For each choice, the indexes of its weights among those of all `choices`."""
    indexes = count()
    return [[next(indexes) for _ in choice.weights] for choice in choices]


class _WeightReader:
    def __init__(self, checked: CheckedModule, code: str, offset: int) -> None:
        self._source = checked.source
        self._code = code
        """The text of one declaration, with comments replaced by spaces."""
        self._offset = offset

    def read_weights(self, node: ast.Case | ast.Or) -> Iterator[Weight]:
        if isinstance(node, ast.Case):
            for position, branch in enumerate(node.branches):
                weight = branch.weight
                bare = weight is not None and "%" not in self._code[branch.start : weight.start]
                default_insertion = branch.pattern.start, "{} % "
                yield self._read_weight(
                    branch.pattern, position, weight, default_insertion, "% " if bare else ""
                )
            return
        operator_offset = self._code.index("||", (node.left_weight or node.left).end)
        yield self._read_weight(node.left, 0, node.left_weight, (operator_offset, "{{}} "))
        yield self._read_weight(node.right, 1, node.right_weight, (operator_offset + len("||"), " {{}}"))

    def _read_weight(
        self,
        owner: ast.Node,
        position: int,
        written: ast.Expression | None,
        default_insertion: tuple[int, str],
        prefix: str = "",
    ) -> Weight:
        def create_weight(factor: int, scales: str, *insertions: tuple[int, int, str]) -> Weight:
            replacements = tuple((self._create_span(start, end), text) for start, end, text in insertions)
            return Weight(self._create_span(owner.start, owner.end), position, factor, scales, replacements)

        if written is None:
            return create_weight(1, "", (default_insertion[0], *default_insertion))
        if isinstance(literal := ast.strip_parentheses(written), ast.Number):
            return create_weight(literal.value, "", (literal.start, literal.end, "{}"))
        if (number := _find_leading_factor(written)) is not None:
            rest = self._code[number.end : written.end].partition("*")[2]
            return create_weight(number.value, " ".join(rest.split()), (number.start, number.end, "{}"))
        start, end = written.start, written.end
        text = " ".join(self._code[start:end].split())
        if isinstance(written, _NEEDS_NO_PARENTHESES):
            return create_weight(1, text, (start, start, prefix + "{} * "))
        return create_weight(1, f"({text})", (start, start, "{} * ("), (end, end, ")"))

    def _create_span(self, start: int, end: int) -> Span:
        return Span(self._source, self._offset + start, self._offset + end)


def _find_leading_factor(expression: ast.Expression) -> ast.Number | None:
    """The 3 of `3 * a * b`."""
    while isinstance(expression, ast.Binary) and expression.operator == "*":
        expression = expression.left
    return expression if isinstance(expression, ast.Number) else None


def create_weight_edits(weights: Iterable[Weight], factors: Iterable[int]) -> list[Edit]:
    edits = [
        edit for weight, factor in zip(weights, factors, strict=True) for edit in weight.create_edits(factor)
    ]
    return sorted(edits, key=lambda edit: edit.span.start)
