"""Generators of tests/programs, written by hand in Python. Each follows its program's ρ under `local`."""

from dataclasses import dataclass
from functools import cache
from random import random


@dataclass(slots=True)
class Branch:
    is_red: bool
    key: int
    left: Branch | None
    right: Branch | None


def sample_red_black(black_height: int = 3, low: int = 0, high: int = 1000) -> object:
    while (tree := _sample_subtree(black_height, True, low, high)) is False:
        pass
    return tree


def _sample_subtree(black_height: int, parent_is_red: bool, low: int, high: int) -> Branch | bool | None:
    """None is a leaf, and False a failure."""
    key_count = high - low - 1
    if black_height == 0:
        if parent_is_red or key_count < 1 or random() < 0.5:
            return None
        return Branch(True, low + 1 + int(random() * key_count), None, None)
    if key_count < 1:
        return False
    for is_red in (False,) if parent_is_red else (True, False) if random() < 1 / 3 else (False, True):
        key, height = low + 1 + int(random() * key_count), black_height - (not is_red)
        left = _sample_subtree(height, is_red, low, key)
        if left is not False and (right := _sample_subtree(height, is_red, key, high)) is not False:
            return Branch(is_red, key, left, right)  # type: ignore[arg-type]
    return False


def sample_kv_store(max_length: int = 30) -> list[tuple[object, ...]]:
    commands: list[tuple[object, ...]] = []
    keys: list[int] = []
    for remaining in range(max_length, 0, -1):
        if random() * (remaining + 1) < 1:
            break
        position = random() * (2 + 2 * len(keys)) - 2
        if position < 0:
            key = int(random() * 5)
            commands.append(("Put", key, int(random() * 100)))
            if key not in keys:
                keys.append(key)
        elif position < len(keys):
            commands.append(("Get", keys[int(position)]))
        else:
            commands.append(("Delete", keys.pop(int(position) - len(keys))))
    return commands


def sample_order() -> tuple[list[tuple[int, int, int]], int, int]:
    line_count = 1
    while line_count < 5 and random() * (6 - line_count) >= 1:
        line_count += 1
    skus: list[int] = []
    while len(skus) < line_count:
        if (sku := 1 + int(random() * 50)) not in skus:
            skus.append(sku)
    lines = [(sku, 1 + int(random() * 10), 1 + int(random() * 10_000)) for sku in skus]
    subtotal = sum([quantity * price for _, quantity, price in lines])
    discount = int(random() * (subtotal // 2 + 1))
    return lines, discount, subtotal - discount


def sample_intervals(count: int = 6, low: int = 0, high: int = 1440) -> list[tuple[int, int]]:
    intervals = []
    for remaining in range(count, 0, -1):
        # Each later interval needs one unit of the range.
        start = low + int(random() * (high - remaining - low + 1))
        low = start + 1 + int(random() * (high - remaining - start + 1))
        intervals.append((start, low))
    return intervals


_BANK_COMMANDS = ["Open"] * 2 + ["Deposit"] * 3 + ["Withdraw"] * 3 + ["Transfer"] * 3 + ["Close"]


def sample_bank(max_length: int = 20) -> list[tuple[object, ...]]:
    commands: list[tuple[object, ...]] = []
    accounts: list[int] = []
    free_accounts, balances = [0, 1, 2, 3], [0] * 4
    for remaining in range(max_length, 0, -1):
        if random() * (4 * remaining + 1) < 1:
            break
        failed: tuple[str, ...] = ()
        while True:
            name = _BANK_COMMANDS[int(random() * 12)] if accounts else "Open"
            if name in failed:
                continue
            if name == "Open":
                if free_accounts:
                    accounts.append(account := free_accounts.pop(int(random() * len(free_accounts))))
                    commands.append((name, account))
                    break
                continue
            account = accounts[int(random() * len(accounts))]
            if name == "Deposit":
                balances[account] += (amount := 1 + int(random() * 100))
                commands.append((name, account, amount))
                break
            if name == "Close":
                if not balances[account]:
                    accounts.remove(account)
                    free_accounts.append(account)
                    commands.append((name, account))
                    break
            elif balances[account]:
                balances[account] -= (amount := 1 + int(random() * balances[account]))
                if name == "Withdraw":
                    commands.append((name, account, amount))
                else:
                    balances[target := accounts[int(random() * len(accounts))]] += amount
                    commands.append((name, account, target, amount))
                break
            failed += (name,)
    return commands


type _Type = str | tuple[_Type, _Type]
"""A pair is a function type."""


def sample_stlc(depth: int = 4) -> object:
    return _sample_term(depth, (), ("Number", "Number"))


@cache
def _list_term_forms(depth: int, introduction: str) -> tuple[str, ...]:
    """Each form that can have the type, as many times as its weight."""
    recursive = ("Apply", "If", "Add") if introduction == "Number" else ("Apply", "If")
    return ("Variable",) * 3 + (introduction,) * (3 if introduction == "Lambda" else 1) + recursive * depth


def _sample_term(depth: int, context: tuple[_Type, ...], type_: _Type) -> tuple[object, ...]:
    forms = _list_term_forms(depth, type_ if isinstance(type_, str) else "Lambda")
    # A literal or a `Lambda` never fails, so neither does any other form but `Variable`.
    while (form := forms[int(random() * len(forms))]) == "Variable":
        if type_ in context:
            index = context.index(type_)
            while type_ in context[index + 1 :] and random() < 0.5:
                index = context.index(type_, index + 1)
            return form, index
    if form == "Number":
        return "Literal", int(random() * 10)
    if form == "Truth":
        return "Boolean", random() < 0.5
    depth -= 1
    if form == "Lambda":
        return form, type_[0], _sample_term(depth, (type_[0], *context), type_[1])
    if form == "Apply":
        argument: _Type = (
            _sample_base_type() if random() < 0.8 else (_sample_base_type(), _sample_base_type())
        )
        return form, _sample_term(depth, context, (argument, type_)), _sample_term(depth, context, argument)
    if form == "Add":
        return form, _sample_term(depth, context, type_), _sample_term(depth, context, type_)
    condition = _sample_term(depth, context, "Truth")
    return form, condition, _sample_term(depth, context, type_), _sample_term(depth, context, type_)


def _sample_base_type() -> str:
    return "Number" if random() < 0.5 else "Truth"


_ALPHANUMERIC_CODES = [*range(97, 123), *range(48, 58)]


def sample_email() -> list[int]:
    while True:
        local, previous = [], 46
        for _ in range(1 + int(random() * 10)):
            code = 46 if random() < 1 / 9 else _ALPHANUMERIC_CODES[int(random() * 36)]
            if code == previous == 46:
                break
            local.append(previous := code)
        if previous != 46:
            break
    domain = [_ALPHANUMERIC_CODES[int(random() * 36)] for _ in range(1 + int(random() * 8))]
    return [*local, 64, *domain, 46, *[97 + int(random() * 26) for _ in range(2 + int(random() * 2))]]
