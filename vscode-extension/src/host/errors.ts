import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import type { RequestError } from "../shared/messages";

export function isCancellation(error: unknown): boolean {
  return error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled;
}

export function toRequestError(error: Error): RequestError {
  const data = error instanceof ResponseError ? (error.data as Partial<RequestError> | undefined) : undefined;
  return { message: error.message, cancelled: isCancellation(error), diagnostics: data?.diagnostics ?? [] };
}

export function reportError(error: Error): void {
  // A notification would render `[text](command:…)`, quoted from the source, as a link.
  if (!isCancellation(error)) void vscode.window.showErrorMessage(error.message.replaceAll("](", "] ("));
}
