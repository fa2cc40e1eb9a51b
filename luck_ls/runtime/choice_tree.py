"""The choice tree of a query, expanded on demand."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from luck_ls.ir.printer import show_integer
from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.calls import Diverged, LoopDetector
from luck_ls.runtime.choice_points import Code, Environment
from luck_ls.runtime.choices import NUMERIC_WEIGHTS, ChoiceHandler, OptionSet, WeightModel
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.integers import get_nth_value
from luck_ls.runtime.limits import TooDeep, raise_recursion_limit
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.outcomes import Failure, RunError
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.solutions import SolutionDraw, label_solution
from luck_ls.runtime.stack_inspection import find_runaway_site
from luck_ls.runtime.store import Store, StoreFactory
from luck_ls.runtime.tree_nodes import Choice, Content, Endless, Node, Success
from luck_ls.runtime.unknowns import Unknown
from luck_ls.util.deadline import Deadline, OutOfTime

_MIN_LOOKAHEAD = 16


class _LookaheadComplete(Exception):
    pass


class ChoiceTree(ChoiceHandler):
    """The choice handler that expands a node by replaying the run from the root.

    The run continues along the most probable options to twice that depth, so a long trace takes linear time.
    """

    def __init__(
        self,
        program: Program,
        settings: Settings,
        deadline: Deadline,
        *,
        labels: bool = False,
        create_store: StoreFactory = Store,
        weight_model: WeightModel = NUMERIC_WEIGHTS,
    ) -> None:
        super().__init__(create_store(ResourceMonitor(program, deadline, "listing traces")), weight_model)
        self._loop_detector = LoopDetector(self.store)
        self.evaluator = Evaluator(
            program, settings, self.store, self, self._loop_detector, logs_labels=labels
        )
        self.root = self._current = Node(None, 0, self._expand)
        self._replay_path: list[Node] = []
        """The remaining path to the target node, in reverse order."""
        self._stop_depth = 0
        self._open_choice: Node | None = None

    def _expand(self, target: Node) -> None:
        self.monitor.check_deadline()
        self._current, self._open_choice, self._replay_path = target, None, []
        while self._current.parent is not None:
            self._replay_path.append(self._current)
            self._current = self._current.parent
        self._stop_depth = target.depth + max(target.depth, _MIN_LOOKAHEAD)
        try:
            with raise_recursion_limit(), suppress(_LookaheadComplete):
                leaf = self._run_to_leaf()
                self._current.fill(leaf, self._open_choice)
        except RunError, OutOfTime:
            # An error below `target` is raised again when that node is expanded.
            if not target.is_expanded:
                raise

    def _run_to_leaf(self) -> Content:
        try:
            value = self.evaluator.generate()
            if value is None:
                return Failure(*self.store.failure)
            return Success(
                value,
                self.evaluator.program.valuation_text.show(value),
                self.evaluator.get_labels() if self.store.log else (),
            )
        except Diverged as loop:
            return Endless(loop.site)
        except RecursionError as error:
            raise TooDeep(find_runaway_site(self.evaluator.program, error)) from None

    def _advance(self, create_choice: Callable[[], Choice]) -> int:
        self._loop_detector.choice_count += 1
        if self._replay_path:
            self._current = self._replay_path.pop()
            return self._current.index
        choice = create_choice()
        self._current.fill(choice, self._open_choice)
        if self._current.depth >= self._stop_depth:
            raise _LookaheadComplete
        index = 0 if choice.weighted is None else choice.weighted.index(max(choice.weighted))
        self._current = self._current.child(index)
        return index

    def precompute(self, option_set: OptionSet) -> Choice:
        point, indices = option_set.point, option_set.indices
        probabilities = tuple(self.weight_model.get_probabilities(point, option_set.weights))
        return Choice(point.site, len(indices), probabilities, lambda index: point.labels[indices[index]])

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        node, outer = self._current, self._open_choice
        index = self._advance(lambda: option_set.data)
        self._open_choice = node
        result = options[option_set.indices[index]](environment)
        if result is not None:
            self._open_choice = outer
        return result

    def pick_integer(self, site: Site, unknown: Unknown) -> int:
        low, high, holes, _ = unknown.state

        def label(index: int) -> str:
            return show_integer(get_nth_value(low, holes, index))

        return get_nth_value(
            low, holes, self._advance(lambda: Choice(site, high - low + 1 - len(holes), None, label))
        )

    def pick_solution(self, draw: SolutionDraw) -> Sequence[Value]:
        site, solutions = draw.site, draw.solutions
        return solutions.get_solution(
            self._advance(lambda: Choice(site, solutions.count, None, label_solution))
        )

    def pick_constructor(
        self, site: Site, unknown: Unknown, constructors: Sequence[Constructor]
    ) -> Constructor:
        return constructors[
            self._advance(
                lambda: Choice(site, len(constructors), None, lambda index: constructors[index].name)
            )
        ]
