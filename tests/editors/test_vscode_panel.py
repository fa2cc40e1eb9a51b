"""Each tab of the panel, against the cases' expected results."""

import csv
import json
import re
from xml.etree import ElementTree

from playwright.sync_api import expect

from tests.editors.programs import CASES, load_case, read_bst, read_with_query


def get_card(panel, title):
    return panel.get_by_role("region", name=title)


def expect_fractions(region, rows):
    """`rows` maps each value to its fraction in each series."""
    region.get_by_role("radio", name="Fractions").click()
    for value, fractions in rows.items():
        row = region.get_by_role("rowheader", name=value, exact=True).locator("..")
        expect(row.locator(".fraction")).to_have_text(fractions)


def test_pi_and_rho_side_by_side_and_exported(open_window):
    case = load_case("bst.luck", "bst 2 0 3")
    rho = case["rho"]["local"]["outcomes"]
    window = open_window(read_bst())
    panel = window.open_panel()
    values = get_card(panel, "Likeliest values")
    expect(values.locator(".badge")).to_have_text("exact")
    expect(values.locator("svg")).to_contain_text("8.33% · 1/12")

    window.click_lens(
        "Strategy", until=window.page.locator(".quick-input-list").get_by_text("hopeless").first
    )
    window.select_item("local")

    expect(values.locator("svg")).to_contain_text("ρ, under local")
    expect(window.get_line(">>> bst")).to_contain_text("local")
    drawing = ElementTree.fromstring(window.export_card(values, "svg"))
    assert set(case["pi"]) <= {element.text for element in drawing.iter()}
    caption = {"query: bst 2 0 3", "π, one run: exact", "ρ, under local: exact"}
    assert caption <= {element.text for element in drawing.iter()}
    assert "var(" not in ElementTree.tostring(drawing, "unicode")
    rows = list(csv.DictReader(window.export_card(values, "csv").splitlines()))
    assert {(row["query"], row["strategy"]) for row in rows} == {("bst 2 0 3", "local")}
    table = {row["value"]: [row["pi (exact)"], row["rho (exact)"]] for row in rows}
    assert table == {value: [p, rho[value]] for value, p in case["pi"].items()} | {"∅": ["1/3", "0"]}
    outcomes = json.loads(window.export_card(values, "json"))["outcomes"]
    assert {outcome["value"]: outcome["p"] for outcome in outcomes} == rho
    expect_fractions(values, table)


def test_histograms_of_size_depth_and_a_typed_feature(open_window):
    window = open_window(read_bst("bst 4 0 6"))
    panel = window.open_panel()
    panel.get_by_role("tab", name="Histograms").click()
    for title in ("Size", "Depth"):
        expect(get_card(panel, title).get_by_label("A histogram")).to_be_visible()

    for feature in ("nodez tree", "nodes tree"):
        panel.get_by_label("Feature", exact=True).fill(feature)
        window.page.keyboard.press("Enter")

    expect(panel.get_by_role("alert")).to_contain_text("nodez")
    pi = load_case("bst.luck", "bst 4 0 6")["pi"]
    expect_fractions(get_card(panel, "nodes tree"), {value: [p] for value, p in pi.items()})


def test_the_choice_tree_by_keyboard_reveals_the_source(open_window):
    text = read_with_query(CASES / "choice_tree.luck", "nested")
    window = open_window(text)
    panel = window.open_panel()
    press = window.page.keyboard.press
    rows = panel.get_by_role("treeitem")

    panel.get_by_role("tab", name="Distribution").focus()
    press("ArrowRight")
    press("ArrowRight")
    press("ArrowRight")
    expect(rows).to_have_count(3)
    expect(rows.last).to_contain_text(re.compile("V2.*1/2"))
    for key in ("Tab", "ArrowDown", "ArrowRight"):
        press(key)
    expect(rows).to_have_count(5)
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        press(key)

    expect(rows.nth(3)).to_be_focused()
    expect(rows.nth(3)).to_contain_text(re.compile("∅.*1/3"))
    line = text[: text.index("| 2 % Hi -> False")].count("\n") + 1
    expect(window.editor.locator(".active-line-number")).to_have_text(str(line))


