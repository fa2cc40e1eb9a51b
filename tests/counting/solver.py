"""Runs the symbolic solver without the scheduler, which would prefer the graph on a small query."""

from math import inf

from luck_ls.backtracking.loader import load_strategy
from luck_ls.inference.requests import DistributionRequest
from luck_ls.inference.scheduler import FunctionSolver
from luck_ls.inference.symbolic_solver import SymbolicSolver
from luck_ls.util.deadline import Deadline


def solve_symbolically(query, strategy, feature):
    feature = feature and query.compile_feature(feature)
    request = DistributionRequest(query.compiled, strategy and load_strategy(strategy), feature, None)
    solver = SymbolicSolver(request, None, Deadline(), FunctionSolver(list))
    solver.advance(inf)
    return solver.get_result() if solver.is_conclusive else None
