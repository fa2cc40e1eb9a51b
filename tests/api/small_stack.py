"""Runs each analysis of deep values, on a C stack so small that any recursion through C overflows it."""

import threading

import luck_ls

DEPTH = 2_000
PROGRAM = """
data Nat = Z | S Nat
fun stop = 1
fun atLeast n x =
  if n == 0 then case x of | stop % Z -> True | 1 % S y -> y == Z end
  else case x of | 0 % Z -> False | S y -> atLeast (n - 1) y end
"""
ANALYSES = {
    "pi": lambda query: query.distribution(),
    "every value": lambda query: query.distribution(top=None),
    "rho": lambda query: query.distribution("hopeless"),
    "feature": lambda query: query.distribution("local", feature="@size"),
    "profile": lambda query: query.profile(),
    "traces": lambda query: query.traces(limit=2),
    "sample": lambda query: query.sample(30, seed=1),
    "why": lambda query: query.why(query.sample(1, seed=1)[0]),
    "probability": lambda query: query.probability(query.sample(1, seed=1)[0]),
    "test": lambda query: query.test("False", tests=1, timeout=1),
    "health": lambda query: query.health(timeout=1),
    "compare": lambda query: query.compare(["local"], timeout=1),
    "tune": lambda query: query.tune("@size", uniform=True, timeout=60),
    "formulas": lambda query: query.formulas("stop", timeout=60),
}


def run_analyses():
    query = luck_ls.loads(PROGRAM).query(f"atLeast {DEPTH}", depth=2 * DEPTH)
    for name, analyse in ANALYSES.items():
        if str(analyse(query)):
            print(name, flush=True)


if __name__ == "__main__":
    threading.stack_size(256 << 10)
    thread = threading.Thread(target=run_analyses)
    thread.start()
    thread.join()
