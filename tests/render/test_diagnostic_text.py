from hypothesis import given, settings
from hypothesis import strategies as st

from luck_ls.render.diagnostic_text import format_diagnostic
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.syntax.source import Source, Span
from tests.render.factories import make_span, strip_newlines


def render_excerpt(text):
    return format_diagnostic(Diagnostic("code", make_span(text), "message")).partition("\n")[2]


def test_location_excerpt_related_locations_and_hint():
    diagnostic = Diagnostic(
        "duplicate",
        make_span("fun f = 1\nfun «f» = 2"),
        "`f` is declared twice",
        "rename one",
        related=((make_span("fun «f» = 1"), "the first"),),
    )
    assert format_diagnostic(diagnostic) == strip_newlines("""
a.luck:2:5: error: `f` is declared twice [duplicate]
  2 | fun f = 2
    |     ^
  a.luck:1:5: note: the first
  1 | fun f = 1
    |     -
  hint: rename one
""")


def test_marks_line_up_after_tabs():
    assert render_excerpt("\tx\t«yz»\r\n") == "  1 |     x    yz\n    |          ^^"


def test_marks_line_up_after_wide_and_combining_characters():
    assert render_excerpt("(* 🎲e\u0301 *) «漢»") == "  1 | (* 🎲e\u0301 *) 漢\n    | " + " " * 10 + "^^"


def test_an_empty_span_at_the_end_of_the_file():
    assert render_excerpt("fun f =«»") == "  1 | fun f =\n    |        ^"


def test_a_span_of_several_lines_shows_its_ends():
    assert render_excerpt("f = «case x of\n  | A -> 1\n  end» + 1") == strip_newlines("""
  1 | f = case x of
    |     ^^^^^^^^^
  …
  3 |   end + 1
    |   ^^^
""")


def test_a_very_long_line_is_truncated_around_the_span():
    line, marks = render_excerpt("1, " * 100_000 + "«oops»" + ", 2" * 100_000).split("\n")
    assert len(line) < 130
    assert line[marks.index("^") : len(marks)] == "oops"
    assert line.startswith("  1 | …") and line.endswith("…")


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from("ab \t\r\n\f\x1b\x00\x9b\u2028\u202e🎲\u200d"), max_size=300), st.data())
def test_control_characters_in_source_are_escaped(text, data):
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.integers(start, len(text)))
    source_line = format_diagnostic(Diagnostic("code", Span(Source(text, text), start, end), text, text))
    assert not set(source_line) & set("\t\r\f\x1b\x00\x9b\u2028\u202e")
    assert "^" in source_line or not text
