"""Counts, marginals and samples of linear systems equal brute force."""

from collections import Counter
from itertools import combinations, pairwise, product
from math import comb, inf, perm
from random import Random
from types import SimpleNamespace

import pytest

from luck_ls.counting.budget import BudgetExceeded, WorkBudget
from luck_ls.counting.constraint_trees import ConstraintTree
from luck_ls.counting.linear_counts import DisjointUnion, LinearCounter
from luck_ls.counting.linear_systems import LinearSystem
from luck_ls.util.deadline import Deadline
from luck_ls.util.interval_sets import contains_integer, iterate_integers, unite_intervals
from tests.oracle.programs import get_seeds
from tests.sampling.fit import fits_distribution

WIDE = 10**30


def create_counter(work=inf):
    return LinearCounter(WorkBudget(SimpleNamespace(deadline=Deadline()), work))


def build_system(domains, constraints):
    system = LinearSystem(dict(enumerate(domains)), {})
    for terms, allowed in constraints:
        system = system and system.restrict(terms, allowed)
    return system


def generate_system(seed):
    rng = Random(seed)

    def generate_intervals(radius):
        starts = [rng.randint(-radius, radius // 2) for _ in range(rng.choice([1, 1, 2]))]
        return unite_intervals([(start, start + rng.randint(1, radius + 1)) for start in starts])

    domains = [generate_intervals(3) for _ in range(rng.randint(2, 4))]
    constraints = []
    for _ in range(rng.randint(1, len(domains))):
        variables = rng.sample(range(len(domains)), rng.choice([2, 2, len(domains)]))
        constraints.append(
            ({each: rng.choice([1, -1] * 6 + [2, -3]) for each in variables}, generate_intervals(4))
        )
    solutions = [
        values
        for values in product(*map(iterate_integers, domains))
        if all(
            contains_integer(allowed, sum(values[each] * factor for each, factor in terms.items()))
            for terms, allowed in constraints
        )
    ]
    return build_system(domains, constraints), solutions


def sample_solutions(solved, variable_count, sample_count):
    rng, samples = Random(0), []
    for _ in range(sample_count):
        solved.sample(rng, values := {})
        samples.append(tuple(values[variable] for variable in range(variable_count)))
    return samples


@pytest.mark.parametrize("seed", get_seeds(80))
def test_counts_marginals_and_samples_equal_brute_force(seed):
    system, solutions = generate_system(seed)
    counter = create_counter()
    assert counter.count(system) == len(solutions)
    if not solutions:
        return
    for variable in system.domains:
        expected = Counter(values[variable] for values in solutions)
        marginal = counter.compute_marginal(system, variable)
        count_below = counter.get_cumulative_count(system, variable)
        for value in range(-5, 8):
            assert marginal(value) == count_below(value + 1) - count_below(value) == expected[value]
    samples = sample_solutions(counter.solve(system), len(system.domains), 400)
    assert fits_distribution(samples, dict.fromkeys(solutions, 1 / len(solutions)))


def test_the_random_systems_reach_both_methods():
    methods = Counter(type(create_counter().solve(generate_system(seed)[0])) for seed in range(80))
    assert methods[ConstraintTree] >= 10 and methods[DisjointUnion] >= 10


def test_a_chain_and_a_sum_cost_the_same_over_any_width():
    domains = [((1, WIDE),)] * 8
    chain = build_system(domains, [({b: 1, a: -1}, ((1, WIDE),)) for a, b in pairwise(range(8))])
    total = build_system(domains, [(dict.fromkeys(range(8), 1), ((WIDE, WIDE),))])
    counter = create_counter(2_000)
    assert (counter.count(chain), counter.count(total)) == (comb(WIDE, 8), comb(WIDE - 1, 7))
    assert all(list(each) == sorted(set(each)) for each in sample_solutions(counter.solve(chain), 8, 5))
    assert all(sum(each) == WIDE for each in sample_solutions(counter.solve(total), 8, 5))


def test_distinct_values_have_a_closed_form():
    def build_distinct(size, high):
        nonzero = ((-high, -1), (1, high))
        return build_system(
            [((1, high),)] * size, [({a: 1, b: -1}, nonzero) for a, b in combinations(range(size), 2)]
        )

    assert create_counter(500).count(build_distinct(6, WIDE)) == perm(WIDE, 6)
    samples = sample_solutions(create_counter().solve(build_distinct(3, 4)), 3, 1_000)
    expected = [values for values in product(range(1, 5), repeat=3) if len(set(values)) == 3]
    assert fits_distribution(samples, dict.fromkeys(expected, 1 / 24))


def test_a_wide_system_without_a_closed_form_is_refused_at_once():
    system = build_system([((1, WIDE),)] * 2, [({0: 2, 1: 3}, ((0, WIDE),))])
    with pytest.raises(BudgetExceeded):
        create_counter(10**9).count(system)
