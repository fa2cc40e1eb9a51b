"""`why` agrees with naive enumeration, on random programs."""

from random import Random

import pytest

from luck_ls.explain.value_measures import iterate_subterms
from luck_ls.inference.evaluation import evaluate_program
from luck_ls.ir.printer import show_value
from luck_ls.ir.values import TRUE, construct_value, make_valuation, split_valuation
from luck_ls.util.deadline import Deadline
from tests.oracle.programs import generate_small_program, get_seeds


@pytest.fixture(params=get_seeds(24))
def case(request):
    program, oracle = generate_small_program(request.param)
    print(program)
    return oracle


def test_a_value_has_exactly_the_oracles_traces(case):
    for text, p in list(case.pi().items())[:12]:
        result = case.query.why(text, limit=10_000)
        assert (result.p, result.method, result.satisfies, result.obstacles) == (p, "exact", True, [])
        expected = [[step[:3] for step in trace.steps] for trace in case.traces if trace.text == text]
        assert sorted([step[:3] for step in trace.choices] for trace in result.traces) == sorted(expected)


def mutate_value(value, rng):
    """Offset some integers, and replace some subterms by others of the same type."""
    if type(value) is int:
        return value + rng.choice([0, 0, 1, -1, 50])
    # Only these are sure to have the same type arguments.
    inner = [field for field in value[1:] if type(field) is tuple and field[0] in value[0].siblings]
    if inner and value[0].name in (":", "Node") and rng.random() < 0.3:
        return (*value[:-1], value) if rng.random() < 0.6 else value[-1]
    if not value[0].arity and rng.random() < 0.3:
        return rng.choice([each for each in value[0].siblings if not each.arity]).value
    return construct_value(value[0], [mutate_value(field, rng) for field in value[1:]])


def test_any_other_value_is_rejected_or_has_a_named_obstacle(case):
    rng, query, pi = Random(0), case.query.compiled, case.pi()
    for trace in list(case.successes.values())[:12]:
        value = mutate_value(make_valuation(trace.values), rng)
        if show_value(value) in pi:
            continue
        result = case.query.why(show_value(value))
        satisfies = evaluate_program(
            query.program, split_valuation(value, len(query.unknowns)), query.settings, Deadline()
        )
        assert (result.p, result.unexplored, result.traces) == (0, 0, [])
        assert result.satisfies == (satisfies is TRUE.value)
        kinds = {obstacle.kind for obstacle in result.obstacles}
        assert (
            kinds <= {"weight", "depth", "integer-range"} if result.satisfies else kinds == {"predicate"}
        ), result
        assert kinds


def test_no_warning_is_false(case):
    """Each reported probability of 0 is checked against every trace."""
    pi, spans = case.pi(), case.query.compiled.program.spans
    constructors = {
        part[0].name
        for trace in case.successes.values()
        for part, _ in iterate_subterms(make_valuation(trace.values))
        if type(part) is tuple
    }
    productive = {spans[site] for trace in case.successes.values() for site in trace.branches}
    for warning in case.query.health():
        quoted = warning.message.split("`")[1::2]
        if warning.code.endswith("cutoff") and "…" not in quoted[0]:
            assert quoted[0] not in pi
            assert case.query.why(quoted[0]).satisfies
        elif warning.message.startswith("The branch"):
            assert warning.related[0][0] not in productive
        elif warning.code == "never-produced":
            assert quoted[0] not in constructors
        elif warning.code == "wasted-work":
            assert case.fail >= 0.4
