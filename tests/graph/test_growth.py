"""The note for a graph that is too large names the call, gives its numbers and says what to change."""

import re
from pathlib import Path

import pytest

from luck_ls.api.module import loads
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.builder.graph_builder import GraphBuilder
from luck_ls.graph.shared_graph import DEFAULT_NESTING
from luck_ls.inference.graph_solver import describe_graph_obstacle
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.util.deadline import Deadline, OutOfTime

PROGRAMS = Path(__file__).parent.parent / "programs"
BANK, DAG, PERMUTATION = [
    (PROGRAMS / f"{name}.luck").read_text(encoding="utf-8") for name in ("bank", "dag", "permutation")
]
HASHES = """fun gen n total xs = case xs of
  | [] -> total / 2 * 2 == total
  | x : rest -> n > 0 && (0 < x && x < 9) !x && gen (n - 1) (total * 31 + x) rest end"""


class RunLimit(Deadline):
    """Expires after a number of runs, so that the note does not depend on the machine."""

    def __init__(self, builder, run_count):
        super().__init__()
        self._builder, self._run_count = builder, run_count

    def check(self, activity="", count=0):
        if self._builder.runs > self._run_count:
            raise OutOfTime


@pytest.mark.parametrize(
    ("source", "query", "run_count", "expected"),
    [
        (
            BANK,
            "isTrace 20 []",
            6_000,
            r"`isTrace \(maxLength - 1\) .*`: this call is made with over [\d,]+ different arguments, of "
            r"which argument 2 alone has [\d,]+ values, and the time ran out\. Pass a summary of it, such as "
            r"a count or the last value, or ask about a smaller size\.",
        ),
        (
            DAG,
            "isDag 8 10",
            1_400,
            r"`x /= y`: later code depends on the option taken at each visit to this choice, which gives one "
            r"call over [\d,]+ paths, and the time ran out\. Ask about a smaller size\.",
        ),
        (
            HASHES,
            "gen 9 0",
            2_000,
            r"`gen \(n - 1\) \(total \* 31 \+ x\) rest`: this call is made with over [\d,]+ different "
            r"arguments, of which argument 2 alone has [\d,]+ values, and the time ran out\. Ask about a "
            r"narrower range or a smaller size\.",
        ),
        (
            PERMUTATION,
            "isPermutation 14",
            2_000,
            r"`hasLength n xs && .*`: this leaves unknowns that depend on each other to the draws that end a "
            r"run, which took over [\d,]+ runs, and the time ran out\. Generate the linked parts together, "
            r"or draw them with `!x`\.",
        ),
    ],
    ids=["accumulator", "results", "integer", "final draws"],
)
def test_note(source, query, run_count, expected):
    compiled = loads(source).query(query).compiled
    builder = GraphBuilder(compiled.program, compiled.settings, branches=False, draw_values=False)
    with raise_recursion_limit(), pytest.raises(TooLarge) as error:
        builder.build(RunLimit(builder, run_count), DEFAULT_NESTING)
    note = describe_graph_obstacle(compiled, error.value)
    assert re.fullmatch(f"Sharing stopped at {expected}", note[0]), note[0]
