"""Document formatting as a minimal text edit."""

from luck_ls.syntax.diagnostics import Edit
from luck_ls.syntax.formatter import format_file
from luck_ls.syntax.parser import ParsedFile
from luck_ls.syntax.source import Source, Span


def compute_formatting_edit(file: ParsedFile) -> Edit | None:
    """Replace only the first to the last changed line, to preserve the cursor and marks outside them."""
    old = file.source
    new = Source(old.name, format_file(file))
    if new == old:
        return None
    old_lines, new_lines = _split_lines(old), _split_lines(new)
    prefix_count = _count_common_prefix(old_lines, new_lines)
    suffix_count = _count_common_prefix(old_lines[prefix_count:][::-1], new_lines[prefix_count:][::-1])
    offset = sum(map(len, old_lines[:prefix_count]))
    replaced = "".join(old_lines[prefix_count : len(old_lines) - suffix_count])
    return Edit(
        Span(old, offset, offset + len(replaced)),
        "".join(new_lines[prefix_count : len(new_lines) - suffix_count]),
    )


def _split_lines(source: Source) -> list[str]:
    starts = source.line_starts
    return [source.text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]


def _count_common_prefix(first: list[str], second: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
