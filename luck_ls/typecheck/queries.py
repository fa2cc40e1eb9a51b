"""Type-checks queries, features and expressions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from luck_ls.syntax import ast
from luck_ls.syntax.fragments import Fragment
from luck_ls.typecheck.classes import report_unsolved
from luck_ls.typecheck.environment import TypeEnvironment
from luck_ls.typecheck.functions import CheckedFunction, FunctionTable
from luck_ls.typecheck.inference import Inferrer
from luck_ls.typecheck.prelude import Prelude
from luck_ls.typecheck.reporter import DiagnosticReporter, make_function_unknown_error
from luck_ls.typecheck.type_printer import show_type
from luck_ls.typecheck.typed import LocalBinding, TypedBody
from luck_ls.typecheck.types import (
    BOOL,
    INVALID,
    MismatchError,
    Type,
    TypeTooLargeError,
    split_function,
    unify,
)
from luck_ls.util.text import quote_code


class CheckedUnknown(NamedTuple):
    local: LocalBinding
    depth: int | None = None


@dataclass(eq=False)
class CheckedExpression:
    """A checked expression. Its diagnostics are in `typed.reporter`."""

    typed: TypedBody
    expression: ast.Expression
    """For a query, this includes the implicit unknowns for omitted arguments."""
    type: Type = INVALID
    unknowns: list[CheckedUnknown] = field(default_factory=list)


class ExpressionChecker:
    def __init__(
        self,
        environment: TypeEnvironment,
        functions: FunctionTable,
        prelude: Prelude,
        fragment: Fragment,
        expression: ast.Expression,
    ) -> None:
        self.functions = functions
        self.prelude = prelude
        self.reporter = DiagnosticReporter(fragment, environment)
        self.result = CheckedExpression(TypedBody(self.reporter), expression)
        self.inferrer = Inferrer(self.result.typed, functions.schemes)

    def check_query(self) -> CheckedExpression:
        self.inferrer.unknowns = {}
        try:
            self._complete_query(self.inferrer.infer(self.result.expression))
            report_unsolved(self.inferrer.required_constraints)
        except TypeTooLargeError:
            self.reporter.report_type_too_large(self.result.expression)
        return self.result

    def check_value(self, variables: Mapping[str, Type]) -> CheckedExpression:
        """Checks an expression over `variables`. Its type must not contain a function."""
        question, inferrer = self.result, self.inferrer
        expression = question.expression
        for name, type_ in variables.items():
            local = inferrer.scope.declare_local(
                ast.Name(expression.start, expression.end, name), "unknown", type_, expression
            )
            question.unknowns.append(CheckedUnknown(local))
        inferrer.scope.enter([unknown.local for unknown in question.unknowns])
        try:
            question.type = inferrer.infer(expression)
            report_unsolved(inferrer.required_constraints)
            if not self.reporter.errors and "->" in self.reporter.environment.find_reachable_types(
                question.type
            ):
                message = (
                    f"This has type {quote_code(show_type(question.type))}, and a function cannot be shown."
                )
                self.reporter.report_error(
                    "function-result", expression, message, "Give the function all of its arguments."
                )
        except TypeTooLargeError:
            self.reporter.report_type_too_large(expression)
        return question

    def _complete_query(self, type_: Type) -> None:
        """Adds an unknown for each omitted argument, and checks that the result type is `Bool`."""
        question, inferrer, reporter = self.result, self.inferrer, self.reporter
        assert inferrer.unknowns is not None
        expression = question.expression
        callee, arguments = ast.flatten_application(expression)
        parameters = self._get_parameters(callee)
        omitted, result = split_function(type_)
        try:
            unify(result, BOOL)
        except MismatchError:
            if not reporter.errors:
                message = (
                    f"A query must be a predicate, but this gives "
                    f"{quote_code(show_type(result))}, not `Bool`."
                )
                hint = "Call a function that returns `Bool`, or compare the result, as in `f ?x == 3`."
                reporter.report_error("not-a-predicate", expression, message, hint)
        for parameter_type in omitted:
            index = len(arguments)
            name = parameters[index].name.text if index < len(parameters) else "_"
            name = f"arg{index + 1}" if name == "_" else name
            while name in inferrer.unknowns:
                name += "'"
            inferrer.declare_unknown(ast.Name(expression.start, expression.end, name), parameter_type)
            arguments.append(ast.Unknown(expression.start, expression.end, name))
            inferrer.infer(arguments[-1])
        if omitted:
            question.expression = ast.Apply(expression.start, expression.end, callee, arguments)
        depths = {
            unknown.text: parameter.depth
            for argument, parameter in zip(arguments, parameters, strict=False)
            if isinstance(unknown := ast.strip_parentheses(argument), ast.Unknown)
            and parameter.depth is not None
        }
        question.type = BOOL
        for name, local in inferrer.unknowns.items():
            question.unknowns.append(CheckedUnknown(local, depths.get(name)))
            if not reporter.errors and "->" in reporter.environment.find_reachable_types(local.scheme.type):
                reporter.diagnostics.append(
                    make_function_unknown_error(reporter.fragment.get_span(local.name), local.scheme.type)
                )

    def _get_parameters(self, callee: ast.Expression) -> list[ast.Parameter]:
        if isinstance(callee, ast.Lambda):
            return callee.parameters
        if not isinstance(callee, ast.Name):
            return []
        defined = self.functions.globals.get(callee.text)
        if defined is None and callee.text in self.prelude:
            defined = self.prelude.get_function(callee.text)
        return defined.node.parameters if isinstance(defined, CheckedFunction) else []
