import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types

from luck_ls.server.positions import PositionCodec
from luck_ls.syntax.source import Source

CODE_UNIT_COUNTERS = {
    "utf-8": lambda c: 1 + (ord(c) >= 0x80) + (ord(c) >= 0x800) + (ord(c) >= 0x10000),
    "utf-16": lambda c: 1 + (ord(c) >= 0x10000),
    "utf-32": lambda c: 1,
}
texts = st.lists(st.sampled_from([*"a é∅🎲\f\u2028\x85\t\n\r\ud83d", "\r\n"]), max_size=20).map("".join)


@settings(derandomize=True, deadline=None)
@given(texts, st.sampled_from(list(CODE_UNIT_COUNTERS)))
def test_every_offset_has_its_position_and_comes_back(text, encoding):
    source, positions = Source("a", text), PositionCodec(encoding)
    for offset in range(len(text) + 1):
        if text[max(offset - 1, 0) : offset + 1] != "\r\n" or offset == 0:
            *above, before = re.split(r"\r\n|\r|\n", text[:offset])
            position = types.Position(len(above), sum(map(CODE_UNIT_COUNTERS[encoding], before)))
            assert positions.to_position(source, offset) == position
            assert positions.to_offset(source, position) == offset


@pytest.mark.parametrize("encoding", CODE_UNIT_COUNTERS)
def test_a_position_past_the_end_means_the_end(encoding):
    source = Source("a", "a🎲\r\nb")
    assert PositionCodec(encoding).to_offset(source, types.Position(0, 99)) == 2
    assert PositionCodec(encoding).to_offset(source, types.Position(7, 0)) == 5
