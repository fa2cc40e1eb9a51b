"""Reads a program's source files and resolves includes."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from luck_ls.syntax import ast
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.limits import MAX_CHARACTERS
from luck_ls.syntax.parser import ParseCache, ParsedFile, parse_file, validate_source
from luck_ls.syntax.source import Source, Span
from luck_ls.util.text import quote_code

type SourceReader = Callable[[Path], Source]


def read_source(path: Path) -> Source:
    """Reads a UTF-8 file, dropping a BOM and preserving line breaks. Raises LuckError."""
    file_span = Span(Source(str(path), ""), 0, 0)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        message = "This file is not UTF-8 text: it is binary, or in another encoding."
        raise LuckError(Diagnostic("not-text", file_span, message, "Save the program as UTF-8.")) from None
    except (OSError, ValueError) as error:
        message = f"Cannot read this file: {getattr(error, 'strerror', None) or error}."
        raise LuckError(Diagnostic("unreadable-file", file_span, message, "Check the path.")) from None
    source = Source(str(path), text)
    if source_error := validate_source(source):
        raise LuckError(source_error)
    return source


@dataclass
class SourceLoader:
    """Parses a file and all that it includes, each once."""

    read: SourceReader
    old_cache: ParseCache
    new_cache: ParseCache = field(default_factory=dict)
    files: list[ParsedFile] = field(default_factory=list)
    """In dependency order: included files first."""
    includes: list[tuple[Span, Path]] = field(default_factory=list)
    errors: list[Diagnostic] = field(default_factory=list)
    load_errors: list[Diagnostic] = field(default_factory=list)
    """Errors that may have prevented declarations from loading."""
    _in_progress: dict[str, Source] = field(default_factory=dict)
    _loaded: set[str] = field(default_factory=set)

    def load(self, source: Source, identity: str | None = None) -> None:
        identity = identity or get_canonical_path(Path(source.name))
        self._in_progress[identity] = source
        file = parse_file(source, self.old_cache, self.new_cache)
        if file.error:
            self._report_incomplete(file.error)
        for offset, parsed in file.declarations:
            if type(parsed.declaration) is ast.Include:
                name = parsed.declaration.path
                self._load_include(name.text, Span(source, offset + name.start, offset + name.end))
        self.files.append(file)
        self._loaded.add(identity)
        del self._in_progress[identity]

    def _load_include(self, name: str, span: Span) -> None:
        path = Path(span.source.name).parent / (name if name.endswith(".luck") else f"{name}.luck")
        path = Path(os.path.normpath(path))
        self.includes.append((span, path))
        identity = get_canonical_path(path)
        if identity in self._in_progress:
            names = [Path(source.name).name for source in self._in_progress.values()]
            cycle = " → ".join([*names[list(self._in_progress).index(identity) :], path.name])
            hint = "Remove this `include`, or move what the files share into a file of its own."
            self.errors.append(
                Diagnostic("include-cycle", span, f"These files include each other: {cycle}.", hint)
            )
        elif identity not in self._loaded:
            try:
                included = self._read_included(path, span)
            except LuckError as error:
                cause = error.diagnostics[0]
                hint = '`include "Lists"` reads Lists.luck, in the directory of this file.'
                message = f"Cannot include {quote_code(str(path))}. {cause.message}"
                self._report_incomplete(Diagnostic("missing-include", span, message, hint))
            else:
                self.load(included, identity)

    def _read_included(self, path: Path, span: Span) -> Source:
        # Reading a pipe or a device may never end.
        if os.path.exists(path) and not os.path.isfile(path):
            raise LuckError(Diagnostic("unreadable-file", span, "It is not a regular file.", ""))
        return self.read(path)

    def _report_incomplete(self, error: Diagnostic) -> None:
        self.errors.append(error)
        self.load_errors.append(error)


def get_canonical_path(path: Path | str) -> str:
    """A canonical path, equal for all paths to the same file."""
    try:
        return os.path.normcase(os.path.realpath(path))
    except OSError, ValueError:
        return str(path)
