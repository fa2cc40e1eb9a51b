"""Tracks the locals in scope during checking, and the locals that each closure captures."""

from luck_ls.syntax import ast
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.typecheck.typed import LocalBinding, LocalKind, TypedBody
from luck_ls.typecheck.types import Scheme, Type
from luck_ls.util.text import quote_code


class Scope:
    def __init__(self, typed: TypedBody) -> None:
        self.typed = typed
        self.visible: dict[str, LocalBinding] = {}
        self.shadowed: list[tuple[str, LocalBinding | None]] = []
        self.closures: list[dict[LocalBinding, None]] = []

    def declare_local(self, name: ast.Name, kind: LocalKind, type_: Type, scope: ast.Node) -> LocalBinding:
        local = self.typed.locals[name] = LocalBinding(
            name, kind, Scheme((), (), type_), scope, len(self.closures)
        )
        return local

    def enter(self, locals_: list[LocalBinding]) -> int:
        """Brings `locals_` into scope. Pass the returned mark to `leave` to remove them."""
        mark = len(self.shadowed)
        declared: dict[str, LocalBinding] = {}
        for local in locals_:
            text = local.name.text
            if text == "_":
                continue
            if (first := declared.setdefault(text, local)) is not local:
                reporter = self.typed.reporter
                reporter.report_duplicate(local.kind, local.name, reporter.fragment.get_span(first.name))
                continue
            self.shadowed.append((text, self.visible.get(text)))
            self.visible[text] = local
        return mark

    def leave(self, mark: int) -> None:
        while len(self.shadowed) > mark:
            text, outer = self.shadowed.pop()
            if outer:
                self.visible[text] = outer
            else:
                del self.visible[text]

    def open_closure(self, node: ast.Node) -> None:
        self.closures.append(self.typed.captures.setdefault(node, {}))

    def close_closure(self) -> None:
        self.closures.pop()

    def record_use(self, local: LocalBinding) -> None:
        local.used = True
        depth = len(self.closures)
        while depth > local.depth and local not in self.closures[depth - 1]:
            depth -= 1
            self.closures[depth][local] = None


def report_unused_locals(typed: TypedBody) -> None:
    """Warns about unused locals, unless the declaration has an error, which may be a misspelt use."""
    reporter = typed.reporter
    unused = [local for local in typed.locals.values() if not local.used and local.name.text[0] != "_"]
    for local in unused if unused and not reporter.errors else ():
        text = local.name.text
        warning = Diagnostic(
            "unused-name",
            reporter.fragment.get_span(local.name),
            f"The {local.kind} {quote_code(text)} is never used.",
            f"Remove it, or call it {quote_code('_' + text)} to mark it as unused.",
            "warning",
            fixes=reporter.make_replacement_fix(f"Rename to `_{text}`", local.name, f"_{text}"),
        )
        reporter.diagnostics.append(warning)
