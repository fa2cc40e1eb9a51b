"""Definitions, references and highlights."""

from collections.abc import Iterable, Iterator

from luck_ls.ide.names import get_name_resolver, is_built_in
from luck_ls.ide.project import Project
from luck_ls.syntax.source import Source, Span
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.index import Occurrence
from luck_ls.typecheck.loader import get_canonical_path
from luck_ls.typecheck.symbols import Symbol

_LOCAL_KINDS = ("variable", "local function", "unknown", "type variable")
"""Excludes parameters, since an expectation in an including file can refer to one."""


def find_definitions(checked: CheckedModule, offset: int) -> list[Span]:
    """On the path of an `include`, return the start of the included file."""
    for span, path in checked.includes:
        if span.source == checked.source and span.start <= offset <= span.end:
            return [
                Span(each, 0, 0)
                for each in checked.sources
                if get_canonical_path(each.name) == get_canonical_path(path)
            ]
    occurrence = get_name_resolver(checked).find_occurrence(offset)
    return [occurrence.symbol.definition] if occurrence and occurrence.symbol.definition else []


def find_type_definitions(checked: CheckedModule, offset: int) -> list[Span]:
    names = get_name_resolver(checked)
    if (occurrence := names.find_occurrence(offset)) is None:
        return []
    if occurrence.symbol.scheme is None:
        return find_definitions(checked, offset)
    return names.symbols.find_type_definitions(occurrence.type or occurrence.symbol.scheme.type)


def find_highlights(checked: CheckedModule, offset: int) -> list[Occurrence]:
    occurrence = get_name_resolver(checked).find_occurrence(offset)
    return _deduplicate(_find_uses(checked, checked.source, occurrence.symbol)) if occurrence else []


def find_referencing_modules(project: Project, checked: CheckedModule, symbol: Symbol) -> list[CheckedModule]:
    """Return the modules in which `symbol` is visible. For a prelude symbol, only `checked`."""
    if symbol.definition is None or is_built_in(symbol) or symbol.kind in _LOCAL_KINDS:
        return [checked]
    return list(dict.fromkeys([checked, *project.find_including_modules(symbol.definition.source)]))


def find_references(modules: Iterable[CheckedModule], symbol: Symbol) -> list[Occurrence]:
    """Includes the definition. A record's type and its `Mk` constructor count as one name."""
    return _deduplicate(
        each
        for checked in modules
        for source in checked.sources
        for each in _find_uses(checked, source, symbol)
    )


def _find_uses(checked: CheckedModule, source: Source, symbol: Symbol) -> Iterator[Occurrence]:
    target = symbol.definition
    candidates = get_name_resolver(checked).list_occurrences(source, target.text if target else symbol.name)
    for each in sorted(candidates, key=lambda each: each.span.start):
        definition = each.symbol.definition
        if target is None or definition is None:
            if each.symbol == symbol:
                yield each
        elif definition.start == target.start and _is_same_file(definition.source, target.source):
            yield each


def _is_same_file(first: Source, second: Source) -> bool:
    return first.name == second.name or get_canonical_path(first.name) == get_canonical_path(second.name)


def _deduplicate(occurrences: Iterable[Occurrence]) -> list[Occurrence]:
    """Deduplicate by file identity and offset, since modules can include one file by different paths."""
    file_identities: dict[str, str] = {}
    unique: dict[tuple[str, int], Occurrence] = {}
    for each in occurrences:
        name = each.span.source.name
        file_identities[name] = file_identities.get(name) or get_canonical_path(name)
        unique.setdefault((file_identities[name], each.span.start), each)
    return list(unique.values())
