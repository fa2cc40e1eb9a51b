/** Lists `expect` and `test` lines in the Test Explorer, by file and query, and runs them. */

import * as path from "node:path";
import * as vscode from "vscode";
import type { Check, ChecksNotification } from "../shared/protocol";
import { toRequestError } from "./errors";
import type { ServerConnection } from "./server";

const EXCLUDED_DIRECTORIES = "**/{node_modules,site-packages,.*}/**";
const MAX_DISCOVERED_FILES = 1000;
/** Selects the files that are worth loading in the server. */
const CHECK_LINE = /--\s*(expect|test)\b/;

export class TestExplorer implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("luck", "Luck");
  private readonly checks = new WeakMap<vscode.TestItem, Check>();
  /** The state and message that the explorer last showed for each line. */
  private readonly reportedOutcomes = new WeakMap<vscode.TestItem, string>();
  private readonly runningItems = new Set<vscode.TestItem>();
  private readonly listeners: vscode.Disposable;

  constructor(private readonly server: ServerConnection) {
    const { controller } = this;
    controller.resolveHandler = controller.refreshHandler = () => this.discoverFiles();
    controller.createRunProfile(
      "Check",
      vscode.TestRunProfileKind.Run,
      (request, token) => this.runTests(request, token),
      true,
    );
    const watcher = vscode.workspace.createFileSystemWatcher("**/*.luck");
    this.listeners = vscode.Disposable.from(
      controller,
      watcher,
      watcher.onDidCreate((uri) => this.loadFile(uri)),
      watcher.onDidChange((uri) => this.loadFile(uri)),
      watcher.onDidDelete((uri) => controller.items.delete(uri.toString())),
      vscode.workspace.onDidCloseTextDocument(
        ({ uri, languageId }) => languageId === "luck" && this.loadFile(uri),
      ),
      server.onChecks((notification) => this.reportBackgroundResults(this.updateFile(notification))),
    );
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private async discoverFiles(): Promise<void> {
    for (const uri of await vscode.workspace.findFiles(
      "**/*.luck",
      EXCLUDED_DIRECTORIES,
      MAX_DISCOVERED_FILES,
    )) {
      await this.loadFile(uri);
    }
  }

  /** The server announces the lines of an open document by itself. */
  private async loadFile(fileUri: vscode.Uri): Promise<void> {
    const uri = fileUri.toString();
    if (
      vscode.workspace.textDocuments.some((document) => !document.isClosed && document.uri.toString() === uri)
    )
      return;
    try {
      const text = new TextDecoder().decode(await vscode.workspace.fs.readFile(fileUri));
      const result =
        CHECK_LINE.test(text) && (await this.server.execute<{ checks: Check[] }>("luck.checks", { uri }));
      this.updateFile({ uri, checks: result ? result.checks : [] });
    } catch {
      // An untitled, deleted or unreadable file has no tests.
      this.controller.items.delete(uri);
    }
  }

  /** Returns the items of the file's lines. */
  private updateFile({ uri, checks }: ChecksNotification): vscode.TestItem[] {
    const { controller } = this;
    if (checks.length === 0) {
      controller.items.delete(uri);
      return [];
    }
    const fileUri = vscode.Uri.parse(uri);
    const getItem = (parent: vscode.TestItemCollection, id: string, label: string) =>
      parent.get(id) ?? controller.createTestItem(id, label, fileUri);
    const fileItem = getItem(controller.items, uri, path.posix.basename(fileUri.path));
    const queryItems = [...new Set(checks.map(({ query }) => query))].map((query) => {
      const queryChecks = checks.filter((check) => check.query === query);
      const queryItem = getItem(fileItem.children, query, query);
      const checksByLine = new Map(queryChecks.map((check) => [check.line, check]));
      const lineItems = [...checksByLine].map(([line, check]) => {
        const item = getItem(queryItem.children, line, line);
        const { start, end } = check.range;
        item.range = new vscode.Range(start.line, start.character, end.line, end.character);
        this.checks.set(item, check);
        return item;
      });
      queryItem.children.replace(lineItems);
      return queryItem;
    });
    fileItem.children.replace(queryItems);
    controller.items.add(fileItem);
    return listLeaves([fileItem]);
  }

  /** Shows the verdicts that the server reached by itself, and marks the outdated ones. */
  private reportBackgroundResults(items: vscode.TestItem[]): void {
    const decidedItems = new Map<vscode.TestItem, Check>();
    for (const item of items) {
      const check = this.checks.get(item);
      if (!check || this.runningItems.has(item)) continue;
      if (check.state !== "checking") decidedItems.set(item, check);
      else if (this.reportedOutcomes.delete(item)) this.controller.invalidateTestResults(item);
    }
    // The explorer summarizes the latest run, so that must include the lines that did not change.
    const isUnchanged = [...decidedItems].every(
      ([item, check]) => this.reportedOutcomes.get(item) === describeOutcome(check),
    );
    if (isUnchanged) return;
    // Without `preserveFocus`, each run would open the Test Results view while the user types.
    const request = new vscode.TestRunRequest([...decidedItems.keys()], undefined, undefined, false, true);
    const run = this.controller.createTestRun(request, "Checked while editing", false);
    for (const [item, check] of decidedItems) this.reportResult(run, item, check, { isRequested: false });
    run.end();
  }

  private async runTests(request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> {
    if (!request.include) await this.discoverFiles();
    const excludedItems = new Set(listLeaves(request.exclude ?? []));
    const roots = request.include ?? [...this.controller.items].map(([, item]) => item);
    const items = listLeaves(roots).filter((item) => !excludedItems.has(item));
    const run = this.controller.createTestRun(request);
    for (const item of items) run.enqueued(item);
    for (const item of items) {
      if (token.isCancellationRequested) break;
      const { query, line } = this.checks.get(item) ?? {};
      run.started(item);
      this.runningItems.add(item);
      try {
        const fields = { uri: item.uri?.toString(), query, line };
        const { checks } = await this.server.execute<{ checks: Check[] }>("luck.check", fields, { token });
        for (const check of checks.slice(0, 1)) this.reportResult(run, item, check, { isRequested: true });
      } catch (error) {
        if (toRequestError(error as Error).cancelled) break;
        run.errored(item, new vscode.TestMessage((error as Error).message));
      } finally {
        this.runningItems.delete(item);
      }
    }
    run.end();
  }

  /** A message in the editor would repeat the line's diagnostic, so only a requested run shows one. */
  private reportResult(
    run: vscode.TestRun,
    item: vscode.TestItem,
    check: Check,
    { isRequested }: { isRequested: boolean },
  ): void {
    this.reportedOutcomes.set(item, describeOutcome(check));
    const message = new vscode.TestMessage(check.message);
    if (item.uri && item.range) message.location = new vscode.Location(item.uri, item.range);
    run.appendOutput(`${check.query}: ${check.message}\r\n`, undefined, item);
    if (check.state === "passed") run.passed(item);
    else if (check.state === "failed") run.failed(item, isRequested ? message : []);
    else if (check.state === "undecided" || isRequested) run.errored(item, isRequested ? message : []);
    else run.skipped(item);
  }
}

function describeOutcome({ state, message }: Check): string {
  return `${state}: ${message}`;
}

function listLeaves(items: readonly vscode.TestItem[]): vscode.TestItem[] {
  return items.flatMap((item) =>
    item.children.size === 0 ? item : listLeaves([...item.children].map(([, child]) => child)),
  );
}
