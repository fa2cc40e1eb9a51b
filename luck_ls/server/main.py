"""The `luck-ls` command."""

import argparse
import gc
import logging
import sys

lazy from luck_ls.server.app import create_server
lazy from luck_ls.server.protocol import precompile_hooks
lazy from luck_ls.typecheck.checker import load_prelude

_ALLOCATIONS_PER_COLLECTION = 50_000


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="luck-ls", description="The Luck language server. An editor runs it, and speaks LSP to it."
    )
    parser.add_argument("--stdio", action="store_true", help="use standard input and output (the default)")
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)
    parser.parse_args()
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(name)s: %(message)s")

    # Most objects created at start-up are permanent, so garbage collection is deferred until it ends.
    gc.disable()
    server = create_server()
    precompile_hooks(server.converter)
    load_prelude()
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    gc.enable()

    # A stray `print` must not corrupt the stream.
    stream, sys.stdout = sys.stdout.buffer, sys.stderr
    server.start_io(sys.stdin.buffer, stream)
