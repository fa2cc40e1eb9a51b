"""The prelude. A function is parsed and checked only when a program refers to it."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path

from luck_ls.syntax import ast
from luck_ls.syntax.fragments import Fragment, FragmentOffsets
from luck_ls.syntax.parser import ParsedDeclaration, ParsedFile, parse_fragment
from luck_ls.syntax.scanner import scan_comments
from luck_ls.syntax.source import Source
from luck_ls.typecheck.declarations import build_environment
from luck_ls.typecheck.functions import CheckedFunction, FunctionChecker, FunctionTable
from luck_ls.typecheck.loader import read_source
from luck_ls.typecheck.reporter import DiagnosticReporter
from luck_ls.typecheck.type_expressions import TypeResolver
from luck_ls.typecheck.types import Scheme

_DECLARATION_HEAD = re.compile(r"^(data|sig|fun) (\w+)", re.MULTILINE)


class PreludeSource:
    """The prelude's declarations, each of which starts a line. Every function has a `sig`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.fragment_offsets = FragmentOffsets()
        """Of the declarations that have been parsed."""
        self._scanned = scan_comments(source.text)
        heads = list(_DECLARATION_HEAD.finditer(self._scanned.code))
        ranges = pairwise([*(head.start() for head in heads), len(source.text)])
        self._ranges = {(head[1], head[2]): range_ for head, range_ in zip(heads, ranges, strict=True)}
        self._parsed: dict[tuple[str, str], ParsedDeclaration] = {}
        self.function_names = [name for keyword, name in self._ranges if keyword == "sig"]
        self.datatypes = [self.get_declaration(*key) for key in self._ranges if key[0] == "data"]
        self.datatype_offsets = FragmentOffsets(self.fragment_offsets)

    def get_declaration(self, keyword: str, name: str) -> ParsedDeclaration:
        if (keyword, name) not in self._parsed:
            start, end = self._ranges[keyword, name]
            fragment = Fragment("", self._scanned.code[start:end].rstrip())
            self.fragment_offsets[fragment] = self.source, start
            self._parsed[keyword, name] = ParsedDeclaration(fragment, parse_fragment(fragment, "declaration"))
        return self._parsed[keyword, name]

    @cached_property
    def file(self) -> ParsedFile:
        declarations = [(start, self.get_declaration(*key)) for key, (start, _) in self._ranges.items()]
        return ParsedFile(self.source, declarations, self._scanned.comments, None)


@cache
def load_prelude() -> PreludeSource:
    return PreludeSource(read_source(Path(__file__).with_name("prelude.luck")))


class Prelude(Mapping[str, Scheme]):
    """The scheme of each public function. A name that starts with `_` is private to the prelude."""

    def __init__(self, shadowed_types: frozenset[str]) -> None:
        self._source = load_prelude()
        self._environment = build_environment(self._source.datatypes, [], shadowed_types)[0]
        self._environment.prelude = _AllSchemes(self)
        self._public_names = dict.fromkeys(name for name in self._source.function_names if name[0] != "_")
        self._schemes: dict[str, Scheme] = {}
        self._functions: dict[str, CheckedFunction] = {}

    def __getitem__(self, name: str) -> Scheme:
        if name not in self._public_names:
            raise KeyError(name)
        return self.get_scheme(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._public_names)

    def __len__(self) -> int:
        return len(self._public_names)

    def get_scheme(self, name: str) -> Scheme:
        if name not in self._schemes:
            fragment, signature, _ = self._source.get_declaration("sig", name)
            assert isinstance(signature, ast.Signature)
            resolver = TypeResolver(DiagnosticReporter(fragment, self._environment), {})
            self._schemes[name] = resolver.resolve_scheme(signature)
        return self._schemes[name]

    def get_function(self, name: str) -> CheckedFunction:
        if name not in self._functions:
            signature, definition = (self._source.get_declaration(each, name) for each in ("sig", "fun"))
            assert isinstance(definition.declaration, ast.Function)
            checker = FunctionChecker(self._environment, FunctionTable())
            self._functions[name] = checker.check_prelude_function(signature, definition)
        return self._functions[name]


class _AllSchemes(Mapping[str, Scheme]):
    """The prelude as its own functions see it, with the private names."""

    def __init__(self, prelude: Prelude) -> None:
        self._prelude = prelude

    def __getitem__(self, name: str) -> Scheme:
        return self._prelude.get_scheme(name)

    def __iter__(self) -> Iterator[str]:
        return iter(load_prelude().function_names)

    def __len__(self) -> int:
        return len(load_prelude().function_names)


@cache
def get_prelude(shadowed_types: frozenset[str]) -> Prelude:
    """The prelude for a program that declares `shadowed_types`, whose prelude types get qualified names."""
    return Prelude(shadowed_types)
