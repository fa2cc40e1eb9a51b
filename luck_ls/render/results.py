"""Selects the formatter for a result's type."""

from luck_ls.util.rendering import OutputFormat, Renderable
lazy from luck_ls.explain.explanation import Explanation
lazy from luck_ls.fields.results import Fields
lazy from luck_ls.inference.results import Distribution, Profile, Traces
lazy from luck_ls.inference.strategy_results import ChainReport, Comparison
lazy from luck_ls.render.chain_text import format_chain
lazy from luck_ls.render.comparison_text import format_comparison
lazy from luck_ls.render.distribution_text import format_distribution
lazy from luck_ls.render.explanation import format_explanation
lazy from luck_ls.render.fields import format_fields
lazy from luck_ls.render.formulas import format_formulas
lazy from luck_ls.render.html import (
    format_comparison_html,
    format_distribution_html,
    format_preformatted_html,
)
lazy from luck_ls.render.profile_text import format_profile
lazy from luck_ls.render.traces_text import format_traces
lazy from luck_ls.render.tuning import format_tuning
lazy from luck_ls.render.verdicts import format_verdict
lazy from luck_ls.testing.verdicts import Verdict
lazy from luck_ls.tuning.results import Formulas, Tuning


def render_result(result: Renderable, output_format: OutputFormat) -> str:
    if output_format == "text":
        return _format_text(result)
    match result:
        case Distribution():
            return format_distribution_html(result)
        case Comparison():
            return format_comparison_html(result)
    return format_preformatted_html(_format_text(result))


def _format_text(result: Renderable) -> str:
    # Each case imports its class when it is reached, so the cheapest imports come first.
    match result:
        case Distribution():
            return format_distribution(result)
        case Traces():
            return format_traces(result)
        case Profile():
            return format_profile(result)
        case Comparison():
            return format_comparison(result)
        case ChainReport():
            return format_chain(result)
        case Verdict():
            return format_verdict(result)
        case Explanation():
            return format_explanation(result)
        case Fields():
            return format_fields(result)
        case Formulas():
            return format_formulas(result)
        case Tuning():
            return format_tuning(result)
    raise TypeError(f"no text format for {type(result).__name__}")
