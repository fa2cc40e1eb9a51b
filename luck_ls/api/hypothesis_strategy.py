"""A query as a Hypothesis strategy.

Hypothesis's own draws favour small and special numbers, so choices made with them would not follow ρ. Here
it draws only a seed for Luck's sampler. After a failure, Luck's shrinker replaces the seed by smaller values
of the query. So nothing is filtered, and every value satisfies the predicate.
"""

import re
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from hashlib import blake2b
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from hypothesis import event, reject
from hypothesis.strategies import SearchStrategy

from luck_ls.api.hypothesis_internals import ConjectureData, FailingTestCase, draw_value, install_shrinker
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.ir.fingerprint import compute_fingerprint
from luck_ls.ir.terms import Program
from luck_ls.ir.values import Value
from luck_ls.runtime.settings import Settings
from luck_ls.testing.derivations import DerivationSource, SamplingOptions
from luck_ls.testing.repair import GuidedGenerator
from luck_ls.testing.shrinker import Shrinker, minimize_integer, repair_if_smaller, replace_integers
from luck_ls.testing.sketches import Derivation
from luck_ls.testing.value_encoding import SketchDecoder, encode_sketch
from luck_ls.util.deadline import OutOfTime

_SMALL_INTEGER = re.compile(r"-?[0-9]{1,15}")


class ValueSource(NamedTuple):
    """What a strategy needs of a query, which is lowered only if `get_query` is called."""

    text: str
    program_key: str
    get_query: Callable[[], CompiledQuery]
    try_sample: Callable[[SamplingOptions, int], Derivation | None] | None = None
    """A sampler that needs no lowering, from the options and a seed. It returns None to decline."""

    @classmethod
    def from_query(cls, query: CompiledQuery) -> ValueSource:
        return cls(query.text, get_program_key(query.program, query.settings), lambda: query)


def get_program_key(program: Program, settings: Settings) -> str:
    """Equal in every process for the same program and settings."""
    low, high = settings.int_range
    return f"{compute_fingerprint(program)} {low:x} {high:x} {settings.depth:x}"


@dataclass(eq=False)
class _DrawnValue:
    strategy: QueryStrategy
    derivation: Derivation


_DECODED_VALUES: WeakValueDictionary[tuple[int, bytes], _DrawnValue] = WeakValueDictionary()
"""By strategy label and payload. It is global because `flatmap` creates a strategy for each test case."""


class QueryStrategy(SearchStrategy[Any]):
    def __init__(
        self, source: ValueSource, options: SamplingOptions, to_python: Callable[[Value], Any]
    ) -> None:
        super().__init__()
        self._source = source
        self._options = options
        self._to_python = to_python
        self._thread_state = threading.local()

    def __repr__(self) -> str:
        return f"query({self._source.text!r}).hypothesis()"

    def calc_label(self) -> int:
        """Hypothesis's mutator copies choices between equal labels, so each distribution has its own."""
        key = ascii(
            (
                self._source.program_key,
                self._source.text,
                self._options.strategy.name,
                self._options.edge_probability,
            )
        )
        return int.from_bytes(blake2b(key.encode(), digest_size=8).digest())

    def do_validate(self) -> None:
        """Compile the generator before Hypothesis starts timing. A `try_sample` is compiled only once."""
        if self._source.try_sample is None:
            _ = self._first_sample

    def do_draw(self, data: ConjectureData) -> Any:
        derivation = draw_value(data, self._sample_value, self._decode_value).derivation
        for name, text in derivation.labels.items():
            # Observability tools plot an `int` on a numeric axis.
            event(name, int(text) if _SMALL_INTEGER.fullmatch(text) else text)
        return self._to_python(derivation.value)

    def get_generator(self) -> GuidedGenerator:
        self.renew_timeout()
        return self._get_derivation_source().generator

    def renew_timeout(self) -> None:
        """The timeout applies to the guided runs between two calls of the test."""
        self._get_derivation_source().generator.monitor.deadline.renew(self._options.timeout)

    def encode_value(self, derivation: Derivation) -> tuple[bytes, _DrawnValue]:
        """Return a payload. While the second result is referenced, decoding it needs no guided run."""
        payload = encode_sketch(derivation.sketch)
        return payload, _DECODED_VALUES.setdefault((self.label, payload), _DrawnValue(self, derivation))

    def _get_derivation_source(self) -> DerivationSource:
        state = self._thread_state
        if not hasattr(state, "source"):
            state.source = DerivationSource(self._source.get_query(), self._options)
        source: DerivationSource = state.source
        return source

    @cached_property
    def _first_sample(self) -> Derivation:
        return self._sample_value(bytes(1)).derivation

    def _sample_value(self, seed: bytes) -> _DrawnValue:
        try_sample = self._source.try_sample
        derivation = try_sample(self._options, int.from_bytes(seed)) if try_sample else None
        if derivation is None:
            # A different seed from that of `try_sample`, whose failed runs would be repeated.
            derivation = self._get_derivation_source().sample(seed if try_sample else int.from_bytes(seed))
        return _DrawnValue(self, derivation)

    def _decode_value(self, payload: bytes) -> _DrawnValue:
        key = self.label, payload
        if (drawn := _DECODED_VALUES.get(key)) is None:
            sketch = SketchDecoder(self._source.get_query().program).decode(payload)
            # The smallest value can be as large as any other.
            derivation = self.get_generator().search_nearest(sketch, len(self._first_sample.sketch))
            drawn = _DECODED_VALUES[key] = _DrawnValue(self, derivation or reject())
        return drawn


