"""A query's exact distribution over a range of values of one constant, for the editor's slider."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from luck_ls.backtracking.strategy import Strategy
from luck_ls.inference.compiled_query import CompiledQuery, Feature
from luck_ls.inference.distribution import compute_distribution
from luck_ls.inference.results import Distribution
from luck_ls.ir.terms import Number, Program
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.tuning.results import Formulas
from luck_ls.util.deadline import Deadline, OutOfTime

_DEFAULT_VALUES = *range(21), 25, 30, 40, 50, 70, 100
_RECOMPUTE_SECONDS = 4.0
"""The time limit for recomputing the values of one symbol, other than its value in the program."""


class SweepPoint(NamedTuple):
    value: int
    distribution: Distribution
    recomputed: bool
    """Whether the program was solved for `value`, because the formulas do not hold there."""


def compute_sweeps(
    formulas: Formulas,
    query: CompiledQuery,
    strategy: Strategy | None,
    feature: Feature | None,
    top: int | None,
    deadline: Deadline,
) -> dict[str, list[SweepPoint]]:
    """A value is omitted if the program has an error there, or no exact distribution within the limit."""

    def solve(name: str, value: int, solve_deadline: Deadline) -> Distribution:
        edited_query = replace(query, program=_set_constant(query.program, name, value))
        edited_feature = feature
        if feature and feature.program:
            edited_feature = replace(feature, program=_set_constant(feature.program, name, value))
        return compute_distribution(edited_query, strategy, edited_feature, top, solve_deadline)

    return {name: _compute_sweep(formulas, name, partial(solve, name), deadline) for name in formulas.symbols}


def _compute_sweep(
    formulas: Formulas, name: str, solve: Callable[[int, Deadline], Distribution], deadline: Deadline
) -> list[SweepPoint]:
    current = formulas.symbols[name]
    values = {*_DEFAULT_VALUES, *[current * quarters // 4 for quarters in (1, 2, 3, 4, 6, 8, 16)]}
    points = []
    remaining = deadline
    # The cost usually grows with the distance from `current`, so one timeout ends that direction.
    exhausted_directions = set()
    for value in sorted(values, key=lambda value: abs(value - current)):
        direction = (value > current) - (value < current)
        if formulas.holds_at({name: value}):
            points.append(SweepPoint(value, replace(formulas.at({name: value}), notes=()), False))
        elif direction not in exhausted_directions:
            try:
                result = solve(value, remaining.at_most(remaining.remaining / 2))
            except LuckError:
                pass
            except OutOfTime:
                exhausted_directions.add(direction)
            else:
                if result.method != "exact":
                    exhausted_directions.add(direction)
                elif result.absorbing is not False:
                    points.append(SweepPoint(value, result, True))
        if value == current:
            remaining = deadline.at_most(_RECOMPUTE_SECONDS)
    return sorted(points, key=lambda point: point.value)


def _set_constant(program: Program, name: str, value: int) -> Program:
    if (function := program.functions.get(name)) is None:
        return program
    edited = replace(function, body=Number(function.body.site, value))
    return replace(program, functions={**program.functions, name: edited})
