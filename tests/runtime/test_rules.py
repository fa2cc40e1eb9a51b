"""Each rule of docs/semantics.md on a small program whose π was worked out from the page."""

import pytest
from gmpy2 import mpq

from luck_ls.api.module import loads
from tests.oracle.measures import Oracle
from tests.oracle.trees import assert_same_tree

TYPES = """
data Colour = Red | Green | Blue
data Nat = Z | S Nat
data Box = Box Bool
data Three = Three Bool Bool Bool
fun within low x high = low <= x && x <= high
"""


def make_rule_case(name, source, pi, **settings):
    """`pi` reads like `1: 1/2; ∅ false: 1/2`. The query is the last function."""
    masses = {key.strip(): mpq(p) for key, p in (entry.split(": ") for entry in pi.split(";"))}
    return pytest.param(TYPES + source, {"int_range": (0, 2), **settings}, masses, id=name)


QUERIES = [
    make_rule_case("a leftover type variable is ()", "fun f x = True", "(): 1"),
    make_rule_case(
        "unknowns are drawn from left to right",
        "fun f y x = x < y",
        "(1, 0): 1/2; (2, 0): 1/4; (2, 1): 1/4",
    ),
    make_rule_case(
        "a parameter's depth overrides the query's",
        "sig f :: Nat -> Bool fun f {n :: 2} = True",
        "Z: 1/2; S Z: 1/2",
        depth=5,
    ),
    make_rule_case(
        "other unknowns in pending constraints are drawn last",
        "fun f u = u && fresh { a :: Int :: 1 } in fresh { b :: Int :: 1 } in fresh { c :: Int :: 1 } in"
        " a /= b && b /= c && a /= c",
        "∅ empty-domain: 1",
        int_range=(0, 1),
    ),
    make_rule_case(
        "an unknown in no pending constraint is left",
        "fun f u = u && fresh { a :: Int :: 1 } in 9 < a",
        "True: 1",
    ),
]

DATA_UNKNOWNS = [
    make_rule_case("depth 0 cannot be bound", "fun f n = n == Z", "∅ depth: 1", depth=0),
    make_rule_case("integers ignore depth", "fun f n = n == 7", "7: 1", depth=0),
    make_rule_case("a value is bound level by level", "fun f n = n == S (S Z)", "∅ depth: 1", depth=2),
    make_rule_case("a value that fits is bound", "fun f n = n == S (S Z)", "S (S Z): 1", depth=3),
    make_rule_case(
        "merging takes the smaller depth", "fun f n = fresh { m :: Nat :: 2 } in m == n", "Z: 1/2; S Z: 1/2"
    ),
    make_rule_case("depth passes to an unknown in a value", "fun f {n :: 2} m = n == S m", "(S Z, Z): 1"),
    make_rule_case("a cyclic value runs out of depth", "fun f n = n == S n", "∅ depth: 1"),
    make_rule_case(
        "a draw offers only what can be completed",
        "sig f :: Nat -> Bool fun f n = True",
        "Z: 1/2; S Z: 1/4; S (S Z): 1/4",
        depth=3,
    ),
    make_rule_case(
        "a draw with nothing to offer fails", "sig f :: Box -> Bool fun f b = True", "∅ depth: 1", depth=1
    ),
    make_rule_case(
        "a case does not look at the depth",
        "fun f n = case n of | Z -> True | S _ -> True end",
        "Z: 1/2; ∅ depth: 1/2",
        depth=1,
    ),
]

