/** The language server's process, and the commands sent to it. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import {
  type Executable,
  ExecuteCommandRequest,
  LanguageClient,
  WorkDoneProgress,
} from "vscode-languageclient/node";
import type { ChecksNotification, ResultNotification } from "../shared/protocol";
import { getDocumentVersions, guardCodeAction } from "./codeActions";
import { reportError } from "./errors";
import { installServer, openServerSetting } from "./install";
import { locateServer, ServerSettingError } from "./locate";
import { ProgressStatusItem } from "./status";
import { type QueryReference, StrategyStore } from "./strategyStore";

export const LUCK_DOCUMENTS = [
  { language: "luck", scheme: "file" },
  { language: "luck", scheme: "untitled" },
];

export type CommandHandler = (command: string, fields: Record<string, unknown>) => Promise<unknown>;

export interface ExecuteOptions {
  token?: vscode.CancellationToken;
  onProgress?: (activity: string) => void;
  onPartialResult?: (result: unknown) => void;
}

export class ServerConnection {
  startCount = 0;
  private readonly resultEmitter = new vscode.EventEmitter<ResultNotification>();
  readonly onResult = this.resultEmitter.event;
  private readonly checksEmitter = new vscode.EventEmitter<ChecksNotification>();
  readonly onChecks = this.checksEmitter.event;
  /** By work-done token. */
  private readonly partialResultListeners = new Map<string, (result: unknown) => void>();
  private readonly resetEmitter = new vscode.EventEmitter<void>();
  /** Fires after a restart or a change of strategy, which can change results without an edit. */
  readonly onReset = this.resetEmitter.event;
  private readonly status: ProgressStatusItem;
  private readonly strategyStore: StrategyStore;
  /** Each start awaits and stops the previous client, so that no server process leaks. */
  private client = Promise.resolve<LanguageClient | undefined>(undefined);

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
    private readonly onCommand: CommandHandler,
  ) {
    this.status = new ProgressStatusItem(context);
    this.strategyStore = new StrategyStore(context.workspaceState);
    context.subscriptions.push(
      this.onChecks(({ uri, checks }) =>
        this.status.setChecking(
          uri,
          checks.some(({ state }) => state === "checking"),
        ),
      ),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.status.setChecking(uri.toString(), false)),
      vscode.workspace.onDidChangeConfiguration(
        (event) => event.affectsConfiguration("luck.strategy") && this.strategyStore.clear(),
      ),
    );
  }

  async restart(): Promise<void> {
    this.client = this.stop().then(() => this.start());
    if (await this.client) this.resetEmitter.fire();
  }

  async stop(): Promise<void> {
    this.status.clearChecking();
    // A server that does not stop in time is killed by the client, which then rejects.
    await (await this.client)?.dispose().catch((error: Error) => this.log.warn(error.message));
  }

  async install({ prompt }: { prompt: boolean }): Promise<void> {
    if (await installServer(this.context, this.log, { prompt })) await this.restart();
  }

  async execute<T>(command: string, fields: object, options: ExecuteOptions = {}): Promise<T> {
    const { token, onProgress, onPartialResult } = options;
    const client = await this.client;
    if (!client?.isRunning()) {
      throw new Error("The Luck language server is not running. Run “Luck: Restart Language Server”.");
    }
    const workDoneToken = randomUUID();
    const progress = client.onProgress(WorkDoneProgress.type, workDoneToken, (update) => {
      if (update.kind === "report" && update.message) onProgress?.(update.message);
    });
    if (onPartialResult) this.partialResultListeners.set(workDoneToken, onPartialResult);
    try {
      const params = {
        command,
        arguments: [{ ...fields, partialResults: !!onPartialResult }],
        workDoneToken,
      };
      return await this.status.track(client.sendRequest(ExecuteCommandRequest.type, params, token));
    } finally {
      progress.dispose();
      this.partialResultListeners.delete(workDoneToken);
    }
  }

  async setStrategy(reference: QueryReference | undefined, strategy: string | null): Promise<void> {
    await this.execute("luck.pickStrategy", { strategy });
    await this.strategyStore.set(reference, strategy);
    this.resetEmitter.fire();
  }

  /** Makes the strategy that was last chosen for `reference` the current one, if there is one. */
  async restoreStrategy(reference: QueryReference): Promise<void> {
    const strategy = this.strategyStore.get(reference);
    if (strategy === undefined) return;
    try {
      await this.execute("luck.pickStrategy", { strategy });
      await this.strategyStore.set(reference, strategy);
    } catch (error) {
      this.log.warn(`Cannot restore the strategy ${strategy}: ${(error as Error).message}`);
    }
  }

  private async start(): Promise<LanguageClient | undefined> {
    try {
      const executable = await locateServer(this.context);
      if (executable) return await this.connect(executable);
      // The prompt may never be answered, so it must not block a later start.
      this.install({ prompt: true }).catch(reportError);
    } catch (error) {
      const isSettingError = error instanceof ServerSettingError;
      const message = `The Luck language server could not start. ${(error as Error).message}`;
      void vscode.window
        .showErrorMessage(message, isSettingError ? "Open Setting" : "Show Log")
        .then((selection) => {
          if (selection) void (isSettingError ? openServerSetting() : this.log.show());
        });
    }
    return undefined;
  }

  private async connect(executable: Executable): Promise<LanguageClient> {
    this.log.info(`Starting ${executable.command}`);
    // The server's working directory is the workspace, which must stay off `sys.path`.
    const options = { env: { ...process.env, PYTHONSAFEPATH: "1" } };
    const client = new LanguageClient(
      "luck",
      "Luck",
      { ...executable, options },
      {
        documentSelector: LUCK_DOCUMENTS,
        outputChannel: this.log,
        // VS Code omits an untrusted workspace's `luck.strategy`, because the manifest restricts it.
        initializationOptions: () => vscode.workspace.getConfiguration().get("luck"),
        synchronize: { configurationSection: "luck" },
        middleware: {
          executeCommand: (command, [fields]) => this.onCommand(command, fields ?? {}),
          async provideCodeActions(document, range, context, token, next) {
            const versions = getDocumentVersions();
            return (await next(document, range, context, token))?.map((action) =>
              guardCodeAction(action, versions),
            );
          },
          provideInlayHints: async (document, range, token, next) =>
            (await next(document, range, token))?.map(addLeadingSpace),
        },
      },
    );
    client.onNotification("$/luck/result", (result: ResultNotification) => this.resultEmitter.fire(result));
    client.onNotification("$/luck/checks", (checks: ChecksNotification) => this.checksEmitter.fire(checks));
    client.onNotification("$/luck/partialResult", ({ token, result }: { token: string; result: unknown }) =>
      this.partialResultListeners.get(token)?.(result),
    );
    await client.start();
    this.startCount++;
    const strategy = this.strategyStore.get();
    if (strategy !== undefined) {
      await client
        .sendRequest(ExecuteCommandRequest.type, { command: "luck.pickStrategy", arguments: [{ strategy }] })
        .catch((error: Error) => this.log.warn(`Cannot restore the strategy ${strategy}: ${error.message}`));
    }
    return client;
  }
}

/** VS Code's hint padding is narrow, so `bst 4` and `π, exact` would read as 4π. */
function addLeadingSpace(hint: vscode.InlayHint): vscode.InlayHint {
  if (typeof hint.label === "string") hint.label = ` ${hint.label}`;
  return hint;
}
