/** The extension host's side of the panel: it creates or restores the webview, and serves its requests. */

import * as path from "node:path";
import * as vscode from "vscode";
import type {
  HostMessage,
  Navigation,
  PanelMessage,
  PanelRequest,
  PersistedState,
  Reply,
} from "../shared/messages";
import { findTabGroups } from "./documentTracker";
import { applyTuning, chooseSourceColumn, revealSource, saveExport } from "./editorActions";
import { reportError, toRequestError } from "./errors";
import { QueryTracker } from "./queryTracker";
import type { ExecuteOptions, ServerConnection } from "./server";
import type { QueryReference } from "./strategyStore";

export const PANEL_VIEW_TYPE = "luck.panel";

/** Owns the window's single panel. */
export class PanelManager implements vscode.Disposable, vscode.WebviewPanelSerializer<PersistedState> {
  private controller?: PanelController;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: ServerConnection,
  ) {}

  /** The panel's query, if the panel is the active editor. */
  get focusedQuery(): QueryReference | undefined {
    const activeQuery = this.controller?.view.active ? this.controller.tracker.activeQuery : undefined;
    return activeQuery && { uri: activeQuery.uri, query: activeQuery.query };
  }

  async show(reference: QueryReference, navigation: Navigation): Promise<void> {
    const controller = this.controller ?? this.attach(createWebviewPanel());
    if (!controller.view.visible) controller.view.reveal(undefined, true);
    // Completes the walkthrough's step.
    void vscode.commands.executeCommand("setContext", "luck.panelOpened", true);
    await controller.select(reference, navigation);
  }

  async deserializeWebviewPanel(view: vscode.WebviewPanel, state?: PersistedState): Promise<void> {
    const { uri, query } = state ?? {};
    // A background tab is deserialized only when it is shown, by which time another panel may exist.
    if (this.controller || !uri || !query) return void view.dispose();
    if (uri.startsWith("untitled:") && findTabGroups(uri).length === 0) return void view.dispose();
    const controller = this.attach(view);
    // The document of a background tab is not loaded yet, and may have unsaved text.
    if (findTabGroups(uri).length > 0) {
      await vscode.workspace.openTextDocument(vscode.Uri.parse(uri)).then(undefined, reportError);
    }
    await controller.select({ uri, query });
  }

  /** The webview stays open, so that VS Code can restore it. */
  dispose(): void {
    this.controller?.dispose();
  }

  private attach(view: vscode.WebviewPanel): PanelController {
    const controller = new PanelController(view, this.context.extensionUri, this.server);
    view.onDidDispose(() => {
      controller.dispose();
      this.controller = undefined;
    });
    return (this.controller = controller);
  }
}

