"""A graph with suspended values gives the oracle's results."""

from fractions import Fraction
from functools import cache
from itertools import count
from pathlib import Path
from random import Random

import pytest

from luck_ls.api.module import load, loads
from luck_ls.backtracking.loader import load_strategy
from luck_ls.graph.features.feature_fold import compute_feature_masses
from luck_ls.graph.reduction.product import ProductBuilder
from luck_ls.graph.reduction.slicing import SlicingBuilder
from luck_ls.inference.graph_bounds import iterate_family_bounds
from luck_ls.inference.requests import DistributionRequest
from luck_ls.util.deadline import Deadline
from tests.graph.oracle_checks import create_oracle
from tests.graph.reduction_checks import build_reduced_graph, check_reduced_graph
from tests.oracle.programs import get_seeds

SHAPES = Path(__file__).parents[2] / "benchmarks" / "generators" / "shapes.luck"
LIBRARY = """
fun append xs ys = case xs of | [] -> ys | x : r -> x : append r ys end
fun height t = case t of | Empty -> 0 | Node _ l r -> 1 + max (height l) (height r) end
fun keys t = case t of | Empty -> 0 | Node k l r -> k + keys l + keys r end
"""
KEYS = [
    "True",
    "True",
    "0 <= k && k <= 1",
    "(0 <= k && k <= 2) !k",
    "k == n",
    "(k == 0 || (0 <= k && k <= 1))",
    "(k == 1 {2} || {1} k == 2)",
    "(0 <= k && k <= 2) !k && k /= 1",
]
TREE_PRODUCERS = [
    "case t of | Empty -> True | n % Node k l r -> {key} && make (n - 1) l && make (n - 1) r end",
    "case t of | Empty -> True | 2 % Node k l r -> n > 0 && {key} && make (n - 1) l && make (n - 1) r end",
    "if n <= 0 then t == Empty else case t of | Node k l r -> {key} && make (n - 1) r && make (n - 2) l "
    "| _ -> False end",
    "case t of | Empty -> True | n % Node k l r -> {key} && make (n - 1) l && r == l end",
    "case t of | Empty -> True | n % Node k l r -> (0 <= k && k < 2) !k && make k l && make (n - 2) r end",
    "case t of | Empty -> True | n % Node k l r -> {key} && make (n - 1) l && (r == Empty || n == 1) end",
]
TREE_CONSUMERS = [
    "case t of | Empty -> True | Node k l r -> (a < k && k < 3) !k && {name} k r && {name} (a - 1) l end",
    "case t of | Empty -> True | Node k l r -> a <= k && {name} k l && {name} a r end",
    "case t of | Empty -> a /= 2 | Node k l r -> {name} (a + 1) l && {name} a r && k /= a end",
    "case t of | Empty -> True | Node k l r -> height l >= height r && {name} a l && {name} a r end",
    "case t of | Node k (Node j _ _) r -> j < k && {name} a r | _ -> True end",
    "case t of | Empty -> True | Node k l r -> if k == 0 then {name} a l else {name} a r && k > a end",
    "case t of | Empty -> a > 0 | Node k l r -> {name} (a + 1) l || {name} (a + 1) r end",
    "case t of | Empty -> True | Node k l r -> (k == 0 || k == 2) && l /= r || {name} a l end",
    "case t of | Empty -> True | Node k l r -> {name} a l !r end",
]
LIST_PRODUCERS = [
    "case t of | [] -> True | n % k : r -> {key} && make (n - 1) r end",
    "case t of | [] -> n < 3 | k : r -> n > 0 && {key} && make (n - 1) r end",
    "case t of | [] -> True | [k] -> n > 0 | n % k : j : r -> k < j && {key} && make (n - 2) r end",
]
LIST_CONSUMERS = [
    "case t of | [] -> a /= 1 | k : r -> not (a == 1 && k == 1) && {name} k r end",
    "case t of | k : j : r -> k <= j && {name} a (j : r) | _ -> True end",
    "case t of | [] -> True | k : r -> k + a < 4 && {name} (a + k) r end",
    "case t of | [] -> a > 0 | k : r -> k == a || {name} (a + 1) r end",
    "case t of | [] -> True | k : r -> {name} a r && all (fun j -> j /= k) r end",
]
GOALS = [
    "t = make {size} t && first 0 t",
    "t = make {size} t && first 0 t && second 0 t",
    "t = make {size} t && not (first 0 t)",
    "t = make {size} t && (first 0 t || second 1 t)",
    "t b = make {size} t && b == first 0 t",
    "t b = if b then make {size} t && first 0 t else make 1 t",
    "t = t /= {empty} && make {size} t && first 0 t",
    "t = fresh {{ s :: {type} :: 4 }} in make {size} s && first 0 s && t == s",
    "b = fresh {{ s :: {type} :: 4 }} in make {size} s && (if b then first 0 s else second 0 s)",
]


