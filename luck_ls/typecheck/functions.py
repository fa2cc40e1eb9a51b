"""Checks top-level functions and instance members, reusing the results that an edit does not affect."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from luck_ls.syntax import ast
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.syntax.fragments import Fragment
from luck_ls.syntax.parser import ParsedDeclaration
from luck_ls.syntax.source import Span
from luck_ls.typecheck.classes import generalise_types, report_unsolved
from luck_ls.typecheck.dependencies import find_free_names, find_recursive_groups
from luck_ls.typecheck.environment import Accessor, InstanceInfo, Method, TypeEnvironment
from luck_ls.typecheck.inference import Inferrer
from luck_ls.typecheck.reporter import (
    MAX_SUGGESTIONS,
    DiagnosticReporter,
    make_duplicate_error,
    make_orphan_signature_warning,
)
from luck_ls.typecheck.scopes import report_unused_locals
from luck_ls.typecheck.type_errors import TypeReason
from luck_ls.typecheck.type_expressions import TypeResolver
from luck_ls.typecheck.type_printer import generate_variable_names
from luck_ls.typecheck.typed import TypedBody
from luck_ls.typecheck.types import (
    INVALID_SCHEME,
    ClassConstraint,
    Scheme,
    Type,
    TypeTooLargeError,
    TypeVariable,
    collect_variables,
    get_generic_variable,
    substitute,
)


class CheckedSignature(NamedTuple):
    """A signature and its type scheme."""

    node: ast.Signature
    scheme: Scheme
    reporter: DiagnosticReporter


@dataclass(eq=False, slots=True, weakref_slot=True)
class CheckedFunction:
    """A top-level function, or an instance's member."""

    node: ast.Function
    typed: TypedBody
    signature: CheckedSignature | None
    group: tuple[ast.Function, ...] = ()
    """Its mutually recursive inference group, if it has no signature."""
    method_variables: tuple[TypeVariable, ...] = ()
    """For an instance member, the renamed type variables of the method, excluding the class variable."""

    @property
    def span(self) -> Span:
        return self.typed.reporter.fragment.get_span(self.node.name)

    @property
    def scheme(self) -> Scheme:
        return self.typed.scheme


class InvalidFunction(NamedTuple):
    """A function with a syntax error in it or its signature, or a name that is declared twice."""

    span: Span
    scheme: Scheme
    error: Diagnostic


type GlobalDefinition = CheckedFunction | Accessor | Method | InvalidFunction


@dataclass
class FunctionTable:
    """The checked functions and signatures. They are valid for one `TypeEnvironment`."""

    globals: dict[str, GlobalDefinition] = field(default_factory=dict)
    schemes: dict[str, Scheme] = field(default_factory=dict)
    signatures: dict[ast.Signature, CheckedSignature] = field(default_factory=dict)
    defined: dict[ast.Function, CheckedFunction] = field(default_factory=dict)
    free_names: dict[ast.Function, list[str]] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)


