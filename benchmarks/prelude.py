"""The prelude's generators against hand-written Python, and the time that the prelude adds to a check.

Run it as `python benchmarks/prelude.py`. All times are CPU times.
"""

import string
from collections.abc import Callable
from itertools import accumulate
from random import Random
from time import process_time

import luck_ls

SECONDS_PER_GENERATOR = 0.5
BATCH_SIZE = 50
RNG = Random(0)
GENERATORS: dict[str, Callable[[], object]] = {
    "elem x (range 1 100)": lambda: RNG.choice(range(1, 101)),
    "listOf 0 50 (between 0 1000) x": lambda: [RNG.randint(0, 1000) for _ in range(RNG.randint(0, 50))],
    "listOf 0 20 (between 'a' 'z') x": lambda: "".join(
        RNG.choices(string.ascii_lowercase, k=RNG.randint(0, 20))
    ),
    "permutationOf (range 1 10) x": lambda: RNG.sample(range(1, 11), 10),
    "permutationOf (range 1 100) x": lambda: RNG.sample(range(1, 101), 100),
    "listOf 20 20 (between 1 100) x && distinct x": lambda: RNG.sample(range(1, 101), 20),
    "listOf 20 20 (between 0 1000) x && sorted x": lambda: list(
        accumulate(range(19), lambda low, _: RNG.randint(low, 1000), initial=RNG.randint(0, 1000))
    ),
}


def measure_rate(generate: Callable[[], object]) -> float:
    """Values a second, after a warm-up of the same duration."""
    for _ in range(2):
        start, call_count = process_time(), 0
        while process_time() - start < SECONDS_PER_GENERATOR:
            for _ in range(BATCH_SIZE):
                generate()
            call_count += BATCH_SIZE
    return call_count / (process_time() - start)


def measure_check(source: str) -> float:
    start = process_time()
    luck_ls.loads(source).query(int_range=(0, 9), depth=10)
    return (process_time() - start) * 1000


def main() -> None:
    measure_check("fun f x = x == 0")
    print(f"check and lower, no prelude function: {measure_check('fun f x = 0 <= x && x <= 9'):.1f} ms")
    source = "fun f xs = listOf 1 3 (between 0 9) xs && distinct xs"
    print(f"check and lower, first use of three:  {measure_check(source):.1f} ms\n")
    print(f"{'generator':46}{'Luck /s':>10}{'by hand /s':>12}{'ratio':>8}")
    for body, generate_by_hand in GENERATORS.items():
        samples = luck_ls.loads(f"fun f x = {body}").query().samples(seed=0)
        rate, peer_rate = measure_rate(samples.__next__), measure_rate(generate_by_hand)
        print(f"{body:46}{rate:10,.0f}{peer_rate:12,.0f}{rate / peer_rate:8.3f}")


if __name__ == "__main__":
    main()
