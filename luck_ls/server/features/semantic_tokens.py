"""Semantic tokens. Keywords and comments are among them, for editors that have no grammar of Luck."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple
from weakref import WeakKeyDictionary

from lsprotocol import types

from luck_ls.ide.diagnostic_offsets import measure_common_affixes
from luck_ls.ide.names import is_built_in
from luck_ls.ide.semantic_tokens import BlockCache, SemanticToken
from luck_ls.server.documents import Document
from luck_ls.server.language_server import Server
from luck_ls.syntax.source import Span

_Type = types.SemanticTokenTypes
_TYPES = {
    "function": _Type.Function,
    "local function": _Type.Function,
    "method": _Type.Method,
    "field": _Type.Property,
    "parameter": _Type.Parameter,
    "variable": _Type.Variable,
    "unknown": _Type.Variable,
    "constructor": _Type.EnumMember,
    "type": _Type.Type,
    "type variable": _Type.TypeParameter,
    "class": _Type.Interface,
    "keyword": _Type.Keyword,
    "number": _Type.Number,
    "string": _Type.String,
    "symbol": _Type.Operator,
    "comment": _Type.Comment,
}
_LEGEND = types.SemanticTokensLegend(
    list(dict.fromkeys(each.value for each in _TYPES.values())), ["declaration", "defaultLibrary"]
)
_TYPE_INDICES = {kind: _LEGEND.token_types.index(each.value) for kind, each in _TYPES.items()}


class _EncodedBlock(NamedTuple):
    data: list[int]
    """LSP's five integers for each token. The first token's line is relative to the block's first line."""
    last_line: int
    """Of the last token, relative to the block's first line."""


@dataclass
class _DocumentTokens:
    cache: BlockCache[_EncodedBlock]
    result_id: str = ""
    data: list[int] = field(default_factory=list)
    """The result that `result_id` names."""


def register(server: Server) -> None:
    documents, result_ids = server.documents, count(1)
    states: WeakKeyDictionary[Document, _DocumentTokens] = WeakKeyDictionary()

    def encode_block(block: Span, tokens: Iterator[SemanticToken]) -> _EncodedBlock:
        source, width = block.source, documents.positions.count_code_units
        data: list[int] = []
        first_line = previous_line = source.get_position(block.start)[0]
        previous_start = 0
        for start, end, kind, found in tokens:
            line, column = source.get_position(start)
            step = width(source.text[max(previous_start, start - column) : start])
            modifiers = found.is_definition + 2 * is_built_in(found.symbol) if found else 0
            data += line - previous_line, step, width(source.text[start:end]), _TYPE_INDICES[kind], modifiers
            previous_line, previous_start = line, start
        return _EncodedBlock(data, previous_line - first_line)

    def get_state(uri: str) -> _DocumentTokens:
        state, document = _DocumentTokens(BlockCache(encode_block)), documents.find(uri)
        return states.setdefault(document, state) if document else state

    def encode_tokens(uri: str, visible_range: types.Range | None = None) -> list[int]:
        checked = documents.get_module(uri)
        source = checked.source
        within = documents.positions.to_span(source, visible_range) if visible_range else source.full_span
        data: list[int] = []
        previous_line = 0
        for span, block in get_state(uri).cache.get_blocks(checked, within):
            if block.data:
                first_line = source.get_position(span.start)[0]
                data += block.data
                data[-len(block.data)] += first_line - previous_line
                previous_line = first_line + block.last_line
        return data

    def update_result(uri: str) -> types.SemanticTokens:
        state = get_state(uri)
        state.data, state.result_id = encode_tokens(uri), str(next(result_ids))
        return types.SemanticTokens(state.data, state.result_id)

    @server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _LEGEND)
    def get_all_tokens(params: types.SemanticTokensParams) -> types.SemanticTokens:
        return update_result(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, _LEGEND)
    def get_range_tokens(params: types.SemanticTokensRangeParams) -> types.SemanticTokens:
        return types.SemanticTokens(encode_tokens(params.text_document.uri, params.range))

    @server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA, _LEGEND)
    def get_token_delta(
        params: types.SemanticTokensDeltaParams,
    ) -> types.SemanticTokens | types.SemanticTokensDelta:
        state = get_state(params.text_document.uri)
        old, is_known = state.data, state.result_id == params.previous_result_id
        result = update_result(params.text_document.uri)
        if not is_known:
            return result
        new = result.data
        start, suffix_length = measure_common_affixes(old, new)
        suffix_length = min(suffix_length, min(len(old), len(new)) - start)
        edit = types.SemanticTokensEdit(
            start, len(old) - suffix_length - start, new[start : len(new) - suffix_length]
        )
        return types.SemanticTokensDelta([] if old == new else [edit], result.result_id)
