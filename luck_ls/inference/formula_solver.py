"""π and ρ with symbolic weights. There are no bounds or estimates of a formula."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from luck_ls.backtracking.exact_solver import StrategySolver
from luck_ls.backtracking.finite_tree import FiniteTree, get_success, sum_by_key
from luck_ls.backtracking.limits import ChainLimitError
from luck_ls.graph.arithmetic import ProbabilityArithmetic
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.builder.graph_builder import GraphBuilder
from luck_ls.graph.features.feature_fold import NotFactored
from luck_ls.graph.shared_graph import DEFAULT_NESTING, Graph
from luck_ls.inference.graph_solver import iterate_graph_distributions
from luck_ls.inference.outcomes import (
    add_outcome_masses,
    build_blame,
    make_feature_function,
)
from luck_ls.inference.requests import DistributionRequest
from luck_ls.inference.results import ZERO, Distribution
from luck_ls.inference.tree_solver import convert_solution
from luck_ls.ir.terms import Program
from luck_ls.runtime.choice_tree import ChoiceTree
from luck_ls.runtime.choices import WeightModel
from luck_ls.util.deadline import Deadline


class SymbolicArithmetic(ProbabilityArithmetic, ABC):
    program: Program
    """The query's program, prepared for the weight model."""

    @abstractmethod
    def create_weight_model(self, *, as_formulas: bool) -> WeightModel:
        """With `as_formulas`, it requires a prior pass over all runs without."""


class NoFormulaError(Exception):
    """The message is a clause that gives the reason."""


def solve_symbolically[S: SymbolicArithmetic](
    request: DistributionRequest, create_symbols: Callable[[Deadline], S], deadline: Deadline
) -> tuple[Distribution, S]:
    """On the shared graph, or else on the choice tree. The symbols are those of the solver that was used."""
    query = request.query
    if not query.labels:
        symbols = create_symbols(deadline)

        def solve_small_tree(limit: Deadline) -> Distribution | None:
            nonlocal symbols
            with suppress(ChainLimitError):
                result, symbols = _solve_on_tree(request, create_symbols, limit)
                return result
            return None

        builder = GraphBuilder(
            symbols.program,
            query.settings,
            branches=False,
            draw_values=False,
            weight_model=symbols.create_weight_model(as_formulas=False),
        )
        with suppress(TooLarge, NotFactored):
            graph = Graph(builder, builder.build(deadline, DEFAULT_NESTING), symbols)
            if builder.calls.tabled:
                raise NoFormulaError("a call can lead back to itself with the same arguments")
            if results := list(iterate_graph_distributions(request, solve_small_tree, deadline, graph)):
                return results[-1], symbols
    try:
        return _solve_on_tree(request, create_symbols, deadline)
    except ChainLimitError as error:
        raise NoFormulaError(str(error)) from None


def _solve_on_tree[S: SymbolicArithmetic](
    request: DistributionRequest, create_symbols: Callable[[Deadline], S], deadline: Deadline
) -> tuple[Distribution, S]:
    query = request.query
    symbols = create_symbols(deadline)
    for as_formulas in False, True:
        weight_model = symbols.create_weight_model(as_formulas=as_formulas)
        choice_tree = ChoiceTree(
            symbols.program, query.settings, deadline, labels=query.labels, weight_model=weight_model
        )
        tree = FiniteTree(choice_tree.root, deadline)
    if request.strategy is not None:
        solution = StrategySolver(tree).solve(request.strategy, deadline)
        return convert_solution(request, solution, deadline), symbols
    evaluate_feature = make_feature_function(query, request.feature, deadline)
    masses = tree.propagate_mass(ZERO + 1, tree.q)
    pi = sum_by_key(
        (evaluate_feature(get_success(leaf)) if evaluate_feature else get_success(leaf).text, p)
        for leaf, p in tree.select_success_masses(masses)
    )
    failures: dict[Any, Any] = {}
    for index in tree.failures:
        failure = tree.nodes[index].content
        failures[failure] = failures.get(failure, ZERO) + masses[index]
    result = replace(
        add_outcome_masses(request.create_empty_result(), pi, sum(pi.values(), ZERO), request.top),
        fail=sum(failures.values(), ZERO),
        diverge=sum((masses[index] for index in tree.endless), ZERO),
        blame=build_blame(query, failures),
    )
    return result, symbols
