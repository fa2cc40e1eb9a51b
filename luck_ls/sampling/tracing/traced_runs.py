"""Random runs from a tree of compiled recordings.

The root is the code of the first run. A run that leaves it by a side exit continues in the code for that exit
and outcome. If there is none, the `Recorder` replays the run so far and completes it, which gives that code.
"""

from collections.abc import Callable, Hashable
from functools import partial
from random import Random
from typing import Any

from luck_ls.ir import terms as t
from luck_ls.ir.traversal import list_terms
from luck_ls.ir.values import Value
from luck_ls.runtime.settings import Settings
from luck_ls.sampling.categorical import sample_uniform_index
from luck_ls.sampling.tracing.deferral import DeferringRecorder
from luck_ls.sampling.tracing.recording import Recording, SideExit
from luck_ls.util.deadline import Deadline

type _Code = Callable[..., Value]

MAX_TOTAL_CODE_LENGTH = 3_000_000
_MIN_UNRECORDED_RUNS = 3
_MAX_UNRECORDED_SHARE = 0.5
_RECORDING_SLOWDOWN = 3
"""The time of a unit of the recorder's work, relative to one of specialised runs."""
_COMPILED_SPEEDUP = 32
_MAX_FREEZING_WORK = 30_000
_MIN_CONSECUTIVE_HITS = 8
_FREE_RECORDINGS = 40
_MAX_RECORDINGS_TO_CONVERGE = 2_000
_CONVERGED_HIT_RATE = 0.75


class _Continuations(dict[Hashable, _Code]):
    """The code after one side exit, by outcome. It takes the variables that precede the exit."""

    __slots__ = ("_record", "is_choice", "options", "step_count")

    def __init__(self, record: _Code, options: list[int], step_count: int, *, is_choice: bool) -> None:
        self._record = record
        self.options = options
        self.step_count = step_count
        self.is_choice = is_choice

    def __missing__(self, outcome: Hashable) -> _Code:
        return partial(self._record, self, outcome)


class TracedRuns:
    """As `RandomRuns`, with the same distribution of results, but without the sites of failures."""

    def __init__(
        self,
        program: t.Program,
        settings: Settings,
        deadline: Deadline,
        rng: Random,
        *,
        retrying: bool,
        untraced_work: float,
        on_miss: Callable[[int], None] = lambda _: None,
    ) -> None:
        """`program` must satisfy `is_traceable`. `untraced_work` is the mean work of a run by other means.

        `on_miss` receives the work of each run that left the compiled code.
        """
        self._recorder = DeferringRecorder(program, settings, deadline, rng, retrying=retrying)
        self.evaluator = self._recorder.evaluator
        self.hit_work = 0
        """The work that the recorder would have taken for the runs that stayed in compiled code."""
        self.is_profitable = True
        """False once runs repeat too seldom to repay their recording."""
        self._untraced_work = untraced_work
        self._on_miss = on_miss
        self._is_frozen = False
        self._runtime = {
            "getrandbits": rng.getrandbits,
            "random": rng.random,
            "reduce_bits": partial(_reduce_bits, rng),
            "rng": rng,
            "runs": self,
        }
        self._root = _Continuations(self._record_run, [], 0, is_choice=False)
        self._run_count = self._recording_count = self._unrecorded_count = 0
        self._miss_work = self._unrecorded_work = self._code_length = 0

    @property
    def work(self) -> int:
        """An estimate of the mean work of a compiled run, in the units of `RandomRuns.work`."""
        return 1 + self.hit_work // (_COMPILED_SPEEDUP * self._run_count)

    def generate(self) -> Value:
        """Run the query once. Returns its valuation, or None for ∅."""
        self._run_count += 1
        return self._root[None]()

    def record_and_freeze(self) -> bool:
        """Run until the code covers most runs, and return whether it does. No later run adds code.

        The result of `generate` then depends only on the state of the random number generator.
        """
        hit_count = 0
        while hit_count < _MIN_CONSECUTIVE_HITS:
            miss_work = self._miss_work
            self.generate()
            hit_count = hit_count + 1 if self._miss_work == miss_work else 0
            max_recording_count = 1 if self._miss_work > _MAX_FREEZING_WORK else _FREE_RECORDINGS
            if self._unrecorded_count or self._recording_count > max_recording_count:
                return False
        self._is_frozen = True
        return True

    def _record_run(self, continuations: _Continuations, outcome: Any, *values: int) -> Value:
        options = [*continuations.options, outcome] if continuations.is_choice else continuations.options
        result, recording = self._recorder.record_run(options, values)
        if self._is_frozen:
            return result
        work = self._recorder.work
        self._miss_work += work
        if recording and self._code_length < MAX_TOTAL_CODE_LENGTH:
            self._recording_count += 1
            self._code_length += recording.code_length
            continuations[outcome] = self._compile_steps(
                recording, continuations.step_count, len(values), work
            )
        else:
            self._unrecorded_count += 1
            self._unrecorded_work += work
        self.is_profitable &= self._estimate_profitability()
        self._on_miss(work)
        return result

    def _estimate_profitability(self) -> bool:
        is_slower = _RECORDING_SLOWDOWN * self._unrecorded_work > self._untraced_work * self._run_count
        # An unrecorded run is slower than a general one, however few runs `_untraced_work` is the mean of.
        is_slower |= self._unrecorded_count > _MAX_UNRECORDED_SHARE * self._run_count + _MIN_UNRECORDED_RUNS
        if is_slower and self._unrecorded_count >= _MIN_UNRECORDED_RUNS:
            return False
        # With k equally likely paths, the hit rate up to the nth recording is about n / 2k.
        min_hit_rate = (self._recording_count - _FREE_RECORDINGS) / _MAX_RECORDINGS_TO_CONVERGE
        return self.hit_work >= min(min_hit_rate, _CONVERGED_HIT_RATE) * (self.hit_work + self._miss_work)

    def _compile_steps(self, recording: Recording, start: int, parameter_count: int, work: int) -> _Code:
        lines, tail_index = [f"def run({_format_variables(parameter_count)}):"], 1
        for step_count, step in enumerate(recording.steps[start:], start + 1):
            if isinstance(step, SideExit):
                options = recording.options[: step.choice_count]
                table = _Continuations(self._record_run, options, step_count, is_choice=step.is_choice)
                continuation = f"{recording.add_constant(table)}[{step.outcome}]"
                step = f"if {step.condition}: return {continuation}({_format_variables(step.variable_count)})"
                tail_index = len(lines) + 1
            lines.append(step)
        lines.insert(tail_index, f"runs.hit_work += {work}")
        names = self._runtime | recording.constants
        exec(compile("\n ".join(lines), "<luck>", "exec"), names)
        return names["run"]  # type: ignore[return-value]


def is_traceable(program: t.Program) -> bool:
    """A recording has no labels, and the counting of solutions needs numbers."""
    return not any(isinstance(term, t.Observe | t.Uniform | t.Matches) for term in list_terms(program))


def _format_variables(count: int) -> str:
    return ", ".join([f"v{index}" for index in range(count)])


def _reduce_bits(rng: Random, bits: int, bit_count: int, count: int) -> int:
    """A uniform index below `count`. It is `bits % count`, unless `bits` is in the last, incomplete block."""
    return bits % count if bits - bits % count + count <= 1 << bit_count else sample_uniform_index(count, rng)
