"""Candidate edits that change a query's probabilities: moving a draw, drawing first, and `uniform`."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from luck_ls.inference.blame import quote_source
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.ir import terms
from luck_ls.ir.lowering import lower_query
from luck_ls.ir.traversal import list_terms, walk_terms
from luck_ls.lint.sampling_profiler import SamplingProfiler
from luck_ls.syntax import ast
from luck_ls.syntax.diagnostics import Edit, LuckError, QuickFix
from luck_ls.syntax.source import Span
from luck_ls.typecheck.checker import CheckedModule, check_edited
from luck_ls.util.deadline import Deadline

_MAX_CANDIDATES = 12
"""Of each kind."""


class Candidate(NamedTuple):
    fix: QuickFix
    span: Span
    """The code that the fix is about."""
    checked: CheckedModule
    query: CompiledQuery
    """The query in the edited module `checked`."""

    def describe_fix(self, effect: str) -> QuickFix:
        return replace(self.fix, title=f"{self.fix.title} ({effect})")


class _Location(NamedTuple):
    """A syntax node, with its ancestors from the declaration down to itself."""

    span: Span
    ancestors: list[ast.Node]

    def get_span(self, node: ast.Node) -> Span:
        offset = self.span.start - self.ancestors[-1].start
        return Span(self.span.source, offset + node.start, offset + node.end)


class EditGenerator:
    """Each method yields the edits of one kind that type-check. Only the main file is edited."""

    def __init__(self, checked: CheckedModule, query: CompiledQuery, deadline: Deadline) -> None:
        self._checked = checked
        self._query = query
        self._deadline = deadline

    def iterate_draw_moves(self) -> Iterator[Candidate]:
        """Each draw moves by increasing distances, and is then removed."""
        program = self._query.program
        draws = {program.spans[term.site] for term in list_terms(program) if type(term) is terms.Draw}
        return self._apply_fixes(fix for location in self._walk_file() for fix in _move_draw(location, draws))

    def iterate_early_draws(
        self, choices: Collection[Span], profiler: SamplingProfiler
    ) -> Iterator[Candidate]:
        """Draws the variables of `choices` before them, unless that exposes an integer to the range."""
        locations = (location for location in self._walk_file() if location.span in choices)
        for candidate in self._apply_fixes(fix for each in locations for fix in self._draw_first(each)):
            edited = SamplingProfiler(candidate.query, self._deadline)
            if edited.values and (profiler.unbounded_draws or not edited.unbounded_draws):
                yield candidate

    def iterate_uniform_edits(self, cause: Span | None = None) -> Iterator[Candidate]:
        """Wraps the body of the function that contains `cause`, and then of those that the query calls."""
        program = self._query.program
        if "uniform" in self._checked.definitions.globals:
            return
        calls = (term for term in walk_terms(program.entry.body) if type(term) is terms.Call)
        spans = [cause, *(program.spans[program.functions[call.function].body.site] for call in calls)]
        functions = {
            location.get_span(node.body): node.name.text
            for span in filter(None, spans)
            for location in self._walk_file(is_shallow=True)
            if type(node := location.ancestors[-1]) is ast.Function and _contains(location.span, span)
        }
        yield from self._apply_fixes(
            (body, QuickFix(f"Wrap the body of `{name}` in `uniform`", _surround(body, "uniform (", ")")))
            for body, name in functions.items()
        )

    def _draw_first(self, choice: _Location) -> Iterator[tuple[Span, QuickFix]]:
        node = choice.ancestors[-1]
        condition = (
            node.condition if type(node) is ast.If else node.scrutinee if type(node) is ast.Case else node
        )
        names = [name for name in _list_names(condition) if self._checked.find_definition(name) is None]
        conjuncts = list(_iterate_earlier_conjuncts(choice.ancestors))
        for group in [[name] for name in names] + [names] * (len(names) > 1):
            draws = " ".join(f"!{name}" for name in group)
            # The last conjunct that mentions the variables is likely to complete their bounds.
            if conjunct := next((each for each in conjuncts if {*group} & {*_list_names(each)}), None):
                span = choice.get_span(conjunct)
                title = f"Draw first, with `{draws}` after `{quote_source(span)}`"
                yield choice.span, QuickFix(title, _surround(span, "", f" {draws}"))
            elif type(function := choice.ancestors[0]) is ast.Function and len(group) == 1:
                title = f"Draw first, with `{draws}` at the start of `{function.name.text}`"
                prefix = f"let' _ = {group[0]} {draws} in "
                yield choice.span, QuickFix(title, _surround(choice.get_span(function.body), prefix, ""))

    def _walk_file(self, *, is_shallow: bool = False) -> Iterator[_Location]:
        for offset, parsed in self._checked.files[-1].declarations:
            ancestors: list[ast.Node] = []
            for node, depth in ast.walk_tree(parsed.declaration):
                ancestors[depth:] = [node]
                yield _Location(Span(self._checked.source, offset + node.start, offset + node.end), ancestors)
                if is_shallow:
                    break

    def _apply_fixes(self, fixes: Iterable[tuple[Span, QuickFix]]) -> Iterator[Candidate]:
        applied: set[tuple[Edit, ...]] = set()
        for span, fix in fixes:
            if len(applied) >= _MAX_CANDIDATES:
                return
            self._deadline.check()
            if fix.edits not in applied:
                applied.add(fix.edits)
                with suppress(LuckError):
                    edited = check_edited(self._checked, fix.edits)
                    program = lower_query(edited, self._query.text)[1]
                    yield Candidate(fix, span, edited, replace(self._query, program=program))


def _move_draw(location: _Location, draws: Collection[Span]) -> Iterator[tuple[Span, QuickFix]]:
    *_, node = ancestors = location.ancestors
    if type(node) is not ast.Draw or (
        type(ancestors[-2]) is ast.Binary and not _is_conjunction(ancestors[-2])
    ):
        return
    draw = location.span._replace(start=location.span.start + node.operator_offset - node.start)
    if draw in draws:
        removal = _remove_draw(draw, location.get_span(node.body), type(node.body) is ast.Or)
        for conjunct in map(location.get_span, _iterate_later_conjuncts(ancestors)):
            title = f"Move `{draw.text}` after `{quote_source(conjunct)}`"
            yield draw, QuickFix(title, (*removal, *_surround(conjunct, "", f" {draw.text}")))
        yield draw, QuickFix(f"Remove `{draw.text}`, to draw when the value is needed", removal)


def _remove_draw(draw: Span, body: Span, needs_parentheses: bool) -> tuple[Edit, ...]:
    """Without the draw, an `&&` that follows would bind more tightly than a `||` before it."""
    start = body.end if draw.source.text[body.end : draw.start].isspace() else draw.start
    removal = Edit(draw._replace(start=start), ")" * needs_parentheses)
    return *_surround(body, "(" * needs_parentheses, ""), removal


def _surround(span: Span, prefix: str, suffix: str) -> tuple[Edit, ...]:
    edits = Edit(span._replace(end=span.start), prefix), Edit(span._replace(start=span.end), suffix)
    return tuple(edit for edit, text in zip(edits, (prefix, suffix), strict=True) if text)


def _contains(outer: Span, inner: Span) -> bool:
    return outer.source == inner.source and outer.start <= inner.start <= inner.end <= outer.end


def _list_names(node: ast.Node) -> list[str]:
    return list(dict.fromkeys(each.text for each, _ in ast.walk_tree(node) if type(each) is ast.Name))


def _is_conjunction(node: ast.Node) -> bool:
    return type(node) is ast.Binary and node.operator == "&&"


def _iterate_later_conjuncts(ancestors: list[ast.Node]) -> Iterator[ast.Node]:
    for child, parent in zip(ancestors[::-1], ancestors[-2::-1], strict=False):
        if type(parent) is ast.Binary and _is_conjunction(parent):
            if child is parent.left:
                yield parent.right
        elif type(parent) not in (ast.Group, ast.Draw):
            return


def _iterate_earlier_conjuncts(ancestors: list[ast.Node]) -> Iterator[ast.Node]:
    """Nearest first, in every conjunction that encloses the node."""
    for child, parent in zip(ancestors[::-1], ancestors[-2::-1], strict=False):
        if type(parent) is ast.Binary and _is_conjunction(parent) and child is parent.right:
            left = parent.left
            while type(left) is ast.Binary and _is_conjunction(left):
                yield left.right
                left = left.left
            yield left
