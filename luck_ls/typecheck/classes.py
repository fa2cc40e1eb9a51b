"""Solving class constraints, and generalising over those that remain."""

from collections.abc import Sequence
from typing import NamedTuple

from luck_ls.syntax import ast
from luck_ls.typecheck.reporter import DiagnosticReporter, make_missing_instance_error
from luck_ls.typecheck.type_printer import show_constraint, show_type
from luck_ls.typecheck.types import (
    INT,
    INVALID,
    ORD,
    ORD_INSTANCES,
    UNIT,
    ClassConstraint,
    Scheme,
    Type,
    TypeVariable,
    collect_variables,
    list_subterms,
    resolve_links,
    substitute,
)
from luck_ls.util.text import quote_code


class RequiredConstraint(NamedTuple):
    """A class constraint required by one use of a name."""

    constraint: ClassConstraint
    name: ast.Name | ast.Unknown
    reporter: DiagnosticReporter


def simplify_constraints(
    required: Sequence[RequiredConstraint], given: Sequence[ClassConstraint] = ()
) -> list[RequiredConstraint]:
    """The constraints that neither an instance nor the `given` context solves."""
    unsolved: dict[ClassConstraint, RequiredConstraint] = {}
    pending = list(reversed(required))
    while pending:
        (class_name, type_), name, reporter = pending.pop()
        constraint = ClassConstraint(class_name, substitute(type_, {}))
        if constraint in given or INVALID in list_subterms(constraint.type):
            continue
        if class_name == ORD:
            if constraint.type not in ORD_INSTANCES:
                unsolved.setdefault(constraint, RequiredConstraint(constraint, name, reporter))
        elif match := reporter.environment.classes[class_name].find_instance(constraint.type):
            instance, substitution = match
            for premise in reversed(instance.context):
                inner = ClassConstraint(premise.class_name, substitute(premise.type, substitution))
                pending.append(RequiredConstraint(inner, name, reporter))
        else:
            unsolved.setdefault(constraint, RequiredConstraint(constraint, name, reporter))
    return list(unsolved.values())


def generalise_types(
    types: Sequence[Type], level: int, required: Sequence[RequiredConstraint]
) -> tuple[list[Scheme], list[RequiredConstraint]]:
    """Generalises the variables of `types` deeper than `level`. Returns the schemes and the other
    constraints.
    """
    remaining = simplify_constraints(required)
    schemes = []
    quantified_constraints = set()
    for type_ in types:
        quantified = [
            variable for variable in collect_variables(type_) if variable.level > level and not variable.name
        ]
        context = [
            requirement.constraint
            for requirement in remaining
            if set(quantified).intersection(collect_variables(requirement.constraint.type))
            and _may_have_instance(requirement)
        ]
        quantified_constraints.update(context)
        schemes.append(Scheme(tuple(quantified), tuple(context), type_))
    return schemes, [
        requirement for requirement in remaining if requirement.constraint not in quantified_constraints
    ]


def _may_have_instance(required: RequiredConstraint) -> bool:
    class_name, type_ = required.constraint
    if isinstance(resolve_links(type_), TypeVariable):
        return True
    classes = required.reporter.environment.classes
    return class_name != ORD and bool(classes[class_name].find_candidate_instances(type_))


def report_unsolved(required: Sequence[RequiredConstraint], given: Sequence[ClassConstraint] = ()) -> None:
    """Reports the constraints unsolved at the end of a declaration.

    An ambiguous type defaults to `Int` if it is in `Ord`, and else to `()` if that has the required instance.
    """
    for (class_name, type_), _, _ in simplify_constraints(required, given):
        if class_name == ORD and isinstance(type_, TypeVariable) and not type_.name:
            type_.link = INT
    for requirement in simplify_constraints(required, given):
        (class_name, type_), name, reporter = requirement
        defaults = dict.fromkeys(
            [variable for variable in collect_variables(type_) if not variable.name], UNIT
        )
        defaulted = requirement._replace(constraint=ClassConstraint(class_name, substitute(type_, defaults)))
        if reporter.errors or not simplify_constraints([defaulted], given):
            continue
        constraint_text = show_constraint(requirement.constraint)
        message_prefix = f"{quote_code(name.text)} needs an instance {quote_code(constraint_text)}"
        if error := reporter.environment.declaration_errors.get(("instance", class_name)):
            reporter.dependency_errors.append(error)
        elif defaults and _may_have_instance(requirement):
            message = f"{message_prefix}, but the type {quote_code(show_type(type_))} is ambiguous."
            reporter.report_error("ambiguous-type", name, message, "Annotate a value, as in `([] :: [Int])`.")
        elif isinstance(type_, TypeVariable):
            example = quote_code(f"{{{constraint_text}}} => …")
            hint = f"Add {quote_code(constraint_text)} to the context, as in {example}."
            reporter.report_error(
                "missing-instance", name, f"{message_prefix}, which the signature's context lacks.", hint
            )
        elif class_name == ORD:
            message = f"{quote_code(name.text)} needs `Int` or `Char`, not {quote_code(show_type(type_))}."
            reporter.report_error(
                "type-mismatch", name, message, "Only integers and characters have an order."
            )
        else:
            reporter.diagnostics.append(
                make_missing_instance_error(reporter.fragment.get_span(name), requirement.constraint)
            )
