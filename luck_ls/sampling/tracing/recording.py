"""The code of one run, and the symbolic integers whose operations write it.

A drawn integer is a `RecordedInteger`. It has the run's own value, so the evaluator and the integer solver
proceed as usual. Arithmetic on it adds a statement. A comparison adds a side exit, which other runs take if
their outcome differs, unless the intervals of its operands decide it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partialmethod
from math import ceil, floor, isinf
from typing import Any, NamedTuple

from luck_ls.ir.values import Value
from luck_ls.runtime.evaluator import ARITHMETIC
from luck_ls.runtime.integers import FLIPPED, NEGATED
from luck_ls.runtime.operator_code import PYTHON_OPERATORS
from luck_ls.runtime.store import RELATIONS
from luck_ls.runtime.unknowns import SymbolicValue

type Operand = int | RecordedInteger

MIN_PROBABILITY = 2**-12
"""A run is too rare to record once its choices and forced values are less likely than this."""
MAX_CODE_LENGTH = 150_000
"""In characters, for one run. It bounds the pause for compilation."""
_MAX_MAGNITUDE = 1 << 256
"""The evaluator's own arithmetic enforces the limits on larger integers."""
_SMALL_INTEGER_BITS = 30


class RecordingLocked(Exception):
    """A step was added to a recording whose `is_locked` is set."""


class SideExit(NamedTuple):
    """Where a run that differs from the recorded one leaves its code."""

    condition: str
    outcome: str
    """An expression whose value selects the code that continues."""
    is_choice: bool
    variable_count: int
    choice_count: int


@dataclass(slots=True)
class Variable:
    index: int
    name: str
    value: Any
    """In the recorded run. None in the final draws, whose code that run does not execute."""
    low: int
    high: int
    """The interval of its values over all runs that reach the current statement."""


class Recording:
    """It stops if the run is too rare or too long, and its integers then act as plain numbers."""

    def __init__(self, options: Sequence[int] = (), values: Sequence[int] = ()) -> None:
        """The run replays `options` and `values`, and then extends them."""
        self.is_active = True
        self.is_locked = False
        self.steps: list[str | SideExit] = []
        self.constants: dict[str, Any] = {}
        self.options = list(options)
        """The option that each choice takes."""
        self.values: list[Any] = list(values)
        """The value of each variable."""
        self.choice_count = self.variable_count = 0
        self.code_length = 0
        """The approximate number of characters in the code, plus the size of its tables."""
        self._constant_names: dict[int, str] = {}
        self._probability = 1.0

    def add_statement(self, statement: str) -> None:
        self._add_step(statement, len(statement))

    def add_exit(
        self, condition: str, outcome: str = "None", probability: float = 1, *, is_choice: bool = False
    ) -> None:
        """`probability` estimates how often a run does not exit."""
        side_exit = SideExit(condition, outcome, is_choice, self.variable_count, self.choice_count)
        self._add_step(side_exit, len(condition) + len(", v00") * self.variable_count + self.choice_count)
        self._probability *= probability
        self.is_active &= self._probability >= MIN_PROBABILITY

    def _add_step(self, step: str | SideExit, character_count: int) -> None:
        if self.is_locked:
            raise RecordingLocked
        self.steps.append(step)
        self.count_code(character_count)

    def count_code(self, character_count: int) -> None:
        self.code_length += character_count
        self.is_active &= self.code_length <= MAX_CODE_LENGTH

    def add_constant(self, value: object) -> str:
        name = self._constant_names.setdefault(id(value), f"k{len(self.constants)}")
        self.constants[name] = value
        return name

    def create_name(self) -> str:
        self.variable_count += 1
        return f"v{self.variable_count - 1}"

    def assign(self, expression: str) -> str:
        name = self.create_name()
        self.add_statement(f"{name} = {expression}")
        return name

    def assign_integer(
        self, expression: str, low: int, high: int, value: int | None = None
    ) -> RecordedInteger:
        """`value` is that of `expression` in this run, unless it is replayed."""
        index = self.variable_count
        if index < len(self.values):
            value = self.values[index]
        else:
            self.values.append(value)
        return RecordedInteger(self, Variable(index, self.assign(expression), value, low, high), 0)

    def assign_draw(self, low: Operand, high: Operand, value: int | None = None) -> RecordedInteger:
        """A uniform draw from `low` to `high`. `value` is its result in the recorded run."""
        (low_name, offset), (high_name, high_offset) = _split_operand(low), _split_operand(high)
        minimum, maximum = get_interval(low)[0], get_interval(high)[1]
        count = f"{high_offset - offset + 1:#x}"
        if low_name != high_name:
            count = f"({count}{high_name and ' + '}{high_name}{low_name and ' - '}{low_name})"
        index = format_index_draw(count, maximum - minimum + 1)
        expression = f"{low_name} + {index}" if low_name else index
        value = None if value is None else value - offset
        return self.assign_integer(expression, minimum - offset, maximum - offset, value) + offset


