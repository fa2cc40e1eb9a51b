"""Code lenses, from `Server.lens_providers`."""

from lsprotocol import types

from luck_ls.ide.actions import CommandLens
from luck_ls.server.language_server import Server


def make_lens_command(uri: str, lens: CommandLens) -> types.Command:
    return types.Command(
        title=lens.title, command=lens.command, arguments=[{"uri": uri, "show": True, **lens.fields}]
    )


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    def list_lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
        uri = params.text_document.uri
        return [
            types.CodeLens(server.documents.positions.to_range(lens.span), make_lens_command(uri, lens))
            for lens in server.collect_lenses(server.documents.get_module(uri))
        ]
