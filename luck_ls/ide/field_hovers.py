"""The histograms that a hover over a variable or a record accessor shows."""

from collections import defaultdict

from luck_ls.fields.results import Fields
from luck_ls.ide.actions import HoverPart
from luck_ls.ide.markdown import format_code_block, render_markdown
from luck_ls.render.fields import format_field
from luck_ls.render.layout import Layout
from luck_ls.syntax.source import Span
from luck_ls.util.numbers import format_counted_noun

_LAYOUT = Layout(width=100)
_MAX_FIELDS_PER_HOVER = 3


def make_field_hovers(result: Fields) -> list[HoverPart]:
    method = (
        "exact"
        if result.samples is None
        else f"estimated from {format_counted_noun(result.samples, 'sample')}"
    )
    title = render_markdown(t"In the values of {result.query:code} under {result.strategy}, {method}:")
    histograms: defaultdict[Span, list[str]] = defaultdict(list)
    for field in result.fields:
        text = "\n".join(format_field(field, result, _LAYOUT))
        for span in field.occurrences:
            histograms[span].append(text)
    return [
        HoverPart(span, f"{title}\n\n" + format_code_block("\n\n".join(texts[:_MAX_FIELDS_PER_HOVER])))
        for span, texts in histograms.items()
    ]
