"""Shrinks a failing value of a query. Each candidate is an edited sketch, repaired by a guided run."""

from collections.abc import Callable, Collection, Iterator
from itertools import chain, islice

from luck_ls.ir.values import CONS
from luck_ls.testing.repair import GuidedGenerator
from luck_ls.testing.sketches import ROOT, Derivation, Sketch, Token, compute_subterm_ends, get_constructor

_BASE_REPAIR_STEPS = 200
_REPAIR_STEP_FACTOR = 4
"""A repair may take this many times the steps that generate the current value."""
_MAX_STALLED_STEPS = 100_000
"""A pass ends after this many generator steps without progress, which bounds its time on large values."""
_MAX_DESCENDANTS = 12
_MAX_TRUNCATED_TOKENS = 64
_MIN_ZEROED_COUNT = 4


def minimize_integer(number: int, try_number: Callable[[int], bool]) -> None:
    """Call `try_number` on integers simpler than `number`, in a search for the simplest that it accepts."""
    if try_number(0):
        return
    sign = 1 if number > 0 or try_number(-number) else -1
    high = abs(number)
    low = 0
    for candidate in dict.fromkeys((1, high // 2, high - 1, high - 2)):
        if 0 < candidate < high and try_number(sign * candidate):
            high = candidate
            break
    else:
        return
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if try_number(sign * middle) else (middle, high)


def replace_integers(sketch: Sketch, replacements: dict[int, int]) -> list[Token]:
    return [replacements.get(token, token) if type(token) is int else token for token in sketch]


def repair_if_smaller(generator: GuidedGenerator, sketch: Sketch, current: Derivation) -> Derivation | None:
    """Repair `sketch`, an edit of `current`. Return None unless the result is simpler than `current`."""
    candidate = generator.repair(sketch, _get_max_steps(current))
    return candidate if candidate and candidate.order < current.order else None


class Shrinker:
    """If `shrink` raises, `best` is the smallest failure so far.

    `is_failure` is called at most once for each value, and never for one in `passing_values`.
    """

    def __init__(
        self,
        generator: GuidedGenerator,
        initial: Derivation,
        is_failure: Callable[[Derivation], bool],
        passing_values: Collection[tuple[Token, ...]] = (),
    ) -> None:
        self._generator = generator
        self._is_failure = is_failure
        self._tested_values = {initial.value_tokens, *passing_values}
        self._tried_sketches: set[int] = set()
        """Hashes, since there can be thousands of long sketches. A collision only skips a candidate."""
        # A guided run measures the steps, and attaches each `fresh` value to its subterm.
        replayed = generator.search_nearest(initial.sketch)
        self._set_best(replayed if replayed and replayed.value_tokens == initial.value_tokens else initial)

    def shrink(self) -> None:
        cheap_passes = self._remove_subterms, self._lower_integers_together, self._lower_each_integer
        while self._run_passes(*cheap_passes) or self._run_passes(
            self._promote_descendants, self._shift_integers, self._transfer_between_integers
        ):
            pass

    def _run_passes(self, *passes: Callable[[], None]) -> bool:
        """Return whether any of `passes` made progress."""
        previous = self.best
        for run_pass in passes:
            self._progress_step = self._generator.step_count
            run_pass()
        return self.best is not previous

    def _set_best(self, derivation: Derivation) -> None:
        self.best = derivation
        self._sketch = derivation.sketch
        self._ends = compute_subterm_ends(self._sketch)
        self._progress_step = self._generator.step_count

    @property
    def _is_stalled(self) -> bool:
        return self._generator.step_count - self._progress_step > _MAX_STALLED_STEPS

    def _try_sketch(self, sketch: Sketch) -> bool:
        """Return whether `sketch` led to a smaller failure."""
        key = hash(tuple(map(_get_hashed_token, sketch)))
        if key in self._tried_sketches or self._is_stalled:
            return False
        self._tried_sketches.add(key)
        self._generator.monitor.check_limits()
        self._generator.step_count += len(sketch)
        candidate = repair_if_smaller(self._generator, sketch, self.best)
        if candidate is None or candidate.value_tokens in self._tested_values:
            return False
        self._tested_values.add(candidate.value_tokens)
        if not self._is_failure(candidate):
            return False
        self._set_best(candidate)
        return True

    def _iterate_indices(self) -> Iterator[int]:
        """Follows changes to the sketch. The `fresh` values of `ROOT` go first: others depend on them."""
        offset = 0
        while self._ends[1] + offset < len(self._sketch) and not self._is_stalled:
            yield self._ends[1] + offset
            offset += 1
        index = 1
        while index < self._ends[1] and not self._is_stalled:
            if self._is_computed(index):
                index = self._ends[index]
            else:
                yield index
                index += 1

    def _is_computed(self, index: int) -> bool:
        """Whether the `fresh` values determine the subterm at `index`, so that edits to it have no effect."""
        if self._ends[index] == index + 1 or not self._is_outermost(index):
            return False
        nearest = self._generator.repair(self._replace_subterm(index, [None]), _get_max_steps(self.best))
        return nearest is not None and nearest.value_tokens == self.best.value_tokens

    def _list_children(self, index: int) -> list[int]:
        """The start of each field of the subterm at `index`, without the extra fields."""
        constructor = get_constructor(self._sketch[index])
        starts, start = [], index + 1
        for _ in range(constructor.arity if constructor else 0):
            starts.append(start)
            start = self._ends[start]
        return starts

    def _list_nearest_descendants(self, index: int) -> list[int]:
        """The outermost proper subterms that have the type of the subterm at `index`."""
        constructor = get_constructor(self._sketch[index])
        if constructor is CONS:
            # The lists inside an item have the same constructors, but another type.
            return self._list_children(index)[1:]
        descendants, stack = [], self._list_children(index)[::-1]
        while stack:
            other = get_constructor(self._sketch[start := stack.pop()])
            if other and constructor and other.siblings is constructor.siblings:
                descendants.append(start)
            else:
                stack += self._list_children(start)[::-1]
        return descendants

    def _replace_subterm(self, index: int, replacement: Sketch) -> list[Token]:
        return [*self._sketch[:index], *replacement, *self._sketch[self._ends[index] :]]

    def _try_promotion(self, index: int, descendant: int) -> bool:
        """Replace the subterm at `index` by the one at `descendant`."""
        sketch = self._replace_subterm(index, self._sketch[descendant : self._ends[descendant]])
        if self._try_sketch(sketch):
            return True
        if not self._is_outermost(index):
            return False
        # A `fresh` value of `ROOT`, such as a height or a type, may have to change with the whole term.
        value_end = len(sketch) - (len(self._sketch) - self._ends[1])
        lowered = [_move_toward_zero(token, 1) for token in sketch[value_end:]]
        return self._try_sketch([ROOT, *sketch[1:value_end]]) or self._try_sketch(
            sketch[:value_end] + lowered
        )

    def _is_outermost(self, index: int) -> bool:
        """Whether the subterm at `index` is the value or a field of it, and `ROOT` has `fresh` values."""
        return self._sketch[0] is not ROOT and (index == 1 or index in self._list_children(1))

    def _remove_subterms(self) -> None:
        for index in self._iterate_indices():
            while index < len(self._sketch) and self._remove_subterm(index):
                pass

    def _remove_subterm(self, index: int) -> bool:
        if get_constructor(self._sketch[index]) is None:
            return False
        descendants = self._list_nearest_descendants(index)
        # In a long list, deletion by doubling is cheaper than a truncation at every index.
        is_long_list = len(descendants) == 1 and self._ends[index] - index > _MAX_TRUNCATED_TOKENS
        if not is_long_list and self._try_sketch(self._replace_subterm(index, [None])):
            return True
        if len(descendants) == 1:
            return self._delete_items(index)
        descendants.sort(key=lambda start: self._ends[start] - start)
        descendants = [start for start in descendants if self._ends[start] > start + 1]
        return any(self._try_promotion(index, start) for start in descendants)

    def _delete_items(self, index: int) -> bool:
        """Delete 1, 2, 4, … items at `index` of a list, for as long as that succeeds."""
        item_count = 1
        while index < len(self._sketch):
            start = index
            for _ in range(item_count):
                start = (self._list_nearest_descendants(start) or [start])[-1]
            if start == index or not self._try_promotion(index, start):
                break
            item_count *= 2
        return item_count > 1

    def _promote_descendants(self) -> None:
        for index in self._iterate_indices():
            descendants = self._list_nearest_descendants(index)
            for start in islice(descendants, _MAX_DESCENDANTS):
                descendants += self._list_nearest_descendants(start)
            for start in descendants:
                if self._try_promotion(index, start):
                    break

    def _lower_integers_together(self) -> None:
        self._zero_range(0, len(self._sketch))
        numbers = sorted({token for token in self._sketch if type(token) is int})
        negative_count = sum(number < 0 for number in numbers)
        for lowest in 0, 1:
            # Consecutive integers in the same order preserve the result of every comparison.
            ranks = chain(range(-negative_count, 0), range(lowest, len(numbers) + 1))
            if self._try_sketch(replace_integers(self._sketch, dict(zip(numbers, ranks, strict=False)))):
                break

    def _zero_range(self, start: int, end: int) -> None:
        """Zero the integers among the tokens from `start` to `end`, or else those in each half."""
        sketch = self._sketch
        count = sum(type(token) is int and token != 0 for token in sketch[start:end])
        if count < (_MIN_ZEROED_COUNT if start or end < len(sketch) else 1) or self._is_stalled:
            return
        zeroed = [0 if type(token) is int else token for token in sketch[start:end]]
        if not self._try_sketch([*sketch[:start], *zeroed, *sketch[end:]]) and count >= 2 * _MIN_ZEROED_COUNT:
            self._zero_range(start, (start + end) // 2)
            self._zero_range((start + end) // 2, end)

    def _lower_each_integer(self) -> None:
        for index in self._iterate_indices():
            # A failure often needs equal integers to stay equal.
            if type(number := self._sketch[index]) is int and number:
                if self._sketch.index(number) == index and self._sketch.count(number) > 1:
                    self._lower_equal_integers(number)
                if index < len(self._sketch) and self._sketch[index] == number:
                    self._lower_integer(index, number)

    def _lower_equal_integers(self, number: int) -> None:
        sketch = self._sketch
        minimize_integer(number, lambda lower: self._try_sketch(replace_integers(sketch, {number: lower})))

    def _lower_integer(self, index: int, number: int) -> None:
        before, after = self._sketch[:index], self._sketch[index + 1 :]
        minimize_integer(number, lambda lower: self._try_sketch([*before, lower, *after]))

    def _shift_integers(self) -> None:
        """For integers that must keep their differences."""
        sketch = self._sketch
        magnitudes = [abs(token) for token in sketch if type(token) is int and token]
        if len(magnitudes) > 1:
            least = min(magnitudes)
            minimize_integer(
                least,
                lambda lower: self._try_sketch([_move_toward_zero(each, least - lower) for each in sketch]),
            )

    def _transfer_between_integers(self) -> None:
        """For integers that must keep their sum: lower each one, and raise the next by the same amount."""
        for index in self._iterate_indices():
            sketch = self._sketch
            if type(number := sketch[index]) is int and number:
                later = (other for other in range(index + 1, len(sketch)) if type(sketch[other]) is int)
                if (other := next(later, None)) is not None:
                    self._transfer(index, number, other)

    def _transfer(self, index: int, number: int, other_index: int) -> None:
        sketch = list(self._sketch)
        other = sketch[other_index]
        assert isinstance(other, int)

        def try_number(lower: int) -> bool:
            sketch[index], sketch[other_index] = lower, number + other - lower
            return self._try_sketch(sketch)

        minimize_integer(number, try_number)


def _get_max_steps(current: Derivation) -> int:
    return _BASE_REPAIR_STEPS + _REPAIR_STEP_FACTOR * max(current.step_count, len(current.sketch))


def _get_hashed_token(token: Token) -> object:
    """CPython gives -1 and -2 the same hash."""
    return "-1" if token == -1 else token


def _move_toward_zero(token: Token, distance: int) -> Token:
    if type(token) is not int:
        return token
    return max(token - distance, 0) if token > 0 else min(token + distance, 0)
