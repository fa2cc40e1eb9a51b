"""Samples of the reference implementation, which LUCK_REFERENCE names, against our exact ρ under `local`.

The programs avoid the differences that docs/semantics.md lists. The reference takes no seed.
"""

import os
import re
import subprocess

import pytest

from luck_ls.api.module import load
from luck_ls.ir.printer import show_value
from luck_ls.ir.values import CONS, NIL, construct_value, get_tuple_constructor
from tests.sampling.fit import fits_distribution, get_masses

REFERENCE = os.environ.get("LUCK_REFERENCE")
SAMPLES = int(os.environ.get("LUCK_REFERENCE_SAMPLES", "1200"))

pytestmark = pytest.mark.skipif(not REFERENCE, reason="LUCK_REFERENCE does not name the reference's program")

# The reference draws one value for each start, so each start runs several copies of `f`: fewer where
# an attempt often fails, as all must succeed together.
PROGRAMS = {
    "weights": (40, """
        data C = A | B | C | D
        fun f c = case c of | 1 % A -> True | 2 % B -> True | 7 % C -> True | D -> True end"""),
    "a failing branch": (40, """
        data C = A | B | C
        fun f p = case p of
          | 3 % Just c -> case c of | 5 % A -> False | 1 % B -> True | 3 % C -> True end
          | 1 % Nothing -> True end"""),
    "a wildcard's share": (40, """
        data C = A | B | C | D
        fun f c = case c of | 2 % A -> True | 3 % _ -> True end"""),
    "nested patterns": (40, """
        data C = A | B | C
        data P = P C C
        fun f p = case p of | 4 % P A B -> True | 2 % P B A -> True | 1 % P C C -> True | _ -> False end"""),
    "a draw that is never retried": (20, """
        fun f m = case m of
          | 1 % Nothing -> True
          | 4 % Just x -> (0 < x && x < 5) !x && x < 3 end"""),
    "narrowing before a draw": (40, """
        fun f m = case m of
          | 1 % Nothing -> True
          | 4 % Just x -> (0 < x && x < 5 && x < 3) !x end"""),
    "a choice that has closed": (6, """
        data C = A | B | C
        fun any c = case c of | 1 % A -> True | 2 % B -> True | 5 % C -> True end
        fun notA c = case c of | A -> False | _ -> True end
        fun f c = any c && notA c"""),
    "a pending constraint": (20, """
        data P = P Int Int
        fun f p = case p of | P x y -> (0 < x && x < y && y < 6) !x !y end"""),
    "a condition on an unknown": (20, """
        data P = P Int Bool
        fun yes b = case b of | True -> True | False -> False end
        fun no b = case b of | True -> False | False -> True end
        fun f p = case p of | P x b -> (0 < x && x < 6 && (if x < 2 then yes b else no b)) !x end"""),
    "an even or": (40, """
        fun member x xs = case xs of | [] -> False | y : ys -> x == y || member x ys end
        fun f x = member x [1, 2, 3, 4] !x"""),
    "sorted lists": (20, """
        fun from low xs = case xs of
          | 1 % [] -> True
          | 3 % x : rest -> (low < x && x < 5) !x && from x rest end
        fun f xs = from 0 xs"""),
    "computed weights": (20, """
        fun bits n xs = case xs of
          | 2 % [] -> True
          | % n + 1 % b : rest -> n > 0 && case b of | % n % True -> True | 2 % False -> True end
                                  && bits (n - 1) rest end
        fun f xs = bits 3 xs"""),
    "search trees": (10, """
        data T = Leaf | Fork Int T T
        fun bst n low high t = case t of
          | 1 % Leaf -> True
          | 3 % Fork x l r -> n > 0 && (low < x && x < high) !x
                              && bst (n - 1) low x l && bst (n - 1) x high r end
        fun f t = bst 2 0 4 t"""),
    "fresh": (20, """
        fun f x = fresh { u :: Bool :: 1 } in
          case u of | 3 % True -> (0 < x && x < 3) !x | 1 % False -> (1 < x && x < 5) !x end"""),
    "negation": (40, """
        fun f x = (0 < x && x < 9 && not (x < 5)) !x"""),
}  # fmt: skip


def parse(text, constructors):
    """The reference writes `Cons (#2 -1 True) Nil` for `[(-1, True)]`."""
    stack = [[]]
    for token in re.findall(r"[()]|[^\s()]+", f"({text})"):
        if token == "(":
            stack.append([])
        elif token == ")":
            head, *fields = stack.pop()
            stack[-1].append(construct_value(head[0], fields) if fields else head)
        elif token[0] == "#":
            stack[-1].append(get_tuple_constructor(int(token[1:])).value)
        else:
            stack[-1].append(constructors[token].value if token in constructors else int(token))
    return stack[0][0]


def sample_reference(path, constructors):
    samples = []
    for _ in range(20 * SAMPLES):
        run = subprocess.run([REFERENCE, path, "-f"], capture_output=True, text=True, timeout=60)
        assert run.returncode == 0 or "UnSat" in run.stderr, run.stderr
        samples += [show_value(parse(text, constructors)) for text in re.split(r"\w+@\d+:", run.stdout)[1:]]
        if len(samples) >= SAMPLES:
            return samples
    pytest.fail("the reference's runs keep failing")


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_reference_follows_rho_under_local(name, tmp_path):
    copies, source = PROGRAMS[name]
    names = [f"v{index}" for index in range(copies)]
    path = tmp_path / "program.luck"
    path.write_text(
        f"{source}\nfun copies {' '.join(names)} = {' && '.join(f'f {each}' for each in names)}\n"
    )
    query = load(path).query("f")
    datatypes = query.compiled.program.datatypes.values()
    constructors = {
        constructor.name: constructor for datatype in datatypes for constructor in datatype.constructors
    }
    samples = sample_reference(path, constructors | {"Cons": CONS, "Nil": NIL})
    assert fits_distribution(samples, get_masses(query.distribution("local", top=None)))