class RecordedInteger(SymbolicValue):
    """`variable` plus `offset`. It has the Python operators that the integer solver applies to a bound."""

    __slots__ = ("offset", "recording", "variable")

    def __init__(self, recording: Recording, variable: Variable, offset: int) -> None:
        self.recording = recording
        self.variable = variable
        self.offset = offset

    def force(self) -> int:
        variable = self.variable
        if variable.low < variable.high and self.recording.is_active:
            condition = f"{variable.name} != {variable.value:#x}"
            self.recording.add_exit(condition, variable.name, 1 / (variable.high - variable.low + 1))
            variable.low = variable.high = variable.value
        return int(variable.value + self.offset)

    def as_bound(self) -> Value:
        return self

    def calculate(self, operator: str, left: Value, right: Value) -> Value | None:
        if not self.recording.is_active or (operator == "/" and right == 0):
            return None
        left, right = _simplify_operand(left), _simplify_operand(right)
        (left_low, left_high), (right_low, right_high) = get_interval(left), get_interval(right)
        if max(-left_low, left_high, -right_low, right_high) > _MAX_MAGNITUDE:
            return None
        apply = ARITHMETIC[operator]
        if type(right) is int and (type(left) is int or operator in "+-"):
            return apply(left, right)
        if type(left) is int and operator == "+":
            return right + left
        right_extremes = [right_low, right_high]
        if operator == "/":
            right_extremes = [
                each for each in (*right_extremes, -1, 1) if each and right_low <= each <= right_high
            ]
        extremes = [apply(one, other) for one in (left_low, left_high) for other in right_extremes]
        expression = (
            f"{format_operand(left)} {PYTHON_OPERATORS.get(operator, operator)} {format_operand(right)}"
        )
        value = apply(get_value(left), get_value(right))
        return self.recording.assign_integer(expression, min(extremes), max(extremes), value)

    def compare(self, operator: str, left: Value, right: Value) -> bool:
        return self._test(operator, right) if left is self else self._test(FLIPPED[operator], left)

    def _test(self, relation: str, other: Value) -> bool:
        result = bool(RELATIONS[relation](get_value(self), get_value(other)))
        if type(other) is float:
            # The missing bound of a domain. That of a character is finite, but is not an integer.
            if isinf(other) or relation in ("==", "/="):
                return result
            other = floor(other) if relation in ("<=", ">") else ceil(other)
        if self.recording.is_active:
            self._require(relation if result else NEGATED[relation], _simplify_operand(other))
        return result

    def _require(self, relation: str, other: Value) -> None:
        """Add an exit for the runs in which `relation` does not hold between this and `other`."""
        low, high = get_difference_interval(self, other)
        holds = RELATIONS[relation]
        if holds(low, 0) and holds(high, 0) and (relation != "/=" or not low < 0 < high):
            return
        negation = PYTHON_OPERATORS.get(NEGATED[relation], NEGATED[relation])
        variable, other = self.variable, other - self.offset
        self.recording.add_exit(f"{variable.name} {negation} {format_operand(other)}")
        if type(other) is int:
            gap = not holds(other, other)
            if not holds(variable.high, other):
                variable.high = other - gap
            if not holds(variable.low, other):
                variable.low = other + gap

    def __add__(self, number: int) -> RecordedInteger:
        return RecordedInteger(self.recording, self.variable, self.offset + number)

    def __sub__(self, number: int) -> RecordedInteger:
        return self + -number

    def __hash__(self) -> int:
        return hash(self.force())

    __eq__ = partialmethod(_test, "==")
    __ne__ = partialmethod(_test, "/=")
    __lt__ = partialmethod(_test, "<")
    __le__ = partialmethod(_test, "<=")
    __gt__ = partialmethod(_test, ">")
    __ge__ = partialmethod(_test, ">=")


def get_value(operand: Value) -> Any:
    """The value in the recorded run. Unlike `force`, it adds no exit."""
    return operand.variable.value + operand.offset if type(operand) is RecordedInteger else operand


def get_interval(operand: Operand) -> tuple[int, int]:
    if isinstance(operand, RecordedInteger):
        return operand.variable.low + operand.offset, operand.variable.high + operand.offset
    return operand, operand


def get_difference_interval(left: Operand, right: Operand) -> tuple[int, int]:
    """The interval of `left - right`."""
    if (
        isinstance(left, RecordedInteger)
        and isinstance(right, RecordedInteger)
        and left.variable is right.variable
    ):
        return left.offset - right.offset, left.offset - right.offset
    (left_low, left_high), (right_low, right_high) = get_interval(left), get_interval(right)
    return left_low - right_high, left_high - right_low


def format_operand(operand: Operand) -> str:
    name, offset = _split_operand(operand)
    return f"({name} + {offset:#x})" if name and offset else name or f"{offset:#x}"


def format_index_draw(count: str, max_count: int) -> str:
    """An expression for a uniform index below `count`. Only rarely does it call `reduce_bits`."""
    bit_count = max(_SMALL_INTEGER_BITS, max_count.bit_length() + 6)
    is_safe = f"(bits := getrandbits({bit_count})) < {(1 << bit_count) - max_count:#x}"
    return f"(bits % {count} if {is_safe} else reduce_bits(bits, {bit_count}, {count}))"


def _simplify_operand(operand: Value) -> Value:
    """A number in place of a `RecordedInteger` that has one possible value."""
    if type(operand) is RecordedInteger and operand.variable.low == operand.variable.high:
        return operand.variable.low + operand.offset
    return operand


def _split_operand(operand: Operand) -> tuple[str, int]:
    """The name of its variable, which is empty for a number, and its offset."""
    operand = _simplify_operand(operand)
    return (operand.variable.name, operand.offset) if isinstance(operand, RecordedInteger) else ("", operand)
