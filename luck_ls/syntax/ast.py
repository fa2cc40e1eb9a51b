"""The syntax tree.

`start` and `end` are relative to the node's own declaration, so a tree stays valid when an edit moves the
declaration. Nodes are compared by identity and are not modified after parsing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, dataclass_transform


@dataclass_transform(eq_default=False)
def tree_node[T](cls: type[T]) -> type[T]:
    """A dataclass without `__eq__`, `__repr__` or freezing, each of which adds import time."""
    return dataclass(slots=True, eq=False, repr=False)(cls)


@tree_node
class Node:
    start: int
    end: int


@tree_node
class Name(Node):
    """A lower-case name or `_`; or, in a declaration's head, any name that it declares."""

    text: str


# Types


@tree_node
class TypeName(Node):
    """Upper or lower case: only the types in scope distinguish `int` from a type variable."""

    text: str


@tree_node
class TypeApplication(Node):
    """`Tree Int` or `int tree`."""

    parts: list[Type]


@tree_node
class TypeTuple(Node):
    """With one item, a type in parentheses."""

    items: list[Type]


@tree_node
class TypeList(Node):
    item: Type


@tree_node
class TypeOperator(Node):
    operator: Literal["->", "+"]
    left: Type
    right: Type


type Type = TypeName | TypeApplication | TypeTuple | TypeList | TypeOperator


@tree_node
class Constraint(Node):
    class_name: Name
    type: Type


# Literals, which are both expressions and patterns


@tree_node
class Number(Node):
    """Only a pattern can be negative."""

    value: int


@tree_node
class Character(Node):
    value: str


@tree_node
class String(Node):
    value: str


# Patterns


@tree_node
class Constructor(Node):
    """A constructor's name, in an expression or a pattern."""

    text: str


@tree_node
class ConstructorPattern(Node):
    """Also represents `x : xs`, with the constructor `:`."""

    constructor: Constructor
    fields: list[Pattern]


@tree_node
class TuplePattern(Node):
    """With one item, a pattern in parentheses."""

    items: list[Pattern]


@tree_node
class ListPattern(Node):
    items: list[Pattern]


type Pattern = Name | ConstructorPattern | TuplePattern | ListPattern | Number | Character | String


# Expressions


@tree_node
class Unknown(Node):
    """`?name`. The text lacks the `?`."""

    text: str


@tree_node
class Group(Node):
    """`(inner)` or `(inner :: type)`."""

    inner: Expression
    type: Type | None


@tree_node
class Tuple(Node):
    items: list[Expression]


@tree_node
class List(Node):
    items: list[Expression]


@tree_node
class Apply(Node):
    function: Expression
    arguments: list[Expression]


@tree_node
class Unary(Node):
    operator: str
    operand: Expression


@tree_node
class Binary(Node):
    operator: str
    left: Expression
    right: Expression


@tree_node
class Or(Node):
    left: Expression
    left_weight: Expression | None
    right_weight: Expression | None
    right: Expression


@tree_node
class Draw(Node):
    body: Expression
    operator_offset: int
    """The offset of the `!`."""
    variable: Expression


@tree_node
class If(Node):
    condition: Expression
    then: Expression
    otherwise: Expression


@tree_node
class Branch(Node):
    weight: Expression | None
    pattern: Pattern
    guard: Expression | None
    body: Expression


@tree_node
class Case(Node):
    scrutinee: Expression
    branches: list[Branch]
    syntax_form: Literal["bars", "parentheses", "let'"]
    has_end: bool


@tree_node
class Parameter(Node):
    name: Name
    """For a tuple pattern, `_` with the range of the pattern."""
    depth: int | None
    pattern: TuplePattern | None = None


@tree_node
class Lambda(Node):
    parameters: list[Parameter]
    body: Expression


@tree_node
class Let(Node):
    name: Name
    value: Expression
    body: Expression


@tree_node
class LetFunctions(Node):
    declarations: list[Function | Signature]
    body: Expression


@tree_node
class Fresh(Node):
    name: Name
    type: Type
    depth: Expression
    body: Expression


@tree_node
class Fix(Node):
    times: Expression | None
    body: Expression


@tree_node
class Observe(Node):
    kind: Literal["collect", "trace"]
    label: Expression
    body: Expression


# Not a `type` statement, because `isinstance` needs the union itself.
Expression = (
    Name | Constructor | Unknown | Number | Character | String | Group | Tuple | List | Apply | Unary | Binary
    | Or | Draw | If | Case | Lambda | Let | LetFunctions | Fresh | Fix | Observe
)  # fmt: skip


# Declarations


@tree_node
class Signature(Node):
    """Also a record's field, a class's member, and the `(f : T)` of a function."""

    name: Name
    context: list[Constraint]
    type: Type


@tree_node
class Function(Node):
    name: Name
    signature: Signature | None
    """Set only for the form `fun (f : T)`."""
    parameters: list[Parameter]
    body: Expression


@tree_node
class Variant(Node):
    name: Name
    fields: list[Type]


@tree_node
class Data(Node):
    name: Name
    parameters: list[Name]
    variants: list[Variant]


@tree_node
class Record(Node):
    name: Name
    parameters: list[Name]
    fields: list[Signature]


@tree_node
class Class(Node):
    name: Name
    parameter: Name
    members: list[Signature]


@tree_node
class Instance(Node):
    context: list[Constraint]
    head: Constraint
    members: list[Function]


@tree_node
class Include(Node):
    path: Name
    """Its text excludes the quotes; its range includes them."""


@tree_node
class InvalidDeclaration(Node):
    """A declaration with a syntax error. `names` has its own name, then its apparent members."""

    keyword: str
    names: list[Name]


type Declaration = Signature | Function | Data | Record | Class | Instance | Include | InvalidDeclaration


def get_children(node: Node) -> list[Node]:
    nodes: list[Node] = []
    fields: tuple[str, ...] = node.__match_args__
    for field in fields[2:]:
        value = getattr(node, field)
        if isinstance(value, Node):
            nodes.append(value)
        elif isinstance(value, list):
            nodes += value
    return nodes


def walk_tree(root: Node) -> Iterator[tuple[Node, int]]:
    """Yields every node with its depth, in pre-order."""
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        yield node, depth
        pending += [(child, depth + 1) for child in reversed(get_children(node))]


def strip_parentheses(expression: Expression) -> Expression:
    while isinstance(expression, Group):
        expression = expression.inner
    return expression


def flatten_application(expression: Expression) -> tuple[Expression, list[Expression]]:
    """The callee and all of its arguments: `(f a) b` gives `f` and `[a, b]`."""
    argument_lists = []
    while isinstance(expression := strip_parentheses(expression), Apply):
        argument_lists.append(expression.arguments)
        expression = expression.function
    return expression, [argument for arguments in reversed(argument_lists) for argument in arguments]
