"""Random programs whose integers are linked by comparisons, with arithmetic, choices and aliasing."""

from functools import lru_cache
from itertools import count
from random import Random

from luck_ls.api.module import loads
from tests.oracle.measures import Oracle
from tests.oracle.naive import OracleLimitError

MAX_TRACES = 250
RELATION_SETS = [("<", "<=", ">", ">="), ("/=",), ("<", "<=", "/=", "/=", "==", ">")]


class LinkedProgramGenerator:
    def __init__(self, rng):
        self.rng = rng
        self.relations = rng.choice(RELATION_SETS)
        self.parameters = list("abcd"[: rng.randint(2, 4)])
        self.variables = self.parameters + ["hidden"] * (rng.random() < 0.2)
        self.irregularity = rng.choice([0, 0.3, 0.6])

    def generate_source(self):
        rng = self.rng
        bounds = [self.generate_bounds(name) for name in self.variables]
        conjuncts = [self.generate_condition(2) for _ in range(rng.randint(2, 5))]
        conjuncts = bounds + conjuncts if rng.random() < 0.7 else conjuncts + bounds
        fresh = "fresh {hidden :: Int :: 1} in " * ("hidden" in self.variables)
        return f"fun f {' '.join(self.parameters)} = {fresh}{' && '.join(conjuncts)}"

    def generate_bounds(self, name):
        low = self.rng.randint(-1, 1)
        if self.rng.random() < self.irregularity / 3:
            return f"{name} >= {low}"
        return f"between ({low}) {low + self.rng.randint(1, 4)} {name}"

    def generate_operand(self):
        rng = self.rng
        one, other = rng.choice(self.variables), rng.choice([*self.variables, "1", "2"])
        return rng.choice(
            [str(rng.randint(0, 2)), f"{one} {rng.choice('+-*')} {other}", f"{one} / ({other} * 2 - 1)"]
        )

    def generate_condition(self, depth):
        rng = self.rng
        one, other = rng.sample(self.variables, 2)
        if rng.random() >= self.irregularity:
            return f"{one} {rng.choice(self.relations)} {other}"
        match rng.randrange(8 if depth else 5):
            case 0 | 1:
                return f"{one} {rng.choice(RELATION_SETS[2])} {self.generate_operand()}"
            case 2:
                return f"(True !{one})"
            case 3:
                return "({}, {}) {} ({}, {})".format(
                    one,
                    rng.choice(self.variables),
                    rng.choice(["==", "/=", "/="]),
                    other,
                    rng.choice(self.variables),
                )
            case 4:
                return f"({one} + 1) {rng.choice(self.relations)} {self.generate_operand()}"
            case 5:
                left, right = self.generate_condition(depth - 1), self.generate_condition(depth - 1)
                return f"({left} {{{rng.choice(['1', '3', one])}}} || {right})"
            case 6:
                return "(if {} then {} else {})".format(
                    *[self.generate_condition(depth - 1) for _ in range(3)]
                )
        return f"(case {one} of | 2 % 1 -> {self.generate_condition(depth - 1)} | _ -> True end)"


class DistinctRowsGenerator(LinkedProgramGenerator):
    """Its programs end in disequalities between tuples, and sometimes in another condition."""

    def generate_source(self):
        rng = self.rng
        self.parameters = list("abcde"[: rng.randint(4, 5)])
        self.variables = self.parameters + ["hidden"] * (rng.random() < 0.3)
        columns = [self.variables[0::2], self.variables[1::2]]
        if rng.random() < 0.2:
            columns[rng.randrange(2)] = self.variables
        if rng.random() < 0.3:
            columns.insert(rng.randrange(3), ["1"])
        template = rng.choice(["({}, {}, {})", "({}, ({}, {}))"] if columns[2:] else ["({}, {})", "[{}, {}]"])
        rows = list(dict.fromkeys(template.format(*map(rng.choice, columns)) for _ in range(4)))
        conjuncts = [
            f"between 0 {1 + (index % 2 and self.irregularity > 0)} {name}"
            for index, name in enumerate(self.variables)
        ]
        conjuncts += [self.generate_condition(1) for _ in range(rng.randrange(2))]
        one, other = rng.choice(rows), rng.choice(rows)
        conjuncts.append(f"distinct [{', '.join(rows)}]")
        conjuncts += rng.choice(
            [[], [], [], [f"{one} /= {other}"], [f"notElem {one} [{other}]"], [self.generate_condition(1)]]
        )
        fresh = "fresh {hidden :: Int :: 1} in " * ("hidden" in self.variables)
        return f"fun f {' '.join(self.parameters)} = {fresh}{' && '.join(conjuncts)}"


@lru_cache(maxsize=256)
def generate_linked_program(seed, generator_class=LinkedProgramGenerator):
    """The source of a program with at least three valuations, and its `Oracle`."""
    for attempt in count():
        source = generator_class(Random(f"{seed}/{attempt}")).generate_source()
        try:
            oracle = Oracle(loads(source).query("f", int_range=(-1, 3), depth=3), MAX_TRACES)
        except OracleLimitError:
            continue
        if len(oracle.successes) >= 3:
            return source, oracle
