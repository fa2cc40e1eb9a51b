"""Lowering preserves the meaning of random source text.

The oracle interprets lowered terms, so it shares any fault in lowering with the engine. Here each expression
is generated together with a Python function that computes its value, without the parser or the lowered terms.
"""

import operator
from collections import Counter
from fractions import Fraction
from random import Random

import pytest

from luck_ls.api.module import loads
from tests.oracle.programs import get_seeds

DECLARATIONS = """
data Tree = Leaf | Twig Int | Fork Tree Tree
fun subtractFrom a b = a - b
fun applyTwice f x = f (f x)
"""
FIELD_TYPES = {"Leaf": (), "Twig": ("Int",), "Fork": ("Tree", "Tree")}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "/=": operator.ne,
}
# Few names, so that shadowing and capture are frequent.
NAMES = ["a", "b", "c", "d"]


def match_pattern(pattern, value):
    """Return the bindings, or None. A pattern is a variable name, or a constructor and its patterns."""
    if isinstance(pattern, str):
        return {pattern: value}
    if pattern[0] != value[0]:
        return None
    matches = list(map(match_pattern, pattern[1:], value[1:]))
    return None if None in matches else {name: bound for match in matches for name, bound in match.items()}


def format_pattern(pattern):
    return pattern if isinstance(pattern, str) else f"({' '.join(map(format_pattern, pattern))})"


def list_trees(depth):
    subtrees = list_trees(depth - 1) if depth else []
    return [("Leaf",), ("Twig", 0), *(("Fork", left, right) for left in subtrees for right in subtrees)]


