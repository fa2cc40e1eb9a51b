"""The files that an editor has open, and the checked module of any file.

A file's *name* is its `Source.name`: a path, or a label for a buffer that has none.
"""

import os
from pathlib import Path
from typing import NamedTuple

from luck_ls.syntax.source import Source
from luck_ls.typecheck.checker import CheckedModule, check_source, read_source
from luck_ls.typecheck.loader import get_canonical_path

type _FileVersion = Source | tuple[int, int] | None
"""A file version: its buffer, its modification time and size on disk, or None if it is missing."""


class _CachedModule(NamedTuple):
    module: CheckedModule
    versions: dict[str, _FileVersion]
    """The version of every file that the check read or tried to read."""


def normalize_path(name: str) -> str:
    """Normalise a path without resolving links, since an editor opens a link as a separate buffer."""
    return os.path.normcase(os.path.normpath(name))


def read_disk_version(name: str) -> tuple[int, int] | None:
    try:
        status = os.stat(name)
    except OSError, ValueError:
        return None
    return status.st_mtime_ns, status.st_size


class Workspace:
    def __init__(self) -> None:
        self._buffers: dict[str, Source] = {}
        self._files: dict[str, str] = {}
        """The `get_canonical_path` of each buffer."""
        self._checked: dict[str, _CachedModule] = {}

    def update_buffer(self, source: Source) -> None:
        """Open or update a buffer, which takes precedence over the file on disk."""
        self._buffers[normalize_path(source.name)] = source
        self._files[normalize_path(source.name)] = get_canonical_path(source.name)

    def close_buffer(self, name: str) -> None:
        for table in (self._buffers, self._files, self._checked):
            table.pop(normalize_path(name), None)

    def read_source(self, path: Path) -> Source:
        """Return the open buffer for `path`, or else the result of `read_source`."""
        return self._find_buffer(str(path)) or read_source(path)

    def get_checked_module(self, name: str) -> CheckedModule:
        """Cached until the file, or one that it includes, changes."""
        key = normalize_path(name)
        cached = self._checked.get(key)
        if cached and all(self._get_version(file) == version for file, version in cached.versions.items()):
            return cached.module
        versions: dict[str, _FileVersion] = {}

        def read(path: Path) -> Source:
            versions[str(path)] = self._get_version(str(path))
            return self.read_source(path)

        module = check_source(read(Path(name)), read)
        self._checked[key] = _CachedModule(module, versions)
        return module

    def _get_version(self, name: str) -> _FileVersion:
        return self._find_buffer(name) or read_disk_version(name)

    def _find_buffer(self, name: str) -> Source | None:
        if buffer := self._buffers.get(normalize_path(name)):
            return buffer
        file = get_canonical_path(name)
        return next((self._buffers[key] for key, other in self._files.items() if other == file), None)
