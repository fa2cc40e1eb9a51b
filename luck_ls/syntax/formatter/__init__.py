"""The formatter. It preserves the text of every token and comment, so it cannot change a program's meaning.

`gaps` extracts the whitespace and comments between tokens, `layout` marks where lines may break, and
`printing` chooses the breaks.
"""

from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.syntax.formatter.gaps import read_gaps
from luck_ls.syntax.formatter.layout import GapGrouper
from luck_ls.syntax.formatter.printer import Printer
from luck_ls.syntax.fragments import FragmentOffsets
from luck_ls.syntax.parser import ParsedFile


def format_file(file: ParsedFile) -> str:
    """Declarations with syntax errors are left unchanged, and so is a file with `file.error` set."""
    source = file.source
    if file.error:
        return source.text
    verbatim_ranges = {
        offset: offset + len(entry.fragment.text) for offset, entry in file.declarations if entry.error
    }
    tokens, gaps = read_gaps(source.text, verbatim_ranges)
    layout = GapGrouper(tokens, gaps)
    for offset, parsed in file.declarations:
        layout.lay_out_declaration(offset, parsed.declaration)
    bom = "\ufeff" if source.text.startswith("\ufeff") else ""
    return bom + Printer(tokens, gaps, source.line_break).render_text()


def collect_syntax_errors(file: ParsedFile) -> list[Diagnostic]:
    placements = FragmentOffsets(
        {entry.fragment: (file.source, offset) for offset, entry in file.declarations}
    )
    errors = [*(entry.error for _, entry in file.declarations), file.error]
    return [placements.to_file_diagnostic(error) for error in errors if error]
