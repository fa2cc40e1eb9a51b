"""Luck's functions, called on Python values."""

import operator
from collections.abc import Callable
from typing import Any

from luck_ls.api.classes import Classes
from luck_ls.api.compiled_reader import Read
from luck_ls.api.signatures import ArgumentChecker
from luck_ls.inference.compiled_query import locate_errors
from luck_ls.inference.evaluation import ExpressionEvaluator
from luck_ls.ir.sizes import check_size
from luck_ls.ir.terms import Program
from luck_ls.ir.values import FALSE, TRUE, Value
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.runtime.settings import Settings
from luck_ls.typecheck.types import Type
from luck_ls.util.deadline import Deadline, OutOfTime


class Function:
    """A wrong argument raises `TypeError`, a runtime error `LuckError`, and the timeout `OutOfTime`."""

    def __init__(
        self,
        signature: ArgumentChecker,
        classes: Classes,
        settings: Settings,
        timeout: float,
        recreate: Callable[[], Function],
    ) -> None:
        """`recreate` is a picklable call that returns an equivalent function."""
        self.__name__ = signature.name
        self._signature = signature
        self._classes = classes
        self._settings = settings
        self._timeout = timeout
        self._recreate = recreate
        self._evaluators: dict[tuple[Type, ...], tuple[Program, ExpressionEvaluator]] = {}
        self._last_call: tuple[Read, Program, ExpressionEvaluator] | None = None
        """The compiled reader and the evaluator for the latest types of arguments."""

    def __repr__(self) -> str:
        return f"<Luck function {self._signature}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.call, (self._recreate,)

    def __call__(self, *arguments: object) -> Any:
        if self._last_call is not None:
            read, program, evaluator = self._last_call
            try:
                evaluator.deadline.renew(self._timeout)
                result = evaluator.probe(read(arguments)[1:])
            except OutOfTime:
                raise
            except Exception:
                # Evaluation is pure, so the general path repeats it, to report the error or recurse deeply.
                result = None
            if result is not None:
                return self._convert_result(program, result)
        values, types = self._signature.read_arguments(arguments)
        program, evaluator = self._evaluators.get(types) or self._create_evaluator(types)
        if compiled_read := self._signature.compile_reader(types):
            self._last_call = compiled_read, program, evaluator
        evaluator.deadline.renew(self._timeout)
        with locate_errors(program), raise_recursion_limit():
            result = evaluator.value(values)
        return self._convert_result(program, result)

    def _convert_result(self, program: Program, result: Value) -> Any:
        if result is TRUE.value or result is FALSE.value:
            return result is TRUE.value
        if type(result) is tuple and len(result) > 1:
            check_size(result)
        return self._classes.to_python(program.result_text.decode(result))

    def _create_evaluator(self, types: tuple[Type, ...]) -> tuple[Program, ExpressionEvaluator]:
        program = self._signature.lower_call(types)
        with raise_recursion_limit():
            self._evaluators[types] = program, ExpressionEvaluator(program, self._settings, Deadline())
        return self._evaluators[types]
