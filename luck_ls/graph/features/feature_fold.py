"""The distribution of a feature, computed without enumerating the valuations.

The feature runs on one production at a time, with opaque children. Its observations of a child, such as
`nodes l` and `height l`, are the keys of the child's table, which holds their joint distribution. In each
table, one observation that is only ever added is kept out of the keys, as the exponent of a `Series`. In
`sum (map f xs)` the list that `map` builds stays opaque too, so the tables hold only sums.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import reduce
from itertools import islice, product
from operator import mul
from typing import Any

from gmpy2 import mpq

from luck_ls.graph.affine_intervals import AffineInterval, IntervalSplit
from luck_ls.graph.arithmetic import ColumnStore
from luck_ls.graph.canonical_terms import get_token_value, ref
from luck_ls.graph.features.fold_plan import Conflict, FoldPlan, PlanConflict, refine_plan
from luck_ls.graph.features.fold_plan import NotFactored as NotFactored
from luck_ls.graph.features.transfer import FeatureCallHandler, FeatureRequest, Transfer, get_routine
from luck_ls.graph.grammar.weighted_grammar import Grammar, count_positions, find_dependent_draws
from luck_ls.graph.nodes import CallNode
from luck_ls.graph.opaque_values import (
    Observation,
    ObservationRequired,
    ObservedValue,
    PredicateCall,
    Unobservable,
)
from luck_ls.graph.probabilities import ColumnSymbol, GrammarSymbol, Production
from luck_ls.graph.steps import Template
from luck_ls.ir.terms import INT, Program
from luck_ls.runtime.outcomes import RunError

type _Table = dict[tuple[ObservedValue, ...], Any]
"""The mass of each key: a rational, or a `Series` if the request includes the series observation."""
type _Child = tuple[CallNode | None, GrammarSymbol]

_ONE = mpq(1)
_MAX_OBSERVATIONS = 40
_MAX_FIELDS_OF_BUILT_DATA = 3
_MIN_WIDE_DRAW_SIZE = 1_000
_MAX_ENTRIES = 2_000_000
_MIN_DERIVATIONS_FOR_SERIES = 20_000
"""With fewer derivations, importing flint takes longer than it saves."""


def compute_feature_masses(grammar: Grammar, feature: Program) -> dict[str, mpq]:
    """The mass of each value of `feature`, by its text. Raises `NotFactored`."""
    call_handler = FeatureCallHandler(feature, grammar.deadline)
    is_large = grammar.arithmetic.keeps_columns or grammar.has_more_derivations(_MIN_DERIVATIONS_FOR_SERIES)
    plan = FoldPlan(
        uses_series=is_large,
        is_sum=is_large and feature.result_type == INT,
        data_builders=frozenset() if is_large else None,
    )
    while True:
        tables = _FeatureTables(grammar, call_handler, plan)
        try:
            table = tables.tabulate_feature()
        except PlanConflict as error:
            plan = refine_plan(plan, error.conflict, error.routine)
            if plan.reads_integers and grammar.arithmetic.keeps_columns:
                raise NotFactored from None
        else:
            return {feature.result_text.show(get_token_value(answer)): p for (answer,), p in table.items()}


class _FeatureTables:
    def __init__(self, grammar: Grammar, call_handler: FeatureCallHandler, plan: FoldPlan) -> None:
        self._grammar = grammar
        self._deadline = grammar.deadline
        self._unit_series = grammar.arithmetic.unit_series
        self._plan = plan
        self.call_handler = call_handler
        call_handler.data_builders = plan.data_builders
        self._arithmetic = grammar.arithmetic
        self._stores: defaultdict[Hashable, ColumnStore] = defaultdict(grammar.arithmetic.create_store)
        self._series_indices: dict[FeatureRequest, tuple[int, ...]] = {}
        self._tables: dict[tuple[_Child, FeatureRequest, bool], _Table] = {}
        self._transfers: dict[tuple[Any, ...], Transfer] = {}

    def tabulate_feature(self) -> _Table:
        node = self._grammar.node if self._plan.reads_integers else None
        numbers = (number for row in node.rows for slot in row.numbers for number in slot) if node else ()
        try:
            if self._plan.is_sum:
                [series] = self._sum_productions((node, self._grammar.root), None, (0,)).values()
                return {(count,): p for count, p in series.items()}
            # On the root's own productions, the feature can split an interval instead of enumerating it.
            if any(
                type(number) is AffineInterval and number.size > _MIN_WIDE_DRAW_SIZE for number in numbers
            ):
                return self._sum_productions((node, self._grammar.root), None, ())
            return self._tabulate_on_demand((node, self._grammar.root))
        except Unobservable, RunError:
            # The error may lie in an observation that the feature would not have made.
            raise PlanConflict(Conflict.NOT_TABULABLE) from None

    def _find_series_indices(self, request: FeatureRequest) -> tuple[int, ...]:
        """The observations that may be additive: calls on a whole slot. Unless `is_sum`, only the first."""
        if request not in self._series_indices:
            candidates = (
                index
                for index, (_, observation) in enumerate(request)
                if observation.test
                and get_routine(observation) not in self._plan.non_additive
                and all(type(step) is PredicateCall for step in observation.path)
            )
            self._series_indices[request] = tuple(
                islice(candidates, None if self._plan.is_sum else int(self._plan.uses_series))
            )
        return self._series_indices[request]

    def _get_table(self, child: _Child, request: FeatureRequest, *, as_series: bool) -> _Table:
        """Unless `as_series` is set, every answer is in the keys."""
        if isinstance(symbol := child[1], ColumnSymbol):
            return symbol.gather(
                self._stores,
                (request, as_series),
                lambda each: self._get_table((None, each), request, as_series=as_series),
            )
        table = self._tables.get((child, request, as_series))
        if table is None:
            series_indices = self._find_series_indices(request)
            if as_series or not series_indices:
                table = self._sum_productions(child, request, series_indices)
            elif len(series_indices) > 1:
                raise PlanConflict(Conflict.NOT_ADDITIVE)
            else:
                [index] = series_indices
                table = {
                    (*key[:index], count, *key[index + 1 :]): p
                    for key, series in self._get_table(child, request, as_series=True).items()
                    for count, p in series.items()
                }
            self._tables[child, request, as_series] = table
        return table

    def _tabulate_on_demand(self, root: _Child) -> _Table:
        """The table of the feature itself. An observation is made only where earlier answers require it.

        So `member k (insert k t)` has a small table for each `k`, not a joint table for all of them.
        """
        slots = range(len(self.call_handler.program.unknowns))
        identity = Template(tuple((ref(slot),) for slot in slots), tuple((0, slot) for slot in slots))
        table: _Table = {}
        pending: list[tuple[FeatureRequest, set[tuple[ObservedValue, ...]]]] = [((), {()})]
        while pending:
            request, earlier = pending.pop()
            transfer = Transfer(identity, None, (), None)
            transfer.child_requests = {0: request} if request else {}
            masses = self._get_table(root, request, as_series=False) if request else {(): root[1].mass}
            next_requests: dict[FeatureRequest, set[tuple[ObservedValue, ...]]] = {}
            for answers, p in masses.items():
                if answers[:-1] in earlier:
                    self._deadline.check("{:,} tables of the feature", len(self._tables))
                    try:
                        answers_key = self.call_handler.evaluate_transfer(
                            transfer, [answers] if request else []
                        ).answers_key
                    except ObservationRequired as required:
                        next_requests.setdefault(self._extend_request(request, required), set()).add(answers)
                    else:
                        table[answers_key] = table[answers_key] + p if answers_key in table else p
            pending += next_requests.items()
        return table

    def _sum_productions(
        self, child: _Child, request: FeatureRequest | None, series_indices: tuple[int, ...]
    ) -> _Table:
        node, symbol = child
        table: _Table = {}
        for production in symbol.productions:
            if node is None:
                transfer = self._get_transfer(production.step.template, request, series_indices, None)
                children: list[_Child] = [(None, each) for each in production.children]
                weight, width = production.weight, production.width
                self._accumulate(transfer, children, weight if width == 1 else weight * width, table)
            else:
                self._accumulate_with_integers(node, production, request, series_indices, table)
        if not series_indices:
            return {key: self._arithmetic.round_number(p) for key, p in table.items()}
        scaled: _Table = {}
        for (key, shift, factor), series in table.items():
            series = series.scale(factor, shift)
            scaled[key] = scaled[key] + series if key in scaled else series
        return scaled

    def _get_transfer(
        self,
        template: Template,
        request: FeatureRequest | None,
        series_indices: tuple[int, ...],
        numbers: Any,
    ) -> Transfer:
        if numbers and any(type(number) is AffineInterval for slot in numbers for number in slot):
            return Transfer(template, request, series_indices, numbers)
        key = template, request, numbers
        transfer = self._transfers.get(key)
        if transfer is None:
            transfer = self._transfers[key] = Transfer(template, request, series_indices, numbers)
        return transfer

    def _accumulate_with_integers(
        self,
        node: CallNode,
        production: Production,
        request: FeatureRequest | None,
        series_indices: tuple[int, ...],
        table: _Table,
    ) -> None:
        """A draw that no callee depends on stays an interval, split only where the feature requires."""
        step = production.step
        row = node.rows[step.row]
        callee_draws = find_dependent_draws(row)
        pending: list[Iterator[Sequence[tuple[int, int]]]] = [
            product(
                *[
                    [(position, 1) for position in intervals]
                    if draw in callee_draws
                    else [(intervals[0], count_positions(intervals))]
                    for draw, intervals in enumerate(step.intervals)
                ]
            )
        ]
        while pending:
            intervals = next(pending[-1], None)
            if intervals is None:
                pending.pop()
                continue
            positions = [start for start, _ in intervals]
            numbers = tuple(
                [
                    tuple([_restrict_to_intervals(number, intervals) for number in slot])
                    for slot in row.numbers
                ]
            )
            children: list[_Child] = [
                (row.get_callee(index, positions), each) for index, each in enumerate(production.children)
            ]
            weight = production.weight
            for _, size in intervals:
                weight *= size
            try:
                self._accumulate(
                    self._get_transfer(step.template, request, series_indices, numbers),
                    children,
                    weight,
                    table,
                )
            except IntervalSplit as split:
                start, size = intervals[split.draw]
                if split.starts is None and size > _MAX_ENTRIES:
                    raise PlanConflict(Conflict.NOT_TABULABLE) from None
                choices: list[Any] = [[interval] for interval in intervals]
                choices[split.draw] = split.get_subintervals(start, size)
                pending.append(product(*choices))

    def _accumulate(self, transfer: Transfer, children: Sequence[_Child], weight: mpq, table: _Table) -> None:
        """Add a production's mass to `table`. A series is unscaled, keyed by answers, shift and factor."""
        as_series = bool(transfer.series_indices)
        while True:
            child_requests = transfer.child_requests
            child_tables = [
                self._get_table(children[child], request, as_series=as_series)
                for child, request in child_requests.items()
            ]
            # A descendant with the same transfer may have extended its requests.
            if transfer.child_requests is not child_requests:
                continue
            try:
                self._find_results(transfer, child_tables)
                break
            except ObservationRequired as required:
                child = required.slot.hole[0]
                transfer.child_requests = {
                    **child_requests,
                    child: self._extend_request(child_requests.get(child, ()), required),
                }
                transfer.results.clear()
        requested = [*child_requests]
        for index, (_, symbol) in enumerate(children) if len(requested) < len(children) else ():
            if index not in child_requests:
                weight *= symbol.mass

        results = transfer.results
        for keys in product(*child_tables):
            answers_key, shift, summed = results[keys]
            p, factors = weight, []
            for index, key in enumerate(keys):
                part = child_tables[index][key]
                if requested[index] in summed:
                    factors.append(part)
                else:
                    p *= part if type(part) is mpq else part.total()
            if self._arithmetic.keeps_columns and not (mean := self._arithmetic.average(p)):
                continue
            if not as_series:
                p = mean if self._arithmetic.keeps_columns else p
            elif self._arithmetic.keeps_columns:
                answers_key, p = (answers_key, shift, _ONE), self._arithmetic.average_product(p, factors)
            else:
                answers_key, p = (answers_key, shift, p), reduce(mul, factors or [self._unit_series()])
            table[answers_key] = table[answers_key] + p if answers_key in table else p
        if len(table) > _MAX_ENTRIES:
            raise PlanConflict(Conflict.NOT_TABULABLE)

    def _find_results(self, transfer: Transfer, child_tables: Sequence[_Table]) -> None:
        self._deadline.check("{:,} tables of the feature", len(self._tables))
        results = transfer.results
        for keys in product(*child_tables):
            if keys not in results:
                self._deadline.check("{:,} tables of the feature", len(self._tables))
                results[keys] = self.call_handler.evaluate_transfer(transfer, keys)
                if len(results) > _MAX_ENTRIES:
                    raise PlanConflict(Conflict.NOT_TABULABLE)

    def _extend_request(self, request: FeatureRequest, required: ObservationRequired) -> FeatureRequest:
        requirement = required.requirement
        if not isinstance(requirement, Observation) or len(request) >= _MAX_OBSERVATIONS:
            raise PlanConflict(Conflict.NOT_TABULABLE)
        fields = sum(type(step) is not PredicateCall for step in requirement.path)
        if _MAX_FIELDS_OF_BUILT_DATA < fields < len(requirement.path):
            raise PlanConflict(Conflict.NOT_TABULABLE)
        return (*request, (required.slot.hole[1], requirement))


def _restrict_to_intervals(
    number: int | AffineInterval, intervals: Sequence[tuple[int, int]]
) -> int | AffineInterval:
    if isinstance(number, int):
        return number
    start, size = intervals[number.draw]
    first = number.first + number.step * start
    return first if size == 1 else AffineInterval(number.draw, size, first, number.step)
