"""Signature help, and the action that writes an inferred signature."""

from lsprotocol import types

from luck_ls.ide.signatures import make_call_help, make_signature_fixes
from luck_ls.server.language_server import Server

_CAPABILITIES = "text_document.signature_help.signature_information"


def register(server: Server) -> None:
    server.action_providers.append(make_signature_fixes)

    @server.feature(types.TEXT_DOCUMENT_SIGNATURE_HELP, types.SignatureHelpOptions([" "], ["(", ")"]))
    def get_signature_help(params: types.SignatureHelpParams) -> types.SignatureHelp | None:
        found = make_call_help(*server.documents.resolve_position(params.text_document.uri, params.position))
        if found is None:
            return None
        label, text, width = found.label, found.documentation, server.documents.positions.count_code_units
        capabilities = server.capabilities
        has_offsets = capabilities.get(f"{_CAPABILITIES}.parameter_information.label_offset_support")
        parameters = [
            types.ParameterInformation(
                (width(label[:start]), width(label[:end])) if has_offsets else label[start:end]
            )
            for start, end in found.parameters
        ]
        signature = types.SignatureInformation(
            label,
            capabilities.convert_markdown(text, f"{_CAPABILITIES}.documentation_format") if text else None,
            parameters,
            # lsprotocol would send null, which overrides the outer value and highlights no parameter.
            active_parameter=found.active_parameter,
        )
        return types.SignatureHelp([signature], active_signature=0, active_parameter=found.active_parameter)
