"""Reports errors in included files, which may not be open, at the `include` directive."""

from collections.abc import Iterator
from pathlib import Path

from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.loader import get_canonical_path

_MAX_RELATED = 10


def report_include_errors(checked: CheckedModule) -> Iterator[Diagnostic]:
    errors = [d for d in checked.diagnostics if d.severity == "error" and d.span.source != checked.source]
    for span, path in checked.includes if errors else ():
        if span.source == checked.source:
            files = _find_transitive_includes(checked, path)
            if included_errors := [
                error for error in errors if get_canonical_path(error.span.source.name) in files
            ]:
                errors = [error for error in errors if error not in included_errors]
                first = included_errors[0]
                yield Diagnostic(
                    "error-in-include",
                    span,
                    f"{Path(first.span.source.name).name} has an error: {first.message}",
                    related=tuple((error.span, error.message) for error in included_errors[:_MAX_RELATED]),
                )


def _find_transitive_includes(checked: CheckedModule, path: Path) -> set[str]:
    edges = [
        (get_canonical_path(span.source.name), get_canonical_path(path)) for span, path in checked.includes
    ]
    root_file = get_canonical_path(checked.source.name)
    reached, frontier = set[str](), {get_canonical_path(path)}
    while frontier := frontier - reached - {root_file}:
        reached |= frontier
        frontier = {included for includer, included in edges if includer in frontier}
    return reached
