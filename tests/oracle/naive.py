"""A reference interpreter of docs/semantics.md that shares no evaluation code with the engine.

It favours simplicity over speed: each trace is a new run, and "settled" is decided by a trial evaluation.
"""

import operator
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product
from math import prod
from typing import NamedTuple

from luck_ls.ir import terms
from luck_ls.ir.decisions import build_tests
from luck_ls.ir.values import CONS, FALSE, NIL, TRUE, construct_value, make_list_value, make_valuation
from luck_ls.runtime.outcomes import Failure, Reason
from tests.oracle.store import MAX_STRING_LENGTH, NEGATION, Closure, Contradiction, Domain, Store, Unknown

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv}
UNIFORM_SOLUTIONS = {}
MAX_CANDIDATE_STRINGS = 20_000
MAX_UNIFORM_RUNS = 300


class OracleLimitError(Exception):
    pass


class RunFailure(Exception):
    def __init__(self, site, reason):
        self.failure = Failure(site, reason)


class Unsettled(Exception):
    pass


class Step(NamedTuple):
    m: int
    n: int
    q: Fraction
    open: tuple
    """The trace indices of the choices that are open when this one is made."""


class Trace(NamedTuple):
    steps: tuple
    open: tuple
    """The indices of the choices that are open at the end of the trace."""
    values: tuple | None
    """The values of the query's unknowns; None for ∅."""
    failure: Failure | None
    branches: tuple
    """The site of each `case` branch taken."""
    text: str | None

    @property
    def p(self):
        return prod((step.q for step in self.steps), start=Fraction(1))


def enumerate_traces(program, settings, limit=100_000):
    """Return every trace in depth-first order."""

    def run_query(option_prefix):
        trace = Run(program, settings, Store(program.datatypes), option_prefix).run_query()
        return trace.steps, trace

    return list(iterate_runs(run_query, limit))


def iterate_runs(run, limit):
    """Yield the result of every run. `run` maps an option prefix to its steps and its result."""
    option_prefix = []
    for _ in range(limit):
        steps, result = run(option_prefix)
        yield result
        steps = list(steps)
        while steps and steps[-1].m == steps[-1].n - 1:
            steps.pop()
        if not steps:
            return
        option_prefix = [step.m for step in steps]
        option_prefix[-1] += 1
    raise OracleLimitError


def apply_feature(program, settings, values):
    """The value of an expression that makes no choice."""
    run = Run(program, settings, Store(program.datatypes), option_prefix=None)
    return run.run(program.entry.body, dict(enumerate(values)), None)


