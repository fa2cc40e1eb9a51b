"""Number formatting. A rounded number is marked, and no probability is rounded to 0 or 1."""

import math

import gmpy2
from gmpy2 import mpfr, mpq

_MAX_FRACTION_LENGTH = 15
_MAX_COUNT_DIGITS = 15
_MAX_NARROW_WIDTH = mpq(1, 10**9)


def is_short(number: mpq) -> bool:
    """Whether `format_fraction` writes it in full."""
    # The bits come first, to avoid writing out a million digits.
    bits = number.numerator.bit_length() + number.denominator.bit_length()
    return bits <= 4 * _MAX_FRACTION_LENGTH and len(str(number)) <= _MAX_FRACTION_LENGTH


def format_fraction(number: mpq) -> str:
    """`1/3`, or `≈0.333333` if it is too long."""
    return str(number) if is_short(number) else f"≈{mpfr(number):#.6g}"


def format_lower_bound(number: mpq) -> str:
    """A lower bound. A long one is rounded down, so that it remains a lower bound."""
    if is_short(number):
        return f"≥{number}"
    with gmpy2.context(round=gmpy2.RoundDown):
        return f"≥{mpfr(number):#.6Dg}"


def format_bounds(low: mpq, width: mpq) -> str:
    """`≈0.333333` if both ends of narrow bounds round to those digits; otherwise the lower bound."""
    if 0 < width <= _MAX_NARROW_WIDTH:
        for digit_count in range(6, 2, -1):
            texts = {f"≈{mpfr(end, 200):#.{digit_count}g}" for end in (low, low + width)}
            if len(texts) == 1:
                return texts.pop()
    return format_lower_bound(low)


def format_percent(p: mpq | float) -> str:
    if p in (0, 1):
        return "100%" if p else "0%"
    text = f"{float(p):.2%}"
    return {"0.00%": "<0.01%", "100.00%": ">99.99%"}.get(text, text)


def format_estimated_percent(p: mpq) -> str:
    """A percentage that is marked as an estimate."""
    return f"≈{float(p):.2%}"


def format_percent_range(interval: tuple[float, float]) -> str:
    """An interval in percent, rounded outwards."""
    low, high = interval
    return f"{math.floor(low * 10_000) / 100:.2f}–{math.ceil(high * 10_000) / 100:.2f}%"


def format_real(number: mpq | float) -> str:
    """To four significant digits, or to a whole number if that is more."""
    if 1000 <= abs(number) < 10**_MAX_COUNT_DIGITS:
        return f"{float(number):,.0f}"
    return "∞" if number == math.inf else f"{mpfr(number):.4g}".removesuffix(".0")


def format_quantity(number: mpq) -> str:
    """`16/5 (3.2)`: a quantity that is not a probability, such as a mean."""
    if number.denominator == 1 or not is_short(number):
        return format_fraction(number)
    return f"{number} ({format_real(number)})"


def format_integer(number: int) -> str:
    """`1,103,725`, or `≈6.7e+48` if it is too long."""
    return f"{int(number):,}" if number < 10**_MAX_COUNT_DIGITS else f"≈{format_real(mpq(number))}"


def format_counted_noun(number: int, noun: str) -> str:
    return f"{format_integer(number)} {noun}" + ("" if number == 1 else "s")
