"""The two settings that belong to a query."""

from typing import NamedTuple


class Settings(NamedTuple):
    int_range: tuple[int, int] = (-42, 42)
    """Both ends included."""
    depth: int = 10
