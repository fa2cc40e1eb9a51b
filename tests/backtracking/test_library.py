"""Strategies on real programs, through the library."""

import json
import re
from collections import Counter
from math import sqrt
from pathlib import Path
from random import Random

import pytest
from gmpy2 import mpq

from luck_ls.api.module import load, loads
from luck_ls.backtracking.limits import ChainLimits
from luck_ls.backtracking.loader import load_strategy
from luck_ls.backtracking.simulator import StrategySimulator
from luck_ls.inference.comparison import StrategyRow, find_cheapest_row, iterate_comparisons
from luck_ls.inference.requests import SolverOptions
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.util.deadline import Deadline
from tests.backtracking.trees import BACKOFF, DelegatingStrategy
from tests.oracle.cases import CASES_DIRECTORY, load_case_query, parse_rationals

RECORDED = [
    pytest.param(entry, spec, expected, id=f"{entry['file']}: {entry['query']}: {spec}")
    for entry in json.loads((CASES_DIRECTORY / "expected.json").read_text(encoding="utf-8"))
    for spec, expected in entry.get("rho", {}).items()
]


def compare_within_limits(query, specs, **limits):
    strategies = [load_strategy(spec) for spec in specs]
    options = SolverOptions(samples=2_000)
    *_, comparison = iterate_comparisons(
        query.compiled, strategies, "kl", 0.01, Deadline(), options=options, limits=ChainLimits(**limits)
    )
    return comparison


def load_query(file, text):
    return load(CASES_DIRECTORY / f"{file}.luck").query(text)


@pytest.mark.parametrize("is_user_defined", [False, True], ids=["built in", "user-defined"])
@pytest.mark.parametrize(("entry", "spec", "expected"), RECORDED)
def test_recorded_rho(entry, spec, expected, is_user_defined):
    query, strategy = load_case_query(entry), DelegatingStrategy(spec) if is_user_defined else spec
    distribution = query.distribution(strategy, feature=entry.get("feature"), top=None)
    (row,) = query.compare([strategy]).rows
    assert distribution.method == row.method == "exact"
    assert distribution.absorbing is row.absorbing is (expected is not None)
    if expected is None:
        assert (distribution.as_dict(), distribution.steps, row.steps, row.cost) == ({}, None, None, None)
        assert distribution.notes
        assert row.trap.spans
        return
    assert distribution.as_dict() == parse_rationals(expected["outcomes"])
    assert distribution.steps == row.steps == mpq(expected["steps"])
    if "feature" not in entry:
        assert row.bhattacharyya == pytest.approx(expected["bhattacharyya"], abs=1e-9)
        assert row.kl == pytest.approx(expected["kl"], abs=1e-9)
    assert row.at_least_pi
    assert row.activated_only_upon_backtracking


def test_the_cheapest_strategy_and_the_best_bound_depend_on_the_cost_of_a_step():
    nested = load_query("choice_tree", "nested")
    default_comparison = nested.compare()
    assert [row.strategy for row in default_comparison.rows] == [
        "restart",
        "parent",
        "local",
        "hopeless",
        "hopeless:0",
    ]
    assert [row.strategy for row in default_comparison.bounds] == ["hopeless:0", "hopeless:1", "hopeless:2"]
    assert (default_comparison.cheapest, default_comparison.best_bound, default_comparison.notes) == (
        "restart",
        0,
        [],
    )
    assert default_comparison.rows[0].cost == pytest.approx(31 / 900)
    assert nested.compare(step_cost=1).cheapest == "hopeless:0"
    high_step_cost = nested.compare(distance="bhattacharyya", step_cost=10)
    assert (high_step_cost.cheapest, high_step_cost.best_bound) == ("local", 2)


def test_values_are_sorted_by_probability_difference():
    (row,) = load_query("bst", "bst 2 0 5").compare(["local"]).rows
    assert row.moved[0][:3] == ("Empty", mpq(2, 5), mpq(1, 3))
    assert load_query("bst", "bst 2 0 5").compare(["restart"]).rows[0].moved == []