class ExpressionGenerator:
    """Each method returns source text and a function from variable bindings to the expected value.

    A `scope` maps variable names to types.
    """

    def __init__(self, rng):
        self.rng = rng

    def generate(self, type_, scope, depth):
        if depth <= 0 and type_ != "Bool":
            return self.generate_atom(type_, scope)
        specific = {"Int": self.generate_integer, "Bool": self.generate_boolean, "Tree": self.generate_tree}
        if depth <= 0 or self.rng.random() < 0.45:
            return specific[type_](scope, depth - 1)
        forms = [self.generate_if, self.generate_binding, self.generate_closure, self.generate_case]
        return self.rng.choice(forms)(type_, scope, depth - 1)

    def generate_atom(self, type_, scope):
        names = [name for name in scope if scope[name] == type_]
        if names and self.rng.random() < 0.8:
            name = self.rng.choice(names)
            return name, operator.itemgetter(name)
        number = self.rng.randint(-9, 9)
        value = number if type_ == "Int" else self.rng.choice([("Leaf",), ("Twig", number)])
        text = f"({number})" if type_ == "Int" else "Leaf" if len(value) == 1 else f"(Twig ({number}))"
        return text, lambda _: value

    def generate_integer(self, scope, depth):
        (x, get_x), (y, get_y) = (self.generate("Int", scope, depth) for _ in range(2))
        symbol = self.rng.choice(list(ARITHMETIC))
        forms = [
            (f"({x} {symbol} {y})", ARITHMETIC[symbol]),
            (f"({x} - {y} * 2 - 1)", lambda x, y: x - y * 2 - 1),
            (f"({x} / 3 + (-{y}))", lambda x, y: x // 3 - y),
            (f"(applyTwice (subtractFrom {x}) (subtractFrom {y} 1))", lambda x, y: y - 1),
            (f"(let' (p, q) = ({x}, {y}) in p - q)", operator.sub),
            (f"(case [{x}, {y}] of | [p] -> p | p : q : _ -> q - p | [] -> 0 end)", lambda x, y: y - x),
        ]
        text, compute = self.rng.choice(forms)
        return text, lambda bindings: compute(get_x(bindings), get_y(bindings))

    def generate_boolean(self, scope, depth):
        if depth < 0 or self.rng.random() < 0.4:
            type_, symbol = "Int", self.rng.choice(list(RELATIONS))
            if symbol in ("==", "/=") and self.rng.random() < 0.5:
                type_ = "Tree"
            template, compute = f"({{}} {symbol} {{}})", RELATIONS[symbol]
        else:
            type_ = "Bool"
            template, compute = self.rng.choice(
                [
                    ("({} && {})", operator.and_),
                    ("({} || {})", operator.or_),
                    ("({} {{2}} || {{3}} {})", operator.or_),
                    ("(not {} && {} || False)", lambda x, y: not x and y),
                ]
            )
        (x, get_x), (y, get_y) = (self.generate(type_, scope, depth) for _ in range(2))
        return template.format(x, y), lambda bindings: compute(get_x(bindings), get_y(bindings))

    def generate_tree(self, scope, depth):
        constructor = self.rng.choice(["Twig", "Fork", "Fork"])
        fields = [self.generate(type_, scope, depth) for type_ in FIELD_TYPES[constructor]]
        text = f"({constructor} {' '.join(text for text, _ in fields)})"
        return text, lambda bindings: (constructor, *(get_field(bindings) for _, get_field in fields))

    def generate_if(self, type_, scope, depth):
        (c, get_c), (x, get_x), (y, get_y) = (self.generate(t, scope, depth) for t in ("Bool", type_, type_))
        return f"(if {c} then {x} else {y})", lambda bindings: (get_x if get_c(bindings) else get_y)(bindings)

    def generate_binding(self, type_, scope, depth):
        name, bound_type = self.rng.choice(NAMES), self.rng.choice(["Int", "Tree"])
        value, get_value = self.generate(bound_type, scope, depth)
        body, get_body = self.generate(type_, scope | {name: bound_type}, depth)
        text = self.rng.choice([f"(let {name} = {value} in {body})", f"((fun {name} -> {body}) {value})"])
        return text, lambda bindings: get_body(bindings | {name: get_value(bindings)})

    def generate_closure(self, type_, scope, depth):
        """A lambda is applied after a `let` that may shadow a variable that it captured."""
        parameter, shadowed = self.rng.choices(NAMES, k=2)
        body, get_body = self.generate(type_, scope | {parameter: "Int"}, depth)
        argument, get_argument = self.generate("Int", scope, depth)
        text = f"(let f = (fun {parameter} -> {body}) in let {shadowed} = {argument} in f ({shadowed} + 1))"
        return text, lambda bindings: get_body(bindings | {parameter: get_argument(bindings) + 1})

    def generate_pattern(self, type_, depth, variables):
        if type_ == "Int" or depth == 0 or (depth == 1 and self.rng.random() < 0.5):
            name = self.rng.choice([*(name for name in NAMES if name not in variables), "_"])
            if name != "_":
                variables[name] = type_
            return name
        constructor = self.rng.choice(["Leaf", "Twig", "Fork", "Fork", "Fork"])
        fields = [self.generate_pattern(field, depth - 1, variables) for field in FIELD_TYPES[constructor]]
        return constructor, *fields

    def generate_case(self, type_, scope, depth):
        """Overlapping nested patterns, of which the first match wins. Every branch is reachable."""
        scrutinee, get_scrutinee = self.generate("Tree", scope, max(depth, 1))
        unmatched, branches = list_trees(2), []
        for is_last in (False, False, False, True):
            variables = {}
            pattern = "_" if is_last else self.generate_pattern("Tree", 2, variables)
            remaining = [tree for tree in unmatched if match_pattern(pattern, tree) is None]
            if remaining != unmatched:
                branches.append((pattern, *self.generate(type_, scope | variables, depth)))
            unmatched = remaining

        def evaluate(bindings):
            value = get_scrutinee(bindings)
            for pattern, _, get_body in branches:
                if (matched := match_pattern(pattern, value)) is not None:
                    return get_body(bindings | matched)

        arms = " ".join(f"| {format_pattern(pattern)} -> {body}" for pattern, body, _ in branches)
        return f"(case {scrutinee} of {arms} end)", evaluate


@pytest.mark.parametrize("seed", get_seeds(60))
def test_a_function_has_the_value_of_its_source(seed):
    body, evaluate = ExpressionGenerator(Random(seed)).generate("Int", {"a": "Int", "b": "Int"}, 4)
    module = loads(f"{DECLARATIONS}sig compute :: Int -> Int -> Int\nfun compute a b = {body}")
    for a, b in [(0, 1), (-7, 4), (5, 5), (8, -3)]:
        assert int(module.eval(f"compute ({a}) ({b})")) == evaluate({"a": a, "b": b}), body


@pytest.mark.parametrize("seed", get_seeds(30))
def test_a_predicate_generates_the_values_that_satisfy_its_source(seed):
    body, evaluate = ExpressionGenerator(Random(seed)).generate("Bool", {"a": "Int"}, 3)
    module = loads(f"{DECLARATIONS}fun accepts a = (-4 <= a && a <= 4) !a && {body}")
    expected = {str(a): Fraction(1, 9) for a in range(-4, 5) if evaluate({"a": a})}
    assert module.query("accepts").distribution(top=None).as_dict() == expected, body


@pytest.mark.parametrize("seed", get_seeds(10))
def test_each_weight_stays_with_its_alternative(seed):
    rng = Random(seed)
    arms, masses = [], Counter()
    for constructor in rng.sample(["A", "B", "C"], 3):
        weight, left, right = rng.sample(range(1, 9), 3)
        arms.append(f"| % n + {weight} % {constructor} -> x == 0 {{{left}}} || {{{right} * n}} x == 1")
        masses[f"({constructor}, 0)"] = (2 + weight) * Fraction(left, left + 2 * right)
        masses[f"({constructor}, 1)"] = (2 + weight) * Fraction(2 * right, left + 2 * right)
    module = loads(f"data Tag = A | B | C\nfun choose n tag x = case tag of {' '.join(arms)} end")
    expected = {value: mass / masses.total() for value, mass in masses.items()}
    assert module.query("choose 2").distribution(top=None).as_dict() == expected