function createWebviewPanel(): vscode.WebviewPanel {
  return vscode.window.createWebviewPanel(
    PANEL_VIEW_TYPE,
    "Luck",
    { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
    // A hidden webview holds results that may have taken minutes to compute.
    { retainContextWhenHidden: true },
  );
}

class PanelController implements vscode.Disposable {
  readonly tracker: QueryTracker;
  private readonly runningRequests = new Map<number, vscode.CancellationTokenSource>();
  private state: "loading" | "ready" | "disposed" = "loading";
  private pendingNavigation?: Navigation;

  constructor(
    readonly view: vscode.WebviewPanel,
    extensionUri: vscode.Uri,
    private readonly server: ServerConnection,
  ) {
    this.tracker = new QueryTracker(
      server,
      () => this.postActiveQuery(),
      (edit) => this.post({ kind: "edit", edit }),
    );
    const bundleDirectory = vscode.Uri.joinPath(extensionUri, "dist");
    view.iconPath = vscode.Uri.joinPath(extensionUri, "language", "icon.svg");
    view.webview.options = { enableScripts: true, localResourceRoots: [bundleDirectory] };
    view.webview.html = renderHtml(view.webview, bundleDirectory);
    view.webview.onDidReceiveMessage((message: PanelMessage) =>
      this.handleMessage(message).catch(reportError),
    );
  }

  async select(reference: QueryReference, navigation?: Navigation): Promise<void> {
    await this.server.restoreStrategy(reference);
    this.pendingNavigation = navigation;
    await this.tracker.select(reference.uri, reference.query);
    // The hints must follow the panel even if it has all its results already. The tracker reports any error.
    await this.server.execute("luck.focus", reference).catch(() => {});
  }

  dispose(): void {
    this.state = "disposed";
    this.tracker.dispose();
    for (const cancellation of this.runningRequests.values()) cancellation.cancel();
  }

  private post(message: HostMessage): void {
    if (this.state === "ready") void this.view.webview.postMessage(message);
  }

  private postActiveQuery(): void {
    const { activeQuery } = this.tracker;
    if (!activeQuery || this.state !== "ready") return;
    this.view.title = `Luck: ${path.posix.basename(vscode.Uri.parse(activeQuery.uri).path)}`;
    this.post({ kind: "query", activeQuery, navigation: this.pendingNavigation });
    this.pendingNavigation = undefined;
  }

  private async handleMessage(message: PanelMessage): Promise<void> {
    if (message.kind === "ready") {
      this.state = "ready";
      return this.postActiveQuery();
    }
    const { activeQuery } = this.tracker;
    if (!activeQuery) return;
    const { uri, query, status } = activeQuery;
    switch (message.kind) {
      case "request":
        return this.post({ kind: "reply", id: message.id, reply: await this.handleRequest(message) });
      case "cancel":
        return this.runningRequests.get(message.id)?.cancel();
      case "setQuery":
        return this.select({ uri, query: message.query });
      case "setStrategy":
        return this.server.setStrategy({ uri, query }, message.strategy);
      case "recompute":
        if (status === "closed")
          await this.tracker.document.reopen(chooseSourceColumn(uri, this.view.viewColumn));
        return this.tracker.recompute();
      case "reveal":
        // Opening a discarded untitled document would create an empty one.
        if (status !== "closed") await revealSource(message.location, this.view.viewColumn);
        return;
      case "copy":
        return vscode.env.clipboard.writeText(message.text);
      case "save":
        return saveExport(uri, message);
    }
  }

  private async handleRequest({
    id,
    request,
  }: {
    id: number;
    request: PanelRequest;
  }): Promise<Reply<unknown> | null> {
    const cancellation = new vscode.CancellationTokenSource();
    this.runningRequests.set(id, cancellation);
    try {
      // The panel caches the reply under the fingerprint that it knew, so that must still be the text's.
      await this.tracker.flush();
      const { activeQuery, document } = this.tracker;
      if (activeQuery?.status !== "current") return null;
      if (request.kind === "run" && request.revision !== activeQuery.revision) return null;
      const { uri, query } = activeQuery;
      const { editCount } = document;
      const onProgress = (activity: string) => this.post({ kind: "progress", id, activity });
      const onPartialResult = (result: unknown) =>
        this.post({ kind: "partialReply", id, reply: { query, editCount, result } });
      const options = { token: cancellation.token, onProgress, onPartialResult };
      return await this.execute(request, { uri, query }, options).then(
        (result) => ({ query, editCount, result }),
        (error: Error) => ({ query, editCount, error: toRequestError(error) }),
      );
    } finally {
      this.runningRequests.delete(id);
      cancellation.dispose();
    }
  }

  private async execute(
    request: PanelRequest,
    reference: QueryReference,
    options: ExecuteOptions,
  ): Promise<unknown> {
    if (request.kind === "run") {
      return this.server.execute(request.command, { ...reference, ...request.fields }, options);
    }
    await revealSource({ uri: reference.uri }, this.view.viewColumn);
    return applyTuning(this.server, reference, request, options);
  }
}

/** Contains no user text. The content security policy allows only the panel's script and style sheet. */
function renderHtml(webview: vscode.Webview, bundleDirectory: vscode.Uri): string {
  const getUrl = (file: string) =>
    webview.asWebviewUri(vscode.Uri.joinPath(bundleDirectory, file)).toString();
  const policy = `default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="${policy}">
  <link rel="stylesheet" href="${getUrl("panel.css")}">
</head>
<body><script src="${getUrl("panel.js")}"></script></body>
</html>`;
}
