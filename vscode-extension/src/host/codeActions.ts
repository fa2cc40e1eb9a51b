/** VS Code applies a code action's edit without checking the document version, so a command applies it instead. */

import * as vscode from "vscode";

export const APPLY_EDIT_COMMAND = "luck.applyVersionedEdit";

/** The version of each open document, by URI. */
type DocumentVersions = Map<string, number>;

export function getDocumentVersions(): DocumentVersions {
  return new Map(vscode.workspace.textDocuments.map(({ uri, version }) => [uri.toString(), version]));
}

/** Replaces the action's edit by a command that applies it only to the given `versions`. */
export function guardCodeAction<T extends vscode.CodeAction | vscode.Command>(
  action: T,
  versions: DocumentVersions,
): T {
  if (!("edit" in action) || !action.edit) return action;
  const { title, edit, command } = action;
  const guardedCommand = { title, command: APPLY_EDIT_COMMAND, arguments: [edit, versions, command] };
  return Object.assign(action, { edit: undefined, command: guardedCommand });
}

export async function applyVersionedEdit(
  edit: vscode.WorkspaceEdit,
  expectedVersions: DocumentVersions,
  nextCommand?: vscode.Command,
): Promise<void> {
  const versions = getDocumentVersions();
  for (const [uri] of edit.entries()) {
    if (versions.get(uri.toString()) !== expectedVersions.get(uri.toString())) {
      throw new Error(
        `${vscode.workspace.asRelativePath(uri)} changed after this action was offered. Request it again.`,
      );
    }
  }
  if ((await vscode.workspace.applyEdit(edit)) && nextCommand) {
    await vscode.commands.executeCommand(nextCommand.command, ...(nextCommand.arguments ?? []));
  }
}
