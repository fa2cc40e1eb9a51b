"""Splits long `else if` chains into functions.

The builder explores a call by replaying each path from its start, so a chain of n conditions costs n² steps.
A call is explored once, so a chain of calls with a bounded number of conditions in each costs n.
"""

from dataclasses import fields, replace
from typing import Any

from luck_ls.ir import terms as t
from luck_ls.ir.traversal import FreeVariables, walk_terms

MAX_CHAIN_LENGTH = 16


def outline_chains(program: t.Program, max_length: int = MAX_CHAIN_LENGTH) -> t.Program:
    """An equivalent program, with the same sites, in which no chain has over `max_length` conditions."""
    outliner = _ChainOutliner(dict(program.functions), max_length)
    has_changed = False
    for function in program.functions.values():
        if any(_has_long_chain(term, max_length) for term in walk_terms(function.body)):
            body = outliner.rewrite(function.name, function.body)
            outliner.functions[function.name] = t.Function(function.name, function.arity, body)
            has_changed = True
    if not has_changed:
        return program
    return replace(program, entry=outliner.functions[program.entry.name], functions=outliner.functions)


def _has_long_chain(term: t.Term, max_length: int) -> bool:
    for _ in range(max_length):
        if type(term) is not t.If:
            return False
        term = term.otherwise
    return type(term) is t.If


class Outliner:
    """A subclass overrides `rewrite` to replace some terms by the calls that `outline` gives."""

    def __init__(self, functions: dict[str, t.Function]) -> None:
        self.functions = functions
        self._free_variables = FreeVariables()

    def rewrite(self, name: str, node: Any) -> Any:
        """A copy of `node`, which is a term of the function `name`, or one of a term's fields."""
        if type(node) is tuple:
            return tuple([self.rewrite(name, item) for item in node])
        if not isinstance(node, _NODE_TYPES):
            return node
        return type(node)(*[self.rewrite(name, getattr(node, field.name)) for field in fields(node)])

    def outline(self, name: str, body: t.Term) -> t.Call:
        # A function's parameters are its first variables, so `body` keeps its numbering if gaps are padded.
        variables = self._free_variables.find_in_term(body)
        arity = max(variables, default=-1) + 1
        function = t.Function(f"{name}#{len(self.functions)}", arity, body)
        self.functions[function.name] = function
        site = body.site
        arguments = [
            t.Var(site, index) if index in variables else t.Number(site, 0) for index in range(arity)
        ]
        return t.Call(site, function.name, tuple(arguments))


class _ChainOutliner(Outliner):
    def __init__(self, functions: dict[str, t.Function], max_length: int) -> None:
        super().__init__(functions)
        self._max_length = max_length

    def rewrite(self, name: str, node: Any) -> Any:
        return self._rewrite_chain(name, node) if type(node) is t.If else super().rewrite(name, node)

    def _rewrite_chain(self, name: str, term: t.Term) -> t.Term:
        chain = []
        while type(term) is t.If:
            chain.append(term)
            term = term.otherwise
        tail: t.Term = self.rewrite(name, term)
        for index in reversed(range(len(chain))):
            link = chain[index]
            tail = t.If(link.site, self.rewrite(name, link.condition), self.rewrite(name, link.then), tail)
            if index and index % self._max_length == 0:
                tail = self.outline(name, tail)
        return tail


_NODE_TYPES: Any = t.Term.__value__ | t.Branch
