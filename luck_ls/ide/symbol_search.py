"""Fuzzy search of declaration names."""

from collections.abc import Iterable, Iterator

from luck_ls.ide.outline import OutlineEntry, build_outline
from luck_ls.syntax.parser import ParseCache, parse_file
from luck_ls.syntax.source import Source

MAX_SEARCH_RESULTS = 500


def rank_match(pattern: str, name: str) -> int | None:
    """Return 0 for a prefix, 1 for a substring, 2 for a subsequence, or None. Case is ignored."""
    pattern, name = pattern.lower(), name.lower()
    if pattern in name:
        return 0 if name.startswith(pattern) else 1
    rest = iter(name)
    return 2 if all(letter in rest for letter in pattern) else None


class DeclarationSearch:
    """Parses only the declarations that have changed since the last search."""

    def __init__(self) -> None:
        self._entries: dict[Source, list[tuple[OutlineEntry, str]]] = {}
        self._parsed: dict[str, ParseCache] = {}

    def find_matches(self, sources: Iterable[Source], pattern: str) -> list[tuple[OutlineEntry, str]]:
        """Return the matches, best first, each with the name of its enclosing declaration."""
        previous_entries, previous_caches = self._entries, self._parsed
        self._entries, self._parsed = {}, {}
        for source in sources:
            parsed = previous_caches.get(source.name, {})
            if source in previous_entries:
                self._entries[source], self._parsed[source.name] = previous_entries[source], parsed
            else:
                file = parse_file(source, parsed, self._parsed.setdefault(source.name, {}))
                self._entries[source] = list(flatten_outline(build_outline(file, {})))
        matches = [
            (rank, len(each[0].name) if pattern else 0, each)
            for entries in self._entries.values()
            for each in entries
            if (rank := rank_match(pattern, each[0].name)) is not None
        ]
        return [each for _, _, each in sorted(matches, key=lambda each: each[:2])[:MAX_SEARCH_RESULTS]]


def flatten_outline(entries: Iterable[OutlineEntry]) -> Iterator[tuple[OutlineEntry, str]]:
    for entry in entries:
        yield entry, ""
        yield from ((child, entry.name) for child in entry.children)
