"""Random generators that pass an accumulator or a context down their recursion."""

from functools import cache
from itertools import count
from random import Random

from luck_ls.api.module import loads
from tests.graph.oracle_checks import create_oracle

LIBRARY = """
data Type = Base | Arrow Type Type
data Term = Unit | Var Int | Lam Term | App Type Term Term
fun member x xs = case xs of | [] -> False | y : rest -> x == y || member x rest end
fun avoids x xs = case xs of | [] -> True | y : rest -> x /= y && x /= y + 2 && avoids x rest end
fun above x xs = case xs of | [] -> True | y : rest -> x > y && above x rest end
fun until x xs = case xs of | [] -> True | y : rest -> if y == 1 then True else x /= y && until x rest end
fun position x xs = case xs of | [] -> 0 | y : rest -> if x == y then 0 else 1 + position x rest end
fun gaps x d xs = case xs of | [] -> True | y : rest -> x /= y + d && gaps x (d + 1) rest end
fun forced x xs = case xs of | [] -> True
  | y : rest -> (case x == y of | 0 % True -> y == 0 | 1 % False -> True end) && forced x rest end
fun first d xs = case xs of | [] -> d | y : _ -> y end
fun second d xs = case xs of | _ : y : _ -> y | _ -> d end
fun keys ps = case ps of | [] -> [] | (k, _) : rest -> k : keys rest end
fun lacks x ps = all (fun p -> let' (k, _) = p in x /= k) ps
fun find x ps = case ps of | [] -> 0 | (k, v) : rest -> if k == x then v else find x rest end
fun same a b = case (a, b) of
  | (Base, Base) -> True | (Arrow p q, Arrow r s) -> same p r && same q s
  | (Base, _) -> False | _ -> False end
fun bound at context i ty = case context of
  | [] -> False | t : rest -> if i == at then same t ty else bound (at + 1) rest i ty end
fun isBound at context i ty = case context of
  | [] -> False | t : rest -> (i == at && t == ty) || isBound (at + 1) rest i ty end
fun result ty = case ty of | Base -> Base | Arrow _ b -> result b end
fun arity ty = case ty of | Base -> 0 | Arrow _ b -> 1 + arity b end
fun small t = case t of | 2 % Base -> True | Arrow a b -> a == Base && b == Base end
"""
LIST_TESTS = [
    "notElem x seen",
    "notElem x seen",
    "not (elem x seen)",
    "not (member x seen)",
    "all (fun y -> x /= y) seen",
    "(if member x seen then n > 1 else True)",
    "(x == 0 || member x seen)",
    "avoids x seen",
    "above x seen",
    "until x seen",
    "forced x seen",
    "gaps x 0 seen",
    "x /= position 1 seen",
    "x /= length seen",
    "x + sum seen < 6",
    "x /= first 0 seen",
    "x /= second 0 seen",
    "(n > 1 || notElem x seen)",
    "True",
]
TABLE_TESTS = [
    "lacks x seen",
    "notElem x (keys seen)",
    "x >= find 1 seen",
    "lookup x seen == Nothing",
    "True",
]


def generate_list_source(rng):
    has_values = rng.random() < 0.3
    test, domain = rng.choice(TABLE_TESTS if has_values else LIST_TESTS), "0 <= x && x < 4"
    item = rng.choice([f"({domain} && {test}) !x"] * 2 + [f"({domain}) !x && {test}", f"{domain} && {test}"])
    entry = rng.choice(["(x, n)", "(x, v)", "(x, x + 1)"]) if has_values else "x"
    value = rng.choice(["0 <= v && v < 2", "v == x"]) if entry == "(x, v)" else "v == 0"
    seen = rng.choice([f"({entry} : seen)"] * 3 + [f"(if x == 2 then seen else {entry} : seen)"])
    end = rng.choice(["True"] * 3 + ["length seen > 2", "seen /= []"])
    source = f"""fun gen n seen xs = if n == 0 then xs == [] && {end} else case xs of
      | {rng.randint(0, 1)} % [] -> True
      | 3 % (x, v) : rest -> {item} && {value} && gen (n - 1) {seen} rest end"""
    return source, f"gen {rng.randint(3, 4)} [] ?xs"


def generate_term_source(rng):
    variable = rng.choice(
        ["bound 0 context i ty", "isBound 0 context i ty", "i == length context && elem ty context"]
    )
    unit = rng.choice(["same ty Base", "ty == Base", "arity ty < 2", "same (result ty) ty"])
    extended = rng.choice(["(a : context)"] * 2 + ["(result a : context)", "(ty : context)", "[a]"])
    argument = rng.choice(["small a", "small a", "a == ty", "a == result ty"])
    source = f"""fun gen n context ty term = case term of
      | 1 % Unit -> {unit}
      | % {rng.choice(["2", "length context"])} % Var i -> {variable}
      | 3 % Lam body -> case ty of | Base -> False | Arrow a b -> gen n {extended} b body end
      | n % App a f x -> n > 0 && {argument} && gen (n - 1) context (Arrow a ty) f
          && {rng.choice(["gen 0 context a x", "x == Unit", "x == Unit"])} end"""
    context = rng.choice(["[]", "[Base]", "[Arrow Base Base, Base]"])
    return (
        source,
        f"gen {rng.randint(1, 2)} {context} (Arrow Base {rng.choice(['Base', '(Arrow Base Base)'])})",
    )


@cache
def generate_accumulator_program(seed):
    """Return the source and the oracle of a query with a small choice tree. One in three has a context."""
    for attempt in count():
        rng = Random(f"{seed}/{attempt}")
        source, text = (generate_term_source if seed % 3 == 2 else generate_list_source)(rng)
        oracle = create_oracle(loads(LIBRARY + source).query(text, depth=rng.choice([4, 5, 9])))
        if oracle and len(oracle.successes) > 3:
            return f"{source}\n-- >>> {text}", oracle
