"""Encodes the arguments of a call as its pattern and its constants."""

from typing import Any

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.builder.concrete_calls import ConcreteCalls
from luck_ls.graph.builder.read_sets import MAX_ENUMERATED_FIELD, ArgumentRead, ReadSet
from luck_ls.graph.builder.tracking import PlanRecorder, TrackedValue, get_current_value
from luck_ls.graph.canonical_terms import NUMBER, ConcreteProxy, InternedTerm, TermEncoder, TermInterner
from luck_ls.graph.opaque_values import ObservationRequired
from luck_ls.ir.values import Value
from luck_ls.runtime.choice_points import FREELY, Environment, Routine
from luck_ls.runtime.unknowns import Unknown, resolve


class ArgumentEncoder:
    def __init__(self, interner: TermInterner, concrete: ConcreteCalls) -> None:
        self.uses_read_sets = False
        self.hides_order = False
        self._interner = interner
        self._concrete = concrete
        self._read_sets: dict[tuple[Any, ...], ReadSet] = {}
        """By routine and the signs of its integers, which tell a base case from a recursive one."""

    def encode(
        self,
        routine: Routine,
        arguments: Environment,
        plan: PlanRecorder | None,
        *,
        is_tabled: bool,
        hides_unknowns: bool,
    ) -> TermEncoder | None:
        """Each concrete argument is one of the encoder's `numbers`. None if the call must be inlined.

        Unless `hides_unknowns` is set, a read set applies only to the arguments that are concrete.
        """
        numbers: list[Value] = []
        encoder = TermEncoder(self._interner, numbers)
        tokens = encoder.tokens
        nested_numbers: list[Value] = []
        required_exposure: Exception | None = None
        generates, read_set = False, None
        for index, argument in enumerate(arguments):
            if type(argument) is Unknown:
                if argument.value is None:
                    generates |= argument not in encoder.indices
                    encoder.add(argument)
                    continue
                argument = resolve(argument)
            operand: Any = None
            if type(argument) is int or (type(argument) is TrackedValue and argument.is_integer):
                operand = argument
            elif type(argument) is tuple or isinstance(argument, ConcreteProxy):
                if not (self.uses_read_sets and hides_unknowns):
                    operand = self._concrete.get_operand(argument, plan)
                if self.uses_read_sets and (hides_unknowns or operand):
                    read_set = read_set or self._get_read_set(routine, arguments)
                    operand = read_set.project_argument(argument, index, plan)
            if operand is not None:
                numbers.append(operand)
                tokens.append(NUMBER)
                continue
            unknowns_before, start, number_count = len(encoder.indices), len(tokens), len(numbers)
            try:
                encoder.add(argument)
            except (ObservationRequired, ArgumentRead) as required:
                required_exposure = required
                continue
            if type(argument) is tuple and routine.recursive:
                nested_numbers += numbers[number_count:]
            generates |= len(encoder.indices) > unknowns_before
            if type(tokens[start]) is InternedTerm:
                numbers.append(tokens[start])
                tokens[start] = NUMBER
        if required_exposure:
            # Inlining a recursive generator costs more than exposing its opaque argument.
            if is_tabled or (generates and routine.recursive):
                raise required_exposure
            return None
        if not encoder.indices and not routine.uses_fresh:
            # An update such as `insert x set` is one operation of a plan only if `x` is concrete.
            is_update = plan and routine.mode is FREELY and any(map(_is_data, numbers))
            nested_numbers = numbers if is_update else []
        for number in nested_numbers:
            # Concrete data is interned, so equal data gives one key however it was built.
            if type(number) is AffineInterval and number.size <= MAX_ENUMERATED_FIELD:
                number.force()
        return encoder

    def _get_read_set(self, routine: Routine, arguments: Environment) -> ReadSet:
        key: tuple[Any, ...] = (routine,)
        for argument in arguments:
            if type(argument) is Unknown:
                argument = resolve(argument)
            if type(argument) is int:
                key += (argument > 0,)
            elif type(argument) is TrackedValue and argument.is_integer:
                key += (argument.is_positive(),)
        read_set = self._read_sets.get(key)
        if read_set is None:
            read_set = self._read_sets[key] = ReadSet(self._interner, hides_order=self.hides_order)
        return read_set


def _is_data(operand: Any) -> bool:
    return type(get_current_value(operand)) is InternedTerm
