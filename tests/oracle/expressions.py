"""Random well-typed Luck expressions, as source text. Each is atomic or parenthesised."""

from itertools import count
from typing import NamedTuple

from tests.oracle.shapes import BOOL, COLOUR, INT, INTS, MAYBE, PAIR, TREE

SIZE = "size"
"""The type of an `Int` parameter that is always a small number, and so can bound a recursion."""
RELATIONS = ["<", "<", "<=", "<=", ">", ">=", "/=", "/=", "=="]
DATA = [BOOL, COLOUR, TREE, TREE, INTS, INTS, MAYBE, PAIR]

LIBRARY = [
    "fun every p xs = case xs of | [] -> True | x : rest -> p x && every p rest end",
    "fun twice f x = f (f x)",
    "fun atLeast a = (fun b -> a <= b)",
]


class Signature(NamedTuple):
    name: str
    parameters: list
    result: str


class ExpressionGenerator:
    """A scope is a list of (name, type) pairs. `irregularity` is the probability of unidiomatic code."""

    def __init__(self, rng, types, irregularity):
        self.rng, self.types, self.irregularity = rng, types, irregularity
        self.functions = []
        self._names = count()

    def flip_coin(self, p):
        return self.rng.random() < p

    def generate_name(self):
        return f"v{next(self._names)}"

    def choose_variable(self, type_, scope):
        names = [name for name, other in scope if other == type_ or (type_, other) == (INT, SIZE)]
        return self.rng.choice(names + names[-1:]) if names else None

    def generate_atom(self, type_, scope):
        name = self.choose_variable(type_, scope)
        if name and self.flip_coin(0.75):
            return name
        if type_ == SIZE:
            return str(self.rng.randint(1, 3))
        if type_ == INT:
            return self.rng.choice(["0", "0", "1", "1", "2", "2", "3", "4", "(-1)"])
        if type_ == INTS and self.flip_coin(0.3):
            return f"[{self.generate_atom(INT, scope)}, {self.generate_atom(INT, scope)}]"
        options = self.types.constructors(type_)
        template, fields = min(self.rng.choices(options, k=2), key=lambda option: option[1].count(type_))
        return template.format(*(self.generate_atom(field, scope) for field in fields))

    def generate_expression(self, type_, scope, depth_budget):
        if type_ == SIZE or (depth_budget <= 0 and type_ != BOOL):
            return self.generate_atom(type_, scope)
        if depth_budget > 0 and self.flip_coin(0.3):
            return self.rng.choice(
                [self.generate_if, self.generate_case, self.generate_case, self.generate_binding]
            )(type_, scope, depth_budget - 1)
        candidates = [function for function in self.functions if function.result == type_]
        if depth_budget > 0 and candidates and self.flip_coin(0.3):
            return self.generate_call(self.rng.choice(candidates), scope, depth_budget - 1)
        if type_ == BOOL:
            return (
                self.generate_connective(scope, depth_budget - 1)
                if depth_budget > 0
                else self.generate_comparison(scope, 0)
            )
        if type_ == INT:
            return self.generate_arithmetic(scope, depth_budget - 1)
        template, fields = self.rng.choice(self.types.constructors(type_))
        return template.format(
            *(self.generate_expression(field, scope, depth_budget - 1) for field in fields)
        )

    def generate_call(self, function, scope, depth_budget, fixed_arguments=None):
        """`fixed_arguments` maps argument indices to their source text."""
        arguments = [
            (fixed_arguments or {}).get(index) or self.generate_argument(type_, scope, depth_budget)
            for index, type_ in enumerate(function.parameters)
        ]
        return f"({' '.join([function.name, *arguments])})"

    def generate_argument(self, type_, scope, depth_budget):
        return (
            self.generate_expression(type_, scope, depth_budget)
            if self.flip_coin(self.irregularity)
            else self.generate_atom(type_, scope)
        )

    def generate_arithmetic(self, scope, depth_budget):
        left, right = (
            self.generate_expression(INT, scope, depth_budget),
            self.generate_expression(INT, scope, depth_budget),
        )
        return self.rng.choice(
            [
                left,
                f"({left} + 1)",
                f"({left} + {right})",
                f"({left} - {right})",
                f"({left} * {right})",
                f"({left} / 2)",
                f"(-{left})",
                f"(twice (fun n -> n + {right}) {left})",
            ]
        )

    def generate_comparison(self, scope, depth_budget):
        """Return a Boolean expression without a connective, over a variable if `scope` has one."""
        name, type_ = self.rng.choice(scope or [("1", INT)])
        if self.flip_coin(0.1):
            return self.rng.choice(["True", "True", "False"])
        if type_ == BOOL and self.flip_coin(0.7):
            return name
        relation = self.rng.choice(RELATIONS if type_ in (INT, SIZE) else ["==", "/="])
        others = [pair for pair in scope if pair[0] != name or self.flip_coin(0.15)]
        sides = [name, self.generate_expression(INT if type_ == SIZE else type_, others, depth_budget)]
        self.rng.shuffle(sides)
        return f"({sides[0]} {relation} {sides[1]})"

    def generate_bounds(self, name, scope):
        """Return bounds on the integer `name`, optionally followed by a draw."""
        minimum = self.generate_atom(INT, scope) if self.flip_coin(0.7) else 0
        low = f"{minimum} {self.rng.choice(['<', '<='])} {name}"
        relation = self.rng.choice(["<", "<="])
        high = f"{name} {relation} {self.generate_atom(INT, scope) if self.flip_coin(0.4) else 3}"
        bounds = self.rng.choice([f"({low} && {high})"] * 4 + [f"({low})", f"({high})"])
        return f"({bounds} !{name})" if self.flip_coin(0.65) else bounds

    def generate_connective(self, scope, depth_budget):
        first, second = (
            self.generate_expression(BOOL, scope, depth_budget),
            self.generate_expression(BOOL, scope, depth_budget),
        )
        forms = [
            f"({first} && {second})",
            f"({first} && {second})",
            f"({first} || {second})",
            f"({first} {{{self.generate_weight(scope)}}} || {{{self.generate_weight(scope)}}} {second})",
            f"(not {first})",
            self.generate_comparison(scope, depth_budget + 1),
            self.generate_comparison(scope, depth_budget + 1),
        ]
        if scope:
            forms.append(f"({first} !{self.rng.choice(scope)[0]})")
        if self.flip_coin(self.irregularity):
            forms += self.list_rare_forms(first, second, scope)
        return self.rng.choice(forms)

    def list_rare_forms(self, first, second, scope):
        item, number = self.generate_name(), self.generate_atom(INT, scope)
        check = self.generate_expression(BOOL, [*scope, (item, INT)], 0)
        return [
            f"(every (fun {item} -> {check}) {self.generate_atom(INTS, scope)})",
            f"(every (atLeast {number}) {self.generate_atom(INTS, scope)})",
            f"(atLeast {number} {self.generate_atom(INT, scope)})",
            f"(fix {{ 2 :: {first} }})",
            f"(fix {{ {self.generate_comparison(scope, 0)} || {self.generate_comparison(scope, 0)} }})",
            f"(collect {{{number}}} {first})",
            f"({first} {self.rng.choice(['==', '/='])} {second})",
            f"({first} && {first})",
        ]

    def generate_weight(self, scope):
        if self.flip_coin(0.3) and (size := self.choose_variable(SIZE, scope)):
            return self.rng.choice([size, size, f"({size} - 1)", f"({size} * 2)"])
        if self.flip_coin(self.irregularity / 3):
            return self.generate_expression(INT, scope, 1)
        return self.rng.choice("1112223330")

    def generate_if(self, type_, scope, depth_budget):
        parts = [self.generate_expression(part, scope, depth_budget) for part in (BOOL, type_, type_)]
        return "(if {} then {} else {})".format(*parts)

    def generate_binding(self, type_, scope, depth_budget):
        name, other = self.generate_name(), self.generate_name()
        bound = self.rng.choice([INT, INT, INT, BOOL, *DATA])
        inner = [*scope, (name, bound)]
        if self.flip_coin(0.5):
            depth = self.rng.choice("1222330")
            body = self.generate_expression(type_, inner, depth_budget + 1)
            return f"(fresh {{ {name} :: {bound} :: {depth} }} in {body})"
        value = self.generate_expression(bound, scope, depth_budget + 1)
        if bound == PAIR:
            body = self.generate_expression(type_, [*scope, (name, INT), (other, BOOL)], depth_budget)
            return f"(let' ({name}, {other}) = {value} in {body})"
        return f"(let {name} = {value} in {self.generate_expression(type_, inner, depth_budget)})"

    def generate_case(self, type_, scope, depth_budget):
        def scrutinee():
            known = [pair for pair in scope if pair[1] in DATA]
            if known and self.flip_coin(0.65):
                return self.rng.choice(known)
            tested = self.rng.choice([BOOL, *DATA, *(f.result for f in self.functions if f.result != INT)])
            return self.generate_expression(tested, scope, depth_budget + 1), tested

        text, tested = scrutinee()
        if self.flip_coin(0.25):
            second, second_type = scrutinee()
            text, tested = f"({text}, {second})", (tested, second_type)
        return self.generate_branches(
            text, tested, scope, lambda bound: self.generate_expression(type_, scope + bound, depth_budget)
        )

    def generate_branches(self, scrutinee, type_, scope, body):
        """`body` receives the variables that a branch's pattern binds."""
        lines = []
        for pattern in self.types.generate_patterns(type_):
            bound = []
            text = "_" if pattern is None else self._format_pattern(pattern, type_, bound)
            weight = self.generate_weight(scope)
            weight = "" if self.flip_coin(0.3) else f"{weight} % " if weight.isalnum() else f"% {weight} % "
            lines.append(f"\n    | {weight}{text} -> {body(bound)}")
        return f"(case {scrutinee} of{''.join(lines)} end)"

    def _format_pattern(self, pattern, type_, bound):
        if pattern is None:
            bound.append((self.generate_name(), type_))
            return bound[-1][0]
        template, fields, inner = pattern
        return template.format(
            *(self._format_pattern(*pair, bound) for pair in zip(inner, fields, strict=True))
        )
