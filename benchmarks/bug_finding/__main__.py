"""Compare Luck generators with Hypothesis strategies. Run `python -m benchmarks.bug_finding --help`."""

import argparse
import ast
import inspect
import re
from collections.abc import Callable, Sequence
from functools import cache
from statistics import geometric_mean, median
from time import process_time
from typing import Any

from hypothesis.strategies import SearchStrategy

import luck_ls
from benchmarks.bug_finding.trial import TrialResult, run_trial
from benchmarks.bug_finding.workload import Property, Workload
from benchmarks.bug_finding.workloads import (
    bank,
    email_address,
    lambda_calculus,
    order,
    red_black_tree,
    rotation,
    search_tree,
)

MODULES = search_tree, red_black_tree, lambda_calculus, bank, order, rotation, email_address
WORKLOADS = {module.WORKLOAD.name: module.WORKLOAD for module in MODULES}
EDGE_PROBABILITY = 0.1
PEER = "hand-written"

type Results = dict[tuple[str, str], list[TrialResult]]
"""One result for each seed, by workload name and bug."""


def create_luck_strategy(workload: Workload, query: str, text: str | None = None, **options: float) -> Any:
    """The module is loaded anew, so that code generation counts toward the time of each trial."""
    return (
        luck_ls.loads(text or workload.path.read_text(), classes=workload.classes)
        .query(query)
        .hypothesis(**options)
    )


@cache
def tune_generator(workload_name: str, query: str) -> str:
    """Return the source with the weights that maximise the entropy of `@size`."""
    return (
        luck_ls.load(WORKLOADS[workload_name].path)
        .query(query)
        .tune("@size", entropy=True, method="estimate", samples=3000)
        .text
    )


GENERATORS: dict[str, Callable[[Workload, Property], SearchStrategy[Any]]] = {
    PEER: lambda _, tested: tested.create_hand_written(),
    "luck": lambda workload, tested: create_luck_strategy(workload, tested.query),
    "luck-edges": lambda workload, tested: create_luck_strategy(
        workload, tested.query, edge_probability=EDGE_PROBABILITY
    ),
    "luck-tuned": lambda workload, tested: create_luck_strategy(
        workload, tested.query, tune_generator(workload.name, tested.query)
    ),
    "filtered": lambda _, tested: tested.create_filtered(),
}


def measure_generators(
    names: Sequence[str], workloads: Sequence[Workload], seed_count: int, timeout: float
) -> dict[str, Results]:
    """The generators alternate within each bug, so that a change in machine load affects all alike."""
    results: dict[str, Results] = {name: {} for name in names}
    for workload in workloads:
        for tested in workload.properties:
            for name in names:
                # This also pays for imports before the first measurement.
                control = run_trial(tested, None, GENERATORS[name](workload, tested), 0, timeout=0.05)
                assert control.size is None, f"the correct implementation fails on {control.counterexample}"
            for bug in tested.bugs:
                for name in names:
                    results[name][workload.name, bug] = [
                        run_trial(tested, bug, GENERATORS[name](workload, tested), seed, timeout)
                        for seed in range(seed_count)
                    ]
    return results


def get_median_time(trials: list[TrialResult]) -> float:
    """Infinite unless most of `trials` found the bug."""
    return median(trial.total_time for trial in trials)


def get_median_size(trials: list[TrialResult]) -> float:
    return median(float("inf") if trial.size is None else trial.size for trial in trials)


def format_row(label: str, name: str, results: Results, peer: Results) -> str:
    """Figures are medians over the trials that found their bug. A ratio needs both medians to be finite."""
    trials = [trial for each in results.values() for trial in each]
    found = [trial for trial in trials if trial.size is not None]
    cells = [label, name, f"{len(found)}/{len(trials)}"]
    for attribute, scale in ("test_count", 1), ("search_time", 1000), ("shrink_time", 1000), ("size", 1):
        cells.append(f"{scale * median(getattr(trial, attribute) for trial in found):,.0f}" if found else "")
    keys = [key for key in results if key in peer and name != PEER]
    pairs = [(get_median_time(peer[key]), get_median_time(results[key])) for key in keys]
    ratios = [theirs / ours for theirs, ours in pairs if max(theirs, ours) < float("inf")]
    sizes = [(get_median_size(results[key]), get_median_size(peer[key])) for key in keys]
    sizes = [pair for pair in sizes if max(pair) < float("inf")]
    cells.append(f"{geometric_mean(ratios):.1f}× ({min(ratios):.1f}–{max(ratios):.1f})" if ratios else "")
    cells.append(f"{sum(a < b for a, b in sizes)} / {sum(a > b for a, b in sizes)}" if sizes else "")
    return f"| {' | '.join(cells)} |"


def print_table(results: dict[str, Results], get_label: Callable[[tuple[str, str]], str]) -> None:
    print("| Bugs | Generator | Found | Tests | Find, ms | Shrink, ms | Size | Speed-up | Smaller / larger |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for label in dict.fromkeys(map(get_label, next(iter(results.values())))):
        for name, by_bug in results.items():
            selected = {key: trials for key, trials in by_bug.items() if get_label(key) == label}
            print(format_row(label, name, selected, results.get(PEER, {})))
    print()


def print_generator_lengths(workloads: Sequence[Workload]) -> None:
    """Lengths are in words and symbols, without comments, docstrings, signatures or type declarations."""
    print("| Workload | Luck, tokens | Hand-written, tokens | Loading the Luck file, ms |\n|---|--:|--:|--:|")
    for workload in workloads:
        luck_text = re.sub(r"(?m)^(--|sig |data |record ).*", "", workload.path.read_text())
        python_text = " ".join(map(get_unannotated_source, workload.hand_written_functions))
        start_time = process_time()
        create_luck_strategy(workload, workload.properties[0].query)
        milliseconds = 1000 * (process_time() - start_time)
        lengths = [len(re.findall(r"\w+|[^\w\s]", text)) for text in (luck_text, python_text)]
        print(f"| {workload.name} | {lengths[0]} | {lengths[1]} | {milliseconds:.0f} |")


def get_unannotated_source(function: Callable[..., Any]) -> str:
    tree = ast.parse(inspect.getsource(function))
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.returns, node.body = None, node.body[bool(ast.get_docstring(node)) :]
        elif isinstance(node, ast.arg):
            node.annotation = None
    return ast.unparse(tree)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1, help="trials for each bug and generator")
    parser.add_argument("--generators", nargs="+", choices=GENERATORS, default=[PEER, "luck", "luck-edges"])
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--timeout", type=float, default=5, help="CPU seconds to find each bug")
    parser.add_argument("--each-bug", action="store_true", help="also print a row for each bug")
    arguments = parser.parse_args()
    workloads = [WORKLOADS[name] for name in arguments.workloads]
    results = measure_generators(arguments.generators, workloads, arguments.seeds, arguments.timeout)
    if arguments.each_bug:
        print_table(results, ": ".join)
    print_table(results, lambda key: key[0])
    print_table(results, lambda _: "all")
    print_generator_lengths(workloads)


if __name__ == "__main__":
    main()
