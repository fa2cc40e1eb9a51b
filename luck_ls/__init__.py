"""Exact distributions, fast sampling and a language server for Luck generators.

    module = luck_ls.load("bst.luck")
    trees = module.query("bst 4 0 8")
    trees.sample(10)
    print(trees.distribution("local"))

Each name is imported on first use, since the command and the server also import this file.
"""

from luck_ls.runtime.solution_rules import SolutionRules
from luck_ls.util.rendering import Renderable
lazy from luck_ls.api.data import Data
lazy from luck_ls.api.function import Function
lazy from luck_ls.api.module import Module, load, loads
lazy from luck_ls.api.query import Query
lazy from luck_ls.backtracking.strategy import Strategy, StrategyError
lazy from luck_ls.counting.rules import CountingRules
lazy from luck_ls.explain.explanation import Explanation
lazy from luck_ls.fields.results import Fields
lazy from luck_ls.inference.probability import Probability
lazy from luck_ls.inference.results import Distribution
lazy from luck_ls.inference.strategy_results import Comparison
lazy from luck_ls.lint.expectations import Expectation
lazy from luck_ls.lint.file_lint import Report
lazy from luck_ls.render.results import render_result
lazy from luck_ls.syntax.diagnostics import LuckError
lazy from luck_ls.testing.verdicts import Verdict
lazy from luck_ls.tuning.results import Formulas, Tuning
lazy from luck_ls.util.deadline import OutOfTime

__all__ = [
    "Comparison",
    "Data",
    "Distribution",
    "Expectation",
    "Explanation",
    "Fields",
    "Formulas",
    "Function",
    "LuckError",
    "Module",
    "OutOfTime",
    "Probability",
    "Query",
    "Report",
    "Strategy",
    "StrategyError",
    "Tuning",
    "Verdict",
    "load",
    "loads",
]

# The lambdas defer their imports until a program uses `uniform` or `matches`, or a result is printed.
SolutionRules.create = lambda evaluator: CountingRules(evaluator)
Renderable.render = lambda result, output_format: render_result(result, output_format)
