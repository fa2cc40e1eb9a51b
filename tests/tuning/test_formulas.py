"""Formulas evaluated at given values equal the numeric results."""

import copy
import pickle
import re
from random import Random

import pytest
import sympy
from gmpy2 import mpq

from luck_ls.api.module import load, loads
from luck_ls.backtracking.loader import load_strategy
from luck_ls.render.formulas import format_formulas, serialize_formulas
from luck_ls.syntax.diagnostics import LuckError, apply_edits
from luck_ls.tuning.formulas import find_integer_constants
from luck_ls.tuning.sweeps import compute_sweeps
from luck_ls.tuning.weights import create_weight_edits, find_weighted_choices
from luck_ls.util.deadline import Deadline
from tests.cli.command_runner import CASES
from tests.oracle.programs import generate_small_program, get_seeds

STRATEGIES = ["restart", "local", "hopeless", "hopeless:1", "parent"]
COIN = "fun coin w b = case b of | w % True -> True | 3 % False -> True end\n"


def get_figures(result):
    return (
        result.absorbing,
        result.as_dict(),
        result.omitted,
        result.fail,
        result.diverge,
        result.steps,
        result.mean,
    )


def create_query_with_constants(program, source, values):
    declarations = "".join(f"\nfun {name} = {value}" for name, value in values.items())
    return program._replace(source=source + declarations).query()


def check_formulas_match_numeric_result(seed, source, written, other):
    (program, oracle), rng = generate_small_program(seed), Random(seed)
    # The chains of the last two can be far larger than the tree.
    strategies = STRATEGIES if len(oracle.traces) <= 30 else STRATEGIES[:-2]
    query = create_query_with_constants(program, source, written)
    names = [
        name for name in written if name in find_integer_constants(query.checked, query.compiled.program)
    ]
    if not names:
        pytest.skip("the query reaches no weight")
    other = written | {name: other[name] for name in names}
    for strategy in None, *rng.sample(strategies, 2):
        feature = rng.choice([None, *program.features])
        result = query.formulas(names, strategy, feature=feature, top=None)
        values = {name: other[name] for name in names}
        if not result.holds_at(values):
            values = {name: written[name] for name in names}
        numeric = create_query_with_constants(program, source, written | values)
        expected = numeric.distribution(strategy, feature=feature, top=None)
        assert get_figures(result.at(values)) == get_figures(expected), (strategy, feature, source)
        for outcome in serialize_formulas(result)["outcomes"][:2]:
            assert str(sympy.sympify(outcome["p"]).subs(values)) == str(expected.as_dict()[outcome["value"]])


@pytest.mark.parametrize("seed", get_seeds(16))
def test_random_weights(seed):
    (program, _), rng = generate_small_program(seed), Random(seed)
    query = program.query()
    weights = [
        w for choice in find_weighted_choices(query.checked, query.compiled.program) for w in choice.weights
    ]
    marked = apply_edits(
        program.source, create_weight_edits(weights, [777 + at % 2 for at in range(len(weights))])
    )
    spellings = ["stop", "stop", "1", "go", "(stop + 1)", "(stop * go)", "(stop / 2 + 1)", "(6 - stop)"]

    def replace_weight(match):
        weight = rng.choice(spellings)
        return (
            f"{match[1]}% {weight} %"
            if match[1] and match[2]
            else f"{match[1] or ''}{weight}{match[2] or ''}"
        )

    source = re.sub(r"([|(]\s*)?77[78]( %)?", replace_weight, marked)
    check_formulas_match_numeric_result(
        seed, source, {"stop": 2, "go": 3}, {"stop": rng.randint(1, 9), "go": rng.randint(1, 9)}
    )


@pytest.mark.parametrize("seed", get_seeds(10))
def test_symbols_in_arbitrary_positions_give_the_numeric_result(seed):
    program, _ = generate_small_program(seed)
    source = re.sub(r"(?<![\w{])([12])(?!\w| ::)", r"n\1", program.source)
    check_formulas_match_numeric_result(
        seed, source, {"n1": 1, "n2": 2}, {"n1": 1 + seed % 2, "n2": 2 + seed % 3}
    )


