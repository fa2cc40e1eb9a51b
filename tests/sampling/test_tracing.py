"""Traced runs follow the exact distribution. `LUCK_SEEDS` selects other random programs."""

from collections import Counter
from itertools import islice
from random import Random

import pytest

from luck_ls.api.module import loads
from luck_ls.backtracking.builtin import Local
from luck_ls.backtracking.exact_solver import solve_strategy
from luck_ls.inference.samples import Sampler
from luck_ls.runtime.choice_tree import ChoiceTree
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.runtime.outcomes import RunError
from luck_ls.sampling.tracing import deferral, recording, traced_runs
from luck_ls.sampling.tracing.final_draws import FinalDrawWriter
from luck_ls.sampling.tracing.networks import BitsetNetwork, MergingNetwork, SolverNetwork
from luck_ls.sampling.tracing.recorder import Recorder
from luck_ls.sampling.tracing.recording import RecordedInteger
from luck_ls.sampling.tracing.traced_runs import TracedRuns, is_traceable
from luck_ls.util.deadline import Deadline
from tests.oracle.linked_programs import DistinctRowsGenerator, generate_linked_program
from tests.oracle.programs import generate_small_program, get_seeds
from tests.oracle.text_programs import generate_text_program
from tests.sampling.fit import fits_distribution, get_masses

RUN_COUNT = 3000
MECHANISMS = [
    (FinalDrawWriter, "_write_ordered"),
    (FinalDrawWriter, "_write_unequal"),
    (BitsetNetwork, "sample"),
    (SolverNetwork, "sample"),
    (RecordedInteger, "calculate"),
    (RecordedInteger, "force"),
    (RecordedInteger, "_require"),
    (Recorder, "select_option"),
    (Recorder, "_remove_option"),
]


def create_runs(query, *, retrying=True):
    program, settings = query.compiled.program, query.compiled.settings
    return TracedRuns(program, settings, Deadline(), Random(1), retrying=retrying, untraced_work=10)


def sample_texts(query, *, retrying, run_count):
    runs, show = create_runs(query, retrying=retrying), query.compiled.program.valuation_text.show
    counts = Counter(runs.generate() for _ in range(run_count))
    return Counter({None if value is None else show(value): count for value, count in counts.items()})


def assert_follows_exact_distribution(query, run_count=RUN_COUNT):
    """Check π, ∅ included, and ρ under `local`."""
    pi = query.distribution(top=None, timeout=600)
    with raise_recursion_limit():
        masses = get_masses(pi) | ({None: pi.fail} if pi.fail else {})
        assert fits_distribution(sample_texts(query, retrying=False, run_count=run_count), masses)
        root = ChoiceTree(query.compiled.program, query.compiled.settings, Deadline()).root
        local = solve_strategy(root, Local(), Deadline())
        counts = sample_texts(query, retrying=True, run_count=run_count)
        del counts[None]
        assert fits_distribution(counts, local.rho if local.absorbing else {})


def test_random_linked_programs_take_each_mechanism_and_follow_the_exact_distribution(monkeypatch):
    used, program_counts = set(), Counter()
    for owner, name in MECHANISMS:

        def record_call(self, *arguments, key=(owner, name), method=getattr(owner, name)):  # noqa: B008
            used.add(key)
            return method(self, *arguments)

        monkeypatch.setattr(owner, name, record_call)
    for seed in get_seeds(40):
        source, oracle = generate_linked_program(seed)
        print(source)
        used.clear()
        assert_follows_exact_distribution(oracle.query)
        program_counts.update(used)
    assert [key for key in MECHANISMS if not program_counts[key]] == []


