"""Strongly connected components, without recursion."""

from collections.abc import Hashable, Iterable, Iterator, Mapping


def find_strongly_connected_components[Vertex: Hashable](
    edges: Mapping[Vertex, Iterable[Vertex]],
) -> Iterator[list[Vertex]]:
    """Yields the components in reverse topological order (Tarjan's algorithm)."""
    low_links: dict[Vertex, int] = {}
    stack: list[Vertex] = []
    finished = len(edges)
    for start in edges:
        if start in low_links:
            continue
        low_links[start] = 0
        stack.append(start)
        path = [(start, 0, iter(edges[start]))]
        while path:
            vertex, position, successors = path[-1]
            for successor in successors:
                if successor not in low_links:
                    low_links[successor] = len(stack)
                    path.append((successor, len(stack), iter(edges[successor])))
                    stack.append(successor)
                    break
                low_links[vertex] = min(low_links[vertex], low_links[successor])
            else:
                path.pop()
                if low_links[vertex] < position:
                    low_links[path[-1][0]] = min(low_links[path[-1][0]], low_links[vertex])
                else:
                    component = stack[position:]
                    del stack[position:]
                    low_links |= dict.fromkeys(component, finished)
                    yield component
