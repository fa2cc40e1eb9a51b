"""Concrete values, errors at run time, and programs that go deep or never end."""

import pytest
from gmpy2 import mpq

from luck_ls.api.module import loads
from luck_ls.syntax.diagnostics import LuckError

PROGRAM = """
data Nat = Z | S Nat
fun count n = if n == 0 then 0 else 1 + count (n - 1)
fun upTo n = if n == 0 then [] else n : upTo (n - 1)
fun nat n = if n == 0 then Z else S (nat (n - 1))
fun length xs = case xs of | [] -> 0 | _ : rest -> 1 + length rest end
fun positive xs = case xs of | [] -> True | x : rest -> positive rest && x > 0 end
fun zeros n {xs :: 200000} =
  if n == 0 then xs == [] else case xs of | 0 % [] -> False | x : rest -> x == 0 && zeros (n - 1) rest end
fun square n = fresh { r :: Int :: 1 } in 0 <= r && r <= n && r * r == n
fun unweighted b = case b of | 0 % True -> True | False -> False end
fun inverse x = 0 <= x && x <= 2 && 6 / x > 0
fun loop n = loop n
fun climb n = climb (n + 1)
"""
DEEP = 100_000


@pytest.fixture(scope="module")
def module():
    return loads(PROGRAM)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("(7 / 2, -7 / 2, 2 - 3 - 4, 2 + 3 * 4)", "(3, -4, -5, 14)"),
        ("99999999999999999999 * 10", "999999999999999999990"),
        ("(upTo 2 == [2, 1], nat 2 /= nat 2, Just (-1))", "(True, False, Just (-1))"),
        ("unweighted True", "True"),
        ("False {5} || {0} True", "True"),
        ("False && 1 / 0 == 1", "False"),
        ("square 49", "True"),
        ("square 50", "False"),
    ],
)
def test_a_concrete_expression_has_one_value(module, expression, value):
    assert module.eval(expression) == value


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        (f"count {DEEP}", str(DEEP)),
        (f"length (upTo {DEEP})", str(DEEP)),
        (f"positive (upTo {DEEP})", "True"),
        (f"nat {DEEP} == nat {DEEP}", "True"),
        (f"nat {DEEP} /= nat {DEEP + 1}", "True"),
    ],
)
def test_recursion_goes_deep(module, expression, value):
    assert module.eval(expression) == value


def test_a_deep_value_prints(module):
    assert module.eval(f"nat {DEEP}") == "S (" * (DEEP - 1) + "S Z" + ")" * (DEEP - 1)


def test_a_deep_value_is_generated(module):
    assert module.query(f"zeros {DEEP}").sample(1, timeout=600) == [[0] * DEEP]
    assert module.query("zeros 10000").distribution(timeout=600).as_dict() == {str([0] * 10_000): 1}


@pytest.mark.parametrize(
    "run",
    [
        lambda module: module.eval("inverse 0"),
        lambda module: module.query("inverse").distribution(),
        lambda module: module.query("inverse").distribution("local"),
        lambda module: module.query("inverse").traces(),
    ],
)
def test_division_by_zero_is_an_error_with_a_location(module, run):
    with pytest.raises(LuckError, match="zero") as raised:
        run(module)
    assert raised.value.diagnostics[0].span.text == "6 / x"


def test_comparing_functions_is_an_error(module):
    with pytest.raises(LuckError, match="function") as raised:
        module.eval("(1, count) == (1, count)")
    assert raised.value.diagnostics[0].span.text == "(1, count) == (1, count)"


@pytest.mark.parametrize("expression", ["loop 0 + 1", "climb 0 + 1"])
def test_an_endless_expression_is_an_error(module, expression):
    with pytest.raises(LuckError):
        module.eval(expression, timeout=0.3)


def test_a_run_that_cannot_be_proved_endless_gives_bounds():
    source = PROGRAM + "fun f b = case b of | True -> climb 0 | 3 % False -> True end"
    pi = loads(source).query().distribution(timeout=5)
    assert pi.method == "bounds"
    assert (pi.as_dict(), pi.unexplored) == ({"False": mpq(3, 4)}, mpq(1, 4))