def test_a_user_strategy_is_compared_with_the_built_in_ones():
    comparison = load_query("choice_tree", "trap").compare([BACKOFF, "local"], with_builtins=True)
    absorbing = {row.strategy: row.absorbing for row in comparison.rows}
    assert [*absorbing] == ["restart", "parent", "local", "hopeless", "Backoff", "hopeless:0"]
    assert [name for name in absorbing if not absorbing[name]] == ["parent"]


@pytest.mark.parametrize("options", [{"distance": "l2"}, {"step_cost": -1}, {"step_cost": float("nan")}])
def test_invalid_cost_options_are_rejected(options):
    with pytest.raises(ValueError, match="must be"):
        load_query("choice_tree", "trap").compare(**options)


def test_a_trap_is_shown_in_the_source():
    trap = load_query("choice_tree", "trap").compare(["parent"]).rows[0].trap
    assert [(span.text[:9], option) for span, option in trap.path] == [("case a of", "Lo")]
    assert [span.text[:9] for span in trap.choices] == ["case b of"]
    assert [span.text for span, _ in trap.failures] == ["False", "False"]
    assert load_query("choice_tree", "trap").distribution("parent").notes[0].span == trap.choices[0]


def test_an_endless_run_is_a_trap():
    rows = load_query("endless", "spin").compare().rows
    assert [(row.absorbing, row.trap.endless is None) for row in rows] == [(False, False)] * 4


def test_a_trap_is_found_in_a_tree_too_large_to_expand():
    text = """
    fun stuck x = fresh { a :: Bool :: 1 } in fresh { b :: Bool :: 1 } in
      case a of
      | True -> 0 < x && x < 1000000000000
      | False -> case b of | True -> False | False -> False end end
    """
    distribution = loads(text).query().distribution("parent")
    assert (distribution.method, distribution.absorbing) == ("exact", False)
    assert distribution.notes[0].span.text.startswith("case b")


def test_a_feature_and_top_apply_to_rho():
    complete = load_query("bst", "bst 2 0 5").distribution("parent", feature="nodes tree", top=None)
    assert complete.mean == sum(int(value) * p for value, p in complete.as_dict().items())
    truncated = load_query("bst", "bst 2 0 5").distribution("parent", top=3)
    assert (len(truncated.as_dict()), truncated.valuations) == (3, 21)
    assert sum(truncated.as_dict().values()) + truncated.omitted == 1


def test_a_wide_draw_gives_an_estimate_with_intervals():
    wide = loads("fun even x = ((0 < x && x <= 1000000000000) !x) && x / 2 * 2 == x").query()
    estimate = wide.distribution("hopeless:1", feature="x > 250000000000")
    assert (estimate.method, estimate.samples, estimate.absorbing) == ("estimate", 10_000, None)
    top_outcome = next(estimate.outcomes)
    assert top_outcome.value == "True"
    assert top_outcome.interval[0] < 0.75 < top_outcome.interval[1] < top_outcome.interval[0] + 0.05
    assert estimate.steps == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize("spec", ["restart", "local", "hopeless:1", BACKOFF])
@pytest.mark.parametrize("nodes_per_tree", [0, 6])
def test_presampling_preserves_rho(monkeypatch, spec, nodes_per_tree):
    monkeypatch.setattr("luck_ls.backtracking.simulator._MAX_TREE_NODES", nodes_per_tree)
    query, strategy, rng = load_query("patterns", "lookup"), load_strategy(spec), Random(0)
    simulator = StrategySimulator(query.compiled.program, query.compiled.settings)
    counts = Counter(simulator(strategy, rng, Deadline()).success.text for _ in range(1500))
    for value, p in query.distribution(strategy).as_dict().items():
        assert abs(counts[value] - 1500 * p) < 4 * sqrt(1500 * p * (1 - p))


def test_intervals_above_the_state_limit_contain_the_exact_values():
    query = load_query("bst", "bst 2 0 5")
    (exact,) = query.compare(["hopeless:0"]).rows
    (row,) = compare_within_limits(query, ["hopeless:0"], max_merged_states=5).rows
    assert (row.method, row.absorbing, row.at_least_pi) == ("estimate", True, None)
    assert "more than 5 states" in row.note
    for figure in ("steps", "bhattacharyya", "kl", "cost"):
        low, high = getattr(row, f"{figure}_interval")
        assert low <= getattr(exact, figure) <= high


