"""The pytest plugin, in a pytest process of its own."""

import subprocess
import sys
from xml.etree import ElementTree

FILES = {
    "digit.luck": """\
-- >>> digit
-- expect P(x < 5) >= 50%
-- test x < 7
-- expect P(x < 5) >= 60%
-- test (x :: Int) < 10
-- expct P(x < 5) >= 60%
fun digit x = 0 <= x && x <= 9
""",
    "detached.luck": "fun digit x = 0 <= x && x <= 9\n\n-- expect P(x < 5) >= 50%\n",
    "impossible.luck": "-- >>> never\n-- test x\nfun never x = x && not x\n",
    "library.luck": "fun double x = 2 * x\n",
}


def run_pytest(directory, *arguments):
    for name, text in FILES.items():
        (directory / name).write_text(text)
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)


def test_each_line_is_a_test_with_its_location_and_message(tmp_path):
    options = ["--junit-xml=report.xml", "-o", "junit_family=legacy", "--luck-tests=50", "--luck-seed=1"]
    process = run_pytest(tmp_path, "-p", "luck_ls.pytest_plugin", *options)
    messages = {
        (case.get("file"), int(case.get("line")) + 1): case.findtext("failure")
        for case in ElementTree.parse(tmp_path / "report.xml").iter("testcase")
    }
    assert messages.pop(("digit.luck", 2)) is messages.pop(("digit.luck", 5)) is None
    assert "digit.luck:3:9: x < 7 in digit: fails\n\nCounterexample: x = 7" in messages.pop(("digit.luck", 3))
    assert "digit.luck:4:4: failed: " in messages.pop(("digit.luck", 4))
    assert "detached.luck:3:1: error" in messages.pop(("detached.luck", 1))
    assert "[no-success]" in messages.pop(("impossible.luck", 2))
    assert not messages
    assert "digit.luck:6:4: warning" in process.stdout
    assert process.returncode == 1


def test_nothing_is_collected_without_the_plugin(tmp_path):
    assert "no tests ran" in run_pytest(tmp_path).stdout