def _shrink_test_case(test_case: FailingTestCase) -> None:
    """Alternate Hypothesis's passes with Luck's, until neither makes progress."""
    minimal_contexts: set[tuple[object, ...]] = set()
    while True:
        if (None, *test_case.choices) not in minimal_contexts:
            test_case.shrink_other_choices()
            minimal_contexts.add((None, *test_case.choices))
        previous = test_case.result
        index = -1
        while (index := next((each for each in test_case.get_values() if each > index), -1)) >= 0:
            if (index, *test_case.choices) not in minimal_contexts:
                with suppress(OutOfTime):
                    _shrink_value(test_case, index)
                minimal_contexts.add((index, *test_case.choices))
        if test_case.result is previous:
            with suppress(OutOfTime):
                _lower_shared_integers(test_case)
            if test_case.result is previous:
                return


def _shrink_value(test_case: FailingTestCase, index: int) -> None:
    drawn: _DrawnValue = test_case.get_values()[index]
    strategy = drawn.strategy

    def is_failure(candidate: Derivation) -> bool:
        payload, _keep_alive = strategy.encode_value(candidate)
        result = test_case.try_replacements({index: payload})
        strategy.renew_timeout()
        return result

    passing_values = [each.derivation.value_tokens for each in test_case.iterate_passing_values(index)]
    Shrinker(strategy.get_generator(), drawn.derivation, is_failure, passing_values).shrink()


def _lower_shared_integers(test_case: FailingTestCase) -> None:
    """Lower each integer that occurs in several draws, such as a key and the tree that holds it."""
    counts = Counter(test_case.get_integers().values())
    for drawn in test_case.get_values().values():
        counts.update({token for token in drawn.derivation.value_tokens if type(token) is int})
    for number, count in counts.items():
        if number and count > 1:
            try_number = partial(
                _try_shared_integer, test_case, test_case.get_values(), test_case.get_integers(), number
            )
            minimize_integer(number, try_number)


def _try_shared_integer(
    test_case: FailingTestCase, values: dict[int, _DrawnValue], integers: dict[int, int], old: int, new: int
) -> bool:
    """`values` and `integers` are the draws in which to replace `old` by `new`."""
    if (values.keys(), integers.keys()) != (test_case.get_values().keys(), test_case.get_integers().keys()):
        # An earlier replacement changed the structure of the test case.
        return False
    encoded = {}
    for index, drawn in values.items():
        if old in drawn.derivation.value_tokens:
            sketch = replace_integers(drawn.derivation.sketch, {old: new})
            candidate = repair_if_smaller(drawn.strategy.get_generator(), sketch, drawn.derivation)
            if candidate is None:
                return False
            encoded[index] = drawn.strategy.encode_value(candidate)
    replacements: dict[int, bytes | int] = {index: payload for index, (payload, _) in encoded.items()}
    return bool(encoded) and test_case.try_replacements(
        replacements | {index: new for index, number in integers.items() if number == old}
    )


install_shrinker(_shrink_test_case)
