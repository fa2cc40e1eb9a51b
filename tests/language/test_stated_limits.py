"""Checks the values in docs/limits.md against the constants in the code."""

import re

import pytest

from luck_ls.backtracking import limits as backtracking
from luck_ls.graph.builder.edge_limits import MAX_EDGES
from luck_ls.graph.builder.exploration import MAX_PATHS
from luck_ls.graph.builder.graph_builder import MAX_RUNS
from luck_ls.graph.families.family_builder import MAX_FAMILY_RUNS
from luck_ls.graph.shared_graph import MAX_EXPANDED_EDGES, MAX_NESTING
from luck_ls.inference.limits import MAX_LISTED
from luck_ls.ir.sizes import MAX_VALUE_PARTS
from luck_ls.runtime import limits as semantics
from luck_ls.runtime.best_first import MAX_NODES
from luck_ls.syntax import limits as syntax
from tests.language.fixtures import ROOT

PAGE = (ROOT / "docs/limits.md").read_text(encoding="utf-8")


def get_limits(module):
    constants = {name: value for name, value in vars(module).items() if isinstance(value, int)}
    return [value for name, value in constants.items() if re.match("MAX_|.*_LIMIT$", name)]


LIMITS_BY_SECTION = {
    "Source text": get_limits(syntax),
    "One run": [*get_limits(semantics), MAX_VALUE_PARTS],
    "The shared graph": [
        MAX_PATHS,
        MAX_RUNS,
        MAX_EDGES,
        MAX_EXPANDED_EDGES,
        MAX_FAMILY_RUNS,
        MAX_NESTING,
        MAX_NODES,
        MAX_LISTED,
    ],
    "Strategies": get_limits(backtracking),
}


@pytest.mark.parametrize("heading", LIMITS_BY_SECTION)
def test_documented_limits_match_constants(heading):
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    documented = re.findall(r"^\| ([\d,]+) \|", section, re.MULTILINE)
    assert [int(number.replace(",", "")) for number in documented] == LIMITS_BY_SECTION[heading]
