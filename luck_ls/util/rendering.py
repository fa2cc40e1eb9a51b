"""Lets results print themselves, although the `render` layer is above theirs."""

from collections.abc import Callable
from typing import ClassVar, Literal

type OutputFormat = Literal["text", "html"]


class Renderable:
    """A result that shows the command's table under `print`, and HTML in a notebook."""

    render: ClassVar[Callable[[Renderable, OutputFormat], str]]
    """Assigned by `luck_ls/__init__.py`."""

    def __str__(self) -> str:
        return self.render("text")

    def _repr_html_(self) -> str:
        return self.render("html")
