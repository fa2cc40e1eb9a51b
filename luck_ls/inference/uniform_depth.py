"""Decides whether a depth cuts off a tenth of the values of a query that uses `uniform`.

`LimitProbe` runs `uniform e` as `e`, whose weights say nothing about how deep its solutions are.
"""

from random import Random

from luck_ls.counting.budget import UncountableError
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.runtime.outcomes import RunError
from luck_ls.sampling.direct import RandomRuns
from luck_ls.sampling.guided import TraceSearch
from luck_ls.util.deadline import OutOfTime, WorkMeter

_SAMPLE_COUNT = 60
_CUT_COUNT = 6
_MAX_ATTEMPTS = 1_000
_COUNTING_WORK = 8_000
_SEARCH_WORK = 200


def cuts_uniform_values(query: CompiledQuery, deeper: CompiledQuery) -> bool:
    """Whether enough samples of `deeper` exceed the depth of `query`, or they are too many to count."""
    budget = WorkMeter(_MAX_ATTEMPTS)
    runs = RandomRuns(deeper.program, deeper.settings, budget, Random(0), retrying=True)
    runs.evaluator.solution_rules.max_work = _COUNTING_WORK
    sample_count = cut_count = 0
    try:
        while sample_count < _SAMPLE_COUNT and cut_count < _CUT_COUNT:
            budget.charge(1)
            if (value := runs.generate()) is not None:
                search = TraceSearch(query.program, query.settings, value)
                search.evaluator.ignores_uniform = True
                sample_count += 1
                cut_count += not any(search.find_traces(WorkMeter(_SEARCH_WORK))) and not search.unexplored
    except UncountableError:
        return True
    except OutOfTime, RunError:
        pass
    return cut_count * _SAMPLE_COUNT >= max(1, _CUT_COUNT * sample_count)
