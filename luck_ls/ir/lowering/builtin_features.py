"""The built-in features, generated as ordinary recursive functions over the unknowns' types.

- `@size`: how many constructors with fields the values hold, tuples aside. So it is the number of nodes
  of a tree, and the length of a list of integers.
- `@depth`: the longest chain of those, one inside the other.
- `@count C`: how often the constructor C occurs.

The `@` is optional if no unknown or function has the same name. With it, a comparison with an integer may
follow, as in `@size >= 3`.
"""

import re
from collections.abc import Mapping
from functools import reduce
from typing import Any

from luck_ls.ir import terms
from luck_ls.ir.lowering.program_builder import ProgramBuilder
from luck_ls.syntax import ast
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.syntax.fragments import Fragment
from luck_ls.syntax.source import Span
from luck_ls.typecheck.environment import NIL, ConstructorInfo
from luck_ls.typecheck.module import CheckedModule
from luck_ls.typecheck.reporter import DiagnosticReporter, make_type_too_large_error
from luck_ls.typecheck.types import BOOL, INT, NamedType, Type, TypeTooLargeError, substitute

_FEATURE = re.compile(
    r"@?(?:(?P<plain>size|depth)|count\s+(?P<constructor>[A-Z][\w'.]*|:|\[\]))"
    r"(?:\s*(?P<relation>[=/<>]=|[<>])\s*(?P<limit>-?[0-9]{1,18}))?"
)


def lower_built_in_feature(
    checked: CheckedModule, variables: Mapping[str, Type], span: Span
) -> terms.Program | None:
    """None if the text is an ordinary expression."""
    text, assembly = span.text, ProgramBuilder(checked)
    match = _FEATURE.fullmatch(text)
    feature_name = (match and match["plain"]) or "count"
    if not text.startswith("@") and (
        not match
        or match["relation"]
        or feature_name in variables
        or feature_name in checked.definitions.globals
    ):
        return None
    if not match:
        hint = "The built-in features are `@size`, `@depth` and `@count C`, for a constructor C."
        assembly.raise_errors(
            [Diagnostic("unknown-feature", span, "There is no such built-in feature.", hint)]
        )
    counted_constructor = None
    if name := match["constructor"]:
        constructors = checked.environment.constructors
        counted_constructor = NIL if name == NIL.name else constructors.get(name)
        if counted_constructor is None:
            reporter = DiagnosticReporter(Fragment(span.source.name, text), checked.environment)
            reporter.report_unknown_name(
                "constructor", ast.Node(*match.span("constructor")), name, constructors
            )
            assembly.raise_errors(reporter.errors)
    comparison = (match["relation"], int(match["limit"])) if match["relation"] else None
    try:
        return _FeatureBuilder(assembly, span, feature_name, counted_constructor).build_program(
            variables, comparison
        )
    except TypeTooLargeError:
        assembly.raise_errors([make_type_too_large_error(span)])


class _FeatureBuilder:
    def __init__(
        self,
        assembly: ProgramBuilder,
        span: Span,
        feature_name: str,
        counted_constructor: ConstructorInfo | None,
    ) -> None:
        self.assembly = assembly
        self.environment = assembly.checked.environment
        self.span = span
        self.feature_name = feature_name
        self.counted_constructor = counted_constructor

    def build_program(
        self, variables: Mapping[str, Type], comparison: tuple[Any, int] | None
    ) -> terms.Program:
        unknowns = [
            terms.QueryUnknown(name, self.assembly.lower_type(type_), None, self._add_site())
            for name, type_ in variables.items()
        ]
        body = self._combine_measures(0, list(enumerate(variables.values())))
        if comparison:
            relation, limit = comparison
            body = terms.Compare(self._add_site(), relation, body, terms.Number(self._add_site(), limit))
        return self.assembly.build_program(body, unknowns, BOOL if comparison else INT)

    def _add_site(self) -> terms.Site:
        return self.assembly.add_site(self.span)

    def _is_counted(self, constructor: ConstructorInfo) -> bool:
        if self.counted_constructor:
            return constructor is self.counted_constructor
        return bool(constructor.fields) and constructor.name[0] != "("

    def _combine_measures(self, own_count: int, parts: list[tuple[terms.Variable, Type]]) -> terms.Term:
        operands: list[terms.Term] = [
            terms.Call(
                self._add_site(), self._get_measure_function(type_), (terms.Var(self._add_site(), variable),)
            )
            for variable, type_ in parts
            if self._can_contain_counted(type_)
        ]
        if self.feature_name == "depth" and operands:
            operands = [reduce(self._build_maximum, operands)]
        if own_count or not operands:
            operands.insert(0, terms.Number(self._add_site(), own_count))
        return reduce(lambda left, right: terms.Arithmetic(self._add_site(), "+", left, right), operands)

    def _can_contain_counted(self, type_: Type) -> bool:
        datatypes = map(self.environment.get_datatype, self.environment.find_reachable_types(type_))
        return any(
            self._is_counted(constructor) for datatype in datatypes for constructor in datatype.constructors
        )

    def _get_measure_function(self, type_: Type) -> str:
        assert isinstance(type_, NamedType)
        return self.assembly.declare_function(
            type_.name, [type_], f"@{self.feature_name}", self.span, 1, lambda: self._build_body(type_)
        )

    def _build_body(self, type_: NamedType) -> terms.Term:
        datatype = self.environment.get_datatype(type_.name)
        arguments = dict(zip(datatype.parameters, type_.arguments, strict=True))
        subject, next_variable = 1, 2
        options, branches = [], []
        for constructor in datatype.constructors:
            arity = len(constructor.fields)
            positions, bound_variables = (
                range(next_variable, next_variable + arity),
                range(next_variable + arity, next_variable + 2 * arity),
            )
            next_variable += 2 * arity
            select = terms.Select(constructor.index, tuple(zip(bound_variables, positions, strict=True)))
            options.append(
                terms.Option(self.assembly.lower_constructor(constructor), tuple(positions), select)
            )
            fields = [substitute(field, arguments) for field in constructor.fields]
            total = self._combine_measures(
                int(self._is_counted(constructor)), list(zip(bound_variables, fields, strict=True))
            )
            branches.append(terms.Branch(self._add_site(), None, total))
        test = terms.Test(subject, tuple(options))
        return terms.Case(self._add_site(), terms.Var(self._add_site(), 0), subject, test, tuple(branches))

    def _build_maximum(self, left: terms.Term, right: terms.Term) -> terms.Term:
        def body() -> terms.Term:
            first, second, then, otherwise = (
                terms.Var(self._add_site(), variable) for variable in (0, 1, 1, 0)
            )
            return terms.If(
                self._add_site(), terms.Compare(self._add_site(), "<", first, second), then, otherwise
            )

        name = self.assembly.declare_function("larger", (), "@larger", self.span, 2, body)
        return terms.Call(self._add_site(), name, (left, right))
