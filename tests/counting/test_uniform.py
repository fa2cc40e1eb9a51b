"""`uniform` through each interface, on programs whose solutions have a known count."""

from collections import Counter
from itertools import islice
from math import comb, perm

import pytest
from gmpy2 import mpq

from luck_ls import LuckError, loads
from luck_ls.counting.counter import count_query_solutions
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.util.deadline import Deadline
from tests.oracle.measures import Oracle
from tests.sampling.fit import fits_distribution

MODULE = loads("""
fun isOrdered low high tree =
  case tree of
  | Empty -> True
  | Node x l r -> (low < x && x < high) !x && isOrdered low x l && isOrdered x high r
  end
fun isUndrawn low high tree =
  case tree of
  | Empty -> True
  | Node x l r -> low < x && x < high && isUndrawn low x l && isUndrawn x high r
  end
fun isTree keyCount tree = uniform (isOrdered 0 (keyCount + 1) tree)
fun areDisjoint count low high {intervals :: 40} =
  uniform (if count == 0 then intervals == []
    else case intervals of
      | [] -> False
      | (start, finish) : rest ->
          low <= start && start < finish && finish <= high && areDisjoint (count - 1) finish high rest
    end)
fun isPair a b = uniform (between 0 9 a && between a 19 b)
fun isFiltered a b c = (isPair a b {3} || (a == 0 && b == 1)) && a * b < 20 && between 0 1 c
fun isLabelled x = uniform ((collect {"low"} (between 0 2 x)) || (collect {"high"} (between 2 3 x)))
""")


def count_trees(key_count):
    return sum(comb(key_count, size) * comb(2 * size, size) // (size + 1) for size in range(key_count + 1))


def count_solutions(text, **settings):
    query = MODULE.query(text, **settings).compiled
    with raise_recursion_limit():
        return count_query_solutions(query.program, query.settings, Deadline()).count


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("isTree 40", count_trees(40)),
        ("isUndrawn 0 13", count_trees(12)),
        ("areDisjoint 6 0 1440", comb(1446, 12)),
        ("listOf 10 10 (between 1 1000) ?xs && sum ?xs == 1000", comb(999, 9)),
        ("listOf 6 6 (between 1 49) ?xs && distinct ?xs", perm(49, 6)),
        ("listOf 4 4 (between 1 40) ?xs && sorted ?xs && sum ?xs == 40", 478),
        ("listOf 15 15 (fun x -> between 0 5 x || between 3 9 x) ?xs", 10**15),
        ('listOf 2 2 (fun s -> matches "[a-z]{1,5}" s) ?xs', sum(26**size for size in range(1, 6)) ** 2),
    ],
)
def test_large_solution_sets_have_their_known_counts(text, expected):
    assert count_solutions(text, depth=50) == expected


def test_a_weight_of_zero_excludes_solutions_despite_early_draws():
    source = """
    fun isHigh count x = if count == 0 then x < 2 {0} || {1} x == 3 else isHigh (count - 1) x
    fun goal xs = uniform (listOf 12 12 (fun x -> between 0 3 x && (isHigh 1 x || x == 2)) xs)
    """
    assert {item for items in loads(source).query("goal").sample(20, seed=0) for item in items} == {2, 3}


def test_samples_of_search_trees_are_uniform():
    query = MODULE.query("isTree 5")
    trees = [*map(str, query.enumerate())]
    assert len(set(trees)) == count_trees(5)
    assert fits_distribution(map(str, query.sample(4_000, seed=0)), dict.fromkeys(trees, 1 / len(trees)))


def test_samples_of_a_wide_chain_have_the_exact_marginal():
    starts = [intervals[0][0] for intervals in MODULE.query("areDisjoint 3 0 60").sample(3_000, seed=0)]
    assert fits_distribution(starts, {start: comb(62 - start, 5) / comb(63, 6) for start in range(58)})


def test_a_seed_gives_the_same_values_whatever_is_cached():
    first, second = (MODULE.query("areDisjoint 2 0 99").sample(200, seed=1) for _ in range(2))
    assert first == second


def test_a_large_tree_query_is_exact_and_raises_its_depth():
    query = MODULE.query("isTree 60")
    sizes = query.distribution("local", feature="@size", top=None, method="exact")
    assert query.compiled.settings.depth > 60
    assert sizes.as_dict()["1"] == mpq(60, count_trees(60)) and len(sizes.as_dict()) == 61
    assert MODULE.query("isTree 7").compiled.settings.depth == 10


@pytest.mark.parametrize("strategy", ["restart", "local", "hopeless"])
def test_a_factorized_draw_followed_by_a_filter_equals_the_oracle(strategy):
    query = MODULE.query("isFiltered")
    result, expected = query.distribution(strategy, top=None, method="exact"), Oracle(query).rho(strategy)
    assert result.as_dict() == expected.outcomes and result.steps in (None, expected.steps)


def test_labels_come_from_the_first_trace():
    labels = MODULE.query("isLabelled").distribution(feature="@labels").as_dict()
    assert labels == {'"low"': mpq(3, 4), '"high"': mpq(1, 4)}


def test_one_value_has_one_trace_with_its_rank():
    assert MODULE.query("isPair").probability((9, 19)).p == mpq(1, 155)
    traces = MODULE.query("isPair").traces().traces
    assert Counter(len(trace.choices) for trace in traces) == {1: 155} and traces[-1].value == "(9, 19)"


def test_a_counterexample_shrinks_to_a_solution():
    query = MODULE.query("uniform (listOf 4 4 (between 1 1000) ?xs && sum ?xs == 1000)")
    assert query.test("all (fun x -> x < 400) xs", seed=0).counterexample == "[1, 1, 1, 997]"


def test_an_error_in_any_run_is_an_error():
    with pytest.raises(LuckError, match="Division by zero"):
        MODULE.query("uniform (between 0 1000 ?x && 6 / ?x >= 0)").sample(1, seed=0)


def test_uncountable_solutions_are_an_error():
    with pytest.raises(LuckError, match="cannot be counted"):
        MODULE.query("uniform (between 0 1000000000 ?x && ?x * ?x > 5)").sample(1)


def test_enumeration_is_lazy_without_a_count():
    values = MODULE.query("between 0 1000000000 ?x && ?x * ?x > 5").enumerate()
    assert list(islice(values, 3)) == [3, 4, 5]
