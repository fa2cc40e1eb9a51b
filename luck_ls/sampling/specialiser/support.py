"""The functions that specialised code calls, besides those of the evaluator."""

from collections.abc import Callable
from random import Random
from typing import Any

from luck_ls.ir.terms import Site
from luck_ls.ir.values import TRUE, Value
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.holes import NO_HOLES
from luck_ls.runtime.integers import UNCONSTRAINED, IntegerState, get_nth_value, undo_changes
from luck_ls.runtime.sorts import Sort
from luck_ls.runtime.unknowns import Closure, Unknown
from luck_ls.sampling.categorical import sample_uniform_index
from luck_ls.sampling.domain_tables import Domains
from luck_ls.sampling.option_tables import LAST_OPTION, NO_OPTIONS, OptionSelector


class RuntimeSupport:
    def __init__(self, evaluator: Evaluator, rng: Random) -> None:
        self.needs_final_draws = False
        """Whether the current run has put an `Unknown` in an output."""
        self.selector = OptionSelector(rng)
        self._evaluator = evaluator
        self._store = evaluator.store
        self._rng = rng
        self._getrandbits = rng.getrandbits
        self._domains = Domains(self._store)
        self._range_state = (*evaluator.settings.int_range, NO_HOLES, ())
        self._site = evaluator.program.entry.body.site

    def get_globals(self) -> dict[str, Any]:
        return {
            "LAST_OPTION": LAST_OPTION,
            "NO_HOLES": NO_HOLES,
            "NO_OPTIONS": NO_OPTIONS,
            "add_comparison": self._store.integers.add_comparison,
            "are_equal": self._are_equal,
            "begin_final_draws": self._evaluator.choices.begin_final_draws,
            "complete_integer": self._complete_integer,
            "create_data": _create_data,
            "create_integer": self._domains.create_integer,
            "domains": self._domains,
            "draw_data": self._draw_data,
            "draw_domain": self._draw_domain,
            "draw_ground": self._draw_ground,
            "draw_integer": self._draw_integer,
            "finalise": self._finalise,
            "getrandbits": self._getrandbits,
            "remove_option": self.selector.remove_option,
            "select_option": self.selector.select_option,
            "store": self._store,
            "support": self,
            "trail": self._store.trail,
            "undo": undo_changes,
            "unify_output": self._unify_output,
        }

    def _draw_integer(self, integer: Value) -> Value:
        """`Evaluator.draw` for an integer, with a shortcut for an unlinked interval."""
        while type(integer) is Unknown:
            if integer.value is None:
                state = integer.state
                low, high, holes, pending = self._range_state if state is UNCONSTRAINED else state
                if holes or pending or type(low) is float or type(high) is float:
                    return self._evaluator.draw_integer(self._site, integer)
                self._store.trail.append((integer, state))
                # `sample_uniform_index`, inline: this is the hottest call of the final draws.
                maximum = high - low
                while (index := self._getrandbits(maximum.bit_length())) > maximum:
                    pass
                integer.value = low + index
            integer = integer.value
        return integer

    def _draw_domain(self, state: IntegerState) -> Value:
        """Draw a new unknown with the domain `state`. No retry needs to undo that."""
        low, high, holes, _ = state
        if type(low) is type(high) is int:
            return get_nth_value(low, holes, sample_uniform_index(high - low + 1 - len(holes), self._rng))
        mark = len(self._store.trail)
        number = self._draw_integer(self._domains.create_integer(state))
        del self._store.trail[mark:]
        return number

    def _draw_data(self, unknown: Unknown, complete: Callable[[int], Value]) -> Value:
        """Draw the unbound `unknown` with the completion function of its sort."""
        assert unknown.sort
        if not unknown.sort.completable(unknown.state):
            return None
        self._store.assign(self._site, unknown, complete(unknown.state))
        return unknown.value

    def _draw_ground(self, site: Site, value: Value) -> Value:
        value = self._evaluator.draw(site, value)
        return self._store.concrete(value) if type(value) is tuple else value

    def _complete_integer(self, state: IntegerState) -> Value:
        """Draw an output early. A draw that gives ∅ is left to the final draws."""
        number = self._draw_domain(state)
        return self._finalise(self._domains.create_integer(state)) if number is None else number

    def _finalise(self, value: Value) -> Value:
        """`value` for an output, without its outermost bindings. An `Unknown` is left to the final draws."""
        while type(value) is Unknown and value.value is not None:
            value = value.value
        if type(value) is Unknown or (type(value) is tuple and len(value) > 1):
            self.needs_final_draws |= value is not self._evaluator.choices.last_solution
        return value

    def _unify_output(self, site: Site, value: Value, sort: Sort, depth: int) -> Value:
        """A new data unknown that is made equal to `value`, or None for ∅."""
        unknown = _create_data(sort, depth)
        return None if self._store.unify(site, unknown, value) else unknown

    def _are_equal(self, site: Site, left: Value, right: Value) -> bool:
        """Structural equality of ground values, which are not integers."""
        if type(left) is Closure:
            return self._store.decide(site, "==", left, right) is TRUE.value
        if left is right or left[0] is not right[0]:
            return left is right
        self._store.monitor.count_step()
        for index in range(1, len(left)):
            one, other = left[index], right[index]
            if one != other if type(one) is int else not self._are_equal(site, one, other):
                return False
        return True


def _create_data(sort: Sort, depth: int) -> Unknown:
    return Unknown(sort, depth if depth > 0 else 0)
