"""Records the values of `fresh` unknowns as labels, which every sampler can report."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

from luck_ls.inference.samples import LabelFormatter
from luck_ls.ir import terms as t
from luck_ls.ir.traversal import walk_terms
from luck_ls.ir.values import Value
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.testing.sketches import Derivation

_IDENTITY = "<fresh value>"


class InstrumentedProgram:
    """In `program`, each `fresh { x } in e` of the original is `fresh { x } in collect {x} e`."""

    def __init__(self, original: t.Program) -> None:
        sites: set[t.Site] = set()
        functions = dict(original.functions)
        for name, function in original.functions.items():
            if fresh_sites := [term.site for term in walk_terms(function.body) if type(term) is t.Fresh]:
                sites.update(fresh_sites)
                with raise_recursion_limit():
                    functions[name] = _instrument_node(function, {})
        self.fresh_indices = {site: index for index, site in enumerate(sorted(sites))}
        self.program = original
        self._formatter = LabelFormatter(original)
        self.has_labels = bool(sites) or self._formatter.has_labels
        """Whether `program` has labels of either kind."""
        if sites:
            functions[_IDENTITY] = t.Function(_IDENTITY, 1, t.Var(min(sites), 0))
            self.program = replace(original, entry=functions[original.entry.name], functions=functions)

    def create_derivation(self, value: Value, labels: Sequence[tuple[t.Site, Value]]) -> Derivation:
        """Separate the `fresh` values in `labels` from the user's labels."""
        indices = self.fresh_indices
        return Derivation(
            value,
            [(indices[site], label) for site, label in labels if site in indices],
            self._formatter.format_labels(entry for entry in labels if entry[0] not in indices),
        )


def _instrument_node(node: Any, copies: dict[int, Any]) -> Any:
    """`copies` preserves the sharing between the decision trees of a `case`."""
    if type(node) is tuple:
        return tuple([_instrument_node(item, copies) for item in node])
    if not is_dataclass(node) or isinstance(node, type):
        return node
    if id(node) not in copies:
        changes = {field.name: _instrument_node(getattr(node, field.name), copies) for field in fields(node)}
        if isinstance(node, t.Fresh):
            label = t.Call(node.site, _IDENTITY, (t.Var(node.site, node.variable),))
            changes["body"] = t.Observe(node.site, "collect", label, changes["body"])
        copies[id(node)] = replace(node, **changes)
    return copies[id(node)]