@dataclass
class Run:
    program: terms.Program
    settings: tuple
    store: Store
    option_prefix: list | None
    """The option indices to take, followed by 0s. None in a trial, which may not choose or update."""
    steps: list = field(default_factory=list)
    open: list = field(default_factory=list)
    branches: list = field(default_factory=list)

    def run_query(self):
        declared = self.program.unknowns
        unknowns = []
        for each in declared:
            default_depth = MAX_STRING_LENGTH if each.type == terms.STRING else self.settings.depth
            unknowns.append(
                self.store.create_unknown(each.type, default_depth if each.depth is None else each.depth)
            )
        values = failure = None
        try:
            self.run(self.program.entry.body, dict(enumerate(unknowns)), TRUE)
            values = tuple(
                self.draw(*pair) for pair in zip(unknowns, (d.site for d in declared), strict=True)
            )
            while unknown := self.store.get_oldest_pending():
                self.draw(unknown, self.program.entry.body.site)
        except RunFailure as failed:
            values, failure = None, failed.failure
        text = None if failure else self.program.valuation_text.show(make_valuation(values))
        return Trace(tuple(self.steps), tuple(self.open), values, failure, tuple(self.branches), text)

    # Choices and store updates

    def choose(self, site, options, reason=Reason.NO_WEIGHT):
        """Return an option from the (option, weight) pairs `options`."""
        options = [(option, weight) for option, weight in options if weight > 0]
        if not options:
            raise RunFailure(site, reason)
        if len(options) == 1:
            return options[0][0]
        if self.option_prefix is None:
            raise Unsettled
        m = self.option_prefix[len(self.steps)] if len(self.steps) < len(self.option_prefix) else 0
        q = Fraction(options[m][1]) / sum(weight for _, weight in options)
        self.steps.append(Step(m, len(options), q, tuple(self.open)))
        return options[m][0]

    def choose_open(self, site, options, reason=Reason.NO_WEIGHT):
        """Like `choose`, but the choice stays open until the enclosing `closing_choices` exits."""
        index = len(self.steps)
        option = self.choose(site, options, reason)
        self.open += range(index, len(self.steps))
        return option

    @contextmanager
    def closing_choices(self):
        outer = list(self.open)
        yield
        # A ∅ skips this line, so its trace ends with the choices that were open at the failure.
        self.open = outer

    def update_store(self, site, action, *arguments):
        updated = self.store.copy()
        try:
            result = action(updated, *arguments)
        except Contradiction as contradiction:
            raise RunFailure(site, contradiction.reason) from None
        if self.option_prefix is None and updated != self.store:
            raise Unsettled
        self.store = updated
        return result

    def try_update(self, action, *arguments):
        """Return a copy of the store after `action`, or None for ∅."""
        updated = self.store.copy()
        try:
            action(updated, *arguments)
        except Contradiction:
            return None
        return updated

    def trial_run(self):
        return Run(self.program, self.settings, self.store, option_prefix=None)

    def evaluate_if_settled(self, term, scope):
        """The term's value if it is settled, or else None."""
        speculative = self.trial_run()
        try:
            value = self.store.resolve(speculative.run(term, scope, None))
        except Unsettled, RunFailure:
            return None
        if isinstance(value, Unknown):
            return None
        self.branches += speculative.branches
        return value

    def draw(self, value, site):
        value = self.store.resolve(value)
        if isinstance(value, tuple):
            return construct_value(value[0], [self.draw(inner, site) for inner in value[1:]])
        if not isinstance(value, Unknown):
            return value
        get_state = self.store.get_state(value)
        if not isinstance(get_state, Domain):
            completable = [
                (constructor, int(self.store.can_complete(get_state.type, constructor, get_state.depth)))
                for constructor in self.store.constructors(get_state.type)
            ]
            self.update_store(site, Store.bind, value, self.choose(site, completable, Reason.DEPTH))
        elif get_state.is_finite:
            integer = self.choose(site, [(option, 1) for option in get_state.values()])
            self.update_store(site, Store.constrain, value, "==", integer)
        else:
            self.update_store(site, Store.apply_int_range, value, self.settings.int_range)
        return self.draw(value, site)

    # Evaluation

    def run(self, term, scope, want):
        """`scope` maps variables to values. `want` is a constructor, or None to run freely."""
        site = term.site
        match term:
            case terms.Var():
                return self.apply_want(site, scope[term.variable], want)
            case terms.Number():
                return term.value
            case terms.Construct() | terms.ListOf() if conflicts_with_want(term, want):
                raise RunFailure(site, Reason.FALSE)
            case terms.Construct():
                return construct_value(term.constructor, self.run_all(term.fields, scope))
            case terms.ListOf():
                return make_list_value(self.run_all(term.items, scope))
            case terms.Call():
                return self.call(term.function, self.run_all(term.arguments, scope), want)
            case terms.Partial():
                return Closure(term.function, tuple(self.run_all(term.arguments, scope)))
            case terms.Apply():
                function, *arguments = self.run_all([term.function, *term.arguments], scope)
                return self.apply(function, arguments, want)
            case terms.Arithmetic():
                left, right = self.run_all([term.left, term.right], scope)
                return ARITHMETIC[term.operator](self.draw(left, site), self.draw(right, site))
            case terms.Compare():
                left, right = self.run_all([term.left, term.right], scope)
                with self.closing_choices():
                    return self.compare(site, left, term.operator, right, want)
            case terms.If() | terms.Or() | terms.Case():
                rule = {terms.If: self.run_if, terms.Or: self.run_or, terms.Case: self.run_case}[type(term)]
                with self.closing_choices():
                    return rule(term, scope, want)
            case terms.Let():
                return self.run(term.body, scope | {term.variable: self.run(term.value, scope, None)}, want)
            case terms.Fresh():
                unknown = self.update_store(
                    site, Store.create_unknown, term.type, self.evaluate_number(term.depth, scope)
                )
                return self.run(term.body, scope | {term.variable: unknown}, want)
            case terms.Draw():
                result = self.run(term.body, scope, want)
                self.draw(scope[term.variable], site)
                return result
            case terms.Fix():
                return self.run_fix(term, scope, want)
            case terms.Observe():
                return self.run(term.body, scope, want)
            case terms.Classify():
                return self.run_classify(term, self.store.resolve(scope[term.operand.variable]), want)
            case terms.IsEmpty() if want is None and self.option_prefix is not None:
                true, false = terms.Construct(site, TRUE), terms.Construct(site, FALSE)
                return self.run(terms.If(site, term, true, false), scope, None)
            case terms.IsEmpty():
                return self.run_is_empty(site, self.store.resolve(self.run(term.operand, scope, None)), want)
            case terms.Uniform():
                return self.run_uniform(term, scope, want)
            case terms.Matches():
                with self.closing_choices():
                    return self.run_matches(term, self.run(term.subject, scope, None), want)
        raise TypeError(term)

    def run_classify(self, term, value, want):
        if want is None:
            if isinstance(value, Unknown):
                raise Unsettled
            return term.constructors[[*term.literals, value].index(value)].value
        if want is term.constructors[-1]:
            for literal in term.literals:
                self.update_store(term.site, Store.constrain, value, "/=", literal)
        else:
            self.update_store(term.site, Store.constrain, value, "==", term.literals[want.index])
        return want.value

    def run_is_empty(self, site, value, want):
        if isinstance(value, Unknown):
            if want is None:
                raise Unsettled
            self.update_store(site, Store.bind, value, NIL if want is TRUE else CONS, True)
        return self.apply_want(site, (TRUE if self.store.resolve(value)[0] is NIL else FALSE).value, want)

    def run_uniform(self, term, scope, want):
        unknowns = self.list_unknowns(self.run_all(term.body.arguments, scope))
        if want is not TRUE or not unknowns:
            return self.run(term.body, scope, want)

        def find_solution(option_prefix):
            run = Run(self.program, self.settings, self.store, option_prefix)
            try:
                run.run(term.body, scope, TRUE)
                solution = tuple(run.draw(unknown, term.site) for unknown in unknowns)
                while pending := run.store.get_oldest_pending(len(self.store.states)):
                    run.draw(pending, term.site)
            except RunFailure:
                solution = None
            return run.steps, solution

        # Each trace is a new run, which would otherwise list the same solutions again.
        arguments = tuple(self.run_all(term.body.arguments, scope))
        key = term, arguments, self.settings, tuple(self.store.states), self.store.pending
        if key not in UNIFORM_SOLUTIONS:
            solutions = set(iterate_runs(find_solution, MAX_UNIFORM_RUNS)) - {None}
            UNIFORM_SOLUTIONS[key] = sorted(solutions, key=lambda solution: [*map(get_sort_key, solution)])
        ordered = UNIFORM_SOLUTIONS[key]
        solution = self.choose(term.site, [(each, 1) for each in ordered], Reason.FALSE)
        for unknown, value in zip(unknowns, solution, strict=True):
            self.update_store(term.site, Store.assign, unknown, value)
        return TRUE.value

    def run_matches(self, term, subject, want):
        def is_match(codes):
            return re.fullmatch(term.regex, "".join(map(chr, codes)), re.ASCII | re.DOTALL)

        if want is not TRUE or not self.list_unknowns([subject]):
            codes, _ = self.split_list(self.draw(subject, term.site))
            return self.apply_want(term.site, (TRUE if is_match(codes) else FALSE).value, want)
        prefix, tail = self.split_list(subject)
        max_length = len(prefix) + (self.store.get_state(tail).depth if isinstance(tail, Unknown) else 0)
        has_wide_class = not set(term.regex).isdisjoint(".^-\\")
        alphabet = sorted({*map(ord, term.regex), *(range(32, 127) if has_wide_class else ())})
        if len(alphabet) ** max_length > MAX_CANDIDATE_STRINGS:
            raise OracleLimitError
        by_length = []
        for length in range(max_length + 1):
            strings = map(make_list_value, filter(is_match, product(alphabet, repeat=length)))
            solutions = [(each, 1) for each in strings if self.try_update(Store.unify, subject, each)]
            by_length.append((solutions, int(bool(solutions))))
        solution = self.choose(term.site, self.choose_open(term.site, by_length, Reason.FALSE))
        self.update_store(term.site, Store.unify, subject, solution)
        return TRUE.value

    def split_list(self, value):
        """The items of the bound spine, and its end."""
        items = []
        while isinstance(value := self.store.resolve(value), tuple) and value[0] is CONS:
            _, item, value = value
            items.append(item)
        return items, value

    def list_unknowns(self, values):
        """The unbound unknowns in `values`, in order of appearance."""
        unknowns = []
        for value in map(self.store.resolve, values):
            if isinstance(value, Unknown):
                unknowns.append(value)
            elif not isinstance(value, int):
                unknowns += self.list_unknowns(value.arguments if isinstance(value, Closure) else value[1:])
        return list(dict.fromkeys(unknowns))

    def run_all(self, operands, scope):
        return [self.run(operand, scope, None) for operand in operands]

    def evaluate_number(self, term, scope):
        """Evaluate and draw a weight or a depth. An omitted one is 1."""
        return 1 if term is None else self.draw(self.run(term, scope, None), term.site)

    def apply_want(self, site, value, want):
        value = self.store.resolve(value)
        if want is not None and isinstance(value, Unknown):
            self.update_store(site, Store.bind, value, want)
        elif want is not None and value[0] is not want:
            raise RunFailure(site, Reason.FALSE)
        return self.store.resolve(value)

    def call(self, name, arguments, want):
        return self.run(self.program.functions[name].body, dict(enumerate(arguments)), want)

    def apply(self, closure, arguments, want):
        arguments = [*closure.arguments, *arguments]
        arity = self.program.functions[closure.function].arity
        if len(arguments) < arity:
            return Closure(closure.function, tuple(arguments))
        if len(arguments) == arity:
            return self.call(closure.function, arguments, want)
        return self.apply(self.call(closure.function, arguments[:arity], None), arguments[arity:], want)

    def run_if(self, term, scope, want):
        arms = {TRUE: term.then, FALSE: term.otherwise}
        condition = self.evaluate_if_settled(term.condition, scope)
        if condition is None:
            weighted_options = [
                (answer, int(not conflicts_with_want(arm, want))) for answer, arm in arms.items()
            ]
            condition = self.run(
                term.condition, scope, self.choose_open(term.site, weighted_options, Reason.FALSE)
            )
        if want is TRUE and condition[0] is FALSE and is_conjunction(term):
            raise RunFailure(self.find_false_conjunct(term.condition, scope).site, Reason.FALSE)
        return self.run(arms[condition[0]], scope, want)

    def find_false_conjunct(self, term, scope):
        """Return the conjunct to blame for a failed `&&`, whose lowered `False` has no source location."""
        if not is_conjunction(term):
            return term
        holds = self.trial_run().run(term.condition, scope, None)
        if self.store.resolve(holds)[0] is TRUE:
            return term.then
        return self.find_false_conjunct(term.condition, scope)

    def run_or(self, term, scope, want):
        if want is not TRUE:
            true = terms.Construct(term.site, TRUE)
            return self.run_if(terms.If(term.site, term.left, true, term.right), scope, want)
        if left := self.evaluate_if_settled(term.left, scope):
            return left if left[0] is TRUE else self.run(term.right, scope, TRUE)
        sides = [
            (term.left, self.evaluate_number(term.left_weight, scope)),
            (term.right, self.evaluate_number(term.right_weight, scope)),
        ]
        return self.run(self.choose_open(term.site, sides), scope, TRUE)

    def run_case(self, term, scope, want):
        if term.guards:
            return self.run_case(select_branches(term, scope, want), scope, want)
        positions = {}
        test, weights = term.tests, None
        shares = [Fraction(1)] * len(term.branches)
        if isinstance(test, terms.Select) or test.discriminant:
            positions[term.subject] = self.run(term.scrutinee, scope, None)
        while isinstance(test, terms.Test):
            tested = term.scrutinee if test is term.tests else terms.Var(term.site, test.position)
            tested = test.discriminant or tested
            reach = {option: find_reachable_branches(option.then) for option in test.options}
            for branch in find_reachable_branches(test):
                shares[branch] /= sum(branch in branches for branches in reach.values())
            value = self.evaluate_if_settled(tested, scope | positions)
            if value is None:
                chosen = test.options[0]
                if len(test.options) > 1:
                    weights = weights or [
                        self.evaluate_number(branch.weight, scope) for branch in term.branches
                    ]
                    weighted_options = [
                        (option, sum(weights[branch] * shares[branch] for branch in branches))
                        for option, branches in reach.items()
                        if not isinstance(tested, terms.Var)
                        or self.store.is_offered((scope | positions)[tested.variable], option.constructor)
                    ]
                    chosen = self.choose_open(term.site, weighted_options)
                value = self.run(tested, scope | positions, chosen.constructor)
            option = test.options[value[0].index]
            positions |= {test.position: value} | dict(zip(option.fields, value[1:], strict=True))
            test = option.then
        branch = term.branches[test.branch]
        self.branches.append(branch.site)
        return self.run(branch.body, scope | {name: positions[index] for name, index in test.bindings}, want)

    def run_fix(self, term, scope, want):
        runs = 0
        while True:
            before = self.store
            result = self.run(term.body, scope, want)
            runs += 1
            if runs == term.times or (term.times is None and self.store == before):
                return result

    def compare(self, site, left, relation, right, want):
        integers = self.store.is_integer(left)
        if want is None:
            answer = (self.settle_integers if integers else self.settle_data)(left, relation, right)
            if answer is not None:
                return (TRUE if answer else FALSE).value
            want = self.choose_open(site, [(TRUE, 1), (FALSE, 1)])
        if want is FALSE:
            relation = NEGATION[relation]
        if integers:
            self.update_store(site, Store.constrain, left, relation, right)
        elif relation == "==":
            self.update_store(site, Store.unify, left, right)
        else:
            self.make_different(site, left, right)
        return want.value

    def settle_integers(self, left, relation, right):
        may_hold = self.try_update(Store.constrain, left, relation, right) is not None
        may_fail = self.try_update(Store.constrain, left, NEGATION[relation], right) is not None
        return may_hold if may_hold != may_fail else None

    def settle_data(self, left, relation, right):
        unified = self.try_update(Store.unify, left, right)
        if unified is None:
            return relation == "/="
        return relation == "==" if unified == self.store else None

    def make_different(self, site, left, right):
        left, right = self.store.resolve(left), self.store.resolve(right)
        if left is right or (isinstance(left, Unknown) and left == right):
            raise RunFailure(site, Reason.FALSE)
        for side, other in ((left, right), (right, left)):
            side, other = self.store.resolve(side), self.store.resolve(other)
            if isinstance(side, Unknown):
                options = self.store.constructors(self.store.get_state(side).type)
                weighted_options = [
                    (option, int(other is not option.value and self.store.is_offered(side, option)))
                    for option in options
                ]
                self.update_store(
                    site, Store.bind, side, self.choose_open(site, weighted_options, Reason.FALSE)
                )
        left, right = self.store.resolve(left), self.store.resolve(right)
        if left[0] is right[0]:
            self.run(build_field_equality(site, left[0].arity), dict(enumerate(left[1:] + right[1:])), FALSE)


