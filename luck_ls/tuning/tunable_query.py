"""A query's distribution as a function of the factors of its weights."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from luck_ls.backtracking.builtin import is_builtin_strategy
from luck_ls.backtracking.strategy import Strategy
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.shared_graph import Graph, get_shared_graph
from luck_ls.inference.compiled_query import CompiledQuery, Feature, locate_errors
from luck_ls.inference.distribution import compute_distribution
from luck_ls.inference.graph_strategies import select_graph_strategy
from luck_ls.inference.requests import RequestedMethod, SolverOptions
from luck_ls.inference.results import Distribution, InferenceMethod
from luck_ls.ir.lowering import lower_feature, lower_query
from luck_ls.tuning.refusals import make_query_error
from luck_ls.tuning.search import Factors
from luck_ls.tuning.weights import create_weight_edits, find_weighted_choices
from luck_ls.typecheck.checker import CheckedModule, check_edited
from luck_ls.util.deadline import Deadline, OutOfTime

MAX_VALUES = 100_000
_PROBE_SECONDS = 3.0


class TunableQuery:
    def __init__(
        self,
        checked: CheckedModule,
        query: CompiledQuery,
        strategy: Strategy,
        feature: Feature,
        options: SolverOptions,
    ) -> None:
        self._checked = checked
        self.query = query
        self.strategy = strategy
        self.feature = feature
        self.options = options
        self.choices = find_weighted_choices(checked, query.program)
        self.weights = [weight for choice in self.choices for weight in choice.weights]
        self.start = tuple(weight.factor for weight in self.weights)
        """The factors as written."""

    def _apply_factors(self, factors: Sequence[int]) -> tuple[CompiledQuery, Feature]:
        query, feature = self.query, self.feature
        if edits := create_weight_edits(self.weights, factors):
            edited = check_edited(self._checked, edits)
            query = replace(query, program=lower_query(edited, query.text)[1])
            if feature.program is not None:
                feature = replace(feature, program=lower_feature(edited, query.program, feature.text))
        return query, feature

    def changes_support(
        self, factors: Factors, before: Distribution, after: Distribution, deadline: Deadline
    ) -> bool:
        """Whether `factors` change the feature's values, or the number of successful traces."""
        if factors == self.start:
            return False
        counts = {
            self._count_traces(each, deadline.at_most(_PROBE_SECONDS)) for each in (self.start, factors)
        }
        return after.as_dict().keys() != before.as_dict().keys() or len(counts - {None}) > 1

    def _count_traces(self, factors: Sequence[int], deadline: Deadline) -> int | None:
        """None if the shared graph exceeds its limits."""
        query, _ = self._apply_factors(factors)
        with suppress(TooLarge, OutOfTime):
            grammar = get_shared_graph(query.program, query.settings, deadline).get_grammar(
                "restart", deadline
            )
            return grammar.derivations if grammar else 0
        return None

    def solve_initial(self, deadline: Deadline) -> Distribution:
        """The feature's distribution at the written weights: exact, or else an estimate."""
        distribution = self._compute_distribution(self.start, deadline, self.options.method)
        if distribution.method == "bounds":
            distribution = self._compute_distribution(self.start, Deadline(_PROBE_SECONDS), "estimate")
        return distribution

    def solve(
        self, factors: Sequence[int], deadline: Deadline, method: InferenceMethod = "exact"
    ) -> Distribution:
        """The feature's distribution with `factors` written into the text. Raises `OutOfTime`."""
        distribution = self._compute_distribution(
            factors, deadline, "estimate" if method == "estimate" else "auto"
        )
        if distribution.method != method:
            raise OutOfTime
        return distribution

    def _compute_distribution(
        self, factors: Sequence[int], deadline: Deadline, method: RequestedMethod
    ) -> Distribution:
        query, feature = self._apply_factors(factors)
        distribution = compute_distribution(
            query, self.strategy, feature, MAX_VALUES, deadline, method=method, samples=self.options.samples
        )
        if distribution.absorbing is False:
            message = f"There is no ρ to tune: under {self.strategy.name}, backtracking may never end."
            raise make_query_error(
                query, "cannot-tune", message, "The distribution under this strategy shows why."
            )
        return distribution

    def get_graph(self, deadline: Deadline) -> tuple[Graph, str] | None:
        """The finite shared graph and the name of its solver, if there is one for the strategy."""
        if is_builtin_strategy(self.strategy):
            with locate_errors(self.query.program), suppress(TooLarge, OutOfTime):
                graph = get_shared_graph(
                    self.query.program, self.query.settings, deadline.at_most(_PROBE_SECONDS)
                )
                if graph.finite and (name := select_graph_strategy(graph, self.strategy, deadline)):
                    return graph, name
        return None
