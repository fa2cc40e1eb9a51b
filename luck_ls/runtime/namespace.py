"""Python functions that are written and compiled when first called.

Their source contains no user text: identifiers are generated, and other values are passed as constants.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from types import CellType, CodeType, FunctionType
from typing import Any

from luck_ls.runtime.limits import CALLS_PER_TICK

_MAX_INDENTATION = 30
_MAX_NESTING = 200
_MAX_LINES = 2_000


class Block:
    """The body of a function being written."""

    def __init__(self, name: str = "") -> None:
        self.name = name
        self.lines: list[str] = []
        self.depth = 1
        self.nesting = 0
        """The number of enclosing operations of the operand that is being written."""
        self.else_count = 0
        """The number of `else if` links that have been written inline."""
        self._temporary_count = 0

    @property
    def is_deep(self) -> bool:
        """Whether an operand should go in a function of its own. Python allows 100 levels of indentation."""
        return self.depth > _MAX_INDENTATION or self.nesting > _MAX_NESTING

    @property
    def is_full(self) -> bool:
        """Whether the remaining code should be outlined. Python compiles long functions slowly."""
        return self.is_deep or len(self.lines) > _MAX_LINES

    def add(self, line: str) -> None:
        self.lines.append(" " * self.depth + line)

    def add_temporary(self, expression: str) -> str:
        self._temporary_count += 1
        self.add(f"t{self._temporary_count} = {expression}")
        return f"t{self._temporary_count}"

    def add_checked(self, expression: str) -> str:
        """A temporary for `expression`. If its value is None, the function returns None."""
        name = self.add_temporary(expression)
        self.add(f"if {name} is None: return None")
        return name

    def add_fuel_check(self, call_count: int = 1) -> None:
        """Call `tick` once in `CALLS_PER_TICK` calls."""
        self.add(f"fuel -= {call_count}")
        self.add(f"if fuel < 0: fuel = {CALLS_PER_TICK}; tick()")

    @contextmanager
    def indent(self, header: str) -> Iterator[None]:
        self.add(header + ":")
        self.depth += 1
        yield
        self.depth -= 1


def name_variables(numbers: Iterable[int]) -> list[str]:
    return [f"v{number}" for number in sorted(numbers)]


def format_tuple(items: Sequence[str]) -> str:
    return "(" + "".join(item + ", " for item in items) + ")"


class Namespace:
    def __init__(self, runtime: dict[str, Any]) -> None:
        self.names = runtime
        self.fuel = CellType(CALLS_PER_TICK)
        """The variable `fuel` of every function. A cell is updated in half the time of a global."""
        self._constants: dict[int, str] = {}
        self._functions: dict[Hashable, str] = {}
        self._lines_since_tick = 0

    def add_constant(self, value: object) -> str:
        name = self._constants.get(id(value))
        if name is None:
            name = self._constants[id(value)] = f"k{len(self._constants)}"
            self.names[name] = value
        return name

    def add_function(
        self,
        key: Hashable,
        parameters: Sequence[str],
        write: Callable[[Block], None],
        *,
        as_tuple: bool = False,
        on_load: Callable[[Any], None] | None = None,
    ) -> str:
        """The name of the function for `key`. With `as_tuple` it takes one tuple of its `parameters`."""
        if key in self._functions:
            return self._functions[key]
        name = self._functions[key] = f"f{len(self._functions)}"

        def load() -> Any:
            if self.names[name] is stub:
                if self._lines_since_tick > _MAX_LINES:
                    self._lines_since_tick = 0
                    self.names["tick"]()
                block = Block(name)
                if as_tuple and parameters:
                    block.add(f"{format_tuple(parameters)} = environment")
                write(block)
                self._lines_since_tick += len(block.lines)
                header = f"def {name}({'environment' if as_tuple else ', '.join(parameters)}):"
                lines = ["def enclose(fuel):", f"global {name}", header, " nonlocal fuel", *block.lines]
                code = _compile_source("\n ".join(lines))
                self.names[name] = FunctionType(code, self.names, closure=(self.fuel,))
                if on_load is not None:
                    on_load(self.names[name])
            return self.names[name]

        stub = self.names[name] = _get_stub_factory(1 if as_tuple else len(parameters))(load)
        return name


@lru_cache(maxsize=4096)
def _compile_source(source: str) -> CodeType:
    """The code of the function that is nested in the function `source`."""
    code = compile(source, "<luck>", "exec")
    for _ in range(2):
        code = next(constant for constant in code.co_consts if isinstance(constant, CodeType))
    return code


@cache
def _get_stub_factory(arity: int) -> Any:
    # Not *args: see `limits.raise_recursion_limit`.
    parameters = ", ".join(f"a{index}" for index in range(arity))
    return eval(f"lambda load: lambda {parameters}: load()({parameters})")
