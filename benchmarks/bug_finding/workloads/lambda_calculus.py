"""The simply typed lambda calculus with de Bruijn indices, with 10 bugs in shifting and substitution.

The property is preservation: parallel reduction does not change the type of a closed term.
"""

from dataclasses import dataclass

from hypothesis import strategies as st

from benchmarks.bug_finding.workload import Property, Workload

TRUTH = "Truth"
REDUCTION_STEPS = 3


@dataclass(frozen=True)
class Arrow:
    parameter: Type
    result: Type


@dataclass(frozen=True)
class Variable:
    index: int


@dataclass(frozen=True)
class Constant:
    value: bool


@dataclass(frozen=True)
class Lambda:
    parameter: Type
    body: Term


@dataclass(frozen=True)
class Apply:
    function: Term
    argument: Term


type Type = Arrow | str
type Term = Variable | Constant | Lambda | Apply


def infer_type(term: Term, context: tuple[Type, ...] = ()) -> Type | None:
    match term:
        case Variable(index):
            return context[index] if 0 <= index < len(context) else None
        case Lambda(parameter, body):
            result = infer_type(body, (parameter, *context))
            return result and Arrow(parameter, result)
        case Apply(function, argument):
            arrow = infer_type(function, context)
            is_valid = isinstance(arrow, Arrow) and arrow.parameter == infer_type(argument, context)
            return arrow.result if is_valid else None
    return TRUTH


def shift(bug: str | None, term: Term, offset: int, cutoff: int = 0) -> Term:
    match term:
        case Variable(index):
            is_free = index > cutoff if bug == "shift is off by one" else index >= cutoff
            is_shifted = bug == "shift changes every variable" or (is_free and bug != "shift changes nothing")
            return Variable(index + offset) if is_shifted else term
        case Lambda(parameter, body):
            return Lambda(parameter, shift(bug, body, offset, cutoff + (bug != "shift ignores binders")))
        case Apply(function, argument):
            return Apply(shift(bug, function, offset, cutoff), shift(bug, argument, offset, cutoff))
    return term


def substitute(bug: str | None, term: Term, target: int, replacement: Term) -> Term:
    match term:
        case Variable(index):
            is_target = index == target and bug != "substitution replaces nothing"
            return replacement if is_target or bug == "substitution replaces every variable" else term
        case Lambda(parameter, body):
            if bug != "substitution does not shift under a binder":
                replacement = shift(bug, replacement, 1)
            target += bug != "substitution keeps the index under a binder"
            return Lambda(parameter, substitute(bug, body, target, replacement))
        case Apply(function, argument):
            return Apply(*(substitute(bug, part, target, replacement) for part in (function, argument)))
    return term


def reduce_redex(bug: str | None, body: Term, argument: Term) -> Term:
    if bug == "beta reduction does not shift":
        return substitute(bug, body, 0, argument)
    result = substitute(bug, body, 0, shift(bug, argument, 1))
    return result if bug == "beta reduction does not shift back" else shift(bug, result, -1)


def reduce_term(bug: str | None, term: Term) -> Term:
    match term:
        case Apply(Lambda(_, body), argument):
            return reduce_redex(bug, reduce_term(bug, body), reduce_term(bug, argument))
        case Apply(function, argument):
            return Apply(reduce_term(bug, function), reduce_term(bug, argument))
        case Lambda(parameter, body):
            return Lambda(parameter, reduce_term(bug, body))
    return term


def check_preservation(bug: str | None, term: Term) -> None:
    expected = infer_type(term)
    for _ in range(REDUCTION_STEPS):
        term = reduce_term(bug, term)
        assert expected is not None and infer_type(term) == expected


def create_terms() -> st.SearchStrategy[Term]:
    types = st.sampled_from([TRUTH, Arrow(TRUTH, TRUTH)])

    @st.composite
    def draw_term(draw: st.DrawFn, depth: int, context: tuple[Type, ...], expected: Type) -> Term:
        indices = [index for index, bound in enumerate(context) if bound == expected]
        forms = [Constant] if expected == TRUTH else [Lambda] * 2
        form = draw(st.sampled_from([Variable] * (3 if indices else 0) + forms + [Apply] * depth))
        if form is Variable:
            return Variable(draw(st.sampled_from(indices)))
        if form is Constant:
            return Constant(draw(st.booleans()))
        if form is Lambda:
            body = draw(draw_term(depth - 1, (expected.parameter, *context), expected.result))
            return Lambda(expected.parameter, body)
        parameter = draw(types)
        function = draw(draw_term(depth - 1, context, Arrow(parameter, expected)))
        return Apply(function, draw(draw_term(depth - 1, context, parameter)))

    return types.flatmap(lambda expected: draw_term(4, (), expected))


def create_filtered_terms() -> st.SearchStrategy[Term]:
    types = st.recursive(st.just(TRUTH), lambda child: st.builds(Arrow, child, child), max_leaves=3)
    terms = st.recursive(
        st.builds(Constant, st.booleans()) | st.builds(Variable, st.integers(0, 2)),
        lambda child: st.builds(Lambda, types, child) | st.builds(Apply, child, child),
        max_leaves=16,
    )
    return terms.filter(lambda term: infer_type(term) is not None)


def count_nodes(term: Term) -> int:
    match term:
        case Lambda(_, body):
            return 1 + count_nodes(body)
        case Apply(function, argument):
            return 1 + count_nodes(function) + count_nodes(argument)
    return 1


WORKLOAD = Workload(
    name="lambda_calculus",
    classes={"Truth": TRUTH} | {each.__name__: each for each in (Arrow, Variable, Constant, Lambda, Apply)},
    hand_written_functions=[create_terms],
    properties=[
        Property(
            check=check_preservation,
            bugs=[
                "shift changes nothing",
                "shift changes every variable",
                "shift is off by one",
                "shift ignores binders",
                "substitution replaces every variable",
                "substitution replaces nothing",
                "substitution does not shift under a binder",
                "substitution keeps the index under a binder",
                "beta reduction does not shift",
                "beta reduction does not shift back",
            ],
            query="isWellTyped",
            create_hand_written=create_terms,
            create_filtered=create_filtered_terms,
            get_size=count_nodes,
        )
    ],
)
