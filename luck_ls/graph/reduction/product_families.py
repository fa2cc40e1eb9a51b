"""A product whose consumer is solved as a family of calls, for wide ranges of keys."""

from luck_ls.graph.builder.calls import Target
from luck_ls.graph.families.family_builder import FamilyBuilder, FamilyCallHandler
from luck_ls.graph.families.linear_forms import NotParametric
from luck_ls.graph.reduction.product import ProductBuilder, ProductCallHandler
from luck_ls.graph.steps import FALLIBLE, CallSummary, SummaryColumn


class _ProductFamilyCallHandler(ProductCallHandler, FamilyCallHandler):
    pass


class ProductFamilyBuilder(FamilyBuilder, ProductBuilder):
    """The producer is solved in fractions, so it must make no family."""

    call_handler_type = _ProductFamilyCallHandler
    calls: _ProductFamilyCallHandler
    __init__ = ProductBuilder.__init__

    def _suspend(self, target: Target) -> Target:
        if self.calls.ranges and target.callee not in self._unfolder.marginals:
            raise NotParametric
        return super()._suspend(target)

    def _can_backtrack(self, callee: CallSummary | SummaryColumn) -> bool:
        return bool(callee.traits & FALLIBLE)
