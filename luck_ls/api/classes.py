"""The Python object that represents each constructor."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from enum import Enum
from typing import Any, NamedTuple

from luck_ls.api.converter import CALL, CONSTANT, DATA, TUPLE, Converter, ObjectTemplate
from luck_ls.api.data import Data, get_data_class
from luck_ls.ir.values import FALSE, TRUE, Constructor, is_tuple
from luck_ls.typecheck.environment import Accessor, TypeEnvironment
from luck_ls.typecheck.types import INT, NamedType, Type
from luck_ls.util.text import format_unknown_name
lazy from luck_ls.api.adapters import Adapter, create_adapter, is_factory

type UserClasses = Iterable[Callable[..., Any]] | Mapping[str, object]
"""Callables named as constructors or records, and enums whose members are; or a mapping from those names."""


class FieldLayout(NamedTuple):
    """How a Python object stores a constructor's fields."""

    constructor: str
    attributes: tuple[str, ...] | None
    """In the order of the constructor's fields. None if the object is itself the only field."""


class Classes:
    def __init__(self, environment: TypeEnvironment, user_classes: UserClasses = ()) -> None:
        self._environment = environment
        self.targets: dict[str, Any] = {}
        """The user's class, function or constant, by constructor name."""
        self._adapters: dict[str, Adapter] = {}
        self._layouts: dict[type, list[FieldLayout]] = {}
        self._constants: dict[type, list[str]] = {}
        """The fieldless constructors that a constant represents, by the class of the constant."""
        items = user_classes.items() if isinstance(user_classes, Mapping) else _list_by_name(user_classes)
        for name, target in items:
            self._register_target(self._resolve_constructor(name), target)
        self.to_python = Converter(self._select_template).to_python

    def get_class(self, name: str) -> Any:
        """The class or constant of a constructor. One that a function builds keeps its `Data` class."""
        if name in self.targets and not self.is_built_by_function(name):
            return self.targets[name]
        return self._get_data_class(name, len(self._environment.constructors[name].fields))

    def is_built_by_function(self, name: str) -> bool:
        return name in self._adapters and not isinstance(self.targets[name], type)

    def has_constants(self, value_class: type) -> bool:
        """Whether the layouts of an instance of `value_class` depend on its value."""
        return value_class in self._constants

    def find_layouts(self, value: object) -> list[FieldLayout]:
        """One for each constructor that `value` can represent. Several may share a class or a constant."""
        value_class = type(value)
        if value_class not in self._layouts and isinstance(value, Data):
            self._layouts[value_class] = [FieldLayout(value_class.__name__, value.__match_args__)]
        layouts = self._layouts.get(value_class, [])
        if value_class in self._constants:
            # Equality as well as identity: a constant that was pickled is a copy.
            names = self._constants[value_class]
            equal = [name for name in names if value is self.targets[name] or value == self.targets[name]]
            return [FieldLayout(name, ()) for name in equal] + layouts
        return layouts

    def invert_function(self, name: str, arity: int, value: object) -> FieldLayout | None:
        """The layout of `value`, if the function of constructor `name` returns it for no field or itself."""
        if arity <= 1 and self.is_built_by_function(name):
            # Any exception means that `value` is outside the function's domain.
            with suppress(Exception):
                build = self._adapters[name].build
                if arity:
                    return FieldLayout(name, None) if build(value) is value else None
                constant = build()
                return FieldLayout(name, ()) if type(constant) is type(value) and constant == value else None
        return None

    def _resolve_constructor(self, name: str) -> str:
        """`name` is that of a constructor, or of a type that has only one."""
        constructors, types = self._environment.constructors, self._environment.types
        if name in constructors:
            return name
        if name not in types:
            raise ValueError(format_unknown_name("constructor", name, [*constructors, *types]))
        names = [each.name for each in types[name].constructors]
        if len(names) != 1 or names[0] not in constructors:
            raise ValueError(f"`{name}` is a type, but not a record; `classes` must name its constructors")
        return names[0]

    def _list_record_fields(self, constructor: str) -> list[str]:
        declared = self._environment.constructors.get(constructor)
        names = {
            member.index: name
            for name, member in self._environment.members
            if isinstance(member, Accessor) and member.constructor is declared
        }
        return [names[index] for index in sorted(names)]

    def _get_data_class(self, constructor: str, arity: int) -> type[Data]:
        names = dict(enumerate(self._list_record_fields(constructor)))
        usable = {index: name for index, name in names.items() if not hasattr(Data, name)}
        return get_data_class(constructor, tuple(usable.get(index, f"_{index}") for index in range(arity)))

    def _register_target(self, name: str, target: Any) -> None:
        if self.targets.setdefault(name, target) is not target:
            raise ValueError(f"`classes` has two entries for the constructor `{name}`")
        arity = len(self._environment.constructors[name].fields)
        if not arity and not is_factory(target):
            self._constants.setdefault(type(target), []).append(name)
            return
        if not callable(target):
            raise TypeError(f"`{name}` has fields, so it needs a class or function, not {target!r}")
        adapter = self._adapters[name] = create_adapter(name, arity, self._list_record_fields(name), target)
        if isinstance(target, type):
            self._layouts.setdefault(target, []).append(FieldLayout(name, adapter.attributes))

    def _select_template(self, constructor: Constructor) -> ObjectTemplate:
        template = ObjectTemplate(*self._select_code(constructor))
        declared = self._environment.constructors.get(constructor.name)
        # A program's own constructor can shadow the name of one of the prelude's.
        if declared is None or declared.datatype.type.name != constructor.type_name:
            return template
        fields = list(enumerate(declared.fields))
        return template._replace(
            integer_fields=frozenset([index for index, field in fields if field == INT]),
            constant_fields=frozenset([index for index, field in fields if self._has_only_constants(field)]),
            recursive_fields=frozenset([index for index, field in fields if field == declared.datatype.type]),
        )

    def _has_only_constants(self, type_: Type) -> bool:
        datatype = self._environment.types.get(type_.name) if isinstance(type_, NamedType) else None
        if datatype is None or datatype.type != type_ or not datatype.constructors:
            return False
        return not any(each.fields or each.name in self._adapters for each in datatype.constructors)

    def _select_code(self, constructor: Constructor) -> tuple[str, object]:
        name = constructor.name
        if is_tuple(constructor):
            return TUPLE, None
        if constructor is TRUE or constructor is FALSE:
            return CONSTANT, constructor is TRUE
        if name in self._adapters:
            return CALL, self._adapters[name].build
        if name in self.targets:
            return CONSTANT, self.targets[name]
        data_class = self._get_data_class(name, constructor.arity)
        return (DATA, data_class) if constructor.arity else (CONSTANT, data_class())


def _list_by_name(targets: Iterable[Callable[..., Any]]) -> list[tuple[str, object]]:
    items: list[tuple[str, object]] = []
    for target in targets:
        if isinstance(target, type) and issubclass(target, Enum):
            items += target.__members__.items()
        elif callable(target) and getattr(target, "__name__", "").isidentifier():
            items.append((target.__name__, target))
        else:
            raise TypeError(
                f"`classes` holds {target!r}, which is not a class or a named function; "
                "pass a mapping from constructor names"
            )
    return items


class Constructors:
    """A program's constructors as attributes, for building values and for `match`."""

    def __init__(self, environment: TypeEnvironment, classes: Classes) -> None:
        vars(self).update({name: classes.get_class(name) for name in environment.constructors if name != ":"})
        vars(self).update({"True": True, "False": False})

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(format_unknown_name("constructor", name, vars(self)))
