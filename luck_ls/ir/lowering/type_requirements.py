"""Finds the type variables that require specialisation: those that select an instance or type a `fresh`.

A function is compiled once for each assignment of those, and just once if it has none.
"""

from collections import defaultdict

from luck_ls.ir.lowering.program_builder import ProgramBuilder
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.typecheck.environment import Accessor, Method
from luck_ls.typecheck.functions import CheckedFunction, InvalidFunction
from luck_ls.typecheck.typed import NameUse, TypedBody
from luck_ls.typecheck.types import PRELUDE_PREFIX, TypeVariable, collect_variables


class SpecialisationAnalysis:
    def __init__(self, assembly: ProgramBuilder) -> None:
        self.builder = assembly
        self._required: dict[TypedBody, set[TypeVariable]] = {}

    def get_required_variables(self, typed: TypedBody) -> set[TypeVariable]:
        """The required variables of `typed` and its local functions. Raises LuckError if an error is
        reachable.
        """
        if typed not in self._required:
            self._compute_fixpoint(typed)
        return self._required[typed]

    def _compute_fixpoint(self, root: TypedBody) -> None:
        required = self._required
        callers: defaultdict[TypedBody, list[tuple[TypedBody, NameUse]]] = defaultdict(list)
        errors: list[Diagnostic] = []
        reachable = [root]
        required[root] = set()
        for typed in reachable:
            errors += typed.reporter.errors
            required[typed].update(collect_variables(*typed.fresh_types.values()))
            for use in typed.uses.values():
                if not isinstance(use.target, str):
                    if use.target.function and use.instantiation:
                        callers[typed].append((typed, use))
                    continue
                if use.target.startswith(PRELUDE_PREFIX):
                    # A file that failed to load may shadow the name. The prelude has no `fresh` or method.
                    errors += self.builder.checked.load_errors
                    continue
                target = self.builder.checked.definitions.globals[use.target]
                if isinstance(target, CheckedFunction):
                    callers[target.typed].append((typed, use))
                    if target.typed not in required:
                        required[target.typed] = set()
                        reachable.append(target.typed)
                elif isinstance(target, Method):
                    errors += target.errors
                    required[typed].update(collect_variables(*(use.instantiation or {}).values()))
                elif isinstance(target, Accessor):
                    errors += target.constructor.datatype.errors
                elif isinstance(target, InvalidFunction):
                    errors.append(target.error)
        if errors:
            self.builder.raise_errors(errors)
        worklist = [typed for typed in callers if required[typed]]
        while worklist:
            callee = worklist.pop()
            for caller, use in callers[callee]:
                instantiation = use.instantiation or {each: each for each in callee.scheme.variables}
                additional = set(
                    collect_variables(
                        *[type_ for each, type_ in instantiation.items() if each in required[callee]]
                    )
                )
                if not additional <= required[caller]:
                    required[caller] |= additional
                    worklist.append(caller)
