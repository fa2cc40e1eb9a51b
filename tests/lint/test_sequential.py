"""Confidence sequences cover the true value at every sample count."""

from random import Random

import pytest
from gmpy2 import mpq

from luck_ls.inference.sequential import MIN_MEAN_SAMPLES, MeanSequence, ProbabilitySequence


def create_sequence(sequence_type, observations, *arguments):
    sequence = sequence_type(*arguments)
    for observation in observations:
        sequence.add_observation(observation)
    return sequence


@pytest.mark.parametrize("p", [mpq(1, 2), mpq(1, 20), mpq(9, 10)])
def test_the_exact_error_probability_under_optional_stopping_is_below_the_rate(p):
    error_rate, error_mass, masses = 0.05, 0, {0: mpq(1)}
    for count in range(1, 101):
        previous, masses = masses, {}
        for hits in range(count + 1):
            if mass := previous.get(hits, 0) * (1 - p) + previous.get(hits - 1, 0) * p:
                observations = [1] * hits + [0] * (count - hits)
                low, high = create_sequence(ProbabilitySequence, observations, error_rate).compute_interval()
                if low <= p <= high:
                    masses[hits] = mass
                else:
                    error_mass += mass
    assert error_rate / 20 < error_mass <= error_rate


@pytest.mark.parametrize(
    ("draw", "mean"),
    [
        (lambda rng: rng.randrange(100), 49.5),
        (lambda rng: 1000 * (rng.random() < 0.005), 5),
        (lambda rng: -rng.binomialvariate(3, 0.1), -0.3),
    ],
)
def test_a_mean_is_covered_at_every_checkpoint(draw, mean):
    rng, trial_count, error_count, error_rate = Random(0), 100, 0, 0.05
    for _ in range(trial_count):
        sequence, intervals = MeanSequence(error_rate), []
        for count in range(1, 2001):
            sequence.add_observation(draw(rng))
            if count >= MIN_MEAN_SAMPLES and count % 50 == 0:
                intervals.append(sequence.compute_interval())
        error_count += not all(low <= mean <= high for low, high in intervals)
    assert error_count <= error_rate * trial_count


def test_intervals_are_narrow_enough_to_decide():
    low, high = create_sequence(ProbabilitySequence, [0, 1] * 5000).compute_interval()
    assert 0.47 < low < 0.5 < high < 0.53
    low, high = create_sequence(MeanSequence, [*range(100)] * 100).compute_interval()
    assert 48 < low < 49.5 < high < 51


def test_a_mean_needs_enough_samples_and_may_exceed_the_float_range():
    assert create_sequence(MeanSequence, range(MIN_MEAN_SAMPLES - 1)).compute_interval() is None
    low, high = create_sequence(MeanSequence, [10**400, 3 * 10**400] * 500).compute_interval()
    assert 10**400 < low < 2 * 10**400 < high < 3 * 10**400
