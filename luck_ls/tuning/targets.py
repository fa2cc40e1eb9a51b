"""Targets for a feature's distribution, and their error and loss functions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import asinh, hypot, log, log2, sumprod
from typing import Any

from gmpy2 import mpq

from luck_ls.syntax.tokens import tokenise_code
lazy from luck_ls.tuning.circuit import Vector

MAX_FACTOR = 1000
"""The largest number that tuning writes as a weight."""
_MIN_PROBABILITY = 1e-300
_MAX_NUMBER_LENGTH = 100


def parse_exact_number(number: object) -> mpq:
    """Parse a number, or a string such as `2.5`, `1/3` or `30%`. Raises ValueError."""
    text = str(number).strip()
    try:
        # A long exponent would allocate an unbounded amount of memory.
        if len(text) > _MAX_NUMBER_LENGTH or len(text.lower().partition("e")[2].lstrip("+-")) > 2:
            raise ValueError
        return mpq(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError, ZeroDivisionError:
        raise ValueError(f"{text[:_MAX_NUMBER_LENGTH]!r} is not a number such as 2.5, 1/3 or 30%.") from None


@dataclass(frozen=True)
class MeanTarget:
    mean: mpq

    def create_objective(self, values: Sequence[str]) -> Objective:
        return _MeanObjective([mpq(value) for value in values], self.mean)


@dataclass(frozen=True)
class UniformTarget:
    """The uniform distribution over the feature's support."""

    def create_objective(self, values: Sequence[str]) -> Objective:
        return SharesTarget(dict.fromkeys(values, mpq(1, len(values)))).create_objective(values)


@dataclass(frozen=True)
class SharesTarget:
    """The values absent from `shares` have the remaining probability in total."""

    shares: Mapping[str, mpq]

    def __post_init__(self) -> None:
        if not self.shares or min(self.shares.values()) < 0 or sum(self.shares.values()) > 1:
            raise ValueError("Shares must be non-negative and sum to at most 1.")
        if len({*map(_normalize_whitespace, self.shares)}) < len(self.shares):
            raise ValueError("The shares name one value twice.")

    def create_objective(self, values: Sequence[str]) -> Objective:
        bins = {_normalize_whitespace(value): index for index, value in enumerate(self.shares)}
        expected = [*self.shares.values(), 1 - sum(self.shares.values())]
        return _SharesObjective(
            [bins.get(_normalize_whitespace(value), len(bins)) for value in values], expected
        )

    def sum_shares(self, masses: Mapping[str, mpq]) -> dict[str, mpq]:
        """The probability in `masses` of each value that this target names."""
        normalized = {_normalize_whitespace(value): p for value, p in masses.items()}
        return {value: normalized.get(_normalize_whitespace(value), mpq(0)) for value in self.shares}

    def find_absent_values(self, values: Sequence[str]) -> list[str]:
        present = {*map(_normalize_whitespace, values)}
        return [
            value
            for value, share in self.shares.items()
            if share and _normalize_whitespace(value) not in present
        ]


@dataclass(frozen=True)
class EntropyTarget:
    """The greatest entropy of the feature, or of whole values."""

    of_values: bool = False

    def create_objective(self, values: Sequence[str]) -> Objective:
        return EntropyObjective([0] * len(values))


type TuningTarget = MeanTarget | UniformTarget | SharesTarget | EntropyTarget


def parse_tolerance(number: object) -> mpq:
    if (tolerance := parse_exact_number(number)) <= 0:
        raise ValueError(f"The tolerance must be positive, not {number}.")
    return tolerance


def parse_shares(pairs: Sequence[str]) -> dict[str, str]:
    """Parse strings such as `True=30%`. Raises ValueError."""
    shares = {value.strip(): share for value, _, share in (pair.rpartition("=") for pair in pairs)}
    if "" in shares or len(shares) < len(pairs):
        raise ValueError("Give each share once, as a value and its probability: True=30%.")
    return shares


