"""Random data types, and random patterns that cover them with no unreachable branch."""

from itertools import product

INT, BOOL, COLOUR, TREE, INTS, MAYBE, PAIR = "Int", "Bool", "Colour", "T", "[Int]", "Maybe Int", "(Int, Bool)"

_INNER_NODES = [
    (INT, TREE, TREE),
    (INT, TREE, TREE),
    (TREE, INT, TREE),
    (TREE, TREE),
    (TREE,),
    (INT, TREE),
    (COLOUR, TREE),
    (BOOL, TREE, TREE),
]


class TypeGenerator:
    """A type is its source text, or a tuple of types. A constructor is a format string for its fields."""

    def __init__(self, rng):
        self.rng = rng
        tree = [("Tip", ()), ("Fork", rng.choice(_INNER_NODES))]
        if rng.random() < 0.4:
            tree.append(("Twig", rng.choice([(), (INT,), (BOOL,), (TREE,), (COLOUR, INT)])))
        rng.shuffle(tree)
        colours = [(name, ()) for name in ["Red", "Green", "Blue"][: rng.randint(2, 3)]]
        self.declarations = [
            f"data {name} = " + " | ".join(" ".join((tag, *fields)) for tag, fields in options)
            for name, options in ((COLOUR, colours), (TREE, tree))
        ]
        self._constructors = {
            BOOL: [("True", ()), ("False", ())],
            COLOUR: colours,
            TREE: [(f"({tag}{' {}' * len(fields)})" if fields else tag, fields) for tag, fields in tree],
            INTS: [("[]", ()), ("({} : {})", (INT, INTS))],
            MAYBE: [("(Just {})", (INT,)), ("Nothing", ())],
            PAIR: [("({}, {})", (INT, BOOL))],
        }

    def constructors(self, type_):
        return [("({}, {})", type_)] if isinstance(type_, tuple) else self._constructors[type_]

    def generate_patterns(self, type_):
        """A pattern is None for a variable, or a constructor, its field types and their patterns."""
        depth = 2 + (isinstance(type_, tuple) and self.rng.random() < 0.3)
        if self.rng.random() < 0.4 and not isinstance(type_, tuple):
            return self.rng.sample(self._enumerate_shapes(type_, 1), len(self.constructors(type_)))
        uncovered, generate_patterns = self._enumerate_shapes(type_, depth), []
        for _ in range(self.rng.randint(1, 3)):
            pattern = self._generate_pattern(type_, depth)
            remaining = [shape for shape in uncovered if not _covers(pattern, shape)]
            if remaining != uncovered:
                generate_patterns.append(pattern)
            uncovered = remaining
        return [*generate_patterns, None] if uncovered else generate_patterns

    def _generate_pattern(self, type_, depth):
        if type_ == INT or depth == 0:
            return None
        template, fields = self.rng.choice(self.constructors(type_))
        inner = [
            self._generate_pattern(field, depth - 1) if self.rng.random() < 0.7 else None for field in fields
        ]
        return template, fields, inner

    def _enumerate_shapes(self, type_, depth):
        if type_ == INT or depth == 0:
            return [None]
        return [
            (template, fields, inner)
            for template, fields in self.constructors(type_)
            for inner in product(*(self._enumerate_shapes(field, depth - 1) for field in fields))
        ]


def _covers(pattern, shape):
    return pattern is None or (pattern[0] == shape[0] and all(map(_covers, pattern[2], shape[2])))