INTEGER_UNKNOWNS = [
    make_rule_case("a finite domain ignores the range", "fun f x = within 7 x 8", "7: 1/2; 8: 1/2"),
    make_rule_case("an infinite domain meets the range", "fun f x = x > 0", "1: 1/2; 2: 1/2"),
    make_rule_case("the range can empty a domain", "fun f x = x > 2", "∅ integer-range: 1"),
    make_rule_case("an empty domain fails", "fun f x = x > 2 && x < 3", "∅ empty-domain: 1"),
    make_rule_case("== merges", "fun f x y = x == y && x > 4 && y < 7", "(5, 5): 1/2; (6, 6): 1/2"),
    make_rule_case("x /= x fails", "sig f :: Int -> Bool fun f x = x /= x", "∅ empty-domain: 1"),
    make_rule_case("x <= x holds", "fun f x = x <= x", "0: 1/3; 1: 1/3; 2: 1/3"),
    make_rule_case("a strict cycle fails", "fun f x y z = x <= y && y < z && z <= x", "∅ empty-domain: 1"),
    make_rule_case(
        "a weak cycle holds", "fun f x y = x <= y && y <= x", "(0, 0): 1/3; (1, 1): 1/3; (2, 2): 1/3"
    ),
    make_rule_case(
        "merging can close a cycle", "fun f x y z = x < y && y < z && x == z", "∅ empty-domain: 1"
    ),
    make_rule_case(
        "two constraints on a pair both hold",
        "fun f x y = x <= y && x /= y",
        "(0, 1): 1/2; ∅ empty-domain: 1/2",
        int_range=(0, 1),
    ),
    make_rule_case(
        "bounds spread along a chain", "fun f x y z = x < y && y < z && x > 9 && z < 13", "(10, 11, 12): 1"
    ),
    make_rule_case(
        "bounds step over holes",
        "fun f x y = within 0 x 2 && within 0 y 3 && y /= 1 && y /= 2 && y <= x",
        "(0, 0): 1/3; (1, 0): 1/3; (2, 0): 1/3",
    ),
    make_rule_case(
        "one value left is that number", "fun f x y = x /= y && within 0 y 1 && within 1 x 1", "(1, 0): 1"
    ),
    make_rule_case("the range reaches connected unknowns", "fun f x y z = x < y && y < z", "(0, 1, 2): 1"),
    make_rule_case(
        "the range spares a finite neighbour",
        "fun f x y = x < y && within 8 y 9",
        "(0, 8): 1/2; (0, 9): 1/2",
        int_range=(0, 0),
    ),
    make_rule_case(
        "a draw sees only earlier constraints", "fun f x = True !x && x > 0", "1: 1/3; 2: 1/3; ∅ false: 1/3"
    ),
    make_rule_case("arithmetic draws", "fun f x = x + 0 > 0", "1: 1/3; 2: 1/3; ∅ false: 1/3"),
    make_rule_case(
        "a draw enters bound data",
        "fun f m x = m == Just x && True !m && x == 1",
        "(Just 1, 1): 1/3; ∅ false: 2/3",
    ),
    make_rule_case("/ rounds down", "fun f x y = x == (-7) / 2 && y == 7 / (-2)", "(-4, -4): 1"),
]

