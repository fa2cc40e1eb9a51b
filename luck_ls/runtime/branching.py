"""The rules for `if`, `||` and `case`, as a lowering to explicit tests that every code generator consumes.

A `Test` has one meaning. If its term is settled, the option with that constructor continues. Otherwise one of
the offered options is chosen by weight, the term is run wanting its constructor, and that option continues.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from luck_ls.ir import terms as t
from luck_ls.ir.traversal import FreeVariables
from luck_ls.ir.values import CONS, FALSE, NIL, TRUE, Constructor
from luck_ls.runtime.case_weights import CaseWeights, Divisors
from luck_ls.runtime.chains import DisjunctionBalancer
from luck_ls.runtime.choice_points import PROBING, ChoicePoint, Mode


@dataclass(eq=False, slots=True)
class Arm:
    """A leaf of a decision. `body` runs in the mode of the whole term."""

    body: t.Term
    bindings: tuple[tuple[t.Variable, t.Variable], ...] = ()
    """As `terms.Select.bindings`."""
    branch_site: t.Site | None = None
    """The site of the `case` branch, if it is one."""
    is_shared: bool = False
    """Whether another leaf has the same `body`."""


class Option(NamedTuple):
    constructor: Constructor
    then: Decision
    fields: tuple[t.Variable, ...] = ()
    is_offered: bool = True
    """If not, only a settled term leads to this option."""
    runs_tested: bool = True
    """Whether choosing this option runs the tested term. The right side of `||` does not run the left."""


@dataclass(eq=False)
class Test:
    site: t.Site
    tested: t.Term
    options: tuple[Option, ...]
    weights: Sequence[t.Term | None]
    """None is 1. The tests of a `case` share them, and only the first that makes a choice evaluates them."""
    create_point: Callable[[], ChoicePoint]
    position: t.Variable = t.NO_POSITION
    """The variable that holds the value of `tested` in the options."""
    can_be_string: bool = False
    """Whether `tested` is a variable that can be a `String`. At its length limit the point is `nil_point`."""

    @cached_property
    def offered(self) -> list[Option]:
        """With fewer than two there is no choice, and the weights are not evaluated."""
        return [option for option in self.options if option.is_offered]

    @cached_property
    def point(self) -> ChoicePoint:
        """The choice among `options`, if several are offered."""
        return self.create_point()

    @cached_property
    def nil_point(self) -> ChoicePoint:
        """`point` without the option `:`."""
        point = self.point
        return ChoicePoint(
            point.site,
            point.labels,
            weight_sites=point.weight_sites,
            shares=[point.shares[0] if point.shares else [(0, 1)], []],
            failing_options=point.failing_options,
        )


@dataclass(eq=False, slots=True)
class Binding:
    """Runs `value` freely, for a `case` whose first test does not run its scrutinee."""

    variable: t.Variable
    value: t.Term
    then: Decision


type Decision = Arm | Test | Binding


def contradicts_mode(term: t.Term, mode: Mode) -> bool:
    """Whether `term` is written as a constructor other than the wanted one."""
    if not isinstance(mode, Constructor):
        return False
    if isinstance(term, t.Construct):
        return term.constructor is not mode
    return isinstance(term, t.ListOf) and mode is not CONS


def is_conjunction(term: t.If) -> bool:
    """Whether `term` is `a && b` with one offered option when wanted `True`, so that it makes no choice."""
    otherwise = term.otherwise
    return (
        isinstance(otherwise, t.Construct)
        and otherwise.constructor is FALSE
        and not contradicts_mode(term.then, TRUE)
    )


def list_conjuncts(term: t.Term) -> list[t.Term]:
    conjuncts = []
    while isinstance(term, t.If) and is_conjunction(term):
        conjuncts.append(term.then)
        term = term.condition
    return [term, *conjuncts[::-1]]


class BranchLowering:
    def __init__(self, program: t.Program, free: FreeVariables) -> None:
        self._has_characters = program.has_characters
        self._free = free
        self._weights = CaseWeights()
        self._balancer = DisjunctionBalancer()
        self._decisions: dict[tuple[t.Term, Mode], Decision] = {}
        self._variables: dict[Decision, frozenset[t.Variable]] = {}

    def lower_term(self, term: t.If | t.Or | t.Case, mode: Mode) -> Decision:
        """A `Case` must have no guards: see `decisions.remove_guards`."""
        decision = self._decisions.get((term, mode))
        if decision is None:
            if isinstance(term, t.If):
                decision = _lower_if(term, mode)
            elif isinstance(term, t.Or):
                decision = _lower_or(self._balancer.get_balanced(term) if mode is PROBING else term, mode)
            else:
                decision = self._lower_case(term, mode)
            self._decisions[term, mode] = decision
        return decision

    def find_variables(self, decision: Decision) -> frozenset[t.Variable]:
        """The free variables of `decision`, excluding those of weights."""
        variables = self._variables.get(decision)
        if variables is None:
            if isinstance(decision, Arm):
                variables = self._free.find_in_term(decision.body).difference(dict(decision.bindings))
                variables = variables.union(position for _, position in decision.bindings)
            elif isinstance(decision, Binding):
                variables = self.find_variables(decision.then) - {decision.variable}
                variables |= self._free.find_in_term(decision.value)
            else:
                variables = self._free.find_in_term(decision.tested)
                for option in decision.options:
                    variables |= self.find_variables(option.then) - {decision.position, *option.fields}
            self._variables[decision] = variables
        return variables

    def _lower_case(self, case: t.Case, mode: Mode) -> Decision:
        assert not case.guards
        written = [branch.weight for branch in case.branches]
        leaf_counts = self._weights.count_leaves(case.tests)

        def lower_tests(tests: t.Test | t.Select, divisors: Divisors) -> Decision:
            if isinstance(tests, t.Select):
                branch = case.branches[tests.branch]
                return Arm(branch.body, tests.bindings, branch.site, leaf_counts[tests.branch] > 1)
            tested = tests.discriminant or (
                case.scrutinee if tests is case.tests else t.Var(case.site, tests.position)
            )
            divisors = self._weights.compute_divisors(divisors, tests)
            options = tuple(
                [
                    Option(each.constructor, lower_tests(each.then, divisors), each.fields)
                    for each in tests.options
                ]
            )
            is_variable = isinstance(tested, t.Var)
            is_list = bool(options) and options[0].constructor is NIL
            create_point = partial(self._create_case_point, case, mode, tests, divisors, is_variable)
            can_be_string = self._has_characters and is_variable and is_list
            return Test(case.site, tested, options, written, create_point, tests.position, can_be_string)

        decision = lower_tests(case.tests, (1,) * len(case.branches))
        if isinstance(case.tests, t.Select) or case.tests.discriminant:
            return Binding(case.subject, case.scrutinee, decision)
        return decision

    def _create_case_point(
        self, case: t.Case, mode: Mode, test: t.Test, divisors: Divisors, tests_variable: bool
    ) -> ChoicePoint:
        shares = self._weights.compute_shares(divisors, test)
        viable = {i for i, branch in enumerate(case.branches) if not contradicts_mode(branch.body, mode)}
        failing_options = {
            index
            for index, option in enumerate(test.options)
            if tests_variable and viable.isdisjoint(self._weights.count_leaves(option.then))
        }
        return ChoicePoint(
            case.site,
            [option.constructor.name for option in test.options],
            weight_sites=[branch.site for branch in case.branches],
            shares=None if shares == [[(branch, 1)] for branch in range(len(case.branches))] else shares,
            failing_options=failing_options,
        )


def _lower_if(term: t.If, mode: Mode) -> Test:
    arms = (TRUE, term.then), (FALSE, term.otherwise)
    options = [Option(each, Arm(arm), is_offered=not contradicts_mode(arm, mode)) for each, arm in arms]
    create_point = partial(ChoicePoint, term.site, (TRUE.name, FALSE.name))
    return Test(term.site, term.condition, tuple(options), (None, None), create_point)


def _lower_or(term: t.Or, mode: Mode) -> Test:
    true = t.Construct(term.site, TRUE)
    if mode is not TRUE:
        return _lower_if(t.If(term.site, term.left, true, term.right), mode)
    options = Option(TRUE, Arm(true)), Option(FALSE, Arm(term.right), runs_tested=False)
    sites = term.left.site, term.right.site
    create_point = partial(ChoicePoint, term.site, ("left", "right"), weight_sites=sites, overlaps=True)
    return Test(term.site, term.left, options, (term.left_weight, term.right_weight), create_point)
