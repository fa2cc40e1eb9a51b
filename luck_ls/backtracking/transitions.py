"""Calls a strategy's methods and validates their results."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from itertools import islice
from reprlib import repr as abbreviate_repr
from typing import NamedTuple

from gmpy2 import mpq, mpz

from luck_ls.backtracking.error_locations import make_method_error, wrap_method_exception
from luck_ls.backtracking.finite_tree import get_option_probabilities
from luck_ls.backtracking.limits import MAX_CHAIN_STATES
from luck_ls.backtracking.strategy import Follow, Memory, Node, Strategy, StrategyError
from luck_ls.backtracking.traps import format_address, get_path
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.tree_nodes import Choice
from luck_ls.util.deadline import OutOfTime

type StrategyState = tuple[Node, Memory]

# Inspecting a node evaluates the Luck program, so these errors are not attributed to the strategy.
_EVALUATION_ERRORS = (OutOfTime, RunError, MemoryError)
_ONE = mpq(1)


class ExplicitTransitions(NamedTuple):
    """States with positive probabilities that sum to 1. A state may occur more than once."""

    states: Sequence[StrategyState]
    probabilities: Sequence[mpq]


def get_initial_state(root: Node, strategy: Strategy) -> StrategyState:
    try:
        memory = strategy.initial_memory(root)
    except _EVALUATION_ERRORS:
        raise
    except (Exception, SystemExit) as error:
        raise wrap_method_exception(strategy, "initial_memory", error) from error
    if problem := _find_memory_error(memory):
        raise make_method_error(strategy, "initial_memory", problem)
    return root, memory


def get_validated_transitions(strategy: Strategy, node: Node, memory: Memory) -> Follow | ExplicitTransitions:
    """Return the validated transitions from a choice or a ∅ leaf.

    A returned `Follow` excludes only valid option indices, and never all of them.
    """
    try:
        result = strategy.transitions(node, memory)
        if isinstance(result, Follow):
            if result.excluding:
                result = Follow(result.memory, frozenset(result.excluding))
        elif type(result) is not list and hasattr(result, "__iter__"):
            result = list(islice(result, MAX_CHAIN_STATES + 1))
    except _EVALUATION_ERRORS:
        raise
    except (Exception, SystemExit) as error:
        raise wrap_method_exception(strategy, "transitions", error) from error
    if isinstance(result, Follow):
        if problem := _find_follow_error(node, result):
            raise _make_transition_error(strategy, node, problem)
        return result
    return _validate_transitions(strategy, node, result)


def describe_memory(strategy: Strategy, memory: Memory) -> str:
    try:
        description = strategy.describe(memory)
        if description is None:
            return "" if memory is None else repr(memory)
        return str(description)
    except (Exception, SystemExit) as error:
        raise wrap_method_exception(strategy, "describe", error) from error


def get_remaining_options(choice: Choice, excluding: Collection[int]) -> tuple[Sequence[int], Sequence[mpq]]:
    """Return the options not in `excluding`, and their renormalised probabilities."""
    probabilities = get_option_probabilities(choice)
    if not excluding:
        return range(choice.width), probabilities
    options = [option for option in range(choice.width) if option not in excluding]
    total = sum(probabilities[option] for option in options)
    return options, [probabilities[option] / total for option in options]


def _find_follow_error(node: Node, follow: Follow) -> str | None:
    width = node.width
    if not width:
        return "returned Follow, but a ∅ leaf has no children"
    if follow.excluding:
        for option in follow.excluding:
            if not isinstance(option, int) or not 0 <= option < width:
                return f"excluded {abbreviate_repr(option)}, but the options are 0 to {width - 1}"
        if len(follow.excluding) == width:
            return "excluded every option"
    return _find_memory_error(follow.memory)


def _validate_transitions(strategy: Strategy, node: Node, result: object) -> ExplicitTransitions:
    if type(result) is not list:
        raise _make_transition_error(
            strategy, node, f"returned {abbreviate_repr(result)}, not Follow or transitions"
        )
    if len(result) > MAX_CHAIN_STATES:
        raise _make_transition_error(strategy, node, f"returned more than {MAX_CHAIN_STATES:,} transitions")
    states, probabilities = [], []
    for transition in result:
        try:
            target, memory, p = transition
        except TypeError, ValueError:
            problem = f"returned {abbreviate_repr(transition)} instead of (node, memory, probability)"
            raise _make_transition_error(strategy, node, problem) from None
        if type(p) is int and p == 1:
            p = _ONE
        elif type(p) is not mpq:
            if not isinstance(p, (int, Fraction, mpz)):
                problem = f"returned the probability {abbreviate_repr(p)}, which is not an int or a Fraction"
                raise _make_transition_error(strategy, node, problem)
            p = mpq(p)
        if violation := _find_target_error(target) or _find_memory_error(memory):
            raise _make_transition_error(strategy, node, violation)
        if p is _ONE or p > 0:
            states.append((target, memory))
            probabilities.append(p)
        elif p:
            raise _make_transition_error(strategy, node, f"returned the negative probability {p}")
    if probabilities != [_ONE] and (total := sum(probabilities)) != 1:
        raise _make_transition_error(strategy, node, f"returned probabilities that sum to {total}, not 1")
    return ExplicitTransitions(states, probabilities)


def _find_target_error(target: object) -> str | None:
    if not isinstance(target, Node):
        return f"returned {abbreviate_repr(target)} instead of a node"
    if not target.is_expanded:
        # `Node.child` accepts any index. Validate from the root down, so that no invalid node is expanded.
        for step in get_path(target):
            if step.parent and not 0 <= step.index < step.parent.width:
                return f"returned the node {format_address(target)}, which is not in the tree"
    return None


def _find_memory_error(memory: Memory) -> str | None:
    try:
        hash(memory)
    except TypeError:
        text = abbreviate_repr(memory)
        return f"returned the memory {text}, which is not hashable (use tuples and frozensets)"
    return None


def _make_transition_error(strategy: Strategy, node: Node, problem: str) -> StrategyError:
    return make_method_error(strategy, "transitions", f"at the node {format_address(node)} {problem}")
