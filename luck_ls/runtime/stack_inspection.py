"""Locates the recursion that exceeded a limit. It reads Python's stack, so a run records nothing."""

from collections import Counter
from collections.abc import Iterable
from inspect import currentframe
from traceback import walk_stack, walk_tb
from types import FrameType

from luck_ls.ir.terms import Apply, Call, Function, Program, Site
from luck_ls.ir.traversal import walk_terms
from luck_ls.runtime.call_graph import CallGraph

RECURSIVE = "recursive"
"""The global of generated code that maps Python function names to recursive Luck functions."""

ENDLESS_HINT = "Look for a recursion that does not end, or allow more time."


def find_runaway_site(program: Program, error: BaseException) -> Site:
    return _find_dominant_recursive_call(program, walk_tb(error.__traceback__))


def find_active_recursive_call(program: Program) -> Site:
    return _find_dominant_recursive_call(program, walk_stack(currentframe()))


def _find_dominant_recursive_call(program: Program, frames: Iterable[tuple[FrameType, int]]) -> Site:
    """A recursive call in the function with the most `frames`, or else the entry expression."""
    calls: Counter[Function] = Counter(
        function
        for frame, _ in frames
        if frame.f_code.co_filename == "<luck>"
        and (function := frame.f_globals[RECURSIVE].get(frame.f_code.co_name))
    )
    for function, _ in calls.most_common():
        # The frames of a feature or a property belong to another program.
        if program.functions.get(function.name) is function:
            return _find_recursive_call(program, function)
    return program.entry.body.site


def _find_recursive_call(program: Program, function: Function) -> Site:
    group = CallGraph(program).group
    terms = list(walk_terms(function.body))
    sites = [t.site for t in terms if type(t) is Call and group.get(t.function) == group[function.name]]
    sites = sites or [term.site for term in terms if type(term) is Apply]
    return min(sites, key=lambda site: program.spans[site].start, default=function.body.site)
