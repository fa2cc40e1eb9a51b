/** The parts of any result: progress, errors, the method badge, and links to the source. */

import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import { isSameUri, mapLocation } from "../../shared/edits";
import type { RequestError } from "../../shared/messages";
import type { Distribution, Location, Method, Note, Reason, SourceReference } from "../../shared/protocol";
import { type CommandState, useActiveQuery } from "../hooks";
import { getEditsSince, postMessage } from "../host";
import { type CacheEntry, discardEntries, isQueued } from "../requestCache";
import { listDistributions } from "../tables";

export const REASON_DESCRIPTIONS: Record<Reason, string> = {
  false: "the predicate is False",
  "empty-domain": "no integer satisfies the constraints",
  depth: "the depth limit is reached",
  "integer-range": "outside the integer range",
  "no-weight": "no option has a positive weight",
};

/** Describes the reply that the nearest `AsyncResult` displays. */
export const ResultContext = createContext({ query: "", editCount: Infinity, isCurrent: false });

interface AsyncResultProps<T> {
  state: CommandState<T>;
  children: (result: T) => ComponentChildren;
}

/** Until a request has a result, the previous one stays, dimmed, so that the layout does not shift. */
export function AsyncResult<T>({
  state: { reply, isPending, isOutdated, entry },
  children,
}: AsyncResultProps<T>) {
  const { status } = useActiveQuery();
  const isCurrent = !isOutdated && status === "current";
  const wasProgressive = reply?.result !== undefined && !isOutdated && entry?.partialReply !== undefined;
  return (
    <div
      class={isOutdated && status === "current" ? "result outdated" : "result"}
      aria-busy={isPending && status === "current"}
    >
      {isPending && entry && <Progress entry={entry} isFirstRequest={!reply} />}
      {!isPending && wasProgressive && <Completion entry={entry} />}
      {reply && (
        <ResultContext.Provider value={{ query: reply.query, editCount: reply.editCount, isCurrent }}>
          {reply.error ? <ErrorNotice error={reply.error} entry={entry} /> : children(reply.result)}
        </ResultContext.Provider>
      )}
    </div>
  );
}

/** Replaces the progress line above a result that improved in view, so that the result does not move. */
function Completion({ entry }: { entry: CacheEntry }) {
  const result = entry.reply?.result as Distribution | undefined;
  if (result && listDistributions(result).every(({ method }) => method === "exact")) {
    return <p class="progress row muted">Finished.</p>;
  }
  return (
    <p class="progress row muted">
      {result ? "Stopped without an exact result." : "Cancelled. This is the best result so far."}
      <button class="link" onClick={() => discardEntries((other) => other === entry)}>
        Resume
      </button>
    </p>
  );
}

function Progress({ entry, isFirstRequest }: { entry: CacheEntry; isFirstRequest: boolean }) {
  if (isQueued(entry)) {
    return (
      <p class="progress row muted">
        Waiting for an earlier computation…
        <button class="link" onClick={() => discardEntries(({ id, reply }) => id < entry.id && !reply)}>
          Cancel it and run this now
        </button>
      </p>
    );
  }
  if (entry.activity === undefined && !entry.partialReply)
    return isFirstRequest ? <p class="progress row muted">Computing…</p> : null;
  return (
    <p class="progress row muted">
      Computing…
      <button class="link" onClick={() => postMessage({ kind: "cancel", id: entry.id })}>
        Cancel
      </button>
      <span class="activity">{entry.activity}</span>
    </p>
  );
}

/** A server message, in which backticks delimit code. */
export function MessageText({ text }: { text: string }) {
  return (
    <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>
  );
}

export function ErrorNotice({ error, entry }: { error: RequestError; entry?: CacheEntry }) {
  const { message, cancelled, diagnostics } = error;
  const notes: (Note & { hint?: string })[] =
    diagnostics.length > 0 ? diagnostics : [{ message: cancelled ? "Cancelled." : message }];
  function retry() {
    // The status bar cancels all requests at once, so they are retried together.
    discardEntries((other) => (other === entry || cancelled) && other.reply?.error !== undefined);
    postMessage({ kind: "recompute" });
  }
  return (
    <div class={cancelled ? "notice" : "notice error"} role="alert">
      {notes.map((note, index) => (
        <span key={index} class="message">
          <MessageText text={[note.message, note.hint].filter(Boolean).join(" ")} />{" "}
          <SourceLink reference={note} />
        </span>
      ))}
      <button onClick={retry}>Try again</button>
    </div>
  );
}

const METHOD_DESCRIPTIONS: Record<Method, string> = {
  exact: "Every figure is an exact fraction.",
  bounds: "Each true probability lies between the one shown and that plus the unexplored share.",
  estimate: "Frequencies among random samples, with 95% confidence intervals.",
};

export function MethodBadge({
  method,
  samples,
  series,
}: {
  method: Method;
  samples?: number | null;
  series?: string;
}) {
  return (
    <span class={`badge ${method}`} title={METHOD_DESCRIPTIONS[method]}>
      {series && `${series}: `}
      {method}
      {!!samples && ` · ${samples.toLocaleString("en")} ${samples === 1 ? "sample" : "samples"}`}
    </span>
  );
}

/** Returns a function that selects a location of the enclosing result in the editor's current text. */
export function useReveal(): (location?: Location | null) => void {
  const { editCount } = useContext(ResultContext);
  return (location) => {
    if (location) postMessage({ kind: "reveal", location: mapLocation(location, getEditsSince(editCount)) });
  };
}

export function SourceLink({ reference: { location } }: { reference: SourceReference }) {
  const activeQuery = useActiveQuery();
  const { editCount } = useContext(ResultContext);
  const reveal = useReveal();
  if (!location) return null;
  const { uri, range } = mapLocation(location, getEditsSince(editCount));
  const prefix = isSameUri(uri, activeQuery.uri)
    ? "line "
    : `${decodeURIComponent(uri.slice(uri.lastIndexOf("/") + 1))}:`;
  return (
    <button class="link" title="Go to the source" onClick={() => reveal(location)}>
      {prefix}
      {range.start.line + 1}
    </button>
  );
}

export function Notes({ notes }: { notes: Note[] }) {
  return (
    <>
      {notes.map((note, index) => (
        <p key={index} class="notice">
          <span class="message">
            <MessageText text={note.message} />
          </span>{" "}
          <SourceLink reference={note} />
        </p>
      ))}
    </>
  );
}
