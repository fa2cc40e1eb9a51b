"""A symbol as Markdown, for hovers and completions."""

from luck_ls.ide.actions import HoverPart
from luck_ls.ide.markdown import format_code_block, render_markdown, render_message
from luck_ls.ide.names import NameResolver, get_name_resolver
from luck_ls.syntax.source import Source, Span
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.symbols import Symbol
from luck_ls.typecheck.type_printer import show_type

_MAX_LINES = 20


def make_name_hover(checked: CheckedModule, offset: int) -> HoverPart | None:
    names = get_name_resolver(checked)
    if (occurrence := names.find_occurrence(offset)) is None:
        return None
    symbol = occurrence.symbol
    parts = [format_code_block(_format_heading(checked, symbol), "luck")]
    if occurrence.type and symbol.scheme and symbol.scheme.variables:
        instantiated_type = show_type(occurrence.type)
        if instantiated_type != show_type(symbol.scheme.type):
            parts.append(render_markdown(t"Here: {instantiated_type:code}"))
    if text := render_documentation(names, symbol):
        parts.append(text)
    return HoverPart(occurrence.span, "\n\n".join(parts))


def render_documentation(names: NameResolver, symbol: Symbol) -> str:
    """Return the doc comment of `symbol` as Markdown. Only backticks and lists are markup."""
    lines = names.symbols.get_documentation(symbol).split("\n")
    return "\n".join(render_message(line.strip()) for line in lines)


def _format_heading(checked: CheckedModule, symbol: Symbol) -> str:
    if symbol.kind in ("type", "class"):
        if symbol.definition:
            return _get_declaration_source(checked, symbol.definition)
        return f"{' '.join([symbol.name, *symbol.parameters])}  -- built-in type"
    if symbol.kind == "type variable":
        return f"{symbol.name}  -- type variable"
    if symbol.kind in ("function", "local function"):
        equation = f"\nfun {' '.join([symbol.name, *symbol.parameters])}" if symbol.parameters else ""
        return f"sig {symbol.name} :: {symbol.type}{equation}"
    prefix = "?" if symbol.kind == "unknown" else ""
    return f"{prefix}{symbol.name} :: {symbol.type}  -- {symbol.kind}"


def _get_declaration_source(checked: CheckedModule, name: Span) -> str:
    """Return the source of the declaration that contains `name`, truncated to `_MAX_LINES`."""
    file = get_name_resolver(checked).symbols.find_file(name.source)
    assert file is not None
    start, parsed = [each for each in file.declarations if each[0] <= name.start][-1]
    text = Source("", name.source.text[start : start + len(parsed.fragment.text)])
    line_count = len(text.line_starts)
    lines = [text.get_line(number) for number in range(min(line_count, _MAX_LINES))]
    return "\n".join(lines + ["  …"] * (line_count > _MAX_LINES))
