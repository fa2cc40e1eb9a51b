"""Specialised runs follow the exact distribution. `LUCK_SEEDS` selects other random programs."""

import re
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from random import Random

import pytest

from luck_ls.api.module import load, loads
from luck_ls.backtracking.builtin import Local
from luck_ls.backtracking.exact_solver import solve_strategy
from luck_ls.runtime import namespace
from luck_ls.runtime.choice_tree import ChoiceTree
from luck_ls.runtime.limits import TooDeep, raise_recursion_limit
from luck_ls.sampling.option_tables import CELL_COUNT, OptionSelector
from luck_ls.sampling.specialised import SpecialisationTooLarge, SpecialisedRuns
from luck_ls.util.deadline import Deadline
from tests.oracle.programs import generate_small_program, get_seeds
from tests.oracle.text_programs import generate_text_program
from tests.sampling.fit import fits_distribution, get_masses
from tests.sampling.pipeline_programs import PipelineGenerator

RUN_COUNT = 1500
RUNTIME_FUNCTIONS = {
    "getrandbits": "an inline draw",
    "remove_option": "a retry of an inline choice",
    "complete_integer": "an early draw of an output",
    "draw_integer": "a draw of a materialised integer",
    "create_integer": "a materialised integer",
    "create_data": "materialised data",
    "undo": "a retry that undoes the store",
    "decide": "a probe of the store",
}
CODE_PATTERNS = {
    "'decide'": "a probe of a tabled domain",
    r"\.state\)": "a tabled domain that is materialised or drawn",
    r"add_comparison\(": "a comparison of a materialised integer",
    r"total \+=": "a loop with an accumulator",
    r"\[0\]\) is None": "a cached call with constant arguments",
    "LAST_OPTION": "a test that is settled in some runs",
}


def create_runs(query, **options):
    return SpecialisedRuns(query.compiled.program, query.compiled.settings, Deadline(), Random(1), **options)


def count_calls(runs, used):
    """Record in `used` which of `RUNTIME_FUNCTIONS` the generated code calls."""
    names = runs.evaluator.compiler.namespace.names
    for name in RUNTIME_FUNCTIONS:
        names[name] = lambda *arguments, name=name, function=names[name]: (
            used.add(name) or function(*arguments)
        )


def assert_follows_exact_distribution(query, used, **options):
    """Check π, ∅ included, and ρ under `local`."""
    program = query.compiled.program
    pi = query.distribution(top=None, timeout=600)
    with raise_recursion_limit():
        texts = {}
        for retrying in False, True:
            runs = create_runs(query, retrying=retrying, **options)
            count_calls(runs, used)
            values = [runs.generate() for _ in range(RUN_COUNT)]
            texts[retrying] = [None if each is None else program.valuation_text.show(each) for each in values]
        assert fits_distribution(texts[False], get_masses(pi) | ({None: pi.fail} if pi.fail else {}))
        local = solve_strategy(
            ChoiceTree(program, query.compiled.settings, Deadline()).root, Local(), Deadline()
        )
        assert fits_distribution(filter(None, texts[True]), local.rho if local.absorbing else {})


def test_random_programs_take_each_specialisation_and_follow_the_exact_distribution():
    program_counts = Counter()
    for seed in get_seeds(45):
        program, oracle = generate_small_program(seed)
        print(program)
        used = set()
        assert_follows_exact_distribution(oracle.query, used)
        program_counts.update(used)
    assert [RUNTIME_FUNCTIONS[name] for name in RUNTIME_FUNCTIONS if not program_counts[name]] == []


@pytest.mark.parametrize("seed", get_seeds(10))
def test_random_programs_follow_the_exact_distribution_without_unrolling(seed):
    assert_follows_exact_distribution(generate_small_program(seed)[1].query, set(), unrolls_sizes=False)


@pytest.mark.parametrize("seed", get_seeds(15))
def test_random_text_programs_follow_the_exact_distribution(seed):
    program, oracle = generate_text_program(seed)
    print(program)
    assert_follows_exact_distribution(oracle.query, set())


def test_random_pipelines_take_each_specialisation_and_follow_the_exact_distribution(monkeypatch):
    sources, program_counts = [], Counter()
    compile_source = namespace._compile_source
    monkeypatch.setattr(
        namespace, "_compile_source", lambda text: sources.append(text) or compile_source(text)
    )
    for seed in get_seeds(40):
        source = PipelineGenerator(seed).generate_program()
        print(source)
        sources.clear()
        assert_follows_exact_distribution(loads(source).query("f", int_range=(0, 2), depth=3), set())
        program_counts.update(code for code in CODE_PATTERNS if re.search(code, "".join(sources)))
    assert [CODE_PATTERNS[code] for code in CODE_PATTERNS if not program_counts[code]] == []


