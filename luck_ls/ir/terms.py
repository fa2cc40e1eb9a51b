"""The core calculus: sums of products, recursive types, integers, functions and unknowns.

Lowering leaves no classes, records or nested functions. A lambda is a top-level function that takes
its captured variables first; its closure is a `Partial`. `a && b` and `not a` are an `If`, and `-a`
is `0 - a`.

A variable is a number that is bound once in its function; the parameters are 0, 1, 2 and so on.
A *site* is an index into `Program.spans`. Terms hold no positions, so an edit that only moves code
lowers to the same terms, and results computed from them stay valid.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from luck_ls.ir.text import TextDecoder
from luck_ls.ir.types import BOOL as BOOL
from luck_ls.ir.types import CHAR as CHAR
from luck_ls.ir.types import INT as INT
from luck_ls.ir.types import STRING as STRING
from luck_ls.ir.types import DataType as DataType
from luck_ls.ir.types import Type as Type
from luck_ls.ir.values import Constructor, get_tuple_constructor
from luck_ls.syntax.ast import tree_node
from luck_ls.syntax.source import Span
from luck_ls.util.decision_trees import FieldPath, PatternTests

type Site = int
type Variable = int
NO_POSITION: Variable = -1


@tree_node
class Var:
    site: Site
    variable: Variable


@tree_node
class Number:
    site: Site
    value: int


@tree_node
class Construct:
    """A constructor with all of its fields."""

    site: Site
    constructor: Constructor
    fields: tuple[Term, ...] = ()


@tree_node
class ListOf:
    """`[a, b, c]`, never empty. It is flat so that a long literal is not a deep term."""

    site: Site
    items: tuple[Term, ...]


@tree_node
class Call:
    """A function with all of its arguments. A constant has none."""

    site: Site
    function: str
    arguments: tuple[Term, ...]


@tree_node
class Partial:
    """A function with fewer arguments than it takes."""

    site: Site
    function: str
    arguments: tuple[Term, ...]


@tree_node
class Apply:
    """Applies a function value to one or more arguments, whose count may differ from its arity."""

    site: Site
    function: Term
    arguments: tuple[Term, ...]


@tree_node
class Arithmetic:
    site: Site
    operator: Literal["+", "-", "*", "/"]
    left: Term
    right: Term


@tree_node
class Compare:
    site: Site
    operator: Literal["==", "/=", "<", "<=", ">", ">="]
    left: Term
    right: Term


@tree_node
class If:
    site: Site
    condition: Term
    then: Term
    otherwise: Term


@tree_node
class Or:
    """`left {left_weight} || {right_weight} right`. A weight that is not written is None."""

    site: Site
    left: Term
    right: Term
    left_weight: Term | None = None
    right_weight: Term | None = None


@tree_node
class Branch:
    site: Site
    """The site of the pattern, before which a weight can be inserted."""
    weight: Term | None
    body: Term


@tree_node
class Select:
    """A leaf of a `case`'s decision tree."""

    branch: int
    bindings: tuple[tuple[Variable, Variable], ...]
    """Each variable of the branch's pattern, and the position that it names."""


@tree_node
class Test:
    """One test of a `case`. A position is a variable that holds a part of the scrutinee."""

    position: Variable
    options: tuple[Option, ...]
    """One for every constructor of the type, in declaration order."""
    discriminant: Var | Classify | None = None
    """A guard or a test of literals. It is tested instead of `position`, which is then `NO_POSITION`."""


@tree_node
class Option:
    constructor: Constructor
    fields: tuple[Variable, ...]
    """The positions of its fields. Tests on different paths may bind the same position."""
    then: Test | Select


class Pattern(NamedTuple):
    tests: PatternTests[Constructor]
    bindings: tuple[tuple[Variable, Variable], ...]


type Positions = tuple[tuple[FieldPath, Variable], ...]


class Guards(NamedTuple):
    """What `decisions.remove_guards` needs to rebuild a `Case` without some of its branches."""

    variables: tuple[Variable | None, ...]
    """For each branch with a guard, the variable that holds its outcome: `True` or `False`, never unknown."""
    patterns: tuple[Pattern, ...]
    positions: Positions


