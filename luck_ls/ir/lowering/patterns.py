"""Lowers the patterns of one `case`."""

from collections.abc import Callable, Iterator

from luck_ls.ir import terms
from luck_ls.ir.lowering.program_builder import ProgramBuilder
from luck_ls.ir.values import Constructor
from luck_ls.typecheck.environment import DataTypeInfo
from luck_ls.typecheck.typed import CheckedPattern, LocalBinding
from luck_ls.util.decision_trees import FieldPath, LiteralLabel


def lower_patterns(
    builder: ProgramBuilder,
    patterns: list[CheckedPattern],
    unused_variables: Iterator[terms.Variable],
    bind_local: Callable[[LocalBinding], terms.Variable],
) -> tuple[list[terms.Pattern], terms.Positions]:
    """The first position is the scrutinee. A tested position has the fields of its widest constructor."""
    positions: dict[FieldPath, terms.Variable] = {(): next(unused_variables)}
    field_counts: dict[DataTypeInfo, int] = {}
    lowered = []
    for tests, bindings in patterns:
        labels: list[tuple[FieldPath, Constructor | LiteralLabel]] = []
        for path, label in tests:
            if isinstance(label, LiteralLabel):
                labels.append((path, label))
                continue
            labels.append((path, builder.lower_constructor(label)))
            if label.datatype not in field_counts:
                field_counts[label.datatype] = max(len(each.fields) for each in label.siblings)
            for index in range(field_counts[label.datatype]):
                if (*path, index) not in positions:
                    positions[*path, index] = next(unused_variables)
        bound = tuple([(bind_local(local), positions[path]) for local, path in bindings])
        lowered.append(terms.Pattern(tuple(labels), bound))
    return lowered, tuple(positions.items())
