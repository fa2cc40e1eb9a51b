"""A query under `@given`."""

import re
import shutil
import subprocess
import sys
from collections import Counter
from math import sqrt
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase, choices_to_bytes
from hypothesis.observability import ObservabilityConfig
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

import luck_ls
from benchmarks.bug_finding.workload import WORKLOAD_DIRECTORY
from luck_ls.testing.sketches import Derivation
from luck_ls.testing.value_encoding import encode_sketch
from tests.oracle.cases import CASES_DIRECTORY

ROOT = Path(__file__).parents[2]
BST = luck_ls.load(CASES_DIRECTORY / "bst.luck")
EMAIL = luck_ls.load(WORKLOAD_DIRECTORY / "email_address.luck")
LONG = luck_ls.loads("""
fun digits n xs = if n == 0 then xs == [] else case xs of
  | 0 % [] -> False | x : rest -> 0 <= x && x < 10 && digits (n - 1) rest end
fun numbers n xs = if n == 0 then xs == [] else case xs of
  | 0 % [] -> False | x : rest -> 0 <= x && x < 1000000000000 && numbers (n - 1) rest end
""")
# A loaded machine can make anything slow. The other health checks stay on.
BASE_SETTINGS = settings(database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow])


def draw_examples(strategy, count):
    values = []

    @seed(0)
    @settings(BASE_SETTINGS, max_examples=count)
    @given(strategy)
    def collect(value):
        values.append(value)

    collect()
    return values


def list_tried_values(strategy, fails, *, phases=(Phase.reuse, Phase.generate, Phase.shrink), database=None):
    """Each value tried. The last is the one that Hypothesis reports."""
    tried = []

    @settings(
        BASE_SETTINGS, max_examples=2000, phases=phases, database=database, derandomize=database is None
    )
    @given(strategy)
    def check(value):
        tried.append(value)
        assert not fails(value)

    with pytest.raises(AssertionError):
        check()
    return tried


def compute_chi_square_score(query, values, strategy):
    """Pearson's statistic, in standard deviations above its mean."""
    rho = {
        query.value(text): float(p) for text, p in query.distribution(strategy, top=None).as_dict().items()
    }
    counts, degrees_of_freedom = Counter(values), len(rho) - 1
    assert counts.keys() <= rho.keys()
    statistic = sum((counts[value] - p * len(values)) ** 2 / (p * len(values)) for value, p in rho.items())
    return (statistic - degrees_of_freedom) / sqrt(2 * degrees_of_freedom)


@pytest.mark.parametrize(("strategy", "other"), [("local", "restart"), ("restart", "local")])
def test_values_follow_rho(strategy, other):
    query = BST.query("bst 2 0 4")
    values = draw_examples(query.hypothesis(strategy), 2000)
    assert len(values) == 2000
    assert (
        compute_chi_square_score(query, values, strategy) < 5 < compute_chi_square_score(query, values, other)
    )


def test_values_follow_rho_behind_another_strategy():
    query = BST.query("bst 2 0 4")
    values = [tree for _, tree in draw_examples(st.tuples(st.booleans(), query.hypothesis()), 1000)]
    assert compute_chi_square_score(query, values, "local") < 5


def test_one_querys_choices_are_not_given_to_another():
    module = luck_ls.load(CASES_DIRECTORY / "faults" / "coin_and_port.luck")
    coins, ports = module.query("coin 999 1").hypothesis(), module.query("port").hypothesis()
    pairs = draw_examples(st.tuples(coins, ports), 100)
    assert sum(coin == module.constructors.Tails() for coin, _ in pairs) <= 1


def test_values_follow_rho_when_flatmap_arguments_are_mutated():
    module = luck_ls.load(CASES_DIRECTORY / "faults" / "coin_and_port.luck")

    def create_coins(flags):
        weights = (10**9, 1) if flags[0] else (1, 10**9)
        return st.tuples(st.just(flags[0]), module.query("coin", *weights).hypothesis())

    flag_lists = st.lists(st.integers(0, 1), min_size=4, max_size=4)
    # The first examples include the smallest value, which is Heads under any weights.
    pairs = draw_examples(flag_lists.flatmap(create_coins), 200)[50:]
    assert {(flag, type(coin).__name__) for flag, coin in pairs} == {(1, "Heads"), (0, "Tails")}


def test_each_distribution_has_its_own_label():
    def list_labels():
        strategies = [
            BST.query("bst 2 0 4").hypothesis(),
            BST.query("bst 2 0 5").hypothesis(),
            BST.query("bst 2 0 4").hypothesis("restart"),
            BST.query("bst 2 0 4", depth=1).hypothesis(),
            BST.query("bst", 2, 0, 6).hypothesis(),
            BST.query("bst", 2, 0, 7).hypothesis(),
            luck_ls.loads("fun g x = x == 1").query().hypothesis(),
            luck_ls.loads("fun g x = x == 2").query().hypothesis(),
        ]
        return [strategy.label for strategy in strategies]

    labels = list_labels()
    assert len(set(labels)) == len(labels)
    assert list_labels() == labels


