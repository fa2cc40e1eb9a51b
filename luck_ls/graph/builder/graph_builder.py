"""Builds the shared choice graph of a query."""

from collections.abc import Sequence
from math import inf

from luck_ls.graph.affine_intervals import IntervalSplit
from luck_ls.graph.builder.calls import DeadEnd, TablingCallHandler, Target
from luck_ls.graph.builder.events import ENDLESS, FAIL, EventPath, build_call_summary
from luck_ls.graph.builder.exploration import Exploration, TooLarge, TooNested
from luck_ls.graph.builder.growth import diagnose_growth
from luck_ls.graph.builder.growth_limit import GrowthLimit
from luck_ls.graph.builder.labels import UnsettledLabel
from luck_ls.graph.builder.outlining import outline_chains
from luck_ls.graph.builder.paths import ExplorationStore, PathRecorder
from luck_ls.graph.builder.plans import PlanCache
from luck_ls.graph.builder.read_sets import ArgumentRead
from luck_ls.graph.builder.returns import ExitRecorder
from luck_ls.graph.builder.symmetry import Symmetry, SymmetryFinder, is_translatable
from luck_ls.graph.builder.tabling import CycleTable
from luck_ls.graph.builder.tracking import PlanRecorder, PlanTooLong
from luck_ls.graph.canonical_terms import InternedTerm, TermEncoder, TermInterner, get_token_value
from luck_ls.graph.nodes import CallNode, CallPattern, CallSignature, Constants
from luck_ls.graph.opaque_values import ObservationRequired
from luck_ls.graph.saturation import DEFAULT_ANSWER_LIMIT, AnswerLimits, LimitTooLow
from luck_ls.graph.steps import FRESH, CallSummary, Exit
from luck_ls.ir.terms import Call, Program, Site
from luck_ls.ir.values import TRUE, Value
from luck_ls.runtime.calls import Diverged, LoopDetector
from luck_ls.runtime.choice_points import Environment, Routine
from luck_ls.runtime.choices import NUMERIC_WEIGHTS, WeightModel
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.limits import TooDeep
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.stack_inspection import find_runaway_site
from luck_ls.util.deadline import Deadline, OutOfTime

MAX_RUNS = 3_000_000
"""The limit on the runs in the whole graph, which bounds its memory."""
_RUNS_PER_CHECK = 32
_MAX_FULL_EXITS = 200
"""Once a call has more exits that expose values, exposure becomes partial."""
_MAX_COMPLETE_KEYS = 100
"""Read sets cost restarts, so they begin once more calls than this have had data arguments."""
_MAX_DISCARDED_RUNS = 5_000
"""Read sets end if their restarts have discarded this many runs, plus a third of all runs."""


class _Cycle(Exception):
    def __init__(self, function: str) -> None:
        self.function = function


class _TooManyExits(Exception):
    pass


class _TooManyKeys(Exception):
    pass


