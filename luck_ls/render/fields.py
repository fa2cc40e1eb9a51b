"""The fields of a query as histograms, and as JSON."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from gmpy2 import mpfr, mpq

from luck_ls.fields.results import MIN_REPORTED_SKEW, Field, FieldBin, Fields
from luck_ls.ir.printer import show_integer
from luck_ls.render.json import Json, serialize_location
from luck_ls.render.layout import PLAIN, Layout, TableColumn, format_bar, format_heading, join_paragraphs
from luck_ls.util.numbers import format_counted_noun, format_percent, format_real

_BAR_LENGTH = 16


def format_fields(result: Fields, layout: Layout = PLAIN) -> str:
    heading = [
        format_heading(
            result.query, f"fields under {result.strategy}, {_format_method(result.samples)}", layout
        )
    ]
    if uniform := result.uniform:
        solutions = format_counted_noun(uniform.solutions, "solution")
        heading.append(
            f"Beside them: the uniform distribution over {solutions}, {_format_method(uniform.samples)}."
        )
    blocks = []
    for is_positional, group in groupby(result.fields, lambda field: field.is_positional):
        if is_positional:
            blocks.append(_format_positions(list(group), result, layout))
        else:
            blocks += [format_field(field, result, layout) for field in group]
    return join_paragraphs(heading, *blocks, [note.message for note in result.notes])


def format_field(field: Field, result: Fields, layout: Layout = PLAIN) -> list[str]:
    """A title line, and a row for each bin."""
    scale = max(max(each.p, each.uniform or 0) for each in field.bins)
    columns = [TableColumn("ρ", right=True), TableColumn(role="bar")]
    columns += [TableColumn("uniform", right=True), TableColumn(role="bar")] * (field.skew is not None)
    rows = []
    for each in field.bins:
        cells = [_format_share(each.p, result.samples), format_bar(each.p / scale, _BAR_LENGTH)]
        if each.uniform is not None and result.uniform:
            cells += [
                _format_share(each.uniform, result.uniform.samples),
                format_bar(each.uniform / scale, _BAR_LENGTH),
            ]
        rows.append([*cells, each.label])
    title = layout.apply_style(field.path, "heading")
    details = ", ".join(_describe_field(field, result, layout))
    return [
        f"{title}: {details}" if details else title,
        *layout.format_table([*columns, TableColumn()], rows),
    ]


def _describe_field(field: Field, result: Fields, layout: Layout) -> Iterator[str]:
    if field.mean is not None:
        yield f"mean {_format_number(field.mean, result.samples)}"
    if field.uniform_mean is not None and result.uniform:
        yield f"uniform mean {_format_number(field.uniform_mean, result.uniform.samples)}"
    if field.per_value != 1:
        yield f"{_format_number(field.per_value, result.samples)} in a value on average"
    if field.skew is not None and field.skew >= MIN_REPORTED_SKEW:
        yield layout.apply_style("far from uniform", "warning")


def _format_positions(fields: Sequence[Field], result: Fields, layout: Layout) -> list[str]:
    """One row for each position, since a histogram for each would bury the other fields."""
    titles = ["mean", "uniform mean", "likeliest", "ρ"]
    rows = []
    for field in fields:
        mode = max(field.bins, key=lambda each: each.p)
        means = zip(
            (field.mean, field.uniform_mean),
            (result.samples, result.uniform and result.uniform.samples),
            strict=True,
        )
        cells = ["" if mean is None else _format_number(mean, samples) for mean, samples in means]
        rows.append([*cells, mode.label, _format_share(mode.p, result.samples), field.path])
    columns = [
        TableColumn(title * any(row[at] for row in rows), right=True) for at, title in enumerate(titles)
    ]
    return layout.format_table([*columns, TableColumn("by position")], rows)


def _format_method(samples: int | None) -> str:
    return "exact" if samples is None else f"estimated from {format_counted_noun(samples, 'sample')}"


def _format_share(p: mpq, samples: int | None) -> str:
    return format_percent(p) if samples is None else f"≈{float(p):.1%}"


def _format_number(number: mpq, samples: int | None) -> str:
    return format_real(number) if samples is None else f"≈{format_real(number)}"


def serialize_fields(result: Fields) -> Json:
    uniform = result.uniform
    return {
        "query": result.query,
        "unknowns": list(result.unknowns),
        "strategy": result.strategy,
        "method": result.method,
        "samples": result.samples,
        "uniform": uniform and uniform._asdict() | {"solutions": show_integer(uniform.solutions)},
        "fields": [_serialize_field(field) for field in result.fields],
        "notes": [{"message": note.message} for note in result.notes],
    }


def _serialize_field(field: Field) -> Json:
    return {
        "path": field.path,
        "kind": field.kind,
        "type": field.type,
        "perValue": _serialize_real(field.per_value),
        "mean": _serialize_real(field.mean),
        "uniformMean": _serialize_real(field.uniform_mean),
        "skew": field.skew,
        "bins": [_serialize_bin(each, field) for each in field.bins],
        "occurrences": [serialize_location(span) for span in field.occurrences],
    }


def _serialize_bin(each: FieldBin, field: Field) -> Json:
    ends = (
        {}
        if field.kind == "constructor"
        else {"low": show_integer(each.low), "high": show_integer(each.high)}
    )
    return {
        "label": each.label,
        **ends,
        "p": str(each.p),
        "uniform": None if each.uniform is None else str(each.uniform),
    }


def _serialize_real(number: mpq | None) -> float | str | None:
    """A string if it exceeds the range of a float."""
    if number is None:
        return None
    return float(number) if abs(number) < 10**300 else f"{mpfr(number):.16g}"
