"""Hindley-Milner inference for one declaration.

Expected types are passed down with a `TypeReason`, so that an error is reported at the smallest incorrect
expression. Inference continues after an error, so that every name is still resolved for the editor.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

from luck_ls.syntax import ast
from luck_ls.syntax.operators import COMPARISONS, WORD_OPERATORS
from luck_ls.syntax.syntax_errors import make_word_operator_error
from luck_ls.typecheck.classes import RequiredConstraint, generalise_types, simplify_constraints
from luck_ls.typecheck.decision_tree import check_case_coverage, check_parameter_coverage
from luck_ls.typecheck.dependencies import find_free_names, find_recursive_groups
from luck_ls.typecheck.patterns import PatternChecker
from luck_ls.typecheck.reporter import make_function_unknown_error, make_orphan_signature_warning
from luck_ls.typecheck.special_forms import SPECIAL_FORM_ARITIES, check_regex, report_unsaturated_form
from luck_ls.typecheck.type_errors import CONDITION, UNCONSTRAINED, WEIGHT, TypeReason, format_arity_message
from luck_ls.typecheck.type_expressions import TypeResolver
from luck_ls.typecheck.type_printer import show_type
from luck_ls.typecheck.typed import LocalBinding, NameUse, TypedBody
from luck_ls.typecheck.types import (
    BOOL,
    CHAR,
    INT,
    INVALID,
    ORD,
    ORD_INSTANCES,
    PRELUDE_PREFIX,
    STRING,
    ClassConstraint,
    NamedType,
    Scheme,
    Type,
    TypeVariable,
    make_function_type,
    make_list_type,
    make_tuple_type,
    resolve_links,
    split_function,
    substitute,
    unify,
)
from luck_ls.typecheck.unifier import Unifier
from luck_ls.util.text import format_count, quote_code

_LITERAL_TYPES: dict[type, Type] = {ast.Number: INT, ast.Character: CHAR, ast.String: STRING}
_OPERAND_REASONS = {
    operator: TypeReason(f"`{operator}` needs")
    for operator in (*COMPARISONS, *"+-*/", "++", "&&", "||", "not")
}
_GUARD_REASON = TypeReason("a `case` with a guard must have type")
_DEPTH_REASON = TypeReason("a depth must be")


class Inferrer(Unifier):
    def __init__(self, typed: TypedBody, schemes: Mapping[str, Scheme]) -> None:
        super().__init__(typed)
        self.schemes = schemes
        self.required_constraints: list[RequiredConstraint] = []
        self.type_variables: dict[str, TypeVariable] = {}
        self.free_names: dict[ast.Function, list[str]] = {}
        self.unknowns: dict[str, LocalBinding] | None = None
        """By name, in order of appearance. Only a query may have any."""

    def check(self, node: ast.Expression, expected: Type, reason: TypeReason) -> None:
        _RULES[type(node)](self, node, expected, reason)

    def infer(self, node: ast.Expression) -> Type:
        type_ = TypeVariable(self.level)
        _RULES[type(node)](self, node, type_, UNCONSTRAINED)
        return resolve_links(type_)

    # Functions

    def check_function(
        self, node: ast.Function | ast.Lambda, type_: Type, reason: TypeReason = UNCONSTRAINED
    ) -> None:
        """Checks the parameters and body against the function's type."""
        locals_ = []
        full_type = type_
        fragment = reason.fragment or self.reporter.fragment
        for index, parameter in enumerate(node.parameters):
            type_node = reason.node
            if isinstance(type_node, ast.TypeOperator) and type_node.operator == "->":
                reason = reason._replace(node=type_node.right)
                type_node = type_node.left
            origin = fragment.get_span(type_node) if type_node else None
            signature_parts = self._split_arrow(type_)
            if signature_parts is None and self.record_mismatch():
                self.reporter.report_error(
                    "too-many-parameters",
                    parameter,
                    f"This function has {format_count(len(node.parameters), 'parameter')}, but its type "
                    f"{quote_code(show_type(full_type))} allows {index or 'none'}.",
                    "Remove the parameter, or add its type to the signature.",
                    [(origin, "The type ends here.")] if origin else (),
                )
            parameter_type, type_ = signature_parts or (INVALID, INVALID)
            locals_.append(self.scope.declare_local(parameter.name, "parameter", parameter_type, node.body))
            locals_[-1].origin = origin
            if parameter.pattern:
                locals_ += self._check_parameter_pattern(parameter.pattern, parameter_type, node.body)
        scope_mark = self.scope.enter(locals_)
        self.check(node.body, type_, reason)
        self.scope.leave(scope_mark)

    def _check_parameter_pattern(
        self, node: ast.Pattern, type_: Type, body: ast.Expression
    ) -> list[LocalBinding]:
        checker = PatternChecker(self, node, body, TypeReason("the parameter has type"))
        pattern = checker.check_root(type_)
        if checker.valid:
            check_parameter_coverage(self.reporter, node, pattern)
        return [local for local, _ in pattern.bindings]

    def make_fresh_function_type(self, node: ast.Function | ast.Lambda) -> Type:
        """A function type with a fresh variable for each parameter and for the result."""
        return make_function_type([self.make_variable() for _ in node.parameters], self.make_variable())

    def _split_arrow(self, type_: Type) -> tuple[Type, ...] | None:
        type_ = resolve_links(type_)
        if isinstance(type_, NamedType):
            return type_.arguments if type_.name == "->" else (INVALID, INVALID) if type_ is INVALID else None
        if type_.name:
            return None
        type_.link = NamedType("->", (TypeVariable(type_.level), TypeVariable(type_.level)))
        return type_.link.arguments

    def _check_closure(
        self, node: ast.Function | ast.Lambda, type_: Type, reason: TypeReason = UNCONSTRAINED
    ) -> None:
        self.scope.open_closure(node)
        self.check_function(node, type_, reason)
        self.scope.close_closure()

    def _check_lambda(self, node: ast.Lambda, expected: Type, reason: TypeReason) -> None:
        type_ = self.make_fresh_function_type(node)
        self._check_closure(node, type_)
        self.expect_type(node, type_, expected, reason)

    def _check_application(self, node: ast.Apply, expected: Type, reason: TypeReason) -> None:
        callee = node.function
        argument_reason = TypeReason("{} takes", callee)
        if (
            type(callee) is ast.Name
            and SPECIAL_FORM_ARITIES.get(callee.text) == len(node.arguments)
            and self._is_prelude_name(callee.text)
        ):
            self._check_special_form(node, callee, argument_reason)
            self.expect_type(node, BOOL, expected, reason)
            return
        full_type = type_ = self.infer(callee)
        for argument in node.arguments[:-1]:
            if type(argument) is ast.Name and argument.text in WORD_OPERATORS:
                self._check_word_operator(node, argument, full_type)
        for index, argument in enumerate(node.arguments):
            signature_parts = self._split_arrow(type_)
            if signature_parts is None and self.record_mismatch():
                self._report_too_many_arguments(node, full_type, index)
            parameter, type_ = signature_parts or (INVALID, INVALID)
            self.check(argument, parameter, argument_reason)
        self.expect_type(node, type_, expected, reason)

    def _check_word_operator(self, node: ast.Apply, word: ast.Name, callee_type: Type) -> None:
        """Reports the prelude's `and` or `or` where the callee takes no further argument."""
        parameters, result = split_function(callee_type)
        # A callee of undetermined type takes anything, but `a and b` is not meant as a call of `a`.
        is_open = isinstance(result, TypeVariable) and (bool(parameters) or len(node.arguments) > 2)
        is_argument = is_open or node.arguments.index(word) < len(parameters)
        if not is_argument and self._is_prelude_name(word.text) and self.record_mismatch():
            self.reporter.diagnostics.append(make_word_operator_error(self.reporter.fragment.get_span(word)))

    def _check_special_form(self, node: ast.Apply, name: ast.Name, reason: TypeReason) -> None:
        self._record_prelude_use(name)
        if name.text == "uniform":
            self.scope.open_closure(node)
            self.check(node.arguments[0], BOOL, reason)
            self.scope.close_closure()
        else:
            check_regex(self.reporter, node.arguments[0])
            for argument in node.arguments:
                self.check(argument, STRING, reason)

    def _report_too_many_arguments(self, node: ast.Apply, type_: Type, arity: int) -> None:
        callee, argument_count = node.function, len(node.arguments)
        hint = "Put parentheses around an argument that is itself a call, or add a missing operator."
        if isinstance(callee, ast.Constructor):
            self.reporter.report_error(
                "constructor-arity", node, format_arity_message(callee.text, arity, argument_count), hint
            )
            return
        name = quote_code(self.reporter.fragment.get_span(callee).text)
        message = (
            f"{name} has type {quote_code(show_type(type_))}, so it takes {format_count(arity, 'argument')}"
        )
        self.reporter.report_error(
            "too-many-arguments", node, f"{message}, but is given {argument_count}.", hint
        )

    # Names and literals

    def _check_name(self, node: ast.Name, expected: Type, reason: TypeReason) -> None:
        if local := self.scope.visible.get(node.text):
            self._check_local(node, local, expected, reason)
        elif scheme := self.schemes.get(node.text):
            self.typed.assumed_schemes[node.text] = scheme
            self.expect_type(node, self._record_use(node, node.text, scheme), expected, reason)
        elif self._is_prelude_name(node.text):
            if node.text in SPECIAL_FORM_ARITIES and self.record_mismatch():
                report_unsaturated_form(self.reporter, node)
            self.expect_type(node, self._record_prelude_use(node), expected, reason)
        else:
            candidates = chain(self.scope.visible, self.schemes, self.reporter.environment.prelude)
            self.reporter.report_unknown_name(
                "name", node, node.text, candidates, is_query=self.unknowns is not None
            )
            self.typed.holes[node] = expected
            unify(expected, INVALID)

    def _is_prelude_name(self, name: str) -> bool:
        environment = self.reporter.environment
        return (
            name not in self.scope.visible
            and name not in self.schemes
            and ("name", name) not in environment.declaration_errors
            and name in environment.prelude
        )

    def _record_prelude_use(self, node: ast.Name) -> Type:
        self.typed.prelude_names.add(node.text)
        return self._record_use(
            node, PRELUDE_PREFIX + node.text, self.reporter.environment.prelude[node.text]
        )

    def _check_local(
        self, node: ast.Name | ast.Unknown, local: LocalBinding, expected: Type, reason: TypeReason
    ) -> None:
        self.scope.record_use(local)
        type_ = self._record_use(node, local, local.scheme)
        was_unresolved = type(resolve_links(type_)) is TypeVariable
        self.expect_type(node, type_, expected, reason)
        if was_unresolved and type(resolve_links(type_)) is NamedType:
            local.origin = self.reporter.fragment.get_span(node)

    def _record_use(self, node: ast.Name | ast.Unknown, target: LocalBinding | str, scheme: Scheme) -> Type:
        type_, instantiation = self.instantiate(scheme)
        self.typed.uses[node] = NameUse(target, type_, instantiation)
        for class_name, constrained in scheme.context:
            constraint = ClassConstraint(class_name, substitute(constrained, instantiation or {}))
            self.required_constraints.append(RequiredConstraint(constraint, node, self.reporter))
        return type_

    def _check_unknown(self, node: ast.Unknown, expected: Type, reason: TypeReason) -> None:
        if self.unknowns is None:
            message = f"{quote_code('?' + node.text)} is an unknown, which only a query can have."
            hint = "Give a value. In a function, `fresh` makes an unknown; in a feature, leave off the `?`."
            self.reporter.report_error("misplaced-unknown", node, message, hint)
            return
        if node.text not in self.unknowns:
            self.declare_unknown(ast.Name(node.start, node.end, node.text), TypeVariable(0))
        self._check_local(node, self.unknowns[node.text], expected, reason)

    def declare_unknown(self, name: ast.Name, type_: Type) -> LocalBinding:
        assert self.unknowns is not None
        local = LocalBinding(name, "unknown", Scheme((), (), type_), name, 0, used=True)
        self.unknowns[name.text] = self.typed.locals[name] = local
        return local

    def _check_constructor(self, node: ast.Constructor, expected: Type, reason: TypeReason) -> None:
        self.expect_type(node, self.resolve_constructor(node)[1], expected, reason)

    def _check_literal(self, node: ast.Expression, expected: Type, reason: TypeReason) -> None:
        self.expect_type(node, _LITERAL_TYPES[type(node)], expected, reason)

    def _check_group(self, node: ast.Group, expected: Type, reason: TypeReason) -> None:
        if node.type is None:
            self.check(node.inner, expected, reason)
            return
        type_ = self._resolve_annotation(node.type)
        self.check(node.inner, type_, TypeReason("the annotation says", node.type))
        self.expect_type(node, type_, expected, reason)

    def _resolve_annotation(self, type_node: ast.Type) -> Type:
        """Resolves an annotation. A type variable that no enclosing signature binds is inferred."""
        return TypeResolver(self.reporter, self.type_variables, lambda _: self.make_variable()).resolve_type(
            type_node
        )

    def _check_tuple(self, node: ast.Tuple, expected: Type, reason: TypeReason) -> None:
        self.expect_type(node, make_tuple_type([self.infer(item) for item in node.items]), expected, reason)

    def _check_list(self, node: ast.List, expected: Type, reason: TypeReason) -> None:
        item_type, item_reason = self._get_item_type(expected, reason)
        self._check_same_type(node.items, item_type, item_reason, "the first item has type")
        self.expect_type(node, make_list_type(item_type), expected, reason)

    def _get_item_type(self, expected: Type, reason: TypeReason) -> tuple[Type, TypeReason]:
        """The expected item type and its reason, so that an error is reported at the incorrect item."""
        resolved = resolve_links(expected)
        if isinstance(resolved, NamedType) and resolved.name == "[]":
            return resolved.arguments[0], TypeReason("the list's items must be", reason.node, reason.fragment)
        return self.make_variable(), UNCONSTRAINED

    def _check_same_type(
        self, nodes: Sequence[ast.Expression], expected: Type, reason: TypeReason, description: str
    ) -> None:
        for node in nodes:
            reason = self._check_sibling(node, expected, reason, description)

    def _check_sibling(
        self, node: ast.Expression, expected: Type, reason: TypeReason, description: str
    ) -> TypeReason:
        """Checks `node` and returns the reason for its siblings: `node` itself if it determined the type."""
        resolved = resolve_links(expected)
        self.check(node, expected, reason)
        return (
            TypeReason(description, node) if type(resolved) is TypeVariable and not resolved.name else reason
        )

    # Operators

    def _check_unary(self, node: ast.Unary, expected: Type, reason: TypeReason) -> None:
        type_ = BOOL if node.operator == "not" else INT
        self.check(node.operand, type_, _OPERAND_REASONS[node.operator])
        self.expect_type(node, type_, expected, reason)

    def _check_binary(self, node: ast.Binary, expected: Type, reason: TypeReason) -> None:
        operator = node.operator
        result: Type
        if operator == ":":
            item_type, item_reason = self._get_item_type(expected, reason)
            self.check(node.left, item_type, item_reason)
            result = make_list_type(item_type)
            self.check(node.right, result, TypeReason("what follows this item must be", node.left))
        elif operator in ("==", "/="):
            self.check(node.right, self.infer(node.left), TypeReason("the other side has type", node.left))
            result = BOOL
        elif operator in COMPARISONS:
            self._check_ordered_operands(node)
            result = BOOL
        elif operator == "++":
            result = make_list_type(self._get_item_type(expected, reason)[0])
            self.check(node.left, result, _OPERAND_REASONS[operator])
            self.check(node.right, result, TypeReason("the other side has type", node.left))
        else:
            result = operand = BOOL if operator == "&&" else INT
            self.check(node.left, operand, _OPERAND_REASONS[operator])
            self.check(node.right, operand, _OPERAND_REASONS[operator])
        self.expect_type(node, result, expected, reason)

    def _check_ordered_operands(self, node: ast.Binary) -> None:
        """Checks the operands of `<`, `<=`, `>` or `>=`, which are both `Int` or both `Char`."""
        reason = _OPERAND_REASONS[node.operator]
        type_ = _LITERAL_TYPES.get(type(node.right))
        if type_ not in ORD_INSTANCES:
            type_ = self.make_variable()
        assert type_ is not None
        for operand in (node.left, node.right):
            self.check(operand, type_, reason)
            type_ = resolve_links(type_)
            if isinstance(type_, NamedType) and type_ not in ORD_INSTANCES:
                self.expect_type(operand, type_, INT, reason)
                type_ = INVALID
            elif type_ == CHAR:
                reason = TypeReason("the other side has type", operand)
        if isinstance(type_, TypeVariable):
            name = ast.Name(node.start, node.end, node.operator)
            self.required_constraints.append(
                RequiredConstraint(ClassConstraint(ORD, type_), name, self.reporter)
            )

    def _check_or(self, node: ast.Or, expected: Type, reason: TypeReason) -> None:
        self.check(node.left, BOOL, _OPERAND_REASONS["||"])
        for weight in (node.left_weight, node.right_weight):
            if weight:
                self.check(weight, INT, WEIGHT)
        self.check(node.right, BOOL, _OPERAND_REASONS["||"])
        self.expect_type(node, BOOL, expected, reason)

    def _check_draw(self, node: ast.Draw, expected: Type, reason: TypeReason) -> None:
        self.check(node.body, expected, reason)
        self.infer(node.variable)
        variable = ast.strip_parentheses(node.variable)
        if isinstance(variable, ast.Name | ast.Unknown):
            use = self.typed.uses.get(variable)
            if use is None or (isinstance(use.target, LocalBinding) and use.target.function is None):
                return
        self.reporter.report_error(
            "draw-needs-variable",
            node.variable,
            f"`!` draws a variable, and "
            f"{quote_code(self.reporter.fragment.get_span(variable).text)} is not one.",
            "Name a parameter, or a variable of a pattern, `let` or `fresh`. For negation, write `not`.",
        )

    # Branching

    def _check_if(self, node: ast.If, expected: Type, reason: TypeReason) -> None:
        self.check(node.condition, BOOL, CONDITION)
        self._check_same_type([node.then, node.otherwise], expected, reason, "the `then` arm has type")

    def _check_case(self, node: ast.Case, expected: Type, reason: TypeReason) -> None:
        scrutinee = self.infer(node.scrutinee)
        pattern_reason = TypeReason("it is matched against a value of type", node.scrutinee)
        if any(branch.guard for branch in node.branches):
            self.expect_type(ast.Node(node.start, node.scrutinee.end), BOOL, expected, reason)
            expected, reason = BOOL, _GUARD_REASON
        patterns = []
        valid = True
        for branch in node.branches:
            checker = PatternChecker(self, branch.pattern, branch.body, pattern_reason)
            patterns.append(checker.check_root(scrutinee))
            valid = valid and checker.valid
            locals_ = [local for local, _ in checker.bindings]
            scope_mark = self.scope.enter(locals_)
            if branch.guard:
                self.check(branch.guard, BOOL, CONDITION)
                checker.report_uses_in_guard()
            reason = self._check_sibling(branch.body, expected, reason, "an earlier branch has type")
            self.scope.leave(scope_mark)
        for branch in node.branches:
            if branch.weight:
                self.check(branch.weight, INT, WEIGHT)
        if valid:
            check_case_coverage(self.reporter, node, patterns, expected)

    # Binding

    def _check_in_scope(
        self, locals_: list[LocalBinding], body: ast.Expression, expected: Type, reason: TypeReason
    ) -> None:
        scope_mark = self.scope.enter(locals_)
        self.check(body, expected, reason)
        self.scope.leave(scope_mark)

    def _check_let(self, node: ast.Let, expected: Type, reason: TypeReason) -> None:
        local = self.scope.declare_local(node.name, "variable", INVALID, node.body)
        if isinstance(node.value, ast.Lambda):
            local.function = node.value
            self._infer_group([local])
        elif _is_constant(node.value):
            self.level += 1
            type_ = self.infer(node.value)
            self.level -= 1
            local.scheme = generalise_types([type_], self.level, [])[0][0]
        else:
            local.scheme = Scheme((), (), self.infer(node.value))
        self._check_in_scope([local], node.body, expected, reason)

    def _check_let_functions(self, node: ast.LetFunctions, expected: Type, reason: TypeReason) -> None:
        functions = [each for each in node.declarations if isinstance(each, ast.Function)]
        locals_ = [self.scope.declare_local(each.name, "local function", INVALID, node) for each in functions]
        signatures = self._collect_local_signatures(node, functions)
        unsigned: dict[str, LocalBinding] = {}
        calls = {}
        for local, function in zip(locals_, functions, strict=True):
            local.function = function
            if signature := signatures.get(function.name.text):
                reader = TypeResolver(self.reporter, dict(self.type_variables), self._make_rigid_variable)
                local.scheme = reader.resolve_scheme(signature)
            elif unsigned.setdefault(function.name.text, local) is local:
                calls[function.name.text] = (
                    find_free_names(function, self.free_names) if len(functions) > 1 else []
                )
        scope_mark = self.scope.enter(locals_)
        for group in find_recursive_groups(calls):
            self._infer_group([unsigned[name] for name in group])
        for local, function in zip(locals_, functions, strict=True):
            if signature := signatures.get(function.name.text):
                self._check_signed(function, local.scheme, signature)
        self.check(node.body, expected, reason)
        self.scope.leave(scope_mark)

    def _make_rigid_variable(self, name: str) -> TypeVariable:
        return TypeVariable(self.level + 1, name)

    def _collect_local_signatures(
        self, node: ast.LetFunctions, functions: list[ast.Function]
    ) -> dict[str, ast.Signature]:
        reporter = self.reporter
        names = {function.name.text for function in functions}
        signatures: dict[str, ast.Signature] = {}
        for declaration in node.declarations:
            signature = declaration.signature if isinstance(declaration, ast.Function) else declaration
            if signature is None:
                continue
            if (first := signatures.setdefault(signature.name.text, signature)) is not signature:
                reporter.report_duplicate(
                    "signature of", signature.name, reporter.fragment.get_span(first.name)
                )
            elif signature.name.text not in names:
                reporter.diagnostics.append(
                    make_orphan_signature_warning(reporter.fragment.get_span(signature.name), names)
                )
        return signatures

    def _infer_group(self, group: list[LocalBinding]) -> None:
        outer_constraints, self.required_constraints = self.required_constraints, []
        self.level += 1
        functions = [(local, local.function) for local in group if local.function]
        for local, function in functions:
            local.scheme = Scheme((), (), self.make_fresh_function_type(function))
        outer_variables = dict(self.type_variables)
        for local, function in functions:
            self._check_closure(function, local.scheme.type)
        self.type_variables = outer_variables
        self.level -= 1
        schemes, unsolved = generalise_types(
            [local.scheme.type for local in group], self.level, self.required_constraints
        )
        for local, scheme in zip(group, schemes, strict=True):
            local.scheme = scheme
        self.required_constraints = outer_constraints + unsolved

    def _check_signed(self, function: ast.Function, scheme: Scheme, signature: ast.Signature) -> None:
        outer_constraints, self.required_constraints = self.required_constraints, []
        outer_variables = self.type_variables
        self.type_variables = outer_variables | {variable.name: variable for variable in scheme.variables}
        self.level += 1
        self._check_closure(function, scheme.type, TypeReason("the signature says", signature.type))
        self.level -= 1
        self.type_variables = outer_variables
        self.required_constraints = outer_constraints + simplify_constraints(
            self.required_constraints, scheme.context
        )

    def _check_fresh(self, node: ast.Fresh, expected: Type, reason: TypeReason) -> None:
        type_ = self.typed.fresh_types[node] = self._resolve_annotation(node.type)
        if "->" in self.reporter.environment.find_reachable_types(type_):
            self.reporter.diagnostics.append(
                make_function_unknown_error(self.reporter.fragment.get_span(node.name), type_)
            )
        self.check(node.depth, INT, _DEPTH_REASON)
        self._check_in_scope(
            [self.scope.declare_local(node.name, "variable", type_, node.body)], node.body, expected, reason
        )

    def _check_fix(self, node: ast.Fix, expected: Type, reason: TypeReason) -> None:
        if node.times and not (isinstance(node.times, ast.Number) and node.times.value >= 1):
            message = "The count of a `fix` must be a number, 1 or more."
            hint = "Write `fix { 3 :: e }`, or `fix { e }` to repeat until nothing changes."
            self.reporter.report_error("invalid-count", node.times, message, hint)
        self.check(node.body, expected, reason)

    def _check_observe(self, node: ast.Observe, expected: Type, reason: TypeReason) -> None:
        self.scope.open_closure(node)
        self.typed.label_types[node] = self.infer(node.label)
        self.scope.close_closure()
        self.check(node.body, expected, reason)


