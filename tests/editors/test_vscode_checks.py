"""The states of `expect` and `test` lines, the Test Explorer, and the Fields tab."""

import re

from playwright.sync_api import expect

CHECKED_PROGRAM = """\
-- >>> below 5
-- expect P(x < 1) >= 1/5
-- test x < 3
fun below n x = 0 <= x && x < n
"""
SKEWED_PROGRAM = """\
-- >>> isMonthDay
fun isMonthDay m d =
  1 <= m && m <= 12 && 1 <= d && (if m == 2 then d <= 28 else d <= 31)
"""


def test_each_line_shows_its_state_and_runs_from_the_test_explorer(open_window):
    window = open_window(CHECKED_PROGRAM, settings={"luck.budget": 0})
    expect(window.get_line("expect P")).to_contain_text(re.compile(r"not\s+checked"))

    window.run_command("Testing: Focus on Test Explorer View")
    explorer = window.page.locator(".test-explorer")
    expect(explorer.get_by_role("treeitem", name="bst.luck")).to_be_visible()
    window.run_command("Test: Run All Tests")

    expect(window.get_line("expect P")).to_contain_text("passed")
    expect(window.get_line("test x")).to_contain_text("failed")
    expect(explorer.get_by_role("treeitem", name=re.compile(r"bst\.luck.*Failed"))).to_be_visible()
    expect(window.editor.locator(".squiggly-error").first).to_be_attached()

    window.append_text("fun below", " - 2")
    expect(window.get_line("test x")).to_contain_text(re.compile(r"not\s+checked"))
    window.run_command("Luck: Compute Distribution")
    expect(explorer.get_by_role("treeitem", name=re.compile(r"bst\.luck.*Passed"))).to_be_visible()


def test_the_fields_tab_and_a_hover_show_a_skewed_field(open_window):
    window = open_window(SKEWED_PROGRAM)
    window.open_panel()
    month = window.select_section("Fields").get_by_role("region", name="m", exact=True)
    expect(month).to_contain_text("far from uniform")
    assert "\n2,1/2,0.5,28/369," in window.export_card(month, "csv")
    expect(window.show_hover("fun isMonthDay", re.compile(r"^\s*m\s*$"), "uniform")).to_contain_text("50.00%")
