// Any C, C++ or Python file wakes the extension. The server starts only where there are kernels.
import * as vscode from "vscode";
import { isServed, mayHoldKernels } from "./server";

const SIGNS = /__global__|hip\/hip_|__kernel|(kernel|KERNEL) void|clCreate|\bcl::|pyopencl/;

function needsServer(document: vscode.TextDocument): boolean {
  return isServed(document) || (mayHoldKernels(document) && SIGNS.test(document.getText()));
}

export async function isWanted(): Promise<boolean> {
  if (vscode.workspace.textDocuments.some(needsServer)) return true;
  const pattern = "{**/cuf.toml,**/*.cuf,**/*.CUF,**/*.cl,**/*.hip}";
  return (await vscode.workspace.findFiles(pattern, undefined, 1)).length > 0;
}

/** Calls `start` once, when a document that needs the server is opened or saved. */
export function whenWanted(start: () => void): vscode.Disposable {
  const look = (document: vscode.TextDocument): void => {
    if (!needsServer(document)) return;
    listeners.dispose();
    start();
  };
  const listeners = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(look),
    vscode.workspace.onDidSaveTextDocument(look),
  );
  vscode.workspace.textDocuments.forEach(look);
  return listeners;
}
