"""Checks a source text and builds a `CheckedModule`. Errors in the text become diagnostics."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from luck_ls.syntax.diagnostics import Diagnostic, Edit, LuckError, apply_edits
from luck_ls.syntax.fragments import FragmentOffsets
from luck_ls.syntax.limits import allow_deep_recursion
from luck_ls.syntax.parser import ParseCache, ParsedDeclaration
from luck_ls.syntax.source import Source
from luck_ls.typecheck.comments import find_query_comments
from luck_ls.typecheck.declarations import build_environment, declares_types, find_shadowed_types
from luck_ls.typecheck.dependency_cache import DependencyCache
from luck_ls.typecheck.environment import TypeEnvironment
from luck_ls.typecheck.functions import FunctionChecker, FunctionTable
from luck_ls.typecheck.incremental import select_reusable_functions
from luck_ls.typecheck.loader import SourceLoader, SourceReader, get_canonical_path, read_source
from luck_ls.typecheck.module import CheckedModule
from luck_ls.typecheck.prelude import Prelude, get_prelude, load_prelude
from luck_ls.typecheck.queries import CheckedExpression
from luck_ls.typecheck.reporter import DiagnosticReporter

__all__ = ["CheckedModule", "check_source", "load_prelude", "read_source"]

_MAX_CACHED_FILES = 16


@dataclass
class _FileCache:
    """Results of the previous check of a file, which the next check reuses."""

    parsed: ParseCache = field(default_factory=dict)
    type_level: list[ParsedDeclaration] | None = None
    environment: TypeEnvironment = field(default_factory=TypeEnvironment)
    reporters: list[DiagnosticReporter] = field(default_factory=list)
    functions: FunctionTable = field(default_factory=FunctionTable)
    prelude: Prelude = field(init=False)


_file_caches: dict[str, _FileCache] = {}
_valid_queries = DependencyCache[CheckedExpression]()


def check_source(source: Source, read: SourceReader = read_source) -> CheckedModule:
    """Checks a program. A later check with the same `source.name` repeats only the work affected by the edit.

    `include` paths are relative to the directory of `source.name`. `read` supplies their text, for example
    from an editor's unsaved buffer, and raises LuckError if the file does not exist.
    """
    file_cache = _file_caches.pop(source.name, None) or _FileCache()
    module = _check_module(source, read, file_cache)
    _file_caches[source.name] = file_cache
    for name in list(_file_caches)[:-_MAX_CACHED_FILES]:
        _file_caches.pop(name, None)
    return module


@allow_deep_recursion()
def _check_module(source: Source, read: SourceReader, file_cache: _FileCache) -> CheckedModule:
    loader = SourceLoader(read, file_cache.parsed)
    loader.load(source)
    file_cache.parsed = loader.new_cache
    placements = FragmentOffsets(load_prelude().datatype_offsets)
    declarations = []
    for file in loader.files:
        for offset, parsed in file.declarations:
            placements[parsed.fragment] = (file.source, offset)
            declarations.append(parsed)
    type_level = [parsed for parsed in declarations if declares_types(parsed.declaration)]
    if type_level != file_cache.type_level:
        prelude_types = load_prelude().datatypes
        shadowed_types = find_shadowed_types(prelude_types, type_level)
        environment, file_cache.reporters = build_environment(prelude_types, type_level, shadowed_types)
        environment.prelude = file_cache.prelude = get_prelude(shadowed_types)
        file_cache.functions = select_reusable_functions(
            file_cache.functions, file_cache.environment, environment
        )
        file_cache.type_level, file_cache.environment = type_level, environment
    file_cache.functions = FunctionChecker(file_cache.environment, file_cache.functions).check(declarations)
    module = CheckedModule(
        source,
        loader.files,
        loader.includes,
        placements,
        file_cache.environment,
        file_cache.reporters,
        file_cache.functions,
        file_cache.prelude,
        loader.load_errors,
        find_query_comments(loader.files[-1]),
    )
    diagnostics = [
        *loader.errors,
        *[parsed.error for parsed in declarations if parsed.error],
        *[diagnostic for reporter in file_cache.reporters for diagnostic in reporter.diagnostics],
        *file_cache.functions.diagnostics,
        *_check_query_comments(module),
    ]
    file_indices = {file.source.name: index for index, file in enumerate(loader.files)}
    module.diagnostics = sorted(
        module.resolve_diagnostics(diagnostics, placements),
        key=lambda diagnostic: (file_indices[diagnostic.span.source.name], diagnostic.span.start),
    )
    return module


def _check_query_comments(module: CheckedModule) -> list[Diagnostic]:
    diagnostics: list[Diagnostic] = []
    for comment in module.query_comments:
        cached = _valid_queries.get_value(module, comment.text)
        # A query that is written twice needs a fragment for each offset.
        if (
            cached
            and cached.typed.reporter.environment is module.environment
            and cached.typed.reporter.fragment not in module.fragment_offsets
        ):
            module.fragment_offsets[cached.typed.reporter.fragment] = module.source, comment.span.start
            module.checked_queries.append(cached)
            continue
        try:
            query = module.check_expression(comment.span, module.fragment_offsets)
            module.checked_queries.append(query)
            diagnostics += query.typed.reporter.diagnostics
            if not query.typed.reporter.diagnostics:
                _valid_queries.store_value(module, comment.text, query)
        except LuckError as error:
            diagnostics += error.diagnostics
    return diagnostics


def group_edits_by_source(checked: CheckedModule, edits: Iterable[Edit]) -> dict[Source, list[Edit]]:
    """The sorted edits for each of the module's sources. Edits of other files are ignored."""
    by_source: defaultdict[Source, list[Edit]] = defaultdict(list)
    for edit in sorted(edits, key=lambda edit: edit.span.start):
        by_source[edit.span.source].append(edit)
    by_file = {get_canonical_path(source.name): source_edits for source, source_edits in by_source.items()}
    return {source: by_file.get(get_canonical_path(source.name), []) for source in checked.sources}


def check_edited(checked: CheckedModule, edits: Iterable[Edit]) -> CheckedModule:
    """Checks the module with `edits` applied. They must not overlap."""
    sources = {
        get_canonical_path(source.name): Source(source.name, apply_edits(source.text, source_edits))
        for source, source_edits in group_edits_by_source(checked, edits).items()
    }

    def read(path: Path) -> Source:
        return sources.get(get_canonical_path(path)) or read_source(path)

    return check_source(sources[get_canonical_path(checked.source.name)], read)
