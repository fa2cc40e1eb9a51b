/** Locates the server: by a setting, the selected Python environment, PATH, or the managed environment. */

import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Executable } from "vscode-languageclient/node";
import which from "which";
import { ManagedEnvironment } from "./environment";
import { probePython, getSelectedPython } from "./python";

const SERVER_CHECK = "import importlib.util, sys; sys.exit(importlib.util.find_spec('luck_ls') is None)";

export async function locateServer(context: vscode.ExtensionContext): Promise<Executable | undefined> {
  // VS Code omits an untrusted workspace's value, as the manifest lists the setting as restricted.
  const setting = vscode.workspace.getConfiguration("luck").get("server.path", "").trim();
  if (setting) return { command: await resolveSetting(setting) };

  const selectedPython = await getSelectedPython();
  if (selectedPython && (await probePython(selectedPython, SERVER_CHECK)))
    return makeServerCommand(selectedPython);

  const serverOnPath = await which("luck-ls", { nothrow: true });
  if (serverOnPath) return { command: serverOnPath };

  const managedPython = await (await ManagedEnvironment.open(context)).findInterpreter();
  return managedPython ? makeServerCommand(managedPython) : undefined;
}

function makeServerCommand(python: string): Executable {
  return { command: python, args: ["-m", "luck_ls.server"] };
}

export class ServerSettingError extends Error {}

async function resolveSetting(setting: string): Promise<string> {
  const workspaceDirectory = vscode.workspace.isTrusted
    ? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath
    : undefined;
  const expanded = setting.replace(/^~(?=[/\\])/, homedir).replace(/^\$\{workspaceFolder\}/, ".");
  const isBareName = path.basename(expanded) === expanded;
  const serverPath = await which(
    isBareName ? expanded : path.resolve(workspaceDirectory ?? homedir(), expanded),
    {
      nothrow: true,
    },
  );
  if (!serverPath)
    throw new ServerSettingError(`luck.server.path is "${setting}", which is not an executable file.`);
  return serverPath;
}
