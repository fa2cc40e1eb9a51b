"""π and ρ as formulas in some of the program's constants."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from luck_ls.backtracking.builtin import is_builtin_strategy
from luck_ls.backtracking.strategy import Strategy
from luck_ls.inference.compiled_query import CompiledQuery, Feature, locate_errors
from luck_ls.inference.evaluation import evaluate_program
from luck_ls.inference.formula_solver import NoFormulaError, solve_symbolically
from luck_ls.inference.requests import DistributionRequest
from luck_ls.inference.results import ResultNote
from luck_ls.ir.lowering import lower_expression
from luck_ls.ir.terms import INT, Program
from luck_ls.tuning.rational_functions import format_expression
from luck_ls.tuning.refusals import make_query_error
from luck_ls.tuning.results import Formulas
from luck_ls.tuning.symbols import Symbols
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.util.deadline import Deadline
from luck_ls.util.text import quote_code

_MAX_USE_NOTES = 5


def compute_formulas(
    checked: CheckedModule,
    query: CompiledQuery,
    names: Sequence[str],
    strategy: Strategy | None,
    feature: Feature | None,
    top: int | None,
    deadline: Deadline,
) -> Formulas:
    if strategy is not None and not is_builtin_strategy(strategy):
        message = f"There are no formulas under {strategy.name}, which works with numbers."
        raise make_query_error(query, "no-formula", message, "Choose a built-in strategy.")
    values = {name: _evaluate_constant(checked, query, name, names, deadline) for name in names}
    request = DistributionRequest(query, strategy, feature, top)
    # A weight of 0 removes its option, so formulas at a positive value are the more general ones.
    reference = {name: max(value, 1) for name, value in values.items()}
    while True:
        try:
            with locate_errors(query.program):
                distribution, symbols = solve_symbolically(
                    request, partial(Symbols, query.program, reference), deadline
                )
        except NoFormulaError as error:
            hint = "Ask a smaller query, bound the recursion by a size, or leave out the symbols."
            raise make_query_error(query, "no-formula", f"No formulas were found: {error}.", hint) from None
        conditions = symbols.conditions
        feature_names = [
            name for name in values if feature and feature.program and name in feature.program.functions
        ]
        for name in feature_names:
            conditions.fix_symbol(name)
        # Formulas that are valid at a single value are only useful at the program's own.
        fixed = {name: values[name] for name in values if conditions.is_fixed(name)}
        if reference | fixed == reference:
            break
        reference = reference | fixed
    # The caller may continue to calculate with the formulas after the deadline.
    symbols.field.deadline = Deadline()
    notes = [*distribution.notes, *_create_notes(query, symbols, values, feature_names)]
    distribution = replace(distribution, notes=notes)
    relations = {format_expression(relation): relation for relation in conditions.get_relations()}
    return Formulas(distribution, values, relations, reference, conditions.format_domain())


def _create_notes(
    query: CompiledQuery, symbols: Symbols, values: Mapping[str, int], feature_names: Sequence[str]
) -> Iterator[ResultNote]:
    weight_names = {
        symbol.name for weight in symbols.weights.values() for symbol in weight.expression.free_symbols
    }
    for name, value in values.items():
        if name not in weight_names:
            yield ResultNote(f"{name} is never a weight in this query.")
        effect = (
            f"so the formulas hold only for {name} = {value}"
            if symbols.conditions.is_fixed(name)
            else "which restricts the values for which the formulas hold"
        )
        sites = symbols.conditions.use_sites[name]
        spans = [query.program.spans[site] for site in sites if site is not None]
        for span in list(dict.fromkeys(spans))[:_MAX_USE_NOTES]:
            yield ResultNote(f"{name} reaches {quote_code(' '.join(span.text.split()))}, {effect}.", span)
        if None in sites and not spans:
            yield ResultNote(f"{name} reaches a generated value or a label, {effect}.")
        if name in feature_names:
            yield ResultNote(f"The feature uses {name}, {effect}.")
        if symbols.values[name] != value:
            yield ResultNote(f"{name} is {value} in the program, where the formulas do not hold.")


def _evaluate_constant(
    checked: CheckedModule, query: CompiledQuery, name: str, names: Sequence[str], deadline: Deadline
) -> int:
    constants = find_integer_constants(checked, query.program)
    if name not in constants:
        hint = "Name the weight, as in `fun stop = 2` and `| stop % Empty -> …`."
        hint = f"It uses {', '.join(map(quote_code, constants))}." if constants else hint
        message = f"{quote_code(name)} is not an integer constant that this query uses."
        raise make_query_error(query, "unknown-symbol", message, hint)
    program = lower_expression(checked, name)
    if dependency := next((other for other in names if other != name and other in program.functions), None):
        message = (
            f"{quote_code(name)} is defined in terms of "
            f"{quote_code(dependency)}, so they are not independent."
        )
        raise make_query_error(query, "no-formula", message, "Make only one of them a symbol.")
    return int(evaluate_program(program, (), query.settings, deadline))


def find_integer_constants(checked: CheckedModule, program: Program) -> list[str]:
    """The integer constants that are reachable from `program`."""
    return [
        name
        for name, function in program.functions.items()
        if not function.arity
        and name in checked.definitions.globals
        and lower_expression(checked, name).result_type == INT
    ]
