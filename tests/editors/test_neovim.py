"""Headless Neovim, with the configuration that docs/editors.md gives."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.editors.programs import ROOT, SCRIPTS_DIRECTORY, load_case, parse_fractions, read_bst


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    home = tmp_path_factory.mktemp("neovim")
    manual = (ROOT / "docs" / "editors.md").read_text(encoding="utf-8")
    (home / "init.lua").write_text(re.search(r"```lua\n(.*?)```", manual, re.DOTALL)[1], encoding="utf-8")
    (home / "my trees.luck").write_text(read_bst(), encoding="utf-8")
    folders = {f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    neovim = subprocess.run(
        [
            "nvim",
            "--headless",
            "-u",
            "init.lua",
            "my trees.luck",
            "-S",
            Path(__file__).with_name("neovim.lua"),
        ],
        cwd=home,
        env=os.environ | folders | {"PATH": SCRIPTS_DIRECTORY + os.pathsep + os.environ["PATH"]},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert neovim.returncode == 0, neovim.stdout + neovim.stderr
    return json.loads(neovim.stdout)


def test_the_lens_answers_in_a_message(seen):
    (message,) = seen["messages"]
    assert "1/3" in message


def test_hints_are_at_the_query_the_branches_and_the_failure(seen):
    def label(text):
        return next(hint["label"] for hint in seen["hints"] if text in hint["line"])

    assert "∅ 1/3" in label(">>> bst")
    # A run meets the `case` once with odds of 1:2, and 7/6 times with 1:1. So Empty gets 11/26.
    assert label("% Empty").startswith("42.3")
    assert label("% Node").startswith("57.")
    assert "100% of ∅" in label("low < x")


def test_the_hover_has_pi_and_the_configured_strategys_rho(seen):
    case = load_case("bst.luck", "bst 2 0 3")
    for value, p in case["pi"].items():
        assert parse_fractions(value, seen["hover"]) == [p, case["rho"]["local"]["outcomes"][value]]


def test_an_error_is_underlined_after_an_emoji(seen):
    assert seen["underlined"] == ["missing"]


def test_a_code_action_is_rejected_after_an_edit_and_applies_when_requested_again(seen):
    comment = "-- This comment must not be overwritten."
    assert "changed after the action was offered" in seen["stale_message"]
    assert seen["after_stale_action"] == [comment, "fun typo limit x = x < limt"]
    assert seen["after_current_action"] == [comment, "fun typo limit x = x < limit"]


def test_signature_help_highlights_the_active_parameter(seen):
    assert seen["active_parameter"] == "(x :: a)"
