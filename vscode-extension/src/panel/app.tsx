/** The panel's root: the query, the strategy, and a tab for each section. */

import { useLayoutEffect, useState } from "preact/hooks";
import type { ActiveQuery, SectionId } from "../shared/messages";
import { describeStrategy } from "../shared/strategies";
import { OptionGroup, TextField } from "./components/controls";
import { ErrorNotice, MessageText } from "./components/result";
import { ValueDialogProvider } from "./components/valueDialog";
import { QueryContext, VisibilityContext } from "./hooks";
import { addHostListener, getPersistedState, persistState, postMessage } from "./host";
import { discardEntries } from "./requestCache";
import { SECTIONS } from "./sections";
import { type LensTarget, LensTargetContext } from "./sections/tuning";

const TABS = Object.entries(SECTIONS).map(([id, { title }]) => ({ value: id as SectionId, label: title }));

export function App() {
  const [activeQuery, setActiveQuery] = useState<ActiveQuery>();
  const [section, setSection] = useState(() => getPersistedState().section ?? "distribution");
  const [lensTarget, setLensTarget] = useState<LensTarget>();

  useLayoutEffect(() => {
    let previous: ActiveQuery | undefined;
    const removeListener = addHostListener((message) => {
      if (message.kind !== "query") return;
      const { activeQuery: next, navigation } = message;
      const isOtherDocument = previous !== undefined && previous.documentId !== next.documentId;
      if (isOtherDocument) persistState({ features: [] });
      if (isOtherDocument || previous?.query !== next.query) setLensTarget(undefined);
      persistState({ uri: next.uri, query: next.query });
      setActiveQuery((previous = next));
      if (!navigation) return;
      setSection(navigation.section);
      if (navigation.target) setLensTarget({ target: navigation.target, clickId: next.revision });
      retryOnClick(next);
    });
    postMessage({ kind: "ready" });
    return removeListener;
  }, []);
  useLayoutEffect(() => persistState({ section }), [section]);

  if (!activeQuery) return null;
  const { documentId, fingerprint, status, error } = activeQuery;
  const isCompiled = fingerprint !== null;
  return (
    <QueryContext.Provider value={activeQuery}>
      <header>
        <QueryControls activeQuery={activeQuery} />
        <OptionGroup role="tab" label="Sections" options={TABS} value={section} onChange={setSection} />
        {/* An error in the query is shown once, and not by each request. */}
        {error && !isCompiled ? <ErrorNotice error={error} /> : <StaleNotice activeQuery={activeQuery} />}
      </header>
      <main key={documentId} class={status === "current" ? "" : "stale"} hidden={!isCompiled}>
        <ValueDialogProvider>
          <LensTargetContext.Provider value={lensTarget}>
            {Object.entries(SECTIONS).map(([id, { title, Section }]) => (
              <div key={id} role="tabpanel" aria-label={title} hidden={id !== section}>
                <VisibilityContext.Provider value={id === section}>
                  <Section />
                </VisibilityContext.Provider>
              </div>
            ))}
          </LensTargetContext.Provider>
        </ValueDialogProvider>
      </main>
    </QueryContext.Provider>
  );
}

/** A click on a lens repeats failed requests, and a distribution that the server no longer has for its hints. */
function retryOnClick({ query, queries, hasInlineResult }: ActiveQuery): void {
  const lacksHints = queries.includes(query) && !hasInlineResult;
  discardEntries(
    ({ reply, request: { command, fields } }) =>
      reply?.error !== undefined ||
      (lacksHints && reply?.query === query && command === "luck.distribution" && !("feature" in fields)),
  );
}

function QueryControls({
  activeQuery: { query, queries, strategy, strategies },
}: {
  activeQuery: ActiveQuery;
}) {
  const strategyOptions = [...new Set([null, ...strategies, strategy])].map((name) => ({
    value: name,
    label: name ?? "none",
    tooltip: describeStrategy(name),
  }));
  const otherQueries = queries.filter((other) => other !== query);
  const setQuery = (text: string) => postMessage({ kind: "setQuery", query: text });
  return (
    <>
      <div class="query row">
        <span class="prompt" aria-hidden="true">
          {">>>"}
        </span>
        <TextField label="Query" value={query} onEnter={setQuery} />
        {otherQueries.length > 0 && (
          <select
            aria-label="Other queries"
            value=""
            onChange={(event) => setQuery(event.currentTarget.value)}
          >
            <option value="" disabled>
              Other queries
            </option>
            {otherQueries.map((other) => (
              <option key={other} value={other}>
                {other}
              </option>
            ))}
          </select>
        )}
      </div>
      <div class="row">
        <span class="muted">Backtracking</span>
        <OptionGroup
          label="Backtracking strategy"
          options={strategyOptions}
          value={strategy}
          onChange={(name) => postMessage({ kind: "setStrategy", strategy: name })}
        />
      </div>
    </>
  );
}

function StaleNotice({ activeQuery: { status, error } }: { activeQuery: ActiveQuery }) {
  if (status === "current") return null;
  const reason = {
    changed: "The query, the code that it calls or the settings have changed.",
    invalid: error?.diagnostics[0]?.message ?? error?.message ?? "",
    closed: "The untitled file was closed without saving.",
  }[status];
  return (
    <div class="notice warning" role="status">
      <span class="message">
        <strong>Out of date.</strong> <MessageText text={reason} />
      </span>
      {status !== "invalid" && (
        <button class="primary" onClick={() => postMessage({ kind: "recompute" })}>
          {status === "closed" ? "Reopen" : "Recompute"}
        </button>
      )}
    </div>
  );
}
