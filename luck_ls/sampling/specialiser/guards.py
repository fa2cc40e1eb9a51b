"""Rewrites guards as weights, which avoids one variant of a `case` for each outcome of all its guards."""

from collections.abc import Sequence
from functools import reduce

from luck_ls.ir import terms as t
from luck_ls.ir.decisions import build_tests, remove_guards
from luck_ls.ir.values import FALSE, Constructor
from luck_ls.runtime.case_weights import CaseWeights

MAX_ENUMERATED_GUARDS = 4


def split_guarded_case(case: t.Case, *, has_pure_weights: bool) -> t.Case | None:
    """A `case` without guards that is equivalent to `case` when wanted `True`, or None.

    It has one branch for each constructor of the scrutinee, which must be a variable. If each written
    pattern names a constructor, removing a branch changes only the weight and the body of that one.
    """
    assert case.guards
    groups: dict[Constructor, list[int]] = {}
    for index, pattern in enumerate(case.guards.patterns[:-1]):
        if not pattern.tests or not isinstance(constructor := pattern.tests[0][1], Constructor):
            return None
        groups.setdefault(constructor, []).append(index)
    if not isinstance(case.scrutinee, t.Var):
        return None
    site, positions = case.site, dict(case.guards.positions)
    options: list[t.Option] = []
    branches: list[t.Branch] = []
    for constructor in next(iter(groups)).siblings:
        indices = groups.get(constructor, [])
        bindings: tuple[tuple[t.Variable, t.Variable], ...] = ()
        if not indices:
            branch = t.Branch(site, t.Number(site, 0), t.Construct(site, FALSE))
        elif len(indices) == 1 and len(case.guards.patterns[indices[0]].tests) == 1:
            branch = _convert_guard(case.branches[indices[0]], case.guards.variables[indices[0]])
            bindings = case.guards.patterns[indices[0]].bindings
        elif has_pure_weights and len(groups) > 1 and len(indices) <= MAX_ENUMERATED_GUARDS:
            inner = _select_branches(case, indices)
            branch = t.Branch(site, _build_total_weight(inner, ()), inner)
        else:
            return None
        fields = tuple([positions[index,] for index in range(constructor.arity)])
        options.append(t.Option(constructor, fields, t.Select(len(branches), bindings)))
        branches.append(branch)
    return t.Case(site, case.scrutinee, case.subject, t.Test(case.subject, tuple(options)), tuple(branches))


def _convert_guard(branch: t.Branch, guard: t.Variable | None) -> t.Branch:
    if guard is None:
        return branch
    site, condition = branch.site, t.Var(branch.site, guard)
    weight = t.If(site, condition, branch.weight or t.Number(site, 1), t.Number(site, 0))
    return t.Branch(site, weight, t.If(site, condition, branch.body, t.Construct(site, FALSE)))


def _select_branches(case: t.Case, indices: Sequence[int]) -> t.Case:
    """`case` with only the branches at `indices`, and the unwritten last one."""
    assert case.guards
    indices = [*indices, -1]
    variables = tuple([case.guards.variables[index] for index in indices])
    patterns = tuple([case.guards.patterns[index] for index in indices])
    guards = t.Guards(variables, patterns, case.guards.positions)
    tests = build_tests(case.site, patterns, guards.positions, variables)
    branches = tuple([case.branches[index] for index in indices])
    return t.Case(case.site, case.scrutinee, case.subject, tests, branches, guards)


def _build_total_weight(case: t.Case, outcomes: tuple[bool, ...]) -> t.Term:
    """A term for the sum of the weights of the reachable branches, given the first guards' `outcomes`."""
    assert case.guards
    site, guards = case.site, [guard for guard in case.guards.variables if guard is not None]
    if len(outcomes) < len(guards):
        arms = [_build_total_weight(case, (*outcomes, outcome)) for outcome in (True, False)]
        return t.If(site, t.Var(site, guards[len(outcomes)]), *arms)
    variant = remove_guards(case, outcomes, wants_true=True)
    weights = [
        variant.branches[i].weight or t.Number(site, 1) for i in CaseWeights().count_leaves(variant.tests)
    ]
    return reduce(lambda total, weight: t.Arithmetic(site, "+", total, weight), weights)
