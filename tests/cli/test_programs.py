"""The realistic generators of tests/programs, through the commands.

Short timeouts keep this quick, so each assertion holds for a partial answer as well as a complete one.
"""

import json
import re
from fractions import Fraction

import pytest

from luck_ls import load
from tests.cli.command_runner import ROOT, get_json_output, get_output, start_luck

PROGRAM_PATHS = sorted((ROOT / "tests" / "programs").glob("*.luck"))
SHORT_TIMEOUT = ("--timeout", "0.1")
# For commands that return as soon as they have the requested values.
LONG_TIMEOUT = ("--timeout", "100")
SMALLER_SAMPLING_QUERIES = {"sum_natural.luck": "sumsTo 3 10"}
"""For programs whose own query almost never succeeds in a random run."""

pytestmark = pytest.mark.parametrize("path", PROGRAM_PATHS, ids=lambda path: path.stem)


def read_query(path):
    return load(path).checked.query_comments[0].text


def test_check_finds_no_error(path):
    report = get_json_output("check", path, *SHORT_TIMEOUT)
    assert [diagnostic for diagnostic in report["diagnostics"] if diagnostic["severity"] == "error"] == []


def test_dist_accounts_for_all_probability(path):
    result = get_json_output("dist", path, read_query(path), *SHORT_TIMEOUT)
    masses = [outcome["p"] for outcome in result["outcomes"]]
    masses += [result[key] for key in ("omitted", "fail", "diverge", "unexplored")]
    assert sum(map(Fraction, masses)) == 1


def test_compare_has_a_row_for_each_strategy(path):
    strategies = ("--strategy", "restart", "--strategy", "local")
    result = get_json_output("compare", path, read_query(path), *strategies, *SHORT_TIMEOUT)
    assert [row["strategy"] for row in result["strategies"]] == ["restart", "local"]
    assert all(row["absorbing"] is not False for row in result["strategies"])


def test_profile_gives_an_answer_or_a_located_error(path):
    query = read_query(path)
    with start_luck("profile", path, query, "--json", *SHORT_TIMEOUT) as process:
        output, errors = process.communicate()
    assert "Traceback" not in errors
    if process.returncode == 0:
        assert json.loads(output)["query"] == query
    else:
        assert process.returncode == 1
        assert "[no-profile]" in errors


def test_samples_satisfy_the_predicate(path):
    query = SMALLER_SAMPLING_QUERIES.get(path.name) or read_query(path)
    values = get_output("sample", path, query, "-n", 2, "--seed", 1, *LONG_TIMEOUT).splitlines()
    assert len(values) == 2
    if path.name == "email.luck":
        # To evaluate its predicate on a value would require a search for the `fresh` unknowns.
        addresses = [bytes(json.loads(value)).decode() for value in values]
        assert all(re.fullmatch(r"\w+(\.\w+)*@\w{1,8}\.[a-z]{2,3}", address) for address in addresses)
        return
    conjunction = " && ".join(f"{query} ({value})" for value in values)
    assert get_output("eval", path, conjunction, *LONG_TIMEOUT) == "True\n"
