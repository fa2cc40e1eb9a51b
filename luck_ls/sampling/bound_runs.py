"""Random runs of one compiled program with different leading arguments."""

from random import Random
from threading import Lock
from typing import NamedTuple

from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import Value, make_valuation, split_valuation
from luck_ls.runtime.choice_points import Environment
from luck_ls.runtime.outcomes import Reason
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.store import Store
from luck_ls.sampling.direct import RandomRuns
from luck_ls.util.deadline import Deadline

MAX_ATTEMPTS = 200


class _DepthTrackingStore(Store):
    has_reached_depth = False

    def fail(self, site: Site, reason: Reason = Reason.FALSE) -> Value:
        self.has_reached_depth |= reason is Reason.DEPTH
        return super().fail(site, reason)


class BoundSample(NamedTuple):
    value: Value
    """The valuation of the unknowns after the arguments, or None if `MAX_ATTEMPTS` runs end in ∅."""
    labels: tuple[tuple[Site, Value], ...]
    has_reached_depth: bool
    """Whether the depth limit made an option or a run fail."""


class BoundRuns(RandomRuns):
    """Use it under `raise_recursion_limit`. It follows `local` if `retrying`, otherwise `restart`."""

    store: _DepthTrackingStore

    def __init__(
        self, program: Program, settings: Settings, *, retrying: bool, labels: bool, edge_probability: float
    ) -> None:
        self._random = Random()
        super().__init__(
            program,
            settings,
            Deadline(),
            self._random,
            retrying=retrying,
            labels=labels,
            edge_probability=edge_probability,
            uses_cliques=True,
            create_store=_DepthTrackingStore,
        )
        self._sampling_lock = Lock()

    def try_sample(self, arguments: Environment, seed: int, timeout: float) -> BoundSample:
        with self._sampling_lock:
            self.evaluator.arguments = arguments
            self.store.has_reached_depth = False
            self._random.seed(seed)
            self.monitor.deadline.renew(timeout)
            for _ in range(MAX_ATTEMPTS):
                if (value := self.generate()) is not None:
                    values = split_valuation(value, len(self.evaluator.program.unknowns))
                    value, labels = make_valuation(values[len(arguments) :]), self.evaluator.get_labels()
                    return BoundSample(value, labels, self.store.has_reached_depth)
                self.monitor.deadline.check()
            return BoundSample(None, (), self.store.has_reached_depth)
