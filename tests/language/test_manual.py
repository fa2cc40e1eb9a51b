"""Checks docs/language.md and docs/errors.md against the implementation."""

import ast
import re

import pytest
from gmpy2 import mpq

from luck_ls.api.module import loads
from luck_ls.typecheck.reporter import UNKNOWN_CODES
from tests.language.fixtures import ROOT

MANUAL = (ROOT / "docs/language.md").read_text(encoding="utf-8")
PROGRAM = "\n".join(re.findall(r"```luck\n(.*?)```", MANUAL, re.DOTALL))


def read_table_rows(header):
    tables = re.findall(rf"^{re.escape(header)}\n\|[-|]+\n((?:\|.*\n)+)", MANUAL, re.MULTILINE)
    assert tables
    return [row[2:-2].split(" | ") for table in tables for row in table.splitlines()]


def test_the_program_has_no_diagnostics():
    assert loads(PROGRAM).diagnostics == []


@pytest.mark.parametrize(("expression", "value"), read_table_rows("| Expression | Value |"))
def test_expressions(expression, value):
    assert loads(PROGRAM).eval(expression.strip("`")) == value.strip("`")


@pytest.mark.parametrize(
    "row", read_table_rows("| Query | π |") + read_table_rows("| Query | Feature | π |"), ids=" ".join
)
def test_distributions(row):
    query, *feature = [cell.strip("`") for cell in row[:-1]]
    result = loads(PROGRAM).query(query).distribution(feature=feature[0] if feature else None)
    actual = {outcome.value: outcome.p for outcome in result.outcomes} | (
        {"∅": result.fail} if result.fail else {}
    )
    assert actual == {value.strip("`"): mpq(p) for value, p in re.findall(r"(`[^`]+`|∅) ([\d/]+)", row[-1])}


def test_every_error_code_is_documented():
    documented = set(
        re.findall(r"^\| `([a-z-]+)`", (ROOT / "docs/errors.md").read_text("utf-8"), re.MULTILINE)
    )
    used = set(UNKNOWN_CODES)
    for path in ROOT.glob("luck_ls/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and re.search(
                r"(Diagnostic|RunError|reporter\.\w*error)$", ast.unparse(node.func)
            ):
                used.update(argument.value for argument in node.args[:2] if is_code(argument))
    assert used - documented == set()


def is_code(node):
    return isinstance(node, ast.Constant) and re.fullmatch(r"[a-z-]+", str(node.value))
