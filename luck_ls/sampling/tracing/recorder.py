"""Runs of the general evaluator that write their own code."""

from collections.abc import Sequence
from random import Random

from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import Constructor, Value, make_valuation
from luck_ls.runtime.choice_points import Environment
from luck_ls.runtime.integers import count_values, get_nth_value
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.store import StoreFactory
from luck_ls.runtime.unknowns import Unknown
from luck_ls.sampling.categorical import CategoricalSampler, sample_uniform_index
from luck_ls.sampling.direct import RandomRuns
from luck_ls.sampling.tracing.final_draws import FinalDrawWriter, force_state, format_domain_draw
from luck_ls.sampling.tracing.recording import Recording, get_value
from luck_ls.util.deadline import Deadline


class Recorder(RandomRuns):
    """Given its random outcomes a run is deterministic, retries included. So only those are recorded."""

    def __init__(
        self,
        program: Program,
        settings: Settings,
        deadline: Deadline,
        rng: Random,
        *,
        retrying: bool,
        create_store: StoreFactory,
    ) -> None:
        super().__init__(
            program, settings, deadline, rng, retrying=retrying, uses_cliques=True, create_store=create_store
        )
        self.recording = Recording()
        self._is_complete = False

    def record_run(self, options: Sequence[int], values: Sequence[int]) -> tuple[Value, Recording | None]:
        """Complete a run whose first choices took `options`, and whose first variables have `values`.

        Returns its result, and its code unless the run was too rare or too long.
        """
        self.recording = Recording(options, values)
        try:
            return self.generate(), self.recording if self._is_complete else None
        finally:
            self.recording.is_active = False
            self.store.reset()

    def run_query(self) -> Value:
        evaluator, recording = self.evaluator, self.recording
        evaluator.reset()
        unknowns = evaluator.create_query_arguments()
        is_consistent = self.run_predicate(unknowns)
        if is_consistent and recording.is_active:
            writer = FinalDrawWriter(evaluator, recording, self._rng)
            is_consistent = self.write_final_draws(writer, make_valuation(unknowns))
        if not is_consistent:
            recording.add_statement("return None")
        self._is_complete, recording.is_active = recording.is_active, False
        values = self.run_final_draws(unknowns) if is_consistent else None
        return None if values is None else self.store.concrete(make_valuation(values))

    def run_predicate(self, unknowns: Environment) -> bool:
        return self.evaluator.entry.run(unknowns) is not None

    def write_final_draws(self, writer: FinalDrawWriter, valuation: Value) -> bool:
        return writer.write(valuation)

    def run_final_draws(self, unknowns: Environment) -> list[Value] | None:
        """Complete the recorded run itself, after its code is written."""
        return self.evaluator.run_final_draws(unknowns)

    def select_option(self, options: CategoricalSampler[int]) -> int:
        recording = self.recording
        if recording.choice_count == len(recording.options):
            recording.options.append(super().select_option(options))
        index = recording.options[recording.choice_count]
        if recording.is_active:
            start, end = options.get_interval(index)
            condition = f"not {start} <= (uniform := random()) < {end}"
            outcome = f"{recording.add_constant(options)}.select(uniform, rng)"
            recording.count_code(len(options.table))
            recording.add_exit(condition, outcome, end - start, is_choice=True)
        recording.choice_count += 1
        return index

    def pick_integer(self, site: Site, unknown: Unknown) -> Value:
        recording = self.recording
        low, high, holes, pending = unknown.state
        if not holes and (not pending or pending[0][0] != "/=") and recording.is_active:
            minimum, maximum = get_value(low), get_value(high)
            return recording.assign_draw(
                low, high, minimum + sample_uniform_index(maximum - minimum + 1, self._rng)
            )
        low, high, holes, _ = state = force_state(unknown.state)
        if pending or not recording.is_active:
            # The value becomes a hole in other domains, which needs its number.
            return get_nth_value(low, holes, self._pick_index(count_values(state)))
        value = get_nth_value(low, holes, sample_uniform_index(count_values(state), self._rng))
        return recording.assign_integer(format_domain_draw(recording, state), low, high, value)

    def pick_constructor(
        self, site: Site, unknown: Unknown, constructors: Sequence[Constructor]
    ) -> Constructor:
        return constructors[self._pick_index(len(constructors))]

    def _pick_index(self, count: int) -> int:
        index = sample_uniform_index(count, self._rng)
        return self.recording.assign_draw(0, count - 1, index).force() if self.recording.is_active else index
