"""Bounds from call families enclose the exact masses of the ordinary graph."""

from collections import Counter
from dataclasses import replace
from functools import cache
from random import Random

import pytest
from gmpy2 import mpq

from luck_ls.api.module import load, loads
from luck_ls.graph.families import family_builder
from luck_ls.graph.families.family_builder import FamilyBuilder
from luck_ls.graph.families.grid_arithmetic import GridArithmetic
from luck_ls.graph.families.linear_forms import NotParametric
from luck_ls.graph.features.feature_fold import compute_feature_masses
from luck_ls.graph.intervals import get_bounds
from luck_ls.graph.shared_graph import Graph
from luck_ls.graph.vectors import VectorArithmetic
from luck_ls.inference import graph_bounds
from luck_ls.inference.graph_bounds import iterate_family_bounds
from luck_ls.inference.requests import DistributionRequest
from luck_ls.lint import expectations
from luck_ls.lint.expectations import _ExpectationChecker
from luck_ls.render.distribution_text import format_distribution
from luck_ls.util.deadline import Deadline, OutOfTime
from tests.cli.command_runner import ROOT
from tests.graph.oracle_checks import build_graph
from tests.graph.range_programs import LIBRARY
from tests.oracle.programs import get_seeds

PROGRAM_COUNT = 30
KEYS = [
    "(low < x && x < high) !x",
    "inside low high x !x",
    "(low <= x && x <= high) !x",
    "(low + 2 < x && x < high - 1) !x",
    "(low < x && x <= high && x <= low + 20) !x",
    "(high - 12 < x && low < x && x < high) !x",
]
TAGS = [
    "tag == 0",
    "tag == x",
    "inside 0 4 tag",
    "inside low high tag !tag",
    "(inside 0 9 tag !tag && tag > 2)",
]


def generate_tree_source(rng):
    left = f"gen (n - 1) low {rng.choice(['x', 'x', '(x - 1)', '(x + 1)', 'high'])} l"
    right = f"gen {rng.choice(['(n - 1) x', '(n - 2) x', '(n - 1) (x + 1)', '(n - 1) (high - 3)'])} high r"
    calls = rng.choice(
        [
            f"{left} && {right}",
            f"({left} && r == Tip) {{2}} || {{1}} ({left} && {right}) || (l == Tip && {right})",
            f"{left} && {right} && nodes l <= nodes r",
            f"{left} && (if x + 2 < high then {right} else r == Tip)",
            f"({left} && r == Tip) {{high - low}} || {{5}} (l == Tip && {right})",
            f"x /= low + 3 && {left} && {right}",
            f"{left} && {right} && (high - low > 12 || x == high - 1)",
        ]
    )
    tip_weight = rng.choice(["0", "1", "2", "high - low", "12 - 2 * (high - low)"])
    fork_weight = rng.choice(["n", "n", "high - low - 3"])
    return f"""{LIBRARY}
    fun gen n low high t = if n <= 0 then t == Tip else case t of
      | % {tip_weight} % Tip -> {rng.choice(["True", "True", "high - low < 9"])}
      | % {fork_weight} % Fork x tag l r -> {rng.choice(KEYS)} && ({calls}) && {rng.choice(TAGS)}
    end"""


def generate_budget_source(rng):
    """The parameter is a budget, with no translation symmetry, and may have three dependent calls."""
    first, second, third = rng.choices(["x", "(high - x)", "(x - 5)", "(2 * x)", "(0 - x)", "high", "7"], k=3)
    return f"""{LIBRARY}
    fun gen n low high t = if n <= 0 then t == Tip else case t of
      | Tip -> high < {rng.randint(-3, 30)}
      | 2 % Fork x tag l r -> (low <= x && x <= high) !x && tag == 2 * high && gen (n - 1) low {first} l &&
        case r of
        | Tip -> True
        | Fork a b c d -> a == 0 && b == 0 && gen (n - 1) low {second} c && gen (n - 2) low {third} d
        end
    end"""


@cache
def create_query(seed):
    rng = Random(seed)
    source = generate_budget_source(rng) if seed % 3 == 0 else generate_tree_source(rng)
    text = f"gen 3 ({rng.randint(-4, 2)}) {rng.randint(14, 28)} ?t"
    return f"{source}\n-- >>> {text}", loads(source).query(text, depth=rng.choice([4, 5, 12]))


def build_families(query):
    builder = FamilyBuilder(query.compiled.program, query.compiled.settings)
    return builder, builder.build(Deadline(), 100)


def compute_masses(query, graph):
    """Each figure of `graph`, by a key that describes it."""
    masses = dict(graph.compute_non_success_mass(Deadline()).failures)
    for strategy in "restart", "local":
        if grammar := graph.get_grammar(strategy, Deadline()):
            masses[strategy] = grammar.root.mass
            for feature in "@size", "(nodes t, height t)":
                table = compute_feature_masses(grammar, query.compile_feature(feature).program)
                masses |= {(strategy, feature, value): p for value, p in table.items()}
    return masses


@pytest.mark.parametrize("seed", get_seeds(PROGRAM_COUNT))
def test_bounds_enclose_the_exact_masses(seed, monkeypatch):
    source, query = create_query(seed)
    print(source)
    expected = compute_masses(query, build_graph(query).get_compact_graph(VectorArithmetic))
    monkeypatch.setattr(family_builder, "_MIN_OCTAVE", 4)
    monkeypatch.setattr(family_builder, "_MIN_BLOCK_POINTS", 200)
    for resolution in None, 2:
        monkeypatch.setattr(family_builder, "MAX_POINTWISE_RANGE", 0 if resolution else 1_000)
        try:
            actual = compute_masses(query, Graph(*build_families(query), GridArithmetic(resolution)))
        except NotParametric:
            pytest.skip("the program has no families")
        for key in actual.keys() | expected.keys():
            low, high = get_bounds(actual.get(key, mpq(0)))
            assert low <= expected.get(key, 0)
            assert key not in actual or expected.get(key, 0) <= high
            assert resolution or expected.get(key, 0) - low < mpq(1, 10**12)