@tree_node
class Case:
    site: Site
    scrutinee: Term
    subject: Variable
    """The position of the whole scrutinee."""
    tests: Test | Select
    branches: tuple[Branch, ...]
    guards: Guards | None = None
    """If set, the last branch is the unwritten `_ -> False`, and `tests` selects the right branch but does
    not give the right choices."""


@tree_node
class Classify:
    """The constructor for the literal that equals `operand`, or the last one if none does."""

    site: Site
    operand: Var
    literals: tuple[int, ...]
    constructors: tuple[Constructor, ...]


@tree_node
class IsEmpty:
    """Whether a list is `[]`. It binds an unbound list without using the depth of its spine."""

    site: Site
    operand: Term


@tree_node
class InvalidCodePoint:
    """Raises the error of `chr` for `operand`."""

    site: Site
    operand: Term


@tree_node
class Let:
    site: Site
    variable: Variable
    value: Term
    body: Term


@tree_node
class Fresh:
    site: Site
    variable: Variable
    type: Type
    depth: Term
    body: Term


@tree_node
class Draw:
    """`body !variable`. The site is that of `!variable` alone."""

    site: Site
    body: Term
    variable: Variable


@tree_node
class Fix:
    site: Site
    times: int | None
    body: Term


@tree_node
class Observe:
    """`collect {label} body` or `#TRACE x (body)`.

    The label is a call on variables alone, so that its evaluation can be deferred until the run ends.
    """

    site: Site
    kind: Literal["collect", "trace"]
    label: Call
    body: Term


@tree_node
class Uniform:
    """`uniform e`. `body` calls `e`, lifted to a function, on its variables in order of appearance."""

    site: Site
    body: Call


@tree_node
class Matches:
    """`matches "regex" subject`. `regex` is the value of the string literal."""

    site: Site
    regex: str
    subject: Term


type Term = (
    Var | Number | Construct | ListOf | Call | Partial | Apply | Arithmetic | Compare
    | If | Or | Case | Let | Fresh | Draw | Fix | Observe | Uniform | Matches
    | Classify | IsEmpty | InvalidCodePoint
)  # fmt: skip


@tree_node
class Function:
    name: str
    """Unique in the program. A top-level function that needs no specialising keeps the user's name."""
    arity: int
    body: Term


class QueryUnknown(NamedTuple):
    name: str
    type: Type
    depth: int | None
    """From the parameter's `{xs :: 20}`, if it has one."""
    site: Site


@dataclass(frozen=True, eq=False)
class Program:
    """An entry expression and exactly the functions reachable from it."""

    entry: Function
    """The expression, as a function of the unknowns. It is in `functions` too."""
    unknowns: tuple[QueryUnknown, ...]
    result_type: Type
    functions: Mapping[str, Function]
    datatypes: Mapping[str, DataType]
    """Every type that the result, an unknown or a `fresh` can hold, by `Constructor.type_name`."""
    spans: Sequence[Span]
    generated_sites: frozenset[Site] = frozenset()
    """The sites of code that is not written at their span. Each call of a prelude function has its own copy
    of that function, with the span of the call. A `case` with guards has an unwritten last branch."""
    has_characters: bool = False
    """Whether the result, an unknown or a `fresh` can hold a `Char`."""
    label_types: Mapping[Site, Type] = field(default_factory=dict)
    """By the site of the `Observe`, for the labels that can hold a `Char`."""

    @cached_property
    def valuation_text(self) -> TextDecoder:
        """Prints and decodes valuations."""
        types = tuple([unknown.type for unknown in self.unknowns])
        if len(types) == 1:
            return self.create_decoder(types[0])
        constructor = get_tuple_constructor(len(types))
        datatypes = {
            constructor.name: DataType((constructor,), (tuple(range(len(types))),)),
            **self.datatypes,
        }
        return TextDecoder(Type(constructor.name, types), datatypes, {})

    @cached_property
    def result_text(self) -> TextDecoder:
        """Prints and decodes the values of `entry`."""
        return self.create_decoder(self.result_type)

    @cached_property
    def label_text(self) -> Mapping[Site, TextDecoder]:
        return {site: self.create_decoder(type_) for site, type_ in self.label_types.items()}

    def create_decoder(self, type_: Type) -> TextDecoder:
        """`datatypes` must hold the types that `type_` reaches."""
        return TextDecoder(type_, self.datatypes, {})