def generate_source(rng):
    is_tree = rng.random() < 0.6
    producers, consumers = (TREE_PRODUCERS, TREE_CONSUMERS) if is_tree else (LIST_PRODUCERS, LIST_CONSUMERS)
    type_, empty, size = ("Tree Int", "Empty", 2) if is_tree else ("[Int]", "[]", rng.randint(2, 3))
    lines = [LIBRARY, f"sig make :: Int -> {type_} -> Bool"]
    lines.append(f"fun make n t = {rng.choice(producers).format(key=rng.choice(KEYS))}")
    lines += [f"fun {name} a t = {rng.choice(consumers).format(name=name)}" for name in ("first", "second")]
    lines.append(f"fun goal {rng.choice(GOALS).format(size=size, type=type_, empty=empty)}")
    return "\n".join(lines)


@cache
def generate_case(seed):
    for attempt in count():
        rng = Random(f"{seed}/{attempt}")
        source = generate_source(rng)
        query = loads(source).query("goal", int_range=(0, 2), depth=rng.randint(3, 4))
        if oracle := create_oracle(query):
            graph = build_reduced_graph(ProductBuilder, query, "restart")
            if graph and graph.builder.suspends_values:
                return source, oracle, graph


def get_features(oracle):
    unknown = oracle.query.compiled.program.unknowns[0]
    return {"Tree": ["keys t", "height t"], "[]": ["sum t"]}.get(unknown.type.name.rpartition(".")[2], [])


@pytest.mark.parametrize("seed", get_seeds(40))
def test_two_passes_match_the_oracle(seed):
    source, oracle, graph = generate_case(seed)
    print(source)
    check_reduced_graph(graph, oracle, "restart", get_features(oracle))
    for builder_type, strategy in (ProductBuilder, "local"), (SlicingBuilder, ("restart", "local")[seed % 2]):
        if graph := build_reduced_graph(builder_type, oracle.query, strategy):
            check_reduced_graph(graph, oracle, strategy, get_features(oracle))


def test_a_shape_of_depth_six_is_solved():
    query = load(SHAPES).query("isShallow 6 ?t && isOrdered 0 21 ?t")

    @cache
    def compute_success(depth, width):
        """The probability that a shape of this `depth` takes keys from `width` integers."""
        splits = [(key, width - 1 - key) for key in range(width)] if depth else []
        node = sum(
            compute_success(depth - 1, left) * compute_success(depth - 1, right) for left, right in splits
        )
        return (1 + depth * node * Fraction(1, width or 1)) / Fraction(1 + depth)

    pi = query.distribution(feature="@size", method="exact", timeout=600)
    assert (pi.method, pi.fail) == ("exact", 1 - compute_success(6, 20))
    rho = query.distribution("restart", top=1, method="exact", timeout=600)
    assert rho.as_dict() == {"Empty": Fraction(1, 7) / compute_success(6, 20)}
    [row] = query.compare(["restart"], method="exact", timeout=600).rows
    assert row.steps == rho.steps
    assert query.probability("Node 3 Empty Empty", method="exact", timeout=600).p == Fraction(1, 840)


def test_local_gives_up_if_a_retry_would_see_the_same_value():
    source = f"""
    fun make n t = {TREE_PRODUCERS[0].format(key="True")}
    fun hasPath n t = case t of
      | Empty -> n == 0 | Node k l r -> k == 0 && (hasPath (n - 1) l || hasPath (n - 1) r) end
    fun goal t = make 2 t && (hasPath 1 t {{1}} || {{1}} hasPath 2 t)
    """
    query = loads(source).query("goal", int_range=(0, 1))
    assert build_reduced_graph(ProductBuilder, query, "restart").builder.suspends_values
    assert build_reduced_graph(ProductBuilder, query, "local") is None


@pytest.mark.parametrize("strategy", [None, "local"])
def test_families_over_a_shape_enclose_the_exact_masses(strategy):
    query = load(SHAPES).query("isShallow 5 ?t && isOrdered 0 24 ?t")
    feature = query.compile_feature("@size")
    request = DistributionRequest(query.compiled, strategy and load_strategy(strategy), feature, None)
    [(bounds, _)] = iterate_family_bounds(request, feature.program, Deadline(), is_product=True)
    graph = build_reduced_graph(ProductBuilder, query, strategy or "restart")
    grammar = graph.get_grammar(strategy or "restart", Deadline())
    assert bounds.unexplored < 1e-9
    for value, mass in compute_feature_masses(grammar, feature.program).items():
        expected = mass / grammar.root.mass if strategy else mass
        assert bounds.get_mass(value) <= expected <= bounds.get_mass(value) + bounds.unexplored