def test_strategies_are_compared_and_a_small_chain_is_drawn(open_window):
    window = open_window(read_with_query(CASES / "choice_tree.luck", "nested"))
    panel = window.open_panel("Compare strategies")
    comparison = get_card(panel, "Distance and cost")
    expect(comparison.get_by_label("Distance against steps")).to_contain_text("parent")
    for strategy in ("restart", "parent", "local"):
        steps = load_case("choice_tree.luck", "nested")["rho"][strategy]["steps"]
        row = comparison.get_by_role("row", name=strategy)
        expect(row.locator(".number").first).to_have_attribute("title", steps)

    panel.get_by_label("Strategy in detail").get_by_role("radio", name="restart").click()
    # Three choices, two ∅ and two values.
    expect(get_card(panel, "Markov chain").locator(".node")).to_have_count(7)

    panel.get_by_label("Query", exact=True).fill("trap")
    window.page.keyboard.press("Enter")
    expect(comparison.get_by_role("row", name="parent")).to_contain_text("backtracking may never end")
    panel.get_by_label("Strategy in detail").get_by_role("radio", name="parent").click()
    expect(get_card(panel, "Markov chain").locator(".trapped")).to_have_count(3)


def test_samples_are_drawn_as_trees(open_window):
    window = open_window("-- >>> one\nfun one t = t == Node 2 (Node 1 Empty Empty) Empty\n")
    first = get_card(window.open_panel("Sample"), re.compile("^#1$"))
    expect(first.locator(".node")).to_have_text(["Node 2", "Node 1", "Empty", "Empty", "Empty"])
    expect(first.locator(".edge")).to_have_count(4)


def test_a_stale_result_is_marked(open_window):
    window = open_window(
        "-- >>> upTo\nfun upTo x = (0 < x && x <= top) !x\nfun top = 2\n", settings={"luck.budget": 0}
    )
    panel = window.open_panel()
    values = get_card(panel, "Likeliest values")
    expect(values).to_contain_text("1/2")

    window.append_text("fun top", "3", delete_count=1)
    expect(panel.get_by_role("status")).to_contain_text("Out of date")
    expect(window.get_line(">>> upTo")).not_to_contain_text("1/2")
    panel.get_by_role("button", name="Recompute").click()
    expect(values).to_contain_text("1/3")
    expect(panel.get_by_role("status")).to_be_hidden()


def test_a_cheap_query_refreshes_automatically_even_when_its_own_text_changes(open_window):
    window = open_window(
        "-- >>> upTo 2\nfun upTo top x = (0 < x && x <= top) !x\n", settings={"luck.budget": 30}
    )
    panel = window.open_panel()
    expect(get_card(panel, "Likeliest values")).to_contain_text("1/2")
    window.append_text(">>> upTo", "5", delete_count=1)
    expect(get_card(panel, "Likeliest values")).to_contain_text("1/5")
    expect(panel.get_by_label("Query", exact=True)).to_have_value("upTo 5")


def test_bounds_are_not_shown_as_exact(open_window):
    window = open_window(read_with_query(CASES / "endless.luck", "flips 0"), settings={"luck.timeout": 3})
    values = get_card(window.open_panel(), "Likeliest values")
    expect(values.locator(".badge")).to_have_text("bounds")
    expect(values.locator("svg")).to_contain_text("≥ 50%")


def test_source_text_stays_text(open_window):
    markup = "(*<img src=x><b id=injected>\f*)"
    program = f"fun pick b = case {markup} b of | True -> {markup} 1 == {markup} 2 | False -> True end\n"
    window = open_window(f"-- >>> pick {markup} ?b\n{program}")
    panel = window.open_panel()
    for tab in ("Distribution", "Choice tree", "Strategies"):
        panel.get_by_role("tab", name=tab).click()
        expect(panel.get_by_role("tabpanel", name=tab)).to_contain_text("<img src")
        expect(panel.locator("img, #injected")).to_have_count(0)
    drawing = ElementTree.fromstring(window.export_card(get_card(panel, "Markov chain"), "svg"))
    assert "<img src" in "".join(drawing.itertext())
