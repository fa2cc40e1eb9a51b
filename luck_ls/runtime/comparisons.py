"""The rules for comparisons that can make a choice. `Store` has those that cannot."""

from collections.abc import Callable, Sequence

from luck_ls.ir.terms import Site
from luck_ls.ir.values import CONS, FALSE, TRUE, Constructor, Value
from luck_ls.runtime.choice_points import ChoicePoint, Code, Environment
from luck_ls.runtime.choices import ChoiceHandler, Weights
from luck_ls.runtime.integers import NEGATED
from luck_ls.runtime.outcomes import Reason
from luck_ls.runtime.sorts import Sort
from luck_ls.runtime.store import Store, is_integer
from luck_ls.runtime.unknowns import Unknown, reveal

type _ConstructorChoice = tuple[ChoicePoint, Weights, Sequence[Code]]


class ComparisonRules:
    """Each rule returns None for ∅. `compile_disequality` is the `Compiler` method of that name."""

    def __init__(
        self, store: Store, choices: ChoiceHandler, compile_disequality: Callable[[Site, int], Code]
    ) -> None:
        self._store = store
        self._choices = choices
        self._compile_disequality = compile_disequality
        self._points: dict[tuple[Site, tuple[Constructor, ...]], ChoicePoint] = {}
        self._constructor_choices: dict[tuple[Site, Sort, Constructor | None], _ConstructorChoice] = {}
        self.constrain = choices.wrap_constrain(self._constrain)

    def compare(self, site: Site, relation: str, left: Value, right: Value) -> Value:
        """Run a comparison freely."""
        return self._store.decide(site, relation, left, right) or self._choices.run_choice(
            self._get_point(site, TRUE.siblings),
            (1, 1),
            (
                lambda _: self.constrain(site, relation, left, right) and TRUE.value,
                lambda _: self.constrain(site, NEGATED[relation], left, right) and FALSE.value,
            ),
            (),
        )

    def _constrain(self, site: Site, relation: str, left: Value, right: Value) -> Value:
        """Make a comparison hold. The result is truthy, or None."""
        if type(left) is not int and (type(left) is not Unknown or left.value is not None):
            left = reveal(left)
        if type(right) is not int and (type(right) is not Unknown or right.value is not None):
            right = reveal(right)
        if type(left) is int or type(right) is int or is_integer(site, left, right):
            reason = self._store.impose(relation, left, right)
        elif relation == "==":
            reason = self._store.unify(site, left, right)
        else:
            return self._make_different(site, left, right)
        return True if reason is None else self._store.fail(site, reason)

    def _make_different(self, site: Site, left: Value, right: Value) -> Value:
        if left is right:
            return self._store.fail(site)
        if type(left) is tuple and type(right) is tuple:
            if left[0] is not right[0]:
                return True
            if len(left) == 1:
                return self._store.fail(site)
            return self._compile_disequality(site, len(left) - 1)(left[1:] + right[1:])
        unbound, other = (left, right) if type(left) is Unknown else (right, left)
        assert unbound.sort is not None
        excluded = other[0] if type(other) is tuple and len(other) == 1 else None
        if unbound.sort.is_string and self._store.is_full_string(unbound):
            if excluded:
                return self._store.fail(site)
            excluded = CONS
        key = site, unbound.sort, excluded
        if key not in self._constructor_choices:
            self._constructor_choices[key] = self._build_constructor_choice(*key)
        point, weights, options = self._constructor_choices[key]
        if not options:
            return self._store.fail(site)
        return self._choices.run_choice(point, weights, options, (unbound, left, right))

    def _build_constructor_choice(
        self, site: Site, sort: Sort, excluded: Constructor | None
    ) -> _ConstructorChoice:
        def build_option(constructor: Constructor) -> Code:
            def run_option(environment: Environment) -> Value:
                unbound, left, right = environment
                if self._store.bind(unbound, constructor) is None:
                    return self._store.fail(site, Reason.DEPTH)
                return self._make_different(site, reveal(left), reveal(right))

            return run_option

        offered = tuple([constructor for constructor in sort.constructors if constructor is not excluded])
        return self._get_point(site, offered), (1,) * len(offered), [*map(build_option, offered)]

    def _get_point(self, site: Site, constructors: tuple[Constructor, ...]) -> ChoicePoint:
        point = self._points.get((site, constructors))
        if point is None:
            labels = [constructor.name for constructor in constructors]
            point = self._points[site, constructors] = ChoicePoint(site, labels)
        return point
