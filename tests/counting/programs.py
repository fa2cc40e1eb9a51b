"""Seeded random programs whose integers are linked by comparisons and sums, over small domains."""

from functools import cache
from itertools import count
from random import Random

from tests.oracle.measures import Oracle
from tests.oracle.naive import OracleLimitError
from tests.oracle.programs import RandomProgram

MAX_TRACES = 300
RELATIONS = ["<", "<", "<=", "<=", ">", ">=", "==", "/="]


def generate_condition(rng, names, depth=1):
    a, b = rng.sample(names, 2)
    relation, number = rng.choice(RELATIONS), rng.randint(0, 6)
    forms = [
        f"{a} {relation} {b}",
        f"{a} {relation} {b}",
        f"{a} {relation} {b}",
        f"{' + '.join(rng.sample(names, rng.randint(2, len(names))))} {relation} {number}",
        f"{a} - {b} {relation} {number - 3}",
        f"{rng.randint(2, 3)} * {a} + {b} {relation} {number}",
        f"{a} {relation} {b} + 1",
        f"({a} {relation} {number}) !{a}",
        f"{a} / 2 {relation} {b}",
        f"(fresh {{ k :: Int :: 1 }} in {a} < k && k {relation} {b})",
    ]
    if depth and rng.random() < 0.3:
        left, right, third = (generate_condition(rng, names, depth - 1) for _ in range(3))
        return rng.choice(
            [f"({left} {{{rng.randint(0, 2)}}} || {right})", f"(if {left} then {right} else {third})"]
        )
    return rng.choice(forms)


def generate_linear_program(rng, has_uniform):
    names = list("abcd"[: rng.randint(2, 4)])
    parts = []
    for name in names:
        low = rng.randint(-1, 1)
        parts += [f"{low} <= {name} && {name} <= {low + rng.randint(2, 7 - len(names))}"] * (
            rng.random() < 0.85
        )
        parts += [f"{name} /= {low + 1}"] * (rng.random() < 0.1)
    conditions = [generate_condition(rng, names) for _ in range(rng.randint(1, 4))]
    if has_uniform:
        start = rng.randrange(len(conditions))
        end = rng.randint(start + 1, len(conditions))
        conditions[start:end] = [f"uniform ({' && '.join(conditions[start:end])})"]
    signature = f"sig goal :: {'Int -> ' * len(names)}Bool"
    source = f"{signature}\nfun goal {' '.join(names)} = {' && '.join(parts + conditions)}"
    features = [rng.choice(["a", "b - a", "a + b >= 2", "(a, b / 2)", "0"])]
    return RandomProgram(source, "goal" + " {}" * len(names), names, (0, 3), 3, features)


@cache
def generate_linear_case(seed, has_uniform=False):
    """A program and its `Oracle`."""
    for attempt in count():
        rng = Random(f"linear/{seed}/{attempt}")
        program = generate_linear_program(rng, has_uniform)
        try:
            oracle = Oracle(program.query(), MAX_TRACES)
        except OracleLimitError:
            continue
        if len(oracle.pi()) >= 3 or rng.random() < 0.05:
            return program, oracle


def generate_undrawn_program(seed):
    """A recursion that passes an undrawn integer with a finite domain to its calls."""
    rng = Random(f"undrawn/{seed}")
    condition = generate_condition(rng, ["x", "previous"])
    weight = rng.choice(["1", "2", "0"])
    source = f"""
    fun chain previous xs =
      case xs of
      | {weight if rng.random() < 0.2 else 1} % [] -> True
      | x : rest -> between 0 2 x && {condition} && chain {rng.choice(["x", "x", "previous"])} rest
      end
    fun goal first xs = between 0 {rng.randint(1, 2)} first && chain first xs
    """
    return RandomProgram(source, "goal {} {}", ["first", "xs"], (0, 3), 3, [])
