/** The Python environment that the extension manages, installed from its bundled wheel. */

import { createHash } from "node:crypto";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import type * as vscode from "vscode";
import { runPython } from "./python";

/** Written last, so that an interrupted installation is never treated as complete. */
const COMPLETION_MARKER = "finished";

export class ManagedEnvironment {
  private constructor(
    private readonly rootDirectory: string,
    private readonly wheelPath: string,
    /** The name prefix of each environment that is installed from this wheel. */
    private readonly digest: string,
  ) {}

  static async open(context: vscode.ExtensionContext): Promise<ManagedEnvironment> {
    const directory = context.asAbsolutePath("dist");
    const name = (await fs.readdir(directory)).find((file) => file.endsWith(".whl"));
    if (!name)
      throw new Error("This build of the extension has no wheel in dist/. Build it with `npm run package`.");
    const wheelPath = path.join(directory, name);
    const digest = createHash("sha256")
      .update(await fs.readFile(wheelPath))
      .digest("hex")
      .slice(0, 12);
    const rootDirectory = path.join(context.globalStorageUri.fsPath, "servers");
    await fs.mkdir(rootDirectory, { recursive: true });
    return new ManagedEnvironment(rootDirectory, wheelPath, digest);
  }

  /** The interpreter of a complete installation of this wheel. */
  async findInterpreter(): Promise<string | undefined> {
    for (const name of await fs.readdir(this.rootDirectory)) {
      const directory = path.join(this.rootDirectory, name);
      // The interpreter is a symbolic link, which dangles once the base Python is removed.
      if (
        name.startsWith(this.digest) &&
        (await allExist(path.join(directory, COMPLETION_MARKER), getInterpreterPath(directory)))
      ) {
        return getInterpreterPath(directory);
      }
    }
    return undefined;
  }

  /** The directories that other versions of the extension installed. */
  async listOutdated(): Promise<string[]> {
    const names = await fs.readdir(this.rootDirectory);
    return names
      .filter((name) => !name.startsWith(this.digest))
      .map((name) => path.join(this.rootDirectory, name));
  }

  async install(basePython: string, signal: AbortSignal): Promise<string> {
    // A directory for each attempt lets two windows install at once.
    const directory = await fs.mkdtemp(path.join(this.rootDirectory, `${this.digest}-`));
    try {
      await runPython(basePython, ["-m", "venv", directory], { signal });
      // Only the wheel's dependencies come from an index.
      await runPython(
        getInterpreterPath(directory),
        ["-m", "pip", "install", "--quiet", "--no-input", this.wheelPath],
        {
          signal,
        },
      );
      await fs.writeFile(path.join(directory, COMPLETION_MARKER), "");
    } catch (error) {
      await removeDirectory(directory);
      throw error;
    }
    // On Windows, an environment that another window is using cannot be removed.
    await Promise.allSettled((await this.listOutdated()).map(removeDirectory));
    return getInterpreterPath(directory);
  }
}

function getInterpreterPath(environment: string): string {
  return path.join(environment, process.platform === "win32" ? "Scripts/python.exe" : "bin/python");
}

function allExist(...files: string[]): Promise<boolean> {
  return Promise.all(files.map((file) => fs.access(file))).then(
    () => true,
    () => false,
  );
}

function removeDirectory(directory: string): Promise<void> {
  return fs.rm(directory, { recursive: true, force: true, maxRetries: 3 });
}
