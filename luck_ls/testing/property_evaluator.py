"""Evaluates a property on one value."""

from luck_ls.inference.compiled_query import CompiledQuery, locate_errors
from luck_ls.inference.evaluation import ExpressionEvaluator
from luck_ls.ir.terms import Program
from luck_ls.ir.values import FALSE, Value, split_valuation
from luck_ls.runtime.outcomes import RunError
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.util.deadline import Deadline


class PropertyEvaluator:
    """Its methods raise `OutOfTime`."""

    def __init__(self, query: CompiledQuery, program: Program, deadline: Deadline) -> None:
        self.program = program
        self.evaluator = ExpressionEvaluator(program, query.settings, deadline)

    def find_failure(self, value: Value) -> RunError | bool:
        """False if the test passes."""
        try:
            return self.evaluator.value(split_valuation(value, len(self.program.unknowns))) is FALSE.value
        except RunError as error:
            return error.with_traceback(None)

    def is_counterexample(self, value: Value) -> bool:
        return bool(self.find_failure(value))

    def has_same_failure(self, failure: RunError | bool, value: Value) -> bool:
        """Whether `value` gives `failure`, so that shrinking does not switch to another bug."""
        found = self.find_failure(value)
        if isinstance(found, RunError) and isinstance(failure, RunError):
            return (found.site, found.code) == (failure.site, failure.code)
        return found is failure

    def make_diagnostic(self, error: RunError) -> Diagnostic:
        try:
            with locate_errors(self.program):
                raise error
        except LuckError as located:
            return located.diagnostics[0]
