"""Tuning meets a target with small weights, or reports a miss."""

from math import comb
from random import Random

import numpy as np
import pytest
from gmpy2 import mpq

from luck_ls.api.module import load, loads
from luck_ls.graph.features.feature_fold import NotFactored
from luck_ls.graph.shared_graph import get_shared_graph
from luck_ls.render.tuning import summarize_tuning
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.syntax.diagnostics import LuckError, apply_edits
from luck_ls.tuning.models import GraphModel
from luck_ls.tuning.weights import create_weight_edits, find_weighted_choices
from luck_ls.util.deadline import Deadline
from tests.cli.command_runner import CASES
from tests.oracle.programs import generate_small_program, get_seeds

DIE = "data Face = A | B | C\nfun die f = case f of | A -> True | 9 % B -> True | 90 % C -> True end"


def check_model(query, again, feature, strategy, rng):
    """The recorded circuit gives the exact figures at other weights, and their derivatives."""
    choices = find_weighted_choices(query.checked, query.compiled.program)
    weights = [weight for choice in choices for weight in choice.weights]
    factors = [rng.randint(1, 9) for _ in weights]
    edited = again(apply_edits(query.checked.source.text, create_weight_edits(weights, factors)))
    expected = edited.distribution(strategy, feature=feature, top=None).as_dict()
    with raise_recursion_limit():
        graph = get_shared_graph(query.compiled.program, query.compiled.settings, Deadline())
        model = GraphModel(
            graph, strategy, query.compile_feature(feature).program, choices, [*expected], Deadline()
        )
    point = np.array(factors, float)
    assert model.compute_probabilities(point) == pytest.approx([*map(float, expected.values())], rel=1e-9)
    partials, direction = (np.array([rng.random() for _ in each]) for each in (expected, factors))
    gradient = model.compute_gradient(partials)
    up, down = (
        partials @ model.compute_probabilities(point * np.exp(step * direction)) for step in (1e-5, -1e-5)
    )
    assert gradient @ direction == pytest.approx((up - down) / 2e-5, abs=1e-8)


@pytest.mark.parametrize("seed", get_seeds(40))
def test_gradients_on_random_programs(seed):
    (program, oracle), rng = generate_small_program(seed), Random(seed)
    if len(oracle.pi()) < 2:
        pytest.skip("it has one outcome")
    try:
        check_model(
            program.query(),
            lambda source: program._replace(source=source).query(),
            rng.choice([*program.features, "@size"]),
            rng.choice(["restart", "local", "hopeless"]),
            rng,
        )
    except NotFactored:
        pytest.skip("the graph cannot weigh this feature")


@pytest.mark.parametrize("feature", ["nodes tree", "height tree", "nodes tree > height tree + 2"])
def test_gradients_of_a_large_count(feature):
    query = load(CASES / "bst.luck").query("bst 8 0 15")
    check_model(query, lambda source: loads(source).query(query.text), feature, "local", Random(0))


@pytest.mark.parametrize(
    ("file", "text", "feature", "mean", "strategy"),
    [
        ("bst", "bst 32 0 60", "nodes tree", 10, "local"),
        ("bst", "bst 8 0 15", "height tree", 2, "restart"),
        ("bst", "bst 8 0 15", "nodes tree", 1, "hopeless"),
        ("bst", "bst 2 0 4", "nodes tree", 2, "hopeless:1"),
        ("bst", "bst 2 0 4", "nodes tree", 0.5, "parent"),
        ("lists", "sorted 0", "@depth", 2, "local"),
        ("typed_terms", "typed 2 [] (Arrow Base Base)", "apps term", 2, "local"),
    ],
)
def test_a_mean(file, text, feature, mean, strategy):
    tuning = load(CASES / f"{file}.luck").query(text).tune(feature, mean=mean, strategy=strategy, timeout=300)
    after = loads(tuning.text).query(text).distribution(strategy, feature=feature, top=None)
    assert abs(tuning.before.mean - mean) > 0.02 * mean >= abs(after.mean - mean)
    assert tuning.met
    assert tuning.after.as_dict() == after.as_dict()
    assert after.as_dict().keys() == tuning.before.as_dict().keys()
    assert all(int(change.after.split()[0]) <= 40 for change in tuning.changes)


def test_uniform():
    tuning = loads(DIE).query().tune("f", uniform=True)
    assert tuning.text == DIE.replace("90", "1").replace("9", "1")
    assert tuning.error == 0


def test_given_shares_leave_the_rest_to_other_values():
    tuning = loads(DIE).query().tune("f", shares={"A": "50%"}, tolerance="0.1%")
    assert abs(tuning.after.as_dict()["A"] - mpq(1, 2)) <= mpq(1, 1000)


def test_a_share_of_zero_leaves_the_value_possible():
    tuning = loads(DIE).query().tune("f", shares={"A": 0.5, "B": "1/2"})
    assert 0 < tuning.after.as_dict()["C"] <= mpq(2, 100)


def test_a_rare_value_is_tuned_despite_a_small_gradient():
    source = "fun list {xs :: 60} = case xs of | 200 % [] -> True | x : rest -> x && list rest end"
    assert loads(source).query().tune("@depth", mean=20, strategy="restart").met