@pytest.mark.parametrize(
    "source",
    [
        # Aliased unknowns.
        "fun g n a b = if n > 0 then g (n - 1) b a else between 0 2 a && b > 0\nfun f x = g 2 x x",
        "fun g n a b = if n > 0 then g (n - 1) b a else a /= b\nfun f x y = g 1 x x || g 1 x y",
        "fun f x = all (fun y -> x /= y) [0, 1] && between 0 3 x",
        "fun f p = let (a, b) = p in between 0 2 a && between 0 2 b && fst p < snd p",
        "fun f xs = case xs of | [] -> True | x : rest -> rest == [x] end",
        # An output that equals a ground value, which can be too deep.
        "fun g n = if n == 0 then [] else n : g (n - 1)\nfun f n xs = between 0 4 n !n && xs == g n",
        # A draw that fails at the end must not become a failure inside an open choice.
        "fun f b x = case b of | True -> x > 5 | False -> x < 1 end",
        "fun f {m :: 1} = case m of | Just t -> (fun u -> True) (t :: Bool) | Nothing -> True end",
        # A settled comparison is not added to the store.
        "fun f x y = x <= 0 && y >= 1 && (x < y && True) && True !x && y > 3",
        "fun f {m :: 1} = m /= Just True && True",
        # The draws of linked integers outside the valuation follow their order of creation.
        "fun f b = fresh {x :: Int :: 1} in fresh {y :: Int :: 1} in between 0 9 y && x > y && b",
        # Weights, guards and literal patterns.
        "fun f n b = between 0 2 n && case b of | n % True -> True | False -> n > 0 end",
        "fun g n m = case m of | 3 % Just x if n > 0 -> between 0 n x | Nothing if n < 2 -> True end\n"
        "fun f n m = between 0 2 n !n && g n m",
        "fun f n m = between 0 1 n !n && case m of | Just True if n > 0 -> True | 2 % _ if n < 5 -> True end",
        "fun f n = between 0 3 n && case n of | 2 % 0 -> True | 1 -> True | _ -> True end",
        "fun f n m = between 0 2 n !n && case m of | 2 % Just True if n > 0 -> True "
        "| 3 % Just _ if n < 2 -> True | Nothing if n /= 1 -> True end",
        # Data that nothing constrains.
        "data T = A | B Bool Int | C T (Maybe T)\nsig f :: T -> Bool\nfun f t = True",
        "data T = A T | B (T, Bool) | C Bool\nfun f b t = case t of | C _ -> b | _ -> not b !t end",
        # Text and the prelude.
        "fun f s = listOf 0 2 (between 'a' 'b') s",
        'fun f {s :: 2} = all (fun c -> elem c "xy") s',
        'fun f {s :: 1} = s == "abc" || s == ""',
        "fun f s = fresh {t :: String :: 2} in listOf 0 2 (between 'a' 'b') t && s == t ++ \"!\" ++ t",
        "fun f c = c >= '|' || c < '\"'",
        "fun f c = between '\\u{0}' '\\u{2}' c",
        "fun f c = c <= '\\u{0}' && (if c == '\\u{0}' then True else False)",
        "fun f {xs :: 0} = listOf 1 3 (withEdges 0 2) xs && distinct xs",
        "fun f xs = permutationOf [1, 2, 3] xs",
        "fun f xs = listOf 0 2 (between 1 2) xs && sum xs < 4",
        "fun f x y = fix {x < y} && between 0 2 x && between 0 2 y",
    ],
)
def test_edge_cases_follow_the_exact_distribution(source):
    assert_follows_exact_distribution(loads(source).query("f", int_range=(0, 2), depth=3), set())


@pytest.mark.parametrize("name", ["red_black", "avl", "kv_store", "parentheses", "bank"])
def test_a_generator_of_outputs_creates_no_unknown(name):
    path = Path(__file__).parents[1] / "programs" / f"{name}.luck"
    runs, used = create_runs(load(path).query(path.read_text().split("\n")[0][7:]), retrying=True), set()
    count_calls(runs, used)
    assert sum(runs.generate() is not None for _ in range(200)) > 100
    assert used <= {"getrandbits", "remove_option"}


def test_labels_are_those_of_the_successful_options_and_change_no_value():
    source = """fun f xs = case xs of
      | [] -> True
      | 3 % x : rest -> collect {x} (between 0 3 x !x) && collect {0 - 1} (1 < 2) && x > 0 && f rest end"""
    query = loads(source).query(depth=6)
    labelled, plain = create_runs(query, retrying=True, labels=True), create_runs(query, retrying=True)
    for _ in range(200):
        value = labelled.generate()
        assert value == plain.generate()
        items = eval(query.compiled.program.valuation_text.show(value))
        assert [label for _, label in labelled.evaluator.get_labels()] == [n for x in items for n in (x, -1)]


