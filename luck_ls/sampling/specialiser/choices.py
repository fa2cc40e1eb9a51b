"""Specialises a test: follow the constructor of a settled value, or else choose among the options.

Under `local`, a choice is a loop that runs until an option succeeds, so it closes when its code ends:

    table = tables[weights]
    while table is not NO_OPTIONS:
        number = <select an option>
        if number == 1: <option 1, with `table = <the other options>; continue` for ∅>
        else: <option 2>
        break
    else: <∅>
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from luck_ls.ir.values import Constructor
from luck_ls.runtime.choice_points import ChoicePoint
from luck_ls.runtime.namespace import format_tuple
from luck_ls.sampling.option_tables import CELL_BITS, CELL_COUNT, OptionSelector, OptionTables
from luck_ls.sampling.specialiser.abstract_values import (
    AbstractValue,
    Dynamic,
    Integer,
    Structure,
    get_constructors,
)
from luck_ls.sampling.specialiser.joins import add_branches, join_forks, write_branches
from luck_ls.sampling.specialiser.operators import format_test
from luck_ls.sampling.specialiser.paths import FAILURE, CodePath, Effect, Fork, Live, Unreachable, Writer


class Probe(NamedTuple):
    value: AbstractValue | None
    """The value if it is settled; None if it never is."""
    is_certain: bool
    """Whether it is always settled. If not, `value` is a `Dynamic` that holds None when it is unsettled."""


class ConstructorOption(NamedTuple):
    constructor: Constructor
    write_want: Writer
    """Runs the tested term wanting `constructor`."""
    write_arm: Callable[[CodePath, AbstractValue], AbstractValue]
    live: Live
    """The values that can be read after `write_want`."""


class SpecialisedChoice(NamedTuple):
    point: ChoicePoint
    write_weights: Callable[[CodePath], Sequence[Integer]]
    alternative: tuple[str | bool, ChoicePoint] | None = None
    """A Python condition, and the point that replaces `point` if it holds. That offers no other option."""


class _Table(NamedTuple):
    """A choice's `OptionTable`."""

    expression: str
    certain_indices: set[int]
    """The options that it has in every run."""


class ChoiceWriter:
    def __init__(self, selector: OptionSelector, *, retrying: bool) -> None:
        self._selector = selector
        self._retrying = retrying

    def write_test(
        self,
        path: CodePath,
        probe: Probe,
        options: Sequence[ConstructorOption],
        choice: SpecialisedChoice | None,
        live: Live,
    ) -> AbstractValue:
        """`choice` is None if there are fewer than two `options`. Its weights must hold no virtual.

        A settled value whose constructor has no option gives ∅.
        """
        if not options:
            path.fail()
        if probe.is_certain:
            assert probe.value is not None
            return _write_switch(path, probe.value, options, live)
        if choice is None:
            _require_constructor(path, probe, options[0].constructor)
            return _write_option(path, probe, options[0])
        weights_path = path if probe.value is None else path.fork()
        try:
            weights = choice.write_weights(weights_path)
        except Unreachable:
            if probe.value is None:
                raise
            weights = [0] * len(choice.point.weight_sites)
        forks = self._write_options(path, probe, options, choice.point, weights)
        joined = path.fork()
        result = join_forks(joined, list(forks.values()), live)
        children = {index: child for index, (child, _) in forks.items()}
        table = self._format_table(path, choice, weights, list(children))
        if len(children) > 1:
            self._write_selection(path, probe, weights_path, table, children, len(children) < len(options))
        else:
            ((index, child),) = children.items()
            weights_path.fail_if(not table.certain_indices and f"{table.expression} is NO_OPTIONS")
            if probe.value is not None and weights_path.lines:
                path.add_block(f"if {path.format(probe.value)} is None", weights_path)
            _require_constructor(path, probe, options[index].constructor)
            path.add_block(None, child)
        if result is None:
            raise Unreachable
        path.adopt_state(joined)
        return result

    def _write_options(
        self,
        path: CodePath,
        probe: Probe,
        options: Sequence[ConstructorOption],
        point: ChoicePoint,
        weights: Sequence[Integer],
    ) -> dict[int, Fork]:
        """The options that can affect the run, by index."""
        indices = point.get_offered_indices([w if isinstance(w, int) else 1 for w in weights])
        if probe.value is not None or any(isinstance(weight, int) and weight < 0 for weight in weights):
            indices = list(range(len(options)))
        start = path.fork()
        start.depth, start.is_in_loop = path.depth, True
        forks = {i: start.run_fork(partial(_write_option, probe=probe, option=options[i])) for i in indices}
        if self._retrying:
            # An option that can only fail does not affect the order in which the others are tried.
            forks = {
                index: (child, result)
                for index, (child, result) in forks.items()
                if result is not None or child.effects & (Effect.CAN_RAISE | Effect.RETURNS)
            }
        if not forks:
            path.fail()
        return forks

    def _format_table(
        self, path: CodePath, choice: SpecialisedChoice, weights: Sequence[Integer], indices: Sequence[int]
    ) -> _Table:
        """The table of the options `indices`."""
        condition, alternative = choice.alternative or (False, choice.point)
        table = self._format_point(path, alternative if condition is True else choice.point, weights, indices)
        if isinstance(condition, bool):
            return table
        other = self._format_point(path, alternative, weights, indices)
        expression = f"({other.expression} if {condition} else {table.expression})"
        return _Table(expression, table.certain_indices & other.certain_indices)

    def _format_point(
        self, path: CodePath, point: ChoicePoint, weights: Sequence[Integer], indices: Sequence[int]
    ) -> _Table:
        names = list(dict.fromkeys([weight.name for weight in weights if not isinstance(weight, int)]))

        def compute_weights(values: Sequence[int]) -> dict[int, int]:
            written = [w if isinstance(w, int) else values[names.index(w.name)] for w in weights]
            option_weights = point.option_weights(written)
            return {index + 1: option_weights[index] for index in indices if option_weights[index] > 0}

        constants = [weight if isinstance(weight, int) else 0 for weight in weights]
        variable_shares = point.option_weights([int(not isinstance(weight, int)) for weight in weights])
        certain_indices = {
            i for i in point.get_offered_indices(constants) if i in indices and not variable_shares[i]
        }
        if not names:
            return _Table(
                path.namespace.add_constant(self._selector.get_table(compute_weights(()))), certain_indices
            )
        tables = path.namespace.add_constant(OptionTables(self._selector, compute_weights))
        return _Table(f"{tables}[{names[0] if len(names) == 1 else format_tuple(names)}]", certain_indices)

    def _write_selection(
        self,
        path: CodePath,
        probe: Probe,
        weights_path: CodePath,
        table: _Table,
        children: dict[int, CodePath],
        is_partial: bool,
    ) -> None:
        """`is_partial` tells that some constructor has no child."""
        name, number = path.create_name(), path.create_name()
        select = f"{name}[getrandbits({CELL_BITS})] or select_option({name})"
        weights_path.add(f"{name} = {table.expression}")
        if probe.value is not None:
            settled = path.format(probe.value)
            path.add_block(f"if {settled} is None", weights_path)
            path.add(f"else: {name} = LAST_OPTION")
            select = f"({select}) if {settled} is None else {settled}[0].index + 1"
        can_fail = {index for index, child in children.items() if child.can_fail}
        is_loop = self._retrying and bool(can_fail)
        marks = _write_marks(path, [children[index] for index in can_fail]) if is_loop else {}
        branches = []
        for index, child in children.items():
            if is_loop and index in can_fail:
                undo = [statement for effect, statement in marks.items() if effect in child.effects]
                remove = f"{name} = {name}[{CELL_COUNT + index + 1}] or remove_option({name}, {index + 1})"
                child.lines = [
                    line.replace(FAILURE, "; ".join([*undo, remove, "continue"])) for line in child.lines
                ]
            branches.append((f"{number} == {index + 1}", child))
        if probe.value is not None and is_partial:
            other = path.fork()
            other.add(f"{name} = NO_OPTIONS; continue" if is_loop else FAILURE)
            branches.append(("", other))
        if not is_loop:
            path.fail_if(not table.certain_indices and f"{name} is NO_OPTIONS")
        body = path.fork() if is_loop else path
        body.add(f"{number} = {select}")
        add_branches(body, branches)
        if is_loop:
            body.add("break")
            can_exhaust = probe.value is not None or table.certain_indices <= can_fail
            path.add_block(f"while {name} is not NO_OPTIONS" if can_exhaust else "while True", body)
            if can_exhaust:
                path.add(f"else: {FAILURE}")


