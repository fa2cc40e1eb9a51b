"""The order in which a choice's options are tried."""

from collections import Counter
from collections.abc import Sequence

from gmpy2 import mpq

from luck_ls.util.deadline import Deadline

_ZERO, _ONE = mpq(0), mpq(1)


def compute_try_probabilities(
    weights: Sequence[mpq], backtrack_probabilities: Sequence[mpq], deadline: Deadline
) -> list[mpq]:
    """The probability that each option is tried, if options are drawn by weight until one succeeds.

    Condition on which options would backtrack. An option is then tried if it is drawn before all other
    options that would not, which has probability w / (w + their weight).
    """
    options = list(zip(weights, backtrack_probabilities, strict=True))
    certain_weight = sum([weight for weight, p in options if p == 0], _ZERO)
    uncertain_counts = Counter([option for option in options if option[1] != 0 and option[1] != 1])
    try_probabilities = {}
    for option in dict.fromkeys(options):
        weight, backtrack_probability = option
        # The totals include the option's own weight.
        totals = {certain_weight if backtrack_probability == 0 else certain_weight + weight: _ONE}
        for other, count in uncertain_counts.items():
            for _ in range(count - (other == option)):
                deadline.check()
                totals = _add_competing_option(totals, *other)
        try_probabilities[option] = sum([p * (weight / total) for total, p in totals.items()], _ZERO)
    return [try_probabilities[option] for option in options]


def _add_competing_option(totals: dict[mpq, mpq], weight: mpq, backtrack_probability: mpq) -> dict[mpq, mpq]:
    """The distribution of the total weight of non-backtracking options, with one more option."""
    success_probability = 1 - backtrack_probability
    extended = {total + weight: p * success_probability for total, p in totals.items()}
    for total, p in totals.items():
        mass = p * backtrack_probability
        extended[total] = extended[total] + mass if total in extended else mass
    return extended
