import json

import pytest
from gmpy2 import mpq

import luck_ls
from luck_ls.lint.expectation_parser import parse_expectation
from luck_ls.lint.expectations import decide_expectation
from luck_ls.syntax.source import Source
from luck_ls.util.deadline import Deadline
from tests.cli.command_runner import CASES, run_luck

BST = (CASES / "bst.luck").read_text(encoding="utf-8")
ENDLESS = luck_ls.load(CASES / "endless.luck")


def check_lines(lines, query="bst 2 0 3"):
    return luck_ls.loads(f"-- >>> {query}\n{lines}\n{BST}").check()


@pytest.mark.parametrize(
    ("text", "verdict", "value"),
    [
        ("P(tree == Empty) == 1/3", "passed", "1/3"),
        ("P(tree == Empty) > 1/3", "failed", "1/3"),
        ("P(tree == Empty) >= 33.34%", "failed", "1/3"),
        ("P(tree == Empty) /= 0.3333333333333333333333 -- exact", "passed", "1/3"),
        ("P(tree == Empty) == 50 % under restart", "passed", "1/2"),
        ("P(True) < 1 under pi", "passed", "2/3"),
        ("P(@size >= 1) between 60% and 70%", "passed", "2/3"),
        ("P(@count Node == 9) > 0", "failed", "0"),
        ("mean(nodes tree) <= 1", "passed", "1"),
        ("mean(0 - nodes tree) < 0", "passed", "-1"),
        ("mean(@size) between 0 and 1/2 under π", "failed", "3/4"),
        ("fail < 30%", "failed", "1/3"),
        ("P(∅) == 1/3", "passed", "1/3"),
    ],
)
def test_an_expectation_is_decided_exactly(text, verdict, value):
    result = luck_ls.loads(BST).query("bst 2 0 3").expect(text)
    assert (result.verdict, result.value, result.method) == (verdict, mpq(value), "exact")
    assert bool(result) == (verdict == "passed")


def test_steps_are_the_strategys():
    query = luck_ls.loads(BST).query("bst 2 0 3")
    for strategy in ("restart", "local", "hopeless:1"):
        assert query.expect(f"steps == {query.distribution(strategy).steps} under {strategy}")


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("P(n >= 2) > 24% under pi", "passed"),
        ("P(n >= 2) > 26% under pi", "failed"),
        ("P(n >= 2) == 25% under pi", "undecided"),
        ("P(n >= 2) /= 25% under pi", "undecided"),
        ("P(n >= 2) >= 25% under restart", "undecided"),
    ],
)
def test_bounds_decide_only_what_they_prove(text, verdict):
    assert ENDLESS.query("flips 0").expect(text).verdict == verdict


def test_pi_bounds_a_strategy_that_has_only_an_estimate():
    flips = ENDLESS.query("flips 0")
    verdicts = [flips.expect(f"P(n == 0) {condition}").verdict for condition in ("> 49%", "> 51%")]
    assert verdicts == ["passed", "failed"]


def decide_by_sampling(text, timeout=300):
    query = luck_ls.loads(BST).query("bst 2 0 3")
    expectation = parse_expectation(Source("<expectation>", text).full_span)
    return decide_expectation(
        query.checked, query.compiled, expectation, Deadline(timeout), max_exact_seconds=0
    )


@pytest.mark.parametrize(
    ("text", "verdict", "true_value"),
    [
        ("P(tree == Empty) > 25%", "passed", "1/3"),
        ("P(tree == Empty) > 40%", "failed", "1/3"),
        ("P(tree == Empty) > 40% under restart", "passed", "1/2"),
        ("P(tree == Empty) == 0", "failed", "1/3"),
        ("P(True) < 80% under pi", "passed", "2/3"),
        ("P(@size >= 1) between 60% and 75% under hopeless", "passed", "2/3"),
        ("fail < 25%", "failed", "1/3"),
        ("mean(nodes tree) between 0.8 and 1.2", "passed", "1"),
        ("mean(@size) > 0.9 under pi", "failed", "3/4"),
    ],
)
def test_a_sequential_test_decides_an_expectation(text, verdict, true_value):
    result = decide_by_sampling(text)
    assert (result.verdict, result.method, result.is_statistical) == (verdict, "estimate", True)
    assert result.interval[0] <= mpq(true_value) <= result.interval[1]
    assert "statistical" in result.diagnostic.message


def test_sampled_steps_contain_the_exact_mean():
    result = decide_by_sampling("steps < 100 under restart")
    assert result
    assert (
        result.interval[0]
        <= luck_ls.loads(BST).query("bst 2 0 3").distribution("restart").steps
        <= result.interval[1]
    )


@pytest.mark.parametrize(
    "text", ["P(tree == Empty) == 1/3", "P(True) == 1", "mean(3) == 3", "P(True) > 50% under parent"]
)
def test_samples_do_not_prove_equality_or_absorption(text):
    assert decide_by_sampling(text, timeout=0.5).verdict == "undecided"


