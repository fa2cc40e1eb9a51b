import subprocess
import sys

import psutil
import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.server.harness import read_case

CANCELLED = -32800
SLOW = {"query": "bst 64 0 101", "limit": 10**9, "timeout": 600}


@pytest.fixture
def file(start_editor):
    return start_editor(options={"budget": 0}).open(read_case("bst.luck"))


def get_worker(editor):
    (worker,) = psutil.Process(editor.process.pid).children()
    return worker


def has_exited(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start_slow_job(file, token=None):
    """Returns once it has reported progress."""
    reports = file.editor.client.progress_reports
    reports.clear()
    if token:
        reports[token] = []
    pending = file.editor.start_command("luck.traces", token, uri=file.uri, **SLOW)
    file.editor.wait_until(lambda: any(len(each) > 1 for each in reports.values()))
    return pending


def use_strategy(file, code):
    file.editor.write("mine.py", code)
    file.editor.configure(budget=0, strategy="mine.py:Mine", memory=256)


def expect_error(editor, pending):
    with pytest.raises(JsonRpcException) as raised:
        editor.wait_for_result(pending)
    return raised.value


def assert_server_responds(file):
    assert (
        file.execute_command("luck.distribution", query="bst 2 0 5", strategy=None, top="all")["fail"]
        == "1/6"
    )


def test_each_way_to_cancel_stops_the_work_and_keeps_the_worker(file):
    editor = file.editor

    def cancel_progress(pending):
        (token,) = editor.client.progress_reports
        editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))

    workers = set()
    for cancel, token in [
        (editor.cancel, "the client's"),
        (cancel_progress, None),
        (lambda pending: editor.execute_command("luck.cancel"), None),
    ]:
        pending = start_slow_job(file, token)
        workers.add(get_worker(editor))
        assert file.get_lenses(), "the server answers meanwhile"
        cancel(pending)
        assert expect_error(editor, pending).code == CANCELLED
        (reports,) = editor.client.progress_reports.values()
        assert [reports[0].kind, reports[1].kind, reports[-1].kind] == ["begin", "report", "end"]
        assert_server_responds(file)
    assert len(workers) == 1


def test_a_waiting_command_is_cancelled_alone(file):
    editor = file.editor
    running = start_slow_job(file)
    second, third = (editor.start_command("luck.traces", uri=file.uri, query="bst 1 0 2") for _ in range(2))
    editor.cancel(second)
    assert expect_error(editor, second).code == CANCELLED
    assert not running[1].done()
    editor.cancel(running)
    assert len(editor.wait_for_result(third)["traces"]) == 2


def test_work_that_ignores_a_cancellation_is_killed(file):
    editor, started = file.editor, file.editor.directory / "started"
    use_strategy(file, f"open({str(started)!r}, 'w').close()\nwhile True: pass")
    pending = editor.start_command("luck.distribution", uri=file.uri, query="bst 1 0 2")
    editor.wait_until(started.exists)
    worker = get_worker(editor)
    editor.cancel(pending)
    assert expect_error(editor, pending).code == CANCELLED
    editor.wait_until(lambda: has_exited(worker))
    assert_server_responds(file)


def test_work_that_ignores_its_time_limit_is_killed(file):
    use_strategy(file, "import time\ntime.sleep(600)")
    pending = file.editor.start_command("luck.sample", uri=file.uri, query="bst 1 0 2", timeout=0.1)
    assert "limit of 0.1 s" in expect_error(file.editor, pending).message
    assert_server_responds(file)


def test_a_background_refresh_is_preempted_by_a_command(start_editor):
    editor = start_editor(options={"budget": 600})
    file = editor.open("-- >>> bst 256 0 2000\n" + read_case("bst.luck"))
    editor.wait_until(lambda: psutil.Process(editor.process.pid).children())
    editor.wait_until(lambda: get_worker(editor).cpu_times().user > 1)
    assert_server_responds(file)


def test_a_killed_worker_gives_a_message(file):
    pending = start_slow_job(file)
    get_worker(file.editor).kill()
    assert "stopped unexpectedly" in expect_error(file.editor, pending).message
    assert_server_responds(file)
    idle = get_worker(file.editor)
    idle.kill()
    file.editor.wait_until(lambda: not idle.is_running())
    assert_server_responds(file)


def test_running_out_of_memory_gives_a_message(file):
    use_strategy(file, "import time\nhoard = b'x' * (300 << 20)\ntime.sleep(600)")
    assert file.execute_command("luck.distribution", query="bst 1 0 2", show=True) is None
    assert "256 MB" in file.editor.messages[-1]
    assert_server_responds(file)


def test_the_worker_ends_with_the_server(file):
    start_slow_job(file)
    worker = get_worker(file.editor)
    file.editor.process.kill()
    file.editor.wait_until(lambda: has_exited(worker) and file.editor.process.returncode is not None)


def test_both_end_when_the_editor_closes_the_pipe(file):
    start_slow_job(file)
    worker = get_worker(file.editor)
    file.editor.process.stdin.close()
    file.editor.wait_until(lambda: has_exited(worker) and file.editor.process.returncode is not None)


def test_both_end_when_the_editor_dies_but_the_pipe_stays_open(start_editor):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as owner:
        editor = start_editor(pid=owner.pid)
        start_slow_job(editor.open(read_case("bst.luck")))
        worker = get_worker(editor)
        owner.kill()
    editor.wait_until(lambda: has_exited(worker) and editor.process.returncode is not None)


def test_shutdown_and_exit_end_both_cleanly(file):
    editor, pending = file.editor, start_slow_job(file)
    worker = get_worker(editor)
    editor.run(editor.client.shutdown_session())
    assert (editor.process.returncode, has_exited(worker), pending[1].done()) == (0, True, True)


def test_the_server_ends_even_while_its_worker_is_starting(start_editor, tmp_path):
    starting = tmp_path / "starting"
    slow_start = (
        "import sys, time\n"
        "def hook(event, _):\n"
        "    if event == 'subprocess.Popen':\n"
        f"        open({str(starting)!r}, 'w').close()\n"
        "        time.sleep(1)\n"
        "sys.addaudithook(hook)\n"
        "import luck_ls.server.__main__\n"
    )
    editor = start_editor(command=[sys.executable, "-c", slow_start])
    editor.open("-- >>> one\nfun one x = x == 1\n")
    editor.wait_until(starting.exists)
    editor.process.stdin.close()
    editor.wait_until(lambda: editor.process.returncode == 0)
