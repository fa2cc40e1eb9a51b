"""A code-server process on the loopback address, with the built .vsix installed and an empty profile."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.editors.programs import ROOT, SCRIPTS_DIRECTORY

VSIX = ROOT / "vscode-extension" / "luck.vsix"
START_TIMEOUT_SECONDS = 180

SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "files.autoSave": "off",
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
    # A panel that is still loading takes the focus, which would close the command palette.
    "workbench.quickOpen.closeOnFocusLost": False,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
}


class CodeServer:
    def __init__(self, home, *, programs=None, require_trust=False):
        """`programs` maps each additional name on PATH to its executable."""
        self.home = home
        self.require_trust = require_trust
        launcher = Path(shutil.which("code-server"))
        launch_tools = {name: shutil.which(name) for name in ("bash", "sh", "dirname", "readlink", "uname")}
        launch_tools["node"] = shutil.which("node", path=launcher.parent) or shutil.which("node")
        if programs is None:
            programs = {"luck-ls": shutil.which("luck-ls", path=SCRIPTS_DIRECTORY)}
        (home / "bin").mkdir(parents=True)
        for name, program in (launch_tools | programs).items():
            (home / "bin" / name).symlink_to(program)
        self.environment = os.environ | {
            "PATH": str(home / "bin"),
            "EXTENSIONS_GALLERY": "{}",
            "XDG_DATA_HOME": str(home),
            # Otherwise VS Code takes PATH from a login shell.
            "VSCODE_CLI": "1",
        }
        self.command = [
            launcher,
            f"--config={home / 'config.yaml'}",
            f"--user-data-dir={home / 'data'}",
            f"--extensions-dir={home / 'extensions'}",
        ]

    def __enter__(self):
        settings = self.home / "data" / "User" / "settings.json"
        settings.parent.mkdir(parents=True)
        settings.write_text(json.dumps(SETTINGS))
        install = [*self.command, "--install-extension", VSIX]
        subprocess.run(install, env=self.environment, check=True, timeout=START_TIMEOUT_SECONDS)
        flags = ["--bind-addr=127.0.0.1:0", "--auth=none"]
        flags += [f"--disable-{feature}" for feature in ("telemetry", "update-check", "proxy")]
        flags += [] if self.require_trust else ["--disable-workspace-trust"]
        log = self.home / "log.txt"
        with log.open("w") as output:
            self.process = psutil.Popen(
                [*self.command, *flags], env=self.environment, stdout=output, stderr=subprocess.STDOUT
            )
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while not (match := re.search(r"listening on http://(127\.0\.0\.1:\d+)/", log.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.__exit__()
                raise RuntimeError(f"code-server did not start:\n{log.read_text()}")
            time.sleep(0.1)
        self.address = match[1]
        return self

    def __exit__(self, *_):
        with suppress(psutil.NoSuchProcess):
            for process in [*self.process.children(recursive=True), self.process]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()
