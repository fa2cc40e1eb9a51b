"""Detects a query that is one draw of `uniform`, whose distribution is then that of its solution set."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Never

from luck_ls.ir.terms import Program
from luck_ls.ir.values import Value
from luck_ls.runtime.calls import LoopDetector
from luck_ls.runtime.choices import ChoiceHandler
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.solutions import SolutionDraw, SolutionSet
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import SymbolicValue


class _NotSole(Exception):
    pass


def _reject(*_: Any, **__: Any) -> Never:
    raise _NotSole


class _UnreadSolution(SymbolicValue):
    is_integer = False
    force = require_exposure = _reject


class _DrawRecorder(ChoiceHandler):
    choose = pick_integer = pick_constructor = _reject
    draw: SolutionDraw | None = None

    def draw_solution(self, draw: SolutionDraw) -> Value:
        if self.draw is not None:
            raise _NotSole
        self.draw = draw
        for target in draw.targets:
            if type(target) is tuple:
                raise _NotSole
            target.value = _UnreadSolution()
        return True


def find_sole_draw(program: Program, settings: Settings, monitor: ResourceMonitor) -> SolutionSet | None:
    """The solutions of a draw of exactly the query's unknowns, if a run succeeds with no other choice."""
    recorder = _DrawRecorder(store := Store(monitor))
    evaluator = Evaluator(program, settings, store, recorder, LoopDetector(store))
    unknowns: Sequence[Value] = evaluator.create_query_arguments()
    with suppress(_NotSole):
        succeeds = evaluator.entry.run(tuple(unknowns)) is not None
        if (
            succeeds
            and recorder.draw
            and not store.integers.linked
            and [*recorder.draw.targets] == [*unknowns]
        ):
            return recorder.draw.solutions
    return None
