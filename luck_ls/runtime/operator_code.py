"""The code of arithmetic and comparisons: a Python operator for integers, otherwise a runtime call."""

from luck_ls.ir import terms as t
from luck_ls.ir.values import FALSE, TRUE
from luck_ls.runtime.choice_points import FREELY, PROBING, Mode
from luck_ls.runtime.integers import NEGATED

PYTHON_OPERATORS = {"/=": "!=", "/": "//"}
_MAX_INLINE_FACTOR = 1 << 62


def _format_integer_checks(*operands: str) -> list[str]:
    return [f"type({name}) is int" for name in operands if name.isidentifier()]


def format_arithmetic(term: t.Arithmetic, left: str, right: str, mode: Mode) -> str:
    checks = _format_integer_checks(left, right)
    if term.operator == "/":
        checks.append(right)
    elif term.operator == "*":
        checks += [
            f"-{_MAX_INLINE_FACTOR} < {left} < {_MAX_INLINE_FACTOR}",
            f"-{_MAX_INLINE_FACTOR} < {right} < {_MAX_INLINE_FACTOR}",
        ]
    direct = f"{left} {PYTHON_OPERATORS.get(term.operator, term.operator)} {right}"
    general = f"calculate({term.site}, {term.operator!r}, {left}, {right}, {mode is PROBING})"
    return f"{direct} if {' and '.join(checks) or True} else {general}"


def format_comparison(term: t.Compare, left: str, right: str, mode: Mode) -> str:
    relation = NEGATED[term.operator] if mode is FALSE else term.operator
    operands = f"{term.site}, {relation!r}, {left}, {right}"
    if mode is PROBING or mode is FREELY:
        holds, otherwise = "T", "F"
        general = f"{'decide' if mode is PROBING else 'compare'}({operands})"
    else:
        holds, otherwise = "T" if mode is TRUE else "F", f"fail({term.site})"
        general = f"constrain({operands}) and {holds}"
    direct = f"{holds} if {left} {PYTHON_OPERATORS.get(relation, relation)} {right} else {otherwise}"
    return f"({direct}) if {' and '.join(_format_integer_checks(left, right)) or True} else {general}"