def make_target(
    mean: object,
    uniform: bool,
    shares: Mapping[Any, object] | None,
    entropy: bool = False,
    has_feature: bool = True,
) -> TuningTarget:
    """Raises ValueError unless exactly one of `mean`, `uniform`, `shares` and `entropy` is given."""
    if (mean is not None) + uniform + (shares is not None) + entropy != 1:
        raise ValueError("Give one target: a mean, uniform, shares, or entropy.")
    if entropy:
        return EntropyTarget(of_values=not has_feature)
    if not has_feature:
        raise ValueError("Give a feature. Only the entropy target applies to whole values.")
    if shares is not None:
        return SharesTarget(
            {str(value).strip(): parse_exact_number(share) for value, share in shares.items()}
        )
    return UniformTarget() if uniform else MeanTarget(parse_exact_number(mean))


def _normalize_whitespace(value: str) -> str:
    return " ".join([token.text for token in tokenise_code(value)])


class Objective:
    """A target's objective function, over a vector `p` with the probability of each value."""

    def compute_error(self, p: Sequence[Any]) -> Any:
        """The quantity that the tolerance bounds. It is exact if `p` is."""
        raise NotImplementedError

    def compute_loss(self, p: Vector) -> tuple[float, Sequence[float]]:
        """A smooth surrogate for the error, and its gradient in `p`."""
        raise NotImplementedError


class _MeanObjective(Objective):
    """The error is relative, unless the target is 0."""

    def __init__(self, numbers: Sequence[mpq], mean: mpq) -> None:
        self._deviations = [(number - mean) / (abs(mean) or 1) for number in numbers]

    def _compute_deviation(self, p: Any) -> Any:
        return sum(deviation * each for deviation, each in zip(self._deviations, p, strict=True))

    def compute_error(self, p: Sequence[Any]) -> Any:
        return abs(self._compute_deviation(p))

    def compute_loss(self, p: Vector) -> tuple[float, Sequence[float]]:
        deviation = float(self._compute_deviation(p.tolist()))
        derivative = 2 * asinh(deviation) / hypot(1, deviation)
        return asinh(deviation) ** 2, [derivative * float(each) for each in self._deviations]


class _SharesObjective(Objective):
    """The error is the total variation distance."""

    def __init__(self, bins: Sequence[int], expected: Sequence[mpq]) -> None:
        self._bins = bins
        self._expected = expected

    def _pair_with_expected(self, p: Any) -> list[tuple[Any, mpq]]:
        actual = [0] * len(self._expected)
        for index, each in zip(self._bins, p, strict=True):
            actual[index] += each
        return list(zip(actual, self._expected, strict=True))

    def compute_error(self, p: Sequence[Any]) -> Any:
        return sum(abs(actual - expected) for actual, expected in self._pair_with_expected(p)) / 2

    def compute_loss(self, p: Vector) -> tuple[float, Sequence[float]]:
        """The Bhattacharyya distance, whose gradient does not vanish where a target value is very rare."""
        pairs = [
            (max(actual, _MIN_PROBABILITY), float(expected))
            for actual, expected in self._pair_with_expected(p.tolist())
        ]
        coefficient = sum((actual * expected) ** 0.5 for actual, expected in pairs) + _MIN_PROBABILITY
        partials = [-((expected / actual) ** 0.5) / (2 * coefficient) for actual, expected in pairs]
        return -log(coefficient), [partials[index] for index in self._bins]


class EntropyObjective(Objective):
    """The error is the negated entropy in bits.

    Components with equal `groups` are the expected counts of the outcomes of one choice. A component whose
    group is None is already an entropy.
    """

    def __init__(self, groups: Sequence[int | None]) -> None:
        self._groups = groups

    def _compute_log_shares(self, p: Sequence[float]) -> list[float]:
        totals: defaultdict[int | None, float] = defaultdict(float)
        for group, each in zip(self._groups, p, strict=True):
            totals[group] += each
        return [
            -1.0 if group is None else log2(max(each / (totals[group] or 1), _MIN_PROBABILITY))
            for group, each in zip(self._groups, p, strict=True)
        ]

    def compute_error(self, p: Sequence[Any]) -> float:
        floats = [float(each) for each in p]
        return sumprod(floats, self._compute_log_shares(floats))

    def compute_loss(self, p: Vector) -> tuple[float, Sequence[float]]:
        partials = self._compute_log_shares(p.tolist())
        return sumprod(p.tolist(), partials), partials
