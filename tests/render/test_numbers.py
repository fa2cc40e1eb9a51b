from fractions import Fraction

import pytest
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

from luck_ls.util.numbers import (
    format_fraction,
    format_integer,
    format_lower_bound,
    format_percent,
    format_percent_range,
    format_quantity,
    format_real,
)

seeded = settings(derandomize=True, deadline=None, max_examples=200)
tiny = st.integers(1, 400).map(lambda digits: mpq(1, 10**digits))
probabilities = st.one_of(
    st.fractions(0, 1).map(mpq), tiny, tiny.map(lambda p: 1 - p), tiny.map(lambda p: (1 - p) / 2)
)


@seeded
@given(probabilities)
def test_a_fraction_is_exact_or_marked_and_close(p):
    text = format_fraction(p)
    if text.startswith("≈"):
        assert abs(mpq(Fraction(text[1:])) - p) <= p / 10**5
    else:
        assert mpq(text) == p


@seeded
@given(probabilities)
def test_a_lower_bound_is_rounded_down(p):
    assert p * (1 - mpq(1, 10**4)) <= mpq(Fraction(format_lower_bound(p).removeprefix("≥"))) <= p


@seeded
@given(probabilities)
def test_no_probability_is_rounded_to_zero_or_one(p):
    assert (format_percent(p) in ("0%", "0.00%")) == (p == 0)
    assert (format_percent(p) in ("100%", "100.00%")) == (p == 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (format_fraction(mpq(1, 3 * 10**20_000)), "≈3.33333e-20001"),
        (format_percent(mpq(1, 6)), "16.67%"),
        (format_percent_range((0.123456, 0.123511)), "12.34–12.36%"),
        (format_quantity(mpq(16, 5)), "16/5 (3.2)"),
        (format_quantity(mpq(3)), "3"),
        (format_real(mpq(123456, 7)), "17,637"),
        (format_real(float("inf")), "∞"),
        (format_integer(1_103_725), "1,103,725"),
        (format_integer(67 * 10**5000), "≈6.7e+5001"),
    ],
)
def test_number_formats(text, expected):
    assert text == expected
