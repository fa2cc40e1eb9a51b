"""The interface through which an evaluator runs `uniform` and `matches`.

Their rules count solutions on the shared graph, which is in a higher layer. So `luck_ls/__init__.py` injects
the implementation, and this module imports nothing at start-up.
"""

from collections.abc import Callable
from typing import Any, ClassVar

lazy from luck_ls.ir.terms import Site
lazy from luck_ls.ir.values import Value
lazy from luck_ls.runtime.choice_points import Environment, Mode, Routine


class SolutionRules:
    create: ClassVar[Callable[[Any], SolutionRules]]
    """Takes the `Evaluator`."""

    max_work: int | None = None
    """Replaces the limit on the work of one count."""

    def run_uniform(self, site: Site, routine: Routine, arguments: Environment) -> Value:
        """Run `uniform e` wanting `True`, where `e` is the call of `routine`."""
        raise NotImplementedError

    def run_matches(self, site: Site, regex: str, subject: Value, mode: Mode) -> Value:
        raise NotImplementedError
