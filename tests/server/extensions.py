"""A server with an inspection, and with providers that fail. The worker imports this too."""

from luck_ls.syntax.diagnostics import Diagnostic, Edit, QuickFix
lazy from luck_ls.server.app import create_server


def inspect_failures(context, span):
    with open(f"{span.source.name}.log", "a", encoding="utf-8") as log:
        print(f"{span.text} in {context.timeout:g} s", file=log)
    fail = context.query.distribution(timeout=context.timeout, progress=context.progress).fail
    if fail:
        fix = QuickFix("Widen the range", (Edit(span, "bst 1 0 3"),))
        yield Diagnostic("wasteful", span, f"{fail} of the runs fail", severity="warning", fixes=(fix,))


def raise_error(*arguments):
    raise RuntimeError("a bug in a feature")


def serve():

    server = create_server()
    server.session.inspections[:] = [raise_error, inspect_failures]
    for providers in (
        server.hover_providers,
        server.action_providers,
        server.lens_providers,
        server.diagnostic_providers,
        server.on_change,
    ):
        providers.insert(0, raise_error)
    server.start_io()
