"""The shortcuts for `distinct` on integers have the distribution of its source."""

from random import Random

import pytest

from luck_ls.api.module import loads
from luck_ls.backtracking.builtin import Local
from luck_ls.backtracking.exact_solver import solve_strategy
from luck_ls.runtime import links
from luck_ls.runtime.choice_tree import ChoiceTree
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.sampling import cliques
from luck_ls.sampling.direct import RandomRuns
from luck_ls.sampling.specialised import SpecialisedRuns
from luck_ls.sampling.tracing.traced_runs import TracedRuns
from luck_ls.util.deadline import Deadline
from tests.sampling.fit import fits_distribution, get_masses

RUN_COUNT = 1000
THREE_ITEMS = "listOf 3 3 (between 1 4) xs"


def create_runs(query, *, retrying):
    arguments = query.compiled.program, query.compiled.settings, Deadline(), Random(1)
    return [
        RandomRuns(*arguments, retrying=retrying, uses_cliques=True),
        SpecialisedRuns(*arguments, retrying=retrying),
        TracedRuns(*arguments, retrying=retrying, untraced_work=10),
    ]


@pytest.mark.parametrize(
    ("source", "is_drawn_at_once"),
    [
        ("f xs = listOf 0 4 (between 1 3) xs && distinct xs", True),
        ("f xs = listOf 2 3 (fun _ -> True) xs && distinct xs && all (fun x -> x > 0) xs", True),
        ("f xs = listOf 2 2 (fun x -> x > 5) xs && distinct xs || xs == []", False),
        ("f s = listOf 3 3 (fun c -> c > 'z') s && distinct s && notElem '|' s", True),
        ("f xs = listOf 2 2 (between 1 4) xs && notElem 2 xs && distinct xs", True),
        (
            "f ps = listOf 2 2 (fun p -> between 1 3 (fst p) && (snd p || True)) ps && distinct (map fst ps)",
            True,
        ),
        ("f a b c = all (between 1 4) [a, b, c] && distinct [c, a, b]", True),
        ("f n xs = between 1 2 n && listOf 2 2 (between (n + 0) 3) xs && distinct xs", True),
        ("f a = fresh {b :: Int :: 1} in between 0 2 a && between 0 2 b && distinct [b, a]", True),
        (f"f xs = {THREE_ITEMS} && (distinct xs && sum xs > 7 || sorted xs)", False),
        (f"f xs = {THREE_ITEMS} && (distinct xs && length xs > 3 || distinct (drop 1 xs))", True),
        (f"f xs = {THREE_ITEMS} !xs && distinct xs", False),
        (f"f xs = {THREE_ITEMS} && sum (drop 2 xs) > 1 && distinct xs", False),
        (f"f xs = {THREE_ITEMS} && fix {{distinct xs}}", True),
        (f"f xs = {THREE_ITEMS} && distinct xs && sorted (drop 1 xs)", False),
        (f"f xs = {THREE_ITEMS} && distinct xs && all (between 1 3) (drop 2 xs)", False),
        (f"f xs y = {THREE_ITEMS} && distinct xs && elem y xs && y /= 1", False),
        (f"f xs = {THREE_ITEMS} && (distinct (xs ++ take 1 xs) || sorted xs)", False),
    ],
)
def test_distinct_follows_the_exact_distribution(monkeypatch, source, is_drawn_at_once):
    sizes, draw = [], cliques._draw_without_replacement
    monkeypatch.setattr(
        cliques, "_draw_without_replacement", lambda *each: sizes.append(len(each[1])) or draw(*each)
    )
    monkeypatch.setattr(links, "_MAX_COPIED_LINKS", 2)
    query = loads(f"fun {source}").query("f", int_range=(0, 3), depth=4)
    program, pi = query.compiled.program, query.distribution(top=None, timeout=600)
    with raise_recursion_limit():
        root = ChoiceTree(program, query.compiled.settings, Deadline()).root
        rho = solve_strategy(root, Local(), Deadline()).rho
        for retrying, masses in (False, get_masses(pi) | ({None: pi.fail} if pi.fail else {})), (True, rho):
            for runs in create_runs(query, retrying=retrying):
                sizes.clear()
                values = [runs.generate() for _ in range(RUN_COUNT)]
                texts = [None if each is None else program.valuation_text.show(each) for each in values]
                assert fits_distribution(filter(None, texts) if retrying else texts, masses)
                assert isinstance(runs, TracedRuns) or bool(sizes) == is_drawn_at_once


def test_distinct_changes_the_store_a_linear_number_of_times():
    query = loads("fun f xs = listOf 1000 1000 (between 1 1000) xs && distinct xs").query(depth=3)
    general, specialised, traced = create_runs(query, retrying=True)
    with raise_recursion_limit():
        for runs in general, specialised, traced:
            text = query.compiled.program.valuation_text.show(runs.generate())
            assert sorted(map(int, text[1:-1].split(", "))) == list(range(1, 1001))
            assert len(runs.evaluator.store.trail) < 10_000
    assert not traced._recording_count
