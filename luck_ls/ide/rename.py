"""Symbol renaming. A rename is rejected if it changes any name's binding or introduces an error."""

from collections.abc import Callable
from pathlib import Path

from luck_ls.ide.edit_validator import EditValidator
from luck_ls.ide.names import NameResolver, get_name_resolver, is_built_in
from luck_ls.ide.navigation import find_references, find_referencing_modules
from luck_ls.ide.project import Project
from luck_ls.syntax.diagnostics import Edit
from luck_ls.syntax.source import Span
from luck_ls.syntax.tokens import tokenise_text
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.index import Occurrence
from luck_ls.typecheck.symbols import Symbol
from luck_ls.typecheck.type_expressions import capitalise_name
from luck_ls.util.text import quote_code

_RECORD_PREFIX = "Mk"


class RenameError(Exception):
    """The rename is rejected. The message gives the user the reason."""


def prepare_rename(checked: CheckedModule, offset: int) -> Span:
    """Return the editable span of the name: without the `?` of an unknown, or the `Mk` of a record."""
    return _get_editable_span(_find_rename_target(checked, offset))


def rename_symbol(project: Project, checked: CheckedModule, offset: int, name: str) -> list[Edit]:
    target = _find_rename_target(checked, offset)
    symbol = target.symbol
    name = name.strip().removeprefix("?" if symbol.kind == "unknown" else "")
    _validate_name(symbol, name)
    modules = find_referencing_modules(project, checked, symbol)
    edits = [
        Edit(_get_editable_span(each), _match_spelling(each, name))
        for each in find_references(modules, symbol)
    ]
    for module in modules:
        if conflict := _find_conflict(EditValidator(module, edits), _get_editable_span(target).text, name):
            raise RenameError(f"Cannot rename {quote_code(symbol.name)} to {quote_code(name)}. {conflict}")
    return edits


def _find_rename_target(checked: CheckedModule, offset: int) -> Occurrence:
    occurrence = get_name_resolver(checked).find_occurrence(offset)
    if occurrence is None:
        raise RenameError("There is nothing to rename here: no known name, or an error hides it.")
    if is_built_in(occurrence.symbol):
        raise RenameError(
            f"{quote_code(occurrence.symbol.name)} is built into Luck, so it cannot be renamed."
        )
    return occurrence


def _is_record_constructor(symbol: Symbol) -> bool:
    return symbol.kind == "constructor" and bool(symbol.definition and symbol.definition.text != symbol.name)


def _get_editable_span(occurrence: Occurrence) -> Span:
    span = occurrence.span
    has_record_prefix = _is_record_constructor(occurrence.symbol) and not occurrence.is_definition
    prefix = _RECORD_PREFIX if has_record_prefix else "?" if span.text[0] == "?" else ""
    return span._replace(start=span.start + len(prefix))


def _is_type_name(symbol: Symbol) -> bool:
    return symbol.kind == "type" or _is_record_constructor(symbol)


def _match_spelling(occurrence: Occurrence, name: str) -> str:
    """A type has two spellings, `Tree a` and `a tree`. Preserve the one that `occurrence` uses."""
    if not _is_type_name(occurrence.symbol):
        return name
    return capitalise_name(name) if occurrence.span.text[0].isupper() else name[0].lower() + name[1:]


def _validate_name(symbol: Symbol, name: str) -> None:
    name_tokens = tokenise_text(name)
    kind = name_tokens[0].kind if name_tokens and name_tokens[0].text == name != "_" else None
    if kind == "keyword":
        raise RenameError(f"{quote_code(name)} is a keyword.")
    if kind not in ("lower", "upper"):
        raise RenameError(
            f"{quote_code(name)} is not a name. Use a letter, then letters, digits, `_` and `'`."
        )
    expected_kind = "upper" if symbol.kind in ("constructor", "class") else "lower"
    if kind != expected_kind and not _is_type_name(symbol):
        raise RenameError(f"The name of this {symbol.kind} must start in {expected_kind} case.")


def _find_conflict(validator: EditValidator, *spellings: str) -> str | None:
    error = validator.find_new_error()
    if error and error.code == "duplicate-declaration":
        return f"That name is taken ({_format_location(error.span)})."
    before = _collect_bindings(get_name_resolver(validator.before), spellings, validator.remap_start)
    after = _collect_bindings(NameResolver(validator.after), spellings, lambda span: span.start)
    if changed := [span for key, span in (after | before).items() if (key in before) != (key in after)]:
        return f"It would change what {quote_code(changed[0].text)} means ({_format_location(changed[0])})."
    return f"It would cause an error ({_format_location(error.span)}): {error.message}" if error else None


def _collect_bindings(
    names: NameResolver, spellings: tuple[str, ...], get_offset: Callable[[Span], int]
) -> dict[tuple[object, ...], Span]:
    """Map each occurrence's (file, offset, definition location) to its span."""
    bindings: dict[tuple[object, ...], Span] = {}
    for source in names.checked.sources:
        for span, symbol, *_ in names.list_occurrences(source, *spellings):
            target = symbol.definition and (symbol.definition.source.name, get_offset(symbol.definition))
            bindings[source.name, get_offset(span), target] = span
    return bindings


def _format_location(span: Span) -> str:
    return f"{Path(span.source.name).name}, line {span.source.get_position(span.start)[0] + 1}"
