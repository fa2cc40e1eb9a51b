from gmpy2 import mpq

from luck_ls.inference.results import Blame, Distribution, OutcomeGroup, ResultNote
from luck_ls.render.distribution_text import format_distribution, summarize_distribution
from luck_ls.render.layout import Layout
from luck_ls.runtime.outcomes import Reason
from tests.render.factories import make_distribution, make_span, strip_newlines

PI = make_distribution(
    {"1/2": ["V2"], "1/10": ["V1"]},
    fail="2/5",
    blame=[Blame(make_span("f = «False»"), Reason.FALSE, mpq(2, 5))],
    valuations=2,
)
RHO = make_distribution(
    {"17/30": ["V2"], "13/30": ["V1"]}, strategy="hopeless:1", absorbing=True, steps=mpq(16, 5)
)


def parse_rows(text):
    """The words of each row of the table, without its bars."""
    lines = text.split("\n\n")[1].splitlines()[1:]
    return [[word for word in line.split() if word.strip("█▉▊▋▌▍▎▏▶")] for line in lines]


def test_pi():
    assert format_distribution(PI) == strip_newlines("""
q: π, exact

   π                                v
 1/2  50.00%  ████████████████████  V2
1/10  10.00%  ████                  V1
 2/5  40.00%  ████████████████      ∅
 2/5  40.00%                          a.luck:1:5: rejected: False

Different values: 2
""")


def test_the_summary_has_the_exact_failure_mass():
    assert summarize_distribution(PI) == "π, exact; 2 values; ∅ 2/5 (40.00%)"


def test_rho_beside_pi():
    assert format_distribution(RHO, PI) == strip_newlines("""
q: π, exact; ρ under hopeless:1, exact

   π                         ρ                      v
 1/2  50.00%  ████████▉  17/30  56.67%  ██████████  V2
1/10  10.00%  █▊         13/30  43.33%  ███████▋    V1
 2/5  40.00%  ███████        0      0%              ∅
 2/5  40.00%                                          a.luck:1:5: rejected: False

Expected steps: 16/5 (3.2)
""")


def test_the_rest_of_pi_counts_what_only_pi_lists():
    rho = make_distribution({"3/5": ["V1"]}, omitted="2/5", strategy="local")
    assert parse_rows(format_distribution(rho, PI))[:2] == [
        ["1/10", "10.00%", "3/5", "60.00%", "V1"],
        ["1/2", "50.00%", "2/5", "40.00%", "…", "other", "values"],
    ]


def test_a_value_omitted_from_pi_is_not_shown_as_zero():
    text = format_distribution(RHO, make_distribution({"1/2": ["V2"]}, omitted="1/2"))
    assert parse_rows(text)[1] == ["?", "13/30", "43.33%", "V1"]


def test_bounds_are_marked_on_every_figure():
    bounds = make_distribution(
        {"1/2": ["A"]}, "bounds", omitted="1/4", unexplored="1/4", notes=[ResultNote("why", make_span("«f»"))]
    )
    text = format_distribution(bounds)
    assert [row[0] for row in parse_rows(text)] == ["≥1/2", "≥1/4", "≥0", "1/4"]
    assert text.startswith("q: π, bounds\n")
    assert "a.luck:1:1: why" in text
    assert summarize_distribution(bounds) == "π, bounds; unexplored 25.00%"


def test_an_estimate_shows_its_interval_and_no_fraction():
    ties = [OutcomeGroup(mpq(3, 4), ["A"], (0.625, 0.875))]
    text = format_distribution(Distribution("q", ("v",), "estimate", ties, fail=mpq(1, 4), samples=1000))
    assert text.startswith("q: π, estimate from 1,000 samples\n")
    assert parse_rows(text) == [["≈75.00%", "62.50–87.50%", "A"], ["≈25.00%", "22.41–27.78%", "∅"]]


def test_a_huge_fraction_is_marked_as_rounded():
    p = mpq(1, 3) + mpq(1, 7**10_000)
    text = format_distribution(make_distribution({p: ["A"]}, fail=1 - p))
    assert [row[0] for row in parse_rows(text)] == ["≈0.333333", "≈0.666667"]
    assert "too long for the table" in text


def test_integers_make_a_histogram():
    text = format_distribution(make_distribution({"1/2": ["10"], "1/4": ["9", "-1"]}))
    assert [row[-1] for row in parse_rows(text)] == ["-1", "9", "10", "∅"]


def test_a_large_remainder_does_not_flatten_the_bars():
    value, fail = format_distribution(make_distribution({"1/100": ["A"]}, fail="99/100")).splitlines()[3:5]
    assert "█" * 20 in value
    assert "█▶" in fail


def test_values_are_shortened_only_to_fit_a_width():
    long = make_distribution({"1": [str(list(range(1000)))]})
    assert str(list(range(1000))) in format_distribution(long)
    row = format_distribution(long, layout=Layout(width=80)).splitlines()[3]
    assert len(row) == 80 and "[0, 1, 2" in row and row.endswith("998, 999]")


def test_a_chain_that_is_not_absorbing_has_no_table():
    trapped = make_distribution(
        {}, strategy="parent", absorbing=False, notes=[ResultNote("a trap", make_span("«f»"))]
    )
    assert format_distribution(trapped) == strip_newlines("""
q: no ρ under parent, as backtracking may never end

a.luck:1:1: a trap
""")
