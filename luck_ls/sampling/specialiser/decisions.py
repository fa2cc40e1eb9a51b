"""Specialises the `branching.Decision` of an `if`, a `||` or a `case`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol

from luck_ls.ir import terms as t
from luck_ls.ir.decisions import remove_guards
from luck_ls.ir.values import TRUE, Constructor
from luck_ls.runtime.branching import Arm, Binding, Decision, Option, Test
from luck_ls.runtime.choice_points import FREELY, PROBING, Mode
from luck_ls.runtime.compiler import Compiler
from luck_ls.sampling.option_tables import MAX_OPTIONS
from luck_ls.sampling.specialiser.abstract_values import (
    INTEGER,
    INTEGER_BIT,
    AbstractValue,
    Dynamic,
    Integer,
    Structure,
    UnboundData,
    Virtual,
)
from luck_ls.sampling.specialiser.choices import ChoiceWriter, ConstructorOption, Probe, SpecialisedChoice
from luck_ls.sampling.specialiser.guards import MAX_ENUMERATED_GUARDS, split_guarded_case
from luck_ls.sampling.specialiser.joins import write_branches
from luck_ls.sampling.specialiser.operators import format_test, write_integer_draw
from luck_ls.sampling.specialiser.paths import CodePath, Live
from luck_ls.sampling.specialiser.variants import Tail

_MAX_TEST_DEPTH = 17
"""Each test can be a loop, and Python nests at most 21."""

type Scope = dict[t.Variable, AbstractValue]


class TermWriter(Protocol):
    """The members of `TermSpecialiser` through which a decision compiles its subterms."""

    def write_term(
        self, path: CodePath, term: t.Term, scope: Scope, mode: Mode, live: Live, tail: Tail | None = None
    ) -> AbstractValue: ...
    def write_general(self, path: CodePath, term: t.Term, scope: Scope, mode: Mode) -> AbstractValue: ...
    def write_probe(self, path: CodePath, term: t.Term, scope: Scope, constructor: Constructor) -> Probe: ...
    def get_free_values(self, scope: Scope, terms: Iterable[t.Term | None]) -> Live: ...
    def is_pure(self, path: CodePath, term: t.Term, scope: Scope) -> bool: ...


class Request(NamedTuple):
    """The state in which a node of a decision is compiled."""

    scope: Scope
    mode: Mode
    live: Live
    tail: Tail | None
    weights: Sequence[Integer] = ()
    """The values of the weights, if an earlier test on this path has certainly evaluated them."""


class DecisionSpecialiser:
    def __init__(self, compiler: Compiler, terms: TermWriter, choices: ChoiceWriter) -> None:
        self._compiler = compiler
        self._terms = terms
        self._choices = choices

    def write_term(self, path: CodePath, term: t.If | t.Or | t.Case, request: Request) -> AbstractValue:
        if isinstance(term, t.Case) and term.guards:
            return self._write_guarded_case(path, term, request)
        decision = self._compiler.branches.lower_term(term, request.mode)
        if not self._can_specialise(path, decision, request.scope):
            return self._terms.write_general(path, term, request.scope, request.mode)
        if isinstance(decision, Binding):
            scope = request.scope
            later = request.live + self._terms.get_free_values(scope, [term])
            value = self._terms.write_term(
                path, decision.value, scope, PROBING if path.is_probe else FREELY, later
            )
            scope[decision.variable] = path.share(value)
            decision = decision.then
        return self._write_decision(path, decision, request)

    def _can_specialise(self, path: CodePath, decision: Decision, scope: Scope) -> bool:
        """Each test must be able to evaluate the weights again, with the same result and no effect."""
        nodes = [(decision.then if isinstance(decision, Binding) else decision, path.depth)]
        for node, depth in nodes:
            if isinstance(node, Test):
                if len(node.options) > MAX_OPTIONS or depth >= _MAX_TEST_DEPTH:
                    return False
                nodes += [(option.then, depth + 1) for option in node.options]
        tests = [node for node, _ in nodes if isinstance(node, Test)]
        if path.is_probe or not tests:
            return True
        weights = [weight for weight in tests[0].weights if weight]
        if len(tests) == 1:
            return not path.find_virtuals(self._terms.get_free_values(scope, weights))
        return all(self._terms.is_pure(path, weight, scope) for weight in weights)

    def _write_guarded_case(self, path: CodePath, case: t.Case, request: Request) -> AbstractValue:
        assert case.guards
        scope = request.scope
        if self._terms.is_pure(path, case.scrutinee, scope):
            # No test makes a choice, so the guards can be tested with the patterns.
            return self.write_term(path, replace(case, guards=None), request)
        guards = [path.resolve(scope[guard]) for guard in case.guards.variables if guard is not None]
        outcomes: dict[AbstractValue, bool] = {
            each: each.constructor is TRUE for each in guards if isinstance(each, Structure)
        }
        dynamic_guards = [guard for guard in dict.fromkeys(guards) if guard not in outcomes]
        if dynamic_guards and request.mode is TRUE:
            is_pure = all(
                self._terms.is_pure(path, each.weight, scope) for each in case.branches if each.weight
            )
            if split := split_guarded_case(case, has_pure_weights=is_pure):
                return self.write_term(path, split, request)
        if len(dynamic_guards) > MAX_ENUMERATED_GUARDS:
            return self._terms.write_general(path, case, scope, request.mode)

        def write_variant(path: CodePath, outcomes: dict[AbstractValue, bool]) -> AbstractValue:
            guard = next((each for each in dynamic_guards if each not in outcomes), None)
            if guard is None:
                variant = remove_guards(
                    case, [outcomes[each] for each in guards], wants_true=request.mode is TRUE
                )
                return self.write_term(path, variant, request)
            branches = [
                (
                    format_test(path, guard, TRUE),
                    partial(write_variant, outcomes={**outcomes, guard: outcome}),
                )
                for outcome in (True, False)
            ]
            return write_branches(path, branches, request.live)

        return write_variant(path, outcomes)

    def _write_decision(self, path: CodePath, decision: Decision, request: Request) -> AbstractValue:
        if isinstance(decision, Test):
            return self._write_test(path, decision, request)
        assert isinstance(decision, Arm)
        scope, mode, live, tail, _ = request
        for variable, position in decision.bindings:
            scope[variable] = scope[position]
        result = self._terms.write_term(path, decision.body, scope, mode, live, tail)
        if tail:
            tail.write_return(path, result)
        return result

    def _write_test(self, path: CodePath, test: Test, request: Request) -> AbstractValue:
        if not test.options:
            path.fail()
        scope = request.scope
        probe = self._terms.write_probe(path, test.tested, scope, test.options[0].constructor)
        tested = path.resolve(scope[test.tested.variable]) if isinstance(test.tested, t.Var) else None
        choice = None
        if len(test.offered) > 1 and not probe.is_certain:
            if probe.value is None and not request.weights:
                request = request._replace(weights=self._write_weights(path, test, scope))
            write_weights = lambda path: request.weights or self._write_weights(path, test, scope)  # noqa: E731
            limit = (_format_string_limit(path, tested), test.nil_point) if test.can_be_string else None
            choice = SpecialisedChoice(test.point, write_weights, limit)
        if isinstance(tested, Virtual) and all(option.runs_tested for option in test.options):
            # At the depth limit every option fails, so none needs to be tried.
            path.require_depth(tested)
        # The arm of an option that is not offered is ∅.
        options = [self._create_option(test, option, request) for option in test.offered]
        return self._choices.write_test(path, probe, options, choice, request.live)

    def _write_weights(self, path: CodePath, test: Test, scope: Scope) -> list[Integer]:
        return [
            write_integer_draw(path, self._terms.write_term(path, term, scope, FREELY, ())) if term else 1
            for term in test.weights
        ]

    def _create_option(self, test: Test, option: Option, request: Request) -> ConstructorOption:
        scope, constructor = request.scope, option.constructor
        needed = self._compiler.branches.find_variables(option.then)
        later = request.live + tuple(
            [scope[each] for each in sorted(needed - {test.position, *option.fields})]
        )
        if isinstance(option.then, Test):
            later += self._terms.get_free_values(scope, test.weights)

        def write_want(path: CodePath) -> AbstractValue:
            if not option.runs_tested:
                return Structure(constructor)
            return self._terms.write_term(path, test.tested, scope, constructor, later)

        def write_arm(path: CodePath, value: AbstractValue) -> AbstractValue:
            inner = scope.copy()
            source = path.resolve(scope[test.tested.variable]) if isinstance(test.tested, t.Var) else None
            if isinstance(source, Dynamic) and option.runs_tested:
                if isinstance(value, Dynamic):
                    path.record_subterm(value.name, source.name, is_proper=False)
                path.refine(source, value)
            inner[test.position] = value
            for index, field in enumerate(option.fields):
                if field in needed:
                    inner[field] = _write_field(path, value, constructor, index)
            return self._write_decision(path, option.then, request._replace(scope=inner))

        return ConstructorOption(constructor, write_want, write_arm, later)


def _write_field(path: CodePath, value: AbstractValue, constructor: Constructor, index: int) -> AbstractValue:
    if isinstance(value, Structure):
        return value.fields[index]
    assert isinstance(value, Dynamic)
    name = path.assign_pure(f"{value.name}[{index + 1}]")
    path.record_subterm(name, value.name, is_proper=True)
    if path.is_constant(value.name):
        path.constant_names.add(name)
    if path.context.is_integer_field(constructor, index):
        return Dynamic(name, value.unknown_types & INTEGER_BIT, INTEGER)
    return Dynamic(name, value.unknown_types)


def _format_string_limit(path: CodePath, value: AbstractValue | None) -> str | bool:
    """`Store.is_full_string` for the unbound list `value`."""
    assert value is not None
    if not isinstance(value, Virtual):
        return f"is_full_string({path.format(value)})"
    state = path.get_state(value)
    assert value.sort and isinstance(state, UnboundData)
    return value.sort.is_string and path.compare(state.depth, "<=", 1)
