"""Each way to install, into a new environment outside the checkout. `scripts/test` runs these."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.command_runner import CASES, ROOT

pytestmark = pytest.mark.skipif(
    not os.environ.get("LUCK_TEST_INSTALL"), reason="slow, and needs a package index: set LUCK_TEST_INSTALL=1"
)


def run_command(*command, **options):
    process = subprocess.run(command, capture_output=True, timeout=900, **options)
    assert process.returncode == 0, process.stderr.decode(errors="replace")
    return process.stdout


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("built")
    run_command(sys.executable, "-m", "build", "--outdir", output_directory, ROOT)
    return {
        "wheel": next(output_directory.glob("*.whl")),
        "sdist": next(output_directory.glob("*.tar.gz")),
        "git": f"git+{ROOT.as_uri()}",
    }


def send_message(server, method, params=None, **fields):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    server.stdin.flush()


def send_request(server, method, params=None):
    send_message(server, method, params, id=method)
    while True:
        headers = dict(line.split(b":", 1) for line in iter(server.stdout.readline, b"\r\n"))
        message = json.loads(server.stdout.read(int(headers[b"Content-Length"])))
        if message.get("id") == method:
            assert "error" not in message
            return message["result"]


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_command_and_server_run_after_installing(tmp_path, packages, kind):
    if kind == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    run_command(sys.executable, "-m", "venv", tmp_path / "env")
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    run_command(scripts / "python", "-m", "pip", "install", "--no-compile", packages[kind], cwd=tmp_path)
    program = Path(shutil.copy(CASES / "bst.luck", tmp_path))

    result = json.loads(
        run_command(scripts / "luck", "dist", "bst.luck", "bst 2 0 5", "--json", cwd=tmp_path)
    )
    assert (result["method"], result["fail"]) == ("exact", "1/6")

    with subprocess.Popen(
        [scripts / "luck-ls"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=tmp_path
    ) as server:
        send_request(server, "initialize", {"processId": os.getpid(), "rootUri": None, "capabilities": {}})
        send_message(server, "initialized", {})
        arguments = [{"uri": program.as_uri(), "query": "bst 2 0 5"}]
        served = send_request(
            server, "workspace/executeCommand", {"command": "luck.distribution", "arguments": arguments}
        )
        send_request(server, "shutdown")
        send_message(server, "exit")
        assert server.wait(60) == 0
    assert served["outcomes"] == result["outcomes"]
