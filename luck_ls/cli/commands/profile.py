"""`luck profile`."""

import click

from luck_ls.cli import console
from luck_ls.cli.options import QueryRequest, add_query_options, method_option, samples_option
from luck_ls.cli.progress import print_best_result
lazy from luck_ls.inference.requests import RequestedMethod
lazy from luck_ls.inference.results import Profile
lazy from luck_ls.render.json import serialize_profile
lazy from luck_ls.render.profile_text import format_profile


@click.command("profile")
@add_query_options
@method_option
@samples_option
def command(request: QueryRequest, method: RequestedMethod, samples: int) -> None:
    """Show where the probability goes, line by line.

    That is how often each branch is taken, what each draw gives, and where runs end in ∅.
    """

    def print_profile(profile: Profile) -> None:
        if request.as_json:
            request.print_json(serialize_profile(profile))
        else:
            request.print_text(format_profile(profile, console.detect_layout()))

    print_best_result(
        lambda progress: request.load_query().profiles(
            method=method, samples=samples, timeout=request.seconds, progress=progress
        ),
        format_profile,
        print_profile,
    )
