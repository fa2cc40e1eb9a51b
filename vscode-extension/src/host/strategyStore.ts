/** Persists the strategy of each query in the workspace state. The server holds only the current one. */

import * as vscode from "vscode";

const STORAGE_KEY = "strategies";
const MAX_ENTRIES = 500;

export interface QueryReference {
  uri: string;
  query: string;
}

interface StoredStrategies {
  /** The value of `luck.strategy` that the entries override. */
  setting: unknown;
  /** Least recently used first. */
  entries: (Partial<QueryReference> & { strategy: string | null })[];
}

export class StrategyStore {
  constructor(private readonly storage: vscode.Memento) {}

  /** The strategy last used for `reference`, or without one, for any query. Undefined if there is none. */
  get(reference?: QueryReference): string | null | undefined {
    return this.load().entries.findLast(
      ({ uri, query }) => !reference || (uri === reference.uri && query === reference.query),
    )?.strategy;
  }

  async set(reference: QueryReference | undefined, strategy: string | null): Promise<void> {
    const { setting, entries } = this.load();
    const others = entries.filter(({ uri, query }) => uri !== reference?.uri || query !== reference?.query);
    const entry = { uri: reference?.uri, query: reference?.query, strategy };
    await this.storage.update(STORAGE_KEY, { setting, entries: [...others, entry].slice(-MAX_ENTRIES) });
  }

  async clear(): Promise<void> {
    await this.storage.update(STORAGE_KEY, undefined);
  }

  private load(): StoredStrategies {
    const setting = vscode.workspace.getConfiguration("luck").get("strategy");
    const stored = this.storage.get<StoredStrategies>(STORAGE_KEY);
    // The setting may have been edited while VS Code was closed.
    return stored && stored.setting === setting ? stored : { setting, entries: [] };
  }
}
