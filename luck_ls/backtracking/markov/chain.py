"""The reachable states of a Markov chain."""

from collections.abc import Callable, Hashable, Sequence

from gmpy2 import mpq

from luck_ls.backtracking.limits import MAX_CHAIN_STATES, ChainLimitError
from luck_ls.backtracking.strategy import Follow, Strategy
from luck_ls.backtracking.transitions import StrategyState, get_remaining_options, get_validated_transitions
from luck_ls.backtracking.traps import ChainTrap
from luck_ls.runtime.tree_nodes import Choice, Endless, Success
from luck_ls.util.deadline import Deadline

NO_SUCCESSORS: tuple[tuple[()], tuple[()]] = ((), ())


class MarkovChain[S: Hashable]:
    """States are indexed in breadth-first order from `initial`. An absorbing state has no targets."""

    def __init__(
        self,
        initial: S,
        successors: Callable[[S], tuple[Sequence[S], Sequence[mpq]]],
        limit: int,
        deadline: Deadline,
    ) -> None:
        self.states = states = [initial]
        self.targets: list[Sequence[int]] = []
        self.probabilities: list[Sequence[mpq]] = []
        intern_state = {initial: 0}.setdefault
        state_count = 1
        for state_index, state in enumerate(states):
            if not state_index & 255:
                deadline.check("{:,} states of the chain built", state_count)
            next_states, probabilities = successors(state)
            self.probabilities.append(probabilities)
            if not next_states:
                self.targets.append(())
                continue
            targets = []
            for target in next_states:
                target_index = intern_state(target, state_count)
                targets.append(target_index)
                if target_index == state_count:
                    states.append(target)
                    state_count += 1
            self.targets.append(targets)
            if state_count > limit:
                raise make_state_limit_error(limit)

    def find_reachable(self, start: int, is_passable: Callable[[int], bool] = lambda _: True) -> list[int]:
        return _find_reachable([start], lambda state: self.targets[state] if is_passable(state) else ())

    def find_trapped_states(self) -> set[int]:
        """Return the states from which no absorbing state is reachable."""
        sources: list[list[int]] = [[] for _ in self.states]
        for state, targets in enumerate(self.targets):
            for target in targets:
                sources[target].append(state)
        absorbing = [state for state, targets in enumerate(self.targets) if not targets]
        return set(range(len(sources))).difference(_find_reachable(absorbing, sources.__getitem__))


def make_state_limit_error(limit: int) -> ChainLimitError:
    return ChainLimitError(f"the chain has more than {limit:,} states")


def _find_reachable(start: list[int], neighbours: Callable[[int], Sequence[int]]) -> list[int]:
    reached, seen = list(start), set(start)
    for state in reached:
        for neighbour in neighbours(state):
            if neighbour not in seen:
                seen.add(neighbour)
                reached.append(neighbour)
    return reached


class StrategyChain(MarkovChain[StrategyState]):
    """A strategy's chain on a choice tree. An `Endless` leaf has a self-loop."""

    def __init__(
        self, initial: StrategyState, strategy: Strategy, deadline: Deadline, limit: int = MAX_CHAIN_STATES
    ) -> None:
        self._strategy = strategy
        self._limit = limit
        self._deviating: set[StrategyState] = set()
        """The states at a choice that do not follow the tree's probabilities."""
        super().__init__(initial, self._get_successors, limit, deadline)

    def is_activated_only_upon_backtracking(self) -> bool:
        if not self._deviating:
            return True
        states_before_failure = self.find_reachable(0, lambda state: not self.states[state][0].failed)
        return self._deviating.isdisjoint(self.states[state] for state in states_before_failure)

    def find_trap(self, state: int) -> ChainTrap:
        """Return the closed class of the recurrent state with index `state`."""
        return ChainTrap(list(dict.fromkeys(self.states[other][0] for other in self.find_reachable(state))))

    def _get_successors(self, state: StrategyState) -> tuple[Sequence[StrategyState], Sequence[mpq]]:
        node, memory = state
        content = node.content
        if type(content) is Success:
            return NO_SUCCESSORS
        if type(content) is Endless:
            return [state], [mpq(1)]
        moves = get_validated_transitions(self._strategy, node, memory)
        if isinstance(moves, Follow):
            assert type(content) is Choice
            if content.width > self._limit:
                raise make_state_limit_error(self._limit)
            if moves.excluding:
                self._deviating.add(state)
            options, probabilities = get_remaining_options(content, moves.excluding)
            memory = moves.memory
            return [(child, memory) for child in map(node.child, options)], probabilities
        if type(content) is Choice and not _follows_tree(state, *moves):
            self._deviating.add(state)
        return moves


def _follows_tree(
    state: StrategyState, next_states: Sequence[StrategyState], probabilities: Sequence[mpq]
) -> bool:
    node = state[0]
    option_probabilities: dict[int, mpq] = {}
    for (target, _), p in zip(next_states, probabilities, strict=True):
        if target.parent is not node:
            return False
        option_probabilities[target.index] = (
            option_probabilities[target.index] + p if target.index in option_probabilities else p
        )
    return all(p == node.probability(option) for option, p in option_probabilities.items())
