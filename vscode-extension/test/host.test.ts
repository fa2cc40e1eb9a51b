/** The save dialog, source columns, code actions, tuning and stored strategies, against a mock of VS Code on Windows. */

import { beforeEach, expect, test, vi } from "vitest";
import * as vscode from "vscode";
import { URI } from "vscode-uri";
import { applyVersionedEdit, getDocumentVersions, guardCodeAction } from "../src/host/codeActions";
import { applyTuning, chooseSourceColumn, saveExport } from "../src/host/editorActions";
import type { ServerConnection } from "../src/host/server";
import { StrategyStore } from "../src/host/strategyStore";

const mockState = vi.hoisted(() => ({ strategySetting: "none", tabGroups: [] as object[] }));

vi.mock("vscode", async () => {
  const { URI, Utils } = await import("vscode-uri");
  return {
    Uri: { parse: (text: string) => URI.parse(text), joinPath: Utils.joinPath },
    ViewColumn: { One: 1, Two: 2 },
    TabInputText: class {
      constructor(readonly uri: unknown) {}
    },
    window: {
      showSaveDialog: vi.fn(),
      get tabGroups() {
        return { all: mockState.tabGroups };
      },
    },
    workspace: {
      workspaceFolders: [{ uri: URI.parse("file:///c%3A/My%20Project") }],
      textDocuments: [{ uri: URI.parse("file:///c%3A/My%20Project/src/a.luck"), version: 1 }],
      applyEdit: vi.fn(),
      asRelativePath: () => "a.luck",
      fs: { writeFile: vi.fn() },
      getConfiguration: () => ({ get: () => mockState.strategySetting }),
    },
  };
});

const SOURCE_URI = "file:///c%3A/My%20Project/src/a.luck";
const EXPORT = { name: "distribution", format: "csv", text: "∅,1/3\n" } as const;
const showSaveDialog = vi.mocked(vscode.window.showSaveDialog);

beforeEach(() => {
  vi.resetAllMocks();
  Object.assign(mockState, { strategySetting: "none", tabGroups: [] });
});

test.each([
  [SOURCE_URI, "/c:/My Project/src/distribution.csv"],
  ["untitled:Untitled-1", "/c:/My Project/distribution.csv"],
])(
  "an export from %s defaults to %s, and is written where the user chooses",
  async (sourceUri, expectedPath) => {
    const outputUri = URI.parse("file:///d%3A/out.csv");
    showSaveDialog.mockResolvedValue(outputUri);
    await saveExport(sourceUri, EXPORT);
    expect(showSaveDialog.mock.lastCall?.[0]?.defaultUri?.path).toBe(expectedPath);
    expect(vscode.workspace.fs.writeFile).toHaveBeenCalledWith(outputUri, Buffer.from(EXPORT.text, "utf8"));
  },
);

test("a cancelled save dialog writes nothing", async () => {
  await saveExport(SOURCE_URI, EXPORT);
  expect(vscode.workspace.fs.writeFile).not.toHaveBeenCalled();
});

test.each([
  { panelColumn: 1, sourceColumns: [], expected: 2 },
  { panelColumn: 1, sourceColumns: [1], expected: 2 },
  { panelColumn: 2, sourceColumns: [], expected: 1 },
  { panelColumn: 2, sourceColumns: [2, 3], expected: 3 },
])("the source never covers the panel: %j", ({ panelColumn, sourceColumns, expected }) => {
  const tabs = [{ input: new vscode.TabInputText(URI.parse(SOURCE_URI)) }];
  mockState.tabGroups = sourceColumns.map((viewColumn) => ({ viewColumn, tabs }));
  expect(chooseSourceColumn(SOURCE_URI, panelColumn)).toBe(expected);
});

test.each([
  { retunedWeight: "2", isApplied: true },
  { retunedWeight: "3", isApplied: false },
])(
  "only the displayed weights are applied after the server discards them: %j",
  async ({ retunedWeight, isApplied }) => {
    const execute = vi.fn().mockRejectedValueOnce(new Error("Tune again."));
    execute.mockResolvedValueOnce({ weights: [{ before: "1", after: retunedWeight }] });
    const request = { target: { feature: "@size", mean: "3" }, weights: [{ before: "1", after: "2" }] };
    const server = { execute } as unknown as ServerConnection;
    const [outcome] = await Promise.allSettled([
      applyTuning(server, { uri: SOURCE_URI, query: "f" }, request, {}),
    ]);
    expect(outcome.status).toBe(isApplied ? "fulfilled" : "rejected");
    expect(execute.mock.lastCall?.[0]).toBe(isApplied ? "luck.applyTuning" : "luck.tune");
  },
);

test("each query keeps its strategy until the setting changes", async () => {
  const values = new Map<string, unknown>();
  const storage = {
    get: (key: string) => values.get(key),
    update: async (key: string, value: unknown) => void values.set(key, JSON.parse(JSON.stringify(value))),
  } as unknown as vscode.Memento;
  const [first, second, third] = ["f", "g", "h"].map((query) => ({ uri: SOURCE_URI, query }));
  await new StrategyStore(storage).set(first, null);
  await new StrategyStore(storage).set(second, "parent");

  const store = new StrategyStore(storage);
  expect([store.get(first), store.get(second), store.get(third), store.get()]).toEqual([
    null,
    "parent",
    undefined,
    "parent",
  ]);
  mockState.strategySetting = "restart";
  expect(store.get(second)).toBeUndefined();
});

test("a code action is rejected once its document has changed", async () => {
  const edit = { entries: () => [[URI.parse(SOURCE_URI), []]] } as unknown as vscode.WorkspaceEdit;
  const action = guardCodeAction<vscode.CodeAction>({ title: "Fix", edit }, getDocumentVersions());
  const runAction = () =>
    applyVersionedEdit(...(action.command?.arguments as Parameters<typeof applyVersionedEdit>));
  expect(action.edit).toBeUndefined();
  await runAction();
  Object.assign(vscode.workspace.textDocuments[0] ?? {}, { version: 2 });
  await expect(runAction()).rejects.toThrow("a.luck changed");
  expect(vscode.workspace.applyEdit).toHaveBeenCalledExactlyOnceWith(edit);
});
