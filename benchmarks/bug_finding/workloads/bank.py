"""A bank that runs commands. Its bug: a transfer to the same account creates money."""

from dataclasses import dataclass

from hypothesis import strategies as st

from benchmarks.bug_finding.workload import Property, Workload

ACCOUNTS, AMOUNTS = st.integers(0, 3), st.integers(1, 100)


@dataclass(frozen=True)
class Open:
    account: int


@dataclass(frozen=True)
class Close:
    account: int


@dataclass(frozen=True)
class Deposit:
    account: int
    amount: int


@dataclass(frozen=True)
class Withdraw:
    account: int
    amount: int


@dataclass(frozen=True)
class Transfer:
    account: int
    recipient: int
    amount: int


type Command = Open | Close | Deposit | Withdraw | Transfer


def execute_command(bug: str | None, balances: dict[int, int], command: Command) -> bool:
    """Return whether the precondition of `command` holds."""
    match command:
        case Open(account) if account not in balances:
            balances[account] = 0
        case Close(account) if balances.get(account) == 0:
            del balances[account]
        case Deposit(account, amount) if account in balances:
            balances[account] += amount
        case Withdraw(account, amount) if balances.get(account, 0) >= amount:
            balances[account] -= amount
        case Transfer(account, recipient, amount) if (
            recipient in balances and balances.get(account, 0) >= amount
        ):
            stale_balance = balances[recipient]
            balances[account] -= amount
            balances[recipient] = (stale_balance if bug else balances[recipient]) + amount
        case _:
            return False
    return True


def check_total(bug: str | None, commands: list[Command]) -> None:
    balances: dict[int, int] = {}
    expected = 0
    for command in commands:
        execute_command(bug, balances, command)
        expected += {Deposit: 1, Withdraw: -1}.get(type(command), 0) * getattr(command, "amount", 0)
        assert sum(balances.values()) == expected


def draw_trace(draw: st.DrawFn) -> list[Command]:
    balances: dict[int, int] = {}
    commands = []
    for _ in range(20):
        if not draw(st.integers(0, 15)):
            break
        options = [(Open, account) for account in range(4) if account not in balances]
        for account, balance in balances.items():
            options += [
                (kind, account) for kind in (Deposit, *((Withdraw, Transfer) if balance else (Close,)))
            ]
        kind, account = draw(st.sampled_from(options))
        fields = [draw(st.sampled_from(list(balances)))] if kind is Transfer else []
        if kind not in (Open, Close):
            fields.append(draw(AMOUNTS if kind is Deposit else st.integers(1, balances[account])))
        commands.append(kind(account, *fields))
        execute_command(None, balances, commands[-1])
    return commands


def create_traces() -> st.SearchStrategy[list[Command]]:
    return st.composite(draw_trace)()


def is_trace(commands: list[Command]) -> bool:
    balances: dict[int, int] = {}
    return all(execute_command(None, balances, command) for command in commands)


def create_filtered_traces() -> st.SearchStrategy[list[Command]]:
    commands = st.one_of(
        st.builds(Open, ACCOUNTS),
        st.builds(Close, ACCOUNTS),
        st.builds(Deposit, ACCOUNTS, AMOUNTS),
        st.builds(Withdraw, ACCOUNTS, AMOUNTS),
        st.builds(Transfer, ACCOUNTS, ACCOUNTS, AMOUNTS),
    )
    return st.lists(commands, max_size=20).filter(is_trace)


WORKLOAD = Workload(
    name="bank",
    classes={each.__name__: each for each in (Open, Close, Deposit, Withdraw, Transfer)},
    hand_written_functions=[draw_trace, create_traces],
    properties=[
        Property(
            check=check_total,
            bugs=["a transfer to the same account"],
            query="isTrace 20 []",
            create_hand_written=create_traces,
            create_filtered=create_filtered_traces,
            get_size=len,
        )
    ],
)
