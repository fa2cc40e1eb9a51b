/** Installs the bundled server, with a prompt, progress and error reporting. */

import * as vscode from "vscode";
import { ManagedEnvironment } from "./environment";
import { findPython, MIN_PYTHON_VERSION } from "./python";

/** Resolves to whether the server was installed. */
export async function installServer(
  context: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
  { prompt }: { prompt: boolean },
): Promise<boolean> {
  const python = await findPython();
  if (!python) {
    const message = `Luck needs Python ${MIN_PYTHON_VERSION} or newer, and none was found. Install Python, then restart VS Code.`;
    void vscode.window.showErrorMessage(message, "Get Python").then((selection) => {
      if (selection) void vscode.env.openExternal(vscode.Uri.parse("https://www.python.org/downloads/"));
    });
    return false;
  }
  const environment = await ManagedEnvironment.open(context);
  if (prompt && !(await confirmInstallation((await environment.listOutdated()).length > 0))) return false;

  const title = "Installing the Luck language server";
  const options = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
  return vscode.window.withProgress(options, async (_, token) => {
    const abort = new AbortController();
    token.onCancellationRequested(() => abort.abort());
    try {
      log.info(`Installed the server for ${await environment.install(python, abort.signal)}`);
      return true;
    } catch (error) {
      if (!abort.signal.aborted) reportFailure(log, error as Error & { stdout?: string });
      return false;
    }
  });
}

async function confirmInstallation(isUpdate: boolean): Promise<boolean> {
  const reason = isUpdate
    ? "This extension includes a newer Luck language server."
    : "The Luck language server was not found.";
  const selection = await vscode.window.showInformationMessage(
    `${reason} Install it in a separate environment? pip will download its dependencies.`,
    "Install",
    "Set Path",
  );
  if (selection === "Set Path") await openServerSetting();
  return selection === "Install";
}

export function openServerSetting(): Thenable<unknown> {
  return vscode.commands.executeCommand("workbench.action.openSettings", "luck.server.path");
}

function reportFailure(log: vscode.LogOutputChannel, error: Error & { stdout?: string }): void {
  // The message holds standard error, but `venv` explains a missing `ensurepip` on standard output.
  log.error(`${error.message}\n${error.stdout ?? ""}`);
  void vscode.window
    .showErrorMessage(
      "The Luck language server could not be installed. The log has pip's output.",
      "Show Log",
    )
    .then((selection) => {
      if (selection) log.show();
    });
}
