"""The static call graph of a program."""

from luck_ls.ir.terms import Apply, Call, Fresh, Observe, Partial, Program, Site
from luck_ls.ir.traversal import walk_terms
from luck_ls.util.components import find_strongly_connected_components

HEAVY_CALL_WORK = 1_000
"""A function whose `work` exceeds this checks the deadline, as a recursive one does."""

_ANY_CLOSURE = ""


class CallGraph:
    def __init__(self, program: Program) -> None:
        callees: dict[str, list[str]] = {_ANY_CLOSURE: []}
        self.uses_fresh: set[str] = set()
        self.labels: dict[Site, Site] = {}
        """From the site of each `collect` and `#TRACE` to that of its label."""
        self.work = {_ANY_CLOSURE: 0}
        """The maximum number of terms that a call evaluates, excluding callees that check the deadline."""
        for name, function in program.functions.items():
            callees[name], self.work[name] = [], 0
            for term in walk_terms(function.body):
                self.work[name] += 1
                if type(term) is Call:
                    callees[name].append(term.function)
                elif type(term) is Apply:
                    callees[name].append(_ANY_CLOSURE)
                elif type(term) is Partial:
                    callees[_ANY_CLOSURE].append(term.function)
                elif type(term) is Fresh:
                    self.uses_fresh.add(name)
                elif type(term) is Observe:
                    self.labels[term.site] = term.label.site

        self.group: dict[str, int] = {}
        """The index of each recursive function's strongly connected component."""
        for index, members in enumerate(find_strongly_connected_components(callees)):
            called = {callee for member in members for callee in callees[member]}
            if not called.isdisjoint(members):
                self.group |= dict.fromkeys(members, index)
            if not self.uses_fresh.isdisjoint([*called, *members]):
                self.uses_fresh.update(members)
            for member in members:
                callee_work = [self.work[callee] for callee in callees[member] if callee not in self.group]
                self.work[member] += sum(work for work in callee_work if work <= HEAVY_CALL_WORK)

    @property
    def has_labels(self) -> bool:
        return bool(self.labels)