def _write_marks(path: CodePath, children: Sequence[CodePath]) -> dict[Effect, str]:
    """Record the state that `children` can change. Returns the statement that reverts each effect."""
    statements = {}
    if any(Effect.CHANGES_STORE in child.effects for child in children):
        mark = path.assign("len(trail)")
        statements[Effect.CHANGES_STORE] = f"len(trail) > {mark} and undo(trail, {mark})"
    if any(Effect.LOGS in child.effects for child in children):
        statements[Effect.LOGS] = f"del log[{path.assign('len(log)')}:]"
    return statements


def _write_switch(
    path: CodePath, value: AbstractValue, options: Sequence[ConstructorOption], live: Live
) -> AbstractValue:
    constructors = get_constructors(value) or frozenset(options[0].constructor.siblings)
    # The test of a constructor without fields is cheaper, and the last test is implied.
    possible = sorted(
        [option for option in options if option.constructor in constructors],
        key=lambda option: option.constructor.arity > 0,
    )
    if not possible:
        path.fail()
    branches: list[tuple[str, Writer]] = [
        (
            format_test(path, value, option.constructor) if len(constructors) > 1 else "",
            partial(_write_settled_arm, option=option, value=value),
        )
        for option in possible
    ]
    if len(possible) < len(constructors):
        branches.append(("", CodePath.fail))
    return write_branches(path, branches, live)


def _write_settled_arm(path: CodePath, option: ConstructorOption, value: AbstractValue) -> AbstractValue:
    return option.write_arm(path, _narrow_to_constructor(value, option.constructor))


def _narrow_to_constructor(value: AbstractValue, constructor: Constructor) -> AbstractValue:
    if isinstance(value, Dynamic) and constructor.arity:
        return Dynamic(value.name, value.unknown_types, frozenset([constructor]))
    return value if constructor.arity else Structure(constructor)


def _require_constructor(path: CodePath, probe: Probe, constructor: Constructor) -> None:
    """Fail if `probe` is settled with another constructor."""
    if probe.value is not None and len(constructor.siblings) > 1:
        test = format_test(path, probe.value, constructor)
        path.fail_if(f"{path.format(probe.value)} is not None and not ({test})")


def _write_option(path: CodePath, probe: Probe, option: ConstructorOption) -> AbstractValue:
    settled, constructor = probe.value, option.constructor
    if settled is None or constructor not in (get_constructors(settled) or [constructor]):
        return option.write_arm(path, option.write_want(path))
    assert isinstance(settled, Dynamic)
    narrowed = _narrow_to_constructor(settled, constructor)
    branches = [(f"{settled.name} is None", option.write_want), ("", lambda _: narrowed)]
    return option.write_arm(path, write_branches(path, branches, option.live))
