"""The description of a workload."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hypothesis.strategies import SearchStrategy

WORKLOAD_DIRECTORY = Path(__file__).with_name("workloads")


@dataclass(frozen=True, kw_only=True)
class Property:
    check: Callable[[str | None, Any], None]
    """Raises if the implementation with the given bug is wrong on the test case. `None` selects no bug."""
    bugs: Sequence[str]
    query: str
    create_hand_written: Callable[[], SearchStrategy[Any]]
    create_filtered: Callable[[], SearchStrategy[Any]]
    get_size: Callable[[Any], int]


@dataclass(frozen=True, kw_only=True)
class Workload:
    name: str
    """Also the stem of its `.luck` file."""
    classes: Mapping[str, object]
    properties: Sequence[Property]
    hand_written_functions: Sequence[Callable[..., Any]]
    """The functions that make up the hand-written strategies, to measure their length."""

    @property
    def path(self) -> Path:
        return WORKLOAD_DIRECTORY / f"{self.name}.luck"