CONDITIONS = [
    make_rule_case(
        "if tosses a coin", "fun f b x = if b then x == 1 else x == 2", "(True, 1): 1/2; (False, 2): 1/2"
    ),
    make_rule_case(
        "an arm written as another constructor is not offered",
        "fun f b = if b then False else True",
        "False: 1",
    ),
    make_rule_case(
        "an arm that only computes another is offered",
        "fun no = False fun f b = if b then no else True",
        "False: 1/2; ∅ false: 1/2",
    ),
    make_rule_case(
        "a settled condition selects", "fun f x = x > 4 && if x > 0 then x < 6 else x == 9", "5: 1"
    ),
    make_rule_case(
        "a constructor fails before its fields",
        "fun f x = case Just (x + 0) of | 0 % Just _ -> True | Nothing -> True end",
        "∅ false: 1",
    ),
    make_rule_case(
        "not (a && b) tosses a coin",
        "fun f a b = not (a && b)",
        "(True, False): 1/2; (False, True): 1/4; (False, False): 1/4",
    ),
    make_rule_case("|| keeps its weights", "fun f x = x == 1 {1} || {3} x == 2", "1: 1/4; 2: 3/4"),
    make_rule_case("a missing weight is 1", "fun f x = x == 1 {4} || x == 2", "1: 4/5; 2: 1/5"),
    make_rule_case("|| does not negate its left side", "fun f x = x == 0 || within 0 x 1", "0: 3/4; 1: 1/4"),
    make_rule_case("|| without weight fails", "fun f x = x == 1 {0} || {0} x == 2", "∅ no-weight: 1"),
    make_rule_case("a negative weight is dropped", "fun f x = x == 1 {0 - 1} || {1} x == 2", "2: 1"),
    make_rule_case(
        "a settled side ignores weights", "fun f x = (1 < 2 {0} || {1 / 0} False) && x == 1", "1: 1"
    ),
    make_rule_case("|| wanted False ignores weights", "fun f x = not (x == 0 {1 / 0} || {1} x == 1)", "2: 1"),
    make_rule_case(
        "a free || is an if",
        "fun f x b = b == (x == 0 {9} || {1} True)",
        "(0, True): 1/2; (1, True): 1/4; (2, True): 1/4",
    ),
    make_rule_case(
        "a free comparison tosses a coin",
        "fun f x b = b == (x < 1)",
        "(0, True): 1/2; (1, False): 1/4; (2, False): 1/4",
    ),
    make_rule_case(
        "a pending constraint settles a comparison",
        "fun f x y b = x < y && b == (y <= x)",
        "(0, 1, False): 1",
        int_range=(0, 1),
    ),
    make_rule_case("the depth settles an equation", "fun f {n :: 1} b = b == (n == S Z)", "(Z, False): 1"),
    make_rule_case(
        "an equation that changes nothing is settled",
        "fun f {n :: 1} b = b == (S n == S n) && n == Z",
        "(Z, True): 1",
    ),
    make_rule_case(
        "fresh unsettles",
        "fun f x = if (fresh { a :: Bool :: 1 } in True) then x == 1 else x == 2",
        "1: 1/2; ∅ false: 1/2",
    ),
]

DIFFERENCES = [
    make_rule_case(
        "the same unknown is not different", "sig f :: Nat -> Bool fun f n = n /= n", "∅ false: 1"
    ),
    make_rule_case("a fieldless other side is left out", "fun f c = c /= Green", "Red: 1/2; Blue: 1/2"),
    make_rule_case("the right side can be the unbound one", "fun f c = Green /= c", "Red: 1/2; Blue: 1/2"),
    make_rule_case("nothing differs from ()", "fun f u = u /= ()", "∅ false: 1"),
    make_rule_case(
        "both sides unbound",
        "sig f :: Bool -> Bool -> Bool fun f a b = a /= b",
        "(True, False): 1/2; (False, True): 1/2",
    ),
    make_rule_case(
        "equal constructors differ in a field", "fun f m = m /= Just True", "Nothing: 1/2; Just False: 1/2"
    ),
    make_rule_case(
        "the fields' equations associate to the left",
        "fun f a b c = Three a b c /= Three True True True",
        "(True, True, False): 1/2; (True, False, True): 1/8; (True, False, False): 1/8;"
        "(False, True, True): 1/16;"
        "(False, True, False): 1/16; (False, False, True): 1/16; (False, False, False): 1/16",
    ),
]

