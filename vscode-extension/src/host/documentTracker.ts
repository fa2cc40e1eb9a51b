/** Follows the panel's document through edits, saves, renames and closing. */

import * as vscode from "vscode";
import { advancePosition, diffTexts, type DocumentEdit, type Replacement } from "../shared/edits";

export function findOpenDocument(uri: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri);
}

export function findTabGroups(uri: string): vscode.TabGroup[] {
  return vscode.window.tabGroups.all.filter(({ tabs }) =>
    tabs.some(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri),
  );
}

export class DocumentTracker implements vscode.Disposable {
  id = 0;
  uri = "";
  editCount = 0;
  /** The document's text after `editCount` edits. */
  private snapshot?: string;
  /** Set while the document has changes that have not been reported as edits. */
  private isSnapshotBehind = false;
  private readonly listeners: vscode.Disposable;

  /** `onChange` is called after any event that may change a Luck program. */
  constructor(
    private readonly onEdit: (edit: DocumentEdit) => void,
    private readonly onChange: () => void,
  ) {
    const watcher = vscode.workspace.createFileSystemWatcher("**/*.luck");
    const onDocumentEvent = ({ languageId }: vscode.TextDocument) => languageId === "luck" && onChange();
    this.listeners = vscode.Disposable.from(
      watcher,
      watcher.onDidCreate(onChange),
      watcher.onDidChange(onChange),
      watcher.onDidDelete(onChange),
      vscode.workspace.onDidOpenTextDocument(onDocumentEvent),
      vscode.workspace.onDidSaveTextDocument(onDocumentEvent),
      vscode.workspace.onDidCloseTextDocument(onDocumentEvent),
      vscode.workspace.onDidChangeTextDocument((event) => this.handleChange(event)),
      vscode.workspace.onDidRenameFiles(({ files }) => {
        for (const { oldUri, newUri } of files) {
          const oldPrefix = oldUri.toString();
          if (`${this.uri}/`.startsWith(`${oldPrefix}/`)) {
            this.moveTo(newUri.toString() + this.uri.slice(oldPrefix.length));
          }
        }
        onChange();
      }),
    );
  }

  select(uri: string): void {
    // VS Code reuses the name of a closed untitled document.
    const isReusedName = this.isUntitled && this.isSnapshotBehind;
    if (uri === this.uri && !isReusedName) return;
    this.id++;
    this.uri = uri;
    this.snapshot = findOpenDocument(uri)?.getText();
    this.isSnapshotBehind = false;
  }

  /** Catches up with changes that fire no edit event. Returns false if an untitled document was discarded. */
  async synchronize(): Promise<boolean> {
    if (this.isUntitled && (this.isSnapshotBehind || !findOpenDocument(this.uri))) {
      this.isSnapshotBehind = true;
      const savedCopy = this.findSavedCopy();
      if (!savedCopy) return false;
      this.moveTo(savedCopy.uri.toString());
    }
    const { uri } = this;
    const diskText = findOpenDocument(uri) ? undefined : await readFile(uri);
    const text = findOpenDocument(uri)?.getText() ?? diskText;
    if (uri === this.uri && text !== undefined) this.updateSnapshot(text);
    return true;
  }

  /** Recreates a discarded untitled document from the snapshot. */
  async reopen(viewColumn: vscode.ViewColumn): Promise<void> {
    if (this.snapshot === undefined)
      throw new Error("The text of the untitled document is no longer available.");
    const document = await vscode.workspace.openTextDocument({ language: "luck", content: this.snapshot });
    this.moveTo(document.uri.toString());
    await vscode.window.showTextDocument(document, { viewColumn });
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private get isUntitled(): boolean {
    return this.uri.startsWith("untitled:");
  }

  private handleChange({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (document.languageId !== "luck" || contentChanges.length === 0) return;
    const uri = document.uri.toString();
    const replacements = contentChanges.map(({ range: { start, end }, text }) => ({
      range: {
        start: { line: start.line, character: start.character },
        end: { line: end.line, character: end.character },
      },
      newEnd: advancePosition(start, text),
    }));
    if (uri !== this.uri) {
      this.emitEdit(uri, replacements);
    } else if (this.isUntitled && document.getText() === "") {
      // VS Code empties an untitled document before it closes it, even after a save.
      this.isSnapshotBehind = true;
    } else if (this.isSnapshotBehind) {
      this.updateSnapshot(document.getText());
    } else {
      this.snapshot = document.getText();
      this.emitEdit(uri, replacements);
    }
    this.onChange();
  }

  /** No event links an untitled document to the file that it was saved as. Saving may change whitespace. */
  private findSavedCopy(): vscode.TextDocument | undefined {
    const stripWhitespace = (text?: string) => text?.replace(/\s/g, "");
    const expectedText = stripWhitespace(this.snapshot);
    return vscode.workspace.textDocuments.findLast(
      (document) => document.uri.scheme === "file" && stripWhitespace(document.getText()) === expectedText,
    );
  }

  private moveTo(newUri: string): void {
    this.emitEdit(this.uri, [], newUri);
    this.uri = newUri;
    this.isSnapshotBehind = false;
  }

  private updateSnapshot(text: string): void {
    if (this.snapshot !== undefined && this.snapshot !== text) {
      this.emitEdit(this.uri, [diffTexts(this.snapshot, text)]);
    }
    this.snapshot = text;
    this.isSnapshotBehind = false;
  }

  private emitEdit(uri: string, replacements: Replacement[], newUri?: string): void {
    this.onEdit({ index: this.editCount++, uri, replacements, newUri });
  }
}

async function readFile(uri: string): Promise<string | undefined> {
  try {
    return new TextDecoder().decode(await vscode.workspace.fs.readFile(vscode.Uri.parse(uri)));
  } catch {
    // The server reports an unreadable file.
    return undefined;
  }
}
