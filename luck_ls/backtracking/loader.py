"""Loads a strategy from its name: a built-in one, or `path.py:Name` for a user-defined class."""

import re
import sys
from pathlib import Path
from types import ModuleType
lazy from difflib import get_close_matches

from luck_ls.backtracking.builtin import Hopeless, Local, Parent, Restart
from luck_ls.backtracking.error_locations import wrap_user_exception
from luck_ls.backtracking.strategy import Strategy, StrategyError

__all__ = ["BUILTIN_NAMES", "StrategyError", "is_builtin", "load_strategy"]

_BUILTIN_CLASSES: dict[str, type[Restart | Parent | Local | Hopeless]] = {
    "restart": Restart,
    "parent": Parent,
    "local": Local,
    "hopeless": Hopeless,
}
BUILTIN_NAMES = tuple(_BUILTIN_CLASSES)
_BOUNDED_SPEC = re.compile(r"hopeless:([0-9]{1,18})")


def is_builtin(spec: str) -> bool:
    """Whether `load_strategy` accepts `spec` without running user code."""
    return spec in _BUILTIN_CLASSES or _BOUNDED_SPEC.fullmatch(spec) is not None


def load_strategy(spec: str) -> Strategy:
    """For `path.py:Name`, each call executes the file, so the caller must trust it."""
    if spec in _BUILTIN_CLASSES:
        return _BUILTIN_CLASSES[spec]()
    if bounded := _BOUNDED_SPEC.fullmatch(spec):
        return Hopeless(int(bounded[1]))
    # Split at the last colon, since a Windows path contains one too.
    path, _, name = spec.rpartition(":")
    if path.lower().endswith(".py") and name:
        return _instantiate_strategy(_execute_module(path), path, name)
    raise StrategyError(f"unknown strategy `{spec}`: {_suggest_spec(spec)}")


def _suggest_spec(spec: str) -> str:
    if spec.startswith("hopeless:"):
        return "the bound is a whole number of up to 18 digits, as in `hopeless:2`"
    if spec.lower().rstrip(":").endswith(".py"):
        return f"name the class too, as in `{spec.rstrip(':')}:MyStrategy`"
    if matches := get_close_matches(spec.lower(), BUILTIN_NAMES, n=1):
        return f"did you mean `{matches[0]}`?"
    return f"use {', '.join(BUILTIN_NAMES)}, hopeless:B or path.py:Name"


def _execute_module(path: str) -> ModuleType:
    # importlib would write bytecode to the user's directory, and its cache can miss a quick edit.
    try:
        source = Path(path).read_bytes()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise StrategyError(f"cannot read the strategy file {path}: {reason}") from None
    module = ModuleType(f"luck_strategy_{Path(path).stem}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # `dataclasses` looks up a class's module in `sys.modules`.
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        raise StrategyError(
            f"Python syntax error: {error.msg}", error.filename or path, error.lineno
        ) from None
    except (Exception, SystemExit) as error:
        raise wrap_user_exception(path, "loading the file", error) from error
    return module


def _instantiate_strategy(module: ModuleType, path: str, name: str) -> Strategy:
    classes = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Strategy)
    }
    if name not in vars(module):
        defined_names = [key for key, value in classes.items() if value.__module__ == module.__name__]
        detail = (
            f"its strategies are {', '.join(defined_names)}" if defined_names else "it defines no strategy"
        )
        raise StrategyError(f"the file has no `{name}`: {detail}", path)
    if name not in classes:
        raise StrategyError(f"`{name}` must be a subclass of luck_ls.backtracking.strategy.Strategy", path)
    try:
        strategy = classes[name]()
        strategy_name = strategy.name
    except (Exception, SystemExit) as error:
        raise wrap_user_exception(path, f"{name}()", error) from error
    if not isinstance(strategy_name, str) or is_builtin(strategy_name):
        raise StrategyError(f"{name}.name must be a string, and not a built-in strategy's name", path)
    return strategy
