"""Selects between exact tables and samples, and summarises the tables as histograms."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from math import sqrt
from random import Random
from typing import NamedTuple

from luck_ls.backtracking.builtin import Local, Restart
from luck_ls.backtracking.strategy import Strategy
from luck_ls.counting.counter import count_query_solutions
from luck_ls.fields.masses import FieldMasses, find_discrepancy
from luck_ls.fields.occurrences import find_occurrences
from luck_ls.fields.paths import FieldPath, PathTree
from luck_ls.fields.results import Field, FieldBin, Fields, UniformReference
from luck_ls.fields.tables import FieldTables, GrammarFold, count_observations
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.shared_graph import Graph
from luck_ls.inference.compiled_query import CompiledQuery, locate_errors
from luck_ls.inference.graph_strategies import get_exact_grammar
from luck_ls.inference.histograms import list_bin_ranges
from luck_ls.inference.reductions import GraphUse, select_graph
from luck_ls.inference.results import ResultNote
from luck_ls.inference.samples import Sampler
from luck_ls.ir.printer import show_integer
from luck_ls.ir.values import split_valuation
from luck_ls.runtime.sorts import Sort
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.syntax.source import Span
from luck_ls.typecheck.module import CheckedModule
from luck_ls.util.characters import decode_character, escape_text
from luck_ls.util.deadline import Deadline, OutOfTime
from luck_ls.util.tasks import find_first

_MIN_POSITION_DIFFERENCE = 0.1
_KUIPER_CRITICAL_VALUE = 2.3
"""Divided by the root of the sample count, noise exceeds this once in about 1,000 times."""

_MIN_OMITTED_GAP = 100


class FieldLimits(NamedTuple):
    stage_seconds: float = 2.0
    """For each of the exact fold, sampling and the uniform reference."""
    samples: int = 10_000
    min_samples: int = 100
    """Sampling continues past `stage_seconds` until it has this many."""
    uses_graph: bool = True


def compute_fields(
    checked: CheckedModule, query: CompiledQuery, strategy: Strategy, limits: FieldLimits, deadline: Deadline
) -> Fields:
    """Raises `LuckError` if the query gives no value."""
    paths = PathTree(checked, query.program)
    analysis = _FieldAnalysis(query, paths, limits, deadline)
    with locate_errors(query.program):
        tables = analysis.compute_tables(strategy)
        uniform, reference = analysis.compute_uniform_tables() or (None, None)
    occurrences = find_occurrences(checked, query.program, paths)
    note = "The solutions were not counted within the limits, so there is no uniform distribution to compare."
    return Fields(
        query.text,
        query.unknowns,
        strategy.name,
        None if tables.is_exact else tables.value_count,
        reference,
        [
            _summarize_field(path, tables, uniform, occurrences.get(path, []))
            for path in _select_paths(tables)
        ],
        [] if uniform else [ResultNote(note)],
    )


class _FieldAnalysis:
    def __init__(
        self, query: CompiledQuery, paths: PathTree, limits: FieldLimits, deadline: Deadline
    ) -> None:
        self._query = query
        self._paths = paths
        self._limits = limits
        self._deadline = deadline
        self._graph: Graph | None = None

    def compute_tables(self, strategy: Strategy) -> FieldTables:
        sampler = Sampler(self._query, strategy, Random(0), self._deadline.remaining)
        sampled = count_observations(self._paths, [split_valuation(sampler.draw(), len(self._paths.roots))])
        solvers = [lambda: self._fold_graph(strategy), lambda: self._add_samples(sampler, sampled)]
        return find_first(solvers, self._deadline) or sampled

    def _fold_graph(self, strategy: Strategy) -> FieldTables | None:
        deadline = self._deadline.at_most(self._limits.stage_seconds)
        if self._limits.uses_graph:
            with suppress(TooLarge):
                use = GraphUse(strategy) if type(strategy) in (Restart, Local) else None
                self._graph = select_graph(self._query, use, deadline)
                if self._graph.finite and (grammar := get_exact_grammar(self._graph, strategy, deadline)):
                    return GrammarFold(self._paths, grammar, deadline, is_uniform=False).compute_tables()
        return None

    def _add_samples(self, sampler: Sampler, tables: FieldTables) -> FieldTables | None:
        """Always returns None, so that the exact fold can use all its time."""
        stage = self._deadline.at_most(self._limits.stage_seconds)
        while tables.value_count < (self._limits.samples if stage.remaining else self._limits.min_samples):
            self._deadline.check("{:,} values sampled", tables.value_count)
            sampler.timeout = self._deadline.remaining
            try:
                tables.add_value(split_valuation(sampler.draw(), len(self._paths.roots)))
            except LuckError as error:
                if error.diagnostics[0].code != "time-limit":
                    raise
        return None

    def compute_uniform_tables(self) -> tuple[FieldTables, UniformReference] | None:
        graph, deadline = self._graph, self._deadline.at_most(self._limits.stage_seconds)
        with suppress(OutOfTime):
            if (
                graph
                and graph.is_unambiguous(deadline)
                and (grammar := graph.get_grammar(Restart.name, deadline))
            ):
                tables = GrammarFold(self._paths, grammar, deadline, is_uniform=True).compute_tables()
                return tables, UniformReference("exact", None, grammar.derivations)
        with suppress(OutOfTime):
            return self._count_solutions(self._deadline.at_most(self._limits.stage_seconds))
        return None

    def _count_solutions(self, deadline: Deadline) -> tuple[FieldTables, UniformReference] | None:
        solutions = count_query_solutions(self._query.program, self._query.settings, deadline)
        if solutions is None or not solutions.count:
            return None
        tables, rng = FieldTables(self._paths), Random(0)
        with suppress(OutOfTime):
            for rank in range(solutions.count if solutions.count <= self._limits.samples else 0):
                deadline.check("listing the solutions")
                tables.add_value(solutions.get_solution(rank))
        if tables.value_count == solutions.count:
            return tables, UniformReference("exact", None, solutions.count)
        tables, stage = FieldTables(self._paths), self._deadline.at_most(self._limits.stage_seconds / 2)
        while tables.value_count < (self._limits.samples if stage.remaining else self._limits.min_samples):
            self._deadline.check("{:,} solutions sampled", tables.value_count)
            tables.add_value(solutions.sample(rng))
        return tables, UniformReference("estimate", tables.value_count, solutions.count)


def _select_paths(tables: FieldTables) -> Iterator[FieldPath]:
    """In declaration order. The positions of a field follow it, if any of them differs from the rest."""
    masses = tables.masses
    positions: defaultdict[FieldPath | None, list[FieldPath]] = defaultdict(list)
    for path in tables.paths.sort_paths(masses):
        positions[path.pooled].append(path)

    def differs(position: FieldPath, pooled: FieldPath) -> bool:
        noise = 0 if tables.is_exact else _KUIPER_CRITICAL_VALUE / sqrt(masses[position].total)
        discrepancy = find_discrepancy(masses[position], masses[pooled], is_ordered=not pooled.constructors)
        return discrepancy.size > _MIN_POSITION_DIFFERENCE + noise

    for path in positions[None]:
        yield path
        if any(differs(position, path) for position in positions[path]):
            yield from positions[path]


def _summarize_field(
    path: FieldPath, tables: FieldTables, uniform_tables: FieldTables | None, occurrences: list[Span]
) -> Field:
    masses = tables.masses[path]
    uniform = uniform_tables.masses.get(path) if uniform_tables else None
    is_ordered = not path.constructors
    return Field(
        path.name,
        path.kind,
        _format_sort(path.sort),
        masses.total / tables.value_count,
        build_bins(path, masses, uniform),
        masses.mean if is_ordered and path.kind != "character" else None,
        uniform.mean if uniform and is_ordered and path.kind != "character" else None,
        find_discrepancy(masses, uniform, is_ordered=is_ordered).size if uniform else None,
        path.pooled is not None,
        occurrences,
    )


def build_bins(path: FieldPath, masses: FieldMasses, uniform: FieldMasses | None) -> list[FieldBin]:
    ranges = [(each.index, each.index) for each in path.constructors] or [
        bin_range
        for part in _split_support(masses, uniform or masses)
        for bin_range in list_bin_ranges(*part)
    ]
    return [
        FieldBin(
            format_range(path, low, high),
            ord(decode_character(low)) if path.kind == "character" else low,
            ord(decode_character(high)) if path.kind == "character" else high,
            masses.get_mass(low, high),
            uniform.get_mass(low, high) if uniform else None,
        )
        for low, high in ranges
    ]


def _split_support(masses: FieldMasses, other: FieldMasses) -> list[tuple[int, int]]:
    """The span of both distributions, in two parts if one gap would leave most bins empty."""
    bounds = sorted({*masses.breakpoints, *other.breakpoints})
    low, high = bounds[0], bounds[-1] - 1
    for start, stop in pairwise(bounds):
        is_wide = stop - start > max((high - low) // 2, _MIN_OMITTED_GAP)
        if is_wide and not masses.get_mass(start, stop - 1) and not other.get_mass(start, stop - 1):
            return [(low, start - 1), (stop, high)]
    return [(low, high)]


def format_range(path: FieldPath, low: int, high: int) -> str:
    ends = dict.fromkeys((low, high))
    if path.constructors:
        return path.constructors[low].name
    if path.kind == "character":
        return "..".join(f"'{escape_text(decode_character(end), "'")}'" for end in ends)
    return "..".join(map(show_integer, ends))


def _format_sort(sort: Sort | None) -> str:
    if sort is None:
        return "Int"
    return "String" if sort.is_string else "List" if sort.name == "[]" else sort.name.rpartition(".")[2]
