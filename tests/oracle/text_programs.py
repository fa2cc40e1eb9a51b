"""Seeded random programs with characters, strings, literal patterns, guards, `uniform` and the prelude.

`python -m tests.oracle.text_programs SEED` prints one.
"""

import sys
from functools import lru_cache
from itertools import count
from random import Random

from luck_ls.api.module import loads
from tests.oracle.measures import Oracle
from tests.oracle.naive import OracleLimitError
from tests.oracle.programs import MAX_TRACES, RandomProgram

INT, BOOL, CHAR, STRING, INTS, COMMAND = "Int", "Bool", "Char", "String", "[Int]", "Command"
LITERALS = {
    INT: ["0", "1", "2", "3", "(-1)"],
    BOOL: ["True", "False"],
    CHAR: ["'a'", "'b'", "'c'", "'}'", "'é'"],
    STRING: ['""', '"a"', '"b"', '"ab"', '"bab"'],
    INTS: ["[]", "[1]", "[0, 2]", "[2, 1, 0]", "[1, 1]"],
    COMMAND: ["Stop", "(Push 1)", "(Key 'a')"],
}
PATTERNS = {
    INT: ["0", "1", "2", "(-1)"],
    BOOL: ["True", "False"],
    CHAR: ["'a'", "'b'", "'}'"],
    STRING: ['""', '"a"', '"ab"', "('b' : _)", "[_]"],
    INTS: ["[]", "[0]", "(1 : _)", "[_, 2]"],
    COMMAND: ["Stop", "(Push 0)", "(Push _)", "(Key 'a')", "(Key _)"],
}
DECLARATIONS = """data Command = Stop | Push Int | Key Char
fun isSmallCommand c = case c of | Key k -> between 'a' 'b' k | Push n -> between 0 1 n | _ -> True end
fun isAbove (a, b) = a > b"""


@lru_cache(maxsize=256)
def generate_text_program(seed):
    """Return a program and its `Oracle`."""
    for attempt in count():
        program = TextProgramGenerator(Random(f"{seed}/{attempt}")).generate_program()
        # Random patterns may be unreachable.
        if any(each.code == "unreachable-branch" for each in loads(program.source).diagnostics):
            continue
        try:
            oracle = Oracle(program.query(), MAX_TRACES)
        except OracleLimitError:
            continue
        if len(oracle.traces) >= 5 and len(oracle.pi()) >= 2:
            return program, oracle


class TextProgramGenerator:
    def __init__(self, rng):
        self.rng = rng
        types = rng.choices([INT, INT, BOOL, CHAR, CHAR, STRING, STRING, INTS, COMMAND], k=rng.randint(1, 2))
        self.scope = [(f"v{index}", type_) for index, type_ in enumerate(types)]

    def generate_program(self):
        parts = [self.generate_predicate(2) for _ in range(self.rng.randint(1, 2))]
        for name, type_ in self.scope:
            parts.insert(self.rng.choice([0, 0, len(parts)]), self.generate_bounds(name, type_))
        body = " && ".join(parts)
        if self.rng.random() < 0.2:
            body = f"uniform ({body})"
        parameters = [
            f"{{{name} :: {self.rng.randint(1, 2)}}}" if type_ == STRING else name
            for name, type_ in self.scope
        ]
        signature = " -> ".join(type_ for _, type_ in self.scope)
        return RandomProgram(
            f"{DECLARATIONS}\nsig goal :: {signature} -> Bool\nfun goal {' '.join(parameters)} =\n  {body}",
            "goal" + " {}" * len(self.scope),
            [name for name, _ in self.scope],
            (0, 2),
            self.rng.randint(1, 3),
            ["@size", self.scope[0][0]],
        )

    def generate_bounds(self, name, type_):
        """A predicate that keeps the number of values small."""
        forms = {
            INT: ["True", f"between (-1) 2 {name}", f"withEdges (-1) 9 {name}"],
            BOOL: ["True"],
            CHAR: [f"between 'a' 'c' {name}", f"{name} >= '|'", f"{name} < '#'", f'elem {name} "aéb"'],
            STRING: [f"all (between 'a' 'b') {name}", f"listOf 0 2 (fun c -> c > '|') {name}"],
            INTS: ["True", f"listOf 1 2 (between 0 1) {name}", f"permutationOf [0, 1, 2] {name}"],
            COMMAND: [f"isSmallCommand {name}"],
        }
        return f"({self.rng.choice(forms[type_])})"

    def generate_atom(self, type_):
        return self.rng.choice(LITERALS[type_] + 3 * [name for name, other in self.scope if other == type_])

    def generate_predicate(self, depth_budget):
        if depth_budget <= 0:
            return self.generate_test()
        if self.rng.random() < 0.45:
            return self.generate_case(depth_budget - 1)
        first, second = self.generate_predicate(depth_budget - 1), self.generate_test()
        forms = [f"({first} && {second})", f"({first} {{2}} || {second})", f"(not {first})", first, second]
        return self.rng.choice(forms)

    def generate_test(self):
        name, type_ = self.rng.choice(self.scope)
        other = self.generate_atom(type_)
        forms = ["True", f"{name} == {other}", f"{name} /= {other}"]
        if type_ in (INT, CHAR):
            forms += [f"{name} <= {other}", f"isAbove ({name}, {other})", f"max {name} {other} == {other}"]
        forms += {
            INT: [f"elem {name} {self.generate_atom(INTS)}", f'show {name} /= "1"', f"mod {name} 2 == 0"],
            BOOL: [name, name],
            CHAR: [f"ord {name} /= 98", f"chr (ord {name} + 1) /= {other}"],
            STRING: [f'{name} == "a" ++ {other}', f'{name} ++ "b" /= {other}', f"length {name} < 2"],
            INTS: [f"distinct {name}", f"sorted {name}", f"listOf 1 2 (between 1 2) {name}"],
            COMMAND: [],
        }[type_]
        return f"({self.rng.choice(forms)})"

    def generate_case(self, depth_budget):
        tested = self.rng.sample(self.scope, self.rng.randint(1, len(self.scope)))
        has_guards = self.rng.random() < 0.5
        patterns = [
            f"({', '.join(self.rng.choice([*PATTERNS[type_], '_']) for _, type_ in tested)})"
            for _ in range(self.rng.randint(1, 3))
        ]
        branches = []
        for index, pattern in enumerate([*patterns, "_"]):
            is_guarded = has_guards and (index == 0 or self.rng.random() < 0.5)
            guard = self.rng.choice(["True", "False", self.generate_test()]) if is_guarded else None
            weight = self.rng.choice(["", "", "2 % ", "3 % ", "0 % "])
            body = self.generate_predicate(depth_budget)
            branches.append(f"\n    | {weight}{pattern}{f' if {guard}' if guard else ''} -> {body}")
        if has_guards and self.rng.random() < 0.5:
            branches.pop()
        return f"(case ({', '.join(name for name, _ in tested)}) of{''.join(branches)} end)"


if __name__ == "__main__":
    print(generate_text_program(int(sys.argv[1]))[0])
