"""Source locations for errors in a user-defined strategy."""

import traceback

from luck_ls.backtracking.strategy import Strategy, StrategyError


def wrap_user_exception(path: str | None, operation: str, error: BaseException) -> StrategyError:
    """Wrap `error`, located at the innermost traceback frame in the file `path`."""
    lines = [
        line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == path
    ]
    detail = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    return StrategyError(f"{operation} raised {detail}", path, lines[-1] if lines else None)


def wrap_method_exception(strategy: Strategy, method: str, error: BaseException) -> StrategyError:
    path, line = _locate_method(strategy, method)
    located = wrap_user_exception(path, f"{type(strategy).__name__}.{method}", error)
    return StrategyError(located.message, path, located.line or line)


def make_method_error(strategy: Strategy, method: str, problem: str) -> StrategyError:
    return StrategyError(f"{type(strategy).__name__}.{method} {problem}", *_locate_method(strategy, method))


def _locate_method(strategy: Strategy, method: str) -> tuple[str | None, int | None]:
    code = getattr(getattr(strategy, method), "__code__", None)
    return (None, None) if code is None else (code.co_filename, code.co_firstlineno)
