"""Merges the settings from `initializationOptions`, notifications and `workspace/configuration`."""

from collections.abc import Sequence
from typing import Any

from lsprotocol import types
from pygls.uris import to_fs_path

from luck_ls.server.configuration import StrategyResolver, read_configuration
from luck_ls.server.language_server import Server

_SECTION = "luck"


class _SettingsMerger:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._initial: dict[str, Any] = {}
        self._pushed: dict[str, Any] = {}
        self._pulled: dict[str, Any] = {}
        self._base_directory = ""
        self._warnings: list[str] = []

    def initialize(self, params: types.InitializeParams) -> None:
        uri = params.workspace_folders[0].uri if params.workspace_folders else params.root_uri
        self._base_directory = (uri and to_fs_path(uri)) or ""
        self._initial = _unwrap_section(params.initialization_options)
        self._apply()

    def pull(self) -> None:
        if self._server.capabilities.get("workspace.configuration"):
            params = types.ConfigurationParams([types.ConfigurationItem(section=_SECTION)])
            self._server.send_background_request(types.WORKSPACE_CONFIGURATION, params, self._handle_response)

    def handle_notification(self, params: types.DidChangeConfigurationParams) -> None:
        # A client that supports `workspace/configuration` may send null to signal a change.
        if isinstance(params.settings, dict):
            self._pushed, self._pulled = _unwrap_section(params.settings), {}
            if self._pushed or not self._server.capabilities.get("workspace.configuration"):
                self._apply()
        self.pull()

    def _handle_response(self, sections: Sequence[Any]) -> None:
        self._pulled = _unwrap_section(sections[0] if sections else None)
        self._apply()

    def _apply(self) -> None:
        session = self._server.session
        session.configuration, warnings = read_configuration(self._initial | self._pushed | self._pulled)
        for warning in warnings:
            if warning not in self._warnings:
                self._server.show_message(warning, types.MessageType.Warning)
        self._warnings = warnings
        setting = session.configuration.strategy_name
        # A picked strategy holds until the setting itself changes.
        current = session.strategies.current if setting == session.strategies.setting else setting
        session.strategies = StrategyResolver(setting, current, self._base_directory)
        self._server.notify_change()


def _unwrap_section(settings: object) -> dict[str, Any]:
    """Some clients wrap the settings in their section's name, and some do not."""
    if isinstance(settings, dict) and _SECTION in settings:
        settings = settings[_SECTION]
    return settings if isinstance(settings, dict) else {}


def register(server: Server) -> None:
    merger = _SettingsMerger(server)
    server.on_initialize.append(merger.initialize)
    server.on_initialized.append(merger.pull)

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def did_change(params: types.DidChangeConfigurationParams) -> None:
        merger.handle_notification(params)
