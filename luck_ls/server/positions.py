"""LSP positions, which count code units, to and from offsets, which count code points."""

from lsprotocol import types

from luck_ls.syntax.source import Source, Span

# The codec of each position encoding, and its bytes per code unit.
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class PositionCodec:
    """Not pygls's codec, which also breaks lines at form feeds and U+2028."""

    def __init__(self, encoding: str = "utf-16") -> None:
        self._codec, self._unit = _CODECS[encoding]

    def count_code_units(self, text: str) -> int:
        """The length of `text` in code units."""
        return len(text) if text.isascii() else len(self._encode(text)) // self._unit

    def to_offset(self, source: Source, position: types.Position) -> int:
        """A position past the end of its line or file means that end; one inside a character, its end."""
        if position.line >= len(source.line_starts):
            return len(source.text)
        before = source.get_line(position.line)[: position.character]
        column, excess = len(before), self.count_code_units(before) - position.character
        while column and excess >= (last := self.count_code_units(before[column - 1])):
            column, excess = column - 1, excess - last
        return source.line_starts[position.line] + column

    def to_span(self, source: Source, range: types.Range) -> Span:
        start, end = sorted((self.to_offset(source, range.start), self.to_offset(source, range.end)))
        return Span(source, start, end)

    def to_position(self, source: Source, offset: int) -> types.Position:
        line, column = source.get_position(offset)
        if not source.text.isascii():
            column = self.count_code_units(source.text[offset - column : offset])
        return types.Position(line, column)

    def to_range(self, span: Span) -> types.Range:
        return types.Range(self.to_position(span.source, span.start), self.to_position(span.source, span.end))

    def _encode(self, text: str) -> bytes:
        # An editor can send half of a surrogate pair.
        return text.encode(self._codec, "surrogatepass")
