"""Subterm traversal and free-variable analysis."""

from collections.abc import Iterator, Sequence

from luck_ls.ir import terms as t


def get_subterms(term: t.Term) -> Sequence[t.Term]:
    match term:
        case t.Var() | t.Number():
            return ()
        case t.Construct():
            return term.fields
        case t.ListOf():
            return term.items
        case t.Call() | t.Partial():
            return term.arguments
        case t.Apply():
            return term.function, *term.arguments
        case t.Arithmetic() | t.Compare():
            return term.left, term.right
        case t.If():
            return term.condition, term.then, term.otherwise
        case t.Or():
            return [part for part in (term.left, term.left_weight, term.right_weight, term.right) if part]
        case t.Case():
            parts = (part for branch in term.branches for part in (branch.weight, branch.body) if part)
            return term.scrutinee, *parts
        case t.Let():
            return term.value, term.body
        case t.Fresh():
            return term.depth, term.body
        case t.Draw() | t.Fix() | t.Uniform():
            return (term.body,)
        case t.Classify() | t.IsEmpty() | t.InvalidCodePoint():
            return (term.operand,)
        case t.Matches():
            return (term.subject,)
        case t.Observe():
            return term.label, term.body


def walk_terms(term: t.Term) -> Iterator[t.Term]:
    stack = [term]
    while stack:
        term = stack.pop()
        yield term
        stack += get_subterms(term)


def list_terms(program: t.Program) -> list[t.Term]:
    return [term for function in program.functions.values() for term in walk_terms(function.body)]


class FreeVariables:
    """Memoises its results, so querying every subterm of a term takes one traversal."""

    def __init__(self) -> None:
        self._cache: dict[object, frozenset[t.Variable]] = {}

    def find_in_term(self, term: t.Term) -> frozenset[t.Variable]:
        variables = self._cache.get(term)
        if variables is None:
            variables = self._cache[term] = frozenset(self._collect_variables(term))
        return variables

    def _find_in_decision(self, case: t.Case, tests: t.Test | t.Select) -> frozenset[t.Variable]:
        """The free variables of the decision subtree `tests` and the bodies that it selects, excluding
        weights.
        """
        variables = self._cache.get((case, tests))
        if variables is None:
            if isinstance(tests, t.Select):
                variables = self.find_in_term(case.branches[tests.branch].body).difference(
                    dict(tests.bindings)
                )
                variables = variables.union(position for _, position in tests.bindings)
            else:
                discriminant = tests.discriminant
                variables = self.find_in_term(discriminant) if discriminant else frozenset([tests.position])
                for option in tests.options:
                    variables |= self._find_in_decision(case, option.then).difference(option.fields)
            self._cache[case, tests] = variables
        return variables

    def _find_in_weights(self, case: t.Case) -> set[t.Variable]:
        return {
            variable
            for branch in case.branches
            if branch.weight
            for variable in self.find_in_term(branch.weight)
        }

    def _collect_variables(self, term: t.Term) -> set[t.Variable]:
        if isinstance(term, t.Case):
            tested = self._find_in_decision(term, term.tests) - {term.subject}
            return self._find_in_weights(term) | tested | self.find_in_term(term.scrutinee)
        variables: set[t.Variable] = set()
        for part in get_subterms(term):
            variables |= self.find_in_term(part)
        if isinstance(term, t.Var | t.Draw):
            variables.add(term.variable)
        elif isinstance(term, t.Let | t.Fresh):
            variables.discard(term.variable)
        return variables
