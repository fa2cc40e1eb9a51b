"""One run of a strategy, on a choice tree of any width or depth."""

from collections.abc import Callable, Collection, Sequence
from random import Random
from typing import NamedTuple

from gmpy2 import mpq

from luck_ls.backtracking.limits import MAX_CHAIN_STATES, ChainLimitError
from luck_ls.backtracking.markov.chain import StrategyChain
from luck_ls.backtracking.markov.elimination import NotAbsorbingError, compute_expected_visits
from luck_ls.backtracking.strategy import Follow, Strategy
from luck_ls.backtracking.transitions import (
    ExplicitTransitions,
    StrategyState,
    get_initial_state,
    get_remaining_options,
    get_validated_transitions,
)
from luck_ls.backtracking.traps import ChainTrap, TrappedRunError
from luck_ls.runtime.tree_nodes import Choice, Endless, Node, Success
from luck_ls.util.deadline import Deadline

_FIRST_TRAP_SEARCH_STEP = 1024
_STEPS_PER_STATE_SEARCHED = 16

type StepObserver = Callable[[Node, Follow | ExplicitTransitions], None]
"""Called at each step that is not a `Follow` without exclusions."""


class SimulatedRun(NamedTuple):
    success: Success
    steps: int


class StepLimitError(Exception):
    """A run reached `max_steps`."""


def simulate_run(
    root: Node,
    strategy: Strategy,
    rng: Random,
    deadline: Deadline,
    *,
    max_steps: int | None = None,
    observer: StepObserver | None = None,
    drawn: dict[Node, int] | None = None,
) -> SimulatedRun:
    """Raises `TrappedRunError`, `StepLimitError`, `OutOfTime` or `StrategyError`.

    `drawn` holds options sampled in advance with the tree's probabilities. Each is used at most once.
    """
    node, memory = get_initial_state(root, strategy)
    steps = 0
    next_search_step = _FIRST_TRAP_SEARCH_STEP
    while True:
        content = node.content
        if type(content) is Success:
            return SimulatedRun(content, steps)
        if type(content) is Endless:
            raise TrappedRunError(ChainTrap([node]))
        if steps == max_steps:
            raise StepLimitError
        steps += 1
        if not steps & 63:
            deadline.check()
            if steps == next_search_step:
                next_search_step *= 2
                _search_for_trap((node, memory), strategy, steps // _STEPS_PER_STATE_SEARCHED, deadline)
        moves = get_validated_transitions(strategy, node, memory)
        if isinstance(moves, Follow):
            assert type(content) is Choice
            if observer is not None and moves.excluding:
                observer(node, moves)
            option = drawn.pop(node, None) if drawn else None
            if option is None or option in moves.excluding:
                option = draw_option(content, moves.excluding, rng)
            node, memory = node.child(option), moves.memory
        else:
            if observer is not None:
                observer(node, moves)
            node, memory = moves.states[_sample_index(moves.probabilities, rng)]


def draw_option(choice: Choice, excluding: Collection[int], rng: Random) -> int:
    if choice.weighted is None:
        option = rng.randrange(choice.width - len(excluding))
        for excluded in sorted(excluding):
            option += excluded <= option
        return option
    if not excluding:
        return _sample_index(choice.weighted, rng)
    options, probabilities = get_remaining_options(choice, excluding)
    return options[_sample_index(probabilities, rng)]


def _sample_index(probabilities: Sequence[mpq], rng: Random) -> int:
    remainder = rng.random()
    for index, p in enumerate(probabilities):
        remainder -= float(p)
        if remainder < 0:
            return index
    return len(probabilities) - 1


def _search_for_trap(state: StrategyState, strategy: Strategy, limit: int, deadline: Deadline) -> None:
    """Raise `TrappedRunError` if at most `limit` states, with a trap, are reachable from `state`."""
    try:
        chain = StrategyChain(state, strategy, deadline, min(limit, MAX_CHAIN_STATES))
        compute_expected_visits(chain, deadline)
    except ChainLimitError:
        return
    except NotAbsorbingError as error:
        raise TrappedRunError(chain.find_trap(error.state)) from None
