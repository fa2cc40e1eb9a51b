"""A distribution whose probabilities are formulas."""

from collections.abc import Mapping, Sequence

from luck_ls.render.distribution_text import format_distribution, format_query_title
from luck_ls.render.json import Json, serialize_distribution
from luck_ls.render.layout import PLAIN, Layout, TableColumn, format_heading, join_paragraphs
from luck_ls.render.locations import format_location
from luck_ls.tuning.rational_functions import strip_symbol_calls
from luck_ls.tuning.results import Formulas
from luck_ls.tuning.sweeps import SweepPoint
from luck_ls.util.numbers import format_percent
from luck_ls.util.text import escape_control_characters, shorten_text

_MAX_VALUE_WIDTH = 40
_MAX_SUMMARY_LENGTH = 200


def serialize_formulas(formulas: Formulas) -> Json:
    return {
        **serialize_distribution(formulas.distribution),
        "symbols": {name: str(value) for name, value in formulas.symbols.items()},
        "conditions": list(formulas.conditions),
        "domain": formulas.domain,
    }


def serialize_sweeps(sweeps: Mapping[str, Sequence[SweepPoint]]) -> Json:
    return {
        name: [
            {"value": str(value), "recomputed": recomputed, **serialize_distribution(distribution)}
            for value, distribution, recomputed in points
        ]
        for name, points in sweeps.items()
    }


def format_formula_rows(formulas: Formulas) -> list[Json]:
    """The rows of the editor's table of formulas."""
    found = formulas.distribution
    rows = [
        ("mean", found.mean),
        ("∅", found.fail or None),
        *[(outcome.value, outcome.p) for outcome in found.outcomes],
        ("steps", found.steps),
    ]
    return [{"label": label, "text": _format_formula(each)} for label, each in rows if each is not None]


def _format_formula(formula: object) -> str:
    return strip_symbol_calls(str(formula))


def summarize_formulas(formulas: Formulas) -> str:
    """In one line: the mean if there is one, or else the likeliest outcome."""
    found = formulas.distribution
    first = next(found.outcomes, None)
    if found.mean is not None:
        text = f"the mean is {_format_formula(found.mean)}"
    else:
        text = f"{first.value} has probability {_format_formula(first.p)}" if first else "no value is listed"
    return f"{found.query}: {shorten_text(text, _MAX_SUMMARY_LENGTH)}, where {formulas.domain}"


def format_formulas(formulas: Formulas, layout: Layout = PLAIN) -> str:
    """Formulas come last on their lines. One beside a long value gets a line of its own."""
    found, now = formulas.distribution, formulas.at(formulas.reference_values)
    if found.absorbing is False:
        return format_distribution(now, layout=layout)
    name = "π" if found.strategy is None else "ρ"
    lines = [
        (outcome.value, outcome.p, number.p)
        for outcome, number in zip(found.outcomes, now.outcomes, strict=True)
    ]
    rest = ("… others", found.omitted, now.omitted), ("∅", found.fail, now.fail)
    lines += [line for line in (*rest, ("(endless runs)", found.diverge, now.diverge)) if line[1]]
    rows = []
    for value, formula, p in lines:
        if len(value) > _MAX_VALUE_WIDTH:
            rows += [[format_percent(p), "", value], ["", "", f"  {_format_formula(formula)}"]]
        else:
            rows.append([format_percent(p), value, _format_formula(formula)])
    values = ", ".join(f"{symbol} = {value}" for symbol, value in formulas.reference_values.items())
    outcome = escape_control_characters(found.feature or ", ".join(found.unknowns))
    under = "" if found.strategy is None else f" under {found.strategy}"
    facts = [
        f"{label}: {_format_formula(formula)}"
        for label, formula in (
            ("Mean under ρ" if under else "Mean over the runs that succeed", found.mean),
            ("Expected steps", found.steps),
        )
        if formula is not None
    ]
    notes = [
        f"{format_location(note.span)}: {note.message}" if note.span else note.message for note in found.notes
    ]
    return join_paragraphs(
        [format_heading(format_query_title(found), f"{name}{under}, exact where {formulas.domain}", layout)],
        layout.format_table([TableColumn(values, right=True), TableColumn(outcome), TableColumn(name)], rows),
        [*facts, *map(escape_control_characters, notes)],
    )
