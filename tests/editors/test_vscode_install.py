"""Installation from the .vsix, and workspace trust."""

import re
import sys
import zipfile

from playwright.sync_api import expect

from tests.editors.code_server import VSIX, CodeServer
from tests.editors.programs import ROOT, SCRIPTS_DIRECTORY, read_bst

INSTALL_TIMEOUT_MS = 600_000
# Outside its virtual environment, the interpreter that runs these tests does not have the server.
PYTHON = sys._base_executable


def test_the_vsix_contains_only_the_expected_files():
    expected_patterns = [
        r"extension\.vsixmanifest|\[Content_Types\]\.xml",
        r"extension/(package\.json|readme\.md|language/.*\.(json|svg)|walkthrough/.*\.md)",
        r"extension/dist/(extension\.js|panel\.(js|css)|example\.luck|luck_ls-.*\.whl)",
        r"extension/dist/(LICENSE|third-party-notices\.txt)",
    ]
    with zipfile.ZipFile(VSIX) as vsix:
        assert [name for name in vsix.namelist() if not re.fullmatch("|".join(expected_patterns), name)] == []


def test_the_first_run_installs_the_bundled_server(open_window, tmp_path):
    with CodeServer(tmp_path / "code", programs={"python3.15": PYTHON}) as server:
        window = open_window(read_bst(), server=server, settings={"luck.budget": 30})
        expect(window.notifications).to_contain_text("language server was not found")

        window.notifications.get_by_role("button", name="Install", exact=True).click()

        expect(window.get_lens("Compute distribution")).to_be_visible(timeout=INSTALL_TIMEOUT_MS)
        expect(window.get_line(">>> bst")).to_contain_text("1/3")
        (origin,) = server.home.glob("data/**/luck_ls-*.dist-info/direct_url.json")
        assert re.search(r"file:.*/extensions/luck-ls\.luck-.*\.whl", origin.read_text())

        window.load()
        expect(window.get_line(">>> bst")).to_contain_text("1/3")


def test_a_missing_python_is_reported(open_window, tmp_path):
    with CodeServer(tmp_path / "code", programs={}) as server:
        window = open_window(read_bst(), server=server)
        expect(window.notifications).to_contain_text("Luck needs Python 3.15 or newer")


def test_an_invalid_server_setting_is_reported(open_window):
    window = open_window(read_bst(), settings={"luck.server.path": "no/such/program"})
    expect(window.notifications).to_contain_text("is not an executable file")


def test_a_workspace_runs_its_own_server_and_strategy_only_once_trusted(open_window, tmp_path):
    wrapper, strategy = tmp_path / "wrapper", tmp_path / "strategy.py"
    wrapper_ran, strategy_ran = tmp_path / "wrapper-ran", tmp_path / "strategy-ran"
    wrapper.write_text(f"#!/bin/sh\n: > '{wrapper_ran}'\nexec '{SCRIPTS_DIRECTORY}/luck-ls'\n")
    wrapper.chmod(0o755)
    example = (ROOT / "examples" / "strategies" / "backoff.py").read_text(encoding="utf-8")
    strategy.write_text(f"{example}\nopen({str(strategy_ran)!r}, 'w').close()\n", encoding="utf-8")
    settings = {"luck.server.path": str(wrapper), "luck.strategy": f"{strategy}:Backoff", "luck.budget": 30}
    with CodeServer(tmp_path / "code", require_trust=True) as server:
        window = open_window(read_bst(), server=server, settings=settings)
        values = window.open_panel().get_by_role("region", name="Likeliest values")
        expect(values).to_contain_text("1/12")
        assert not wrapper_ran.exists()
        assert not strategy_ran.exists()

        window.page.locator(".statusbar-item").filter(has_text="Restricted Mode").click()
        window.page.locator(".workspace-trust-editor").get_by_role("button", name="Trust", exact=True).click()

        expect(values).to_contain_text("ρ, under")
        assert wrapper_ran.exists()
        assert strategy_ran.exists()
