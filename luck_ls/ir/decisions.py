"""Builds the tests of a `Case` from its patterns."""

from collections.abc import Sequence
from math import inf

from luck_ls.ir import terms as t
from luck_ls.ir.values import FALSE, TRUE, Constructor, intern_constructors
from luck_ls.util.decision_trees import Decision, DecisionTreeBuilder, GuardTest, LiteralLabel, Row


def build_tests(
    site: t.Site,
    patterns: Sequence[t.Pattern | None],
    positions: t.Positions,
    guards: Sequence[t.Variable | None] = (),
) -> t.Test | t.Select:
    """`patterns` must cover every value; None is a removed branch. `guards` may have an entry for each."""
    variables = dict(positions)

    def convert_decision(decision: Decision[Constructor]) -> t.Test | t.Select:
        assert decision is not None
        if isinstance(decision, int):
            pattern = patterns[decision]
            assert pattern is not None
            return t.Select(decision, pattern.bindings)
        if isinstance(decision, GuardTest):
            guard = guards[decision.branch]
            assert guard is not None
            holds = t.Option(TRUE, (), convert_decision(decision.branch))
            fails = t.Option(FALSE, (), convert_decision(decision.otherwise))
            return t.Test(t.NO_POSITION, (holds, fails), t.Var(site, guard))
        path, options = decision
        literals = [label for label, _ in options if isinstance(label, LiteralLabel)]
        constructors: Sequence[Constructor] = (
            intern_constructors("literal", tuple([(label.text, 0) for label in literals]))
            if literals
            else [label for label, _ in options if isinstance(label, Constructor)]
        )
        converted = [
            t.Option(
                constructor,
                tuple([variables[*path, index] for index in range(constructor.arity)]),
                convert_decision(then),
            )
            for constructor, (_, then) in zip(constructors, options, strict=True)
        ]
        if not literals:
            return t.Test(variables[path], tuple(converted))
        values = tuple([label.value for label in literals if label.value is not None])
        discriminant = t.Classify(site, t.Var(site, variables[path]), values, tuple(constructors))
        return t.Test(t.NO_POSITION, tuple(converted), discriminant)

    rows = [
        Row(index, pattern.tests, bool(guards) and guards[index] is not None)
        for index, pattern in enumerate(patterns)
        if pattern is not None
    ]
    return convert_decision(DecisionTreeBuilder[Constructor](inf).build_tree(rows))


def remove_guards(case: t.Case, outcomes: Sequence[bool], *, wants_true: bool) -> t.Case:
    """The unguarded `case` that remains when its guards have `outcomes`, in order.

    A removed branch keeps its index, by which tuning names its weight, but is unreachable and has no weight.
    """
    assert case.guards is not None
    remaining_outcomes = iter(outcomes)
    patterns: list[t.Pattern | None] = list(case.guards.patterns)
    branches = list(case.branches)
    for index, guard in enumerate(case.guards.variables):
        if guard is not None and not next(remaining_outcomes):
            patterns[index] = None
            branches[index] = t.Branch(branches[index].site, None, branches[index].body)
    if wants_true:
        last = branches.pop()
        branches.append(t.Branch(last.site, t.Number(last.site, 0), last.body))
    tests = build_tests(case.site, patterns, case.guards.positions)
    return t.Case(case.site, case.scrutinee, case.subject, tests, tuple(branches))
