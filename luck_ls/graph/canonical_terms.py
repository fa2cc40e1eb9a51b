"""Values with unknowns as flat, hashable keys, which are equal up to renaming of the unknowns.

A subterm without unknowns is one `InternedTerm` token, so its size does not affect the cost of a key.

    Node 3 ?a ?a      tokens (NODE, 3, Ref(0), Ref(0))      unknowns ((Tree Int, depth 4),)
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from luck_ls.graph.lazy_values import LazySort, LazyValue, resolve_lazy
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.unknowns import Closure, SymbolicValue, Unknown, force_value, resolve

type TermToken = Any
NUMBER = None
"""The token for an integer or concrete argument that is stored outside the term."""


HIDDEN_FIELD = sentinel("HIDDEN_FIELD")
"""A value that is encoded as `NUMBER`, to be replaced when the term is instantiated."""


class Opaque(SymbolicValue):
    """A value that a call produced, and that cannot be encoded until the call exposes it."""

    __slots__ = ()

    def require_exposure(self) -> Exception:
        raise NotImplementedError


class InternedTerm:
    """The unique instance of a concrete data value."""

    __slots__ = ("has_integers", "is_complete", "shape", "tokens", "value")

    def __init__(
        self, value: Value, tokens: tuple[TermToken, ...] = (), *, has_integers: bool = False
    ) -> None:
        self.value = value
        self.tokens = tokens
        """As for `TermInterner.intern`. Empty if `value` is symbolic."""
        self.has_integers = has_integers
        self.is_complete = True
        """If False, `value` is an `IncompleteValue`, which must not reach a pattern, exit or template."""
        shape = []
        for token in tokens:
            if type(token) is InternedTerm:
                self.has_integers |= token.has_integers
                self.is_complete &= token.is_complete
                token = None
            elif type(token) is int:
                self.has_integers = True
            shape.append(token)
        self.shape = tuple(shape)
        """`tokens`, with None for each field that is data."""


class ConcreteProxy(SymbolicValue):
    """Stands for concrete data in the arguments of a call, to find out how the call uses it."""

    __slots__ = ()
    is_integer = False

    def get_concrete_value(self) -> Value:
        """Like `force`, it may raise."""
        return self.force()


class IncompleteValue(ConcreteProxy):
    """Data with placeholders. It is not a tuple, because the rules take identical tuples to be equal."""

    __slots__ = ("term",)

    def __init__(self, term: InternedTerm) -> None:
        self.term = term

    def force(self) -> Value:
        return assemble_values(self.term.tokens)[0]


def has_integers(tokens: Iterable[TermToken]) -> bool:
    return any(type(token) is int or (type(token) is InternedTerm and token.has_integers) for token in tokens)


class Ref:
    __slots__ = ("index",)

    def __init__(self, index: int) -> None:
        self.index = index


ref = cache(Ref)


class _Partial(NamedTuple):
    function: str
    arity: int


class TermInterner:
    def __init__(self) -> None:
        self.by_identity: dict[int, InternedTerm] = {}
        self._by_tokens: dict[tuple[TermToken, ...], InternedTerm] = {}

    def intern(self, tokens: tuple[TermToken, ...]) -> InternedTerm:
        """`tokens` is a constructor or function, then an integer or `InternedTerm` for each field."""
        interned = self._by_tokens.get(tokens)
        if interned is None:
            interned = self._by_tokens[tokens] = InternedTerm(assemble_values(tokens)[0], tokens)
            if interned.is_complete:
                self.by_identity[id(interned.value)] = interned
            else:
                interned.value = IncompleteValue(interned)
        return interned

    def get_token(self, value: Value) -> InternedTerm | int | None:
        """None if the value holds an unknown, or is data that holds a function."""
        if type(value) is int:
            return value
        if type(value) is Closure:
            captured = [self.get_token(argument) for argument in value.arguments]
            return (
                None
                if None in captured
                else self.intern((_Partial(value.function, len(captured)), *captured))
            )
        encoder = TermEncoder(self)
        encoder.add(value)
        return None if encoder.variable_parts else encoder.tokens[0]


def get_token_value(token: InternedTerm | int) -> Value:
    return token if isinstance(token, int) else token.value


class CanonicalTerm(NamedTuple):
    tokens: tuple[TermToken, ...]
    unknowns: tuple[tuple[Any, Any], ...]
    """The sort of each, and its state without pending constraints. An end of a domain may be `NUMBER`."""
    links: tuple[tuple[int, tuple[tuple[str, int], ...]], ...]
    """The pending constraints, by index of the unknown."""

    def instantiate(
        self, linked: list[Unknown], numbers: Sequence[Value] = ()
    ) -> tuple[list[Value], list[Unknown]]:
        """Return the values and their new unknowns. Those with pending constraints are added to `linked`."""
        created = []
        unused = len(numbers)
        for sort, state in reversed(self.unknowns):
            if sort is None and numbers:
                low, high = state[:2]
                if high is NUMBER:
                    unused -= 1
                    high = numbers[unused]
                if low is NUMBER:
                    unused -= 1
                    low = numbers[unused]
                state = low, high, state[2], ()
            created.append(sort.create_unknown() if isinstance(sort, LazySort) else Unknown(sort, state))
        created.reverse()
        for index, pending in self.links:
            unknown = created[index]
            unknown.state = (
                *unknown.state[:3],
                tuple([(relation, created[end]) for relation, end in pending]),
            )
            linked.append(unknown)
        return assemble_values(self.tokens, created, numbers[:unused]), created


class TermEncoder:
    __slots__ = ("_interner", "indices", "numbers", "tokens", "variable_parts")

    def __init__(self, interner: TermInterner, numbers: list[Value] | None = None) -> None:
        self._interner = interner
        self.numbers = numbers
        """If not None, symbolic integers and domain bounds are appended here and encoded as `NUMBER`."""
        self.tokens: list[TermToken] = []
        self.indices: dict[Unknown, int] = {}
        self.variable_parts = 0
        """The number of unknowns, closures and `NUMBER` tokens encoded so far."""

    def add(self, value: Value) -> None:
        """Raises `ObservationRequired` if `value` contains opaque data."""
        if type(value) is Unknown and value.value is not None:
            value = resolve(value)
        tokens = self.tokens
        if type(value) is Unknown:
            self.variable_parts += 1
            tokens.append(ref(self.indices.setdefault(value, len(self.indices))))
        elif type(value) is tuple:
            interned = self._interner.by_identity.get(id(value))
            if interned is not None:
                tokens.append(interned)
                return
            start, variable_parts = len(tokens), self.variable_parts
            tokens.append(value[0])
            for field in value[1:]:
                self.add(field)
            if self.variable_parts == variable_parts:
                tokens[start:] = (self._interner.intern(tuple(tokens[start:])),)
        elif type(value) is int:
            tokens.append(value)
        elif type(value) is Closure:
            self.variable_parts += 1
            tokens.append(_Partial(value.function, len(value.arguments)))
            for argument in value.arguments:
                self.add(argument)
        elif value is HIDDEN_FIELD:
            self.variable_parts += 1
            tokens.append(NUMBER)
        elif isinstance(value, ConcreteProxy):
            self.add(value.get_concrete_value())
        elif value.token is not None:
            # A storable token stands for several integers, so data that holds it must not be interned.
            self.variable_parts += value.is_storable
            tokens.append(value.token)
        elif isinstance(value, LazyValue):
            if type(value := resolve_lazy(value)) is Unknown:
                self.variable_parts += 1
                tokens.append(ref(self.indices.setdefault(value, len(self.indices))))
            else:
                self.add(value)
        elif isinstance(value, Opaque):
            raise value.require_exposure()
        elif self.numbers is None or not value.is_storable:
            tokens.append(value.force())
        else:
            self.variable_parts += 1
            tokens.append(NUMBER)
            self.numbers.append(value)

    @property
    def has_function(self) -> bool:
        return any(type(token) is _Partial for token in self.tokens)

    def build_term(self) -> CanonicalTerm | None:
        """None if a pending constraint links an encoded unknown to one that is not encoded."""
        indices = self.indices
        unknowns, links = [], []
        for unknown, index in indices.items():
            state = unknown.state
            if unknown.sort is None:
                if state[3]:
                    try:
                        links.append((index, tuple(sorted([(each, indices[end]) for each, end in state[3]]))))
                    except KeyError:
                        return None
                state = self._encode_bound(state[0]), self._encode_bound(state[1]), state[2], ()
            unknowns.append((unknown.sort, state))
        return CanonicalTerm(tuple(self.tokens), tuple(unknowns), tuple(links))

    def _encode_bound(self, bound: Value) -> TermToken:
        if type(bound) is float:
            return bound
        if self.numbers is None:
            return force_value(bound)
        self.numbers.append(bound)
        return NUMBER


def assemble_values(
    tokens: Sequence[TermToken], parts: Sequence[Value] = (), numbers: Sequence[Value] = ()
) -> list[Value]:
    """Decode `tokens`, substituting `parts` for each `Ref` and `numbers` for each `NUMBER`."""
    stack: list[Value] = []
    unused = len(numbers)
    for token in reversed(tokens):
        if token is NUMBER:
            unused -= 1
            stack.append(numbers[unused])
        elif type(token) is Ref:
            stack.append(parts[token.index])
        elif type(token) is InternedTerm:
            stack.append(token.value)
        elif type(token) is int:
            stack.append(token)
        elif token.arity:
            fields = stack[: -token.arity - 1 : -1]
            del stack[-token.arity :]
            stack.append(
                (token, *fields) if type(token) is Constructor else Closure(token.function, tuple(fields))
            )
        else:
            stack.append(token.value if type(token) is Constructor else Closure(token.function, ()))
    stack.reverse()
    return stack
