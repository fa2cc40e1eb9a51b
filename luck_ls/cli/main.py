"""The entry point of `luck`."""

import atexit
import gc
import signal
from importlib import import_module
from typing import Any

import click

from luck_ls.cli import commands, console
from luck_ls.cli.errors import report_errors

_GC_THRESHOLD = 100_000


class _Luck(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        with report_errors():
            return super().invoke(ctx)


@click.group(
    cls=_Luck,
    commands=[import_module(f"{commands.__name__}.{name}").command for name in commands.NAMES],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100, "show_default": True},
    epilog='Start with: luck dist examples/bst.luck "bst 2 0 4"',
)
@click.version_option(package_name="luck-ls")
def luck() -> None:
    """Exact distributions and samples of Luck test-data generators."""


def main() -> None:
    # Python's own handler would wait for a long multiplication or solve in C to return.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    console.configure_streams()
    # Imports make many objects and no garbage, and the collections at exit free nothing that matters.
    gc.set_threshold(_GC_THRESHOLD)
    atexit.register(gc.freeze)
    # On Windows click would read a query's `?x` and `*` as file patterns.
    luck(prog_name="luck", windows_expand_args=False)
