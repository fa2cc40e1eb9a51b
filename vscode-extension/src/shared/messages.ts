/** The messages between the extension host and the panel's webview. */

import type { DocumentEdit } from "./edits";
import type { Location, Note, QueryCommands, Tuning, TuningTarget } from "./protocol";

export type SectionId =
  "distribution" | "fields" | "features" | "tree" | "strategies" | "samples" | "formulas" | "tuning";

/** The tab that a lens or a command opens. */
export interface Navigation {
  section: SectionId;
  target?: TuningTarget;
}

/** The query that the panel displays. */
export interface ActiveQuery {
  /** Changes when the panel moves to another document, but not when its document is saved or renamed. */
  documentId: number;
  uri: string;
  query: string;
  /** All the queries in the document. */
  queries: string[];
  strategy: string | null;
  strategies: string[];
  /** Identifies the code that the query calls, and the settings. Null if the query has not compiled yet. */
  fingerprint: string | null;
  /** Increases with each update. */
  revision: number;
  /** Whether the server has a current result for the text that more time cannot improve. */
  hasInlineResult: boolean;
  /** Unless it is `current`, no request starts. `closed` is an untitled document that was discarded. */
  status: "current" | "changed" | "invalid" | "closed";
  /** Set if `status` is `invalid`. */
  error?: RequestError;
}

/** Survives a window reload. */
export interface PersistedState {
  uri?: string;
  query?: string;
  section?: SectionId;
  features?: string[];
}

export interface RequestError {
  message: string;
  cancelled: boolean;
  diagnostics: (Note & { code: string; hint?: string })[];
}

export type Reply<T> = ({ result: T; error?: undefined } | { result?: undefined; error: RequestError }) & {
  /** The query that was run. */
  query: string;
  /** The locations in this reply are relative to the text after this many edits. */
  editCount: number;
};

export type PanelRequest =
  | { kind: "run"; command: keyof QueryCommands; fields: object; revision: number }
  | { kind: "applyTuning"; target: TuningTarget; weights: Tuning["weights"] };

export type HostMessage =
  | { kind: "query"; activeQuery: ActiveQuery; navigation?: Navigation }
  | { kind: "edit"; edit: DocumentEdit }
  | { kind: "progress"; id: number; activity: string }
  | { kind: "partialReply"; id: number; reply: Reply<unknown> }
  // `reply` is null if the request did not run, because its `revision` was superseded.
  | { kind: "reply"; id: number; reply: Reply<unknown> | null };

export type ExportFormat = "csv" | "json" | "svg";

export type PanelMessage =
  | { kind: "ready" }
  | { kind: "request"; id: number; request: PanelRequest }
  | { kind: "cancel"; id: number }
  | { kind: "setQuery"; query: string }
  | { kind: "setStrategy"; strategy: string | null }
  | { kind: "recompute" }
  | { kind: "reveal"; location: Location }
  | { kind: "copy"; text: string }
  | { kind: "save"; name: string; format: ExportFormat; text: string };
