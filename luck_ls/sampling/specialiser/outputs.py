"""Turns virtuals into runtime values, where a function returns or two paths join."""

from functools import partial
from math import inf

from luck_ls.runtime.namespace import Block
from luck_ls.runtime.sorts import Sort
from luck_ls.sampling.specialiser.abstract_values import (
    GROUND,
    INTEGER,
    AbstractValue,
    Dynamic,
    IntegerBounds,
    Structure,
    UnboundData,
    Virtual,
)
from luck_ls.sampling.specialiser.context import CodeContext
from luck_ls.sampling.specialiser.integers import draw_integer, write_enumeration_draw, write_uniform_draw
from luck_ls.sampling.specialiser.paths import CodePath, Live


def export_virtual(path: CodePath, virtual: Virtual, live: Live) -> AbstractValue:
    """The value of `virtual` without virtuals.

    An output that is not `live` is drawn now instead of at the end of the run. That leaves ρ unchanged,
    because it has no pending constraint, and a draw that would fail is left to the final draws.
    """
    unbound = path.find_virtuals([virtual])
    live_virtuals = path.find_virtuals(live) if unbound else []
    for leaf in unbound:
        if leaf.is_output and leaf not in live_virtuals:
            _complete_output(path, leaf)
    return _finalise(path, virtual) if is_final(path, virtual, live) else path.to_dynamic(virtual)


def is_final(path: CodePath, virtual: Virtual, live: Live) -> bool:
    """Whether `virtual` is a part of the valuation that no later code reads."""
    return virtual.is_output and virtual not in path.find_reachable(live)


def _finalise(path: CodePath, value: AbstractValue) -> AbstractValue:
    """An output that nothing reads counts as ground. An `Unknown` in it must request the final draws."""
    value = path.resolve(value)
    if isinstance(value, Structure) and value.fields:
        fields = tuple([_finalise(path, field) for field in value.fields])
        return path.to_dynamic(Structure(value.constructor, fields))
    if path.is_ground(value):
        return value
    name = path.format(value)
    return Dynamic(path.assign(f"{name} if type({name}) is int else finalise({name})"))


def _complete_output(path: CodePath, virtual: Virtual) -> None:
    state = path.get_state(virtual)
    if isinstance(state, UnboundData):
        sort = virtual.sort
        assert sort
        code = f"{get_completion_function(path.context, sort)}({path.format(state.depth)})"
        if sort.is_enumeration:
            code = f"{write_enumeration_draw(path, sort)} if {path.compare(state.depth, '>', 0)} else {code}"
        path.heap[virtual] = Dynamic(path.assign(code))
    elif isinstance(state, IntegerBounds) and (state.low is None) == (state.high is None):
        draw_integer(path, virtual)
    else:
        name = path.assign(f"complete_integer({path.format_domain(virtual)}.state)")
        path.heap[virtual] = Dynamic(name, GROUND, INTEGER)


def get_completion_function(context: CodeContext, sort: Sort) -> str:
    """The name of a function that draws new data of a depth, or defers a draw that gives ∅."""
    return context.namespace.add_function(
        (sort, "completion"), ["depth"], partial(_write_completion, context, sort)
    )


def _write_completion(context: CodeContext, sort: Sort, block: Block) -> None:
    # This is compiled during a run, where exceeding the step limit could not be handled.
    path = CodePath(CodeContext(context.compiler, context.int_range, inf, assumes_unlinked=True))
    constant, depth = path.namespace.add_constant, Dynamic("depth", GROUND, INTEGER)
    path.add(f"constructors = {constant(sort)}.completable(depth)")
    path.add(f"if not constructors: return finalise(create_data({constant(sort)}, depth))")
    index = write_uniform_draw(path, 0, path.assign_integer("len(constructors) - 1"))
    path.add(f"constructor = constructors[{path.format(index)}]")
    path.add("if not constructor.arity: return constructor.value")
    for constructor in [each for each in sort.constructors if each.arity]:
        child, virtual = path.fork(), Virtual(sort, is_output=True)
        child.heap[virtual] = UnboundData(depth)
        child.create_fields(virtual, constructor)
        child.add(f"return {child.format(export_virtual(child, virtual, ()))}")
        path.add_block(f"if constructor is {constant(constructor)}", child)
    block.add_fuel_check()
    for line in path.lines:
        block.add(line)