def test_deferred_disequalities_follow_the_exact_distribution(monkeypatch):
    monkeypatch.setattr(deferral, "MIN_DEFERRED_COUNT", 1)
    sample, deferred_sources, seeds = MergingNetwork.sample, set(), get_seeds(25)
    monkeypatch.setattr(
        MergingNetwork, "sample", lambda network: deferred_sources.add(source) or sample(network)
    )
    for seed in seeds:
        source, oracle = generate_linked_program(seed, DistinctRowsGenerator)
        print(source)
        assert_follows_exact_distribution(oracle.query)
    assert len(seeds) / 5 < len(deferred_sources) < len(seeds)


@pytest.mark.parametrize(
    "source",
    [
        "fun f xs = listOf 4 4 (fun e -> 0 <= fst e && fst e < snd e && snd e < 4) xs && distinct xs",
        "fun f xs = listOf 4 4 (listOf 3 3 (between 0 1)) xs && distinct xs",
    ],
)
def test_distinct_tuples_have_one_recording(source):
    query = loads(source).query(int_range=(0, 2), depth=5)
    runs = create_runs(query)
    assert [value for _ in range(100) if (value := runs.generate())] and runs._recording_count == 1
    counts = sample_texts(query, retrying=True, run_count=20_000)
    del counts[None]
    assert fits_distribution(counts, get_masses(query.distribution("local", top=None, timeout=600)))


@pytest.mark.parametrize(
    "condition",
    [
        "notElem (a, b) [(c, d)]",
        "case (a, d) /= (c, d) of | True -> True | 0 % False -> True end",
        "(a, b) /= (c, d) || a < 1",
        "(if (a, b) == (c, d) then False else True)",
        "(if a == c then b < 1 else True)",
        "(a, b) /= (c, d) && (d, a) /= (b, c)",
        "fix {notElem (a, b) [(c, d)]}",
        "(True !a) && a + b > 0",
    ],
)
def test_a_condition_after_deferred_disequalities_sees_their_merges(monkeypatch, condition):
    monkeypatch.setattr(deferral, "MIN_DEFERRED_COUNT", 1)
    prefix = "all (between 0 1) [a, b, c, d, e, g] && notElem (a, e) [(c, g)] && notElem (b, e) [(d, g)]"
    query = loads(f"fun f a b c d e g = {prefix} && ({condition})").query(int_range=(0, 1), depth=3)
    assert_follows_exact_distribution(query)


@pytest.mark.parametrize("seed", get_seeds(10))
@pytest.mark.parametrize("generate_program", [generate_small_program, generate_text_program])
def test_a_random_program_follows_the_exact_distribution(generate_program, seed):
    program, oracle = generate_program(seed)
    print(program)
    if not is_traceable(oracle.query.compiled.program):
        pytest.skip("the program has labels or `uniform`")
    assert_follows_exact_distribution(oracle.query)


@pytest.mark.parametrize(
    "source",
    [
        # Cliques: one domain, different domains, too few values, and a late unknown that is bound first.
        "fun f xs = listOf 5 5 (between 1 5) xs && distinct xs",
        "fun f xs y = listOf 4 4 (between 1 5) xs && between 2 6 y && distinct (y : xs)",
        "fun f xs = listOf 2 4 (between 1 3) xs && distinct xs",
        "fun f a b c = between 0 2 a && between 0 2 b && between 0 1 c && distinct [a, b, c]",
        # Bounds through later unknowns, a cycle of `<=`, and redundant links.
        "fun f a b c d = between 0 5 a && a < d && d < c && c <= b && b <= 5",
        "fun f a b c = between 0 3 a && a <= b && b <= c && c <= a",
        "fun f a b c = 0 <= a && a < b && a < c && b <= c && c < 5",
        "fun f n a b = between 1 3 n && n - 1 <= a && a < b && b <= n * 2",
        "fun f xs = listOf 0 3 (between 1 4) xs && sorted xs && distinct xs",
        # The integer range applies at the first draw of an infinite domain.
        "fun f a b = between 0 3 a && a < b",
        "fun f a b c = a < b && b /= c",
        # Holes, characters, and unbound data that occurs twice.
        "fun f a b = between 0 300 a && a /= 7 && b == a / 100 && a /= 299",
        "fun f a b = between 0 300 a && a /= 1 && a /= 150 && between 0 1 b && a /= b",
        "fun f c d = c >= '{' && c < d",
        "fun f c d = between '{' '~' c !c && c < d && ord d > 124",
        "fun f b c x = b == c && (b :: Bool) == b && between 0 2 x",
        "fun f {m :: 2} x = m == (m :: Maybe (Bool, Int)) && x > 1",
        "fun f {b :: 0} x = between 0 3 x !x && (x > 1 || (b :: Bool) == b)",
    ],
)
def test_edge_cases_follow_the_exact_distribution(source):
    assert_follows_exact_distribution(loads(source).query("f", int_range=(0, 2), depth=3), 6000)


