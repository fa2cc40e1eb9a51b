from hypothesis import given, settings
from hypothesis import strategies as st

from luck_ls.ide.diagnostic_offsets import remap_diagnostics
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.syntax.source import Source, Span

texts = st.text("ab\n", max_size=8)


def shift_spans(before, after, start, end):
    diagnostic = Diagnostic("code", Span(Source("f", before), start, end), "")
    return [each.span for each in remap_diagnostics([diagnostic], [Source("f", after)])]


@settings(derandomize=True, deadline=None)
@given(texts, texts, texts, texts)
def test_a_diagnostic_follows_its_text_through_an_edit_on_one_side(left, right, old, new):
    for before, after in [
        (f"{left}{old}X {right}", f"{left}{new}X {right}"),
        (f"{left}X {old}{right}", f"{left}X {new}{right}"),
    ]:
        start = after.index("X")
        assert shift_spans(before, after, before.index("X"), before.index("X") + 1) == [
            Span(Source("f", after), start, start + 1)
        ]


def test_a_diagnostic_is_dropped_when_its_text_is_edited_or_extended():
    assert shift_spans("P >= 30%\n", "P >= 40%\n", 0, 8) == []
    assert shift_spans("mean >= 3\n", "mean >= 30\n", 0, 9) == []
