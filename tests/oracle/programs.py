"""Seeded random Luck programs that are well typed, terminate, and have small choice trees.

`LUCK_SEEDS=500` or `LUCK_SEEDS=1000..1500` sets the seeds that the tests use, and `LUCK_TRACES` the size
of the largest tree. `python -m tests.oracle.programs SEED` prints a program.
"""

import os
import sys
from functools import lru_cache
from itertools import count
from random import Random
from typing import NamedTuple

from luck_ls.api.module import loads
from tests.oracle.expressions import DATA, LIBRARY, RELATIONS, SIZE, ExpressionGenerator, Signature
from tests.oracle.measures import Oracle
from tests.oracle.naive import OracleLimitError
from tests.oracle.shapes import BOOL, COLOUR, INT, INTS, MAYBE, PAIR, TREE, TypeGenerator

FOLDS = ["size", "height", "sum"]
MAX_TRACES = int(os.environ.get("LUCK_TRACES", "120"))


def get_seeds(default):
    first, _, last = os.environ.get("LUCK_SEEDS", str(default)).rpartition("..")
    return range(int(first or 0), int(last))


class RandomProgram(NamedTuple):
    source: str
    call: str
    """The query, with `{}` for each unknown."""
    unknowns: list
    int_range: tuple
    depth: int
    features: list

    @property
    def text(self):
        return self.call.format(*(f"?{name}" for name in self.unknowns))

    def query(self):
        return loads(self.source).query(self.text, int_range=self.int_range, depth=self.depth)

    def __str__(self):
        settings = "--int-range={}..{} --depth {}".format(*self.int_range, self.depth)
        return f"{self.source}\n-- >>> {self.text}\n-- {settings}\n-- features: {self.features}"


@lru_cache(maxsize=256)
def generate_small_program(seed):
    """Return a program and its `Oracle`. Programs with few traces or no success are mostly rejected."""
    for attempt in count():
        rng = Random(f"{seed}/{attempt}")
        program = ProgramGenerator(rng, irregularity=(0.0, 0.15, 0.5)[seed % 3]).generate_program()
        try:
            oracle = Oracle(program.query(), MAX_TRACES)
        except OracleLimitError:
            continue
        if (len(oracle.traces) >= 8 and len(oracle.pi()) >= 2) or rng.random() < 0.015:
            return program, oracle


