"""python bst_by_hand.py table|nodes|sample SIZE LOW HIGH [COUNT]

What Python can do when written for this one generator. Needs python-flint.
"""

import gc
import json
import sys
from functools import cache
from random import randrange

from flint import fmpq, fmpq_poly


@cache
def table(size, low, high):
    trees = {"Empty": fmpq(1, size + 1)}
    for x in range(low + 1, high) if size else ():
        rights = table(size // 2, x, high).items()
        for left, p in table(size // 2, low, x).items():
            p *= fmpq(size, (size + 1) * (high - low - 1))
            for right, q in rights:
                trees[f"(Node {x} {left} {right})"] = p * q
    return trees


@cache
def nodes(size, low, high):
    """The coefficient of x^n is the probability of n nodes."""
    leaf = fmpq_poly([fmpq(1, size + 1)])
    if size == 0 or high - low < 2:
        return leaf
    below = sum(nodes(size // 2, low, x) * nodes(size // 2, x, high) for x in range(low + 1, high))
    return leaf + (below * fmpq(size, (size + 1) * (high - low - 1))).left_shift(1)


def sample(size, low, high):
    """One tree under the `local` strategy."""
    if size == 0 or high - low < 2 or not randrange(size + 1):
        return "Empty"
    x = randrange(low + 1, high)
    return f"(Node {x} {sample(size // 2, low, x)} {sample(size // 2, x, high)})"


if __name__ == "__main__":
    gc.disable()
    job, arguments = sys.argv[1], [int(a) for a in sys.argv[2:5]]
    if job == "sample":
        print("\n".join(sample(*arguments) for _ in range(int(sys.argv[5]))))
    else:
        outcomes = table(*arguments).items() if job == "table" else enumerate(nodes(*arguments).coeffs())
        ranked = sorted(outcomes, key=lambda outcome: -float(outcome[1]))
        print(json.dumps([{"value": str(value), "p": str(p)} for value, p in ranked]))
