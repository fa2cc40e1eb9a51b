"""Constructs spans and results for the rendering tests."""

from gmpy2 import mpq

from luck_ls.inference.results import Distribution, OutcomeGroup
from luck_ls.syntax.source import Source, Span


def make_span(text, name="a.luck"):
    """The span between the markers « and » in `text`."""
    start, end = text.index("«"), text.index("»") - 1
    return Span(Source(name, text.replace("«", "").replace("»", "")), start, end)


def make_distribution(outcomes, method="exact", **fields):
    ties = [OutcomeGroup(mpq(p), values) for p, values in outcomes.items()]
    masses = {name: mpq(fields.pop(name, 0)) for name in ("omitted", "fail", "diverge", "unexplored")}
    return Distribution("q", ("v",), method, ties, **masses, **fields)


def strip_newlines(text):
    """Remove the leading and trailing newlines of a triple-quoted expected text."""
    return text.strip("\n")
