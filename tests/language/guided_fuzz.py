"""Coverage-guided fuzzing of the lexer, parser, checker and formatter. It needs `pip install atheris`.

python -m tests.language.guided_fuzz DIRECTORY -max_total_time=600

DIRECTORY collects the inputs that increase coverage.
"""

import sys
from random import Random

import atheris

with atheris.instrument_imports(include=["luck_ls"]):
    from tests.formatting.test_properties import format_and_verify
    from tests.language.mutation import check_invariants, load_seed_programs, mutate_text

PROGRAMS = load_seed_programs()


def mutate_input(data, max_size, seed):
    rng = Random(seed)
    if rng.random() < 0.3:
        return atheris.Mutate(data, max_size)
    text = data.decode(errors="replace") if data and rng.random() < 0.95 else rng.choice(PROGRAMS)
    return mutate_text(text, rng).encode()[:max_size]


def check_input(data):
    text = data.decode(errors="replace")
    check_invariants(text, "fuzzed.luck", len(data) * 7 // 11)
    format_and_verify(text)


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-timeout=20"], check_input, custom_mutator=mutate_input)
    atheris.Fuzz()