@pytest.mark.parametrize("strategy", [None, "local", "parent"])
@pytest.mark.parametrize(
    ("body", "feature", "domain"),
    [
        ("coin stop b && x == (if stop > 3 then 1 else 2)", None, "stop > 3"),
        ("coin stop b && x == (if 2 * stop <= 13 then 1 else 2)", None, "0 < stop < 7"),
        ("coin stop b && x == 1 && stop /= 3", None, "stop > 0 and stop /= 3"),
        ("coin stop b && x == 1 && stop * stop < 40", None, "stop > 0 and stop**2 < 40"),
        ("coin stop b && x == 1 && [stop] /= [7]", None, "stop > 0 and stop /= 7"),
        ("coin stop b && x == stop", None, "stop = 5"),
        ("coin stop b && (x, 1) == (stop + 1, 1)", None, "stop = 5"),
        ("coin stop b && 0 <= x && x < stop", None, "stop = 5"),
        ("coin stop b && x == 1 && fresh {ys :: [Bool] :: stop} in long 3 ys", None, "stop = 5"),
        ("coin stop b && x == 1", "x + stop", "stop = 5"),
        ("collect {stop} coin stop b && x == 1", "@labels", "stop = 5"),
    ],
)
def test_non_weight_uses_restrict_the_domain(body, feature, domain, strategy):
    source = f"""{COIN}
    fun long n ys = n == 0 || case ys of | [] -> False | y : rest -> y && long (n - 1) rest end
    fun f b x = {body}
    fun stop = """
    query = loads(source + "5").query("f")
    result = query.formulas("stop", strategy, feature=feature, top=None)
    assert result.domain == domain
    assert any("formulas hold" in note.message for note in result.distribution.notes)
    sweeps = compute_sweeps(
        result,
        query.compiled,
        strategy and load_strategy(strategy),
        feature and query.compile_feature(feature),
        None,
        Deadline(),
    )
    points = [point for point in sweeps["stop"] if point.value < 9]
    assert len(points) >= 5
    for value, distribution, recomputed in points:
        expected = loads(f"{source}{value}").query("f").distribution(strategy, feature=feature, top=None)
        assert get_figures(distribution) == get_figures(expected), value
        assert recomputed != result.holds_at({"stop": value})


def test_a_size_that_is_also_a_weight_names_the_comparison():
    result = load(CASES / "faults" / "symbolic_size.luck").query("chain limit").formulas("limit")
    text = format_formulas(result)
    assert "exact where limit = 2\n" in text
    assert "symbolic_size.luck:4:23: limit reaches `size == 0`" in text
    assert "Symbol" not in text
    assert serialize_formulas(result)["conditions"] == ["Eq(Symbol('limit'), 2)"]
    with pytest.raises(ValueError, match="reaches `size == 0`"):
        result.at({"limit": 3})


@pytest.mark.parametrize("value", [0, -2])
def test_a_bound_that_is_not_positive_keeps_its_value(value):
    result = loads(f"fun low = 0 - {-value}\nfun f x = low <= x && x < 2").query("f").formulas("low")
    assert result.domain == f"low = {value}"
    assert result.at().as_dict() == {str(x): mpq(1, 2 - value) for x in range(value, 2)}
    assert not result.holds_at({"low": 1})


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_formulas_survive_serialization(clone):
    result = loads(f"fun stop = 5\n{COIN}").query("coin (9 - stop / 2)").formulas("stop")
    text = format_formulas(result)
    restored = clone(result)
    assert format_formulas(restored) == text
    assert restored.at({"stop": 12}).as_dict() == {"True": mpq(1, 2), "False": mpq(1, 2)}
    assert not restored.holds_at({"stop": 18})


def test_dependent_symbols_are_refused():
    query = loads(f"fun stop = 2\nfun go = stop + 1\n{COIN}").query("coin go")
    with pytest.raises(LuckError, match="`go` is defined in terms of `stop`"):
        query.formulas(["stop", "go"])