@pytest.mark.parametrize(
    ("module", "name", "limit"),
    [
        (recording, "MIN_PROBABILITY", 0.1),
        (recording, "MAX_CODE_LENGTH", 500),
        (traced_runs, "MAX_TOTAL_CODE_LENGTH", 1500),
    ],
)
def test_runs_beyond_a_limit_keep_the_distribution(monkeypatch, module, name, limit):
    monkeypatch.setattr(module, name, limit)
    query = loads("fun f xs = listOf 0 3 (withEdges 0 3) xs && sum xs /= 3").query(int_range=(0, 2), depth=3)
    runs = create_runs(query)
    for _ in range(300):
        runs.generate()
    assert runs._recording_count and runs._unrecorded_count > 30 and not runs.is_profitable
    assert_follows_exact_distribution(query, 1500)


def test_an_index_is_uniform_over_all_random_bits():
    class RejectingRandom:
        def getrandbits(self, _):
            raise LookupError

    for count in range(1, 40):
        counts = Counter()
        for bits in range(64):
            try:
                counts[traced_runs._reduce_bits(RejectingRandom(), bits, 6, count)] += 1
            except LookupError:
                break
        assert counts == dict.fromkeys(range(count), 64 // count)


def test_a_division_by_zero_is_raised_by_the_runs_that_reach_it():
    runs, error_count = create_runs(loads("fun f a b = between 0 9 a && b == 90 / a").query()), 0
    for _ in range(2000):
        try:
            _, divisor, quotient = runs.generate()
            assert quotient == 90 // divisor
        except RunError:
            error_count += 1
    assert 140 < error_count < 260


def create_sampler(source, rng, **options):
    return Sampler(
        loads(source).query("f", int_range=(0, 2), depth=30).compiled, Local(), rng, 600, **options
    )


def test_a_stream_is_traced_and_keeps_its_distribution():
    source = "fun f xs = listOf 0 3 (between 1 4) xs && distinct xs && sum xs /= 3"
    query, sampler = loads(source).query(), create_sampler(source, Random(1))
    texts = map(query.compiled.program.valuation_text.show, islice(sampler, 3000))
    assert fits_distribution(texts, get_masses(query.distribution("local", top=None, timeout=600)))
    assert sampler.stream.attempts.fastest_runs._run_count > 1500


def test_a_stream_with_many_paths_stops_tracing():
    sampler = create_sampler("fun f xs = listOf 20 20 (fun x -> x < 1 || x > 1) xs", Random(1))
    sampler.stream._graph.stop()
    list(islice(sampler, 600))
    assert sampler.stream.attempts.is_settled and not isinstance(
        sampler.stream.attempts.fastest_runs, TracedRuns
    )


def test_a_traced_direct_stream_depends_only_on_the_seed():
    source = "fun f xs = listOf 19 20 (between 1 30) xs && distinct xs"
    results = []
    for seeds in range(20), reversed(range(20)):
        sampler = create_sampler(source, rng := Random(), direct=True)
        results.append({seed: rng.seed(seed) or sampler.draw() for seed in seeds})
        assert isinstance(sampler.stream.attempts.fastest_runs, TracedRuns)
    assert results[0] == results[1]
