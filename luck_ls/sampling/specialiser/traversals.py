"""Traversals of runtime data, compiled for each sort when they are first called."""

from functools import partial

from luck_ls.runtime.namespace import Block, format_tuple
from luck_ls.runtime.sorts import Sort
from luck_ls.sampling.specialiser.context import CodeContext
from luck_ls.sampling.specialiser.outputs import get_completion_function


def get_draw_function(context: CodeContext, sort: Sort | None) -> str:
    """The name of a function that makes the final draws of a value. It returns a copy, or None for ∅."""
    if sort is None or sort.is_character:
        return "draw_integer"
    return context.namespace.add_function((sort, "draw"), ["value"], partial(_write_draw, context, sort))


def get_depth_test(context: CodeContext, sort: Sort) -> str:
    """The name of a function: whether a value holds no unbound data, and can equal an unknown of a depth."""
    write = partial(_write_depth_test, context, sort)
    return context.namespace.add_function((sort, "depth"), ["value", "depth"], write)


def _write_draw(context: CodeContext, sort: Sort, block: Block) -> None:
    with block.indent("while type(value) is Unknown"):
        block.add(
            f"if value.value is None: return draw_data(value, {get_completion_function(context, sort)})"
        )
        block.add("value = value.value")
    block.add("if len(value) == 1: return value")
    block.add_fuel_check()
    for constructor, fields in zip(sort.constructors, sort.fields, strict=True):
        if fields:
            name = context.namespace.add_constant(constructor)
            with block.indent(f"if value[0] is {name}"):
                items = [block.add_temporary(f"value[{index + 1}]") for index in range(len(fields))]
                for item, field in zip(items, fields, strict=True):
                    call = f"({item} := {get_draw_function(context, field)}({item}))"
                    is_leaf = field is None or field.is_character or field.is_enumeration
                    block.add(
                        f"if {f'type({item}) is Unknown and ' if is_leaf else ''}{call} is None: return None"
                    )
                block.add(f"return {format_tuple([name, *items])}")


def _write_depth_test(context: CodeContext, sort: Sort, block: Block) -> None:
    block.add("while type(value) is Unknown: value = value.value")
    block.add(f"if value is None{'' if sort.is_string else ' or depth <= 0'}: return False")
    block.add_fuel_check()
    for constructor, fields in zip(sort.constructors, sort.fields, strict=True):
        tests = [
            f"{get_depth_test(context, field)}(value[{index}], depth - 1)"
            for index, field in enumerate(fields, 1)
            if field and not field.is_character
        ]
        if tests:
            block.add(
                f"if value[0] is {context.namespace.add_constant(constructor)}: return {' and '.join(tests)}"
            )
    block.add("return True")
