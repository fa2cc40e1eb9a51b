"""Collects the diagnostics of one declaration."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

from luck_ls.syntax import ast
from luck_ls.syntax.diagnostics import Diagnostic, Edit, QuickFix
from luck_ls.syntax.fragments import Fragment
from luck_ls.syntax.limits import MAX_TYPE_SIZE
from luck_ls.syntax.source import Span
from luck_ls.syntax.syntax_errors import RANGE_HINT
from luck_ls.typecheck.environment import TypeEnvironment
from luck_ls.typecheck.type_printer import show_constraint, show_type
from luck_ls.typecheck.types import ClassConstraint, Type
from luck_ls.util.text import quote_code

_HINTS = {
    "name": "Define it with `fun`, or bind it as a parameter or in a pattern.",
    "constructor": "Declare it in a `data` declaration. A variable starts with a lower-case letter.",
    "type": "Declare it with `data` or `record`.",
    "class": "Declare it with `class`.",
    "member": "Add it to the class, or remove it here.",
}
UNKNOWN_CODES = {f"unknown-{namespace}" for namespace in _HINTS}
MAX_SUGGESTIONS = 30
"""Each suggestion searches all names, so only this many unknown names per check get one."""
_MAX_CANDIDATES = 200
_MAX_MISSPELLING_LENGTH = 60


class DiagnosticReporter:
    def __init__(
        self, fragment: Fragment, environment: TypeEnvironment, suggestions: int = MAX_SUGGESTIONS
    ) -> None:
        self.max_suggestions = suggestions
        self.fragment = fragment
        self.environment = environment
        self.diagnostics: list[Diagnostic] = []
        self.dependency_errors: list[Diagnostic] = []
        """Errors in other declarations that prevent this one from running."""
        self.type_names: list[tuple[str, ast.TypeName | ast.Name]] = []
        """Each `type`, `type variable` and `class` that the declaration names."""
        self.unknown_names: set[tuple[str, str]] = set()

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.severity == "error"] + self.dependency_errors

    def report_error(
        self,
        code: str,
        node: ast.Node,
        message: str,
        hint: str,
        related: Iterable[tuple[Span, str]] = (),
        fixes: tuple[QuickFix, ...] = (),
    ) -> None:
        span = self.fragment.get_span(node)
        self.diagnostics.append(Diagnostic(code, span, message, hint, "error", tuple(related), fixes))

    def make_replacement_fix(self, title: str, node: ast.Node, text: str) -> tuple[QuickFix]:
        return (QuickFix(title, (Edit(self.fragment.get_span(node), text),)),)

    def report_unknown_name(
        self, namespace: str, node: ast.Node, name: str, candidates: Iterable[str], *, is_query: bool = False
    ) -> None:
        """Reports an unknown name, once per declaration. `candidates` are searched for a suggestion."""
        if (namespace, name) in self.unknown_names:
            return
        self.unknown_names.add((namespace, name))
        if error := self.environment.declaration_errors.get((namespace, name)):
            self.dependency_errors.append(error)
            return
        suggestion = (
            _find_closest_name(name, candidates) if len(self.unknown_names) <= self.max_suggestions else None
        )
        hint = RANGE_HINT if ".." in name else _HINTS[namespace]
        if ".." in name:
            suggestion = None
        suggestions = [suggestion] if suggestion else []
        if is_query and "." not in name:
            suggestions.append(f"?{name}")
        if suggestions:
            hint = f"Did you mean {' or '.join(f'`{each}`' for each in suggestions)}?"
        fixes = (self.make_replacement_fix(f"Change to `{each}`", node, each)[0] for each in suggestions)
        self.report_error(
            f"unknown-{namespace}", node, f"Unknown {namespace} {quote_code(name)}.", hint, fixes=tuple(fixes)
        )

    def report_duplicate(self, kind: str, name: ast.Name, first: Span | None) -> None:
        self.diagnostics.append(make_duplicate_error(kind, self.fragment.get_span(name), first))

    def report_type_too_large(self, node: ast.Node) -> None:
        self.diagnostics.append(make_type_too_large_error(self.fragment.get_span(node)))


def make_duplicate_error(kind: str, span: Span, first: Span | None) -> Diagnostic:
    return Diagnostic(
        "duplicate-declaration",
        span,
        f"The {kind} {quote_code(span.text)} is declared twice.",
        "Rename or remove one of them."
        + (" A function has one equation: use `case` to match on its arguments." * (kind == "function")),
        related=((first, "The first one is here."),) if first else (),
    )


def make_type_too_large_error(span: Span) -> Diagnostic:
    message = f"A type here has more than the limit of {MAX_TYPE_SIZE:,} parts."
    return Diagnostic("type-too-large", span, message, "Name a part of it with `data`.")


def make_function_unknown_error(span: Span, type_: Type) -> Diagnostic:
    message = (
        f"An unknown cannot be or hold a function, and this one has type {quote_code(show_type(type_))}."
    )
    return Diagnostic("function-unknown", span, message, "Pass the function as an ordinary argument.")


def make_missing_instance_error(span: Span, constraint: ClassConstraint) -> Diagnostic:
    constraint_text = show_constraint(constraint)
    message = f"{quote_code(span.text)} needs an instance {quote_code(constraint_text)}, and there is none."
    return Diagnostic(
        "missing-instance", span, message, f"Declare {quote_code(f'instance {constraint_text} where …')}."
    )


def make_orphan_signature_warning(span: Span, functions: Iterable[str]) -> Diagnostic:
    suggestion = _find_closest_name(span.text, functions)
    return Diagnostic(
        "signature-without-function",
        span,
        f"There is a signature for {quote_code(span.text)}, but no function.",
        f"Did you mean `{suggestion}`?" if suggestion else "Define it with `fun`, or remove the signature.",
        "warning",
        fixes=(QuickFix(f"Change to `{suggestion}`", (Edit(span, suggestion),)),) if suggestion else (),
    )


def _find_closest_name(name: str, candidates: Iterable[str]) -> str | None:
    if len(name) > _MAX_MISSPELLING_LENGTH:
        return None
    letters = set(name.lower())
    similar = (
        each for each in candidates if len(letters.symmetric_difference(each.lower())) <= 3 and each != name
    )
    by_lower_case = {each.lower(): each for each in islice(similar, _MAX_CANDIDATES)}
    matches = get_close_matches(name.lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None
