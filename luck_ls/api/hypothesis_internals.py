"""The only module that uses private parts of Hypothesis.

Hypothesis has no public way for a strategy to shrink its own values, or to store more than 8 KB. So a Luck
value is two choices that Hypothesis's shrink passes skip, and `ConjectureRunner.shrink` is wrapped to
alternate those passes with Luck's. A test case without a Luck value goes to the original method.

    header                       payload             value
    a random seed                empty, forced       a sample
    five zero bytes, a rank      an encoded sketch   the nearest value to the sketch

Hypothesis accepts a failure only if its choices are smaller, so each shrink lowers the rank.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import wraps
from typing import Any

import hypothesis

try:
    from hypothesis.internal.conjecture.choice import ChoiceNode
    from hypothesis.internal.conjecture.data import ConjectureData as ConjectureData
    from hypothesis.internal.conjecture.engine import ConjectureRunner
    from hypothesis.internal.conjecture.shrinker import Shrinker
except ImportError as import_error:
    _missing = str(import_error)
else:
    _REQUIRED_ATTRIBUTES: dict[Any, tuple[str, ...]] = {
        ChoiceNode: ("type", "value", "constraints", "was_forced", "index"),
        ConjectureData: (
            "draw_bytes",
            "as_result",
            "_nodes",
            "_random",
            "length",
            "max_length",
            "on_misalignment",
        ),
        ConjectureRunner: (
            "shrink",
            "new_shrinker",
            "new_conjecture_data",
            "test_function",
            "passing_choice_sequences",
        ),
        Shrinker: ("shrink", "explain", "should_explain", "shrink_target"),
    }
    _missing = ", ".join(
        f"{owner.__name__}.{name}"
        for owner, names in _REQUIRED_ATTRIBUTES.items()
        for name in names
        if not hasattr(owner, name) and name not in owner.__static_attributes__
    )

SUPPORTED_VERSION = "6.179"
if _missing:
    raise ImportError(
        f"luck_ls uses internals of Hypothesis {SUPPORTED_VERSION} that Hypothesis {hypothesis.__version__} "
        f"does not have: {_missing}. Upgrade luck-ls, or install hypothesis=={SUPPORTED_VERSION}.*"
    )

_HEADER_LENGTH = 13
"""Odd, since Hypothesis sometimes draws a bytes constant of the requested length from the user's code."""
_SKETCH_PREFIX = bytes(5)
_MAX_RANK = 256 ** (_HEADER_LENGTH - len(_SKETCH_PREFIX)) - 1
_MAX_PAYLOAD_LENGTH = 1 << 40


@dataclass(slots=True, kw_only=True, eq=False, repr=False)
class _OpaqueNode(ChoiceNode):
    """A choice that is marked as forced only after it was drawn: it is replayed, but never edited."""

    drawn: Any = None
    """In a header, the object that `draw_value` returned."""


def draw_value[T](
    data: ConjectureData, from_seed: Callable[[bytes], T], from_payload: Callable[[bytes], T]
) -> T:
    """Make the two choices of a value. The result stays referenced for as long as the test case does."""
    on_misalignment = data.on_misalignment
    if data._random is not None:
        # A mutation that shifts the choices would otherwise give the simplest header, and bias the values.
        data.on_misalignment = "fresh"
    header = bytes(data.draw_bytes(_HEADER_LENGTH, _HEADER_LENGTH))
    data.on_misalignment = on_misalignment
    is_seed = not header.startswith(_SKETCH_PREFIX)
    length, max_length = data.length, data.max_length
    data.max_length += _MAX_PAYLOAD_LENGTH
    payload = bytes(data.draw_bytes(0, _MAX_PAYLOAD_LENGTH, forced=b"" if is_seed else None))
    data.length, data.max_length = length, max_length
    header_node, payload_node = nodes = [
        _OpaqueNode(**{field.name: getattr(node, field.name) for field in fields(node)})
        for node in data._nodes[-2:]
    ]
    header_node.was_forced = payload_node.was_forced = True
    data._nodes[-2:] = nodes
    result = header_node.drawn = from_seed(header) if is_seed else from_payload(payload)
    return result


class FailingTestCase:
    """The smallest known test case with one failure. Indices are those of its choices."""

    def __init__(
        self, runner: ConjectureRunner, result: Any, has_same_failure: Callable[[Any], bool]
    ) -> None:
        self.result = result
        self._runner = runner
        self._has_same_failure = has_same_failure

    @property
    def choices(self) -> tuple[object, ...]:
        return tuple(self.result.choices)

    def get_values(self) -> dict[int, Any]:
        """The results of `draw_value`, by index."""
        return {index: node.drawn for index, node in enumerate(self.result.nodes) if _is_header(node)}

    def get_integers(self) -> dict[int, int]:
        """The integer choices of other strategies, by index."""
        nodes = enumerate(self.result.nodes)
        return {index: node.value for index, node in nodes if node.type == "integer" and not node.was_forced}

    def iterate_passing_values(self, index: int) -> Iterator[Any]:
        """The values at `index` with which the test has passed, when all other choices were the same."""
        nodes = self.result.nodes
        for other in self._runner.passing_choice_sequences(prefix=nodes[:index]):
            if other[index + 2 :] == nodes[index + 2 :] and len(other) > index and _is_header(other[index]):
                yield other[index].drawn  # type: ignore[attr-defined]

    def try_replacements(self, replacements: dict[int, bytes | int]) -> bool:
        """Run the test with new payloads (`bytes`) and integers. Keep the result if it still fails."""
        choices = list(self.result.choices)
        for index, replacement in replacements.items():
            if isinstance(replacement, int):
                choices[index] = replacement
            elif rank := min(int.from_bytes(choices[index]), _MAX_RANK):
                choices[index : index + 2] = (rank - 1).to_bytes(_HEADER_LENGTH), replacement
            else:
                return False
        data = self._runner.new_conjecture_data(choices, suffix_limit=0)
        self._runner.test_function(data)
        result = data.as_result()
        if not self._has_same_failure(result):
            return False
        self.result = result
        return True

    def shrink_other_choices(self) -> None:
        """Run Hypothesis's passes on the choices of other strategies."""
        if not all(isinstance(node, _OpaqueNode) for node in self.result.nodes):
            shrinker = self._runner.new_shrinker(self.result, self._has_same_failure)
            shrinker.should_explain = False
            shrinker.shrink()
            self.result = shrinker.shrink_target

    def explain(self) -> None:
        """Run the explain phase, which would skip an argument whose choices are all forced."""
        for index in self.get_values():
            self.result.nodes[index].was_forced = False
        self._runner.new_shrinker(self.result, self._has_same_failure).explain()


def _is_header(node: object) -> bool:
    return isinstance(node, _OpaqueNode) and node.drawn is not None


def install_shrinker(shrink_test_case: Callable[[FailingTestCase], None]) -> None:
    """Use `shrink_test_case` for every failing test case that has a value from `draw_value`."""
    original = ConjectureRunner.shrink

    @wraps(original)
    def shrink(runner: ConjectureRunner, initial: Any, *arguments: Any, **options: Any) -> Any:
        # The target phase passes a second callback, and shrinks passing test cases.
        if len(arguments) != 1 or options or not any(map(_is_header, initial.nodes)):
            return original(runner, initial, *arguments, **options)
        test_case = FailingTestCase(runner, initial, *arguments)
        shrink_test_case(test_case)
        test_case.explain()
        return test_case.result

    ConjectureRunner.shrink = shrink  # type: ignore[method-assign, assignment]
