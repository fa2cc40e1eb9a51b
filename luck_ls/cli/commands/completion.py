"""`luck completion`."""

import click
lazy from click.shell_completion import get_completion_class

from luck_ls.cli import console


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes `luck` in a shell.

    \b
    In ~/.bashrc or ~/.zshrc:  eval "$(luck completion bash)"
    In config.fish:            luck completion fish | source
    """
    completion = get_completion_class(shell)
    assert completion is not None
    console.print_text(completion(context.find_root().command, {}, "luck", "_LUCK_COMPLETE").source())
