"""Compares checking a 5,000-line program with lark's parse of it, and with rechecking after an edit.

Run as `python -m benchmarks.checking`. Each figure is the minimum CPU time of several runs.
"""

import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from lark import Lark

import luck_ls.syntax
from luck_ls.syntax.source import Source
from luck_ls.typecheck.checker import check_source

RUN_COUNT = 7
UNIT = """
-- Expressions, and a generator of those that are well scoped.
data Term# = Var# Int | Lit# Int | Add# Term# Term# | Let# Term# Term#

sig scoped# :: Int -> Int -> Term# -> Bool
fun scoped# size bound term =
  case term of
  | 2 % Var# index -> (0 <= index && index < bound) !index
  | 1 % Lit# n -> 0 <= n && n < 10
  | size % Add# a b -> scoped# (size / 2) bound a && scoped# (size / 2) bound b
  | size % Let# a b ->
      scoped# (size / 2) bound a && scoped# (size / 2) (bound + 1) b
  end

fun find# key pairs =
  case pairs of
  | [] -> Nothing
  | (k, v) : rest -> if k == key then Just v else find# key rest
  end

sig closed# :: Term# -> Bool
fun closed# term =
  case find# 1 [(1, 8), (2, 4)] of
  | Just size -> scoped# size 0 term | Nothing -> scoped@ 1 0 (Lit@ 0) end
"""
EDITS = {
    "a function's body": ("| 2 % Var0 index", "| {} % Var0 index"),
    "an inferred function": ("else find0 key rest", "else find0 (let _n = {} in key) rest"),
    "a data declaration": ("= Var0 Int |", "= Var0 Int | Extra{} |"),
    "a syntax error": ("sig closed0 ::", "sig closed0 {} ::"),
}
_numbers = count(3)


def generate_program(line_count: int) -> str:
    units = range(line_count // UNIT.count("\n"))
    return "".join(UNIT.replace("#", str(index)).replace("@", str(index // 2)) for index in units)


def measure_min_time(action: Callable[[], object]) -> float:
    times = []
    for _ in range(RUN_COUNT):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def build_file_parser() -> Lark:
    grammar = Path(luck_ls.syntax.__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    grammar += "\nstart: declaration*\n%ignore /--[^\\n]*/\n"
    return Lark(grammar, parser="lalr", lexer="basic")


def print_comparison(line_count: int, peer: Lark) -> None:
    text = generate_program(line_count)
    assert not check_source(Source("edited.luck", text)).diagnostics
    print(f"{line_count:,} lines")
    assert all(old in text for old, _ in EDITS.values())
    edits = {
        edit: measure_min_time(
            lambda o=old, n=new: check_source(
                Source("edited.luck", text.replace(o, n.format(next(_numbers))))
            )
        )
        for edit, (old, new) in EDITS.items()
    }
    parse = measure_min_time(lambda: peer.parse(text))
    cold = measure_min_time(lambda: check_source(Source(f"{next(_numbers)}.luck", text)))
    print(f"  {'lark, parse only':32}{parse * 1000:8.1f} ms")
    print(f"  {'cold check':32}{cold * 1000:8.1f} ms  {cold / parse:.2f}x lark's parse")
    for edit, seconds in edits.items():
        print(f"  {'edit: ' + edit:32}{seconds * 1000:8.1f} ms  {seconds / cold:.3f}x the cold check")


if __name__ == "__main__":
    parser = build_file_parser()
    for size in (500, 5_000):
        print_comparison(size, parser)
