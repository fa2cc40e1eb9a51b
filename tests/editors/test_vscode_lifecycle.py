"""The panel keeps its work through edits, tab switches, saves and reloads."""

import re

from playwright.sync_api import expect

from tests.editors.programs import SLOW_PROGRAM, read_bst


def test_only_an_edit_to_called_code_cancels_a_computation(open_window):
    window = open_window(SLOW_PROGRAM, settings={"luck.budget": 0, "luck.timeout": 3600})
    panel = window.open_panel()
    cancel = panel.get_by_role("button", name="Cancel", exact=True)
    expect(cancel).to_be_visible()
    # A request that is restarted gets a new element, without this attribute.
    cancel.evaluate("button => button.dataset.original = 'true'")

    window.append_text("a comment", " that grows")
    window.append_text("fun unused", " + 1")
    window.append_text("fun slow", "+")
    expect(panel.get_by_role("status")).to_contain_text("Out of date")
    window.page.keyboard.press("Backspace")
    expect(panel.get_by_role("status")).to_be_hidden()
    expect(window.select_section("Samples")).to_contain_text("Waiting for an earlier computation")
    window.click_lens("Compute distribution", until=cancel)
    expect(cancel).to_have_attribute("data-original", "true")

    window.append_text("fun slow", "2", delete_count=1)
    expect(panel.get_by_role("status")).to_contain_text("have changed")
    expect(window.page.locator(".statusbar-item").filter(has_text="Luck: computing")).to_be_hidden()


def test_a_source_link_follows_an_edit_above_it(open_window):
    text = "-- >>> pick\nfun pick b = case b of | True -> 1 == 2 | False -> True end\n"
    window = open_window(text, settings={"luck.budget": 0})
    link = window.open_panel().get_by_role("region", name="Where runs fail").get_by_role("button")
    expect(link).to_have_text("line 2")

    window.append_text(">>> pick", "\n\n\n")
    expect(link).to_have_text("line 5")
    link.click()

    expect(window.editor.locator(".active-line-number")).to_have_text("5")


def test_a_reload_restores_the_query_tab_strategy_and_features(open_window):
    window = open_window(read_bst())
    panel = window.open_panel()
    window.submit_field("Query", "bst 4 0 6")
    expect(panel.get_by_role("region", name="Likeliest values")).to_contain_text("Node 3")
    panel.get_by_role("radio", name="hopeless").click()
    window.select_section("Histograms")
    window.submit_field("Feature", "nodes tree")
    histogram = panel.get_by_role("region", name="nodes tree")
    expect(histogram).to_contain_text("ρ, under hopeless")

    window.reload()

    expect(histogram).to_be_visible()
    expect(histogram).to_contain_text("ρ, under hopeless")
    expect(panel.get_by_label("Query", exact=True)).to_have_value("bst 4 0 6")
    expect(window.get_lens("Strategy: hopeless")).to_be_visible()


def test_the_panel_follows_an_untitled_file_that_is_closed_or_saved(open_window):
    window = open_window("")
    window.run_command("Luck: Open an Example")
    expect(window.get_line("fun bst")).to_be_visible()
    window.run_command("Luck: Compute Distribution")
    panel = window.panel
    export = panel.get_by_role("region", name="Likeliest values").get_by_label("Export as CSV")
    expect(export).to_be_enabled()

    window.focus_editor()
    window.run_command("View: Revert and Close Editor")
    expect(panel.get_by_role("status")).to_contain_text("closed without saving")
    expect(export).to_be_disabled()
    panel.get_by_role("button", name="Reopen").click()
    expect(window.get_line("fun bst")).to_be_visible()
    expect(export).to_be_enabled()

    window.focus_editor()
    window.run_command("File: Save As...")
    expect(window.quick_input).to_have_value(re.compile(r"\.luck$"))
    window.quick_input.fill(str(window.workspace_directory / "saved.luck"))
    window.page.locator(".quick-input-widget").get_by_role("button", name="OK").click()

    expect(window.get_tab("Luck: saved.luck")).to_be_visible()
    expect(export).to_be_enabled()
    expect(window.select_section("Choice tree")).to_contain_text("Empty")
