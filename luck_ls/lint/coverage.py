"""Warnings about branches and constructors that have probability 0, or occur in no sample."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from luck_ls.explain.value_measures import iterate_subterms
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.probabilities import GrammarSymbol, ProbabilitySolver, count_branch_visits
from luck_ls.graph.shared_graph import get_shared_graph
from luck_ls.graph.steps import BranchStep, CallStep, CallSummary, ReturnStep, Step, VisitStep
from luck_ls.inference.blame import quote_source
from luck_ls.ir import terms
from luck_ls.ir.traversal import list_terms
from luck_ls.ir.values import CONS, FALSE, TRUE, Constructor
from luck_ls.lint.context import LintContext
from luck_ls.syntax.source import Span
from luck_ls.util.deadline import Deadline, OutOfTime
from luck_ls.util.text import join_with_conjunction

_MIN_SAMPLES = 500
_BRANCH_HINT = "Check its weight and its conditions, and that the query's size allows it."


def check_coverage(context: LintContext) -> None:
    if not context.profiler.values:
        return
    program = context.query.program
    all_terms = list_terms(program)
    cases = [
        term
        for term in all_terms
        if type(term) is terms.Case
        and term.site in context.profiler.choice_sites - program.generated_sites
        and term.site not in program.generated_sites
    ]
    explained: set[Span] = set()
    constructors = _find_absent_constructors(context, {*_find_excluded_names(program, all_terms, cases)})
    for (_, is_proved), group in groupby(constructors, lambda each: (each[0].type_name, each[1])):
        absent = [constructor for constructor, _ in group]
        explained.update(_report_absent_constructors(context, absent, is_proved, all_terms, cases))
    for span, is_proved, cause in _find_unproductive_branches(context, cases):
        if span not in explained:
            message = f"The branch `{quote_source(span)}` is {_describe_absence(context, is_proved, 'its')}."
            context.add_warning("never-produced", message, _BRANCH_HINT, [(span, cause)])


def _describe_absence(context: LintContext, is_proved: bool, possessive: str) -> str:
    if is_proved:
        return f"never produced: {possessive} probability is 0"
    return f"in none of {len(context.profiler.values):,} samples"


def _report_absent_constructors(
    context: LintContext,
    absent: list[Constructor],
    is_proved: bool,
    all_terms: list[terms.Term],
    cases: list[terms.Case],
) -> set[Span]:
    """All of `absent` have one type. Returns the spans of the branches that match them."""
    spans, first = context.query.program.spans, absent[0]
    branches = [
        (spans[each.site], constructor)
        for constructor in absent
        for case in cases
        for each in _find_branches_for(case, constructor)
    ]
    alternatives = [
        (spans[term.site], f"This names `{term.constructor.name}` instead.")
        for term in all_terms
        if type(term) is terms.Construct and term.constructor in first.siblings
    ]
    names = join_with_conjunction([f"`{constructor.name}`" for constructor in absent])
    clause, possessive = (f"{names} is", "its") if len(absent) == 1 else (f"{names} are", "their")
    context.add_warning(
        "never-produced",
        f"{clause} {_describe_absence(context, is_proved, possessive)}, "
        f"though `{first.type_name}` values occur.",
        f"Give {'it' if len(absent) == 1 else 'each'} a branch that can succeed, with a positive weight, "
        "and a size that allows it.",
        [(span, f"`{constructor.name}` matches this branch.") for span, constructor in branches[:1]]
        or sorted(alternatives, key=lambda each: each[0].start)[:1],
    )
    return {span for span, _ in branches}


def _find_absent_constructors(
    context: LintContext, excluded_names: set[str]
) -> Iterator[tuple[Constructor, bool]]:
    """Each with whether that is proved. `Bool`, lists and `excluded_names` are exempt, as intentional."""
    seen = {
        part[0]
        for value in context.profiler.values
        for part, _ in iterate_subterms(value)
        if type(part) is tuple
    }
    unseen = (
        {each for constructor in seen for each in constructor.siblings}
        - seen
        - {*TRUE.siblings, *CONS.siblings}
    )
    for constructor in sorted(unseen, key=lambda constructor: (constructor.type_name, constructor.index)):
        declaration = context.checked.environment.constructors.get(constructor.name)
        if (
            declaration
            and declaration.datatype.key == constructor.type_name
            and constructor.name not in excluded_names
        ):
            counts = context.compute_exact_distribution(None, f"@count {constructor.name}", 2)
            if list(counts.as_dict()) == ["0"] if counts else len(context.profiler.values) >= _MIN_SAMPLES:
                yield constructor, counts is not None


def _find_excluded_names(
    program: terms.Program, all_terms: list[terms.Term], cases: list[terms.Case]
) -> Iterator[str]:
    """As in `day /= Sunday`, and in `| Sunday -> False`."""
    for term in all_terms:
        if type(term) is terms.Compare and term.operator == "/=":
            sides = (side for side in (term.left, term.right) if type(side) is terms.Construct)
            yield from (side.constructor.name for side in sides if not side.fields)
    for branch in (branch for case in cases for branch in case.branches):
        if type(branch.body) is terms.Construct and branch.body.constructor is FALSE:
            yield from program.spans[branch.site].text.split()[:1]


def _find_branches_for(case: terms.Case, constructor: Constructor) -> Iterator[terms.Branch]:
    """The branches of `case` that are reachable after a test matches `constructor`."""
    pending, seen = [(case.tests, False)], set()
    for tests, is_matched in pending:
        if isinstance(tests, terms.Select):
            if is_matched:
                yield case.branches[tests.branch]
        elif (tests, is_matched) not in seen:
            seen.add((tests, is_matched))
            pending += [
                (option.then, is_matched or option.constructor is constructor) for option in tests.options
            ]


def _find_unproductive_branches(
    context: LintContext, cases: list[terms.Case]
) -> list[tuple[Span, bool, str]]:
    """Each with whether that is proved, and a note. A constant branch such as `| _ -> False` is exempt."""
    program, profiler = context.query.program, context.profiler
    spans = program.spans
    sampled = {spans[site] for site in profiler.productive_branches}
    candidates = dict.fromkeys(
        spans[branch.site]
        for case in cases
        for branch in case.branches
        if not isinstance(branch.body, terms.Construct) or (branch.body.constructor is TRUE and branch.weight)
        if spans[branch.site] not in sampled and branch.site not in program.generated_sites
    )
    if candidates and context.pi.method == "exact":
        with suppress(TooLarge, OutOfTime):
            deadline = context.create_exact_deadline()
            graph = get_shared_graph(program, context.query.settings, deadline, branches=True)
            if graph.finite:
                visits = _BranchReachability(deadline)
                visits.visit_summary(graph.root.summary, frozenset(range(len(graph.root.summary.exits))))
                taken, productive = (
                    {spans[site] for site in each} for each in (visits.taken, visits.productive)
                )
                return [
                    (
                        span,
                        True,
                        "Every run that takes it ends in ∅." if span in taken else "No run takes it.",
                    )
                    for span in candidates
                    if span not in productive
                ]
    has_samples = sampled and len(profiler.values) >= _MIN_SAMPLES
    return [(span, False, "No sampled run took it and succeeded.") for span in candidates if has_samples]


class _BranchReachability:
    def __init__(self, deadline: Deadline) -> None:
        self.taken: set[terms.Site] = set()
        self.productive: set[terms.Site] = set()
        """The branches that some successful run takes."""
        self._deadline = deadline
        self._solver = ProbabilitySolver()
        self._solver.deadline = deadline
        self._visited: set[tuple[CallSummary, frozenset[int]]] = set()

    def visit_summary(self, summary: CallSummary, live_exits: frozenset[int]) -> None:
        """`live_exits` are the exits after which the run can succeed."""
        if (summary, live_exits) not in self._visited:
            self._deadline.check("looking for unused branches")
            self._visited.add((summary, live_exits))
            self._visit_step(summary.root, live_exits, ())

    def _visit_step(self, step: Step, live_exits: frozenset[int], called: tuple[GrammarSymbol, ...]) -> bool:
        if type(step) is VisitStep:
            succeeds, branches = (
                self._visit_step(step.then, live_exits, called),
                count_branch_visits(step.branches, called),
            )
            self.taken.update(branches)
            self.productive.update(branches if succeeds else ())
            return succeeds
        if type(step) is BranchStep:
            return True in [self._visit_step(child, live_exits, called) for child in step.children]
        if type(step) is CallStep:
            exits = enumerate(zip(step.children, self._solver.solve(step.summary).symbols, strict=True))
            productive_exits = [
                index
                for index, (child, symbol) in exits
                if self._visit_step(child, live_exits, (*called, symbol))
            ]
            self.visit_summary(step.summary, frozenset(productive_exits))
            return bool(productive_exits)
        return type(step) is ReturnStep and step.exit in live_exits