def _is_constant(node: ast.Expression) -> bool:
    """The value restriction: any other expression may create an unknown, which must be monomorphic."""
    node = ast.strip_parentheses(node)
    return isinstance(node, ast.Constructor) or (isinstance(node, ast.List) and not node.items)


_RULES: dict[type, Callable[[Inferrer, Any, Type, TypeReason], None]] = {
    ast.Name: Inferrer._check_name,
    ast.Constructor: Inferrer._check_constructor,
    ast.Unknown: Inferrer._check_unknown,
    **dict.fromkeys(_LITERAL_TYPES, Inferrer._check_literal),
    ast.Group: Inferrer._check_group,
    ast.Tuple: Inferrer._check_tuple,
    ast.List: Inferrer._check_list,
    ast.Apply: Inferrer._check_application,
    ast.Unary: Inferrer._check_unary,
    ast.Binary: Inferrer._check_binary,
    ast.Or: Inferrer._check_or,
    ast.Draw: Inferrer._check_draw,
    ast.If: Inferrer._check_if,
    ast.Case: Inferrer._check_case,
    ast.Lambda: Inferrer._check_lambda,
    ast.Let: Inferrer._check_let,
    ast.LetFunctions: Inferrer._check_let_functions,
    ast.Fresh: Inferrer._check_fresh,
    ast.Fix: Inferrer._check_fix,
    ast.Observe: Inferrer._check_observe,
}
