"""Type-checks patterns, and collects their constructor tests and variable bindings."""

from gmpy2 import mpz

from luck_ls.syntax import ast
from luck_ls.syntax.limits import MAX_PATTERN_SIZE
from luck_ls.typecheck.environment import CONS, NIL, ConstructorInfo, get_tuple_datatype
from luck_ls.typecheck.type_errors import TypeReason, format_arity_message
from luck_ls.typecheck.typed import CheckedPattern, LocalBinding
from luck_ls.typecheck.types import (
    CHAR,
    INT,
    INVALID,
    STRING,
    Type,
    make_list_type,
    make_tuple_type,
    split_function,
)
from luck_ls.typecheck.unifier import Unifier
from luck_ls.util.characters import encode_character, escape_text
from luck_ls.util.decision_trees import FieldPath, LiteralLabel
from luck_ls.util.text import quote_code


class PatternChecker:
    """Checks one pattern, `root`, whose variables are in scope in `body`."""

    def __init__(self, unifier: Unifier, root: ast.Pattern, body: ast.Expression, reason: TypeReason) -> None:
        self.unifier = unifier
        self.root = root
        self.body = body
        self.reason = reason
        self.tests: list[tuple[FieldPath, ConstructorInfo | LiteralLabel]] = []
        self.bindings: list[tuple[LocalBinding, FieldPath]] = []
        self.valid = True

    def check_root(self, expected: Type) -> CheckedPattern:
        mismatch_count = self.unifier.mismatch_count
        self.check(self.root, expected)
        self.valid = self.valid and mismatch_count == self.unifier.mismatch_count
        checked = self.unifier.typed.patterns[self.root] = CheckedPattern(self.tests, self.bindings)
        return checked

    def report_uses_in_guard(self) -> None:
        """Call it after checking the guard and before checking the body."""
        for local, _ in self.bindings:
            if local.used:
                self.unifier.reporter.report_error(
                    "guard-uses-pattern",
                    next(name for name, use in self.unifier.typed.uses.items() if use.target is local),
                    f"A guard cannot name {quote_code(local.name.text)}, a variable of its pattern: "
                    "guards run before a branch is chosen.",
                    "Move the condition into the branch, as in `| pattern -> condition && …`.",
                )

    def check(self, pattern: ast.Pattern, expected: Type, position: FieldPath = ()) -> None:
        unifier = self.unifier
        if isinstance(pattern, ast.Name):
            if pattern.text != "_":
                local = unifier.scope.declare_local(pattern, "variable", expected, self.body)
                self.bindings.append((local, position))
        elif isinstance(pattern, ast.TuplePattern) and len(pattern.items) == 1:
            self.check(pattern.items[0], expected, position)
        elif self._exceeds_size_limit(pattern):
            self._bind_unchecked(pattern)
        elif isinstance(pattern, ast.ConstructorPattern):
            self._check_constructor(pattern, expected, position)
        elif isinstance(pattern, ast.TuplePattern):
            types: list[Type] = [unifier.make_variable() for _ in pattern.items]
            self._expect_type(pattern, make_tuple_type(types), expected)
            self.tests.append((position, get_tuple_datatype(len(types)).constructors[0]))
            self._check_fields(pattern.items, types, position)
        elif isinstance(pattern, ast.Number):
            self._expect_type(pattern, INT, expected)
            self.tests.append((position, LiteralLabel(pattern.value, str(mpz(pattern.value)))))
        elif isinstance(pattern, ast.Character):
            self._expect_type(pattern, CHAR, expected)
            self.tests.append((position, _make_character_label(pattern.value)))
        elif isinstance(pattern, ast.String):
            self._expect_type(pattern, STRING, expected)
            for character in pattern.value:
                self.tests += [(position, CONS), ((*position, 0), _make_character_label(character))]
                position = (*position, 1)
            self.tests.append((position, NIL))
        else:
            item_type = unifier.make_variable()
            self._expect_type(pattern, make_list_type(item_type), expected)
            for item in pattern.items:
                self.tests.append((position, CONS))
                self.check(item, item_type, (*position, 0))
                position = (*position, 1)
            self.tests.append((position, NIL))

    def _check_constructor(
        self, pattern: ast.ConstructorPattern, expected: Type, position: FieldPath
    ) -> None:
        constructor, type_ = self.unifier.resolve_constructor(pattern.constructor)
        if constructor and len(constructor.fields) == len(pattern.fields):
            fields, result = split_function(type_)
            self._expect_type(pattern, result, expected)
            self.tests.append((position, constructor))
            self._check_fields(pattern.fields, fields, position)
            return
        if constructor:
            self.unifier.reporter.report_error(
                "constructor-arity",
                pattern,
                format_arity_message(constructor.name, len(constructor.fields), len(pattern.fields)),
                "Write a pattern or `_` for each field, and a nested pattern in parentheses.",
                [(constructor.span, "It is declared here.")] if constructor.span else (),
            )
        self._bind_unchecked(pattern)

    def _check_fields(self, patterns: list[ast.Pattern], types: list[Type], position: FieldPath) -> None:
        for index, pattern in enumerate(patterns):
            self.check(pattern, types[index], (*position, index))

    def _expect_type(self, pattern: ast.Pattern, actual: Type, expected: Type) -> None:
        self.unifier.expect_type(pattern, actual, expected, self.reason)

    def _bind_unchecked(self, pattern: ast.Pattern) -> None:
        self.valid = False
        for node, _ in ast.walk_tree(pattern):
            if isinstance(node, ast.Name):
                self.check(node, INVALID)

    def _exceeds_size_limit(self, pattern: ast.Pattern) -> bool:
        item_count = len(pattern.items) if isinstance(pattern, ast.ListPattern) else 0
        if isinstance(pattern, ast.String):
            item_count = 2 * len(pattern.value)
        if len(self.tests) + item_count < MAX_PATTERN_SIZE:
            return False
        if self.valid:
            message = f"This pattern has more than the limit of {MAX_PATTERN_SIZE} constructors."
            self.unifier.reporter.report_error("case-too-large", self.root, message, "Compare with `==`.")
        return True


def _make_character_label(character: str) -> LiteralLabel:
    return LiteralLabel(encode_character(character), f"'{escape_text(character, "'")}'")
