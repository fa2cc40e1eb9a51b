"""The generators of examples/data give valid values, as Python's own parsers and models judge them."""

import datetime
import re

from luck_ls.api.module import load
from tests.language.fixtures import ROOT


def sample_example(name, query=None, count=200):
    module = load(ROOT / "examples/data" / f"{name}.luck")
    assert module.diagnostics == []
    return module.query(query).sample(count, seed=1)


def test_dates():
    assert len({datetime.date(*each).month for each in sample_example("dates")}) == 12


def test_email_addresses():
    pattern = re.compile(r"\w+(\.\w+)?@\w+\.[a-z]{2,3}")
    assert all(map(pattern.fullmatch, sample_example("email")))


def test_json_objects_have_distinct_keys():
    documents = sample_example("json", "isJson 2")
    keys = [[key for key, _ in each._0] for each in documents if type(each).__name__ == "Object"]
    assert max(map(len, keys)) == 3
    assert all(len({*each}) == len(each) for each in keys)


def test_orders_have_their_total():
    for lines, discount, total in sample_example("orders"):
        assert total + discount == sum(line.quantity * line.price for line in lines) >= 2 * discount


def test_bank_commands_never_overdraw():
    for commands in sample_example("bank", "isTrace 20 []", 60):
        balances = {}
        for command in commands:
            account = command._0
            match type(command).__name__:
                case "Open":
                    assert account not in balances
                    balances[account] = 0
                case "Close":
                    assert balances.pop(account) == 0
                case "Deposit":
                    balances[account] += command._1
                case "Withdraw":
                    balances[account] -= command._1
                case "Transfer":
                    assert balances[account] >= command._2
                    balances[account] -= command._2
                    balances[command._1] += command._2
            assert min(balances.values(), default=0) >= 0
