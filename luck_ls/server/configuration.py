"""The settings of docs/protocol.md, and the strategies that they allow."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from luck_ls.backtracking.loader import BUILTIN_NAMES, StrategyError, is_builtin, load_strategy
from luck_ls.inference.limits import DEFAULT_MEGABYTES, DEFAULT_TIMEOUT, MIN_MEGABYTES
from luck_ls.inference.requested_settings import RequestedSettings
from luck_ls.server.parameters import (
    NO_STRATEGY,
    Depth,
    IntRange,
    NonNegativeNumber,
    ParameterError,
    StrategyParameters,
    Timeout,
    constrain_range,
    parse_parameters,
)


@dataclass(frozen=True)
class StrategyResolver:
    """Resolves strategy names. `path.py:Name` runs Python code, so it is allowed only as the setting."""

    setting: str | None = None
    current: str | None = None
    """The strategy last picked, or else the setting."""
    base_directory: str = ""
    """The directory that the setting's path is relative to."""

    @property
    def available_names(self) -> list[str]:
        return list(dict.fromkeys(name for name in (*BUILTIN_NAMES, self.setting, self.current) if name))

    def resolve_name(self, requested: str | None) -> str | None:
        """The validated `strategy` parameter, or the current strategy if it was omitted."""
        if requested is None:
            return self.current
        name = _normalize_name(requested)
        return name and self.validate_name(name)

    def resolve_loadable(self, requested: str | None) -> str | None:
        name = self.resolve_name(requested)
        return name and self.make_loadable(name)

    def validate_name(self, name: str) -> str:
        if name != self.setting and _parse_path(name):
            raise ParameterError(
                f"`{name}` would run Python code, so it must be given as the `luck.strategy` setting."
            )
        _check_name_syntax(name)
        return name

    def get_path(self, name: str) -> str | None:
        """The file that defines a user's strategy, or None for a built-in one."""
        path = _parse_path(name)
        return path and os.path.join(self.base_directory, os.path.expanduser(path))

    def make_loadable(self, name: str) -> str:
        """An argument for `load_strategy` that does not depend on the working directory."""
        path = self.get_path(name)
        return f"{path}:{name.rpartition(':')[2]}" if path else name


@dataclass(frozen=True, kw_only=True)
class Configuration(StrategyParameters):
    int_range: IntRange = None
    depth: Depth = None
    budget: NonNegativeNumber = 1.0
    timeout: Timeout = DEFAULT_TIMEOUT
    memory: Annotated[int, constrain_range(MIN_MEGABYTES)] = DEFAULT_MEGABYTES
    """In megabytes."""

    def __post_init__(self) -> None:
        if self.strategy_name:
            _check_name_syntax(self.strategy_name)

    @property
    def strategy_name(self) -> str | None:
        return _normalize_name(self.strategy or "")

    @property
    def settings(self) -> RequestedSettings:
        return RequestedSettings(self.int_range, self.depth)


def read_configuration(values: Mapping[str, Any]) -> tuple[Configuration, list[str]]:
    """The configuration, with the default for each invalid value, and a warning for each of those."""
    valid_values, warnings = {}, []
    for name, value in values.items():
        try:
            parse_parameters(Configuration, {name: value})
            valid_values[name] = value
        except ParameterError as error:
            warnings.append(f"Luck settings: {error} The default is used instead.")
    return parse_parameters(Configuration, valid_values), warnings


def _normalize_name(name: str) -> str | None:
    return None if name.strip() in ("", NO_STRATEGY) else name.strip()


def _parse_path(name: str) -> str | None:
    path, _, class_name = name.rpartition(":")
    return path if class_name and path.lower().endswith(".py") else None


def _check_name_syntax(name: str) -> None:
    if not is_builtin(name) and not _parse_path(name):
        try:
            # `name` has no path, so this runs no user code and only produces the error message.
            load_strategy(name)
        except StrategyError as error:
            raise ParameterError(f"`strategy`: {error}".rstrip(".") + ".") from None
