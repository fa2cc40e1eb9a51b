"""Click parameter types. An invalid value is a usage error."""

import math
from typing import Any

import click
lazy from click.shell_completion import CompletionItem

lazy from luck_ls.backtracking.loader import BUILTIN_NAMES, StrategyError, load_strategy

FILE = click.Path(readable=False)
"""The library reports a file that it cannot read, as it does an included one."""


class _IntRange(click.ParamType[tuple[int, int]]):
    name = "LO..HI"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[int, int]:
        try:
            low, high = map(int, value.split(".."))
        except ValueError:
            self.fail(f"{value!r} is not two integers, as in -42..42.", param, ctx)
        if low > high:
            self.fail(f"{value} is empty; the lower end comes first.", param, ctx)
        return low, high


class _Top(click.ParamType[int | None]):
    name = "N|all"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int | None:
        return None if value == "all" else Natural("number or 'all'").convert(value, param, ctx)


class Natural(click.ParamType[int]):
    """A whole number from 0 that fits a machine word."""

    name = "N"

    def __init__(self, expected: str = "number") -> None:
        self._expected = expected

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = str(value)
        if not text.isdecimal() or len(text) > 18:
            self.fail(
                f"{text!r} is not a whole {self._expected}; numbers go from 0 to 18 digits.", param, ctx
            )
        return int(text)


class Amount(click.ParamType[float]):
    """A finite number from 0."""

    def __init__(self, name: str, maximum: float | None = None) -> None:
        self.name = name
        self._maximum = maximum

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = click.FloatRange(0, self._maximum).convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value!r} is not a finite number.", param, ctx)
        return number


class _Strategy(click.ParamType[str]):
    name = "S"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        # A user's file runs later: its errors are a program's, and completion must not run it.
        if ".py:" not in value.lower():
            try:
                load_strategy(value)
            except StrategyError as error:
                self.fail(str(error), param, ctx)
        return str(value)

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        return [CompletionItem(name) for name in BUILTIN_NAMES if name.startswith(incomplete)]


INT_RANGE = _IntRange()
TOP = _Top()
STRATEGY = _Strategy()
