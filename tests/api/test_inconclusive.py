"""`Query.test` where the time limit allows fewer tests than requested."""

import luck_ls
from luck_ls.backtracking.builtin import Local
from luck_ls.inference.compiled_query import Feature
from luck_ls.ir.lowering import lower_property
from luck_ls.testing.properties import PropertyTest, StageLimits
from luck_ls.util.deadline import Deadline

MODULE = luck_ls.loads("fun number x = 0 <= x && x < 1000000000000\nfun digit x = 0 <= x && x < 10")


def test_too_few_tests_without_a_proof_are_inconclusive():
    verdict = MODULE.query("number").test("x * x >= x", tests=10**9, seed=0, timeout=1)
    assert (verdict.status, verdict.holds, bool(verdict)) == ("inconclusive", None, False)
    assert f"Only {verdict.samples:,} of 1,000,000,000 tests" in str(verdict)


def compute_verdict(text, expression, tests, **limits):
    query = MODULE.query(text)
    compiled_property = Feature(expression, lower_property(query.checked, query.compiled.program, expression))
    test = PropertyTest(
        query.compiled,
        Local(),
        compiled_property,
        Deadline(60),
        use_full_timeout=False,
        limits=StageLimits(**limits),
    )
    return test.compute_verdict(tests, seed=0)


def test_a_proof_needs_no_more_tests():
    verdict = compute_verdict("digit", "x < 10", 10**9, initial_tests=0)
    assert verdict.status == "holds"
    assert verdict.samples < 10**9


def test_tests_continue_after_a_failed_proof():
    limits = {"initial_tests": 0, "proof": 0, "negation": 0}
    passed = compute_verdict("number", "x * x >= x", 500, **limits)
    assert (passed.status, passed.samples) == ("passed", 500)
    failed = compute_verdict("number", "x / 50000000000 /= 7", 10_000, **limits)
    assert (failed.status, failed.value // 50000000000) == ("fails", 7)
    assert failed.samples > 1
