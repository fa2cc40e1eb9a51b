"""What VS Code shows in the text."""

import re

from playwright.sync_api import expect

from tests.editors.programs import CASES, SLOW_PROGRAM, load_case, parse_fractions, read_bst
from tests.editors.vscode import make_text_pattern

QUERY = ">>> bst 2 0 3"


def test_the_lens_gives_the_exact_numbers_inline_and_on_hover(open_window):
    # With no budget nothing is computed automatically, so the numbers can come only from the click.
    window = open_window(read_bst(), settings={"luck.budget": 0})
    expect(window.get_lens("Compute distribution")).to_be_visible()
    expect(window.get_line(QUERY)).not_to_contain_text("1/3")

    window.open_panel()

    expect(window.get_line(QUERY)).to_contain_text(re.compile(r"∅\s1/3.*Empty\sat\s1/3"))
    table = window.show_hover(QUERY, "bst", containing="Node 1 Empty Empty").inner_text()
    case = load_case("bst.luck", "bst 2 0 3")
    for value, p in [*case["pi"].items(), ("∅", case["fail"])]:
        assert parse_fractions(value, table) == [p]


def test_branch_and_failure_hints_update_after_an_edit(open_window):
    window = open_window(read_bst("bst 1 0 3"), settings={"luck.budget": 30})
    expect(window.get_line("% Empty")).to_contain_text(make_text_pattern("Empty 50"))
    expect(window.get_line("% Node")).to_contain_text(make_text_pattern("r 50"))

    window.append_text(">>> bst 1 0 3", "1", delete_count=1)

    # No integer is between 0 and 1.
    expect(window.get_line("low < x")).to_contain_text(make_text_pattern("100% of ∅"))
    expect(window.get_line(">>> bst 1 0 1")).to_contain_text(make_text_pattern("∅ 1/2"))


def test_a_double_click_on_a_function_lens_inserts_one_query(open_window):
    window = open_window((CASES / "bst.luck").read_text(encoding="utf-8"))
    lens = window.get_lens("Compute distribution…")
    expect(lens).to_be_visible()
    window.retry_until_visible(lambda: lens.dblclick(delay=20), until=window.get_tab("Luck:"))
    expect(window.panel.locator(".badge")).to_have_text("exact")
    expect(window.editor.locator(".view-line").filter(has_text=">>>")).to_have_count(1)


def test_enter_after_a_complete_name_inserts_a_line(open_window):
    window = open_window("fun limit = 3\nfun other =\n")
    window.append_text("fun other", " ")
    window.page.keyboard.type("limit")
    window.page.keyboard.press("Control+Space")
    expect(window.page.locator(".suggest-widget.visible")).to_contain_text("limit")
    window.page.keyboard.press("Enter")
    expect(window.editor.locator(".view-line")).to_have_count(4)


def test_an_error_is_underlined_after_an_emoji(open_window):
    window = open_window("fun ok x = x == 1\n")
    window.append_text("fun ok", " && (* 🎲🎲 *) missing")
    expect(window.editor.locator(".squiggly-error")).to_have_count(1)
    # F8 goes to the start of the next error.
    window.page.keyboard.press("Home")
    window.page.keyboard.press("F8")
    expect(window.page.locator(".marker-widget")).to_contain_text("missing")
    window.page.keyboard.press("Escape")
    window.page.keyboard.insert_text("|")
    expect(window.get_line("|missing")).to_be_visible()


def test_a_quick_fix_is_applied(open_window):
    window = open_window("fun limit = 3\nfun other = limit\n")
    window.append_text("fun other", "t")
    expect(window.editor.locator(".squiggly-error")).to_have_count(1)
    menu = window.page.locator(".action-widget").get_by_text("limit")
    window.retry_until_visible(lambda: window.page.keyboard.press("Control+."), until=menu)
    window.page.keyboard.press("Enter")
    expect(window.get_line("fun other")).not_to_contain_text("limitt")


def test_the_example_works_unsaved_from_the_palette(open_window):
    window = open_window("")
    window.run_command("Luck: Open an Example")
    expect(window.get_line("fun bst")).to_be_visible()
    window.run_command("Luck: Compute Distribution")
    expect(window.panel.get_by_role("region", name="Likeliest values")).to_contain_text("Empty")


def test_the_panel_and_the_status_item_cancel_running_work(open_window):
    window = open_window(SLOW_PROGRAM, settings={"luck.budget": 0, "luck.timeout": 3600})
    panel = window.open_panel()
    status = window.page.locator(".statusbar-item").filter(has_text="Luck: computing")
    # It appears with the first progress report, so the computation has started.
    cancel = panel.get_by_role("button", name="Cancel")

    cancel.click()
    expect(panel.get_by_role("alert")).to_contain_text("Cancelled")
    panel.get_by_role("button", name="Try again").click()
    expect(cancel).to_be_visible()
    status.click()

    expect(cancel).to_be_hidden()
    expect(panel.get_by_role("alert")).to_contain_text("Cancelled")
    expect(status).to_be_hidden()
    panel.get_by_label("Query", exact=True).fill("?x == 7")
    window.page.keyboard.press("Enter")
    expect(panel.get_by_role("region", name="Likeliest values")).to_contain_text("100%")


def test_the_walkthrough_chooses_a_strategy_for_a_hidden_file(open_window):
    window = open_window(read_bst())
    expect(window.get_lens("Strategy: none")).to_be_visible()
    window.run_command("Welcome: Open Walkthrough...")
    window.select_item("Get started with Luck")
    window.page.get_by_text("See what backtracking does").last.click()
    window.page.get_by_text("Choose Strategy").last.click()
    window.select_item("restart")
    window.get_tab("bst.luck").click()
    expect(window.get_lens("Strategy: restart")).to_be_visible()


def test_why_not_this_value_from_the_palette(open_window):
    window = open_window(read_bst())
    expect(window.get_lens("Compute distribution")).to_be_visible()
    window.run_command("Luck: Why Not This Value?")
    expect(window.page.locator(".quick-input-title")).to_have_text("Why not this value?")
    window.quick_input.fill("Node 7 Empty Empty")
    window.page.keyboard.press("Enter")
    expect(window.page.locator(".part.panel")).to_contain_text(make_text_pattern("that needs 7 < 3"))
