/** The hooks with which a section reads the active query and runs commands on it. */

import { createContext } from "preact";
import { useContext, useLayoutEffect, useReducer, useRef } from "preact/hooks";
import type { ActiveQuery, Reply } from "../shared/messages";
import type { QueryCommands } from "../shared/protocol";
import { type CacheEntry, getEntry, startRequest, subscribe } from "./requestCache";

export const QueryContext = createContext<ActiveQuery | undefined>(undefined);
/** A hidden section starts no request, but keeps those that it has started. */
export const VisibilityContext = createContext(true);

export function useActiveQuery(): ActiveQuery {
  const activeQuery = useContext(QueryContext);
  if (!activeQuery) throw new Error("useActiveQuery requires a QueryContext provider.");
  return activeQuery;
}

export interface CommandState<T> {
  /** While `isPending`, this is the best result so far, or else the reply to the previous request. */
  reply?: Reply<T>;
  isPending: boolean;
  /** Whether `reply` answers an earlier request with other inputs. */
  isOutdated: boolean;
  /** Undefined until the request has been sent. */
  entry?: CacheEntry;
}

type Command = keyof QueryCommands;

/** Runs `command` on the active query, and again when `fields` or the code that it calls change. */
export function useCommand<C extends Command>(
  command: C,
  fields: QueryCommands[C]["params"] & { feature?: string },
): CommandState<QueryCommands[C]["result"]> {
  const { revision } = useActiveQuery();
  const isVisible = useContext(VisibilityContext);
  const wasVisibleRef = useRef(false);
  wasVisibleRef.current ||= isVisible;
  const { feature } = fields;
  // A feature can call functions that the query does not.
  const featureCheck = useRequest(
    "luck.fingerprint",
    { feature },
    revision,
    !!feature && wasVisibleRef.current,
  );
  const version = feature && (featureCheck.reply?.result?.fingerprint ?? featureCheck.reply?.error?.message);
  return useRequest(command, fields, version, isVisible && !(feature && featureCheck.isPending));
}

/** `version` is any further value on which the result depends. */
function useRequest<C extends Command>(
  command: C,
  fields: object,
  version: string | number | undefined,
  isEnabled: boolean,
): CommandState<QueryCommands[C]["result"]> {
  const { documentId, query, fingerprint, revision, status } = useActiveQuery();
  const key = JSON.stringify([documentId, query, fingerprint, version, command, fields]);
  const [, rerender] = useReducer<number, void>((renderCount) => renderCount + 1, 0);
  useLayoutEffect(() => subscribe(key, () => rerender()), [key]);
  useLayoutEffect(() => {
    if (isEnabled && status === "current" && !getEntry(key)) {
      startRequest(key, { kind: "run", command, fields, revision });
    }
  });

  const entry = getEntry(key);
  const last = useRef<{ key: string; reply: Reply<unknown> } | undefined>(undefined);
  // A cancelled request keeps its best result. So does one that is sent again, to resume it.
  const isInterrupted = entry?.reply?.error?.cancelled;
  const latestReply = isInterrupted ? entry.partialReply : (entry?.reply ?? entry?.partialReply);
  if (latestReply) last.current = { key, reply: latestReply };
  const isOutdated = last.current?.key !== key || (!entry?.reply && !!last.current.reply.error);
  const reply = isInterrupted && isOutdated ? entry.reply : last.current?.reply;
  return {
    reply: reply as Reply<QueryCommands[C]["result"]> | undefined,
    isPending: !entry?.reply,
    isOutdated: isOutdated && !isInterrupted,
    entry,
  };
}
