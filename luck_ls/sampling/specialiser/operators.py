"""Specialises draws, arithmetic and comparisons. An `Unknown` operand goes to the evaluator's rules."""

from luck_ls.ir import terms as t
from luck_ls.ir.values import CONS, FALSE, NIL, TRUE, Constructor
from luck_ls.runtime.choice_points import FREELY, PROBING, Mode
from luck_ls.runtime.integers import FLIPPED, NEGATED
from luck_ls.runtime.operator_code import PYTHON_OPERATORS, format_arithmetic, format_comparison
from luck_ls.runtime.sorts import Sort
from luck_ls.sampling.specialiser.abstract_values import (
    BOOLEAN,
    GROUND,
    INTEGER,
    INTEGER_BIT,
    AbstractValue,
    Condition,
    Dynamic,
    Integer,
    IntegerBounds,
    Structure,
    UnboundData,
    Virtual,
    create_dynamic,
    get_constructors,
)
from luck_ls.sampling.specialiser.integers import (
    constrain_integer,
    create_boolean,
    draw_integer,
    probe_integer,
    write_enumeration_draw,
)
from luck_ls.sampling.specialiser.paths import CodePath, Effect
from luck_ls.sampling.specialiser.traversals import get_depth_test, get_draw_function
from luck_ls.util.characters import MAX_CODE

_MAX_FOLDED_FACTOR = 1 << 62


def format_test(path: CodePath, value: AbstractValue, constructor: Constructor) -> str:
    """A Python condition: whether `value`, which is not an unknown, has `constructor`."""
    if isinstance(value, Condition):
        return value.expression if constructor is TRUE else f"not ({value.expression})"
    if constructor.arity:
        return f"{path.format(value)}[0] is {path.namespace.add_constant(constructor)}"
    return f"{path.format(value)} is {path.namespace.add_constant(constructor.value)}"


def write_dereference(path: CodePath, source: Dynamic) -> str:
    """Returns a variable for the value that `source` is bound to, which holds None if it is unbound."""
    name = path.create_name()
    path.add(f"{name} = {source.name}")
    path.add(f"while type({name}) is Unknown: {name} = {name}.value")
    return name


def write_want(path: CodePath, site: t.Site, value: AbstractValue, mode: Mode) -> AbstractValue:
    """`Store.want`, if `mode` is a constructor."""
    value = path.resolve(value)
    if not isinstance(mode, Constructor):
        return value
    if isinstance(value, Virtual):
        return path.bind(value, mode)
    constructors = get_constructors(value)
    if constructors is not None and mode not in constructors:
        path.fail()
    if constructors == frozenset([mode]):
        return value
    name = path.format(value)
    if path.can_be_unknown(value, mode):
        path.effects |= Effect.CHANGES_STORE
        name = path.assign_checked(f"want({site}, {name}, {path.namespace.add_constant(mode)})")
    else:
        path.fail_if(f"not ({format_test(path, value, mode)})")
    return path.refine(value, create_dynamic(name, path.find_unknown_types(value), frozenset([mode])))


def write_draw(path: CodePath, site: t.Site, value: AbstractValue, sort: Sort | None = None) -> None:
    """`sort` is that of `value`, if it is data and that is known."""
    sort = value.sort if isinstance(value, Virtual) else sort
    value = path.resolve(value)
    if _is_integer(value):
        write_integer_draw(path, value)
    elif path.is_ground(value):
        pass
    elif isinstance(value, Structure):
        for index, field in enumerate(value.fields):
            write_draw(path, site, field, sort.fields[value.constructor.index][index] if sort else None)
    elif path.is_probe:
        path.fail_if(isinstance(value, Virtual) or f"not is_drawn({site}, {path.format(value)})")
    elif isinstance(value, Virtual) and sort and sort.is_enumeration:
        path.require_depth(value)
        path.heap[value] = Dynamic(path.assign(write_enumeration_draw(path, sort)))
    else:
        path.effects |= Effect.CHANGES_STORE
        source = path.to_dynamic(value)
        call = f"{get_draw_function(path.context, sort)}(" if sort else f"draw_ground({site}, "
        drawn = path.assign_checked(f"{source.name} if type({source.name}) is int else {call}{source.name})")
        path.refine(source, Dynamic(drawn, GROUND, source.constructors))


