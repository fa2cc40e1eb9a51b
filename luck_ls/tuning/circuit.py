"""An arithmetic circuit, evaluated at different weights and differentiated in reverse mode.

The shared graph's folds run once, on `Wire`s instead of rationals. Each wire has a fingerprint: its value
modulo a large prime at a random point. Wires with equal fingerprints are merged, and a constant sum of 1
becomes the rational 1. A collision is very unlikely, and affects only the search, not the reported figures.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

type Vector = NDArray[np.float64]
type _Gate = tuple[Callable[[Any, Any], Any], int, int]
"""An operation and the indexes of its two operands. The value of a series is an array."""

_PRIME = (1 << 61) - 1


class Circuit:
    def __init__(self, input_count: int) -> None:
        self._random = Random(0)
        self.gates: list[_Gate | None] = []
        self.values: list[Any] = []
        """The value of each constant, by wire index."""
        self._by_residue: dict[int, Any] = {0: mpq(0), 1: mpq(1)}
        self._constants: dict[Any, Wire] = {}
        self._series: dict[_Gate, int] = {}
        self._logarithms: dict[int, Wire] = {}
        self.inputs = [
            Wire(self, self.add_node(None), self._random.randrange(_PRIME)) for _ in range(input_count)
        ]
        self.unit_series = WireSeries(self, self.add_node(None, np.ones(1)), 0, 1, mpq(1))

    def add_node(self, gate: _Gate | None, value: Any = None) -> int:
        self.gates.append(gate)
        self.values.append(value)
        return len(self.gates) - 1

    def get_wire(self, number: Any) -> Wire:
        if type(number) is Wire:
            return number
        if number not in self._constants:
            residue = int(number.numerator * pow(number.denominator, -1, _PRIME) % _PRIME)
            self._constants[number] = Wire(self, self.add_node(None, float(number)), residue)
        return self._constants[number]

    def intern_scalar(self, gate: _Gate, residue: int) -> Any:
        wire = self._by_residue.get(residue)
        if wire is None:
            wire = self._by_residue[residue] = Wire(self, self.add_node(gate), residue)
        return wire

    def intern_series(self, gate: _Gate) -> int:
        if gate not in self._series:
            self._series[gate] = self.add_node(gate)
        return self._series[gate]

    def add_logarithm(self, number: Any) -> Wire:
        index = self.get_wire(number).index
        if index not in self._logarithms:
            node = self.add_node((_take_logarithm, index, index))
            self._logarithms[index] = Wire(self, node, self._random.randrange(_PRIME))
        return self._logarithms[index]

    def add_coefficient(self, series: int, position: int) -> Wire:
        gate = operator.getitem, series, self.add_node(None, position)
        return Wire(self, self.add_node(gate), self._random.randrange(_PRIME))


class Wire:
    __slots__ = ("circuit", "index", "residue")

    def __init__(self, circuit: Circuit, index: int, residue: int) -> None:
        self.circuit = circuit
        self.index = index
        self.residue = residue

    def __add__(self, other: Any) -> Any:
        other = self.circuit.get_wire(other)
        gate = operator.add, self.index, other.index
        return self.circuit.intern_scalar(gate, (self.residue + other.residue) % _PRIME)

    def __sub__(self, other: Any) -> Any:
        other = self.circuit.get_wire(other)
        gate = operator.sub, self.index, other.index
        return self.circuit.intern_scalar(gate, (self.residue - other.residue) % _PRIME)

    def __mul__(self, other: Any) -> Any:
        other = self.circuit.get_wire(other)
        gate = operator.mul, self.index, other.index
        return self.circuit.intern_scalar(gate, self.residue * other.residue % _PRIME)

    def __truediv__(self, other: Any) -> Any:
        other = self.circuit.get_wire(other)
        gate = operator.truediv, self.index, other.index
        return self.circuit.intern_scalar(gate, self.residue * pow(other.residue, -1, _PRIME) % _PRIME)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: Any) -> Any:
        return self.circuit.get_wire(other) - self

    def __rtruediv__(self, other: Any) -> Any:
        return self.circuit.get_wire(other) / self

    def total(self) -> Wire:
        return self


class WireSeries:
    """Implements the interface of `Series`, for `length` counts from `low`. A mass may be 0."""

    __slots__ = ("circuit", "index", "length", "low", "mass")

    def __init__(self, circuit: Circuit, index: int, low: int, length: int, mass: Any) -> None:
        self.circuit = circuit
        self.index = index
        self.low = low
        self.length = length
        self.mass = mass

    def __mul__(self, other: WireSeries) -> WireSeries:
        index = self.circuit.intern_series(
            (np.convolve, min(self.index, other.index), max(self.index, other.index))
        )
        length = self.length + other.length - 1
        return WireSeries(self.circuit, index, self.low + other.low, length, self.mass * other.mass)

    def __add__(self, other: WireSeries) -> WireSeries:
        low = min(self.low, other.low)
        length = max(self.low + self.length, other.low + other.length) - low
        index = self.circuit.intern_series(
            (operator.add, self._pad_to(low, length), other._pad_to(low, length))
        )
        return WireSeries(self.circuit, index, low, length, self.mass + other.mass)

    def _pad_to(self, low: int, length: int) -> int:
        if length == self.length:
            return self.index
        window = slice(self.low - low, self.low - low + self.length)
        return self.circuit.add_node((_pad_series, self.index, self.circuit.add_node(None, (window, length))))

    def scale(self, factor: Any, shift: int) -> WireSeries:
        index = self.circuit.intern_series((np.multiply, self.index, self.circuit.get_wire(factor).index))
        return WireSeries(self.circuit, index, self.low + shift, self.length, self.mass * factor)

    def total(self) -> Any:
        return self.mass

    def items(self) -> Iterator[tuple[int, Wire]]:
        return (
            (self.low + offset, self.circuit.add_coefficient(self.index, offset))
            for offset in range(self.length)
        )


def _take_logarithm(number: float, _: float) -> Any:
    return np.log(number)


def _pad_series(series: Vector, layout: tuple[slice, int]) -> Vector:
    padded = np.zeros(layout[1])
    padded[layout[0]] = series
    return padded


_ADJOINTS: dict[Any, Callable[[Any, Any, Any], tuple[Any, Any]]] = {
    operator.add: lambda adjoint, a, b: (adjoint, adjoint),
    operator.sub: lambda adjoint, a, b: (adjoint, -adjoint),
    operator.mul: lambda adjoint, a, b: (adjoint * b, adjoint * a),
    operator.truediv: lambda adjoint, a, b: (adjoint / b, -adjoint * (a / b) / b),
    np.multiply: lambda adjoint, a, b: (adjoint * b, adjoint.dot(a)),
    np.convolve: lambda adjoint, a, b: (np.correlate(adjoint, b), np.correlate(adjoint, a)),
    _take_logarithm: lambda adjoint, a, b: (adjoint / a, 0.0),
    _pad_series: lambda adjoint, a, b: (adjoint[b[0]], 0.0),
    operator.getitem: lambda adjoint, a, b: (_pad_series(adjoint, (slice(b, b + 1), len(a))), 0.0),
}
"""For each operation, the adjoints of its operands, given the adjoint of its result and the operands."""


class CircuitEvaluator:
    """Evaluates, in floats, the gates of `circuit` on which `outputs` depend."""

    def __init__(self, circuit: Circuit, outputs: Sequence[Any]) -> None:
        self._outputs = [circuit.get_wire(output).index for output in outputs]
        self._input_count = len(circuit.inputs)
        self._values = circuit.values
        needed = set(self._outputs)
        self._gates: list[tuple[int, Callable[[Any, Any], Any], int, int]] = []
        for index in reversed(range(len(circuit.gates))):
            if index in needed and (gate := circuit.gates[index]):
                self._gates.append((index, *gate))
                needed.update(gate[1:])

    def run(self, inputs: Vector) -> Vector:
        values = self._values
        values[: self._input_count] = inputs
        for index, operation, left, right in reversed(self._gates):
            values[index] = operation(values[left], values[right])
        return np.array([values[output] for output in self._outputs])

    def compute_gradient(self, output_gradient: Vector) -> Vector:
        """A function's gradient in the inputs of the last `run`, given its gradient in the outputs."""
        values = self._values
        adjoints: list[Any] = [None] * len(values)
        for output, adjoint in zip(self._outputs, output_gradient, strict=True):
            adjoints[output] = adjoint + (adjoints[output] or 0.0)
        for index, operation, left, right in self._gates:
            one, other = _ADJOINTS[operation](adjoints[index], values[left], values[right])
            adjoints[left] = one if adjoints[left] is None else adjoints[left] + one
            adjoints[right] = other if adjoints[right] is None else adjoints[right] + other
        return np.array([adjoint or 0.0 for adjoint in adjoints[: self._input_count]])