def test_nothing_is_filtered_where_most_runs_fail():
    values = draw_examples(BST.query("bst 64 0 101").hypothesis("restart"), 20)
    assert len(values) == 20
    assert all(BST.call("bst", 64, 0, 101, tree) for tree in values)


def test_shrinking_tries_only_valid_values_and_ends_small():
    tried = list_tried_values(
        BST.query("bst 64 0 1000").hypothesis(), lambda tree: BST.call("height", tree) >= 3
    )
    assert all(BST.call("bst", 64, 0, 1000, tree) for tree in tried)
    assert max(BST.call("nodes", tree) for tree in tried) > 10
    assert BST.call("nodes", tried[-1]) == 3


def test_shrinking_keeps_an_invariant_of_the_whole():
    module = luck_ls.load(CASES_DIRECTORY / "redblack.luck")
    tried = list_tried_values(
        module.query("balanced 2 Black 0 100").hypothesis(), lambda t: module.call("keys", t) > 3
    )
    assert all(module.call("balanced", 2, module.constructors.Black(), 0, 100, tree) for tree in tried)
    assert module.call("keys", tried[-1]) <= 5


@pytest.mark.parametrize(
    ("module", "text", "fails", "shrink"),
    [
        (BST, "bst 10 0 42", lambda tree: BST.call("nodes", tree) >= 2, (Phase.shrink,)),
        (LONG, "digits 5000", lambda digits: digits[-1] == 7, ()),
        (EMAIL, "isEmail", lambda text: text.count(46) > 1, (Phase.shrink,)),
    ],
    ids=["shrunk", "seed", "computed from fresh unknowns"],
)
def test_a_failure_is_replayed_from_the_database(module, text, fails, shrink):
    database = InMemoryExampleDatabase()
    first, again = (
        list_tried_values(
            module.query(text, depth=6000).hypothesis(), fails, phases=phases, database=database
        )
        for phases in [(Phase.generate, *shrink), (Phase.reuse,)]
    )
    assert again[0] == first[-1]


def test_shrinking_tests_each_value_once():
    tried = list_tried_values(
        BST.query("bst 10 0 42").hypothesis(), lambda tree: BST.call("nodes", tree) >= 6
    )
    first_failure = next(index for index, tree in enumerate(tried) if BST.call("nodes", tree) >= 6)
    # Hypothesis generates up to this index, and then runs the failure again before and after shrinking.
    generated_count = max(10, 2 * (first_failure + 1))
    candidates = tried[generated_count + 1 : -1]
    assert len(set(candidates)) == len(candidates) > 5
    assert set(candidates).isdisjoint(tried[:generated_count])


def test_a_computed_value_shrinks_through_fresh_unknowns():
    tried = list_tried_values(EMAIL.query("isEmail").hypothesis(), lambda text: text.count(46) > 1)
    assert all(re.fullmatch(r"[^.][^@]*@\w+\.[a-z]{2,3}", bytes(text).decode()) for text in tried)
    assert bytes(tried[-1]) == b"0.0@0.aa"


def test_an_integer_shared_with_another_strategy_is_lowered():
    strategy = st.tuples(BST.query("bst 10 0 100").hypothesis(), st.integers(0, 100))
    tried = list_tried_values(strategy, lambda case: case[1] > 9 and f"Node({case[1]}," in repr(case[0]))
    assert repr(tried[-1]) == "(Node(10, Empty(), Empty()), 10)"


def test_a_shared_integer_may_decide_the_number_of_draws():
    @st.composite
    def draw_case(draw):
        count = draw(st.integers(0, 9))
        for _ in range(count):
            draw(st.booleans())
        return count, draw(LONG.query("digits 1").hypothesis())

    assert list_tried_values(draw_case(), lambda case: case[0] > 1 and [case[0]] == case[1])[-1][0] >= 2


def test_a_long_list_of_lists_shrinks_in_few_tests():
    module = luck_ls.loads("fun words xs = listOf 0 300 (listOf 1 3 (between 'a' 'z')) xs")
    tried = list_tried_values(module.query("words").hypothesis(), lambda words: "q" in "".join(words[1:]))
    assert tried[-1] == ["a", "q"]
    assert len(tried) < 100


def test_a_value_shrinks_under_flatmap():
    strategy = st.integers(1, 9).flatmap(lambda length: LONG.query("digits", length).hypothesis())
    assert list_tried_values(strategy, lambda digits: len(digits) > 2 and digits[2] > 3)[-1] == [0, 0, 4]


def test_a_list_of_values_shrinks():
    strategy = st.lists(BST.query("bst 4 0 9").hypothesis())
    tried = list_tried_values(strategy, lambda trees: any(BST.call("nodes", tree) > 1 for tree in trees))
    assert [BST.call("nodes", tree) for tree in tried[-1]] == [2]


