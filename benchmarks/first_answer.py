"""The time to the first answer and to ±1%, through the command, the API and the server.

    [LUCK_CORPUS=directory] python -m benchmarks.first_answer [--all] [--timeout SECONDS]

The question is `@size` under `local`. An answer is within ±1% if it is exact, bounds, or an estimate from
9,604 samples. Times are wall-clock, from the start of a new process; for the server, from the request to a
server that has the file open. The command runs in a pseudo-terminal, so this needs POSIX. The peer is
`luck sample`: its time to one value, and its rate over the same time limit.
"""

import argparse
import os
import pty
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from benchmarks.server import SERVER_COMMAND, Client

PROGRAMS_DIRECTORY = Path(__file__).parents[1] / "tests" / "programs"
DEFAULT_NAMES = {"avl", "bank", "dag", "json", "C", "RBT"}
LUCK = [sys.executable, "-m", "luck_ls.cli"]
PRECISE_SAMPLE_COUNT = 9_604
METHOD = re.compile(r"ρ under local, (?:estimate from ([\d,]+) sample|exact|bounds)")
API_SCRIPT = """
import sys, luck_ls
query = luck_ls.load(sys.argv[1]).query(*sys.argv[3:])
for result in query.distributions("local", feature="@size", timeout=float(sys.argv[2])):
    if result.unexplored < 1 and result.absorbing is not False:
        print(result.samples or "", flush=True)
"""

type SampleCount = int | None
"""Of one answer. None if it is exact or bounds."""


class Case(NamedTuple):
    path: Path
    query: tuple[str, ...]
    """Empty for the file's last function."""
    timeout: float


class Measurement(NamedTuple):
    first_seconds: float | None = None
    precise_seconds: float | None = None
    sample_count: SampleCount = None


def iterate_command_answers(case: Case) -> Generator[SampleCount]:
    options = "--strategy", "local", "--feature", "@size", "--timeout", str(case.timeout)
    reader, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "200", "LINES": "50", "PYTHONUTF8": "1"}
    arguments = [*LUCK, "dist", str(case.path), *case.query, *options]
    with Popen(arguments, stdout=terminal, stderr=terminal, env=environment) as process:
        os.close(terminal)
        try:
            # Linux raises EIO at the end of a pseudo-terminal's output.
            with open(reader, encoding="utf-8") as lines, suppress(OSError):
                yield from (parse_count(match[1]) for line in lines if (match := METHOD.search(line)))
        finally:
            process.kill()


def iterate_api_answers(case: Case) -> Generator[SampleCount]:
    arguments = [sys.executable, "-c", API_SCRIPT, str(case.path), str(case.timeout), *case.query]
    with Popen(arguments, stdout=PIPE, stderr=DEVNULL, text=True) as process:
        try:
            yield from (parse_count(line.strip()) for line in process.stdout or ())
        finally:
            process.kill()


def iterate_server_answers(case: Case, client: Client) -> Iterator[SampleCount]:
    fields: dict[str, object] = {
        **client.document,
        "strategy": "local",
        "feature": "@size",
        "timeout": case.timeout,
    }
    fields["partialResults"] = True
    fields |= {"query": case.query[0]} if case.query else {}
    command = {"command": "luck.distribution", "arguments": [fields], "workDoneToken": "answer"}
    client.send("workspace/executeCommand", command, id=0)
    while True:
        message = client.receive(lambda _: True)
        is_response = message.get("id") == 0 and "method" not in message
        is_partial = message.get("method") == "$/luck/partialResult"
        result = message["params"]["result"] if is_partial else is_response and message.get("result")
        if result and result["unexplored"] != "1":
            yield result.get("samples")
        if is_response:
            return


def parse_count(text: str | None) -> SampleCount:
    return int(text.replace(",", "")) if text else None


def measure_answers(answers: Iterator[SampleCount]) -> Measurement:
    """Stops at the first answer that is within ±1%."""
    start, measurement = perf_counter(), Measurement()
    for sample_count in answers:
        seconds = perf_counter() - start
        measurement = Measurement(measurement.first_seconds or seconds, None, sample_count)
        if sample_count is None or sample_count >= PRECISE_SAMPLE_COUNT:
            return measurement._replace(precise_seconds=seconds)
    return measurement


def measure_server(case: Case) -> Measurement:
    with closing(Client(SERVER_COMMAND, case.path, window={"workDoneProgress": True})) as client:
        client.open()
        return measure_answers(iterate_server_answers(case, client))


def measure_sampler(case: Case) -> tuple[float | None, int]:
    """The seconds to the first value, and the number of values in `case.timeout` more, up to 30,000."""
    arguments = [*LUCK, "sample", str(case.path), *case.query, "-n", "30000", "--timeout", str(case.timeout)]
    start, first_seconds, value_count = perf_counter(), None, 0
    with Popen(arguments, stdout=PIPE, stderr=DEVNULL) as process:
        for _ in process.stdout or ():
            first_seconds = first_seconds or perf_counter() - start
            value_count += 1
            if perf_counter() - start > first_seconds + case.timeout:
                process.kill()
                break
    return first_seconds, value_count


def format_seconds(seconds: float | None) -> str:
    return f"{'–' if seconds is None else f'{seconds:.2f}':>7}"


def list_cases(includes_all: bool, timeout: float) -> Iterator[Case]:
    paths = sorted(PROGRAMS_DIRECTORY.glob("*.luck"))
    if corpus := os.environ.get("LUCK_CORPUS"):
        paths += sorted(Path(corpus).glob("*.luck"))
    for path in paths:
        if includes_all or path.stem in DEFAULT_NAMES:
            query = re.search(r"^-- >>> (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            yield Case(path, query.groups() if query else (), timeout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="every program, instead of six")
    parser.add_argument("--timeout", type=float, default=2.0, help="of each question")
    options = parser.parse_args()
    with TemporaryDirectory() as cache_directory:
        # The processes get compiled bytecode, as an installed package has.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = cache_directory
        warm_up = next(list_cases(False, 0.5))
        list(iterate_command_answers(warm_up))
        measure_sampler(warm_up)
        measure_server(warm_up)
        print_table(list_cases(options.all, options.timeout))


def print_table(cases: Iterator[Case]) -> None:
    print(f"{'':20}{'sample':>7}{'command':>14}{'API':>14}{'server':>14}   command/sample  estimate/sample")
    print(f"{'seconds to':20}{'first':>7}{'  first    ±1%' * 3}   first answer    values")
    for case in cases:
        peer_seconds, peer_count = measure_sampler(case)
        if peer_seconds is None:
            print(f"{case.path.stem:20}no value", flush=True)
            continue
        with closing(iterate_command_answers(case)) as answers:
            command = measure_answers(answers)
        with closing(iterate_api_answers(case)) as answers:
            api = measure_answers(answers)
        times = [seconds for each in (command, api, measure_server(case)) for seconds in each[:2]]
        first_ratio = f"{command.first_seconds / peer_seconds:.2f}x" if command.first_seconds else "–"
        count_ratio = (
            "–" if api.precise_seconds or not api.sample_count else f"{api.sample_count / peer_count:.2f}x"
        )
        figures = "".join(map(format_seconds, [peer_seconds, *times]))
        print(f"{case.path.stem:20}{figures}   {first_ratio:16}{count_ratio}", flush=True)


if __name__ == "__main__":
    main()
