/** Tracks the panel's query, and decides whether its results are still valid. */

import * as vscode from "vscode";
import type { DocumentEdit } from "../shared/edits";
import type { ActiveQuery } from "../shared/messages";
import type { Queries } from "../shared/protocol";
import { DocumentTracker } from "./documentTracker";
import { toRequestError } from "./errors";
import type { ServerConnection } from "./server";

const DEBOUNCE_MS = 200;
/** Settings that can change a result. */
const RESULT_SETTINGS = ["intRange", "depth", "timeout", "memory"];

export class QueryTracker implements vscode.Disposable {
  activeQuery?: ActiveQuery;
  readonly document: DocumentTracker;
  private query = "";
  /** The query's index in its document, by which it is followed when its own text is edited. */
  private queryIndex = -1;
  /** Identifies the last state that was `current`. Undefined if the next valid state is to be accepted. */
  private acceptedKey?: string;
  /** Changes that are not yet reflected in `activeQuery`. */
  private pendingChangeCount = 0;
  private runningUpdate?: Promise<void>;
  private debounceTimer?: NodeJS.Timeout;
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly server: ServerConnection,
    private readonly onUpdate: (activeQuery: ActiveQuery) => void,
    onEdit: (edit: DocumentEdit) => void,
  ) {
    this.document = new DocumentTracker(onEdit, () => this.scheduleUpdate());
    this.listeners = vscode.Disposable.from(
      this.document,
      vscode.workspace.onDidChangeConfiguration(
        (event) => event.affectsConfiguration("luck") && this.scheduleUpdate(),
      ),
      server.onReset(() => this.recompute()),
      server.onResult(
        ({ uri, query }) => uri === this.document.uri && query === this.query && this.scheduleUpdate(),
      ),
    );
  }

  async select(uri: string, query: string): Promise<void> {
    this.document.select(uri);
    this.query = query;
    this.queryIndex = -1;
    await this.recompute();
  }

  /** Accepts the current text, so that the panel requests any result that it lacks. */
  async recompute(): Promise<void> {
    this.acceptedKey = undefined;
    this.pendingChangeCount++;
    await this.flush();
  }

  /** Resolves once `activeQuery` reflects every change so far. */
  async flush(): Promise<void> {
    clearTimeout(this.debounceTimer);
    while (this.pendingChangeCount > 0 && this.query) {
      await (this.runningUpdate ??= this.update().finally(() => (this.runningUpdate = undefined)));
    }
  }

  dispose(): void {
    clearTimeout(this.debounceTimer);
    this.query = "";
    this.listeners.dispose();
  }

  private scheduleUpdate(): void {
    this.pendingChangeCount++;
    clearTimeout(this.debounceTimer);
    this.debounceTimer = setTimeout(() => void this.flush(), DEBOUNCE_MS);
  }

  private async update(): Promise<void> {
    const changeCount = this.pendingChangeCount;
    const next = await this.fetchState();
    // After a concurrent change, `flush` runs another update.
    if (changeCount !== this.pendingChangeCount || !this.query) return;
    this.pendingChangeCount = 0;
    if (next.status === "current") {
      const key = JSON.stringify([next.query, next.fingerprint, next.strategy]);
      // The server reaches a converged result by itself only for a cheap query, which the panel then refreshes too.
      if (this.acceptedKey === undefined || next.hasInlineResult) this.acceptedKey = key;
      if (this.acceptedKey !== key) next.status = "changed";
    }
    this.query = next.query;
    this.queryIndex = next.queries.indexOf(next.query);
    this.onUpdate((this.activeQuery = next));
  }

  private async fetchState(): Promise<ActiveQuery> {
    const isOpen = await this.document.synchronize();
    const { id: documentId, uri } = this.document;
    const previous = this.activeQuery?.documentId === documentId ? this.activeQuery : undefined;
    const state: ActiveQuery = {
      documentId,
      uri,
      query: this.query,
      queries: previous?.queries ?? [],
      strategy: previous?.strategy ?? null,
      strategies: previous?.strategies ?? [],
      // Kept through an error, so that half-typed code does not cancel running work.
      fingerprint: previous?.query === this.query ? previous.fingerprint : null,
      revision: (this.activeQuery?.revision ?? 0) + 1,
      hasInlineResult: false,
      status: "current",
    };
    if (!isOpen) return { ...state, status: "closed" };
    try {
      const { queries, strategy, strategies } = await this.server.execute<Queries>("luck.queries", { uri });
      const entry =
        queries.find(({ query }) => query === state.query) ??
        (queries.length === state.queries.length ? queries[this.queryIndex] : undefined);
      Object.assign(state, {
        query: entry?.query ?? state.query,
        queries: queries.map(({ query }) => query),
        strategy,
        strategies,
        hasInlineResult: entry?.converged ?? false,
      });
      return { ...state, fingerprint: await this.fetchFingerprint(uri, state.query) };
    } catch (error) {
      return { ...state, status: "invalid", error: toRequestError(error as Error) };
    }
  }

  private async fetchFingerprint(uri: string, query: string): Promise<string> {
    const { fingerprint } = await this.server.execute<{ fingerprint: string }>("luck.fingerprint", {
      uri,
      query,
    });
    const configuration = vscode.workspace.getConfiguration("luck");
    const settings = RESULT_SETTINGS.map((name) => configuration.get(name));
    return JSON.stringify([fingerprint, settings, this.server.startCount]);
  }
}
