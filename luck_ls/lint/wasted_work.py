"""Warnings about runs that give no value."""

from collections.abc import Iterable
from contextlib import suppress
from random import Random

from gmpy2 import mpq

from luck_ls.inference.blame import quote_source
from luck_ls.inference.results import Distribution
from luck_ls.ir import terms
from luck_ls.ir.traversal import get_subterms, list_terms, walk_terms
from luck_ls.lint.context import LintContext, format_share
from luck_ls.lint.edits import Candidate, EditGenerator
from luck_ls.runtime.limits import TooDeep
from luck_ls.runtime.outcomes import Reason
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.syntax.source import Span
from luck_ls.util.deadline import Deadline, OutOfTime
lazy from luck_ls.counting.conditional_sampling import condition_draws

_MIN_WASTE = mpq(2, 5)
"""Of both the runs and the work."""
_MAX_REMAINING_FAILURES = mpq(3, 4)
"""A fix is offered if it leaves at most this fraction of the ∅ mass."""
_MAX_RELATED = 3
_CONDITIONING_WORK = 30_000


def check_endless(context: LintContext) -> None:
    pi, too_deep = context.pi, TooDeep(0).clause
    notes = [note for note in pi.notes if pi.diverge or too_deep in note.message]
    related = [(note.span, note.message) for note in notes if note.span][-1:]
    if pi.diverge:
        message = f"Some runs never end: {format_share(pi.diverge, pi)} of them."
    elif related:
        message = f"Some runs seem never to end: {too_deep}."
    else:
        return
    hint = "Pass down a size that shrinks, or give the base case more weight."
    context.add_warning("endless-runs", message, hint, related)


def check_waste(context: LintContext) -> None:
    """The ∅ mass alone is no measure, since a ∅ that is undone at once costs nothing."""
    pi = context.pi
    gives_no_value = pi.fail == 1 and pi.method == "exact"
    if not gives_no_value and (pi.fail < _MIN_WASTE or context.profiler.wasted_fraction < _MIN_WASTE):
        return
    if pi.fail == 1 and context.warnings.keys() & {"depth-cutoff", "range-cutoff"}:
        return
    if gives_no_value:
        message = "Every run ends in ∅, so this query gives no value."
    else:
        waste = f"about {min(context.profiler.wasted_fraction, 0.99):.0%} of the work under local"
        message = f"Much work is wasted: {format_share(pi.fail, pi)} of runs end in ∅, which costs {waste}."
    related = context.get_failure_notes(_MAX_RELATED)
    hints, fixes = [], []
    deadline = context.create_fix_deadline()
    generator = EditGenerator(context.checked, context.query, deadline)
    kinds = [generator.iterate_draw_moves()]
    if not gives_no_value and (arithmetic := _find_rejected_arithmetic(context)):
        if _is_solved_by_sampler(context):
            return
        message += f" Arithmetic draws its operands, so `{quote_source(arithmetic)}` can only reject them."
        kinds.insert(0, generator.iterate_uniform_edits(arithmetic))
    for candidates in kinds:
        if best := _find_best_candidate(context, candidates, deadline):
            candidate, after = best
            effect = f"∅ falls from {format_share(pi.fail, pi)} to {format_share(after.fail, after)}"
            hints.append(f"{candidate.fix.title}: {effect}.")
            fixes.append(candidate.describe_fix(effect))
            if candidates is kinds[-1]:
                related.append((candidate.span, "This draws before later conditions can narrow it."))
    if not hints:
        hints = [
            "State each condition before the choice that can break it, or give failing branches weight 0."
        ]
        hints += ["`uniform (…)` solves arithmetic without rejection, if it can count the solutions."] * (
            len(kinds) > 1
        )
    context.add_warning("wasted-work", message, " ".join(hints), related, *fixes)


def _is_solved_by_sampler(context: LintContext) -> bool:
    """Whether streams draw from the conditional distribution, and so reject nothing."""
    program, settings, deadline = (
        context.query.program,
        context.query.settings,
        context.create_sampling_deadline(),
    )
    with suppress(OutOfTime):
        result = condition_draws(program, settings, deadline, Random(0), _CONDITIONING_WORK, retrying=True)
        return result.generate is not None
    return False


def _find_best_candidate(
    context: LintContext, candidates: Iterable[Candidate], deadline: Deadline
) -> tuple[Candidate, Distribution] | None:
    """The first of those with the least ∅ mass, and its π."""
    results = []
    with suppress(OutOfTime):
        for candidate in candidates:
            with suppress(LuckError):
                pi = context.measure_failures(candidate.checked, candidate.query, deadline)
                if pi.fail + pi.diverge + pi.unexplored <= context.pi.fail * _MAX_REMAINING_FAILURES:
                    results.append((candidate, pi))
                    if not pi.fail:
                        break
    return min(results, key=lambda result: result[1].fail, default=None)


def _find_rejected_arithmetic(context: LintContext) -> Span | None:
    """A major cause of ∅ that is a condition on a computed integer."""
    program, pi = context.query.program, context.pi
    causes = [part for part in pi.blame if part.reason is Reason.FALSE and part.p >= pi.fail / 5]
    all_terms = list_terms(program)
    for span in (span for part in causes for span in (part.span, *part.callers[:1])):
        # A call counts by its arguments only: arithmetic in a predicate's body is usually on sizes.
        operands = [
            operand
            for term in all_terms
            if isinstance(term, terms.Compare | terms.Call) and program.spans[term.site] == span
            for operand in get_subterms(term)
        ]
        if _reaches_arithmetic(program, operands):
            return span
    return None


def _reaches_arithmetic(program: terms.Program, roots: list[terms.Term]) -> bool:
    visited: set[str] = set()
    for root in roots:
        for term in walk_terms(root):
            if type(term) is terms.Arithmetic and not type(term.left) is type(term.right) is terms.Number:
                return True
            if type(term) is terms.Call and term.function not in visited:
                visited.add(term.function)
                roots.append(program.functions[term.function].body)
    return False
