"""python bst_lea.py table|nodes SIZE LOW HIGH: the exact distribution by Lea, memoised."""

import sys
from functools import cache

import lea

TABLE = sys.argv[1] == "table"
EMPTY, FAIL = "Empty" if TABLE else 0, "fail"
lea.set_prob_type("r")


@lea.func_wrapper
def node(x, left, right):
    if FAIL in (left, right):
        return FAIL
    return f"(Node {x} {left} {right})" if TABLE else 1 + left + right


@cache
def bst(size, low, high):
    if size == 0:
        return lea.vals(EMPTY)
    nodes = {
        x: node(x, bst(size // 2, low, x).new(sorting=False), bst(size // 2, x, high).new(sorting=False))
        for x in range(low + 1, high)
    }
    inner = lea.interval(low + 1, high - 1).switch(nodes) if nodes else lea.vals(FAIL)
    return lea.if_(lea.pmf({True: 1, False: size}), EMPTY, inner).new(sorting=False)


print(bst(*map(int, sys.argv[2:5])).pmf_dict().get(FAIL, 0))
