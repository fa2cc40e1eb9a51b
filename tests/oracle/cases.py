"""The programs of tests/cases and the figures recorded for them."""

import json
from pathlib import Path

import pytest
from gmpy2 import mpq

from luck_ls.api.module import load

CASES_DIRECTORY = Path(__file__).parent.parent / "cases"


def load_recorded_cases(file_name, strategy=None):
    """The entries of expected.json or large.json as test parameters; with a strategy, those that have it."""
    entries = json.loads((CASES_DIRECTORY / file_name).read_text(encoding="utf-8"))
    return [
        pytest.param(entry, id=f"{entry['file']}: {entry['query']}")
        for entry in entries
        if strategy is None or strategy in entry["rho"]
    ]


def load_case_query(entry):
    settings = {"int_range": tuple(entry.get("int_range", (-42, 42))), "depth": entry.get("depth", 10)}
    return load(CASES_DIRECTORY / entry["file"]).query(entry["query"], **settings)


def parse_rationals(masses):
    return {value: mpq(p) for value, p in masses.items()}
