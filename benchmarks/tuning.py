"""The cost of tuning, as a multiple of one evaluation of the same query.

    python -m benchmarks.tuning

An evaluation is the feature's exact distribution under `local`. Tuning includes two, before and after.
Each figure is CPU time in a new process: the work alone, and the whole process with its imports.
"""

from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from typing import NamedTuple

lazy from luck_ls import load

ROOT = Path(__file__).parent.parent
TIMEOUT = 600


class Job(NamedTuple):
    file: str
    query: str
    feature: str
    mean: float | None
    """None targets a uniform distribution."""


JOBS = [
    Job("tests/cases/bst.luck", "bst 32 0 60", "nodes tree", 10),
    Job("tests/cases/bst.luck", "bst 64 0 43", "height tree", 5),
    Job("tests/cases/lists.luck", "sorted (-40)", "@depth", 3),
    Job("tests/cases/typed_terms.luck", "typed 2 [] (Arrow Base Base)", "apps term", 2),
    Job("tests/cases/typed_terms.luck", "typed 3 [] (Arrow Base Base)", "apps term", None),
]


def measure_job(job: Job, tuning: bool) -> tuple[float, float, str]:
    import_module("luck_ls.tuning.tuner" if tuning else "luck_ls.inference.distribution")
    query = load(ROOT / job.file).query(job.query)
    start = process_time()
    if tuning:
        tuning_result = query.tune(job.feature, mean=job.mean, uniform=job.mean is None, timeout=TIMEOUT)
        weights = ", ".join(change.after for change in tuning_result.changes)
        errors = f"{float(tuning_result.error_before):.1%} → {float(tuning_result.error):.1%}"
        result = f"error {errors}, {'met' if tuning_result.met else 'missed'}; new weights {weights}"
    else:
        result = query.distribution("local", feature=job.feature, top=None, timeout=TIMEOUT).method
    return process_time() - start, process_time(), result


def main() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for job in JOBS:
            baseline, baseline_total, method = pool.submit(measure_job, job, False).result()
            tuning_seconds, total, result = pool.submit(measure_job, job, True).result()
            target = "uniform" if job.mean is None else f"mean {job.mean}"
            print(f"{job.query}, {job.feature}, {target}: {result}")
            print(
                f"  work: {tuning_seconds:.2f} s, "
                f"{tuning_seconds / baseline:.1f} evaluations of {baseline:.3f} s ({method})"
            )
            print(
                f"  process: {total:.2f} s, "
                f"{total / baseline_total:.1f} evaluations of {baseline_total:.2f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
