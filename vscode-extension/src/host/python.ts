/** Finds and runs Python interpreters. */

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import which from "which";

const MIN_MINOR_VERSION = 15;
export const MIN_PYTHON_VERSION = `3.${MIN_MINOR_VERSION}`;

const VERSIONED_NAMES = Array.from({ length: 5 }, (_, offset) => `python3.${MIN_MINOR_VERSION + offset}`);
const INTERPRETER_NAMES = ["python3", "python", "py", ...VERSIONED_NAMES];
const VERSION_CHECK = `import sys\nif sys.version_info < (3, ${MIN_MINOR_VERSION}): sys.exit(1)`;
const PROBE_TIMEOUT_MS = 30_000;

/** The subset of the Python extension's API that is used here. */
interface PythonExtensionApi {
  environments: {
    getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
    resolveEnvironment(path: { path: string }): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
    onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
  };
}

/** `async` turns a synchronous throw (`EINVAL` for a `.bat` shim on Windows) into a rejection. */
export async function runPython(
  python: string,
  args: string[],
  options: { signal?: AbortSignal; timeout?: number },
): Promise<void> {
  // `-P` keeps the working directory, which may be untrusted, off `sys.path`.
  await promisify(execFile)(python, ["-P", ...args], { ...options, windowsHide: true });
}

/** Whether `python` starts, is at least `MIN_PYTHON_VERSION`, and runs `code` with exit status 0. */
export function probePython(python: string, code = ""): Promise<boolean> {
  return runPython(python, ["-c", `${VERSION_CHECK}\n${code}`], { timeout: PROBE_TIMEOUT_MS }).then(
    () => true,
    () => false,
  );
}

async function getEnvironmentsApi(): Promise<PythonExtensionApi["environments"] | undefined> {
  // The selected environment is often a directory in the workspace.
  if (!vscode.workspace.isTrusted) return undefined;
  try {
    const extension = vscode.extensions.getExtension<PythonExtensionApi>("ms-python.python");
    return (await extension?.activate())?.environments;
  } catch {
    // The Python extension reports its own activation failure.
    return undefined;
  }
}

/** The interpreter that is selected in the Python extension. */
export async function getSelectedPython(): Promise<string | undefined> {
  const environments = await getEnvironmentsApi();
  const workspaceUri = vscode.workspace.workspaceFolders?.[0]?.uri;
  const environment = await environments
    ?.resolveEnvironment(environments.getActiveEnvironmentPath(workspaceUri))
    .catch(() => undefined);
  return environment?.executable.uri?.fsPath;
}

export async function onSelectedPythonChanged(listener: () => void): Promise<vscode.Disposable> {
  return (await getEnvironmentsApi())?.onDidChangeActiveEnvironmentPath(listener) ?? vscode.Disposable.from();
}

/** A base interpreter for the server. PATH comes first, because a project's environment may be deleted. */
export async function findPython(): Promise<string | undefined> {
  const matches = await Promise.all(
    INTERPRETER_NAMES.map((name) => which(name, { all: true, nothrow: true })),
  );
  for (const python of new Set([...matches.flat(), await getSelectedPython()])) {
    if (python && (await probePython(python))) return python;
  }
  return undefined;
}