def test_an_undefined_measure_fails():
    assert "no ρ" in ENDLESS.query("spin").expect("P(b) >= 0").message
    assert (
        luck_ls.loads("fun f x = x < 0 && x > 0").query().expect("mean(x) >= 0 under pi").verdict == "failed"
    )


@pytest.mark.parametrize(
    ("line", "code", "covered"),
    [
        ("Q(tree) > 1", "invalid-expectation", "Q(tree)"),
        ("P(nodes (tree > 1) > 0", "invalid-expectation", "("),
        ("P(True) = 1", "invalid-expectation", "="),
        ("P(True) > 30", "invalid-expectation", "30"),
        ("P(True) > 1/0", "invalid-expectation", "1/0"),
        ("P(True) >", "invalid-expectation", ""),
        ("P(True) > 0 under evil.py:Run", "invalid-expectation", "evil.py:Run"),
        ("P(True) > 0 or so", "invalid-expectation", "or so"),
        ("fail < 1% under local", "invalid-expectation", "local"),
        ("mean(@size) between 2 and 1", "invalid-expectation", "1"),
        ("P(nodes tree) > 0", "invalid-expectation", "nodes tree"),
        ("mean(tree) > 0", "invalid-expectation", "tree"),
        ("P( nodse tree > 1) > 0", "unknown-name", "nodse"),
        ("mean(nodes 3) > 0", "type-mismatch", "3"),
        ("mean(@count Nod) > 0", "unknown-constructor", "@count Nod"),
        ("mean(1 / nodes tree) > 0", "failed-expectation", "mean(1 / nodes tree) > 0"),
    ],
)
def test_a_bad_line_is_a_located_error(line, code, covered):
    report = check_lines(f"-- expect {line}")
    (result,) = report.diagnostics
    assert (result.code, result.span.text, result.span.source.get_position(result.span.start)[0]) == (
        code,
        covered,
        1,
    )
    assert not report


@pytest.mark.parametrize("between", ["\n", "fun other = 1\n", "(* remark *)\n", "fun other = 1 "])
def test_a_detached_expectation_is_an_error(between):
    assert [each.code for each in check_lines(f"{between}-- expect fail < 1%").diagnostics] == [
        "detached-expectation"
    ]


def test_prose_is_ignored():
    report = check_lines("-- A remark.\n-- expect fail < 50%\n\n-- expect steps to grow\n-- allow for that")
    assert (report.diagnostics, len(report.expectations)) == ([], 1)


def test_an_error_in_the_query_is_reported_once():
    assert [each.code for each in check_lines("-- expect fail < 1%", "bts 2").diagnostics] == ["unknown-name"]


def test_the_command_exits_with_1_unless_every_expectation_passes(tmp_path):
    path = tmp_path / "main.luck"
    path.write_bytes(f"\ufeff-- >>> bst 2 0 3\n\t-- expect fail < 1%\n{BST}".replace("\n", "\r\n").encode())
    assert ":2:12: error: `fail` under π is 1/3 (33.33%)" in run_luck("check", path, status=1)[1]
    (result,) = json.loads(run_luck("check", path, "--json", status=1)[0])["expectations"]
    assert (result["verdict"], result["value"], result["line"]) == ("failed", "1/3", 2)

    flips = (CASES / "endless.luck").read_text(encoding="utf-8")
    path.write_text(f"-- >>> flips 0\n-- expect P(n == 0) == 1/2 under pi\n{flips}", encoding="utf-8")
    assert "0 of 1 expectation met, 1 undecided" in run_luck("check", path, "--timeout=3", status=1)[0]
    assert "undecided" in run_luck("check", path, "--allow-undecided", "--timeout=3")[1]


def test_an_estimate_fails_the_command():
    output, _ = run_luck("check", "faults/undecided.luck", "--json", "--timeout=3", status=1)
    (result,) = json.loads(output)["expectations"]
    assert (result["verdict"], result["statistical"]) == ("failed", True)
    assert mpq(result["interval"][0]) < mpq(1, 20) < mpq(result["interval"][1])


def test_an_unfinished_health_check_fails_strict_mode(tmp_path):
    path = tmp_path / "main.luck"
    path.write_text(f"-- >>> bst 2 0 3\n{BST}", encoding="utf-8")
    run_luck("check", path, "--timeout=0")
    assert "1 health check unfinished" in run_luck("check", path, "--timeout=0", "--strict", status=1)[0]


def test_a_report_with_an_undecided_expectation_is_false():
    report = luck_ls.loads(f"-- >>> bst 40 0 80\n-- expect fail == 0\n{BST}").check(timeout=0)
    assert not report
    assert report.is_passing(allow_undecided=True)
