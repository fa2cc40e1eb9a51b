"""Draws from a `TermSet` by one weighted choice for each constructor, which the shared graph can table."""

from collections.abc import Sequence
from functools import partial

from luck_ls.counting.term_sets import Alternative, TermSet, count_alternative, iterate_values
from luck_ls.ir.terms import BOOL, Site
from luck_ls.ir.values import TRUE, Constructor, Value, construct_value
from luck_ls.runtime.choice_points import FREELY, ChoicePoint, Code, Environment, Routine
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.holes import NO_HOLES
from luck_ls.runtime.sorts import Sorts
from luck_ls.runtime.unknowns import Unknown, resolve

_PLACEHOLDER_SORT = Sorts({}).of(BOOL)
"""Of the data unknowns that this module creates. They are bound at once, so their sort is never read."""


class Factorizer:
    def __init__(self, evaluator: Evaluator, site: Site) -> None:
        self._evaluator, self._site = evaluator, site
        self._choices: dict[TermSet, tuple[ChoicePoint, list[Code]]] = {}
        self._routines: dict[TermSet, Routine] = {}

    def bind_targets(self, tuples: TermSet, targets: Sequence[Value]) -> Value:
        """Make `targets` equal to the fields of a uniformly random member of `tuples`."""
        return self._run_choice(tuples, tuple(targets), is_root=True)

    def _run_choice(self, values: TermSet, environment: Environment, *, is_root: bool = False) -> Value:
        if values not in self._choices:
            alternatives: list[Alternative] = []
            for head, fields in values.alternatives:
                is_data = isinstance(head, Constructor)
                alternatives += [(head, fields)] if is_data else [((interval,), ()) for interval in head]
            shares = [[(0, count_alternative(each))] for each in alternatives]
            run_option = self._bind_row if is_root else self._bind_alternative
            point = ChoicePoint(self._site, ["solution"] * len(shares), shares=shares)
            self._choices[values] = point, [partial(run_option, each) for each in alternatives]
        point, options = self._choices[values]
        return self._evaluator.choices.run_choice(point, (1,), options, environment)

    def _bind_row(self, alternative: Alternative, targets: Environment) -> Value:
        store = self._evaluator.store
        for target, field in zip(targets, alternative[1], strict=True):
            if store.assign(self._site, target, self._generate(field)) is None:
                return None
        return TRUE.value

    def _bind_alternative(self, alternative: Alternative, environment: Environment) -> Value:
        head, fields = alternative
        if isinstance(head, Constructor):
            value = construct_value(head, [self._generate(field) for field in fields])
        else:
            value = self._draw_interval(*head[0])
        return self._evaluator.store.assign(self._site, environment[0], value) and TRUE.value

    def _draw_interval(self, low: int, high: int) -> Value:
        return (
            low if low == high else self._evaluator.draw(self._site, Unknown(None, (low, high, NO_HOLES, ())))
        )

    def _generate(self, values: TermSet) -> Value:
        if values.count == 1:
            if values.only_value is None:
                values.only_value = next(iterate_values([values]))[0]
            return values.only_value
        head = values.alternatives[0][0]
        is_data = isinstance(head, Constructor)
        if not is_data and len(values.alternatives) == len(head) == 1:
            return self._draw_interval(*head[0])
        if values not in self._routines:
            self._routines[values] = Routine(
                "",
                FREELY,
                lambda arguments: self._run_choice(values, arguments),
                recursive=True,
                uses_fresh=False,
            )
        unknown = self._evaluator.store.create_unknown(_PLACEHOLDER_SORT if is_data else None, 1)
        self._evaluator.calls.call(self._site, self._routines[values], (unknown,))
        return resolve(unknown)
