"""π, ρ and the other figures, from a complete list of traces."""

from collections import Counter
from fractions import Fraction
from typing import NamedTuple

from luck_ls.ir.terms import Case
from luck_ls.ir.traversal import walk_terms
from luck_ls.ir.values import is_tuple, make_valuation
from tests.oracle.naive import OracleLimitError, apply_feature, enumerate_traces

ROOT = ()
RESTART = sentinel("RESTART")


class Absorption(NamedTuple):
    outcomes: dict
    steps: Fraction


def sum_by_key(pairs):
    sums = Counter()
    for key, mass in pairs:
        sums[key] += mass
    return dict(sums)


def fold_value(value, weight, combine):
    """Return the weight of the root constructor plus `combine` of the folded fields."""
    if isinstance(value, int):
        return 0
    return weight(value[0]) + combine([0, *(fold_value(field, weight, combine) for field in value[1:])])


def is_node(constructor):
    return int(constructor.arity > 0 and not is_tuple(constructor))


BUILT_IN_FEATURES = {
    "@size": lambda value: fold_value(value, is_node, sum),
    "@depth": lambda value: fold_value(value, is_node, max),
    "@count Fork": lambda value: fold_value(value, lambda constructor: int(constructor.name == "Fork"), sum),
}


class Oracle:
    """A query's complete choice tree. A node is the tuple of the option indices that lead to it."""

    def __init__(self, query, limit=100_000):
        self.query = query
        self.traces = enumerate_traces(query.compiled.program, query.compiled.settings, limit)
        self.leaves, self.children, self.open = {}, {}, {}
        for trace in self.traces:
            node = ROOT
            for step in trace.steps:
                self.open[node] = step.open
                self.children.setdefault(node, {})[(*node, step.m)] = step.q
                node = (*node, step.m)
            self.open[node] = trace.open
            self.leaves[node] = trace
        self.successes = {node: trace for node, trace in self.leaves.items() if not trace.failure}
        self.fail = sum(trace.p for trace in self.traces if trace.failure)

    def pi(self, feature=None):
        return self._group_masses({node: trace.p for node, trace in self.successes.items()}, feature)

    def blame(self):
        spans = self.query.compiled.program.spans
        return sum_by_key(((spans[t.failure.site], t.failure.reason), t.p) for t in self.traces if t.failure)

    def branch_times(self):
        """Return the expected count of each branch, for every `case` with more than one branch."""
        program = self.query.compiled.program
        terms = (term for function in program.functions.values() for term in walk_terms(function.body))
        single_branch_sites = {
            term.branches[0].site for term in terms if type(term) is Case and len(term.branches) == 1
        }
        taken = (
            (site, trace.p)
            for trace in self.traces
            for site in trace.branches
            if site not in single_branch_sites
        )
        return sum_by_key((program.spans[site], p) for site, p in taken)

    def rho(self, strategy, feature=None):
        """None if the chain is not absorbing."""
        if not self.successes:
            return None
        masses, steps = (
            self.solve_hopeless_by_formula() if strategy == "hopeless" else self.solve_chain(strategy)
        )
        return Absorption(self._group_masses(masses, feature), steps)

    def _group_masses(self, masses, feature):
        if feature is None:
            return sum_by_key((self.leaves[node].text, mass) for node, mass in masses.items())
        if feature in BUILT_IN_FEATURES:
            measure = BUILT_IN_FEATURES[feature]
            return sum_by_key(
                (str(measure(make_valuation(self.leaves[node].values))), p) for node, p in masses.items()
            )
        program, settings = self.query.compile_feature(feature).program, self.query.compiled.settings
        return sum_by_key(
            (program.result_text.show(apply_feature(program, settings, self.leaves[node].values)), mass)
            for node, mass in masses.items()
        )

    def solve_chain(self, strategy, limit=300_000):
        """Propagate the mass one transition at a time. Every cycle passes through the initial state."""
        transitions = {
            "restart": self._step_restart,
            "local": self._step_local,
            "hopeless": self._step_hopeless,
        }[strategy]
        states, absorbed, restart_mass, steps = {(ROOT, frozenset()): Fraction(1)}, Counter(), 0, 0
        while states:
            limit -= len(states)
            if limit < 0:
                raise OracleLimitError
            next_states = Counter()
            for (node, memory), mass in states.items():
                if node in self.successes:
                    absorbed[node] += mass
                    continue
                steps += mass
                for state, q in transitions(node, memory):
                    next_states[state] += mass * q
            restart_mass += next_states.pop(RESTART, 0)
            states = next_states
        return {node: mass / (1 - restart_mass) for node, mass in absorbed.items()}, Fraction(steps) / (
            1 - restart_mass
        )

    def _list_child_moves(self, node, excluded):
        edges = {child: q for child, q in self.children.get(node, {}).items() if child not in excluded}
        return [(child, q / sum(edges.values())) for child, q in edges.items()]

    def _step_restart(self, node, memory):
        return [((child, memory), q) for child, q in self._list_child_moves(node, ())] or [(RESTART, 1)]

    def _step_hopeless(self, node, hopeless):
        child_moves = [((child, hopeless), q) for child, q in self._list_child_moves(node, hopeless)]
        return child_moves or [((node[:-1], hopeless | {node}), 1)]

    def _step_local(self, node, tried):
        """`tried` contains the child node of each option that was tried."""

        def state(target, tried):
            open_nodes = {target, *(target[:index] for index in self.open[target])}
            return target, frozenset(child for child in tried if child[:-1] in open_nodes)

        if child_moves := self._list_child_moves(node, tried):
            return [(state(child, tried), q) for child, q in child_moves]
        if not self.open[node]:
            return [(RESTART, 1)]
        index = self.open[node][-1]
        return [(state(node[:index], tried | {node[: index + 1]}), 1)]

    def solve_hopeless_by_formula(self):
        """A closed form, since the chain has a state for each set of hopeless nodes.

        A run stays in the first hopeful child that it enters. Before that, it enters a hopeless child with
        probability q / (q + hopeful mass), and then enters and leaves each node of that subtree once.
        """
        hopeful = {leaf[:length] for leaf in self.successes for length in range(len(leaf) + 1)}
        sizes = Counter(node[:length] for node in self.open for length in range(len(node) + 1))
        reach, steps = {ROOT: Fraction(1)}, Fraction(0)
        for node in sorted(hopeful - set(self.successes), key=len):
            hopeful_mass = sum(q for child, q in self.children[node].items() if child in hopeful)
            steps += reach[node]
            for child, q in self.children[node].items():
                if child in hopeful:
                    reach[child] = reach[node] * q / hopeful_mass
                else:
                    steps += reach[node] * q / (q + hopeful_mass) * 2 * sizes[child]
        return {leaf: reach[leaf] for leaf in self.successes}, steps
