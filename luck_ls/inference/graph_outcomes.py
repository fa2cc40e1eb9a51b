"""The outcomes of a distribution, from a finished graph. Its functions raise `OutOfTime`."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from gmpy2 import mpq

from luck_ls.graph.features.feature_fold import NotFactored, compute_feature_masses
from luck_ls.graph.grammar.matcher import Matcher
from luck_ls.graph.grammar.ranking import rank_derivations
from luck_ls.graph.grammar.value_tables import TooManyValues, list_all_values
from luck_ls.graph.grammar.weighted_grammar import Grammar
from luck_ls.graph.shared_graph import (
    Graph,
    get_shared_graph,
)
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.limits import MAX_LISTED
from luck_ls.inference.outcomes import (
    add_outcome_groups,
    add_outcome_masses,
    build_blame,
    group_by_probability,
    join_labels,
    select_top_outcomes,
    sum_mass,
)
from luck_ls.inference.requests import DistributionRequest
from luck_ls.inference.results import ZERO, Distribution, OutcomeGroup, ResultNote
from luck_ls.ir.terms import Program
from luck_ls.ir.values import split_valuation
from luck_ls.util.deadline import Deadline, OutOfTime
lazy from luck_ls.counting.counter import count_query_solutions

_MAX_MERGED_ENTRIES = 400_000
"""Beyond this, the top values of an ambiguous grammar come from its most probable derivations."""
_TRUNCATED_LIST_LENGTH = 10_000
_MAX_RANKED_VALUES = 5_000
_EXTRA_CANDIDATES = 200
_MAX_COUNTING_WORK = 2_000
_UNCOUNTED_VALUES = ResultNote(
    "The integers were not enumerated, so the values are not counted. To count them, list at least one."
)


def compute_outcomes(
    request: DistributionRequest, graph: Graph, strategy_name: str, deadline: Deadline
) -> Distribution:
    """The masses of the successes of one run, or of one attempt of a strategy."""
    result = replace(request.create_empty_result(), valuations=0)
    grammar = graph.get_grammar(strategy_name, deadline)
    if grammar is None:
        return result
    if request.feature is not None and request.feature.program is not None:
        masses = compute_feature_masses(grammar, request.feature.program)
        return add_outcome_masses(result, masses, grammar.root.mass, request.top)
    if request.query.labels:
        masses = _compute_label_masses(request.query, graph, strategy_name, deadline)
        return add_outcome_masses(result, masses, grammar.root.mass, request.top)
    if not graph.has_values:
        return _add_value_count(replace(result, omitted=grammar.root.mass), request.query, deadline)
    if graph.is_unambiguous(deadline):
        return _add_derivations(result, request.query.program, grammar, request.top)
    return _add_merged_derivations(result, request.query.program, graph, grammar, request.top)


def _add_value_count(result: Distribution, query: CompiledQuery, deadline: Deadline) -> Distribution:
    """For a graph without integers. The counter of `uniform` needs no enumeration of linear constraints."""
    with suppress(OutOfTime):
        if solutions := count_query_solutions(query.program, query.settings, deadline, _MAX_COUNTING_WORK):
            return replace(result, valuations=solutions.count)
    return replace(result, valuations=None, notes=[_UNCOUNTED_VALUES])


def _compute_label_masses(
    query: CompiledQuery, graph: Graph, strategy_name: str, deadline: Deadline
) -> dict[str, mpq]:
    """From a second graph, whose root has one exit for each sequence of labels. Raises `TooLarge`."""
    # Labels in a cycle would add exits without end, and `uniform` reports those of a trace that it chooses.
    if not graph.finite or graph.builder.factorizes_draws:
        raise NotFactored
    labelled = get_shared_graph(query.program, query.settings, deadline, labels=True)
    symbols = labelled.solve_probabilities(strategy_name, deadline).symbols
    masses: defaultdict[str, mpq] = defaultdict(mpq)
    for exit, symbol in zip(labelled.root.summary.exits, symbols, strict=True):
        masses[join_labels(exit.labels)] += symbol.mass
    return masses


def _add_derivations(
    result: Distribution, program: Program, grammar: Grammar, top: int | None
) -> Distribution:
    """For an unambiguous grammar."""
    count, total = grammar.derivations, grammar.root.mass
    if count <= MAX_LISTED and (top is None or top > max(_MAX_RANKED_VALUES, count // 100)):
        with suppress(TooManyValues):
            table = list_all_values(grammar, program, merge=False, limit=3 * MAX_LISTED)
            return add_outcome_groups(result, table, total, top)
    table = {}
    for p, value in islice(rank_derivations(grammar), _TRUNCATED_LIST_LENGTH if top is None else top):
        table.setdefault(p, []).append(program.valuation_text.show(value))
    groups = [OutcomeGroup(p, values) for p, values in table.items()]
    note = ResultNote(f"There are more values than the limit of {MAX_LISTED:,}; these are the likeliest.")
    return replace(
        result,
        groups=groups,
        omitted=total - sum_mass(groups),
        valuations=count,
        collision=grammar.collision,
        notes=[note] if top is None else [],
    )


def _add_merged_derivations(
    result: Distribution, program: Program, graph: Graph, grammar: Grammar, top: int | None
) -> Distribution:
    """For a grammar in which several derivations may give one valuation."""
    unknown_count, total = len(result.unknowns), grammar.root.mass
    with suppress(TooManyValues):
        limit = MAX_LISTED if top is None else max(_MAX_MERGED_ENTRIES, top)
        table = list_all_values(grammar, program, merge=True, limit=limit)
        return add_outcome_groups(result, table, total, top)
    top = _TRUNCATED_LIST_LENGTH if top is None else top
    matcher = Matcher(grammar, graph.builder.interner)
    masses: dict[str, mpq] = {}
    for _, value in islice(rank_derivations(grammar), top and 4 * top + _EXTRA_CANDIDATES):
        if (text := program.valuation_text.show(value)) not in masses:
            masses[text] = matcher.compute_mass(split_valuation(value, unknown_count))
    groups = select_top_outcomes(group_by_probability(masses), top)
    # The mass outside the candidates bounds that of any other value.
    is_order_proved = not groups or total - sum(masses.values(), ZERO) <= groups[-1].p
    note = ResultNote(
        "Several traces can give one value. These are the values of the likeliest traces: each "
        "probability is exact, but a likelier value may be among the omitted."
    )
    return replace(
        result,
        groups=groups,
        omitted=total - sum_mass(groups),
        valuations=None,
        notes=[] if is_order_proved else [note],
    )


def add_non_success_mass(
    query: CompiledQuery, graph: Graph, result: Distribution, deadline: Deadline
) -> Distribution:
    """Return π, given the masses of its successes."""
    failures, endless, unexplored = graph.compute_non_success_mass(deadline)
    notes = [
        ResultNote("Some runs never end here.", query.program.spans[site])
        for site in sorted(endless, key=endless.__getitem__)[-1:]
    ]
    if unexplored:
        notes.append(
            ResultNote("The runs form a cycle whose solution is not a simple fraction, so these are bounds.")
        )
        result = replace(result, method="bounds", collision=None, mean=None, histogram=None)
    return replace(
        result,
        fail=sum(failures.values(), ZERO),
        diverge=sum(endless.values(), ZERO),
        unexplored=unexplored,
        blame=build_blame(query, failures),
        notes=[*result.notes, *notes],
    )
