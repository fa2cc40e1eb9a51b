"""The Luck programs that the editors open, and their expected results."""

import json
import re
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"
PROGRAMS = ROOT / "tests" / "programs"
SCRIPTS_DIRECTORY = sysconfig.get_path("scripts")
"""The directory that contains `luck-ls`."""

SLOW_PROGRAM = """\
-- >>> slow
-- a comment
fun unused = 1
fun spin d n = if d == 0 then n >= 0 else
  spin (d-1) (2*n) && spin (d-1) (2*n+1)
fun slow x = spin 60 0 && x == 1
"""
"""Makes 2^60 distinct calls, at a small depth, so it runs until it is cancelled."""


def read_with_query(file, query):
    """The file's text with `query` as its only query, at the top, so that no scrolling is needed."""
    text = re.sub(r"(?m)^-- (>>>|expect) .*\n", "", file.read_text(encoding="utf-8"))
    return f"-- >>> {query}\n\n{text}"


def read_bst(query="bst 2 0 3"):
    return read_with_query(ROOT / "examples" / "bst.luck", query)


def load_case(file, query):
    cases = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
    return next(case for case in cases if (case["file"], case["query"]) == (file, query))


def parse_fractions(value, hover):
    """The fractions in the row for `value` of the table in `hover`."""
    (row,) = (
        line for line in hover.replace("\xa0", " ").splitlines() if line.rstrip().endswith(f"  {value}")
    )
    return re.findall(r"\d+/\d+", row)
