// @vitest-environment happy-dom
/** The panel's requests, against a mock extension host. */

import { act, cleanup, fireEvent, render, screen } from "@testing-library/preact";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { App } from "../src/panel/app";
import type { ActiveQuery, HostMessage, Navigation, PanelMessage } from "../src/shared/messages";

const mockHost = vi.hoisted(() => {
  const host = { messages: [] as PanelMessage[], state: {} };
  vi.stubGlobal("acquireVsCodeApi", () => ({
    postMessage: (message: PanelMessage) => host.messages.push(JSON.parse(JSON.stringify(message))),
    getState: () => host.state,
    setState: (state: object) => (host.state = state),
  }));
  return host;
});

const DISTRIBUTION = {
  strategy: null,
  method: "exact",
  outcomes: [{ value: "1", p: "1" }],
  ...{ omitted: "0", fail: "0", diverge: "0", unexplored: "0", blame: [], notes: [] },
};
const TUNING = {
  ...{ feature: "@size", strategy: "local", met: true, verdict: "Target met." },
  ...{ weights: [{ before: "1", after: "2" }], before: DISTRIBUTION, after: DISTRIBUTION },
};
const CANCELLED = { message: "", cancelled: true, diagnostics: [] };

let activeQuery: ActiveQuery;
let lastDocumentId = 0;

async function postToPanel(data: HostMessage) {
  await act(async () => {
    window.dispatchEvent(new MessageEvent("message", { data }));
    await new Promise((resolve) => setTimeout(resolve));
  });
}

function updateQuery(changes: Partial<ActiveQuery> = {}, navigation?: Navigation) {
  activeQuery = { ...activeQuery, revision: activeQuery.revision + 1, ...changes };
  return postToPanel({ kind: "query", activeQuery, navigation });
}

/** `name` is a command, or `applyTuning`. */
function listRequests(name: string, feature?: string) {
  return mockHost.messages.flatMap((message) => {
    if (message.kind !== "request") return [];
    const { id, request } = message;
    const fields: { feature?: string } = request.kind === "run" ? request.fields : {};
    const requestName = request.kind === "run" ? request.command : request.kind;
    return requestName === name && (!feature || fields.feature === feature) ? { id, fields } : [];
  });
}

function replyToLast(
  name: string,
  outcome: { result: unknown } | { error: typeof CANCELLED },
  feature?: string,
) {
  const id = listRequests(name, feature).at(-1)?.id ?? -1;
  return postToPanel({ kind: "reply", id, reply: { query: activeQuery.query, editCount: 0, ...outcome } });
}

const listMessages = (kind: PanelMessage["kind"]) =>
  mockHost.messages.filter((message) => message.kind === kind);
const getButton = (name: string) => screen.getByRole<HTMLButtonElement>("button", { name });
const selectTab = (name: string) => fireEvent.click(screen.getByRole("tab", { name }));
const submitTuning = () => fireEvent.submit(getButton("Tune").form as HTMLFormElement);

beforeEach(() => {
  Object.assign(mockHost, { messages: [], state: {} });
  activeQuery = {
    ...{ documentId: ++lastDocumentId, uri: "file:///a.luck", query: "f 1", queries: ["f 1"] },
    ...{ strategy: null, strategies: ["local"], fingerprint: "a", revision: 0 },
    ...{ hasInlineResult: true, status: "current" },
  };
  render(<App />);
});
afterEach(async () => {
  cleanup();
  await new Promise((resolve) => setTimeout(resolve));
});

test("a running request survives an unrelated edit, an error, a tab switch and a second click", async () => {
  await updateQuery();
  await updateQuery();
  await updateQuery({ status: "invalid" });
  await updateQuery({ status: "current" });
  selectTab("Samples");
  await updateQuery({ hasInlineResult: false }, { section: "distribution" });
  expect(listRequests("luck.distribution")).toHaveLength(1);
  expect(listMessages("cancel")).toEqual([]);

  await updateQuery({ fingerprint: "b", status: "changed" });
  expect(listMessages("cancel")).toHaveLength(2);
  expect(listRequests("luck.distribution")).toHaveLength(1);
});

const ESTIMATE = {
  ...{ ...DISTRIBUTION, method: "estimate", samples: 8, omitted: "1/4", depth: 20, raised: ["depth"] },
  outcomes: [{ value: "1", p: "3/4", interval: [0.4, 0.9] }],
  seenOnce: { count: 2, values: ["7", "9"] },
};

function publishPartialResult(result: unknown) {
  const id = listRequests("luck.distribution").at(-1)?.id ?? -1;
  return postToPanel({ kind: "partialReply", id, reply: { query: activeQuery.query, editCount: 0, result } });
}

test("an estimate stays in view, undimmed, through Cancel and Resume until the exact result", async () => {
  const getBadge = () => document.querySelector(".result:not(.outdated) .badge")?.textContent;
  await updateQuery();
  await publishPartialResult(ESTIMATE);
  const card = screen.getByRole("region", { name: "Likeliest values" });
  expect(getBadge()).toBe("estimate · 8 samples");

  await replyToLast("luck.distribution", { error: CANCELLED });
  expect(getBadge()).toBe("estimate · 8 samples");
  fireEvent.click(getButton("Resume"));
  expect(listRequests("luck.distribution")).toHaveLength(2);
  expect(getBadge()).toBe("estimate · 8 samples");

  await replyToLast("luck.distribution", { result: DISTRIBUTION });
  expect(getBadge()).toBe("exact");
  expect(screen.getByRole("region", { name: "Likeliest values" })).toBe(card);
});

