import * as vscode from "vscode";
import { APPLY_EDIT_COMMAND, applyVersionedEdit } from "./codeActions";
import { createLensHandler, createPaletteCommands } from "./commands";
import { PANEL_VIEW_TYPE, PanelManager } from "./panel";
import { onSelectedPythonChanged } from "./python";
import { ServerConnection } from "./server";
import { TestExplorer } from "./testExplorer";

let activeServer: ServerConnection | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Luck", { log: true });
  const server = new ServerConnection(context, log, (command, fields) => handleLens(command, fields));
  const panel = new PanelManager(context, server);
  const handleLens = createLensHandler(server, panel);
  const restartServer = () => server.restart();
  activeServer = server;

  context.subscriptions.push(
    log,
    panel,
    new TestExplorer(server),
    vscode.commands.registerCommand(APPLY_EDIT_COMMAND, applyVersionedEdit),
    vscode.window.registerWebviewPanelSerializer(PANEL_VIEW_TYPE, panel),
    ...Object.entries(createPaletteCommands(context, log, server, panel)).map(([name, handler]) =>
      vscode.commands.registerCommand(name, handler),
    ),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration("luck.server") && restartServer(),
    ),
    vscode.workspace.onDidGrantWorkspaceTrust(() => {
      watchSelectedPython();
      return restartServer();
    }),
  );
  watchSelectedPython();
  void restartServer();

  function watchSelectedPython(): void {
    void onSelectedPythonChanged(restartServer).then((listener) => context.subscriptions.push(listener));
  }
}

export function deactivate(): Promise<void> | undefined {
  return activeServer?.stop();
}
