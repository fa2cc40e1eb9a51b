"""The calls through which runs reach a ∅ inside a helper function."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from luck_ls.inference.limit_probe import LimitProbe
from luck_ls.ir import terms
from luck_ls.ir.terms import Program, Site
from luck_ls.ir.traversal import walk_terms
from luck_ls.ir.values import Value
from luck_ls.runtime.calls import CallHandler
from luck_ls.runtime.choice_points import Environment, Routine
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.settings import Settings
from luck_ls.syntax.source import Span

_MAX_CALLERS = 3
_SAMPLING_WORK = 8_000

type _Frame = tuple[Site, _Frame] | None


class CallStackRecorder(CallHandler):
    """Wraps `handler`, and keeps the call stack at which the result of `get_event` last changed."""

    intercepts_calls = True

    def __init__(
        self, handler: CallHandler, monitor: ResourceMonitor, get_event: Callable[[], object]
    ) -> None:
        self._handler = handler
        self._monitor = monitor
        self._get_event = get_event
        self._event = get_event()
        self._frame: _Frame = None
        self._event_frame: _Frame = None

    def call(self, site: Site, routine: Routine, arguments: Environment) -> Value:
        self._monitor.count_step()
        self._record_event()
        caller, self._frame = self._frame, (site, self._frame)
        try:
            return self._handler.call(site, routine, arguments)
        finally:
            self._record_event()
            self._frame = caller

    def reset(self) -> None:
        self._handler.reset()

    def iterate_call_sites(self) -> Iterator[Site]:
        """Of the last event, innermost first."""
        self._record_event()
        frame = self._event_frame
        while frame:
            site, frame = frame
            yield site

    def _record_event(self) -> None:
        if (event := self._get_event()) is not self._event:
            self._event, self._event_frame = event, self._frame


class CallerIndex:
    """A *caller* of a site is the innermost call on the stack that is neither the query nor a self-call."""

    def __init__(self, program: Program, settings: Settings) -> None:
        self._program = program
        self._settings = settings
        self._owners: dict[Site, str] = {}
        self._calls: defaultdict[str, list[Site]] = defaultdict(list)
        self._closures: set[str] = set()
        for name, function in program.functions.items():
            for term in walk_terms(function.body):
                self._owners[term.site] = name
                if type(term) is terms.Partial:
                    self._closures.add(term.function)
                elif type(term) is terms.Call and name not in (term.function, program.entry.name):
                    self._calls[term.function].append(term.site)
        self._call_sites = {site for sites in self._calls.values() for site in sites}

    def select_caller(self, site: Site, stack: Iterator[Site]) -> Span | None:
        callers = (self._program.spans[each] for each in stack if each in self._call_sites)
        return next((caller for caller in callers if self._is_informative(caller, site)), None)

    def find_callers(self, site: Site) -> tuple[Span, ...]:
        """The callers of a ∅ at `site`. If there may be several, the most frequent in seeded runs."""
        function = self._owners.get(site, "")
        calls = self._calls.get(function, [])
        if function not in self._closures:
            if not calls:
                return ()
            if len(calls) == 1 and self._is_informative(caller := self._program.spans[calls[0]], site):
                return (caller,)
        counts = self._sampled_callers[self._program.spans[site]]
        return tuple(caller for caller, _ in counts.most_common(_MAX_CALLERS))

    def _is_informative(self, caller: Span, site: Site) -> bool:
        """A `caller` that contains `site`, such as a prelude call or one with a lambda, adds nothing."""
        span = self._program.spans[site]
        return not (caller.source == span.source and caller.start <= span.start and span.end <= caller.end)

    @cached_property
    def _sampled_callers(self) -> defaultdict[Span, Counter[Span]]:
        probe = LimitProbe(self._program, self._settings, retrying=False)
        store = probe.store
        recorder = CallStackRecorder(CallHandler(), store.monitor, lambda: store.failure)
        probe.evaluator = Evaluator(self._program, self._settings, store, probe, recorder)
        counts: defaultdict[Span, Counter[Span]] = defaultdict(Counter)
        while probe.budget.used < _SAMPLING_WORK and not probe.is_deterministic:
            if probe.run_attempt(_SAMPLING_WORK) is False:
                site = store.failure[0]
                if caller := self.select_caller(site, recorder.iterate_call_sites()):
                    counts[self._program.spans[site]][caller] += 1
        return counts


@lru_cache(maxsize=4)
def get_caller_index(program: Program, settings: Settings) -> CallerIndex:
    return CallerIndex(program, settings)
