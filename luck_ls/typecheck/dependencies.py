"""Dependency analysis, which orders the inference of functions without signatures."""

from collections import Counter
from collections.abc import Iterable, Mapping

from luck_ls.syntax import ast
from luck_ls.util.components import find_strongly_connected_components


def find_free_names(function: ast.Function, cache: dict[ast.Function, list[str]]) -> list[str]:
    """The free names of `function`, including its own name if it is recursive. `cache` memoises results."""
    if function in cache:
        return cache[function]
    free: dict[str, None] = {}
    bound: Counter[str] = Counter()

    def visit_with_bindings(names: list[ast.Name], *nodes: ast.Node) -> None:
        for name in names:
            bound[name.text] += 1
        for node in nodes:
            visit(node)
        for name in names:
            bound[name.text] -= 1

    def visit(node: ast.Node) -> None:
        if isinstance(node, ast.Name):
            if not bound.get(node.text):
                free[node.text] = None
        elif isinstance(node, ast.Function) and node is not function:
            free.update({name: None for name in find_free_names(node, cache) if not bound.get(name)})
        elif isinstance(node, ast.Function | ast.Lambda):
            visit_with_bindings(_list_bound_names(*node.parameters), node.body)
        elif isinstance(node, ast.Branch):
            for part in (node.weight, node.guard):
                if part:
                    visit(part)
            visit_with_bindings(_list_bound_names(node.pattern), node.body)
        elif isinstance(node, ast.Let | ast.Fresh):
            visit(node.value if isinstance(node, ast.Let) else node.depth)
            visit_with_bindings([node.name], node.body)
        elif isinstance(node, ast.LetFunctions):
            functions = [each for each in node.declarations if isinstance(each, ast.Function)]
            visit_with_bindings([each.name for each in functions], *functions, node.body)
        else:
            for child in ast.get_children(node):
                visit(child)

    visit(function)
    cache[function] = list(free)
    return cache[function]


def _list_bound_names(*binders: ast.Pattern | ast.Parameter) -> list[ast.Name]:
    return [node for binder in binders for node, _ in ast.walk_tree(binder) if isinstance(node, ast.Name)]


def find_recursive_groups(calls: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """The mutually recursive groups, callees first. Names that are not keys of `calls` are ignored."""
    return list(
        find_strongly_connected_components(
            {name: [each for each in calls[name] if each in calls] for name in calls}
        )
    )
