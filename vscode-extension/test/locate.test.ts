/** Server and interpreter discovery, against mocks of VS Code, PATH and child processes, with Windows paths. */

import type * as vscode from "vscode";
import { beforeEach, expect, test, vi } from "vitest";
import { locateServer, ServerSettingError } from "../src/host/locate";
import { findPython } from "../src/host/python";

interface Program {
  minorVersion?: number;
  hasServer?: boolean;
}

const WORKSPACE = "C:\\My Project";
const SELECTED_PYTHON = `${WORKSPACE}\\.venv\\Scripts\\python.exe`;

const mockState = vi.hoisted(() => ({
  setting: "",
  isTrusted: true,
  pythonExtension: "working" as "working" | "missing" | "failing",
  /** By absolute path, in PATH order. Programs in the workspace or the home directory are not on PATH. */
  programs: {} as Record<string, Program>,
}));

vi.mock("node:path", async () => (await vi.importActual<typeof import("node:path")>("node:path")).win32);
vi.mock("node:os", () => ({ homedir: () => "C:\\Users\\me" }));
vi.mock("vscode", () => ({
  workspace: {
    getConfiguration: () => ({ get: () => mockState.setting }),
    get isTrusted() {
      return mockState.isTrusted;
    },
    get workspaceFolders() {
      return [{ uri: { fsPath: WORKSPACE } }];
    },
  },
  extensions: {
    getExtension() {
      const environments = {
        getActiveEnvironmentPath: () => ({ path: SELECTED_PYTHON }),
        async resolveEnvironment({ path }: { path: string }) {
          if (mockState.pythonExtension === "failing") throw new Error("Cannot resolve the environment.");
          return { executable: { uri: { fsPath: path } } };
        },
      };
      return mockState.pythonExtension === "missing"
        ? undefined
        : { activate: async () => ({ environments }) };
    },
  },
}));
vi.mock("which", () => ({
  async default(name: string, { all }: { all?: boolean }) {
    const matches = Object.keys(mockState.programs).filter(
      (file) => file === name || /^C:\\\w+\\([^\\]+)\.(exe|bat)$/.exec(file)?.[1] === name,
    );
    return matches.length === 0 ? null : all ? matches : matches[0];
  },
}));
vi.mock("node:child_process", () => ({
  // Like the real one, the promisified function throws synchronously for a batch file.
  execFile: Object.assign(() => {}, {
    [Symbol.for("nodejs.util.promisify.custom")](file: string, args: string[]) {
      if (file.endsWith(".bat")) throw new Error("spawn EINVAL");
      const { minorVersion = 0, hasServer = false } = mockState.programs[file] ?? {};
      const code = args.at(-1) ?? "";
      const isTooOld = minorVersion < Number(/version_info < \(3, (\d+)\)/.exec(code)?.[1] ?? 0);
      const fails = isTooOld || (code.includes("luck_ls") && !hasServer);
      return fails ? Promise.reject(new Error("Exit status 1")) : Promise.resolve({});
    },
  }),
}));
vi.mock("../src/host/environment", () => ({
  ManagedEnvironment: { open: async () => ({ findInterpreter: async () => "managed" }) },
}));

const locateCommand = async () => (await locateServer({} as vscode.ExtensionContext))?.command;

beforeEach(() => {
  Object.assign(mockState, { setting: "", isTrusted: true, pythonExtension: "working" });
  mockState.programs = {
    "C:\\bin\\luck-ls.exe": {},
    "C:\\bin\\custom.exe": {},
    [SELECTED_PYTHON]: { minorVersion: 15, hasServer: true },
  };
});

test("the order is the setting, the selected Python, PATH, and the managed environment", async () => {
  mockState.setting = "custom";
  expect(await locateCommand()).toBe("C:\\bin\\custom.exe");
  mockState.setting = "";
  expect(await locateCommand()).toBe(SELECTED_PYTHON);
  mockState.programs[SELECTED_PYTHON] = { minorVersion: 15 };
  expect(await locateCommand()).toBe("C:\\bin\\luck-ls.exe");
  mockState.programs = {};
  expect(await locateCommand()).toBe("managed");
});

test.each([
  ["is too old", () => (mockState.programs[SELECTED_PYTHON] = { minorVersion: 14, hasServer: true })],
  ["is in an untrusted workspace", () => (mockState.isTrusted = false)],
  ["cannot be resolved", () => (mockState.pythonExtension = "failing")],
  ["has no extension", () => (mockState.pythonExtension = "missing")],
])("the selected Python is skipped if it %s", async (_, arrange) => {
  arrange();
  expect(await locateCommand()).toBe("C:\\bin\\luck-ls.exe");
});

test("an invalid setting is reported with its value", async () => {
  mockState.setting = "missing";
  await expect(locateCommand()).rejects.toThrow('luck.server.path is "missing"');
});

test.each(["bin\\luck-ls.exe", "${workspaceFolder}/bin/luck-ls.exe"])(
  "%s resolves against the workspace only if it is trusted",
  async (setting) => {
    const serverPath = `${WORKSPACE}\\bin\\luck-ls.exe`;
    Object.assign(mockState, { setting, programs: { [serverPath]: {} } });
    expect(await locateCommand()).toBe(serverPath);
    mockState.isTrusted = false;
    await expect(locateCommand()).rejects.toThrow(ServerSettingError);
  },
);

test("~ in the setting is the home directory", async () => {
  const serverPath = "C:\\Users\\me\\bin\\luck-ls.exe";
  Object.assign(mockState, { setting: "~\\bin\\luck-ls.exe", programs: { [serverPath]: {} } });
  expect(await locateCommand()).toBe(serverPath);
});

test.each(["C:\\new\\python3.15.exe", "C:\\new\\python3.exe", "C:\\new\\python3.16.exe", SELECTED_PYTHON])(
  "%s is found after a shim that throws and an old interpreter",
  async (expected) => {
    mockState.programs = {
      "C:\\shims\\python3.bat": { minorVersion: 15 },
      "C:\\old\\python3.exe": { minorVersion: 14 },
      [expected]: { minorVersion: 15 },
    };
    expect(await findPython()).toBe(expected);
  },
);

test("no interpreter is found if all are too old", async () => {
  mockState.programs = { "C:\\old\\python.exe": { minorVersion: 14 } };
  expect(await findPython()).toBeUndefined();
});