def test_without_a_tree_the_shared_graph_gives_the_same_figures():
    query, specs = load_query("bst", "bst 4 0 6"), ["restart", "local", "hopeless", "parent"]
    tree_rows = query.compare(specs).rows
    comparison = compare_within_limits(query, [], max_tree_nodes=10)
    rows = {row.strategy: row for row in comparison.rows}
    for expected in tree_rows[:3]:
        row = rows[expected.strategy]
        assert (row.method, row.absorbing, row.steps) == ("exact", True, expected.steps)
        assert (row.kl, row.cost) == pytest.approx((expected.kl, expected.cost))
    low, high = rows["parent"].steps_interval
    assert low < tree_rows[3].steps < high
    assert (rows["parent"].method, rows["parent"].cost, comparison.best_bound) == ("estimate", None, None)
    assert comparison.notes[0] == "No cost is known for parent."


def test_an_endless_run_beside_a_wide_draw_is_located():
    text = "fun spin u = spin u\nfun wide b x = if b then 0 < x && x < 1000000000000 else spin ()"
    (row,) = loads(text).query().compare(["local"]).rows
    assert row.absorbing is False
    assert row.trap.endless.source.get_position(row.trap.endless.start)[0] == 0


def test_a_zero_timeout_gives_no_figures():
    result = load_query("bst", "bst 4 0 8").distribution("parent", timeout=0)
    assert (result.method, result.unexplored, result.absorbing) == ("bounds", 1, None)
    comparison = load_query("bst", "bst 4 0 8").compare(["parent", "hopeless:1"], timeout=0)
    assert {row.method for row in comparison.rows} == {"unknown"}
    assert comparison.cheapest is None


def test_a_runtime_error_keeps_its_location():
    query = loads("fun f x = ((0 <= x && x < 3) !x) && 6 / x > 2").query()
    for compute in (lambda: query.distribution("parent"), query.compare, query.chain):
        with pytest.raises(LuckError) as error:
            compute()
        assert "/" in error.value.diagnostics[0].span.text


def test_q_and_r_of_a_chain():
    chain = load_query("choice_tree", "trap").chain("parent")
    assert [state.node for state in chain.transient] == ["/", "/0", "/0/0", "/0/1"]
    assert [state.trapped for state in chain.transient] == [False, True, True, True]
    assert [state.label for state in chain.final] == ["V1"]
    assert chain.q == [(0, 1, mpq(1, 2)), (1, 2, mpq(1, 3)), (1, 3, mpq(2, 3)), (2, 1, 1), (3, 1, 1)]
    assert chain.r == [(0, 0, mpq(1, 2))]
    assert (chain.absorbing, chain.only_successes_absorb, chain.steps) == (False, True, None)
    assert not load_query("endless", "spin").chain().only_successes_absorb


def test_a_chain_shows_its_memories():
    chain = load_query("choice_tree", "nested").chain("hopeless:1")
    assert chain.steps == mpq(16, 5)
    assert "S = {/0/1}, n = 1" in {state.memory for state in chain.transient}


@pytest.mark.parametrize(("text", "limit"), [("bst 4 0 8", 60), ("bst 64 0 101", None)])
def test_a_chain_above_the_state_limit_is_rejected(text, limit):
    with pytest.raises(LuckError, match="chain-too-large"):
        load_query("bst", text).chain(limit=limit)


def test_the_manual_shows_the_example_strategy():
    manual = (Path(__file__).parents[2] / "docs" / "strategies.md").read_text(encoding="utf-8")
    namespace = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], namespace)
    query = load_query("bst", "bst 2 0 5")
    assert query.chain(namespace["Backoff"]()).q == query.chain(BACKOFF).q


@pytest.mark.parametrize(("interval", "expected"), [((0.8, 1.1), "restart"), ((0.85, 0.95), "hopeless:0")])
def test_an_estimate_is_cheapest_only_if_its_whole_interval_is_lower(interval, expected):
    rows = [
        StrategyRow("restart", "exact", True, cost=1.0),
        StrategyRow("hopeless:0", "estimate", True, cost=0.9, cost_interval=interval),
    ]
    assert find_cheapest_row(rows).strategy == expected
