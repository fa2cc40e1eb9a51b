/** The handlers of the command palette's commands and of the server's code lenses. */

import * as fs from "node:fs/promises";
import * as vscode from "vscode";
import type { SectionId } from "../shared/messages";
import type { Queries, TuningTarget } from "../shared/protocol";
import { describeStrategy } from "../shared/strategies";
import { reportError } from "./errors";
import type { PanelManager } from "./panel";
import { type CommandHandler, LUCK_DOCUMENTS, type ServerConnection } from "./server";
import type { QueryReference } from "./strategyStore";

/** The lens commands whose result is shown in the panel instead of in a notification. */
const SECTIONS_BY_COMMAND = new Map<string, SectionId>([
  ["luck.distribution", "distribution"],
  ["luck.compare", "strategies"],
  ["luck.sample", "samples"],
  ["luck.tune", "tuning"],
]);

interface LensFields extends Partial<QueryReference> {
  function?: string;
}

export function createLensHandler(server: ServerConnection, panel: PanelManager): CommandHandler {
  /** A double click must not run a command twice. */
  const runningClicks = new Set<string>();

  return async (command, { show, ...fields }) => {
    // Without `show` the caller is a program, which expects the result or the error.
    if (!show) return server.execute(command, fields);
    const key = JSON.stringify([command, fields]);
    if (runningClicks.has(key)) return undefined;
    runningClicks.add(key);
    return handleClick(command, fields)
      .catch(reportError)
      .finally(() => runningClicks.delete(key));
  };

  async function handleClick(command: string, fields: LensFields): Promise<unknown> {
    const { uri, query, ...otherFields } = fields;
    const reference = uri && query ? { uri, query } : undefined;
    const section = SECTIONS_BY_COMMAND.get(command);
    const target = section === "tuning" ? (otherFields as TuningTarget) : undefined;
    if (section && reference) return panel.show(reference, { section, target });
    if (command === "luck.pickStrategy") return chooseStrategy(server, reference);
    if (command === "luck.addQuery" && uri) {
      return panel.show(
        { uri, query: await findOrAddQuery(uri, fields.function) },
        { section: "distribution" },
      );
    }
    return server.execute(command, { ...fields, show: true });
  }

  /** The lens stays clickable for a moment after it has inserted its query. */
  async function findOrAddQuery(uri: string, functionName?: string): Promise<string> {
    const { queries } = await server.execute<Queries>("luck.queries", { uri });
    const { query } =
      queries.find(({ origin, query }) => origin === "comment" && query.split(" ")[0] === functionName) ??
      (await server.execute<{ query: string }>("luck.addQuery", { uri, function: functionName }));
    return query;
  }
}

export function createPaletteCommands(
  context: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
  server: ServerConnection,
  panel: PanelManager,
): Record<string, () => unknown> {
  const explanationChannel = vscode.window.createOutputChannel("Luck: Why");
  context.subscriptions.push(explanationChannel);

  async function requireQuery(): Promise<QueryReference> {
    const reference = await findQuery(server, panel);
    if (!reference) throw new Error("This file has no query. Add a line such as “-- >>> bst 4 0 8”.");
    return reference;
  }
  const showSection = (section: SectionId) => async () => panel.show(await requireQuery(), { section });

  const handlers: Record<string, () => Promise<unknown>> = {
    "luck.showDistribution": showSection("distribution"),
    "luck.showFields": showSection("fields"),
    "luck.showFeatures": showSection("features"),
    "luck.showTree": showSection("tree"),
    "luck.showStrategies": showSection("strategies"),
    "luck.showSamples": showSection("samples"),
    "luck.showFormulas": showSection("formulas"),
    "luck.showTuning": showSection("tuning"),
    "luck.explainValue": async () => explainValue(server, await requireQuery(), explanationChannel),
    "luck.chooseStrategy": async () => chooseStrategy(server, await findQuery(server, panel)),
    "luck.stop": () => server.execute("luck.cancel", {}),
    "luck.openExample": () => openExample(context),
    "luck.restartServer": () => server.restart(),
    "luck.installServer": () => server.install({ prompt: false }),
    "luck.showLog": async () => log.show(),
  };
  return Object.fromEntries(
    Object.entries(handlers).map(([name, handler]) => [name, () => handler().catch(reportError)]),
  );
}

/** A hidden document, such as one behind the walkthrough, has no selection. */
function getLuckEditor(): { document: vscode.TextDocument; selection?: vscode.Selection } {
  const hiddenEditors = vscode.workspace.textDocuments.map((document) => ({ document }));
  const editor = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors, ...hiddenEditors].find(
    (candidate) => candidate && vscode.languages.match(LUCK_DOCUMENTS, candidate.document),
  );
  if (!editor) throw new Error("Open a Luck file first.");
  return editor;
}

/** The focused panel's query, or the query on the cursor's line, or else the document's query in focus. */
async function findQuery(server: ServerConnection, panel: PanelManager): Promise<QueryReference | undefined> {
  if (panel.focusedQuery) return panel.focusedQuery;
  const { document, selection } = getLuckEditor();
  const uri = document.uri.toString();
  const { queries, focus } = await server.execute<Queries>("luck.queries", { uri });
  const query = queries.find(({ range }) => range.start.line === selection?.active.line)?.query ?? focus;
  return query ? { uri, query } : undefined;
}

async function explainValue(
  server: ServerConnection,
  reference: QueryReference,
  channel: vscode.OutputChannel,
): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const value = await vscode.window.showInputBox({
    title: "Why not this value?",
    prompt: "A value of the query, as Luck source. For several unknowns, a tuple.",
    placeHolder: `A value of ${reference.query}`,
    value: editor?.document.getText(editor.selection),
  });
  if (!value?.trim()) return;
  const { text } = await server.execute<{ text: string }>("luck.why", { ...reference, value });
  channel.replace(text);
  channel.show(true);
}

async function chooseStrategy(server: ServerConnection, reference?: QueryReference): Promise<void> {
  const uri = reference?.uri ?? getLuckEditor().document.uri.toString();
  const { strategy: currentStrategy, strategies } = await server.execute<Queries>("luck.queries", { uri });
  const items = [null, ...strategies].map((strategy) => ({
    strategy,
    label: strategy ?? "none",
    description: strategy === currentStrategy ? "current" : "",
    detail: describeStrategy(strategy),
  }));
  const selection = await vscode.window.showQuickPick(items, {
    placeHolder: "How should the generator backtrack?",
  });
  if (selection) await server.setStrategy(reference, selection.strategy);
}

async function openExample(context: vscode.ExtensionContext): Promise<void> {
  const content = await fs.readFile(context.asAbsolutePath("dist/example.luck"), "utf8");
  await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument({ language: "luck", content }),
  );
}