def write_integer_draw(path: CodePath, value: AbstractValue) -> Integer:
    """`write_draw` for a `value` whose type is known to be an integer."""
    value = _refine_integer(path, value)
    if isinstance(value, Virtual):
        return draw_integer(path, value)
    assert isinstance(value, int | Dynamic)
    if isinstance(value, int) or not value.unknown_types:
        return value
    if path.is_probe:
        name = write_dereference(path, value)
    else:
        path.effects |= Effect.CHANGES_STORE
        name = f"{value.name} if type({value.name}) is int else draw_integer({value.name})"
    return path.refine(value, Dynamic(path.assign_checked(name), GROUND, INTEGER))


def _is_integer(value: AbstractValue) -> bool:
    return value.is_integer if isinstance(value, Virtual) else get_constructors(value) == INTEGER


def _refine_integer(path: CodePath, value: AbstractValue) -> AbstractValue:
    """Record that `value` is an integer, so it can only be an `Unknown` of that type."""
    value = path.resolve(value)
    if not isinstance(value, Dynamic):
        return value
    return path.refine(value, Dynamic(value.name, value.unknown_types & INTEGER_BIT, INTEGER))


def write_arithmetic(path: CodePath, term: t.Arithmetic, *operands: AbstractValue) -> AbstractValue:
    left, right = [write_integer_draw(path, operand) for operand in operands]
    operator = PYTHON_OPERATORS.get(term.operator, term.operator)
    code = f"{path.format(left)} {operator} {path.format(right)}"
    is_small = [isinstance(each, int) and abs(each) < _MAX_FOLDED_FACTOR for each in (left, right)]
    if operator in "+-" or (any(is_small) if operator == "*" else isinstance(right, int) and right):
        return int(eval(code)) if all(is_small) else path.assign_integer(code)
    path.effects |= Effect.CAN_RAISE
    return path.assign_integer(format_arithmetic(term, path.format(left), path.format(right), FREELY))


def write_comparison(
    path: CodePath, term: t.Compare, left: AbstractValue, right: AbstractValue, mode: Mode
) -> AbstractValue:
    left, right = path.resolve(left), path.resolve(right)
    relation: str = term.operator
    if relation not in ("==", "/=") or _is_integer(left) or _is_integer(right):
        left, right = _refine_integer(path, left), _refine_integer(path, right)
    if path.is_ground(left, right):
        return write_want(path, term.site, _compare_ground(path, term, left, right), mode)
    virtual, other = left, right
    if isinstance(right, Virtual):
        virtual, other, relation = right, left, FLIPPED[relation]
    if mode is FALSE:
        relation = NEGATED[relation]
    if isinstance(virtual, Virtual) and mode is not FREELY:
        wanted = Structure(TRUE if mode is TRUE else FALSE)
        if not virtual.is_integer:
            if mode is PROBING and path.is_ground(other):
                return _probe_data(path, virtual, relation, other)
            if mode is not PROBING and _constrain_data(path, term.site, virtual, relation, other):
                return wanted
        elif path.is_ground(other):
            assert isinstance(other, int | Dynamic)
            if mode is PROBING:
                return probe_integer(path, virtual, relation, other)
            constrain_integer(path, virtual, relation, other)
            return wanted
    return _compare_in_store(path, term, left, right, mode)


