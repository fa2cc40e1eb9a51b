"""`LUCK_FUZZ=5000` runs more edits than the default."""

import os
from random import Random

import pytest

from tests.language.mutation import check_invariants, load_seed_programs, mutate_text


@pytest.mark.parametrize("seed", range(4))
def test_incremental_check_matches_uncached_check(seed):
    rng = Random(seed)
    programs = load_seed_programs()
    for step in range(int(os.environ.get("LUCK_FUZZ", "240")) // 4):
        if step % 10 == 0:
            original = text = rng.choice(programs)
        text = mutate_text(text if rng.random() < 0.4 else original, rng)
        offset = rng.randrange(len(text) + 1)
        assert check_invariants(text, "edited.luck", offset) == check_invariants(
            text, f"{seed}-{step}.luck", offset
        ), text
