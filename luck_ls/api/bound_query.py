"""Queries whose leading arguments are Python values.

`flatmap` creates a query for every example. So the function is lowered and compiled once, with its
arguments as variables, and the query's own text is lowered only when another analysis needs it.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any

from luck_ls.api.classes import Classes
from luck_ls.api.query import Query
from luck_ls.api.signatures import ArgumentChecker
from luck_ls.backtracking.builtin import Local, Restart
from luck_ls.inference.compiled_query import CompiledQuery, locate_errors
from luck_ls.inference.requested_settings import DEFAULT_SETTINGS
from luck_ls.ir.printer import show_value
from luck_ls.ir.terms import Program
from luck_ls.ir.text import TextDecoder
from luck_ls.ir.values import Value
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.runtime.settings import Settings
from luck_ls.sampling.bound_runs import BoundRuns
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.types import Type
from luck_ls.util.deadline import OutOfTime
lazy from luck_ls.api.hypothesis_strategy import ValueSource, get_program_key
lazy from luck_ls.testing.derivations import SamplingOptions
lazy from luck_ls.testing.fresh_values import InstrumentedProgram
lazy from luck_ls.testing.sketches import Derivation

MAX_CACHED_QUERIES = 64


class _CompiledCall:
    """What all queries with the same argument count and parameter types share."""

    def __init__(self, program: Program, example: CompiledQuery) -> None:
        """`program` has an unknown for every parameter; `example` supplies the depths of the unbound ones."""
        unbound = example.program.unknowns
        bound_count = len(program.unknowns) - len(unbound)
        unknowns = [
            each._replace(depth=other.depth)
            for each, other in zip(program.unknowns[bound_count:], unbound, strict=True)
        ]
        self._program = replace(program, unknowns=(*program.unknowns[:bound_count], *unknowns))
        self.valuation_text = example.program.valuation_text
        self._has_explicit_depth = example.has_explicit_depth
        self._settings = Settings(
            (example.settings if example.has_explicit_range else DEFAULT_SETTINGS).int_range,
            (example.settings if example.has_explicit_depth else DEFAULT_SETTINGS).depth,
        )
        self._runs: dict[tuple[Settings, bool, float], BoundRuns] = {}

    @cached_property
    def key(self) -> str:
        return get_program_key(self._program, self._settings)

    @cached_property
    def _instrumented(self) -> InstrumentedProgram:
        return InstrumentedProgram(self._program)

    def try_sample(
        self,
        arguments: tuple[Value, ...],
        get_query: Callable[[], CompiledQuery],
        options: SamplingOptions,
        seed: int,
    ) -> Derivation | None:
        """None if the general sampler is needed: for another strategy, or after no success.

        Whether a default depth is raised depends on `arguments`. That is decided, by `get_query`, only if
        the run reaches the depth. The same seed then repeats the run up to that point.
        """
        if type(options.strategy) not in (Local, Restart):
            return None
        with locate_errors(self._program), raise_recursion_limit(), suppress(OutOfTime):
            sample = self._get_runs(self._settings, options).try_sample(arguments, seed, options.timeout)
            if sample.has_reached_depth and not self._has_explicit_depth:
                runs = self._get_runs(get_query().settings, options)
                sample = runs.try_sample(arguments, seed, options.timeout)
            if sample.value is not None:
                return self._instrumented.create_derivation(sample.value, sample.labels)
        return None

    def _get_runs(self, settings: Settings, options: SamplingOptions) -> BoundRuns:
        is_local = type(options.strategy) is Local
        key = settings, is_local, options.edge_probability
        if key not in self._runs:
            self._runs[key] = BoundRuns(
                self._instrumented.program,
                settings,
                retrying=is_local,
                labels=self._instrumented.has_labels,
                edge_probability=options.edge_probability,
            )
        return self._runs[key]


class QueryTemplate:
    """Creates the queries of one function under fixed settings."""

    def __init__(
        self,
        checked: CheckedModule,
        classes: Classes,
        signature: ArgumentChecker,
        compile_query: Callable[[str], CompiledQuery],
    ) -> None:
        self.checked = checked
        self.classes = classes
        self.get_compiled_query = lru_cache(MAX_CACHED_QUERIES)(compile_query)
        self._signature = signature
        self._calls: dict[tuple[int, tuple[Type, ...]], _CompiledCall] = {}

    def bind_arguments(self, arguments: tuple[object, ...], create_query: Callable[..., Query]) -> Query:
        """`create_query` is a picklable function from `arguments` to an equivalent query."""
        values, types = self._signature.read_arguments(arguments, allow_partial=True)
        decoded = self._signature.decode_arguments(values, types)
        text = " ".join([self._signature.name, *[show_value(value, as_field=True) for value in decoded]])
        key = len(values), types
        if key not in self._calls:
            example = self.get_compiled_query(text)
            self._calls[key] = _CompiledCall(self._signature.lower_call(types), example)
        return BoundQuery(self, self._calls[key], text, values, decoded, create_query)


class BoundQuery(Query):
    def __init__(
        self,
        template: QueryTemplate,
        call: _CompiledCall,
        text: str,
        arguments: tuple[Value, ...],
        decoded_arguments: tuple[Value, ...],
        create_query: Callable[..., Query],
    ) -> None:
        # Not `Query.__init__`, which needs the lowered query.
        self.checked = template.checked
        self._classes = template.classes
        self._template = template
        self._call = call
        self._text = text
        self._arguments = arguments
        self._decoded_arguments = decoded_arguments
        self._create_query = create_query

    def __reduce__(self) -> tuple[Any, ...]:
        # The caller's objects may have been mutated since, or may not be picklable.
        to_python = Classes(self.checked.environment).to_python
        return self._create_query, tuple(map(to_python, self._decoded_arguments))

    @property
    def text(self) -> str:
        return self._text

    @cached_property
    def compiled(self) -> CompiledQuery:  # type: ignore[override]
        return self._template.get_compiled_query(self._text)

    @property
    def _valuation_text(self) -> TextDecoder:
        return self._call.valuation_text

    def _create_value_source(self) -> ValueSource:
        try_sample = partial(self._call.try_sample, self._arguments, lambda: self.compiled)
        return ValueSource(self._text, self._call.key, lambda: self.compiled, try_sample)
