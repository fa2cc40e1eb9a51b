/** The status bar item that shows running requests and checks. A click cancels them. */

import * as vscode from "vscode";

/** Prevents flicker for fast requests. */
const SHOW_DELAY_MS = 400;

export class ProgressStatusItem {
  private readonly item = vscode.window.createStatusBarItem("luck.work", vscode.StatusBarAlignment.Left);
  private runningCount = 0;
  /** The documents with an `expect` or `test` line that is being checked. */
  private readonly checkingUris = new Set<string>();
  private showTimer?: NodeJS.Timeout;

  constructor(context: vscode.ExtensionContext) {
    this.item.name = "Luck: Running Work";
    this.item.text = "$(sync~spin) Luck: computing $(stop-circle) Cancel";
    this.item.command = "luck.stop";
    this.item.tooltip = "Cancel Luck's running work";
    context.subscriptions.push(this.item);
  }

  async track<T>(request: Promise<T>): Promise<T> {
    this.runningCount++;
    this.updateVisibility();
    try {
      return await request;
    } finally {
      this.runningCount--;
      this.updateVisibility();
    }
  }

  setChecking(uri: string, isChecking: boolean): void {
    if (isChecking) this.checkingUris.add(uri);
    else this.checkingUris.delete(uri);
    this.updateVisibility();
  }

  clearChecking(): void {
    this.checkingUris.clear();
    this.updateVisibility();
  }

  private updateVisibility(): void {
    if (this.runningCount > 0 || this.checkingUris.size > 0) {
      this.showTimer ??= setTimeout(() => this.item.show(), SHOW_DELAY_MS);
    } else {
      clearTimeout(this.showTimer);
      this.showTimer = undefined;
      this.item.hide();
    }
  }
}