def test_weights_that_meet_the_target_are_kept():
    tuning = loads(DIE).query().tune("f", shares={"C": "90%"})
    assert (tuning.met, tuning.edits) == (True, [])


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("fun f x = x == 1 || x == 2", {"mean": 7}, "run from 1 to 2"),
        ("fun f x = x == 1 || x == 2", {"shares": {3: 0.5}}, "never 3"),
        ("fun f x = 0 < x && x < 9", {"mean": 2}, "No weight in this file affects"),
    ],
)
def test_a_missed_target_is_reported(source, target, reason):
    tuning = loads(source).query().tune("x", **target)
    assert not tuning.met
    assert tuning.error <= tuning.error_before
    assert summarize_tuning(tuning).startswith("Target missed.")
    assert reason in summarize_tuning(tuning)
    assert "Weights alone cannot reach this target." in summarize_tuning(tuning)


@pytest.mark.parametrize(("mean", "weights"), [(8, (1000, 1)), (10**30, (1000, 1)), (-400, (1, 1000))])
@pytest.mark.parametrize("tolerance", ["0.1%", "10%"])
def test_a_distant_mean_gets_the_extreme_weights(mean, weights, tolerance):
    tuning = loads("fun f x = x == 7 || x == 0").query().tune("x", mean=mean, tolerance=tolerance)
    assert tuning.after.mean == mpq(7 * weights[0], 1001)
    assert tuning.mean_range == (mpq(7, 1001), mpq(7000, 1001))


@pytest.mark.parametrize("seed", get_seeds(6))
def test_no_weights_on_a_grid_are_closer_to_missed_shares(seed):
    rng = Random(seed)
    template = "fun coin b = case b of | {} % True -> True | {} % False -> True end\n"
    template += "fun f a b c = coin a && coin b && coin c"
    feature = "(if a then 1 else 0) + (if b then 1 else 0) + (if c then 1 else 0)"
    counts = [rng.randint(1, 9), rng.randint(0, 1), rng.randint(0, 1), rng.randint(1, 9)]
    shares = {value: mpq(count, sum(counts)) for value, count in enumerate(counts)}
    tuning = loads(template.format(1, 1)).query("f").tune(feature, shares=shares, timeout=300)
    errors = [
        sum(abs(comb(3, k) * p**k * (1 - p) ** (3 - k) - share) for k, share in shares.items()) / 2
        for p in (mpq(numerator, 100) for numerator in range(1, 100))
    ]
    assert tuning.error <= min(errors) + mpq(1, 1000)


def test_an_unreachable_mean_within_the_range_of_values():
    query = load(CASES / "faults" / "digits.luck").query("digits 4")
    tuning = query.tune("len xs", mean=2.5, tolerance="20%", timeout=300)
    assert tuning.mean_range[0] < tuning.before.mean < 0.33 < tuning.after.mean == tuning.mean_range[1]
    assert not tuning.unreachable
    assert "as far as a local search can tell" in summarize_tuning(tuning)


def test_weights_are_found_although_success_underflows_a_float():
    source = (CASES / "faults" / "zeros.luck").read_text(encoding="utf-8")
    source += "\nfun f b {xs :: 200} = (b || not b) && zeros 170 xs"
    tuning = loads(source).query("f").tune("b", shares={True: "75%"}, strategy="restart", timeout=300)
    assert tuning.met


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("case b of | True -> True | False -> True", "case b of | 3 % True -> True | False -> True"),
        ("case b of (True → True) (False → True)", "case b of (3 % True → True) (False → True)"),
        ("case b of |w%True -> True | _ -> True", "case b of |% 3 * w%True -> True | _ -> True"),
        ("case b of | % w % True -> b | _ -> True", "case b of | % 3 * w % True -> b | _ -> True"),
        ("case b of | % w / 1 % True -> b | _ -> True", "case b of | % 3 * (w / 1) % True -> b | _ -> True"),
        ("case b of | % 7 * w % True -> b | _ -> True", "case b of | % 3 * w % True -> b | _ -> True"),
        (
            "case b of | (* % *) w % True -> b | _ -> True",
            "case b of | (* % *) % 3 * w % True -> b | _ -> True",
        ),
        ("b (* || *) || not b", "b (* || *) {3} || not b"),
        ("not b || b", "not b || {3} b"),
        ("not b {2} || {w + 0} b", "not b {1} || {3 * (w + 0)} b"),
    ],
)
def test_each_spelling_of_a_weight(before, after):
    start = "fun w = 1\n-- 🎲\r\nfun f b = "
    assert loads(start + before).query().tune("b", shares={True: "3/4"}).text == start + after


def test_a_weight_of_zero_is_unchanged():
    tuning = loads(DIE.replace("| A", "| 0 % A")).query().tune("f", uniform=True)
    assert tuning.after.as_dict() == {"B": mpq(1, 2), "C": mpq(1, 2)}
    assert "0 % A" in tuning.text


def test_a_negative_weight_never_hides_a_value():
    source = """fun f p = case p of | % 0 - 1 % (True, True) -> True | 4 % (_, False) -> True
                                    | 50 % _ -> True end"""
    query = loads(source).query()
    tuning = query.tune("p == (False, True)", shares={True: "1%"}, tolerance="0.1%")
    assert loads(tuning.text).query().distribution().as_dict().keys() == query.distribution().as_dict().keys()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("fun f x = x || not x", "has no mean"),
        ("fun f x = x < 0 && x > 0", "backtracking may never end"),
        (f"fun f x = x == 2 {{{10**400}}} || x == 1", "past the limit"),
        (f"fun f x = x == 0 || x == {10**400}", "past the limit"),
    ],
    ids=["no mean", "no success", "vast weight", "vast value"],
)
def test_unsupported_requests_are_rejected(source, message):
    with pytest.raises(LuckError, match=message):
        loads(source).query().tune("x", mean=1)
