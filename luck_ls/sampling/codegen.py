"""Compiles a template of the graph to a Python function that samples its children and builds its value.

A `CompiledProduction` is a tuple: that function, the template's integers, and a `DispatchTable` for each
call that fills a hole. A `DispatchTable` is a list: the cuts of a `CategoricalSampler`, then for each
interval a `CompiledProduction`, or None until it is first selected.

    def construct(production):                                   # Node x l r
        _, n0, table0, table1 = production
        selected = table0[index := bisect(table0[0], random())] or fill(table0, index)
        left = selected[0](selected)
        ...
        return (NODE, n0, left, right)

If the graph has translated nodes, `construct` also takes a `shift` that it adds to some fields, and each
table is followed by the offset of that call. All translations of a node then share its table.

The result is a tuple of the slots' values, or the value of a single slot. The source contains no user text.
"""

from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from luck_ls.graph.canonical_terms import NUMBER, Ref, TermToken
from luck_ls.graph.steps import Template
from luck_ls.graph.translation import Location
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.namespace import Block, format_tuple

type CompiledProduction = tuple[Any, ...]
type DispatchTable = list[Any]
type ValueConstructor = Callable[..., Value]

_FORKS_PER_CHECK = 50_000


class ConstructorCompiler:
    def __init__(
        self,
        random: Callable[[], float],
        fill: Callable[[DispatchTable, int], CompiledProduction],
        check: Callable[[], None],
        shifted_fields: frozenset[Location],
    ) -> None:
        self._shifted_fields = shifted_fields
        self._names: dict[str, Any] = {"bisect": bisect, "random": random, "fill": fill, "check": check}
        self._names["fuel"] = _FORKS_PER_CHECK
        self._by_source: dict[str, Callable[..., ValueConstructor]] = {}
        self._by_template: dict[object, ValueConstructor] = {}

    def set_random(self, random: Callable[[], float]) -> None:
        self._names["random"] = random

    def compile_template(self, template: Template, slots: Mapping[int, int]) -> ValueConstructor:
        """`slots` has the slot count of each child, in the order of the production's dispatch tables."""
        key = template, *slots.values()
        if key not in self._by_template:
            writer = _TemplateWriter(template, slots, self._shifted_fields)
            source = writer.write_source()
            if source not in self._by_source:
                exec(source, self._names)
                self._by_source[source] = self._names["make"]
            self._by_template[key] = self._by_source[source](*writer.constants)
        return self._by_template[key]


class _TemplateWriter:
    def __init__(
        self, template: Template, slots: Mapping[int, int], shifted_fields: frozenset[Location]
    ) -> None:
        self._shifted_fields = shifted_fields
        self.constants: list[object] = []
        self._template = template
        self._slots = slots
        self._numbers: list[str] = []
        self._block = Block()
        self._block.depth = 2

    def write_source(self) -> str:
        holes = self._write_holes()
        values = [self._write_slot(tokens, holes) if tokens else "None" for tokens in self._template.slots]
        is_shifted = bool(self._shifted_fields)
        parts = [
            *self._numbers,
            *(f"table{child}" + f", offset{child}" * is_shifted for child in self._slots),
        ]
        return "\n".join(
            [
                f"def make({', '.join(f'k{index}' for index in range(len(self.constants)))}):",
                " def construct(production, shift):" if is_shifted else " def construct(production):",
                f"  _, {', '.join(parts)} = production" if parts else "",
                *self._block.lines,
                f"  return {values[0] if len(values) == 1 else format_tuple(values)}",
                " return construct",
            ]
        )

    def _add_constant(self, value: object) -> str:
        self.constants.append(value)
        return f"k{len(self.constants) - 1}"

    def _write_holes(self) -> list[str]:
        block, slots = self._block, self._slots
        if len(slots) > 1:
            # Only forks can make a value much larger than the graph.
            block.add("global fuel")
            block.add("fuel -= 1")
            block.add(f"if fuel < 0: fuel = {_FORKS_PER_CHECK}; check()")
        results = {}
        for child in slots:
            table = f"table{child}"
            block.add(f"selected = {table}[index := bisect({table}[0], random())] or fill({table}, index)")
            results[child] = block.add_temporary(
                f"selected[0](selected, shift + offset{child})"
                if self._shifted_fields
                else "selected[0](selected)"
            )
        return [
            results[child] + ("" if slots[child] == 1 else f"[{slot}]")
            for child, slot in self._template.holes
        ]

    def _write_slot(self, tokens: Sequence[TermToken], holes: Sequence[str]) -> str:
        numbers = [f"n{len(self._numbers) + index}" for index in range(tokens.count(NUMBER))]
        self._numbers += numbers
        stack: list[str] = []
        for token in reversed(tokens):
            if token is NUMBER:
                stack.append(numbers.pop())
            elif type(token) is Ref:
                stack.append(holes[token.index])
            elif type(token) is Constructor and token.arity:
                fields = [stack.pop() for _ in range(token.arity)]
                for index, name in enumerate(fields):
                    # A polymorphic field may hold data elsewhere in the graph.
                    if (token, index + 1) in self._shifted_fields:
                        fields[index] = f"({name} + shift if type({name}) is int else {name})"
                stack.append(self._block.add_temporary(format_tuple([self._add_constant(token), *fields])))
            else:
                stack.append(self._add_constant(token.value))
        return stack[0]
