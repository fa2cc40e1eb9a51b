"""Conversion of values between Luck and Python."""

import copy
import pickle
import subprocess
import sys
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import luck_ls

PROGRAM = """
data Colour = Red | Black
data Nat = Z | S Nat
record Point = { x :: Int ; y :: Int }
class Sized a where size :: a -> Int
instance Sized Int where size n = n
instance Sized [a] where size xs = len xs
fun same a = a
fun equal a b = a == b
fun len xs = case xs of | [] -> 0 | _ : rest -> 1 + len rest end
fun nat n = if n == 0 then Z else S (nat (n - 1))
fun number n = case n of | Z -> 0 | S m -> 1 + number m end
fun upTo n = if n == 0 then [] else n : upTo (n - 1)
fun total t = case t of | Empty -> 0 | Node k l r -> k + total l + total r end
fun flip c = case c of | Red -> Black | Black -> Red end
fun corner = MkPoint 1 2
fun inverse n = 100 / n
fun twice f a = f (f a)
fun broken a = a + True
fun unparsed a = (
"""
MODULE = luck_ls.loads(PROGRAM)
C = MODULE.constructors
DEEP = 100_000

TREES = st.recursive(st.just(C.Empty()), lambda trees: st.builds(C.Node, st.integers(), trees, trees))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.tuples(st.lists(st.tuples(st.booleans(), TREES), max_size=3), st.just(()), st.integers()))
def test_values_round_trip(value):
    converted = MODULE.call("same", value)
    assert converted == value
    assert eval(repr(converted), vars(C)) == value
    assert pickle.loads(pickle.dumps(converted)) == copy.deepcopy(converted) == value


def test_values_work_with_match_and_as_keys():
    match MODULE.call("same", C.Just([C.MkPoint(y=2, x=1)])):
        case C.Just([C.MkPoint(x=x, y=y) as point]):
            assert (x, y) == (1, 2)
        case other:
            pytest.fail(repr(other))
    assert {point: "found"}[MODULE.call("corner")] == "found"
    assert C.Just(1) != C.Just(2) != C.L(2)
    assert C.Just([1, 2]) != C.Just([1])
    with pytest.raises(AttributeError):
        point.x = 3
    with pytest.raises(TypeError, match=r"MkPoint takes the fields \(x, y\)"):
        C.MkPoint(1)


def test_values_stay_valid_after_reloading():
    assert luck_ls.loads(PROGRAM + "\nfun extra = 1").call("flip", C.Red()) == C.Black()


def test_deep_and_long_values():
    deep = MODULE.call("nat", DEEP)
    assert MODULE.call("number", deep) == DEEP
    assert deep == MODULE.call("same", deep) != C.S(deep)
    assert hash(deep) == hash(MODULE.call("nat", DEEP))
    assert repr(deep) == "S(" * DEEP + "Z()" + ")" * DEEP
    assert MODULE.call("len", MODULE.call("upTo", DEEP)) == DEEP
    assert sys.getrecursionlimit() < DEEP


def test_argument_types_select_the_instance():
    assert (MODULE.call("size", 7), MODULE.call("size", [True, False]), MODULE.call("size", [])) == (7, 2, 0)
    assert MODULE.call("y", C.MkPoint(1, 2)) == 2
    with pytest.raises(luck_ls.LuckError, match="Sized Bool"):
        MODULE.call("size", True)


@dataclass
class Node:
    key: int
    left: object
    right: object


class MkPoint(NamedTuple):
    y: int
    x: int


class Colour(Enum):
    Red = 1
    Black = 2


def test_user_classes_represent_constructors():
    module = luck_ls.loads(PROGRAM, classes=[Colour, MkPoint])
    assert module.call("flip", Colour.Red) is Colour.Black
    assert module.call("corner") == MkPoint(x=1, y=2)
    assert module.call("x", MkPoint(x=1, y=2)) == 1
    module = luck_ls.loads(PROGRAM, classes={"Node": Node, "Empty": None})
    assert module.call("total", Node(1, None, Node(2, None, None))) == 3
    assert module.query("?t == Node 1 Empty Empty").sample(1) == [Node(1, None, None)]


@pytest.mark.parametrize(
    ("classes", "error", "message"),
    [
        ({"Nod": Node}, ValueError, "no constructor `Nod`; did you mean `Node`?"),
        ({"Just": Node}, TypeError, "`Just` has 1 field, but Node has 3"),
        ({"Node": None}, TypeError, "`Node` has fields, so it needs a class"),
        ([None], TypeError, "not a class"),
    ],
)
def test_a_mismatched_class_is_rejected(classes, error, message):
    with pytest.raises(error) as raised:
        luck_ls.loads(PROGRAM, classes=classes)
    assert message in str(raised.value)


def make_cyclic_value():
    items = []
    items.append(([], (1, items)))
    return items


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (("inverse", True), "inverse: n must be of type `Int`, but is True"),
        (("inverse", 1.5), "but is 1.5"),
        (("inverse",), "inverse :: Int -> Int takes 1 argument, but was given 0"),
        (
            ("total", C.Node(1, C.Empty(), C.Node("2", 0, 0))),
            "total: t._2._0 must be of type `Int`, but is '2'",
        ),
        (("total", C.Red()), "must be of type `Tree Int`, but is an object of class `Red`"),
        (("total", Node(1, None, None)), "load the program with `classes=[Node, …]`"),
        (("len", [1, [2]]), "len: xs[1] must be of type `Int`"),
        (("len", (1, 2)), "but is an object of class `tuple` of length 2"),
        (("equal", (1, 2), (1, 2, 3)), "equal: b must be of type `(Int, Int)`"),
        (("same", 1.5), "same: a is 1.5, which is not a value of this program"),
        (("twice", abs, 1), "a function cannot be passed from Python"),
        (("same", make_cyclic_value()), "holds itself"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(TypeError) as raised:
        MODULE.call(*call)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("call", "expected_source"),
    [(("inverse", 0), "100 / n"), (("broken", 1), "True"), (("unparsed", 1), "")],
)
def test_an_error_of_the_program_has_its_location(call, expected_source):
    with pytest.raises(luck_ls.LuckError) as raised:
        MODULE.call(*call)
    span = raised.value.diagnostics[0].span
    assert span.source.name == "<string>"
    assert expected_source in span.text


def test_wrong_names_and_settings():
    with pytest.raises(LookupError, match="did you mean `total`"):
        MODULE.function("totl")
    with pytest.raises(AttributeError, match="did you mean `Black`"):
        C.Blak  # noqa: B018
    with pytest.raises(ValueError, match="low <= high"):
        MODULE.query("equal 1", int_range=(2, 1))
    with pytest.raises(ValueError, match="depth"):
        MODULE.query("equal 1", depth=-1)


def test_importing_the_package_imports_only_its_injection_points():
    code = "import sys, luck_ls; print(*(name for name in sys.modules if name.startswith(('luck', 'gmpy'))))"
    assert sorted(subprocess.check_output([sys.executable, "-c", code], text=True).split()) == [
        "luck_ls",
        "luck_ls.runtime",
        "luck_ls.runtime.solution_rules",
        "luck_ls.util",
        "luck_ls.util.rendering",
    ]
    assert [getattr(luck_ls, name).__name__ for name in luck_ls.__all__] == luck_ls.__all__


def test_a_call_has_a_time_limit():
    spin = luck_ls.loads("fun spin n = if n < 0 then 0 else spin (n + 1)").function("spin", timeout=0.05)
    with pytest.raises(luck_ls.OutOfTime):
        spin(0)
    assert spin(-1) == 0
