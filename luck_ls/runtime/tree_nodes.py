"""The nodes of a choice tree. `ChoiceTree` expands them from a program, on demand."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gmpy2 import mpq

from luck_ls.ir.terms import Site
from luck_ls.ir.values import Value
from luck_ls.runtime.outcomes import Failure


class Choice(NamedTuple):
    site: Site
    width: int
    """The number of options, at least 2. A draw may have far more than fit in memory."""
    weighted: tuple[mpq, ...] | None
    """The probability of each option, or None if they are equally likely."""
    label: Callable[[int], str]
    """Names an option: a constructor, a number, or a side of `||`."""


class Success(NamedTuple):
    value: Value
    text: str
    """The valuation as Luck source. Group valuations by this, not by `value`."""
    observed: tuple[tuple[Site, Value], ...] = ()
    """The label of each `collect` and `#TRACE` that the run passed, in order."""


class Endless(NamedTuple):
    """A run that was proved not to terminate, and makes no further choice."""

    site: Site


type Content = Choice | Success | Failure | Endless


class Node:
    """A prefix of a trace. Nodes are compared by identity, and each prefix has one node."""

    __slots__ = ("_children", "_content", "_expand", "_open_choice", "depth", "index", "parent")

    def __init__(self, parent: Node | None, index: int, expand: Callable[[Node], None]) -> None:
        self.parent = parent
        self.index = index
        """The index of this node among its parent's options."""
        self.depth: int = 0 if parent is None else parent.depth + 1
        self._expand = expand
        self._content: Content | None = None
        self._open_choice: Node | None = None
        self._children: dict[int, Node] = {}

    def fill(self, content: Content, open_choice: Node | None) -> None:
        """Record what the run does here. The `expand` function calls this."""
        self._content = content
        self._open_choice = open_choice

    @property
    def is_expanded(self) -> bool:
        return self._content is not None

    @property
    def content(self) -> Content:
        if self._content is None:
            self._expand(self)
        assert self._content is not None
        return self._content

    @property
    def is_leaf(self) -> bool:
        return type(self.content) is not Choice

    @property
    def failed(self) -> bool:
        """Whether this is a ∅ leaf."""
        return type(self.content) is Failure

    @property
    def open_choice(self) -> Node | None:
        """The innermost choice above this node that is still open here.

        Open choices nest, so the next one out is that node's own `open_choice`.
        """
        if self._content is None:
            self._expand(self)
        return self._open_choice

    @property
    def open_choices(self) -> list[Node]:
        """Every choice above this node that is still open here, the outermost first."""
        choices = []
        choice = self.open_choice
        while choice is not None:
            choices.append(choice)
            choice = choice.open_choice
        return choices[::-1]

    @property
    def width(self) -> int:
        content = self.content
        return content.width if type(content) is Choice else 0

    def child(self, index: int) -> Node:
        child = self._children.get(index)
        if child is None:
            child = self._children[index] = Node(self, index, self._expand)
        return child

    def probability(self, index: int) -> mpq:
        choice = self.content
        assert type(choice) is Choice
        return mpq(1, choice.width) if choice.weighted is None else choice.weighted[index]

    @property
    def edges(self) -> Sequence[tuple[Node, mpq]]:
        """Each child with its probability. Check `width` first: a draw can be very wide."""
        return [(self.child(index), self.probability(index)) for index in range(self.width)]