def test_only_a_recursion_on_a_proper_subterm_becomes_a_loop():
    source = """fun g xs = case xs of | [] -> 0 | _ : rest -> 1 + g rest end
      fun h xs = case xs of | [] -> 0 | _ : _ -> 1 + h xs end
      fun f n x = between 5000 5001 n !n && x == g (range 1 n) - n
      fun endless n x = between 1 2 n !n && x == h [n]"""
    module = loads(source)
    runs = create_runs(module.query("f", int_range=(0, 2), depth=3), retrying=True)
    with raise_recursion_limit():
        assert runs.generate()[2] == 0
    with pytest.raises(TooDeep):
        create_runs(module.query("endless", int_range=(0, 2), depth=3), retrying=True).generate()


def test_compilation_in_increments_follows_the_exact_distribution():
    query = loads(PipelineGenerator(1).generate_program()).query("f", int_range=(0, 2), depth=3)
    runs = create_runs(query, retrying=False, step_increment=20)
    increment_count = 1
    while not runs.is_compiled:
        runs.advance_compilation()
        increment_count += 1
    assert increment_count > 5
    pi, show = query.distribution(top=None, timeout=600), query.compiled.program.valuation_text.show
    values = [runs.generate() for _ in range(RUN_COUNT)]
    assert pi.fail < 1
    assert fits_distribution([value and show(value) for value in values], get_masses(pi) | {None: pi.fail})


def test_compilation_stops_at_its_step_limit():
    with pytest.raises(SpecialisationTooLarge):
        create_runs(loads("fun f xs = listOf 1 3 (between 1 2) xs").query(), retrying=True, max_steps=10)


@pytest.mark.parametrize(
    "source",
    [
        f"data T = {' | '.join(f'C{i}' for i in range(500))}\n"
        "fun f t = case t of | C7 -> False | _ -> True end",
        "fun f xs = " + "case xs of | [] -> True | _ : xs -> " * 40 + "True" + " end" * 40,
        "fun f x = " + " || ".join(f"x == {i}" for i in range(100)),
        "fun f x = " + "not (" * 30 + "x < 3 && x > 0" + ")" * 30,
        "fun g0 = 1\n"
        + "".join(f"fun g{i + 1} = {' + '.join([f'g{i}'] * 8)}\n" for i in range(6))
        + "fun f x = x > 0 || x == g6 && x < 0",
        *[
            f"fun f xs = case xs of | [{', '.join(['_'] * length)}] -> all even xs | _ -> length xs < 2 end"
            for length in (16, 45)
        ],
        f"fun f s = case s of | \"{'a' * 60}\" -> True | _ -> listOf 0 1 (between 'b' 'c') s end",
    ],
    ids=[
        "constructors",
        "nested cases",
        "disjunction",
        "negations",
        "inlining",
        "pattern",
        "deep pattern",
        "string",
    ],
)
def test_a_large_term_runs_or_is_declined(source):
    query = loads(source).query(int_range=(1, 1), depth=50)
    with raise_recursion_limit(), suppress(SpecialisationTooLarge):
        runs = create_runs(query, retrying=True)
        assert runs.generate() is not None or runs.generate() is not None


def test_a_table_gives_each_option_its_exact_probability():
    rng = Random(0)
    for _ in range(200):
        weights = {number: rng.randint(1, 10 ** rng.randint(1, 30)) for number in rng.sample(range(1, 9), 4)}
        table = OptionSelector(rng).get_table(weights)
        cells, (_, numbers, boundaries) = table[:CELL_COUNT], table[CELL_COUNT]
        for number, (start, end) in zip(numbers, pairwise((0, *boundaries)), strict=True):
            share = Fraction(cells.count(0) * (end - start), boundaries[-1] or 1)
            assert (cells.count(number) + share) / CELL_COUNT == Fraction(
                weights[number], sum(weights.values())
            )


def test_full_caches_change_no_value():
    source = """fun g n x = if n == 0 then True else x /= n && g (n - 1) x
      fun f n x b = between 20 60 n !n && between 0 99 x && g n x
        && case b of | n % True -> x > 70 | False -> True end"""
    query = loads(source).query("f")
    cached, uncached = create_runs(query, retrying=True), create_runs(query, retrying=True)
    names = uncached.evaluator.compiler.namespace.names
    names["select_option"].__self__.free_table_count = 0
    names["domains"]._max_size = 30
    assert [cached.generate() for _ in range(300)] == [uncached.generate() for _ in range(300)]


@pytest.mark.parametrize(
    "weight", ['if s == "a" then 1 else 2', "length s + 1", "if (True !s) then 1 else 2"]
)
def test_a_weight_may_bind_the_string_that_its_case_tests(weight):
    source = f"""sig f :: String -> Bool
    fun f {{s :: 1}} = case s of | % ({weight}) % [] -> True | c : _ -> between 'a' 'b' c end"""
    assert_follows_exact_distribution(loads(source).query(), set())
