/** The actions that the panel takes in the editor. */

import * as vscode from "vscode";
import type { ExportFormat } from "../shared/messages";
import type { Location, Tuning, TuningTarget } from "../shared/protocol";
import { findTabGroups } from "./documentTracker";
import type { ExecuteOptions, ServerConnection } from "./server";
import type { QueryReference } from "./strategyStore";

/** A column for the source that does not cover the panel, preferably one that has the document open. */
export function chooseSourceColumn(uri: string, panelColumn?: vscode.ViewColumn): vscode.ViewColumn {
  const group = findTabGroups(uri).find(({ viewColumn }) => viewColumn !== panelColumn);
  return (
    group?.viewColumn ??
    (panelColumn === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One)
  );
}

export async function revealSource(
  { uri, range }: Pick<Location, "uri"> & Partial<Location>,
  panelColumn?: vscode.ViewColumn,
): Promise<void> {
  const documentUri = vscode.Uri.parse(uri);
  await vscode.window.showTextDocument(documentUri, {
    viewColumn: chooseSourceColumn(documentUri.toString(), panelColumn),
    selection:
      range && new vscode.Range(range.start.line, range.start.character, range.end.line, range.end.character),
    // The focus stays in the panel, for keyboard navigation of a tree or a list.
    preserveFocus: true,
  });
}

export async function saveExport(
  sourceUri: string,
  { name, format, text }: { name: string; format: ExportFormat; text: string },
): Promise<void> {
  const source = vscode.Uri.parse(sourceUri);
  const outputDirectory =
    source.scheme === "file"
      ? vscode.Uri.joinPath(source, "..")
      : vscode.workspace.workspaceFolders?.[0]?.uri;
  const outputUri = await vscode.window.showSaveDialog({
    defaultUri: outputDirectory && vscode.Uri.joinPath(outputDirectory, `${name}.${format}`),
    filters: { [format.toUpperCase()]: [format] },
  });
  if (outputUri) await vscode.workspace.fs.writeFile(outputUri, Buffer.from(text));
}

/** Writes `weights`, which `luck.tune` returned for `target`. The document must be open. */
export async function applyTuning(
  server: ServerConnection,
  { uri, query }: QueryReference,
  { target, weights }: { target: TuningTarget; weights: Tuning["weights"] },
  options: ExecuteOptions,
): Promise<void> {
  try {
    await server.execute("luck.applyTuning", { uri });
  } catch {
    // The server discards its edits when the document is closed or changed, even in a comment.
    const tuning = await server.execute<Tuning>("luck.tune", { uri, query, ...target }, options);
    const serialize = (list: Tuning["weights"]) =>
      JSON.stringify(list.map(({ before, after }) => [before, after]));
    if (serialize(tuning.weights) !== serialize(weights)) {
      throw new Error("Tuning the current text gives different weights. Click Tune to review them.");
    }
    await server.execute("luck.applyTuning", { uri });
  }
}
