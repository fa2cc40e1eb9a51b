/** The panel's running and completed requests. A request runs for as long as any component uses its key. */

import type { PanelRequest, Reply } from "../shared/messages";
import { postMessage, type RequestUpdate, sendRequest } from "./host";

const MAX_UNUSED_ENTRIES = 30;
/** The server applies only its latest tuning, and a fingerprint is valid for one revision. */
const UNCACHED_COMMANDS = new Set(["luck.tune", "luck.fingerprint"]);

type RunRequest = PanelRequest & { kind: "run" };

export interface CacheEntry extends RequestUpdate {
  id: number;
  request: RunRequest;
  reply?: Reply<unknown>;
}

/** In request order. */
const entries = new Map<string, CacheEntry>();
const referenceCounts = new Map<string, number>();
const listeners = new Set<() => void>();

function notifyListeners(): void {
  for (const listener of listeners) listener();
}

export function getEntry(key: string): CacheEntry | undefined {
  return entries.get(key);
}

/** Retains `key`, and calls `listener` when any entry changes. Returns the function that undoes both. */
export function subscribe(key: string, listener: () => void): () => void {
  referenceCounts.set(key, (referenceCounts.get(key) ?? 0) + 1);
  listeners.add(listener);
  return () => {
    listeners.delete(listener);
    // Deferred, so that a component that is remounted keeps its running request.
    queueMicrotask(() => releaseKey(key));
  };
}

function releaseKey(key: string): void {
  const remainingCount = (referenceCounts.get(key) ?? 0) - 1;
  if (remainingCount > 0) return void referenceCounts.set(key, remainingCount);
  referenceCounts.delete(key);
  const evicted = [...entries]
    .filter(([entryKey]) => !referenceCounts.has(entryKey))
    .slice(0, -MAX_UNUSED_ENTRIES)
    .map(([, entry]) => entry);
  const released = entries.get(key);
  if (released && (!released.reply?.result || UNCACHED_COMMANDS.has(released.request.command))) {
    evicted.push(released);
  }
  discardEntries((entry) => evicted.includes(entry));
}

export function startRequest(key: string, request: RunRequest): void {
  const { id, reply } = sendRequest(request, (update) => {
    Object.assign(entry, update);
    notifyListeners();
  });
  const entry: CacheEntry = { id, request };
  entries.set(key, entry);
  void reply.then((received) => {
    if (!received) return discardEntries((other) => other === entry);
    entry.reply = received;
    notifyListeners();
  });
  notifyListeners();
}

/** Cancels and forgets the matching entries. Those that a visible component uses are requested again. */
export function discardEntries(predicate: (entry: CacheEntry) => boolean): void {
  const matches = [...entries].filter(([, entry]) => predicate(entry));
  for (const [key, { id, reply }] of matches) {
    if (!reply) postMessage({ kind: "cancel", id });
    entries.delete(key);
  }
  if (matches.length > 0) notifyListeners();
}

/** Whether `entry` is waiting for an earlier request. The server runs one at a time. */
export function isQueued(entry: CacheEntry): boolean {
  const isRunning = ({ reply, activity, partialReply }: CacheEntry) =>
    !reply && (activity ?? partialReply) !== undefined;
  return (
    !entry.reply &&
    !isRunning(entry) &&
    [...entries.values()].some((other) => other.id < entry.id && isRunning(other))
  );
}
