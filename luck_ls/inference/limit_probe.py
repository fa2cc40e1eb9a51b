"""Seeded attempts of `local` that record which limits they reach.

Budgets are in work units (one binding, choice or draw), so results do not depend on the machine's speed.
"""

from collections import Counter
from collections.abc import Sequence
from random import Random

from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.choice_points import ChoicePoint, Code, Environment
from luck_ls.runtime.choices import OptionSet
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.outcomes import Reason, RunError
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import Unknown
from luck_ls.sampling.direct import RandomRuns
from luck_ls.util.deadline import OutOfTime, WorkMeter

MAX_RAISED_DEPTH = 1_000
UNLIMITED_DEPTH = 10**9
"""Under this setting, the level of an unknown follows from its remaining depth."""

_WORK_PER_ATTEMPT = 10
_WORK_PER_TICK = 5_000


def _get_level(remaining_depth: int) -> int:
    """The root has level 1. It is 0 for an unknown whose depth is not from the setting `UNLIMITED_DEPTH`."""
    return UNLIMITED_DEPTH - remaining_depth + 1 if remaining_depth > UNLIMITED_DEPTH // 2 else 0


class _MeteredMonitor(ResourceMonitor):
    def __init__(self, program: Program, budget: WorkMeter) -> None:
        super().__init__(program, budget)
        self.budget = budget

    def check_limits(self) -> None:
        self.budget.charge(_WORK_PER_TICK)
        super().check_limits()


class _ProbeStore(Store):
    def __init__(self, monitor: _MeteredMonitor) -> None:
        super().__init__(monitor)
        self.max_level = 0
        """Over all bindings, including those that were undone."""
        self.work_at_max_level = 0
        self.reasons: Counter[Reason] = Counter()
        self.uses_int_range = False
        self._budget = monitor.budget

    def bind(self, unknown: Unknown, constructor: Constructor) -> Value | None:
        if (level := _get_level(unknown.state)) > self.max_level:
            self.max_level, self.work_at_max_level = level, self._budget.used
            if level > MAX_RAISED_DEPTH:
                raise OutOfTime
        self._budget.charge(1)
        return super().bind(unknown, constructor)

    def fail(self, site: Site, reason: Reason = Reason.FALSE) -> Value:
        self.reasons[reason] += 1
        return super().fail(site, reason)

    def limit_domain(self, unknown: Unknown, int_range: tuple[int, int]) -> bool:
        self.uses_int_range = True
        return super().limit_domain(unknown, int_range)


class LimitProbe(RandomRuns):
    store: _ProbeStore

    def __init__(self, program: Program, settings: Settings, *, retrying: bool = True) -> None:
        self.budget = WorkMeter()
        self.is_deterministic = False
        """Whether an attempt ended in ∅ without a choice, which proves that all do."""
        self.has_error = False
        self._choice_count = 0
        monitor = _MeteredMonitor(program, self.budget)
        super().__init__(
            program,
            settings,
            self.budget,
            Random(0),
            retrying=retrying,
            uses_cliques=True,
            create_store=lambda _: _ProbeStore(monitor),
        )
        # Counting would exceed the budget, and hide which limits the runs inside `uniform` reach.
        self.evaluator.ignores_uniform = True

    def run_attempt(self, max_work: int) -> bool | None:
        """Whether it succeeds. None if it exceeds `max_work` or `MAX_RAISED_DEPTH`, or raises an error."""
        self.budget.used += _WORK_PER_ATTEMPT
        self.budget.limit = self.budget.used + max_work
        try:
            if self.generate() is not None:
                return True
        except OutOfTime:
            return None
        except RunError:
            self.has_error = True
            return None
        self.is_deterministic = not self._choice_count
        return False

    def find_success(self, max_work: int) -> bool:
        while self.budget.used < max_work and not (self.is_deterministic or self.has_error):
            if self.run_attempt(max_work - self.budget.used):
                return True
        return False

    def measure_used_depth(self) -> int:
        """The depth that the bindings of the last attempt need. Requires `UNLIMITED_DEPTH`."""
        depths = [state for unknown, state in self.store.trail if type(unknown.value) is tuple]
        return max(map(_get_level, depths), default=0)

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        self._count_choice()
        return super().choose(option_set, options, environment)

    def pick_integer(self, site: Site, unknown: Unknown) -> Value:
        self._count_choice()
        return super().pick_integer(site, unknown)

    def pick_constructor(
        self, site: Site, unknown: Unknown, constructors: Sequence[Constructor]
    ) -> Constructor:
        self._count_choice()
        return super().pick_constructor(site, unknown, constructors)

    def _count_choice(self) -> None:
        self._choice_count += 1
        self.budget.charge(1)


class GreedyProbe(LimitProbe):
    """Each attempt orders the options of a choice in one fixed way, to follow a recursion to its end.

    The first attempt prefers last options and upper bounds, and the second their opposites.
    """

    def __init__(self, program: Program, settings: Settings) -> None:
        super().__init__(program, settings)
        self._priorities: dict[tuple[object, int], float] = {}
        self._priority_rng = Random(0)
        self._attempt_count = 0

    def begin_run(self, unknowns: Environment) -> None:
        self._attempt_count += 1
        self._priorities.clear()

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        for index in self._sort_options(option_set.point, option_set.indices):
            self._count_choice()
            mark = len(self.store.trail)
            if (result := options[index](environment)) is not None:
                return result
            self.store.undo(mark)
        return None

    def pick_integer(self, site: Site, unknown: Unknown) -> Value:
        number = super().pick_integer(site, unknown)
        return (unknown.state[0], number, unknown.state[1])[self._sort_options(site, range(3))[0]]

    def pick_constructor(
        self, site: Site, unknown: Unknown, constructors: Sequence[Constructor]
    ) -> Constructor:
        return constructors[self._sort_options(constructors[0].type_name, range(len(constructors)))[0]]

    def _sort_options(self, key: ChoicePoint | Site | str, indices: Sequence[int]) -> list[int]:
        if self._attempt_count <= 2:
            return sorted(indices, reverse=self._attempt_count == 1)
        return sorted(
            indices, key=lambda index: self._priorities.setdefault((key, index), self._priority_rng.random())
        )
