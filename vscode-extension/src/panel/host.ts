/** The webview's connection to the extension host. */

import type { DocumentEdit } from "../shared/edits";
import type { HostMessage, PanelMessage, PanelRequest, PersistedState, Reply } from "../shared/messages";

const vscode = acquireVsCodeApi<PersistedState>();
const edits: DocumentEdit[] = [];
let lastRequestId = 0;

export function postMessage(message: PanelMessage): void {
  vscode.postMessage(message);
}

/** Returns the function that removes the listener. */
export function addHostListener(listener: (message: HostMessage) => void): () => void {
  const onMessage = (event: MessageEvent<HostMessage>) => listener(event.data);
  window.addEventListener("message", onMessage);
  return () => window.removeEventListener("message", onMessage);
}

addHostListener((message) => message.kind === "edit" && edits.push(message.edit));

/** The edits that followed the first `editCount`. */
export function getEditsSince(editCount: number): DocumentEdit[] {
  return edits.slice(edits.findLastIndex(({ index }) => index < editCount) + 1);
}

export function getPersistedState(): PersistedState {
  return vscode.getState() ?? {};
}

export function persistState(update: PersistedState): void {
  vscode.setState({ ...getPersistedState(), ...update });
}

export interface RequestUpdate {
  /** The server's last progress message. */
  activity?: string;
  /** The best result so far. */
  partialReply?: Reply<unknown>;
}

/** `reply` resolves to null if the request was superseded by an edit before it started. */
export function sendRequest(request: PanelRequest, onUpdate?: (update: RequestUpdate) => void) {
  const id = ++lastRequestId;
  const { promise: reply, resolve } = Promise.withResolvers<Reply<unknown> | null>();
  const removeListener = addHostListener((message) => {
    if (message.kind === "progress" && message.id === id) onUpdate?.({ activity: message.activity });
    if (message.kind === "partialReply" && message.id === id) onUpdate?.({ partialReply: message.reply });
    if (message.kind === "reply" && message.id === id) resolve(message.reply);
  });
  postMessage({ kind: "request", id, request });
  return { id, reply: reply.finally(removeListener) };
}
