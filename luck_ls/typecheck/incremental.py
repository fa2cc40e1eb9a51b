"""Selects the cached results that stay valid after an edit to a type, class or instance."""

from luck_ls.typecheck.environment import ConstructorInfo, TypeEnvironment
from luck_ls.typecheck.functions import CheckedFunction, FunctionTable
from luck_ls.typecheck.reporter import DiagnosticReporter
from luck_ls.typecheck.type_expressions import capitalise_name


def select_reusable_functions(
    functions: FunctionTable, old: TypeEnvironment, new: TypeEnvironment
) -> FunctionTable:
    """The signatures and functions whose meaning is the same in `new` as in `old`."""
    old_types, new_types = (
        {name: (each.key, len(each.parameters)) for name, each in environment.types.items()}
        for environment in (old, new)
    )
    changed_types = {name for name, _ in old_types.items() ^ new_types.items()}
    changed_types.update(name for _, name in old.declaration_errors.keys() ^ new.declaration_errors.keys())
    changed_constructors = {
        name
        for name, each in old.constructors.items()
        if not _is_same_constructor(each, new.constructors.get(name))
    }

    def has_valid_type_names(reporter: DiagnosticReporter) -> bool:
        reporter.environment = new
        for kind, name in reporter.type_names:
            if kind == "class" or (changed_types and capitalise_name(name.text) in changed_types):
                return False
        return not reporter.errors

    def is_reusable(defined: CheckedFunction) -> bool:
        typed = defined.typed
        # Instances, and the types inside a `fresh`, depend on declarations that the function does not name.
        return (
            bool(defined.signature or defined.group)
            and not typed.fresh_types
            and not (typed.prelude_names and (changed_types or old.prelude is not new.prelude))
            and not any(scheme.context for scheme in typed.assumed_schemes.values())
            and changed_constructors.isdisjoint([each.text for each in typed.constructors])
            and has_valid_type_names(typed.reporter)
        )

    return FunctionTable(
        signatures={
            node: each for node, each in functions.signatures.items() if has_valid_type_names(each.reporter)
        },
        defined={node: each for node, each in functions.defined.items() if is_reusable(each)},
        free_names=functions.free_names,
    )


def _is_same_constructor(old: ConstructorInfo, new: ConstructorInfo | None) -> bool:
    return (
        new is not None
        and (old.span, old.fields, old.datatype.key) == (new.span, new.fields, new.datatype.key)
        and not new.datatype.errors
    )