def test_most_random_programs_have_families():
    counts = Counter()
    for seed in range(PROGRAM_COUNT):
        try:
            counts[build_families(create_query(seed)[1])[0].calls.point_count > 0] += 1
        except NotParametric:
            counts[False] += 1
    assert counts[True] >= PROGRAM_COUNT * 2 // 3


def test_quotient_of_the_width_is_declined():
    source = """fun gen n low high t = if n == 0 then t == Empty else case t of
      | Empty -> True
      | % (high - low) / 2 % Node x l r ->
        (low < x && x < high) !x && gen (n - 1) low x l && gen (n - 1) x high r
    end"""
    with pytest.raises(NotParametric):
        build_families(loads(source).query("gen 3 0 50"))


@pytest.mark.parametrize("strategy", [None, "local"])
def test_red_black_trees_are_solved(strategy):
    query = load(ROOT / "tests" / "programs" / "red_black.luck").query("isRedBlack 3 Red 0 1000")
    result = query.distribution(strategy, feature="@size", top=None, method="exact", timeout=300)
    assert result.method == "bounds"
    assert 0 <= result.unexplored < mpq(1, 10**10)


def test_failure_mass_needs_no_feature():
    query = load(ROOT / "tests" / "cases" / "bst.luck").query("bst 64 0 1000")
    result, sizes = [query.distribution(feature=each, top=0, timeout=300) for each in (None, "@size")]
    assert (result.method, result.groups, result.fail) == ("bounds", [], sizes.fail)
    assert 0 <= 1 - result.fail - result.omitted == result.unexplored < mpq(1, 10**10)


LISTS = """
fun ascending n low high xs = if n == 0 then xs == [] else case xs of
  | [] -> True
  | 3 % x : rest -> between low high x !x && ascending (n - 1) x high rest
end
fun amounts n budget xs = if n == 0 then xs == [] else case xs of
  | [] -> True
  | 3 % x : rest -> between 1 100 x !x && budget > -150000 && amounts (n - 1) (budget - 1000 * x) rest
end"""


def test_absence_of_failure_is_proved_on_a_wide_range():
    result = loads(LISTS).query("ascending 5 0 3000").expect("fail == 0", timeout=300)
    assert (result.verdict, result.method) == ("passed", "exact")


def test_edge_estimate_excludes_unreachable_parameters():
    """An estimate above `MAX_EXPANDED_EDGES` would make bounds the final result."""
    query = loads(LISTS).query("amounts 4 0")
    edge_count = build_graph(query).builder.calls.edge_count
    assert edge_count / 4 < build_families(query)[0].estimated_edge_count < 4 * edge_count


def test_expectation_waits_for_the_exact_figure_after_tight_bounds(monkeypatch):
    compute_bounds = _ExpectationChecker._compute_bounds
    methods = []

    def interrupt_first_attempt(checker, strategy, deadline):
        result = compute_bounds(checker, strategy, Deadline())
        if not methods:
            result = replace(result, method="bounds", unexplored=mpq(1, 10**12))
        methods.append(result.method)
        return result

    monkeypatch.setattr(_ExpectationChecker, "_compute_bounds", interrupt_first_attempt)
    monkeypatch.setattr(expectations, "_EXACT_PROBABILITY_SECONDS", 0)
    result = loads(LISTS).query("ascending 2 0 5").expect("P(@size > 2) == 0", timeout=300)
    assert (result.verdict, methods) == ("passed", ["bounds", "exact"])


def test_timeout_in_families_leaves_a_note(monkeypatch):
    def raise_timeout(*_):
        raise OutOfTime

    monkeypatch.setattr(graph_bounds, "GridArithmetic", raise_timeout)
    query = loads(LISTS).query("ascending 4 0 2000")
    result = query.distribution("local", feature="@size", samples=100, timeout=300)
    assert any("calls over a wide range" in note.message for note in result.notes)


def test_parts_of_failure_show_only_certain_digits():
    """∅ is known to many digits from the tiny success mass, but its parts are not."""
    source = """fun gen n low high t = if n == 0 then t == Empty else case t of
      | 1000 % Empty -> False
      | Node x l r -> (low < x && x < high) !x && gen (n - 1) low x l && gen (n - 1) x high r
    end"""
    query = loads(source).query("gen 3 0 20000")
    feature = query.compile_feature("@size")
    request = DistributionRequest(query.compiled, None, feature, None)
    result, _ = next(iterate_family_bounds(request, feature.program, Deadline()))
    assert result.fail - sum(part.p for part in result.blame) > 1000 * result.unexplored
    [line] = [line for line in format_distribution(result).splitlines() if "no integer fits" in line]
    assert line.lstrip().startswith("≥")


@pytest.mark.parametrize("high", [10**9, 2**63])
def test_very_wide_range_encloses_the_closed_form(high):
    """The query fails if a child is a node with an empty range, which requires a key at an end."""
    query = load(ROOT / "tests" / "cases" / "bst.luck").query(f"bst 2 0 {high}")
    feature = query.compile_feature("@size")
    request = DistributionRequest(query.compiled, None, feature, None)
    *_, (result, _) = iterate_family_bounds(request, feature.program, Deadline())
    assert result.unexplored < mpq(1, 10**8)
    assert result.fail <= mpq(2, 3) / (high - 1) <= result.fail + result.unexplored
    expected = mpq(2, 3) / 4
    assert result.as_dict()["1"] <= expected <= result.as_dict()["1"] + result.unexplored