def test_the_end_of_a_large_value_is_shrunk():
    tried = list_tried_values(LONG.query("digits 300", depth=400).hypothesis(), lambda digits: digits[-2] > 4)
    assert tried[-1] == [0] * 298 + [5, 0]


@pytest.mark.parametrize(("text", "count"), [("numbers 300", 6), ("digits 400", 1)])
def test_large_values_pass_the_health_checks(text, count):
    strategy = LONG.query(text, depth=500).hypothesis()
    assert len(draw_examples(st.tuples(*[strategy] * count), 12)) == 12


def test_a_shrunk_value_over_the_buffer_size_is_replayed():
    database, strategy = InMemoryExampleDatabase(), LONG.query("numbers 2000", depth=3000).hypothesis()
    sample = LONG.query("numbers 2000", depth=3000).read_raw_value(draw_examples(strategy, 2)[1])
    payload = encode_sketch(Derivation(sample).sketch)
    assert len(payload) > 8192
    seen = []

    @settings(BASE_SETTINGS, phases=[Phase.reuse], database=database)
    @given(strategy)
    def check(numbers):
        seen.append(numbers)

    check._hypothesis_internal_database_key = b"key"
    database.save(b"key", choices_to_bytes([(1).to_bytes(13), payload]))
    check()
    assert seen == draw_examples(strategy, 2)[1:]


def test_a_state_machine_runs_all_of_its_steps():
    step_counts = []

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            step_counts.append(0)

        @rule(tree=BST.query("bst 64 0 101").hypothesis())
        def count_step(self, tree):
            step_counts[-1] += 1

    run_state_machine_as_test(Machine, settings=settings(BASE_SETTINGS, max_examples=5, derandomize=True))
    assert max(step_counts) == 50


def test_labels_reach_statistics_and_observability():
    module = luck_ls.loads(
        "fun f x = fresh { y :: Int :: 1 } in between 3 4 y && x == y && collect {x + 1} True"
    )
    observations = []

    @settings(
        BASE_SETTINGS, max_examples=20, observability=ObservabilityConfig(callbacks=[observations.append])
    )
    @given(module.query("f").hypothesis())
    def check(x):
        pass

    check()
    cases = [each for each in observations if each.type == "test_case"]
    assert {(each.arguments["x"], *each.features.items()) for each in cases} == {
        (3, ("x + 1", 4)),
        (4, ("x + 1", 5)),
    }
    assert any("x + 1: 4" in each.content for each in observations if each.type == "info")


def test_the_default_depth_is_raised_for_each_argument():
    module = luck_ls.loads("""
    fun upTo n xs = case xs of | [] -> True | % 4 * n % _ : rest -> n > 0 && upTo (n - 1) rest end
    sig bits :: Int -> [Bool] -> Bool
    fun bits n xs = upTo n xs
    """)
    lengths = [max(map(len, draw_examples(module.query("bits", n).hypothesis(), 60))) for n in (3, 20, 2)]
    assert lengths == [3, 20, 2]


@pytest.mark.parametrize(
    ("predicate", "fails", "expected"),
    [
        ("listOf 1 30 (between 'a' 'z') x", lambda text: "q" in text[1:], "aq"),
        ('matches "[A-Z]{2}-[0-9]{1,6}" x', lambda text: "7" in text[4:], "AA-07"),
        (
            'fresh { a :: String :: 20 } in matches "[a-z]+(-[a-z]+)*" a && x == a ++ "@x"',
            lambda text: "-" in text,
            "a-a@x",
        ),
        (
            "uniform (listOf 4 4 (between 0 100) x && sum x == 100)",
            lambda parts: parts[1] > 30,
            [0, 31, 0, 69],
        ),
    ],
)
def test_strings_and_uniform_solutions_shrink(predicate, fails, expected):
    assert (
        list_tried_values(luck_ls.loads(f"fun f x = {predicate}").query("f").hypothesis(), fails)[-1]
        == expected
    )


def test_a_change_to_the_internals_gives_a_clear_error():
    script = (
        "from hypothesis.internal.conjecture.engine import ConjectureRunner\n"
        "del ConjectureRunner.new_shrinker\n"
        "import luck_ls.api.hypothesis_internals"
    )
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "does not have: ConjectureRunner.new_shrinker. Upgrade luck-ls" in errors


def test_an_unsatisfiable_query_raises():
    with pytest.raises(luck_ls.LuckError):
        draw_examples(luck_ls.loads("fun never b = b && not b").query().hypothesis(), 5)


def test_the_worked_example_finds_its_bug(tmp_path):
    shutil.copytree(ROOT / "examples" / "testing", tmp_path, dirs_exist_ok=True)
    command = [sys.executable, "-m", "pytest", "-q", "--hypothesis-seed=0"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 1 passed" in output
    guide = (ROOT / "docs" / "testing.md").read_text(encoding="utf-8")
    [shown] = re.findall(r"^Failing test case:.*?^\)$", guide, re.MULTILINE | re.DOTALL)
    assert " ".join(shown.split()) in " ".join(re.sub(r"(?m)^E ", "", output).split())
