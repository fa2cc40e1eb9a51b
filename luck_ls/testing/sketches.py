"""Sketches: the edited values that guide a run of a generator, as lists of tokens in prefix order.

A sketch need not satisfy the predicate or be well typed, and None stands for the smallest subterm.

A value can be computed from `fresh` unknowns, so a sketch holds their values too. Each is an extra field of
the constructor that was bound last before the `fresh`, so it moves with that subterm when the sketch is
edited. `ROOT` holds the query's value, and the `fresh` values that precede every constructor:

    ROOT+0  (Apply+1  function  argument  <type of the argument>)  <type of the whole term>
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from luck_ls.ir.values import Constructor, Value, construct_value, intern_constructors

(ROOT,) = intern_constructors("<root>", (("<root>", 1),))


class AnnotatedConstructor(NamedTuple):
    """`constructor`, with one extra field for each `fresh` expression in `fresh_indices`."""

    constructor: Constructor
    fresh_indices: tuple[int, ...]

    @property
    def arity(self) -> int:
        return self.constructor.arity + len(self.fresh_indices)


type Token = Constructor | AnnotatedConstructor | int | None
type Sketch = Sequence[Token]

EMPTY_SKETCH: Sketch = (ROOT, None)


@dataclass(eq=False)
class Derivation:
    """A valuation of a query, with the `fresh` values and the labels of a run that generates it."""

    value: Value
    fresh_values: Sequence[tuple[int, Value]] = ()
    """Each with the index of its `fresh` expression, in order of creation."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The values of `collect` and `#TRACE` as Luck source, by the text of the label."""
    step_count: int = 0
    """The steps of the guided run, or 0 for a sample."""

    @cached_property
    def value_tokens(self) -> tuple[Token, ...]:
        """Unlike `value`, this is safe to hash and compare at any depth."""
        return tuple(flatten_value(self.value))

    @cached_property
    def order(self) -> tuple[int, list[tuple[int, int]]]:
        """Fewer tokens are simpler, and then lower arities and integers nearer to 0, from left to right."""
        ranks = [
            (token.arity, token.index) if isinstance(token, Constructor) else (abs(token), token < 0)
            for token in self.value_tokens
            if isinstance(token, Constructor | int)
        ]
        return len(ranks), ranks

    @cached_property
    def sketch(self) -> Sketch:
        """Every `fresh` value belongs to `ROOT`, unless a guided run has assigned this attribute."""
        tokens = [annotate_constructor(ROOT, [index for index, _ in self.fresh_values]), *self.value_tokens]
        for _, value in self.fresh_values:
            tokens += flatten_value(value)
        return tokens


def annotate_constructor(constructor: Constructor, fresh_indices: Sequence[int]) -> Token:
    return AnnotatedConstructor(constructor, tuple(fresh_indices)) if fresh_indices else constructor


def get_constructor(token: Token) -> Constructor | None:
    if isinstance(token, AnnotatedConstructor):
        return token.constructor
    return token if isinstance(token, Constructor) else None


def flatten_value(value: Value) -> list[Token]:
    """An unbound unknown becomes None."""
    tokens: list[Token] = []
    stack = [value]
    while stack:
        value = stack.pop()
        if type(value) is tuple:
            tokens.append(value[0])
            stack += value[:0:-1]
        else:
            tokens.append(value if type(value) is int else None)
    return tokens


def build_goal(sketch: Sketch) -> Value:
    """Return `sketch` as nested tuples, in which an extra field is a pair (fresh index, value)."""
    stack: list[Value] = []
    for token in reversed(sketch):
        if isinstance(token, Constructor):
            stack.append(construct_value(token, [stack.pop() for _ in range(token.arity)]))
        elif isinstance(token, AnnotatedConstructor):
            fields = [stack.pop() for _ in range(token.constructor.arity)]
            stack.append(
                (token.constructor, *fields, *[(index, stack.pop()) for index in token.fresh_indices])
            )
        else:
            stack.append(token)
    return stack[0]


def compute_subterm_ends(sketch: Sketch) -> list[int]:
    """Return, for each index, the exclusive end of the subterm that starts there."""
    ends = list(range(1, len(sketch) + 1))
    for index in reversed(range(len(sketch))):
        token = sketch[index]
        if isinstance(token, Constructor | AnnotatedConstructor):
            for _ in range(token.arity):
                ends[index] = ends[ends[index]]
    return ends