class ProgramGenerator(ExpressionGenerator):
    """A function may call earlier ones, and recurses only on a smaller size or a subterm of its input."""

    def __init__(self, rng, irregularity):
        super().__init__(rng, TypeGenerator(rng), irregularity)
        self.declarations = [*self.types.declarations, *LIBRARY]

    def generate_program(self):
        data_type = self.rng.choice([TREE, TREE, INTS])
        for _ in range(self.rng.randint(0, 2)):
            self.declare_helper(data_type)
        generators = [
            self.declare_recursive_function(data_type, BOOL) for _ in range(self.rng.choice([1, 1, 2]))
        ]
        if self.flip_coin(self.irregularity * 0.7):
            unknowns, body = self.generate_unstructured_goal()
        elif self.flip_coin(0.12):
            unknowns, body = self.generate_wide_draw_goal(data_type, generators)
        else:
            unknowns, body = self.generate_typical_goal(data_type, generators)
        self.declare_function(Signature("goal", [type_ for _, type_ in unknowns], BOOL), unknowns, body)
        features = self.generate_features(unknowns)
        low = self.rng.randint(-1, 1)
        return RandomProgram(
            "\n".join(self.declarations),
            "goal" + " {}" * len(unknowns),
            [name for name, _ in unknowns],
            (low, low + self.rng.randint(1, 3)),
            self.rng.choice([2, 3, 3, 4, 4, 5]),
            features,
        )

    def generate_unstructured_goal(self):
        unknowns = [
            (self.generate_name(), self.rng.choice([INT] * 8 + DATA)) for _ in range(self.rng.randint(1, 3))
        ]
        parts = [self.generate_expression(BOOL, unknowns, 2) for _ in range(self.rng.randint(1, 3))]
        return unknowns, " && ".join(parts)

    def generate_wide_draw_goal(self, data_type, generators):
        """A wide draw whose values are only partly distinguished by later arithmetic and calls."""
        number, other = (
            (self.generate_name(), INT),
            (self.generate_name(), self.rng.choice([INT, BOOL, data_type])),
        )
        name = number[0]

        def generate_affine_term():
            return f"({name} * ({self.rng.randint(-3, 3)}) + ({self.rng.randint(-4, 9)}))"

        left, relation = generate_affine_term(), self.rng.choice(RELATIONS)
        condition = f"{left} {relation} {self.rng.choice([generate_affine_term(), '2', f'{name} / 3'])}"
        arms = [self.generate_expression(BOOL, [number, other], 1), f"{other[0]} == {generate_affine_term()}"]
        if other[1] == data_type:
            arms[1] = self.generate_call_on(generators[0], other[0], [number])
        elif other[1] == BOOL:
            arms[1] = f"({other[0]} {{{name}}} || {{2}} True)"
        self.rng.shuffle(arms)
        draw = f"(-3 <= {name} && {name} <= {self.rng.randint(3, 12)} && {name} /= 2) !{name}"
        return [number, other], f"{draw} && (if {condition} then {arms[0]} else {arms[1]})"

    def generate_typical_goal(self, data_type, generators):
        name = self.generate_name()
        unknowns = [(name, data_type)]
        if self.flip_coin(0.3):
            unknowns.append((self.generate_name(), self.rng.choice([INT, INT, data_type, BOOL])))
        parts = [self.generate_call_on(function, name, unknowns[1:]) for function in generators]
        if len(unknowns) > 1 and unknowns[1][1] == data_type:
            parts.append(parts[0].replace(f" {name})", f" {unknowns[1][0]})"))
        if self.flip_coin(0.15 + self.irregularity):
            parts.insert(self.rng.randint(0, len(parts)), self.generate_expression(BOOL, unknowns, 2))
        if self.flip_coin(0.3):
            measure = f"{self.declare_fold(data_type, self.rng.choice(FOLDS))} {name}"
            parts.append(f"{measure} {self.rng.choice(RELATIONS)} {self.generate_atom(INT, unknowns)}")
        if self.flip_coin(0.15):
            # The subject is not in the valuation, so many traces give each value.
            summary = self.generate_name()
            parts.append(f"{summary} == {self.declare_fold(data_type, self.rng.choice(FOLDS))} {name}")
            parts[0] = f"fresh {{ {name} :: {data_type} :: {self.rng.randint(3, 4)} }} in {parts[0]}"
            unknowns[0] = summary, INT
        return unknowns, " && ".join(parts)

    def generate_call_on(self, function, data_type, scope):
        return self.generate_call(function, scope, 0, {len(function.parameters) - 1: data_type})

    def declare_function(self, function, scope, body):
        types = [INT if type_ == SIZE else type_ for type_ in (*function.parameters, function.result)]
        self.declarations += [
            f"sig {function.name} :: {' -> '.join(types)}",
            f"fun {' '.join([function.name, *(name for name, _ in scope)])} =\n  {body}",
        ]
        self.functions.append(function)
        return function

    def declare_helper(self, data_type):
        result = self.rng.choice([INT, INT, BOOL, BOOL, MAYBE, COLOUR, data_type])
        if self.flip_coin(0.5):
            return self.declare_recursive_function(data_type, result)
        scope = [
            (self.generate_name(), self.rng.choice([INT] * 8 + DATA)) for _ in range(self.rng.randint(1, 2))
        ]
        function = Signature(f"f{len(self.functions)}", [type_ for _, type_ in scope], result)
        return self.declare_function(function, scope, self.generate_expression(result, scope, 2))

    def declare_recursive_function(self, data_type, result):
        """A function whose last parameter is the subject, after a size and accumulators."""
        sized = self.flip_coin(0.6 if result == BOOL else 0.2)
        accumulator_types = self.rng.choices(
            [INT] * 6 + [BOOL, COLOUR, INTS], k=self.rng.choice([0, 0, 1, 1, 2])
        )
        function = Signature(
            f"f{len(self.functions)}", [SIZE] * sized + accumulator_types + [data_type], result
        )
        parameters = [(self.generate_name(), type_) for type_ in function.parameters]
        *scope, (name, _) = parameters

        def branch(bound):
            calls = [
                self.generate_recursive_call(function, scope, bound, part)
                for part, type_ in bound
                if type_ == data_type
            ]
            return self.generate_branch_body(
                result, calls, scope, [pair for pair in bound if pair[1] != data_type]
            )

        body = self.generate_branches(name, data_type, scope, branch)
        if sized:
            empty = "Tip" if data_type == TREE else "[]"
            last = self.rng.choice([f"{name} == {empty}"] * 4 + ["True"]) if result == BOOL else None
            body = f"if {scope[0][0]} <= 0 then {last or self.generate_atom(result, scope)} else {body}"
        return self.declare_function(function, parameters, body)

    def generate_recursive_call(self, function, scope, bound, part):
        numbers = [name for name, type_ in bound if type_ == INT]
        fixed_arguments = {len(scope): part}
        for index, (name, type_) in enumerate(scope):
            number = self.rng.choice(numbers or ["1"])
            fixed_arguments[index] = self.rng.choice(
                {
                    SIZE: [f"({name} - 1)", f"({name} / 2)"],
                    INT: [name, number, number, f"({name} + {number})", f"({name} - 1)"],
                    BOOL: [name, f"(not {name})"],
                    INTS: [name, f"({number} : {name})"],
                }.get(type_, [name, self.generate_atom(type_, bound)])
            )
        return self.generate_call(function, scope, 0, fixed_arguments)

    def generate_branch_body(self, result, calls, scope, fields):
        """A branch's body, from its recursive calls and its other fields."""
        inner = scope + fields
        if result != BOOL:
            names = [self.generate_name() for _ in calls]
            if result == INT and self.flip_coin(0.6):
                return " + ".join([self.generate_atom(INT, inner), *calls])
            if calls and self.flip_coin(0.5):
                condition = self.generate_comparison(inner, 0)
                return f"(if {condition} then {self.generate_atom(result, inner)} else {calls[0]})"
            body = self.generate_expression(result, inner + [(name, result) for name in names], 1)
            return "".join(f"let {name} = {call} in " for name, call in zip(names, calls, strict=True)) + body
        parts = [
            self.generate_bounds(name, scope)
            if type_ == INT
            else self.generate_comparison([*scope, (name, type_)], 0)
            for name, type_ in fields
            if self.flip_coin(0.85 if type_ == INT else 0.4)
        ]
        calls = [call for call in calls if self.flip_coin(0.95)]
        if self.flip_coin(0.1 + self.irregularity):
            parts.append(self.generate_expression(BOOL, inner, self.rng.randint(0, 2)))
        if calls and self.flip_coin(self.irregularity / 3):
            calls.append(calls[0])
        parts += calls
        if self.flip_coin(0.1 + self.irregularity / 2):
            self.rng.shuffle(parts)
        return (" || " if self.flip_coin(self.irregularity / 2) else " && ").join(parts) or "True"

    def generate_features(self, unknowns):
        numbers = []
        for name, type_ in unknowns:
            if type_ in (TREE, INTS):
                numbers += [f"({self.declare_fold(type_, kind)} {name})" for kind in FOLDS]
            else:
                numbers.append(
                    {
                        INT: name,
                        MAYBE: f"(case {name} of | Just n -> n | Nothing -> 9 end)",
                        PAIR: f"(case {name} of | (n, True) -> n | _ -> 9 end)",
                    }.get(type_, f"(if {name} == {self.generate_atom(type_, [])} then 1 else 0)")
                )
        first, second, third = self.rng.choices(numbers, k=3)
        name, type_ = self.rng.choice(unknowns)
        compound = [
            f"({second}, {third})",
            f"{second} + {third}",
            f"{second} >= 2",
            f"{second} < {third} || {first} == 1",
            f"({second} / 2, {name} == {self.generate_atom(type_, [])})",
            name,
        ]
        return [first, self.rng.choice(compound)]

    def declare_fold(self, type_, kind):
        function, arms = f"{kind}{self.generate_name()}", []
        for template, fields in self.types.constructors(type_):
            names = [self.generate_name() for _ in fields]
            recursive_terms = [
                f"({function} {name})" for name, field in zip(names, fields, strict=True) if field == type_
            ]
            if kind == "sum":
                local_terms = [name for name, field in zip(names, fields, strict=True) if field == INT]
            else:
                local_terms = ["1"] if fields else []
            if kind == "height" and len(recursive_terms) == 2:
                recursive_terms = ["(if {0} < {1} then {1} else {0})".format(*recursive_terms)]
            arms.append(f"| {template.format(*names)} -> {' + '.join(local_terms + recursive_terms) or 0}")
        self.declarations.append(f"fun {function} t = case t of {' '.join(arms)} end")
        return function


if __name__ == "__main__":
    print(generate_small_program(int(sys.argv[1]))[0])
