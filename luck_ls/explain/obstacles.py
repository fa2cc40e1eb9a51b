"""The obstacles that exclude a value, from a search with relaxed weights, depth and integer range."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice
from typing import Literal, NamedTuple

from gmpy2 import mpq

from luck_ls.explain.blame import find_weight_site, get_program_span
from luck_ls.explain.value_measures import (
    collect_integers,
    compute_required_depth,
    increase_depth,
)
from luck_ls.inference.blame import quote_source
from luck_ls.inference.callers import CallStackRecorder, get_caller_index
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.evaluation import ExpressionEvaluator
from luck_ls.ir.printer import show_integer
from luck_ls.ir.terms import CHAR, STRING, Site
from luck_ls.ir.traversal import walk_terms
from luck_ls.ir.values import TRUE, Value, split_valuation
from luck_ls.runtime.choice_points import ChoicePoint, Environment
from luck_ls.runtime.choices import OptionSet, Weights
from luck_ls.runtime.evaluator import Evaluator, get_unknown_depth
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.unknowns import Unknown
from luck_ls.sampling.guided import TraceSearch
from luck_ls.syntax.source import Span
from luck_ls.util.characters import MAX_CODE
from luck_ls.util.deadline import Deadline, OutOfTime

_MAX_COMPARED_RUNS = 8
_SEARCH_TIMEOUT = 3.0


class Obstacle(NamedTuple):
    kind: Literal["predicate", "weight", "depth", "integer-range", "character-range", "unreached"]
    span: Span
    message: str
    hint: str = ""
    caller: Span | None = None
    """The call that leads to `span`, if that is in a helper function."""
    call_stack: tuple[Span, ...] = ()
    """The calls in progress at `span`, innermost first, without the query and consecutive repeats."""


def satisfies_predicate(query: CompiledQuery, value: Value, deadline: Deadline) -> bool | None:
    """None on timeout."""
    with suppress(OutOfTime):
        evaluator = ExpressionEvaluator(query.program, query.settings, deadline)
        return evaluator.value(split_valuation(value, len(query.unknowns))) is TRUE.value
    return None


def find_rejection(query: CompiledQuery, value: Value, deadline: Deadline) -> Obstacle:
    """The deepest failure among the runs that are guided toward a rejected `value`."""
    relaxed = _RelaxedSearch(query, value)
    with suppress(RunError):
        next(relaxed.find_traces(deadline.at_most(_SEARCH_TIMEOUT)), None)
    span = _get_deepest_mismatch_span(relaxed)
    mismatch = relaxed.store.deepest_mismatch
    comparison = mismatch and mismatch.comparison and _format_comparison(query, value, *mismatch.comparison)
    requirement = f": that needs {comparison}" if comparison else ""
    query_sites = {term.site for term in walk_terms(query.program.entry.body)}
    sites = [site for site in relaxed.calls.iterate_call_sites() if site not in query_sites]
    index = get_caller_index(query.program, query.settings)
    caller = mismatch and index.select_caller(mismatch.site, iter(sites))
    context = f", in the call `{quote_source(caller)}`" if caller else ""
    spans = (query.program.spans[site] for site in sites)
    stack = tuple(each for each, _ in groupby(spans) if each != span)
    message = f"The value fails at `{quote_source(span)}`{context}{requirement}."
    return Obstacle("predicate", span, message, caller=caller, call_stack=stack)


def _format_comparison(
    query: CompiledQuery, value: Value, left: int, relation: str, right: int
) -> str | None:
    """Characters are integers at run time, so `value` tells which the operands are. None if it does not."""
    operands = [show_integer(left), show_integer(right)]
    if query.program.has_characters:
        integers = Counter(collect_integers(query.program.valuation_text.decode(value)))
        characters = Counter(collect_integers(value)) - integers
        is_character = left in characters or right in characters
        if is_character == (left in integers or right in integers):
            return None
        if is_character:
            if not (0 <= left <= MAX_CODE and 0 <= right <= MAX_CODE):
                return None
            operands = [query.program.create_decoder(CHAR).show(operand) for operand in (left, right)]
    return f" {relation} ".join(operands)


def find_exclusions(query: CompiledQuery, value: Value, deadline: Deadline) -> list[Obstacle]:
    """For a `value` that satisfies the predicate and has no trace."""
    relaxed = _RelaxedSearch(query, value)
    candidates = []
    with suppress(RunError):
        for _ in islice(relaxed.find_traces(deadline.at_most(_SEARCH_TIMEOUT)), _MAX_COMPARED_RUNS):
            candidates.append(list(relaxed.obstacles.values()))
    strict = TraceSearch(query.program, query.settings, value)
    strict.evaluator.ignores_uniform = True
    next(strict.find_traces(deadline.at_most(_SEARCH_TIMEOUT)), None)
    closest = get_program_span(query.program, _get_deepest_mismatch_span(strict))
    depth_obstacles = list(_find_depth_obstacles(query, value, closest))
    # A string or the spine of `listOf` can exceed the depth, which is then no obstacle.
    if depth_obstacles and any(candidates):
        with suppress(RunError):
            traces = _RelaxedSearch(query, value, extra_depth=0).find_traces(
                deadline.at_most(_SEARCH_TIMEOUT)
            )
            depth_obstacles = [] if next(traces, None) else depth_obstacles
    obstacles = [*depth_obstacles, *min(candidates, key=len, default=[])]
    return obstacles or [Obstacle("unreached", closest, "The closest run fails here.")]


def _get_deepest_mismatch_span(search: TraceSearch) -> Span:
    program, mismatch = search.program, search.store.deepest_mismatch
    return program.spans[mismatch.site if mismatch else program.entry.body.site]


def _find_depth_obstacles(query: CompiledQuery, value: Value, span: Span) -> Iterator[Obstacle]:
    unknowns = query.program.unknowns
    for unknown, part in zip(unknowns, split_valuation(value, len(unknowns)), strict=True):
        is_string = unknown.type == STRING
        depth = get_unknown_depth(unknown, query.settings)
        required_depth = (
            compute_required_depth(
                part if is_string else query.program.create_decoder(unknown.type).decode(part)
            )
            - is_string
        )
        if required_depth > depth:
            setting = (
                f", or set the depth to {required_depth}" if unknown.depth is None and not is_string else ""
            )
            yield Obstacle(
                "depth",
                span,
                f"`{unknown.name}` has depth {depth}, and this value needs {required_depth}.",
                f"Write the parameter as `{{{unknown.name} :: {required_depth}}}`{setting}.",
            )


class _RelaxedSearch(TraceSearch):
    """Its probabilities are only priorities: options with a positive weight are searched first."""

    def __init__(self, query: CompiledQuery, value: Value, extra_depth: int | None = None) -> None:
        extra_depth = compute_required_depth(value) if extra_depth is None else extra_depth
        super().__init__(increase_depth(query, extra_depth).program, query.settings, value)
        self.obstacles: dict[Span, Obstacle] = {}
        self.calls = CallStackRecorder(self._loop_detector, self.monitor, lambda: self.store.deepest_mismatch)
        self.evaluator = Evaluator(self.program, query.settings, self.store, self, self.calls)
        self.evaluator.ignores_uniform = True
        numbers = [*collect_integers(value), *query.settings.int_range]
        self._wide_range = min(numbers), max(numbers)

    def begin_run(self, unknowns: Environment) -> None:
        self.obstacles = {}
        super().begin_run(unknowns)

    def get_offered_indices(self, point: ChoicePoint, weights: Weights) -> list[int]:
        # An option without a share is the `:` of a string at its length limit.
        indices = range(len(point.option_weights(weights)))
        return [index for index in indices if point.shares is None or point.shares[index]]

    def precompute(self, option_set: OptionSet) -> dict[int, mpq]:
        weights = option_set.point.option_weights(option_set.weights)
        return {index: mpq(1, 1 if weight > 0 else 2) for index, weight in enumerate(weights)}

    def record_option(self, option_set: OptionSet, index: int) -> None:
        point, weights = option_set.point, option_set.weights
        if point.option_weights(weights)[index] <= 0:
            weight, site = find_weight_site(point, weights, index)
            span = self.program.spans[site]
            message = (
                f"The weight of `{quote_source(span)}` is {show_integer(weight)} on the way to this value."
            )
            self._record_obstacle(Obstacle("weight", span, message, "Make that weight positive there."))

    def limit_domain(self, site: Site, unknown: Unknown, int_range: tuple[int, int]) -> bool:
        mark = len(self.store.trail)
        if super().limit_domain(site, unknown, int_range):
            return True
        self.store.undo(mark)
        (low, high), (minimum, maximum) = (map(show_integer, each) for each in (int_range, self._wide_range))
        message = f"An integer here is unbounded, so its draw keeps to the integer range {low}..{high}."
        hint = (
            f"Bound the integer on both sides before it is drawn, or set the range to {minimum}..{maximum}."
        )
        self._record_obstacle(
            Obstacle("integer-range", get_program_span(self.program, self.program.spans[site]), message, hint)
        )
        return super().limit_domain(site, unknown, self._wide_range)

    def limit_character_domain(self, site: Site, unknown: Unknown, character_range: tuple[int, int]) -> bool:
        mark = len(self.store.trail)
        if super().limit_character_domain(site, unknown, character_range):
            return True
        self.store.undo(mark)
        message = "A character here is unbounded, so its draw keeps to the range `' '..'~'`."
        hint = "Bound the character on both sides before it is drawn, as with `between`."
        self._record_obstacle(
            Obstacle(
                "character-range", get_program_span(self.program, self.program.spans[site]), message, hint
            )
        )
        return super().limit_character_domain(site, unknown, (0, MAX_CODE))

    def _record_obstacle(self, obstacle: Obstacle) -> None:
        if not self.in_lookahead:
            self.obstacles.setdefault(obstacle.span, obstacle)
