"""The whitespace and comments between tokens. Gap `i` precedes token `i`; a final gap ends the file."""

from dataclasses import dataclass
from typing import NamedTuple

from luck_ls.syntax.tokens import Token, tokenise_text

_TIGHT_AFTER = frozenset("([{!")
_TIGHT_BEFORE = frozenset(")]},;")


class Comment(NamedTuple):
    breaks: int
    """The number of preceding line breaks, capped at 2."""
    text: str


@dataclass(eq=False, slots=True)
class BreakGroup:
    """The tokens `first` to `last`. If they do not fit on one line, all of the group's gaps break."""

    first: int
    last: int
    anchor: int
    """The index of the token whose column is the base for indentation."""
    broken: bool | None = None


@dataclass(slots=True)
class Gap:
    space: str
    """The text printed when the gap does not break."""
    comments: tuple[Comment, ...]
    breaks: int
    """The number of source line breaks after the last comment, capped at 2."""
    group: BreakGroup | None = None
    indent: int = 0
    padded_by: BreakGroup | None = None
    """If this group breaks, the gap prints as a space, which aligns the first item with the others."""

    @property
    def was_broken(self) -> bool:
        return self.breaks > 0 or any(comment.breaks for comment in self.comments)


def read_gaps(text: str, verbatim: dict[int, int]) -> tuple[list[Token], list[Gap]]:
    """`verbatim` maps the start offset to the end offset of each range to treat as one token."""
    code_tokens: list[Token] = []
    gaps: list[Gap] = []
    comments: list[Comment] = []
    end, previous = 0, ""
    for token in tokenise_text(text):
        if token.start < end:
            continue
        if verbatim_end := verbatim.get(token.start):
            token = Token("invalid", text[token.start : verbatim_end], token.start, verbatim_end)
        whitespace = text[end : token.start]
        breaks = 0 if whitespace in " " else min(2, max(whitespace.count("\n"), whitespace.count("\r")))
        if token.kind == "comment":
            comments.append(Comment(breaks, token.text.rstrip()))
        else:
            tight = previous in _TIGHT_AFTER or token.text in _TIGHT_BEFORE
            gaps.append(Gap("" if tight else " ", tuple(comments), breaks))
            code_tokens.append(token)
            comments.clear()
            previous = token.text
        end = token.end
    return code_tokens, [*gaps, Gap("", tuple(comments), 1)]
