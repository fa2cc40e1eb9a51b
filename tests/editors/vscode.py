"""A page object for a VS Code window."""

import json
import os
import re
import shutil
from contextlib import contextmanager, suppress
from urllib.parse import quote, urlencode

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect, sync_playwright

TIMEOUT_MS = 120_000
"""Only a failing test reaches it, so it allows for a heavily loaded machine."""

MAX_ATTEMPTS = 20
ATTEMPT_TIMEOUT_MS = TIMEOUT_MS / MAX_ATTEMPTS

expect.set_options(timeout=TIMEOUT_MS)


@contextmanager
def launch_chromium(profile, *, size=(1400, 900), scale=1):
    """A profile on disk caches VS Code's compiled scripts, so that later windows open sooner."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch_persistent_context(
            profile,
            viewport={"width": size[0], "height": size[1]},
            device_scale_factor=scale,
            executable_path=shutil.which(os.environ.get("CHROMIUM", "chromium")),
            # Only code-server's host resolves, so a panel that used the network would fail.
            args=[
                "--disable-gpu",
                "--disable-quic",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            ],
        )


def make_text_pattern(text):
    """A pattern for text in the editor, which renders spaces as no-break spaces."""
    return re.compile(r"\s+".join(re.escape(word).replace("/", r"\/") for word in text.split()))


class Window:
    def __init__(self, browser, server, workspace_directory, text, *, settings=None, wrap_lines=False):
        # `get_line` matches a displayed line, so most tests turn off the extension's default wrapping.
        settings = (settings or {}) | ({} if wrap_lines else {"[luck]": {"editor.wordWrap": "off"}})
        self.server = server
        self.workspace_directory = workspace_directory
        self.file = workspace_directory / "bst.luck"
        (workspace_directory / ".vscode").mkdir(parents=True, exist_ok=True)
        (workspace_directory / ".vscode" / "settings.json").write_text(json.dumps(settings))
        self.file.write_text(text, encoding="utf-8")
        self.page = browser.new_page()
        self.page.set_default_timeout(TIMEOUT_MS)
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.editor = self.page.locator(".editor-instance .monaco-editor").first
        self.panel = self.page.frame_locator("iframe.webview.ready").frame_locator("#active-frame")
        self.quick_input = self.page.locator(".quick-input-box input")
        self.notifications = self.page.locator(".notifications-toasts")

    def load(self):
        address = self.server.address
        payload = json.dumps([["openFile", f"vscode-remote://{address}{quote(str(self.file))}"]])
        self.page.goto(
            f"http://{address}/?"
            + urlencode({"folder": self.workspace_directory, "payload": payload}, quote_via=quote)
        )
        expect(self.editor.locator(".view-line").first).to_be_visible()
        return self

    def reload(self):
        # VS Code restores no editors if the URL names a file to open.
        self.page.evaluate("history.replaceState(null, '', location.href.split('&payload=')[0])")
        with self.page.expect_event("load"):
            self.run_command("Developer: Reload Window")

    def close(self, screenshot_path):
        self.page.screenshot(path=screenshot_path)
        # Leaving the page ends its extension host, which would otherwise wait for a reconnection.
        self.page.goto("about:blank")
        self.page.close()

    def get_line(self, text):
        """The first line that contains `text`. Its inline hints count as its text."""
        return self.editor.locator(".view-line").filter(has_text=make_text_pattern(text)).first

    def get_lens(self, title):
        return self.editor.locator(".codelens-decoration a").filter(has_text=make_text_pattern(title)).first

    def click_lens(self, title, until):
        """A lens that is being redrawn drops a click, so this clicks until the click has had its effect."""

        def click_once():
            # A click that is slow to take effect may have removed the lens meanwhile.
            with suppress(PlaywrightTimeout):
                self.get_lens(title).click(timeout=ATTEMPT_TIMEOUT_MS)

        expect(self.get_lens(title)).to_be_visible()
        self.retry_until_visible(click_once, until)

    def open_panel(self, lens="Compute distribution"):
        self.click_lens(lens, until=self.get_tab("Luck:"))
        expect(self.panel.get_by_role("tablist")).to_be_visible()
        return self.panel

    def get_tab(self, title):
        return self.page.locator(".tab").filter(has_text=title)

    def select_section(self, title):
        self.panel.get_by_role("tab", name=title).click()
        return self.panel.get_by_role("tabpanel", name=title)

    def submit_field(self, label, text):
        field = self.panel.get_by_label(label, exact=True)
        field.fill(text)
        field.press("Enter")

    def resize_panel(self, width):
        """Drags the divider between the editor and the panel."""
        box = self.page.locator("iframe.webview.ready").bounding_box()
        y = box["y"] + 5
        self.page.mouse.move(box["x"] - 1, y)
        self.page.mouse.down()
        self.page.mouse.move(box["x"] - 1 + box["width"] - width, y, steps=3)
        self.page.mouse.up()

    def show_hover(self, line, word, containing):
        hover = self.page.locator(".monaco-hover:visible").filter(has_text=containing).first

        def move_pointer():
            self.page.mouse.move(0, 0)
            self.get_line(line).get_by_text(word).first.hover()

        self.retry_until_visible(move_pointer, until=hover)
        return hover

    def retry_until_visible(self, action, until):
        for attempt in range(1, MAX_ATTEMPTS + 1):
            action()
            try:
                return expect(until).to_be_visible(timeout=ATTEMPT_TIMEOUT_MS)
            except AssertionError:
                if attempt == MAX_ATTEMPTS:
                    raise

    def run_command(self, command):
        """Runs a command from the palette, which lists only the commands that were enabled when it opened."""

        def search_palette():
            self.page.keyboard.press("Escape")
            self.page.locator(".part.statusbar").click(position={"x": 700, "y": 10})
            self.page.keyboard.press("F1")
            with suppress(PlaywrightTimeout):
                self.quick_input.fill(f">{command}", timeout=ATTEMPT_TIMEOUT_MS)

        self.retry_until_visible(search_palette, until=self.get_item(command))
        self.select_item(command)

    def get_item(self, label):
        rows = self.page.locator(".quick-input-list .monaco-list-row")
        return rows.filter(has=self.page.locator(".label-name").get_by_text(label, exact=True)).first

    def select_item(self, label):
        self.get_item(label).click()

    def focus_editor(self):
        """The panel reports its focus asynchronously, so it can become the active editor late."""
        self.retry_until_visible(
            lambda: self.editor.locator(".view-line").first.click(),
            until=self.page.locator(".editor-group-container.active .monaco-editor.focused"),
        )

    def append_text(self, line, text, *, delete_count=0):
        """Types `text` at the end of `line`, after deleting its last `delete_count` characters."""
        self.get_line(line).click(position={"x": 30, "y": 5})
        for key in ["End", *["Backspace"] * delete_count]:
            self.page.keyboard.press(key)
        self.page.keyboard.insert_text(text)

    def export_card(self, card, extension):
        """The text of the file that one of a card's export buttons saves."""
        card.get_by_role("button", name=f"Export as {extension.upper()}").first.click()
        expect(self.quick_input).to_have_value(re.compile(rf"\.{extension}$"))
        self.page.locator(".quick-input-widget").get_by_role("button", name="OK").click()
        for _ in range(TIMEOUT_MS // 100):
            saved_files = [
                file for file in self.workspace_directory.glob(f"*.{extension}") if file.stat().st_size
            ]
            if saved_files:
                return saved_files[0].read_text(encoding="utf-8")
            self.page.wait_for_timeout(100)
        raise AssertionError(f"No .{extension} file was saved.")
