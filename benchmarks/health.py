"""CPU time of resolving default limits, `fields` and the warnings, as ratios to drawing 1,000 samples."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time

import luck_ls

PROGRAM_DIRECTORY = Path(__file__).parent.parent / "tests" / "programs"
PROGRAM_NAMES = ("bank", "date", "intervals", "json", "order", "red_black", "sql", "sum_natural")
SAMPLE_COUNT = 1_000


def measure_seconds(action: Callable[[], object]) -> float:
    start = process_time()
    action()
    return process_time() - start


def main() -> None:
    print(f"{'':12} {'samples':>9} {'limits':>16} {'fields':>16} {'warnings':>16}")
    luck_ls.loads("fun f x = between 0 9 x").query().health()  # Excludes the imports.
    for name in PROGRAM_NAMES:
        module = luck_ls.load(PROGRAM_DIRECTORY / f"{name}.luck")
        text = module.checked.query_comments[0].text
        lowering = measure_seconds(partial(module.query, text, int_range=(-42, 42), depth=10))
        limits = measure_seconds(partial(module.query, text)) - lowering
        query = module.query(text)
        peer = measure_seconds(partial(query.sample, SAMPLE_COUNT, seed=0))
        timings = limits, measure_seconds(query.fields), measure_seconds(query.health)
        print(f"{name:12} {peer:7.3f} s", *(f"{each:7.3f} s {each / peer:5.1f}x" for each in timings))


if __name__ == "__main__":
    main()
