"""Finds the characters and strings in a value, which only its type tells from integers and lists."""

from collections.abc import Callable, Mapping
from functools import cached_property

from luck_ls.ir.printer import show_value
from luck_ls.ir.sizes import check_size
from luck_ls.ir.types import CHAR, STRING, DataType, Type
from luck_ls.ir.values import CHARACTER_LITERAL, CONS, STRING_LITERAL, Value
from luck_ls.syntax.limits import allow_deep_recursion
from luck_ls.util.characters import decode_character, decode_characters


class TextDecoder:
    """Decodes and prints the values of one type."""

    def __init__(
        self, type_: Type, datatypes: Mapping[str, DataType], cache: dict[Type, TextDecoder]
    ) -> None:
        self._type = type_
        self._datatypes = datatypes
        self._cache = cache
        self._is_list = type_.name == CONS.type_name
        self._is_string = type_ == STRING
        self.has_text = _can_hold_text(type_, datatypes)
        self.show: Callable[[Value], str] = self._show_decoded if self.has_text else show_value
        """Formats a value as Luck source."""

    def decode(self, value: Value) -> Value:
        """`value` with a `CHARACTER_LITERAL` for each `Char` and a `STRING_LITERAL` for each `String`."""
        if not self.has_text:
            return value
        if not self._is_string:
            check_size(value)
        try:
            return self._decode_part(value)
        except RecursionError:
            with allow_deep_recursion():
                return self._decode_part(value)

    def _show_decoded(self, value: Value) -> str:
        return show_value(self.decode(value))

    def _decode_part(self, value: Value) -> Value:
        if type(value) is not tuple:
            # A label can hold an unknown that was never drawn.
            return (CHARACTER_LITERAL, decode_character(value)) if type(value) is int else value
        if not self._is_list:
            if not (decoders := self._field_decoders[value[0].index]):
                return value
            parts = list(value)
            for index, decoder in decoders:
                parts[index] = decoder._decode_part(parts[index])
            return tuple(parts)
        items = []
        while type(value) is tuple and value[0] is CONS:
            _, item, value = value
            items.append(item)
        if self._is_string and type(value) is tuple:
            try:
                return STRING_LITERAL, decode_characters(items)
            except TypeError:
                pass
        _, decoder = self._field_decoders[CONS.index][0]
        for item in reversed(items):
            value = CONS, decoder._decode_part(item), value
        return value

    @cached_property
    def _field_decoders(self) -> list[list[tuple[int, TextDecoder]]]:
        """By constructor, the tuple index of each field with text. Lazy, since a type can be nested."""
        decoders = [
            [self._get_decoder(_instantiate(field, self._type.arguments)) for field in fields]
            for fields in self._datatypes[self._type.name].fields
        ]
        return [[(index, each) for index, each in enumerate(row, 1) if each.has_text] for row in decoders]

    def _get_decoder(self, type_: Type) -> TextDecoder:
        if type_ not in self._cache:
            self._cache[type_] = TextDecoder(type_, self._datatypes, self._cache)
        return self._cache[type_]


def _instantiate(field: Type | int, arguments: tuple[Type | int, ...]) -> Type:
    if isinstance(field, int):
        argument = arguments[field]
        assert isinstance(argument, Type)
        return argument
    return Type(field.name, tuple([_instantiate(each, arguments) for each in field.arguments]))


def _can_hold_text(type_: Type, datatypes: Mapping[str, DataType]) -> bool:
    names: set[str] = set()
    pending: list[Type | int] = [type_]
    while pending:
        part = pending.pop()
        if isinstance(part, Type):
            pending += part.arguments
            if part.name not in names and part.name in datatypes:
                pending += [field for fields in datatypes[part.name].fields for field in fields]
            names.add(part.name)
    return CHAR.name in names
