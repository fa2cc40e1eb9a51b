"""Compiles a query to one function, which runs it and makes the final draws of its unknowns."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from luck_ls.ir.values import TRUE, make_valuation
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.namespace import Block, format_tuple
from luck_ls.sampling.specialiser.calls import CompilationSuspended
from luck_ls.sampling.specialiser.choices import ChoiceWriter
from luck_ls.sampling.specialiser.context import CodeContext
from luck_ls.sampling.specialiser.outputs import export_virtual
from luck_ls.sampling.specialiser.paths import FAILURE, CodePath, Effect, Unreachable
from luck_ls.sampling.specialiser.terms import TermSpecialiser
from luck_ls.sampling.specialiser.traversals import get_draw_function


def compile_query(
    evaluator: Evaluator, choices: ChoiceWriter, max_steps: int, step_increment: float, *, unrolls_sizes: bool
) -> Iterator[str | None]:
    """Yields None after about each `step_increment` steps, and finally the name of the function."""
    for assumes_unlinked in True, False:
        context = CodeContext(
            evaluator.compiler,
            evaluator.settings.int_range,
            max_steps,
            assumes_unlinked=assumes_unlinked,
            unrolls_sizes=unrolls_sizes,
        )
        terms = TermSpecialiser(context, choices)
        while True:
            context.step_limit = context.step_count + step_increment
            path = CodePath(context)
            with suppress(CompilationSuspended):
                with suppress(Unreachable):
                    _write_query(path, terms, evaluator)
                break
            yield None
        if not (assumes_unlinked and context.relies_on_unlinked and Effect.LINKS_UNKNOWNS in path.effects):
            break
        yield None

    def write_function(block: Block) -> None:
        for line in path.lines:
            block.add(line.replace(FAILURE, "return None"))

    yield context.namespace.add_function(path, [], write_function)


def _write_query(path: CodePath, terms: TermSpecialiser, evaluator: Evaluator) -> None:
    unknowns = [path.create_virtual(*each, is_output=True) for each in evaluator.unknown_declarations]
    terms.calls.write_call(path, evaluator.program.entry, unknowns, TRUE, ())
    values = [path.format(export_virtual(path, unknown, ())) for unknown in unknowns]
    drawn = path.fork()
    if Effect.LINKS_UNKNOWNS in path.effects:
        drawn.fail_if("not begin_final_draws()")
    draws = [get_draw_function(path.context, unknown.sort) for unknown in unknowns]
    calls = [f"{draw}({value})" for draw, value in zip(draws, values, strict=True)]
    _write_valuation(drawn, [*map(drawn.assign_checked, calls)])
    path.add_block("if support.needs_final_draws", drawn)
    _write_valuation(path, values)


def _write_valuation(path: CodePath, values: Sequence[str]) -> None:
    call = f"{path.namespace.add_constant(make_valuation)}({format_tuple(values)})"
    path.add(f"return {values[0] if len(values) == 1 else call}")
