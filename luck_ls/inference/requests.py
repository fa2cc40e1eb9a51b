"""What a caller asks about a query's distribution, and how it may be solved."""

from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

from luck_ls.backtracking.builtin import is_builtin_strategy
from luck_ls.backtracking.strategy import Strategy
from luck_ls.inference.compiled_query import LABELS, CompiledQuery, Feature
from luck_ls.inference.limits import DEFAULT_SAMPLES
from luck_ls.inference.results import Distribution
from luck_ls.ir.fingerprint import compute_fingerprint

type RequestedMethod = Literal["auto", "exact", "estimate"]


@dataclass(frozen=True)
class SolverOptions:
    method: RequestedMethod = "auto"
    samples: int = DEFAULT_SAMPLES
    """The sample count at which an estimate stops."""
    use_full_timeout: bool = False
    """If false, bounds stop tightening once they agree to 30 digits."""

    def __post_init__(self) -> None:
        if self.method not in get_args(RequestedMethod.__value__):
            raise ValueError(f"method must be 'auto', 'exact' or 'estimate', not {self.method!r}")
        if type(self.samples) is not int or self.samples < 1:
            raise ValueError(f"samples must be an integer of 1 or more, not {self.samples!r}")


DEFAULT_OPTIONS = SolverOptions()


@dataclass(frozen=True)
class DistributionRequest:
    query: CompiledQuery
    strategy: Strategy | None
    feature: Feature | None
    top: int | None
    options: SolverOptions = DEFAULT_OPTIONS

    def __post_init__(self) -> None:
        needs_labels = self.feature is not None and self.feature.text == LABELS
        if needs_labels != self.query.labels:
            object.__setattr__(self, "query", replace(self.query, labels=needs_labels))

    @cached_property
    def cache_key(self) -> Hashable | None:
        """Equal for requests whose solvers do the same runs. None for a user's strategy, which may change."""
        if self.strategy is not None and not is_builtin_strategy(self.strategy):
            return None
        feature = self.feature
        return (
            compute_fingerprint(self.query.program),
            self.query.settings,
            self.strategy and self.strategy.name,
            feature and (feature.text, feature.evaluate is None),
            feature and feature.program and compute_fingerprint(feature.program),
        )

    def create_empty_result(self) -> Distribution:
        return Distribution(
            self.query.text,
            self.query.unknowns,
            "exact",
            (),
            self.strategy.name if self.strategy else None,
            self.feature.text if self.feature else None,
        )


class ResumeCache[S]:
    """The solver states of the latest requests, so that asking again resumes. States hold no source spans."""

    def __init__(self, max_size: int) -> None:
        self._max_size = max_size
        self._states: OrderedDict[Hashable, S] = OrderedDict()

    def pop_state(self, request: DistributionRequest) -> S | None:
        """Removes the state, so that two solvers never share one."""
        return self._states.pop(request.cache_key, None) if self._states else None

    def store_state(self, request: DistributionRequest, state: S) -> None:
        if request.cache_key is not None:
            self._states[request.cache_key] = state
            while len(self._states) > self._max_size:
                self._states.popitem(last=False)
