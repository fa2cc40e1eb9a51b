"""Random generators of trees whose keys lie between two bounds, with and without translation symmetry."""

from functools import cache
from itertools import count
from random import Random

from luck_ls.api.module import loads
from tests.graph.oracle_checks import create_oracle

FEATURES = ["@size", "height t", "(nodes t, height t)", "total t"]
LIBRARY = """
data T = Tip | Fork Int Int T T
fun nodes t = case t of | Tip -> 0 | Fork _ _ l r -> 1 + nodes l + nodes r end
fun total t = case t of | Tip -> 0 | Fork x tag l r -> x + 2 * tag + total l + total r end
fun larger a b = if a < b then b else a
fun height t = case t of | Tip -> 0 | Fork _ _ l r -> 1 + larger (height l) (height r) end
fun inside low high x = low < x && x < high
fun top fallback t = case t of | Tip -> fallback | Fork x _ l _ -> top x l end
"""
SYMMETRIC_TAGS = [
    "tag == n",
    "tag == 0",
    "tag == x",
    "tag == high - low",
    "tag == x + 1",
    "inside low (low + 3) tag",
]
ABSOLUTE_TAGS = [
    "True",
    "tag == x + low",
    "tag == 2 * x",
    "tag > high",
    "tag == top 0 l",
    "(tag == 0 && x /= 2)",
]


def generate_source(rng):
    """One in three breaks the symmetry, so that a wrong analysis gives wrong values."""
    tag = rng.choice(ABSOLUTE_TAGS if rng.random() < 0.3 else SYMMETRIC_TAGS)
    key = rng.choice(["(low < x && x < high) !x", "inside low high x !x", "(low <= x && x < high - 1) !x"])
    left = f"gen (n - 1) low {rng.choice(['x', 'x', '(x + 1)'])} l"
    right = rng.choice(["gen (n - 1) x high r", "gen (n - 2) x high r", "gen (n - 1) (x - 1) (x + 2) r"])
    calls = rng.choice(
        [
            f"{left} && {right}",
            f"{left} && {right}",
            f"({left} && r == Tip) {{2}} || {{1}} (l == Tip && {right})",
            f"{left} && {right} && nodes l <= nodes r",
            f"{left} && {right} && top x l > low + 1",
            f"{left} && (if x + 2 < high then {right} else r == Tip)",
        ]
    )
    leaf_weight = rng.choice(["1", "1", "2", "0", "high - low", "low + 1"])
    return f"""{LIBRARY}
    fun gen n low high t = if n <= 0 then t == Tip else case t of
      | % {leaf_weight} % Tip -> {rng.choice(["True", "True", "high - low < 4"])}
      | n % Fork x tag l r -> {key} && ({calls}) && {tag}
    end"""


@cache
def generate_range_program(seed):
    """Return the source and the oracle of a query with a small choice tree."""
    for attempt in count():
        rng = Random(f"{seed}/{attempt}")
        source, low = generate_source(rng), rng.randint(-1, 2)
        text = f"gen {rng.randint(2, 3)} ({low}) {low + rng.randint(4, 6)} ?t"
        oracle = create_oracle(loads(source).query(text, int_range=(3, 4), depth=rng.choice([3, 4, 9])))
        if oracle and len(oracle.successes) > 4:
            return f"{source}\n-- >>> {text}", oracle
