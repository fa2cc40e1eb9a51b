"""`luck.sample`."""

import random
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Annotated, Any

from luck_ls.ir.printer import show_value
from luck_ls.ir.values import CHARACTER_LITERAL, CONS, NIL, STRING_LITERAL, Value, is_tuple
from luck_ls.server.configuration import StrategyResolver
from luck_ls.server.jobs.command import CommandResult, QueryCommand
from luck_ls.server.parameters import Flag, Seed, StrategyParameters, constrain_range
from luck_ls.server.worker.messages import Job, JobContext

_MAX_SAMPLES = 1_000_000
_MAX_MESSAGE_LENGTH = 1000


@dataclass(frozen=True, kw_only=True)
class _Parameters(StrategyParameters):
    n: Annotated[int, constrain_range(0, _MAX_SAMPLES)] = 10
    seed: Seed = None
    structure: Flag = False


def _prepare_job(params: _Parameters, strategies: StrategyResolver) -> Job[CommandResult]:
    name = strategies.resolve_name(params.strategy) or "local"
    seed = random.getrandbits(31) if params.seed is None else params.seed
    return partial(_run_job, name, strategies.make_loadable(name), params.n, seed, params.structure)


def _run_job(
    name: str, strategy: str, n: int, seed: int, structure: bool, context: JobContext
) -> CommandResult:
    query, deadline = context.query, context.create_deadline()
    samples: list[dict[str, Any]] = []
    for raw_value in islice(query.generate_raw_samples(strategy, seed=seed, timeout=context.timeout), n):
        deadline.check("{:,} samples drawn", len(samples))
        value = query.compiled.program.valuation_text.decode(raw_value)
        samples.append(
            {"value": show_value(value), **({"nodes": flatten_preorder(value)} if structure else {})}
        )
    json = {"query": query.text, "unknowns": list(query.unknowns), "strategy": name, "seed": seed}
    message = f"{query.text}: " + "  ·  ".join(sample["value"] for sample in samples)
    if len(message) > _MAX_MESSAGE_LENGTH:
        message = message[:_MAX_MESSAGE_LENGTH] + "…"
    return CommandResult({**json, "samples": samples}, message)


def flatten_preorder(value: Value) -> list[dict[str, Any]]:
    nodes: list[dict[str, Any]] = []
    pending: list[tuple[Value, int | None]] = [(value, None)]
    while pending:
        value, parent = pending.pop()
        label, kind, children = _decompose_value(value)
        pending += [(child, len(nodes)) for child in reversed(children)]
        nodes.append({"label": label, "kind": kind, "parent": parent})
    return nodes


def _decompose_value(value: Value) -> tuple[str, str, list[Value]]:
    if type(value) is int:
        return show_value(value), "integer", []
    constructor, *fields = value
    if constructor is CHARACTER_LITERAL or constructor is STRING_LITERAL:
        return show_value(value), "constructor", []
    if constructor is NIL or constructor is CONS:
        items = []
        while value[0] is CONS:
            _, item, value = value
            items.append(item)
        return "[…]" if items else "[]", "list", items
    return constructor.name, "tuple" if is_tuple(constructor) else "constructor", fields


COMMAND = QueryCommand("luck.sample", "Sampling", _Parameters, _prepare_job, lens="Sample")
