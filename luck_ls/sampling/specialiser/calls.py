"""Specialises calls: selects the `Variant` for each, and compiles the variants to a fixed point."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import nullcontext
from functools import partial
from math import inf

from luck_ls.ir import terms as t
from luck_ls.ir.traversal import walk_terms
from luck_ls.ir.values import TRUE
from luck_ls.runtime.choice_points import PROBING, Mode
from luck_ls.runtime.namespace import Block
from luck_ls.sampling.specialiser.abstract_values import (
    GROUND,
    INTEGER,
    AbstractValue,
    Dynamic,
    Structure,
    TabledDomain,
    create_dynamic,
)
from luck_ls.sampling.specialiser.call_patterns import CallPattern, generalise_argument
from luck_ls.sampling.specialiser.context import CodeContext
from luck_ls.sampling.specialiser.intrinsics import format_shortcut, write_intrinsic
from luck_ls.sampling.specialiser.joins import write_branches
from luck_ls.sampling.specialiser.paths import FAILURE, CodePath, Effect, Live, Unreachable, VirtualEscapes
from luck_ls.sampling.specialiser.variants import ACCUMULATOR, Tail, Variant

_MAX_NESTED_COMPILATIONS = 20
_MAX_INLINING_DEPTH = 6
_MAX_INLINING_PATH_DEPTH = 8
_MAX_INLINED_TERMS = 60
_MAX_SMALL_LINES = 10
_MAX_SMALL_STEPS = 200
"""A variant within these two limits is inlined, unless it calls another."""
_MAX_CONSTANT = 16
_MAX_CONSTANT_VARIANTS = 24
_MAX_UNROLLED_TERMS = 2_000
"""In all the variants of one function that are specialised on an integer argument."""
_MAX_CONSTANT_STEPS = 6_000
"""After this many compilation steps, no new variant is specialised on an integer argument."""
_MAX_PRECISE_VARIANTS = 16
"""Of one function. Further calls use a `CallPattern` that is not precise, so variants are finitely many."""

type TermWriter = Callable[
    [CodePath, t.Term, dict[t.Variable, AbstractValue], Mode, Live, Tail | None], AbstractValue
]


class CompilationSuspended(Exception):
    """`CodeContext.step_limit` is reached. Writing the same outermost call again resumes compilation."""


class CallSpecialiser:
    def __init__(self, context: CodeContext, write_term: TermWriter) -> None:
        self._context = context
        self._write_term = write_term
        self._variants: dict[Hashable, Variant] = {}
        self._variant_counts: Counter[tuple[t.Function, Mode, bool]] = Counter()
        """By function, mode, and whether they are specialised on an integer argument."""
        self._stack: list[Variant] = []
        self._stale: dict[Variant, None] = {}
        """The variants that were compiled against a summary that has since changed."""
        self._inlined: list[t.Function] = []
        self._call_count = 0
        """The number of calls and jumps that have been written."""
        self._is_inlinable: dict[t.Function, bool] = {}
        self._size_parameters: dict[t.Function, set[int]] = {}

    def write_call(
        self,
        path: CodePath,
        function: t.Function,
        arguments: Sequence[AbstractValue],
        mode: Mode,
        live: Live,
        tail: Tail | None = None,
        addend: str | None = None,
    ) -> AbstractValue:
        """With an `addend`, `tail` is that of the sum of it and the result, which must be pure."""
        if mode is TRUE and write_intrinsic(path, function, arguments):
            return Structure(TRUE)
        write = partial(self._write_source_call, function, arguments, mode, live, tail, addend)
        is_outermost = mode is TRUE and function not in self._inlined
        if is_outermost and (shortcut := format_shortcut(path, function, arguments)):
            return write_branches(path, [(shortcut, lambda _: Structure(TRUE)), ("", write)], live)
        return write(path)

    def _write_source_call(
        self,
        function: t.Function,
        arguments: Sequence[AbstractValue],
        mode: Mode,
        live: Live,
        tail: Tail | None,
        addend: str | None,
        path: CodePath,
    ) -> AbstractValue:
        inner_tail = None if addend else tail
        can_inline = len(self._inlined) <= _MAX_INLINING_DEPTH and path.depth <= _MAX_INLINING_PATH_DEPTH
        if can_inline and function not in self._inlined and self._check_inlinable(function):
            return self._write_inline(path, function, arguments, mode, live, inner_tail)
        # Materialising one argument can bind a virtual that another holds, so it precedes the pattern.
        arguments = [generalise_argument(path, argument) for argument in arguments]
        variant, pattern = self._select_variant(path, function, arguments, mode, live)
        if variant.summary.escaping:
            raise VirtualEscapes(list(pattern.virtuals)[min(variant.summary.escaping)])
        if can_inline and variant.is_small:
            return self._write_inline(path, function, arguments, mode, live, inner_tail)
        self._call_count += 1
        path.effects |= variant.summary.effects | Effect.CAN_RAISE
        if tail and tail.can_loop(path, variant, pattern):
            tail.write_jump(path, pattern, addend)
        is_pure = self.is_pure(variant) and Effect.LOGS not in variant.summary.effects
        return _write_invocation(path, variant, pattern, is_pure=is_pure)

    def is_pure(self, variant: Variant) -> bool:
        """Whether `variant` reaches no unknown."""
        return (
            variant.pattern.is_ground and variant.function.name not in self._context.compiler.calls.uses_fresh
        )

    def _check_inlinable(self, function: t.Function) -> bool:
        if function not in self._is_inlinable:
            terms = list(walk_terms(function.body))
            is_recursive = any(isinstance(term, t.Call) and term.function == function.name for term in terms)
            self._is_inlinable[function] = len(terms) <= _MAX_INLINED_TERMS and not is_recursive
        return self._is_inlinable[function]

    def _write_inline(
        self,
        path: CodePath,
        function: t.Function,
        arguments: Sequence[AbstractValue],
        mode: Mode,
        live: Live,
        tail: Tail | None,
    ) -> AbstractValue:
        scope = {index: path.share(argument) for index, argument in enumerate(arguments)}
        self._inlined.append(function)
        try:
            return self._write_term(path, function.body, scope, mode, live, tail)
        finally:
            self._inlined.pop()

    def _find_constant_indices(
        self, path: CodePath, function: t.Function, arguments: Sequence[AbstractValue]
    ) -> list[int]:
        """The small sizes among the `arguments` of a generator."""
        if function not in self._size_parameters:
            self._size_parameters[function] = _find_size_parameters(function)
        indices = [
            index
            for index, argument in enumerate(arguments)
            if isinstance(argument, int)
            and abs(argument) <= _MAX_CONSTANT
            and index in self._size_parameters[function]
        ]
        return indices if indices and not path.is_probe and path.find_virtuals(arguments) else []

    def _select_variant(
        self, path: CodePath, function: t.Function, arguments: Sequence[AbstractValue], mode: Mode, live: Live
    ) -> tuple[Variant, CallPattern]:
        """The most specialised variant that exists, or that the limits allow."""
        candidates: list[tuple[list[int], bool, float]] = [
            ([], True, _MAX_PRECISE_VARIANTS),
            ([], False, inf),
        ]
        if indices := self._find_constant_indices(path, function, arguments):
            candidates.insert(0, (indices, True, self._compute_unrolling_limit(function)))
        for indices, is_precise, limit in candidates:
            pattern = CallPattern(path, arguments, live, indices, is_precise=is_precise)
            key, group = (function, mode, *pattern.key), (function, mode, bool(indices))
            if key not in self._variants and self._variant_counts[group] < limit:
                self._variant_counts[group] += 1
                self._add_variant(key, Variant(function, mode, pattern))
            if key in self._variants:
                break
        variant = self._variants[key]
        if self._stack:
            variant.callers[self._stack[-1]] = None
        else:
            while self._stale:
                self._compile(next(reversed(self._stale)))
                if self._context.step_count > self._context.step_limit:
                    raise CompilationSuspended
        return variant, pattern

    def _compute_unrolling_limit(self, function: t.Function) -> int:
        """The number of variants of `function` that may now be specialised on an integer argument."""
        if not self._context.unrolls_sizes or self._context.step_count >= _MAX_CONSTANT_STEPS:
            return 0
        term_count = self._context.compiler.calls.work[function.name]
        return min(_MAX_CONSTANT_VARIANTS, _MAX_UNROLLED_TERMS // term_count)

    def _add_variant(self, key: Hashable, variant: Variant) -> None:
        self._variants[key] = variant
        parameters = [f"p{index}" for index in range(len(variant.pattern.expressions))]
        variant.name = self._context.namespace.add_function(variant, parameters, partial(self._load, variant))
        self._stale[variant] = None
        if len(self._stack) < _MAX_NESTED_COMPILATIONS:
            while variant in self._stale and self._context.step_count <= self._context.step_limit:
                self._compile(variant)

    def _compile(self, variant: Variant) -> None:
        del self._stale[variant]
        path, tail = CodePath(self._context), Tail(variant)
        path.is_probe = variant.mode is PROBING
        path.heap.update(variant.pattern.heap.items())
        outer_inlined, self._inlined = self._inlined, [variant.function]
        outer_call_count, first_step = self._call_count, self._context.step_count
        self._stack.append(variant)
        escaping: frozenset[int] = frozenset()
        try:
            scope = dict(enumerate(variant.pattern.parameters))
            tail.write_return(
                path, self._write_term(path, variant.function.body, scope, variant.mode, tail.live, tail)
            )
        except Unreachable:
            pass
        except VirtualEscapes as escape:
            escaping = frozenset([list(variant.pattern.heap).index(escape.virtual)])
        self._stack.pop()
        variant.is_small = (
            self._call_count == outer_call_count
            and len(path.lines) <= _MAX_SMALL_LINES
            and self._context.step_count - first_step <= _MAX_SMALL_STEPS
        )
        self._inlined, self._call_count = outer_inlined, outer_call_count
        variant.lines, variant.tail = path.lines, tail
        effects = path.effects & ~Effect.RETURNS
        summary = tail.summary._replace(can_fail=path.can_fail, effects=effects, escaping=escaping)
        summary = variant.summary.merge(summary)
        if summary != variant.summary:
            variant.summary = summary
            self._stale |= variant.callers
        if not tail.domain_indices.isdisjoint(summary.exported):
            self._stale[variant] = None

    def _load(self, variant: Variant, block: Block) -> None:
        tail = variant.tail
        assert tail
        if tail.has_accumulator:
            block.add("total = 0")
        with block.indent("while True") if tail.is_loop else nullcontext():
            self._context.compiler.write_fuel_check(block, variant.function)
            for line in variant.lines:
                line = line.replace(ACCUMULATOR, "total + " if tail.has_accumulator else "")
                block.add(line.replace(FAILURE, "return None"))


def _find_size_parameters(function: t.Function) -> set[t.Variable]:
    """The variables that `function` compares with a literal, and never passes on incremented."""
    compared, incremented = set(), set()
    for term in walk_terms(function.body):
        match term:
            case t.Compare(left=t.Var(variable=variable), right=t.Number()):
                compared.add(variable)
            case t.Compare(left=t.Number(), right=t.Var(variable=variable)):
                compared.add(variable)
            case t.Call(function=function.name):
                incremented |= {
                    index
                    for index, argument in enumerate(term.arguments)
                    if isinstance(argument, t.Arithmetic) and argument.operator in "+*"
                }
    return compared - incremented


def _write_invocation(
    path: CodePath, variant: Variant, pattern: CallPattern, *, is_pure: bool
) -> AbstractValue:
    summary, call = variant.summary, f"{variant.name}({', '.join(pattern.expressions)})"
    if not summary.can_return:
        path.add(call)
        path.fail_if(summary.can_fail)
        raise Unreachable
    if is_pure and call not in path.known and all(map(path.is_constant, pattern.expressions)):
        cache, name = path.namespace.add_constant([None]), path.create_name()
        path.add(f"if ({name} := {cache}[0]) is None: {name} = {cache}[0] = {call}")
        path.known[call] = name
        path.constant_names.add(name)
    names = [path.assign_pure(call) if is_pure else path.assign(call)]
    path.fail_if(summary.can_fail and f"{names[0]} is None")
    outputs = [] if variant.mode is PROBING else list(pattern.virtuals)
    if len(summary.unknown_types) > 1:
        names, returned = [path.create_name() for _ in summary.unknown_types], names[0]
        path.add(f"{', '.join(names)} = {returned}")
    for index, virtual in enumerate(outputs):
        if index in summary.exported:
            constructors = INTEGER if virtual.is_integer else None
            path.heap[virtual] = Dynamic(names[index], summary.unknown_types[index], constructors)
        else:
            path.heap[virtual] = TabledDomain(names[index])
    unknown_types = summary.unknown_types[-1] if variant.returns_result else GROUND
    return create_dynamic(names[-1], unknown_types, summary.constructors)
