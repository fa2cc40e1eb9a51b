"""Takes docs/screenshot.png. After `scripts/test-editors`, run `python -m tests.editors.screenshot`."""

import re
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.editors.code_server import CodeServer
from tests.editors.programs import ROOT, read_bst
from tests.editors.vscode import Window, launch_chromium

# The example's long comments would wrap in half a window.
TEXT = re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)^-- (?!>>>).{60,}\n", "", read_bst("bst 4 0 8")))
SETTINGS = {
    "breadcrumbs.enabled": False,
    "editor.fontSize": 13,
    "editor.guides.indentation": False,
    "editor.lightbulb.enabled": "off",
    "luck.strategy": "local",
    "workbench.activityBar.location": "hidden",
    "workbench.colorTheme": "Dark Modern",
}


def take_screenshot(home):
    with (
        launch_chromium(home / "browser", size=(1400, 800), scale=1.5) as browser,
        CodeServer(home / "code") as server,
    ):
        window = Window(browser, server, home / "generators", TEXT, settings=SETTINGS, wrap_lines=True).load()
        window.run_command("View: Toggle Primary Side Bar Visibility")
        expect(window.open_panel().get_by_role("region", name="Likeliest values")).to_be_visible()
        expect(window.get_line("low < x")).to_contain_text("∅")
        window.page.mouse.move(0, 0)
        window.close(ROOT / "docs" / "screenshot.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        take_screenshot(Path(directory))