CASES = [
    make_rule_case(
        "weights",
        "fun f c = case c of | 2 % Blue -> True | 5 % Red -> True | Green -> True end",
        "Red: 5/8; Blue: 1/4; Green: 1/8",
    ),
    make_rule_case(
        "_ shares its weight",
        "fun f c = case c of | Red -> True | _ -> True end",
        "Red: 1/2; Green: 1/4; Blue: 1/4",
    ),
    make_rule_case(
        "no looking ahead",
        "fun f b = case b of | 2 % True -> False | False -> True end",
        "False: 1/3; ∅ false: 2/3",
    ),
    make_rule_case(
        "no positive weight",
        "fun f b = case b of | 0 % True -> True | 0 % False -> True end",
        "∅ no-weight: 1",
    ),
    make_rule_case(
        "a settled scrutinee ignores weights",
        "fun f b = case True of | % 1 / 0 % True -> b | False -> False end",
        "True: 1",
    ),
    make_rule_case(
        "one constructor needs no weights", "fun f b = case b of | % 1 / 0 % Box x -> x end", "Box True: 1"
    ),
    make_rule_case(
        "a weight is drawn",
        "fun f w b = within 0 w 1 && case b of | w % True -> True | False -> True end",
        "(0, False): 1/2; (1, True): 1/4; (1, False): 1/4",
    ),
    make_rule_case(
        "weights are evaluated once",
        "fun f a b = case (a, b) of"
        " | % (fresh { w :: Int :: 1 } in w) % (True, True) -> True | _ -> False end",
        "(True, True): 7/18; ∅ false: 11/18",
    ),
    make_rule_case(
        "testing stops at the first branch that matches",
        "fun f a b = case (a, b) of | (True, _) -> b | (_, True) -> True | _ -> False end",
        "(True, True): 1/3; (False, True): 1/3; ∅ false: 1/3",
    ),
    make_rule_case(
        "the scrutinee is run wanting the constructor",
        "fun sign x = if x < 1 then Red else if x == 1 then Green else Blue"
        " fun f x = case sign x of | 0 % Red -> True | Green -> True | 0 % Blue -> True end",
        "1: 1",
    ),
    make_rule_case(
        "with no test the scrutinee runs freely",
        "fun f x = case x < 1 of | _ -> True end",
        "0: 1/2; 1: 1/4; 2: 1/4",
    ),
]

OTHER_FORMS = [
    make_rule_case("arguments run freely", "fun g b = b fun f x = g (x == 1)", "1: 1/2; ∅ false: 1/2"),
    make_rule_case("let runs freely", "fun f x = let b = x == 1 in b", "1: 1/2; ∅ false: 1/2"),
    make_rule_case(
        "a closure keeps the want", "fun g p x = p x fun f x = let k = 4 in g (fun y -> y == k) x", "4: 1"
    ),
    make_rule_case("partial application", "fun g p = p 6 fun f x = g (within 5 x)", "5: 1/2; 6: 1/2"),
    make_rule_case("too many arguments", "fun g a = (fun b -> a == b) fun f x = g 3 x", "3: 1"),
    make_rule_case(
        "fix n repeats",
        "fun f b = b && fix { 3 :: fresh { c :: Bool :: 1 } in case c of | True -> True | _ -> False end }",
        "True: 1/8; ∅ false: 7/8",
    ),
    make_rule_case(
        "fix repeats until nothing changes",
        "fun f x = within 0 x 9 && fix { if 4 < x then 7 < x else 4 < x }",
        "8: 1/4; 9: 1/4; ∅ empty-domain: 1/2",
    ),
    make_rule_case("collect is its body", "fun f x = collect {x} (x == 4)", "4: 1"),
    make_rule_case("#TRACE is its body", "fun f x = #TRACE x (x == 4)", "4: 1"),
]


def add_failure_masses(successes, blame):
    masses = dict(successes)
    for reason, p in blame:
        masses[f"∅ {reason}"] = masses.get(f"∅ {reason}", 0) + p
    return masses


@pytest.mark.parametrize(
    ("source", "settings", "masses"),
    QUERIES + DATA_UNKNOWNS + INTEGER_UNKNOWNS + CONDITIONS + DIFFERENCES + CASES + OTHER_FORMS,
)
class TestRule:
    def test_oracle(self, source, settings, masses):
        oracle = Oracle(loads(source).query(**settings))
        assert (
            add_failure_masses(oracle.pi(), ((reason, p) for (_, reason), p in oracle.blame().items()))
            == masses
        )

    def test_library(self, source, settings, masses):
        pi = loads(source).query(**settings).distribution(top=None)
        assert add_failure_masses(pi.as_dict(), ((blame.reason, blame.p) for blame in pi.blame)) == masses

    def test_tree(self, source, settings, masses):
        assert_same_tree(Oracle(loads(source).query(**settings)))
