"""Luck programs, loaded and checked."""

import os
from functools import cached_property, lru_cache, partial
from operator import index
from pathlib import Path
from typing import Any

from luck_ls.api.classes import Classes, Constructors, UserClasses
from luck_ls.api.query import Query
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.limits import DEFAULT_TIMEOUT
from luck_ls.inference.requested_settings import RequestedSettings
from luck_ls.ir.lowering import lower_expression, lower_query
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.runtime.settings import Settings
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.source import Source
from luck_ls.typecheck.checker import CheckedModule, check_source, read_source
from luck_ls.util.deadline import Deadline, Progress
lazy from luck_ls.api.bound_query import QueryTemplate
lazy from luck_ls.api.function import Function
lazy from luck_ls.api.signatures import ArgumentChecker
lazy from luck_ls.inference.default_limits import resolve_settings
lazy from luck_ls.inference.evaluation import evaluate_program
lazy from luck_ls.lint.file_lint import Report, check_file

_DEFAULTS = Settings()
_MAX_CACHED_QUERIES = 64
_MAX_CACHED_TEMPLATES = 64


class Module:
    """A checked program. It may have errors: only a query that reaches one raises `LuckError`."""

    def __init__(self, checked: CheckedModule, classes: UserClasses = ()) -> None:
        self.checked = checked
        self._classes = Classes(checked.environment, classes)
        self._functions: dict[str, Function] = {}
        self._templates: dict[tuple[object, ...], QueryTemplate] = {}
        self._compile_query = lru_cache(_MAX_CACHED_QUERIES)(partial(_compile_query, checked))

    def __repr__(self) -> str:
        return f"<Luck module {self.checked.source.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """The checked program relies on object identity, so its source texts are stored instead."""
        return _restore_module, (self.checked.sources, self._classes.targets)

    def __deepcopy__(self, _: object) -> Module:
        return self

    @cached_property
    def constructors(self) -> Constructors:
        """The class of each constructor, as an attribute: `module.constructors.Node`."""
        return Constructors(self.checked.environment, self._classes)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return list(self.checked.diagnostics)

    @raise_recursion_limit()
    def check(
        self,
        *,
        int_range: tuple[int, int] | None = None,
        depth: int | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        progress: Progress | None = None,
    ) -> Report:
        """`diagnostics`, and the expectations and health of each `-- >>>` query. `timeout` is per query."""
        return check_file(self.checked, _validate_settings(int_range, depth), timeout, progress)

    def query(
        self,
        text: str | None = None,
        *arguments: object,
        int_range: tuple[int, int] | None = None,
        depth: int | None = None,
    ) -> Query:
        """A call such as `bst 4 0 8`; by default, the last function of the file.

        With `arguments`, `text` is a function's name, and they are its leading arguments as Python values.
        `int_range` defaults to (-42, 42), and `depth` to 10. A default that defeats the predicate is raised.
        """
        int_range, depth = requested = _validate_settings(int_range, depth)
        compile_query = partial(self._compile_query, requested)
        recreate = partial(self.query, text, int_range=int_range, depth=depth)
        if not arguments:
            return Query(self.checked, compile_query(text), self._classes, recreate)
        key = text, int_range, depth
        template = self._templates.get(key)
        if template is None:
            if text is None or len(text.split()) != 1:
                raise ValueError(f"with Python arguments, text must be a function's name, not {text!r}")
            if len(self._templates) >= _MAX_CACHED_TEMPLATES:
                self._templates.clear()
            signature = ArgumentChecker(self.checked, self._classes, text.strip())
            template = QueryTemplate(self.checked, self._classes, signature, compile_query)
            self._templates[key] = template
        return template.bind_arguments(arguments, recreate)

    def function(
        self,
        name: str,
        *,
        int_range: tuple[int, int] = _DEFAULTS.int_range,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Function:
        """A function or predicate, to call on Python values. `timeout` applies to each call."""
        signature, settings = ArgumentChecker(self.checked, self._classes, name), _create_settings(int_range)
        recreate = partial(self.function, name, int_range=settings.int_range, timeout=timeout)
        return Function(signature, self._classes, settings, timeout, recreate)

    def call(self, name: str, /, *arguments: object) -> Any:
        """`function(name)(*arguments)`."""
        if name not in self._functions:
            self._functions[name] = self.function(name)
        return self._functions[name](*arguments)

    @raise_recursion_limit()
    def eval(
        self,
        expression: str,
        *,
        int_range: tuple[int, int] = _DEFAULTS.int_range,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> str:
        """The value of an expression without unknowns, as Luck source."""
        program = lower_expression(self.checked, expression)
        return program.result_text.show(
            evaluate_program(program, (), _create_settings(int_range), Deadline(timeout))
        )


def load(path: str | os.PathLike[str], *, classes: UserClasses = ()) -> Module:
    """`classes` are the user's classes or functions, which represent the constructors of the same names."""
    return Module(check_source(read_source(Path(path))), classes)


def loads(text: str, name: str = "<string>", *, classes: UserClasses = ()) -> Module:
    """`include` paths are relative to the directory of `name`."""
    return Module(check_source(Source(name, text)), classes)


def _restore_module(sources: list[Source], classes: UserClasses) -> Module:
    """`sources` holds the main file and then its includes. No file is read."""
    includes = {source.name: source for source in sources[1:]}

    def read_include(path: Path) -> Source:
        if str(path) not in includes:
            message = "It could not be read when the module was loaded."
            raise LuckError(Diagnostic("unreadable-file", Source(str(path), "").full_span, message))
        return includes[str(path)]

    return Module(check_source(sources[0], read_include), classes)


@raise_recursion_limit()
def _compile_query(checked: CheckedModule, requested: RequestedSettings, text: str | None) -> CompiledQuery:
    return resolve_settings(*lower_query(checked, text), requested)


def _validate_settings(int_range: tuple[int, int] | None, depth: int | None) -> RequestedSettings:
    if depth is not None and (depth := index(depth)) < 0:
        raise ValueError(f"depth must be 0 or more, not {depth}")
    return RequestedSettings(None if int_range is None else _create_settings(int_range).int_range, depth)


def _create_settings(int_range: tuple[int, int]) -> Settings:
    low, high = map(index, int_range)
    if low > high:
        raise ValueError(f"int_range must be (low, high) with low <= high, not {int_range}")
    return Settings((low, high))
