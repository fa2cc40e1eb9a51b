"""The rules for tests of literals and for the prelude's primitives."""

from luck_ls.ir.printer import show_integer
from luck_ls.ir.terms import Classify, Site
from luck_ls.ir.values import CONS, FALSE, NIL, TRUE, Constructor, Value
from luck_ls.runtime.choice_points import Mode
from luck_ls.runtime.choices import Constrain
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.store import Store, evaluate_relation
from luck_ls.runtime.unknowns import Unknown, force_value, reveal


class PrimitiveRules:
    """A `mode` is `PROBING` or the wanted constructor. Each rule returns None for ∅ or "not settled"."""

    def __init__(self, store: Store, constrain: Constrain) -> None:
        self._store = store
        self._constrain = constrain

    def classify_integer(self, term: Classify, value: Value, mode: Mode) -> Value:
        literals = term.literals
        if isinstance(mode, Constructor):
            if mode.index < len(literals):
                return self._constrain(term.site, "==", value, literals[mode.index]) and mode.value
            for literal in literals:
                if not self._constrain(term.site, "/=", value, literal):
                    return None
            return mode.value
        value = reveal(value)
        if type(value) is Unknown:
            return None
        if type(value) is int:
            return term.constructors[literals.index(value) if value in literals else -1].value
        matching = (
            index for index, literal in enumerate(literals) if evaluate_relation("==", value, literal)
        )
        return term.constructors[next(matching, -1)].value

    def test_empty(self, site: Site, value: Value, mode: Mode) -> Value:
        value = reveal(value)
        if type(value) is tuple:
            result = TRUE if value[0] is NIL else FALSE
            return result.value if mode is result or type(mode) is str else self._store.fail(site)
        if not isinstance(mode, Constructor):
            return None
        depth = value.state
        if not depth:
            self._store.extend_depth(value, 1)
        bound = self._store.bind(value, NIL if mode is TRUE else CONS)
        if bound and mode is FALSE:
            bound[2].state = depth
        return mode.value


def raise_invalid_code_point(site: Site, value: Value) -> Value:
    message = (
        f"`chr` was given {show_integer(force_value(reveal(value)))}, which is not a Unicode scalar value."
    )
    raise RunError(site, "invalid-code-point", message, "Use 0 to 55295, or 57344 to 1114111.")
