from gmpy2 import mpq

from luck_ls.inference.results import Blame, BranchUse, DrawUse, Profile
from luck_ls.inference.strategy_results import Comparison, ProbabilityShift, StrategyRow
from luck_ls.render.comparison_text import format_comparison
from luck_ls.render.profile_text import format_draw, format_profile
from luck_ls.runtime.outcomes import Reason
from tests.render.factories import make_span, strip_newlines


def test_a_profile():
    profile = Profile(
        "q",
        [BranchUse(make_span("| «Empty»"), mpq(3, 2), mpq(1, 2))],
        [DrawUse(make_span("«!x»"), mpq(2, 3), [(0, 0, mpq(1, 2)), (1, 4, mpq(1, 8))])],
        [Blame(make_span("«x < y»"), Reason.EMPTY_DOMAIN, mpq(1, 5))],
        mpq(1, 5),
    )
    assert format_profile(profile) == strip_newlines("""
q: one run without backtracking, exact

of its case                 times a run  branch
        1/2  50.00%  █████          1.5  a.luck:1:3: Empty

a.luck:1:1: !x: draws a run: 2/3 (0.6667)
share                      integer
  1/2  50.00%  ██████████  0
  1/8  12.50%  ██▌         each of 1..4

of all runs              ∅
        1/5  20.00%  ██  a.luck:1:1: no integer fits: x < y
        1/5  20.00%  ██  in all
""")


def test_a_draw_of_many_shares_accounts_for_the_rest():
    values = [(number, number, mpq(number, 465)) for number in range(1, 31)]
    *listed, rest = format_draw(DrawUse(make_span("«!x»"), mpq(1), values)).splitlines()[1:]
    assert [int(line.split()[-1]) for line in listed] == list(range(11, 31))
    assert rest.split() == ["11/93", "11.83%", "…", "10", "other", "integers", "together"]


def test_every_figure_of_an_estimated_strategy_is_marked():
    moved = [ProbabilityShift("A", mpq(1, 2), mpq(1, 4), (0.125, 0.375))]
    row = StrategyRow(
        "hopeless:9",
        "estimate",
        None,
        mpq(7, 2),
        0.25,
        0.5,
        0.535,
        moved,
        samples=400,
        kl_interval=(0.4, 0.6),
    )
    assert format_comparison(Comparison("q", ("v",), "kl", 0.01, [row], "hopeless:9")) == strip_newlines("""
q: cost = KL + 0.01 × steps

strategy    absorbing  method    steps  Bhattacharyya    KL    cost
hopeless:9  unknown    estimate   ≈3.5          ≈0.25  ≈0.5  ≈0.535  cheapest

hopeless:9
  From 400 samples, with 95% confidence: KL 0.4 to 0.6.
  π given success                       ρ  moved most
           50.00%  ≈25.00% (12.50–37.50%)  A

The cheapest is hopeless:9, at ≈0.535 (estimate).
""")