@pytest.mark.parametrize(
    ("source", "formula", "conditions"),
    [
        ("fun f b = coin stop b", "stop/(stop + 3)", []),
        ("fun f b = coin (2 * stop + 1) b", "(2*stop + 1)/(2*(stop + 2))", []),
        ("fun go = stop * stop\nfun f b = coin go b", "stop**2/(stop**2 + 3)", []),
        ("fun f b = case [(stop, 1)] of | (w, _) : _ -> coin w b | [] -> False", "stop/(stop + 3)", []),
        ("fun f b = let g = coin stop in g b", "stop/(stop + 3)", []),
        ("fun f b = coin (if stop > 4 then stop else 1) b", "stop/(stop + 3)", ["stop > 4"]),
        ("fun f b = coin (9 - stop) b", "(9 - stop)/(12 - stop)", ["stop < 9"]),
        ("fun f b = coin (stop / 2) b", "floor(stop/2)/(floor(stop/2) + 3)", ["floor(stop/2) > 0"]),
        ("fun f b = b {stop} || not b", "stop/(stop + 1)", []),
    ],
)
def test_each_data_flow_to_a_weight(source, formula, conditions):
    result = loads(f"fun stop = 5\n{COIN}{source}").query("f").formulas("stop")
    p = result.distribution.as_dict()["True"]
    assert str(p) == formula
    assert sympy.simplify(sympy.sympify(p) - sympy.sympify(formula)) == 0
    assert list(result.conditions) == conditions


def test_a_weight_that_is_read_from_an_earlier_value():
    source = f"""{COIN}
    fun list n xs = case xs of | [] -> True | x : rest -> n > 0 && x && list (n - 1) rest end
    fun cost xs = case xs of | [] -> stop | _ : rest -> stop + cost rest end
    fun f xs b = list 2 xs && coin (cost xs) b
    fun stop = """
    result = loads(source + "2").query("f").formulas("stop", "local", top=None)
    assert get_figures(result.at({"stop": 7})) == get_figures(
        loads(source + "7").query("f").distribution("local")
    )


def test_a_large_count():
    with open(CASES / "bst.luck", encoding="utf-8") as file:
        source = file.read().replace("1 % Empty", "stop % Empty") + "fun stop = "
    result = loads(source + "1").query("bst 8 0 15").formulas("stop", "local", feature="nodes tree")
    expected = loads(source + "6").query("bst 8 0 15").distribution("local", feature="nodes tree")
    assert get_figures(result.at({"stop": 6})) == get_figures(expected)


def test_a_constant_of_zero_stands_for_a_positive_weight():
    result = loads(f"fun stop = 0\n{COIN}").query("coin stop").formulas("stop")
    assert result.at({"stop": 3}).as_dict() == {"True": mpq(1, 2), "False": mpq(1, 2)}
    assert result.symbols == {"stop": 0}
    assert "stop is 0 in the program" in format_formulas(result)
    with pytest.raises(ValueError, match="do not hold"):
        result.at()


@pytest.mark.parametrize("name", ["gamma", "lambda", "stop'", "w.left", "pi"])
def test_sympify_reads_any_name(name):
    result = loads(f"fun {name} = 5\n{COIN}").query(f"coin {name}").formulas(name)
    symbol = sympy.Symbol(name)
    assert sympy.sympify(serialize_formulas(result)["outcomes"][0]["p"]) == symbol / (symbol + 3)


def test_no_numbers_outside_the_conditions():
    result = loads(f"fun stop = 5\n{COIN}").query("coin (9 - stop)").formulas("stop")
    assert "exact where 0 < stop < 9" in format_formulas(result)
    for values in {"stop": 9}, {"stop": 0}, {"other": 1}:
        with pytest.raises(ValueError, match="do not hold"):
            result.at(values)


def test_a_constant_not_used_as_a_weight_gets_a_note():
    result = loads("fun top = 3\nfun f x = 0 < x && x < top").query().formulas("top")
    assert "top is never a weight" in format_formulas(result)
    assert result.distribution.as_dict() == {"1": mpq(1, 2), "2": mpq(1, 2)}


@pytest.mark.parametrize(
    ("query", "name", "message"),
    [
        ("coin stop", "stp", "`stp` is not an integer constant"),
        ("coin stop", "coin", "`coin` is not an integer constant"),
        ("loop", "stop", "lead back to itself"),
        ("coin (power 40)", "stop", "past the limit of 32 products"),
        ("coin (1 / (stop - 5))", "stop", "Division by zero"),
    ],
)
def test_unsupported_requests_are_rejected(query, name, message):
    source = f"""fun stop = 5\n{COIN}
    fun power n = if n == 0 then 1 else stop * power (n - 1)
    fun loop x = fresh {{b :: Bool :: 1}} in case b of | stop % True -> x | 1 % False -> loop x end"""
    with pytest.raises(LuckError, match=message):
        loads(source).query(query).formulas(name)
