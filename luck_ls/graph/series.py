"""The distribution of a count, as a polynomial whose coefficient of xⁿ is the mass of the count n.

Along a list, each call's polynomial is a scaled and shifted copy of its tail's, so computing all of them
takes quadratic time. Long sums of that kind are kept as a DAG instead, and evaluated from the top, where the
multiplier of each call is usually a single term.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from heapq import heappop, heappush
from itertools import batched, count

from gmpy2 import mpq
lazy from flint import fmpq, fmpq_poly

_MIN_DEFERRED_LENGTH = 24
_ONE = mpq(1)
_serials = count()


class Series:
    """The coefficient of xⁿ in `terms` is the mass of the count `low + n`."""

    __slots__ = ("_is_product", "_low", "_parts", "_serial", "_terms", "_was_traversed")

    _serial: int
    _was_traversed: bool

    def __init__(self, low: int = 0, terms: fmpq_poly | None = None, is_product: bool = False) -> None:
        self._low = low
        self._terms = _get_unit_polynomial() if terms is None else terms
        self._is_product = is_product
        """Whether it contains a product. A tree needs every polynomial, so it defers nothing."""
        self._parts: Sequence[tuple[mpq, int, Series]] = ()
        """If deferred: the factor, shift and series of each of its terms."""

    @classmethod
    def create_zero(cls) -> Series:
        return cls(0, fmpq_poly())

    @classmethod
    def _defer(cls, *parts: tuple[mpq, int, Series]) -> Series:
        series = cls()
        series._parts, series._serial, series._was_traversed = parts, next(_serials), False
        return series

    def __mul__(self, other: Series) -> Series:
        left, right = self._evaluate(), other._evaluate()
        return Series(left._low + right._low, left._terms * right._terms, True)

    def __add__(self, other: Series) -> Series:
        if self._parts or other._parts:
            return Series._defer((_ONE, 0, self), (_ONE, 0, other))
        lower, upper = (self, other) if self._low <= other._low else (other, self)
        terms = upper._terms.left_shift(upper._low - lower._low) if upper._low > lower._low else upper._terms
        return Series(lower._low, lower._terms + terms, self._is_product or other._is_product)

    def scale(self, factor: mpq, shift: int) -> Series:
        if self._parts or (not self._is_product and self._terms.length() >= _MIN_DEFERRED_LENGTH):
            return Series._defer((factor, shift, self))
        return self._scale_now(factor, shift)

    def total(self) -> mpq:
        return _convert_to_mpq(self._evaluate()._terms(1))

    def items(self) -> Iterator[tuple[int, mpq]]:
        coefficients = self._evaluate()._terms.coeffs()
        return ((count, _convert_to_mpq(p)) for count, p in enumerate(coefficients, self._low) if p)

    def _scale_now(self, factor: mpq, shift: int) -> Series:
        terms = self._terms if factor == 1 else self._terms * _convert_to_fmpq(factor)
        return Series(self._low + shift, terms, self._is_product)

    def _evaluate(self) -> Series:
        """A part is traversed from the top only once; after that it is evaluated from the bottom."""
        if not self._parts:
            return self
        if self._was_traversed:
            terms = [series._evaluate()._scale_now(factor, shift) for factor, shift, series in self._parts]
        else:
            terms = self._expand_from_top()
        while len(terms) > 1:
            terms = [
                pair[0] + pair[1] if len(pair) == 2 else pair[0] for pair in batched(terms, 2, strict=False)
            ]
        self._low, self._terms, self._parts = terms[0]._low, terms[0]._terms, ()
        return self

    def _expand_from_top(self) -> list[Series]:
        terms = []
        multipliers, heap = {self: Series()}, [(-self._serial, self)]
        while heap:
            series = heappop(heap)[1]
            multiplier = multipliers.pop(series)
            if series._was_traversed or not series._parts:
                terms.append(multiplier * series)
                continue
            series._was_traversed = True
            for factor, shift, part in series._parts:
                scaled = multiplier._scale_now(factor, shift)
                if not part._parts:
                    terms.append(scaled * part)
                elif part in multipliers:
                    multipliers[part] += scaled
                else:
                    multipliers[part] = scaled
                    heappush(heap, (-part._serial, part))
        return terms


@cache
def _get_unit_polynomial() -> fmpq_poly:
    return fmpq_poly([1])


@lru_cache(maxsize=256)
def _convert_to_fmpq(number: mpq) -> fmpq:
    return fmpq(int(number.numerator), int(number.denominator))


def _convert_to_mpq(number: fmpq) -> mpq:
    return mpq(int(number.p), int(number.q))
