"""The panel's formulas and tuning."""

from playwright.sync_api import expect

from tests.editors.programs import read_bst


def test_a_slider_redraws_the_distribution(open_window):
    window = open_window(read_bst().replace("1 % Empty", "stop % Empty") + "\nfun stop = 1\n")
    panel = window.open_panel()
    panel.get_by_role("tab", name="Formulas").click()
    expect(panel.get_by_role("region", name="Formulas")).to_contain_text("stop/(stop + 2)")
    chart = panel.get_by_role("region", name="Values", exact=True).locator("svg")
    expect(chart).to_contain_text("33.3% · 1/3")

    panel.get_by_role("slider", name="stop").fill("6")

    expect(panel.get_by_text("stop = 6")).to_be_visible()
    expect(chart).to_contain_text("75% · 3/4")


def test_the_lens_tunes_the_weights_for_a_failed_expectation(open_window):
    text = read_bst("bst 8 0 15\n-- expect mean(nodes tree) between 2.9 and 3.1")
    window = open_window(text, settings={"luck.budget": 30})
    expect(window.editor.locator(".squiggly-error")).to_have_count(1)
    panel = window.open_panel("Tune weights")
    expect(panel.get_by_label("Feature to tune")).to_have_value("nodes tree")
    expect(panel.get_by_label("Target mean")).to_have_value("3")
    expect(panel.get_by_role("status")).to_contain_text("Target met")
    expect(panel.get_by_role("region", name="nodes tree").get_by_label("A histogram")).to_be_visible()
    weight = (
        panel.get_by_role("region", name="Weights").get_by_role("row", name="Empty").get_by_role("cell").last
    )
    tuned_weight = weight.inner_text()

    panel.get_by_role("button", name="Apply weights").dblclick()

    expect(window.get_line(f"| {tuned_weight} % Empty")).to_be_visible()
    expect(panel.get_by_text("already meet the target")).to_be_visible()
    expect(window.editor.locator(".squiggly-error")).to_have_count(0)
    expect(window.notifications).to_be_hidden()

    panel.get_by_label("Target mean").fill("100")
    panel.get_by_role("button", name="Tune", exact=True).click()
    expect(panel.get_by_role("status")).to_contain_text("Target missed")


def test_weights_apply_after_the_source_tab_is_closed(open_window):
    window = open_window(read_bst("bst 8 0 15"), settings={"luck.budget": 0})
    panel = window.open_panel()
    window.select_section("Tuning")
    window.submit_field("Target mean", "9")
    expect(panel.get_by_role("status")).to_contain_text("Target met")
    weights = panel.get_by_role("region", name="Weights")
    tuned_weight = weights.get_by_role("row", name="Node").get_by_role("cell").last.inner_text()

    window.get_tab("bst.luck").filter(has_not_text="Luck:").click(button="middle")
    expect(window.editor).to_be_hidden()
    panel.get_by_role("button", name="Apply weights").click()

    expect(window.get_line(f"{tuned_weight} % Node")).to_be_visible()
    # The panel is now in the first column, and the source must not cover it.
    expect(window.page.locator(".editor-group-container")).to_have_count(2)
    expect(panel.get_by_text("Out of date")).to_be_visible()
    panel.get_by_role("button", name="Tune", exact=True).click()
    expect(panel.get_by_text("already meet the target")).to_be_visible()
