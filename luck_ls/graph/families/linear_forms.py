"""Symbolic integers that are linear in a family's parameter and in one draw."""

from collections.abc import Sequence
from typing import Any, Self

from luck_ls.graph.affine_intervals import AffineInterval, IntervalSplit
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Value
from luck_ls.runtime.store import RELATIONS

PARAMETER_DRAW = 0
"""In a family's run, the parameter is recorded as the first draw, so that `IntervalSplit` applies to it."""
NO_DRAW = -1
MAX_MAGNITUDE = 2**80


class NotParametric(Exception):
    """The runs of a call depend on its parameter in a way that linear forms cannot represent."""


class LinearForm(AffineInterval):
    """`first + slope * p + step * i`, for each p in `parameter` and each position i of `draw`.

    `size`, the number of positions, is an integer or a form whose `step` is 0.
    """

    __slots__ = ("parameter", "slope")
    size: Any

    def __init__(
        self, parameter: range, first: int, slope: int, step: int = 0, draw: int = NO_DRAW, size: Value = 1
    ) -> None:
        if max(abs(first), abs(slope), abs(step)) > MAX_MAGNITUDE:
            raise NotParametric
        super().__init__(draw, size, first, step)
        self.parameter = parameter
        self.slope = slope

    def force(self) -> Value:
        if self.step and type(self.size) is int:
            raise IntervalSplit(self.draw, None)
        raise NotParametric

    def __hash__(self) -> int:
        return hash(self.force())

    def __add__(self, other: Value) -> Value:
        return self._apply("+", self, other)

    __radd__ = __add__

    def __sub__(self, other: Value) -> Value:
        return self._apply("-", self, other)

    def __rsub__(self, other: Value) -> Value:
        return self._apply("-", other, self)

    def __mul__(self, other: int) -> Value:
        return self._apply("*", self, other)

    def as_weight(self, site: Site) -> Value:
        return self.force() if self.step else FormWeight(self)

    def _apply(self, operator: str, left: Value, right: Value) -> Value:
        result = self.calculate(operator, left, right)
        return self.force() if result is None else result

    def _replace(self, first: int, slope: int, step: int = 0) -> Value:
        if step:
            return LinearForm(self.parameter, first, slope, step, self.draw, self.size)
        return LinearForm(self.parameter, first, slope) if slope else first

    def calculate(self, operator: str, left: Value, right: Value) -> Value | None:
        if not {type(left), type(right)} <= {int, LinearForm}:
            return None
        drawn = [each for each in (left, right) if type(each) is LinearForm and each.step]
        if len({each.draw for each in drawn}) > 1:
            return None
        one, other = get_coefficients(left), get_coefficients(right)
        if operator in ("+", "-"):
            sign = 1 if operator == "+" else -1
            coefficients = [a + sign * b for a, b in zip(one, other, strict=True)]
        elif operator == "*" and int in (type(left), type(right)):
            factor, form = (left, other) if type(left) is int else (right, one)
            coefficients = [factor * each for each in form]
        else:
            return None
        return (drawn[0] if drawn else self)._replace(*coefficients)

    def compare(self, operator: str, left: Value, right: Value) -> bool | None:
        difference = self.calculate("-", left, right)
        return None if difference is None else _compare_with_zero(operator, difference)


class FormWeight(int):
    """Represents `form` among the written weights of a choice. As an `int` it has only the form's sign."""

    form: LinearForm

    def __new__(cls, form: LinearForm) -> Self:
        weight = super().__new__(cls, form > 0)
        weight.form = form
        return weight

    def _get_key(self) -> object:
        return self.form.parameter, get_coefficients(self.form)

    def __eq__(self, other: object) -> bool:
        return type(other) is FormWeight and self._get_key() == other._get_key()

    def __hash__(self) -> int:
        return hash(self._get_key())


def restore_forms(written: Sequence[int]) -> list[Value]:
    return [weight.form if type(weight) is FormWeight else weight for weight in written]


def get_coefficients(value: Value) -> tuple[int, int, int]:
    """`first`, `slope` and `step` of an integer or a `LinearForm`."""
    return (value, 0, 0) if type(value) is int else (value.first, value.slope, value.step)


def _compare_with_zero(operator: str, value: Value) -> bool:
    """Raises `IntervalSplit` unless the answer is the same for each parameter and position."""
    relation = RELATIONS[operator]
    if type(value) is int:
        return bool(relation(value, 0))
    first, slope, step = get_coefficients(value)
    if not step:
        start, stop = value.parameter.start, value.parameter.stop
        interval = AffineInterval(PARAMETER_DRAW, stop - start, first + slope * start, slope)
        return bool(interval.compare(operator, interval, 0))
    if slope % step:
        raise NotParametric
    # The value is `remainder` at the position `zero`, and the answer can change only there or at the next.
    zero, remainder = value._replace(-first // step, -slope // step), first + step * (-first // step)
    starts = [
        zero + offset
        for offset in (0, 1)
        if relation(remainder + step * offset, 0) != relation(remainder + step * (offset - 1), 0)
        and 0 < zero + offset < value.size
    ]
    if starts:
        raise IntervalSplit(value.draw, starts)
    return _compare_with_zero(operator, value._replace(first, slope))
