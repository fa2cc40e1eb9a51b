"""Estimates, partial results, resuming, and the hovers of fields."""

import re
from collections import Counter
from fractions import Fraction

import pytest
from pygls.exceptions import JsonRpcException

from tests.server.harness import read_case
from tests.server.test_inline import BST, QUERY

SLOW_QUERY = "bst 4096 0 5000"


def count_samples(result):
    return Counter({each["value"]: Fraction(each["p"]) * result["samples"] for each in result["outcomes"]})


def test_an_estimate_is_kept_marked_resumed_and_then_replaced(editor):
    editor.configure(budget=0)
    file = editor.open(BST)
    result = file.execute_command("luck.distribution", query=QUERY, method="estimate", samples=300)
    assert (result["method"], result["samples"]) == ("estimate", 300)
    editor.retry_until(lambda: re.search(r"Empty«≈[0-9.]+%»", file.render_hints()))
    assert not file.execute_command("luck.queries")["queries"][0]["converged"]

    file.edit(0, 0, "-- A remark.\n")
    assert "estimate from 300 samples" in file.render_hints()
    resumed = file.execute_command("luck.distribution", query=QUERY, method="estimate", samples=301)
    assert (count_samples(resumed) - count_samples(result)).total() <= 1

    file.execute_command("luck.distribution", query=QUERY)
    editor.retry_until(lambda: "Empty«42.31%»" in file.render_hints())
    file.execute_command("luck.distribution", query=QUERY, method="estimate")
    assert "π, exact" in file.render_hints()


def test_a_slow_query_publishes_estimates_and_yields_to_another_command(editor):
    editor.configure(budget=0, timeout=600)
    file = editor.open(f"-- >>> {SLOW_QUERY}\n" + read_case("bst.luck"))
    fields = {"uri": file.uri, "query": SLOW_QUERY, "samples": 10**9, "partialResults": True}
    pending = editor.start_command("luck.distribution", "slow", **fields)

    def list_sample_counts():
        return [each.result.samples for each in editor.partial_results if each.token == "slow"]

    editor.wait_until(list_sample_counts)
    assert "π, estimate" in file.render_hints()
    assert len(file.execute_command("luck.sample", query=QUERY, n=3)["samples"]) == 3
    published_count = len(list_sample_counts())
    editor.wait_until(lambda: len(list_sample_counts()) > published_count)
    assert list_sample_counts() == sorted(list_sample_counts())

    editor.cancel(pending)
    editor.wait_until(pending[1].done)
    assert "π, estimate" in file.render_hints()


def test_rho_accompanies_a_pi_that_nearly_always_fails(editor):
    editor.configure(budget=0)
    file = editor.open("-- >>> f\nfun f b = case b of | 99 % True -> False | 1 % False -> True end\n")
    result = file.execute_command("luck.distribution", query="f")
    assert (result["fail"], result["rho"]["outcomes"]) == ("99/100", [{"value": "False", "p": "1"}])
    assert "ρ under local" in file.render_hints()


@pytest.mark.parametrize("command", ["luck.distribution", "luck.compare"])
@pytest.mark.parametrize("fields", [{"method": "guess"}, {"samples": 0}])
def test_an_invalid_solver_option_is_named(editor, command, fields):
    with pytest.raises(JsonRpcException, match=f"`{next(iter(fields))}` must be"):
        editor.open(BST).execute_command(command, query=QUERY, **fields)


def test_the_hover_on_a_pattern_variable_is_its_histogram(editor):
    editor.configure(budget=30)
    file = editor.open("-- >>> f\nfun f p = case p of | ($0a, b) -> 0 <= a && a < 4 && b == 7 end\n")
    hover = editor.retry_until(lambda: "p.0" in file.get_hover() and file.get_hover())
    assert len(re.findall(r"^ *25.00% +█+", hover, re.MULTILINE)) == 4
    file.edit(0, 0, "-- A remark.\n")
    assert file.get_hover() == hover