def _constrain_data(
    path: CodePath, site: t.Site, virtual: Virtual, relation: str, other: AbstractValue
) -> bool:
    """Make a comparison hold. Returns False if that needs the store."""
    sort, state = virtual.sort, path.get_state(virtual)
    assert sort and isinstance(state, UnboundData)
    if relation == "/=":
        if not isinstance(other, Structure) or other.fields or len(sort.constructors) != 2:
            return False
        path.fail_if(sort.is_string and path.compare(state.depth, "<=", 1))
        path.bind(virtual, sort.constructors[1 - other.constructor.index])
    elif path.find_virtuals([other]):
        return False
    elif path.is_ground(other) or (sort.is_string and path.find_unknown_types(other) == INTEGER_BIT):
        path.fail_if(_format_depth_excess(path, virtual, other))
        path.heap[virtual] = other
    elif virtual.is_output:
        path.effects |= Effect.CHANGES_STORE
        name, depth = path.format(other), path.format(state.depth)
        fits = f"{get_depth_test(path.context, sort)}({name}, {depth})"
        unify = f"unify_output({site}, {name}, {path.namespace.add_constant(sort)}, {depth})"
        unknown_types = path.context.get_reachable_types(sort)
        path.heap[virtual] = Dynamic(path.assign_checked(f"{name} if {fits} else {unify}"), unknown_types)
    else:
        return False
    return True


def _format_depth_excess(path: CodePath, virtual: Virtual, value: AbstractValue) -> str | bool:
    """Whether unifying the data `virtual` with the ground `value` gives ∅."""
    state = path.get_state(virtual)
    assert isinstance(state, UnboundData) and virtual.sort
    if virtual.sort.is_string:
        return False
    if virtual.sort.is_enumeration or (isinstance(value, Structure) and not value.fields):
        return path.compare(state.depth, "<=", 0)
    return (
        f"not {get_depth_test(path.context, virtual.sort)}({path.format(value)}, {path.format(state.depth)})"
    )


def _probe_data(path: CodePath, virtual: Virtual, relation: str, other: AbstractValue) -> AbstractValue:
    """Unification changes unbound data, so the comparison is settled only if `other` is too deep."""
    excess = _format_depth_excess(path, virtual, other)
    path.fail_if(not excess if isinstance(excess, bool) else f"not ({excess})")
    path.effects |= Effect.NEEDS_PROBE
    return create_boolean(relation == "/=")


def write_classification(path: CodePath, term: t.Classify, value: AbstractValue, mode: Mode) -> AbstractValue:
    """`PrimitiveRules.classify_integer`. `mode` is not `FREELY`."""
    constant = path.namespace.add_constant
    if isinstance(mode, Constructor):
        is_other = mode.index == len(term.literals)
        for literal in term.literals if is_other else [term.literals[mode.index]]:
            equality = t.Compare(term.site, "==", term.operand, t.Number(term.site, literal))
            write_comparison(path, equality, value, literal, FALSE if is_other else TRUE)
        return Structure(mode)
    *matches, other = [constructor.value for constructor in term.constructors]
    table = dict(zip(term.literals, matches, strict=True))
    number = path.format(write_integer_draw(path, value))
    name = path.assign(f"{constant(table)}.get({number}, {constant(other)})")
    return create_dynamic(name, GROUND, frozenset(term.constructors))


def write_empty_test(path: CodePath, site: t.Site, value: AbstractValue, mode: Mode) -> AbstractValue:
    """`PrimitiveRules.test_empty`."""
    value = path.resolve(value)
    if isinstance(value, Virtual):
        path.fail_if(mode is PROBING)
        value = path.create_fields(value, NIL if mode is TRUE else CONS, is_spine=True)
    if path.can_be_unknown(value, NIL):
        path.effects |= Effect.NONE if mode is PROBING else Effect.CHANGES_STORE
        call = f"test_empty({site}, {path.format(value)}, {path.namespace.add_constant(mode)})"
        constructors = frozenset([mode]) if isinstance(mode, Constructor) else BOOLEAN
        return create_dynamic(path.assign_checked(call), GROUND, constructors)
    is_empty = value.constructor is NIL if isinstance(value, Structure) else format_test(path, value, NIL)
    return write_want(path, site, create_boolean(is_empty), mode)


def _format_operand(path: CodePath, value: AbstractValue) -> str:
    """Follows one binding, so that a bound integer takes the inline branch of an operator."""
    name = path.format(value)
    if isinstance(value, Dynamic) and value.unknown_types & INTEGER_BIT:
        return path.assign(
            f"{name}.value if type({name}) is Unknown and {name}.value is not None else {name}"
        )
    return name


