"""Swarm testing: each run has its own random bias, so that large and extreme values become likely."""

from collections.abc import Sequence
from random import Random

from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.choice_points import Code, Environment
from luck_ls.runtime.choices import OptionSet
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.store import Store, StoreFactory
from luck_ls.runtime.unknowns import Unknown
from luck_ls.sampling.direct import RandomRuns
from luck_ls.util.deadline import Deadline

_BIAS_FACTOR = 1_000
_MAX_BIASED_CHOICES_LOG2 = 11
_MAX_CHOICES = 20_000
_BOUNDARY_PROBABILITY = 0.2


class _ChoiceLimitError(Exception):
    pass


class SwarmRuns(RandomRuns):
    """Every value is one that the query can generate, but the values do not follow ρ."""

    def __init__(
        self,
        program: Program,
        settings: Settings,
        deadline: Deadline,
        rng: Random,
        create_store: StoreFactory = Store,
    ) -> None:
        super().__init__(program, settings, deadline, rng, retrying=True, create_store=create_store)
        self._bias_rng = rng
        self._preferred_indices: dict[tuple[object, int], int] = {}
        self._choice_count = self._biased_choice_count = 0

    def generate(self) -> Value:
        """None for ∅, and for a run with too many choices: a biased tree can grow exponentially."""
        self._preferred_indices.clear()
        self._choice_count = 0
        self._biased_choice_count = int(2 ** self._bias_rng.uniform(0, _MAX_BIASED_CHOICES_LOG2))
        try:
            return super().generate()
        except _ChoiceLimitError:
            return None

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        point, weights = option_set.point, option_set.weights
        if weights and (preferred := self._select_preferred_index(point, len(weights))) is not None:
            weights = tuple([w * _BIAS_FACTOR if i == preferred else w for i, w in enumerate(weights)])
            option_set = self.get_option_set(point, weights)
        return super().choose(option_set, options, environment)

    def pick_constructor(
        self, site: Site, unknown: Unknown, constructors: Sequence[Constructor]
    ) -> Constructor:
        preferred = self._select_preferred_index(constructors[0].type_name, len(constructors))
        return (
            super().pick_constructor(site, unknown, constructors)
            if preferred is None
            else constructors[preferred]
        )

    def pick_integer(self, site: Site, unknown: Unknown) -> Value:
        if self._bias_rng.random() < _BOUNDARY_PROBABILITY:
            return self._bias_rng.choice(unknown.state[:2])
        return super().pick_integer(site, unknown)

    def _select_preferred_index(self, key: object, option_count: int) -> int | None:
        """Constant for a `key` within one run. None after the run's biased choices."""
        self._choice_count += 1
        if self._choice_count > _MAX_CHOICES:
            raise _ChoiceLimitError
        if self._choice_count > self._biased_choice_count:
            return None
        return self._preferred_indices.setdefault((key, option_count), self._bias_rng.randrange(option_count))
