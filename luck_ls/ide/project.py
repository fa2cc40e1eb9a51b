"""The Luck files of the workspace, whether open or not."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from luck_ls.ide.workspace import Workspace
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.syntax.source import Source
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.loader import get_canonical_path

MAX_SCANNED_DIRECTORIES = 20_000
_IGNORED_DIRECTORIES = ("node_modules", "site-packages", "__pycache__")


class Project(NamedTuple):
    workspace: Workspace
    root_directories: list[str]
    open_sources: list[Source]

    def list_sources(self) -> list[Source]:
        """Return the open files, their siblings and the files under the workspace roots, deduplicated."""
        sources = {get_canonical_path(source.name): source for source in self.open_sources}
        open_directories = {
            Path(source.name).parent for source in self.open_sources if os.path.isabs(source.name)
        }
        paths = [path for directory in self.root_directories for path in _walk_luck_files(directory)]
        for path in (
            *paths,
            *(path for directory in sorted(open_directories) for path in list_luck_files(directory)),
        ):
            if (key := get_canonical_path(path)) not in sources and path.is_file():
                with suppress(LuckError):
                    sources[key] = self.workspace.read_source(path)
        return list(sources.values())

    def find_including_modules(self, source: Source) -> Iterator[CheckedModule]:
        """Yield the module of `source`, and of each file that includes it, directly or transitively."""
        key = get_canonical_path(source.name)
        yield self.workspace.get_checked_module(source.name)
        # Checking is slow, so only files whose text contains the stem of an included file are checked.
        unchecked = [
            each
            for each in self.list_sources()
            if "include" in each.text and get_canonical_path(each.name) != key
        ]
        stems = {Path(source.name).stem, Path(key).stem}
        while candidates := [each for each in unchecked if any(stem in each.text for stem in stems)]:
            unchecked = [each for each in unchecked if each not in candidates]
            stems = set()
            for candidate in candidates:
                checked = self.workspace.get_checked_module(candidate.name)
                if any(get_canonical_path(each.name) == key for each in checked.sources):
                    stems.add(Path(candidate.name).stem)
                    yield checked


def list_luck_files(directory: Path) -> list[Path]:
    with suppress(OSError, ValueError):
        return sorted(path for path in directory.iterdir() if path.suffix == ".luck")
    return []


def _walk_luck_files(root: str) -> Iterator[Path]:
    for directory, subdirectories, files in islice(os.walk(root), MAX_SCANNED_DIRECTORIES):
        subdirectories[:] = sorted(
            name for name in subdirectories if name[0] != "." and name not in _IGNORED_DIRECTORIES
        )
        yield from (Path(directory, name) for name in sorted(files) if name.endswith(".luck"))
