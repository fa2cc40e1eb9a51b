"""The call handler: the component of an `Evaluator` that executes function calls."""

from typing import Any

from luck_ls.ir.terms import Site
from luck_ls.ir.values import Value
from luck_ls.runtime.choice_points import PROBING, Code, Environment, Routine
from luck_ls.runtime.choices import Draw
from luck_ls.runtime.limits import MAX_CALL_DEPTH, TooDeep
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import Closure, resolve, reveal

_MIN_CHECKED_DEPTH = 64
_MAX_COMPARED_SUBTERMS = 64
_MIN_THROTTLED_DEPTH = 4_096


class Diverged(Exception):
    """The run does not terminate, and makes no further choice."""

    def __init__(self, site: Site) -> None:
        self.site = site


class CallHandler:
    """Runs each call directly."""

    intercepts_calls = False
    """If False, generated code bypasses `call` except to apply a closure."""

    def call(self, site: Site, routine: Routine, arguments: Environment) -> Value:
        return routine.run(arguments)

    def reset(self) -> None:
        """Called before each run."""

    def run_iteration(self, body: Code, environment: Environment) -> Value:
        """Run the body of a `fix` once."""
        return body(environment)

    def wrap_draw(self, draw: Draw) -> Draw:
        """As `ChoiceHandler.wrap_draw`. Drawing data is a recursion, so a handler may treat it as a call."""
        return draw

    def reveal_undrawn(self, site: Site, value: Value) -> Value:
        """Reveal `value` for `Evaluator.is_drawn`. A handler may substitute a leaf for a drawn subterm."""
        return reveal(value)


class LoopDetector(CallHandler):
    """Raises `Diverged` when a call repeats an ancestor with no store change or choice in between.

    Each call is compared with one ancestor, the last at a depth that is a power of two (Brent's method).
    """

    intercepts_calls = True

    def __init__(self, store: Store) -> None:
        self.choice_count = 0
        """The choice handler increments this at each choice and draw."""
        self.depth = 0
        self._trail = store.trail
        self._monitor = store.monitor
        self._ancestors: dict[int, tuple[Any, Environment]] = {}
        self._skipped_depths = range(0)

    def call(self, site: Site, routine: Routine, arguments: Environment) -> Value:
        if not routine.recursive:
            return routine.run(arguments)
        self._monitor.count_step()
        depth = self.depth + 1
        if depth >= _MIN_CHECKED_DEPTH and self._repeats_ancestor(depth, routine, arguments):
            if routine.mode is PROBING:
                return None
            raise Diverged(site)
        if depth > MAX_CALL_DEPTH:
            raise TooDeep(site)
        self.depth = depth
        result = routine.run(arguments)
        self.depth = depth - 1
        return result

    def reset(self) -> None:
        self.depth = 0

    def _repeats_ancestor(self, depth: int, routine: Routine, arguments: Environment) -> bool:
        state = routine, len(self._trail), self.choice_count
        if depth & (depth - 1) == 0:
            self._ancestors[depth.bit_length()] = state, arguments
            return False
        ancestor_state, ancestor_arguments = self._ancestors[depth.bit_length()]
        if ancestor_state != state or depth in self._skipped_depths:
            return False
        equal = _compare_arguments(arguments, ancestor_arguments)
        if equal is None and depth > _MIN_THROTTLED_DEPTH:
            # Otherwise a traversal of a long, uniform list would do a full comparison at every call.
            self._skipped_depths = range(depth, depth + _MAX_COMPARED_SUBTERMS)
        return bool(equal)


def _compare_arguments(arguments: Environment, other_arguments: Environment) -> bool | None:
    """Whether both are structurally equal; None if that takes over `_MAX_COMPARED_SUBTERMS` comparisons."""
    pairs = list(zip(arguments, other_arguments, strict=True))
    for index, (one, other) in enumerate(pairs):
        one, other = resolve(one), resolve(other)
        if one is other or (type(one) is int and type(other) is int and one == other):
            continue
        if type(one) is Closure and type(other) is Closure:
            one, other = (one.function, *one.arguments), (other.function, *other.arguments)
        if index > _MAX_COMPARED_SUBTERMS:
            return None
        if type(one) is not tuple or type(other) is not tuple:
            return False
        if one[0] != other[0] or len(one) != len(other):
            return False
        pairs += zip(one[1:], other[1:], strict=True)
    return True