def select_branches(case, scope, want):
    """The `case` of the branches whose guards hold."""
    variables, patterns, positions = case.guards
    kept = [index for index, guard in enumerate(variables) if guard is None or scope[guard][0] is TRUE]
    branches = [case.branches[index] for index in kept]
    last = branches.pop()
    branches.append(terms.Branch(last.site, terms.Number(last.site, int(want is not TRUE)), last.body))
    tests = build_tests(case.site, [patterns[index] for index in kept], positions)
    return terms.Case(case.site, case.scrutinee, case.subject, tests, branches)


def get_sort_key(value):
    return value if isinstance(value, int) else (value[0].index, *map(get_sort_key, value[1:]))


def conflicts_with_want(term, want):
    if want is None or not isinstance(term, terms.Construct | terms.ListOf):
        return False
    return want is not (term.constructor if isinstance(term, terms.Construct) else CONS)


def is_conjunction(term):
    return (
        isinstance(term, terms.If)
        and conflicts_with_want(term.otherwise, TRUE)
        and not conflicts_with_want(term.then, TRUE)
    )


def find_reachable_branches(test):
    if isinstance(test, terms.Select):
        return {test.branch}
    return set().union(*(find_reachable_branches(option.then) for option in test.options))


def build_field_equality(site, arity):
    """`x1 == y1 && … && xn == yn`, grouped to the left. The variables are the xs and then the ys."""
    pairs = [terms.Compare(site, "==", terms.Var(site, i), terms.Var(site, arity + i)) for i in range(arity)]
    conjunction = pairs[0] if pairs else terms.Construct(site, TRUE)
    for pair in pairs[1:]:
        conjunction = terms.If(site, conjunction, pair, terms.Construct(site, FALSE))
    return conjunction
