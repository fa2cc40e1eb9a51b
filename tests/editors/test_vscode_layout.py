"""A narrow panel, long values and a wide choice tree."""

from playwright.sync_api import expect

from tests.editors.programs import PROGRAMS, read_bst, read_with_query

LIST_CLIPPED_FIGURES = """section => [...section.querySelectorAll(".number, .badge, .chart text, button")]
  .filter(element => element.getBoundingClientRect().right > document.documentElement.clientWidth)
  .map(element => element.textContent)"""


def test_no_figure_is_off_screen_at_300_pixels(open_window):
    window = open_window(read_bst("bst 4 0 8"), settings={"luck.strategy": "local"}, wrap_lines=True)
    panel = window.open_panel()
    expect(window.editor.get_by_text("ρ")).to_be_in_viewport()
    window.resize_panel(300)
    expect(panel.locator(".summary")).to_be_visible()
    assert 280 <= panel.locator("body").evaluate("() => window.innerWidth") <= 305

    last_elements = {
        "Distribution": ".number",
        "Fields": "[aria-label=tree] svg",
        "Histograms": "[aria-label=Depth] svg",
        "Choice tree": "[aria-level='2']",
        "Strategies": ".comparison",
        "Samples": ".sample",
    }
    for title, selector in last_elements.items():
        section = window.select_section(title)
        expect(section.locator(selector).last).to_be_visible()
        assert section.evaluate(LIST_CLIPPED_FIGURES) == [], title


def test_long_values_show_where_they_differ_and_open_in_full(open_window):
    prefix = ", ".join(map(str, range(100, 200)))
    window = open_window(
        f"-- >>> long\nfun long xs = fresh {{x :: Int :: 0}} in (6 < x && x < 9) !x && xs == [{prefix}, x]\n",
        settings={"luck.depth": 200},
    )
    panel = window.open_panel()
    labels = panel.get_by_role("region", name="Likeliest values").locator("svg").get_by_role("button")
    expect(labels).to_contain_text(["199, 7]", "199, 8]"])

    labels.last.click()

    dialog = panel.get_by_role("dialog")
    expect(dialog.locator("pre")).to_have_text(f"[{prefix}, 8]")
    dialog.get_by_role("radio", name="Tree").click()
    expect(dialog.locator(".term-leaf")).to_have_count(101)
    window.page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()


def test_a_json_sample_opens_in_full(open_window):
    window = open_window(read_with_query(PROGRAMS / "json.luck", "isJson 3"))
    panel = window.open_panel("Sample")
    panel.get_by_label("Seed").fill("1")
    panel.get_by_label("Seed").press("Enter")
    expect(panel.locator("[aria-busy=true]:visible")).to_have_count(0)
    sample = panel.locator(".sample.long").first
    preview = sample.locator(".value-text").inner_text().removesuffix("…")

    sample.get_by_role("button", name="Open").click()

    formatted = panel.get_by_role("dialog").locator("pre").inner_text()
    assert "\n" in formatted
    assert "".join(formatted.split()).startswith("".join(preview.split()))


def test_show_more_keeps_the_focus_and_a_leaf_reveals_its_choice(open_window):
    window = open_window("-- >>> wide\n\n\nfun wide x = (0 < x && x <= 60) !x\n")
    window.open_panel()
    rows = window.select_section("Choice tree").get_by_role("treeitem")
    expect(rows).to_have_count(52)

    rows.last.press("Enter")

    expect(rows).to_have_count(61)
    expect(rows.nth(51)).to_be_focused()
    window.page.keyboard.press("Enter")
    expect(window.editor.locator(".active-line-number")).to_have_text("4")
