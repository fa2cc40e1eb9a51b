"""Records `collect` and `#TRACE` labels in the exits of a graph, so that the root has one exit for each."""

from luck_ls.graph.builder.paths import ExplorationStore
from luck_ls.ir.printer import show_value
from luck_ls.runtime.evaluator import Evaluator


class UnsettledLabel(Exception):
    """A label has unbound unknowns when its call returns, so the call must be inlined."""


def evaluate_labels(evaluator: Evaluator, store: ExplorationStore, *, is_root: bool) -> tuple[str, ...]:
    """The text of each label of the run that is returning, those of its callees included."""
    texts = []
    for entry in store.exploration.labels:
        if type(entry) is str:
            texts.append(entry)
            continue
        store.log[:] = [entry]
        labels = evaluator.get_labels()
        store.log.clear()
        if not is_root and not (labels and evaluator.is_drawn(*labels[0])):
            raise UnsettledLabel
        texts += [show_value(value) for _, value in labels]
    return tuple(texts)