class GraphBuilder:
    """Explores every run of each call. Finished nodes are kept, so a build can resume after a timeout."""

    store_type = ExplorationStore
    recorder_type = PathRecorder
    call_handler_type = TablingCallHandler

    def __init__(
        self,
        program: Program,
        settings: Settings,
        *,
        branches: bool,
        draw_values: bool,
        weight_model: WeightModel = NUMERIC_WEIGHTS,
        labels: bool = False,
        answer_limit: float = DEFAULT_ANSWER_LIMIT,
        max_full_exits: int = _MAX_FULL_EXITS,
        max_complete_keys: float = _MAX_COMPLETE_KEYS,
        uses_symmetry: bool = True,
        uses_proxies: bool = True,
    ) -> None:
        program = outline_chains(program)
        self.interner = TermInterner()
        self.monitor = ResourceMonitor(program, Deadline(), "building the shared graph")
        store = self._store = self.store_type(self.monitor)
        loop_detector = self._loop_detector = LoopDetector(store)
        self._recorder = self.recorder_type(store, loop_detector, weight_model, draw_values=draw_values)
        self.calls = self.call_handler_type(
            self._recorder, loop_detector, self, self.interner, branches=branches, labels=labels
        )
        self.evaluator = Evaluator(
            program, settings, store, self._recorder, self.calls, logs_branches=branches, logs_labels=labels
        )
        self.calls.tracks_ages = bool(self.evaluator.compiler.calls.uses_fresh)
        if uses_symmetry and not draw_values and not labels:
            self.calls.symmetry_finder = SymmetryFinder(program, self.evaluator.compiler.calls)
        self._exit_recorder = ExitRecorder(
            self.evaluator, store, self.calls, loop_detector, self, AnswerLimits(answer_limit)
        )
        self._recorder.records_labels = self._exit_recorder.records_labels = labels
        self._max_full_exits = max_full_exits
        self.growth_limit: GrowthLimit | None = None
        # Plans and read sets pass a `ConcreteProxy` for data, which must hold no other symbolic value.
        uses_proxies &= weight_model is NUMERIC_WEIGHTS and type(self.calls) is TablingCallHandler
        self._remaining_complete_keys = max_complete_keys if uses_proxies else inf
        self._discarded_run_count = 0
        self.plans = PlanCache(self) if uses_proxies and not branches and not labels else None
        self.final_draws_can_fail = False
        self.runs = self.node_count = 0
        self._next_check = _RUNS_PER_CHECK
        self._summaries: dict[tuple[tuple[Exit, ...], tuple[EventPath, ...], int], CallSummary] = {}
        self._active: set[tuple[CallPattern, Constants]] = set()
        self._call_sites: dict[CallSignature, Site] = {}
        self._explorations: list[Exploration] = []
        self._tables: dict[int, CycleTable] = {}
        self._query = self.calls.get_signature(
            Routine("", TRUE, self._run_query, recursive=False, uses_fresh=True)
        )
        body = program.entry.body
        if isinstance(body, Call):
            # The query's call is inlined, so that its draws remain intervals that a feature can split.
            self._query.callees[body.site, self.evaluator.compiler.routine(body.function, TRUE)] = None

    @property
    def defers_draws(self) -> bool:
        return self._exit_recorder.defers_draws

    @property
    def factorizes_draws(self) -> bool:
        return self._recorder.factorizes_draws

    @property
    def fork_count(self) -> int:
        """The number of runs begun plus the number of forks that they passed."""
        return self._loop_detector.choice_count

    def build(self, deadline: Deadline, max_nesting: int) -> CallNode:
        """Raises `TooLarge`, which includes running out of time."""
        self.monitor.deadline, self._recorder.max_nesting = deadline, max_nesting
        site = self.evaluator.program.entry.body.site
        encoder = TermEncoder(self.interner)
        for unknown in self.evaluator.create_query_arguments():
            encoder.add(unknown)
        term = encoder.build_term()
        assert term is not None
        while True:
            pattern = self.calls.get_pattern(self._query, term, list(encoder.indices))
            self.evaluator.reset()
            self._active.clear()
            self._explorations.clear()
            self._tables.clear()
            if self.plans:
                self.plans.clear()
            try:
                return self.get_node(site, pattern, ())
            except _Cycle as cycle:
                self.calls.tabled |= self._get_group(cycle.function)
            except LimitTooLow as error:
                self._exit_recorder.answer_limits.raise_limit(error)
                self.calls.forget_answers(error.routine)
            except _TooManyExits:
                self._exit_recorder.hiding_functions |= self._get_group(self._get_explored_function())
                self.calls.forget_nodes()
                if not self.calls.tracks_ages:
                    # Tabling the query's call defers its clusters, which the final draws would interleave.
                    self._query.callees = {}
            except _TooManyKeys:
                self.calls.enable_read_sets(self.evaluator.program)
            except ArgumentRead as read:
                read.read_set.add_part(read.part)
                # A cycle may have arisen only because that part was hidden.
                self.calls.tabled.clear()
                self._discarded_run_count += sum(len(each.paths) + 1 for each in self._explorations)
                if self._discarded_run_count > _MAX_DISCARDED_RUNS + self.runs // 3:
                    self.calls.disable_read_sets()
            except UnsettledLabel:
                self.calls.inlined.add(self._get_explored_function())
            except OutOfTime:
                cause = self._relocate_error(self._diagnose_growth())
                raise TooLarge(cause.site, f"{cause.reason}, and the time ran out", cause.hint) from None
            except TooLarge as error:
                raise self._relocate_error(error) from None
            except TooDeep as error:
                raise TooLarge(error.site, error.clause) from None
            except RecursionError as error:
                raise TooLarge(
                    find_runaway_site(self.evaluator.program, error), "these calls nest too deeply"
                ) from None

    def _get_group(self, function: str) -> set[str]:
        """`function`, and those that it is mutually recursive with."""
        groups = self.evaluator.compiler.calls.group
        return {function, *[name for name, group in groups.items() if group == groups.get(function)]}

    def _get_explored_function(self) -> str:
        return self._explorations[-1].pattern.signature.routine.function

    def _run_query(self, unknowns: Environment) -> Value:
        if self.evaluator.entry.run(unknowns) is None:
            return None
        self._store.exploration.in_final_draws = True
        return None if self.evaluator.run_final_draws(unknowns) is None else TRUE.value

    def get_node(self, site: Site, pattern: CallPattern, numbers: Constants) -> CallNode:
        symmetry = pattern.symmetry
        if type(symmetry) is not Symmetry:
            return pattern.nodes.get(numbers) or self._build_node(site, pattern, numbers)
        key, anchor = symmetry.normalize(numbers), numbers[symmetry.indices[0]]
        assert isinstance(anchor, int)
        origin = symmetry.origins.get(key) or symmetry.shared_origins.get(key)
        if origin and (key in symmetry.origins or origin.sufficient_depth <= pattern.min_depth):
            symmetry.origins[key] = origin
            return symmetry.translate(origin, anchor)
        node = pattern.nodes.get(numbers) or self._build_node(site, pattern, numbers)
        if is_translatable(node, numbers):
            origin = symmetry.origins[key] = symmetry.translate(node, -anchor)
            if node.sufficient_depth < inf:
                symmetry.shared_origins[key] = origin
        return node

    def _build_node(self, site: Site, pattern: CallPattern, numbers: Constants) -> CallNode:
        node = pattern.depth_independent_nodes.get(numbers)
        if node and node.sufficient_depth <= pattern.min_depth:
            pattern.nodes[numbers] = node
            return node
        key = pattern, numbers
        if key in self._active:
            raise _Cycle(pattern.signature.routine.function)
        if len(self._active) >= self._recorder.max_nesting:
            raise TooNested(site, "this recursion never repeats its arguments")
        self._active.add(key)
        if self._remaining_complete_keys >= 0 and InternedTerm in map(type, numbers):
            self._remaining_complete_keys -= 1
            if self._remaining_complete_keys < 0:
                raise _TooManyKeys
        if self.plans and pattern.argument_count:
            node = self.plans.find_node(pattern, numbers)
            if node:
                self._count_run()
            else:
                node = self._explore_with_plan(self.plans, site, pattern, numbers)
        else:
            node = self._create_node(self.explore(site, pattern, numbers))
        self._active.remove(key)
        self.node_count += 1
        pattern.nodes[numbers] = node
        if node.sufficient_depth < inf:
            pattern.depth_independent_nodes[numbers] = node
        return node

    def _explore_with_plan(
        self, plans: PlanCache, site: Site, pattern: CallPattern, numbers: Constants
    ) -> CallNode:
        if not plans.should_record(pattern, numbers):
            return self._create_node(self.explore(site, pattern, numbers))
        exploration = self._explore(site, Exploration(pattern, PlanRecorder(pattern, numbers)), numbers)
        if exploration.plan is None:
            return self._create_node(exploration)
        return plans.add_plan(exploration, exploration.plan, numbers)

    def _create_node(self, exploration: Exploration) -> CallNode:
        summary = self.intern_summary(exploration, exploration.paths)
        return CallNode(summary, exploration.rows, exploration.sufficient_depth)

    def intern_summary(self, exploration: Exploration, paths: Sequence[EventPath]) -> CallSummary:
        key = tuple(exploration.exits), tuple(paths), exploration.traits
        summary = self._summaries.get(key)
        if summary is None:
            summary = self._summaries[key] = self._create_summary(*key)
        return summary

    def shift_pattern(self, pattern: CallPattern, offset: int, numbers: Constants) -> CallPattern:
        return self.calls.shift_pattern(pattern, offset, numbers)

    def count_reuse(self, path_count: int, edge_count: int) -> None:
        """Count the memory of a summary that was copied from a plan."""
        self.runs += path_count
        self.calls.edge_count += edge_count

    def _count_run(self) -> None:
        self.runs += 1
        self._loop_detector.choice_count += 1
        if self.runs >= self._next_check:
            self._next_check = self.runs + _RUNS_PER_CHECK
            self.monitor.deadline.check("{:,} calls in the shared graph", self.node_count)
            if self.runs > MAX_RUNS:
                raise self._diagnose_growth()

    def _create_summary(
        self, exits: tuple[Exit, ...], paths: Sequence[EventPath], traits: int
    ) -> CallSummary:
        return build_call_summary(exits, paths, traits, len(self._summaries))

    def get_target(self, site: Site, pattern: CallPattern, numbers: Constants) -> Target:
        function = pattern.signature.routine.function
        if function in self.calls.tabled and numbers not in pattern.nodes:
            group = self.evaluator.compiler.calls.group[function]
            if group in self._tables:
                return self._tables[group].get_target(site, pattern, numbers)
            table = self._tables[group] = CycleTable(self.explore, self.monitor.deadline)
            table.solve(site, pattern, numbers)
            del self._tables[group]
        node = pattern.nodes.get(numbers) or self.get_node(site, pattern, numbers)
        self._store.exploration.record_depth_use(pattern.min_depth, node.sufficient_depth)
        return Target(node, node.summary, node.summary.exits)

    def explore(self, site: Site, pattern: CallPattern, numbers: Constants) -> Exploration:
        """Explore every run of one call."""
        return self._explore(site, Exploration(pattern), numbers)

    def _explore(self, site: Site, exploration: Exploration, numbers: Constants) -> Exploration:
        pattern = exploration.pattern
        self._call_sites[pattern.signature] = site
        explorations, linked = self._explorations, self._store.integers.linked
        mark, depth = len(self._store.trail), self._loop_detector.depth
        self._store.exploration = exploration
        explorations.append(exploration)
        constants = [*map(get_token_value, numbers)]
        has_more_runs = True
        while has_more_runs:
            self._count_run()
            self._store.integers.linked = []
            exploration.begin_run()
            try:
                self._run(site, pattern, exploration.plan.get_arguments() if exploration.plan else constants)
                has_more_runs = exploration.end_run()
                if self.growth_limit:
                    self.growth_limit.check(exploration)
                if len(exploration.exits) > self._max_full_exits and self._can_hide_fields(exploration):
                    raise _TooManyExits
            except IntervalSplit as split:
                if self.growth_limit:
                    self.growth_limit.check(exploration, split)
                exploration.split(split)
            except ObservationRequired as required:
                self.calls.extend_demand(required)
                plan = exploration.plan and PlanRecorder(pattern, numbers)
                exploration = self._store.exploration = explorations[-1] = Exploration(pattern, plan)
            except PlanTooLong:
                exploration = self._store.exploration = explorations[-1] = Exploration(pattern)
            del self._store.trail[mark:]
            self._store.log.clear()
            self._loop_detector.depth = depth
        explorations.pop()
        self._store.integers.linked = linked
        if explorations:
            self._store.exploration = explorations[-1]
        return exploration

    def _can_hide_fields(self, exploration: Exploration) -> bool:
        routine = exploration.pattern.signature.routine
        is_new = routine.function not in self._exit_recorder.hiding_functions
        return is_new and routine.recursive and bool(next(reversed(exploration.exits)).exposed)

    def _run(self, site: Site, pattern: CallPattern, constants: list[Value]) -> None:
        exploration = self._store.exploration
        values, unknowns = pattern.term.instantiate(self._store.integers.linked, constants)
        if pattern.ages:
            for unknown, age in zip(unknowns, pattern.ages, strict=True):
                unknown.age = age
        arguments = tuple(values)
        if self.calls.tracks_ages and pattern.signature.routine.uses_fresh:
            exploration.traits |= FRESH
        try:
            result = pattern.signature.routine.run(arguments)
        except DeadEnd:
            return
        except Diverged as loop:
            exploration.events.append((ENDLESS, loop.site))
            return
        if self._store.log:
            self._recorder.flush_log()
        if result is None:
            self.final_draws_can_fail |= exploration.in_final_draws
            exploration.events.append((FAIL, *self._store.failure, exploration.level))
        else:
            self._exit_recorder.record_return(
                site, arguments, unknowns, result, is_root=pattern.signature is self._query
            )

    def _relocate_error(self, error: TooLarge) -> TooLarge:
        """Move an error in the final draws from the query to the function that left the unknowns."""
        program, body = self.evaluator.program, self.evaluator.program.entry.body
        if type(error) is TooNested or all(unknown.site != error.site for unknown in program.unknowns):
            return error
        site = program.functions[body.function].body.site if isinstance(body, Call) else error.site
        return TooLarge(
            site,
            "this leaves unknowns that depend on each other to the draws that end a run, "
            f"which took over {self.runs:,} runs",
            "Generate the linked parts together, or draw them with `!x`",
        )

    def _diagnose_growth(self) -> TooLarge:
        return diagnose_growth(
            self._explorations, self._call_sites, self.evaluator.program.entry.body.site, self.runs
        )