class FunctionChecker:
    def __init__(self, environment: TypeEnvironment, previous: FunctionTable) -> None:
        """`previous` is the last result in the same environment."""
        self.environment = environment
        self.previous = previous
        self.result = FunctionTable()
        self.schemes = self.result.schemes
        self.functions: dict[str, tuple[Fragment, ast.Function]] = {}
        self.signatures: dict[str, CheckedSignature] = {}
        self.other_globals: dict[str, GlobalDefinition] = {}
        self.remaining_suggestions = MAX_SUGGESTIONS

    def check(self, declarations: Sequence[ParsedDeclaration]) -> FunctionTable:
        result = self.result
        self._collect_declarations(declarations)
        calls = {}
        for name, (_, node) in self.functions.items():
            if signature := self.signatures.get(name):
                self.schemes[name] = signature.scheme
            else:
                calls[name] = result.free_names[node] = self.previous.free_names.get(node) or find_free_names(
                    node, {}
                )
                self.schemes[name] = INVALID_SCHEME
        self.schemes.update({name: other.scheme for name, other in self.other_globals.items()})
        for group in find_recursive_groups(calls):
            self._infer_or_reuse_group(sorted(group))
        for name, (fragment, node) in self.functions.items():
            if signature := self.signatures.get(name):
                result.defined[node] = self._find_reusable(node, signature) or self._check_signed(
                    fragment, node, signature
                )
            result.globals[name] = result.defined[node]
        result.globals.update(self.other_globals)
        for class_ in self.environment.classes.values():
            for instance in class_.instances:
                for name, node in instance.members.items():
                    member = self._find_reusable(node, None) or self._check_member(
                        instance, node, class_.methods[name]
                    )
                    result.defined[node] = member
        for signature in result.signatures.values():
            result.diagnostics += signature.reporter.diagnostics
        for defined in result.defined.values():
            result.diagnostics += defined.typed.reporter.diagnostics
        return result

    def check_single_function(self, fragment: Fragment, node: ast.Function) -> TypedBody:
        """Checks a new version of one function or member against the previous result."""
        name = node.name.text
        self.schemes.update(self.previous.schemes)
        signature_node = node.signature or next(
            (each for each in self.previous.signatures if each.name.text == name), None
        )
        if signature_node:
            self._declare_signature(fragment, signature_node)
            self.schemes[name] = self.signatures[name].scheme
            return self._check_signed(fragment, node, self.signatures[name]).typed
        self.functions[name] = (fragment, node)
        self._infer_or_reuse_group([name])
        return self.result.defined[node].typed

    def check_prelude_function(
        self, signature: ParsedDeclaration, definition: ParsedDeclaration
    ) -> CheckedFunction:
        """Checks a function whose names, its own included, all resolve in `environment.prelude`."""
        self._collect_declarations([signature, definition])
        ((name, (fragment, node)),) = self.functions.items()
        return self._check_signed(fragment, node, self.signatures[name])

    def _collect_declarations(self, declarations: Sequence[ParsedDeclaration]) -> None:
        for name, member in self.environment.members:
            if not self._is_duplicate(name, member.span):
                self.other_globals[name] = member
        broken = []
        broken_signatures = []
        for fragment, node, error in declarations:
            if type(node) is ast.Function:
                name = node.name.text
                if name in self.functions or name in self.other_globals:
                    self._is_duplicate(name, fragment.get_span(node.name))
                    continue
                self.functions[name] = (fragment, node)
                if node.signature:
                    self._declare_signature(fragment, node.signature)
            elif type(node) is ast.Signature:
                self._declare_signature(fragment, node)
            elif error and type(node) is ast.InvalidDeclaration and node.keyword in ("fun", ""):
                broken += [(name.text, fragment.get_span(name), error) for name in node.names]
            elif error and type(node) is ast.InvalidDeclaration and node.keyword == "sig":
                broken_signatures += [(name.text, error) for name in node.names]
        for name, span, error in broken:
            if name not in self.functions:
                signature = self.signatures.get(name)
                self.other_globals.setdefault(
                    name, InvalidFunction(span, signature.scheme if signature else INVALID_SCHEME, error)
                )
        # Without its signature a function could have another type, and so another distribution.
        for name, error in broken_signatures:
            if name in self.functions and name not in self.signatures:
                fragment, function = self.functions[name]
                self.other_globals[name] = InvalidFunction(
                    fragment.get_span(function.name), INVALID_SCHEME, error
                )
        for name, signature in self.signatures.items():
            if name not in self.functions and not isinstance(self.other_globals.get(name), InvalidFunction):
                span = signature.reporter.fragment.get_span(signature.node.name)
                unsigned = (each for each in self.functions if each not in self.signatures)
                self.result.diagnostics.append(
                    make_orphan_signature_warning(span, unsigned if self.remaining_suggestions > 0 else ())
                )
                self.remaining_suggestions -= 1

    def _is_duplicate(self, name: str, span: Span) -> bool:
        if name in self.functions:
            fragment, node = self.functions[name]
            first = fragment.get_span(node.name)
        elif name in self.other_globals:
            first = self.other_globals[name].span
        else:
            return False
        error = make_duplicate_error("function", span, first)
        self.result.diagnostics.append(error)
        self.other_globals[name] = InvalidFunction(first, INVALID_SCHEME, error)
        return True

    def _declare_signature(self, fragment: Fragment, node: ast.Signature) -> None:
        if first := self.signatures.get(node.name.text):
            first_span = first.reporter.fragment.get_span(first.node.name)
            self.result.diagnostics.append(
                make_duplicate_error("signature of", fragment.get_span(node.name), first_span)
            )
            return
        declared = self.previous.signatures.get(node)
        if declared is None:
            reporter = DiagnosticReporter(fragment, self.environment)
            declared = CheckedSignature(node, TypeResolver(reporter, {}).resolve_scheme(node), reporter)
        self.signatures[node.name.text] = self.result.signatures[node] = declared

    def _find_reusable(
        self, node: ast.Function, signature: CheckedSignature | None
    ) -> CheckedFunction | None:
        defined = self.previous.defined.get(node)
        if defined is None or defined.signature is not signature or defined.typed.reporter.unknown_names:
            return None
        typed = defined.typed
        is_valid = typed.assumed_schemes.items() <= self.schemes.items()
        return defined if is_valid and self.schemes.keys().isdisjoint(typed.prelude_names) else None

    def _check_signed(
        self, fragment: Fragment, node: ast.Function, signature: CheckedSignature
    ) -> CheckedFunction:
        reason = TypeReason("the signature says", signature.node.type, signature.reporter.fragment)
        typed = self._check_against_scheme(
            fragment, node, signature.scheme, reason, signature.reporter.errors
        )
        return CheckedFunction(node, typed, signature)

    def _check_member(self, instance: InstanceInfo, node: ast.Function, method: Method) -> CheckedFunction:
        class_variable, *others = method.scheme.variables
        instance_variables = collect_variables(instance.type)
        fresh_names = generate_variable_names(variable.name for variable in instance_variables)
        renamed = tuple(get_generic_variable(next(fresh_names)) for _ in others)
        substitution: dict[TypeVariable, Type] = dict(zip(others, renamed, strict=True))
        substitution[class_variable] = instance.type
        _, context, type_ = _substitute_scheme(method.scheme, substitution)
        scheme = Scheme((*instance_variables, *renamed), (*instance.context, *context[1:]), type_)
        reason = TypeReason("the class says", instance.declaration.head)
        typed = self._check_against_scheme(
            instance.fragment, node, scheme, reason, instance.errors + method.errors
        )
        return CheckedFunction(node, typed, None, method_variables=renamed)

    def _check_against_scheme(
        self,
        fragment: Fragment,
        node: ast.Function,
        scheme: Scheme,
        reason: TypeReason,
        blockers: list[Diagnostic],
    ) -> TypedBody:
        typed = TypedBody(DiagnosticReporter(fragment, self.environment, self.remaining_suggestions), scheme)
        typed.reporter.dependency_errors += blockers
        inferrer = Inferrer(typed, self.schemes)
        inferrer.type_variables = {variable.name: variable for variable in scheme.variables}
        try:
            inferrer.check_function(node, scheme.type, reason)
            report_unsolved(inferrer.required_constraints, scheme.context)
        except TypeTooLargeError:
            typed.reporter.report_type_too_large(node.name)
        self._finish_function(typed)
        return typed

    def _finish_function(self, typed: TypedBody) -> None:
        report_unused_locals(typed)
        self.remaining_suggestions -= len(typed.reporter.unknown_names)

    def _infer_or_reuse_group(self, names: list[str]) -> None:
        nodes = tuple([self.functions[name][1] for name in names])
        group = [
            defined
            for node in nodes
            if (defined := self._find_reusable(node, None)) and defined.group == nodes
        ]
        if len(group) < len(nodes):
            results = [
                TypedBody(
                    DiagnosticReporter(self.functions[name][0], self.environment, self.remaining_suggestions)
                )
                for name in names
            ]
            group = [
                CheckedFunction(node, typed, None, nodes) for node, typed in zip(nodes, results, strict=True)
            ]
            try:
                self._infer_group(group)
            except TypeTooLargeError:
                results[0].reporter.report_type_too_large(nodes[0].name)
            for typed in results:
                self._finish_function(typed)
        for name, defined in zip(names, group, strict=True):
            self.result.defined[defined.node] = defined
            self.schemes[name] = (
                self.other_globals[name].scheme if name in self.other_globals else defined.scheme
            )

    def _infer_group(self, group: list[CheckedFunction]) -> None:
        group_schemes: dict[str, Scheme] = {}
        inferrers = [Inferrer(defined.typed, ChainMap(group_schemes, self.schemes)) for defined in group]
        for defined, inferrer in zip(group, inferrers, strict=True):
            group_schemes[defined.node.name.text] = Scheme(
                (), (), inferrer.make_fresh_function_type(defined.node)
            )
        types = [scheme.type for scheme in group_schemes.values()]
        for defined, inferrer, type_ in zip(group, inferrers, types, strict=True):
            inferrer.check_function(defined.node, type_)
            for name in group_schemes.keys() & defined.typed.assumed_schemes.keys():
                del defined.typed.assumed_schemes[name]
        schemes, unsolved = generalise_types(
            types, 0, [constraint for inferrer in inferrers for constraint in inferrer.required_constraints]
        )
        report_unsolved(unsolved)
        if any(inferrer.mismatch_count for inferrer in inferrers):
            return
        for variable, name in zip(collect_variables(*types), generate_variable_names(), strict=False):
            variable.link = get_generic_variable(name)
        for defined, scheme in zip(group, schemes, strict=True):
            defined.typed.scheme = _substitute_scheme(scheme, {})


def _substitute_scheme(scheme: Scheme, substitution: dict[TypeVariable, Type]) -> Scheme:
    type_ = substitute(scheme.type, substitution)
    context = [
        ClassConstraint(name, substitute(constrained, substitution)) for name, constrained in scheme.context
    ]
    return Scheme(tuple(collect_variables(type_)), tuple(context), type_)