test("an export has the values seen once, without a probability, and the raised depth", async () => {
  await updateQuery();
  await publishPartialResult(ESTIMATE);
  fireEvent.click(getButton("Export as CSV"));
  const [header, , seenOnceRow] = (listMessages("save")[0] as { text: string }).text.split("\n");
  expect(header).toMatch(/,query,depth,pi values seen once$/);
  expect(seenOnceRow).toBe("7,,,,,8,f 1,20,2");
});

test("a feature with many values is exported in bins, with its quantiles", async () => {
  const bins = [{ low: "0", high: "9", p: "1" }];
  const result = { ...DISTRIBUTION, omitted: "1/2", histogram: { bins, quantiles: { 50: "4" } } };
  await updateQuery({}, { section: "features" });
  await replyToLast("luck.fingerprint", { result: { fingerprint: "x" } }, "@size");
  await replyToLast("luck.distribution", { result }, "@size");
  fireEvent.click(getButton("Export as CSV"));
  expect(listMessages("save")).toMatchObject([
    { text: "value,pi (exact),pi as a decimal,query,feature,pi quantiles\n0..9,1,1,f 1,'@size,50%: 4\n" },
  ]);
});

test("an export is disabled until the result is the current query's, and names that query", async () => {
  await updateQuery();
  await replyToLast("luck.distribution", { result: DISTRIBUTION });
  await updateQuery({ query: "f 2", fingerprint: "b" });
  expect(getButton("Export as CSV").disabled).toBe(true);

  await replyToLast("luck.distribution", { result: DISTRIBUTION });
  fireEvent.click(getButton("Export as CSV"));
  expect(listMessages("save")).toMatchObject([
    { text: "value,pi (exact),pi as a decimal,query\n1,1,1,f 2\n" },
  ]);
});

test("returning to an earlier query reuses its result", async () => {
  await updateQuery();
  await replyToLast("luck.distribution", { result: DISTRIBUTION });
  await updateQuery({ query: "f 2", fingerprint: "b" });
  await updateQuery({ query: "f 1", fingerprint: "a" });
  expect(listRequests("luck.distribution")).toHaveLength(2);
  expect(getButton("Export as CSV").disabled).toBe(false);
});

test("a histogram is recomputed only when the code of its feature changes", async () => {
  const requestCounts = [];
  for (const fingerprint of ["x", "x", "y"]) {
    await updateQuery({}, { section: "features" });
    await replyToLast("luck.fingerprint", { result: { fingerprint } }, "@size");
    requestCounts.push(listRequests("luck.distribution", "@size").length);
  }
  expect(requestCounts).toEqual([1, 1, 2]);
});

test("an error in the query is shown once", async () => {
  const error = { message: "Unknown name t.", cancelled: false, diagnostics: [] };
  await updateQuery({ fingerprint: null, status: "invalid", error }, { section: "features" });
  expect(screen.getAllByText(/Unknown name t/)).toHaveLength(1);
  expect(listMessages("request")).toEqual([]);
});

async function startTuning() {
  await updateQuery({}, { section: "tuning", target: { feature: "@size", mean: "3" } });
  await replyToLast("luck.fingerprint", { result: { fingerprint: "x" } });
  expect(listRequests("luck.tune")).toHaveLength(1);
}

test("Tune runs again after Cancel", async () => {
  await startTuning();
  await replyToLast("luck.tune", { error: CANCELLED });
  submitTuning();
  expect(listRequests("luck.tune")).toHaveLength(2);
});

test.each([{ documentId: -1 }, { query: "f 2" }])("a tuning target is cleared by %j", async (changes) => {
  await startTuning();
  await updateQuery(changes);
  await replyToLast("luck.fingerprint", { result: { fingerprint: "y" } });
  expect(listRequests("luck.tune")).toHaveLength(1);
  expect(screen.getByLabelText<HTMLInputElement>("Target mean").value).toBe("");
});

test("a double click applies the weights once", async () => {
  await startTuning();
  await replyToLast("luck.tune", { result: TUNING });
  fireEvent.click(getButton("Apply weights"));
  await replyToLast("applyTuning", { result: null });
  fireEvent.click(getButton("Apply weights"));
  expect(listRequests("applyTuning")).toHaveLength(1);
});

test("shares may be separated by commas", async () => {
  await updateQuery({}, { section: "tuning" });
  fireEvent.click(screen.getByRole("radio", { name: "Shares" }));
  screen.getByLabelText<HTMLInputElement>("Target shares").value = "0=10%, 1=20%";
  submitTuning();
  await replyToLast("luck.fingerprint", { result: { fingerprint: "x" } });
  expect(listRequests("luck.tune")).toMatchObject([{ fields: { shares: ["0=10%", "1=20%"] } }]);
});