def _compare_in_store(
    path: CodePath, term: t.Compare, left: AbstractValue, right: AbstractValue, mode: Mode
) -> AbstractValue:
    if mode is PROBING:
        if left is not right and any(
            isinstance(side, Virtual) and not side.sort and path.get_state(side) == IntegerBounds()
            for side in (left, right)
        ):
            path.fail()
        # A probe changes nothing, so it can compare temporary copies of the virtuals.
        copy = path.fork()
        copy.is_probe = False
        code = format_comparison(term, _format_operand(copy, left), _format_operand(copy, right), mode)
        path.add_block(None, copy)
        path.effects |= Effect.CAN_RAISE
        if not _is_settled_by_domain(path, term.operator, left, right):
            path.effects |= Effect.NEEDS_PROBE
        return Dynamic(path.assign_checked(code), GROUND, BOOLEAN)
    path.effects |= Effect.CHANGES_STORE | Effect.CAN_RAISE
    relation = NEGATED[term.operator] if mode is FALSE else term.operator
    unknown, other = left, right
    if path.is_ground(left):
        unknown, other, relation = right, left, FLIPPED[relation]
    is_other_ground = path.is_ground(other)
    if not is_other_ground and (relation != "==" or mode is FREELY):
        path.effects |= Effect.LINKS_UNKNOWNS
    if isinstance(mode, Constructor) and is_other_ground and _is_integer(unknown):
        name, number = path.create_name(), path.format(other)
        path.add(f"{name} = {path.format(unknown)}")
        path.add(f"while type({name}) is Unknown and {name}.value is not None: {name} = {name}.value")
        holds = f"{name} {PYTHON_OPERATORS.get(relation, relation)} {number}"
        path.fail_if(
            f"not ({holds} if type({name}) is int else add_comparison({relation!r}, {name}, {number}))"
        )
    else:
        code = format_comparison(term, _format_operand(path, left), _format_operand(path, right), mode)
        name = path.assign_checked(code)
    if not isinstance(mode, Constructor):
        return Dynamic(name, GROUND, BOOLEAN)
    if relation == "==" and is_other_ground:
        path.refine(unknown, other)
    return Structure(mode)


def _is_settled_by_domain(path: CodePath, relation: str, left: AbstractValue, right: AbstractValue) -> bool:
    """Whether adding the comparison changes nothing if it is settled, so that a probe can be omitted.

    That holds for a number and an integer with no pending constraint, except at either end of `Char`.
    """
    context, number = path.context, left if path.is_ground(left) else right
    if not context.assumes_unlinked or not _is_integer(number) or not path.is_ground(number):
        return False
    is_interior = relation in ("==", "/=") or (isinstance(number, int) and 0 < number < MAX_CODE)
    if context.compiler.program.has_characters and not is_interior:
        return False
    context.relies_on_unlinked = True
    return True


def _compare_ground(
    path: CodePath, term: t.Compare, left: AbstractValue, right: AbstractValue
) -> AbstractValue:
    operator = PYTHON_OPERATORS.get(term.operator, term.operator)
    if isinstance(left, int) and isinstance(right, int):
        return create_boolean(path.compare(left, operator, right))
    if isinstance(left, Structure) and isinstance(right, Structure) and not (left.fields and right.fields):
        return create_boolean((left.constructor is right.constructor) == (operator == "=="))
    one, other = path.assign(path.format(left)), path.assign(path.format(right))
    if any(isinstance(side, Structure) and not side.fields for side in (left, right)):
        return Condition(f"{one} {'is' if operator == '==' else 'is not'} {other}")
    if _is_integer(left) or _is_integer(right):
        return Condition(f"{one} {operator} {other}")
    path.effects |= Effect.CAN_RAISE
    general = f"are_equal({term.site}, {one}, {other})"
    # Most data differs in its constructor, or has no fields.
    data = f"{one}[0] is {other}[0] and (len({one}) == 1 or {general}) if type({one}) is tuple else {general}"
    equal = path.assign_pure(f"{one} == {other} if type({one}) is int else {data}")
    return Condition(equal if operator == "==" else f"not {equal}")
