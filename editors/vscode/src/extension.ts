import * as vscode from "vscode";
import { Headers } from "./headers";
import { ProgramRunner } from "./program";
import { RUN_KERNEL, RUN_PROGRAM, SHOW_PTX } from "./protocol";
import { PtxView } from "./ptx";
import { RunView } from "./run";
import { Server } from "./server";
import { TargetStatus } from "./status";
import { FortranIndenter } from "./typing";
import { isWanted, whenWanted } from "./wanted";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const started = new Server(context.extensionPath, async (command, kernel) => {
    if (command === RUN_PROGRAM) await programs.start(kernel.uri);
    else await (command === SHOW_PTX ? ptx.show(kernel) : run.start(kernel));
  });
  server = started;
  const ptx = new PtxView(started);
  const run = new RunView(started);
  const programs = new ProgramRunner(started);
  const status = new TargetStatus(started);
  const { registerCommand } = vscode.commands;
  context.subscriptions.push(
    ptx,
    run,
    programs,
    status,
    new Headers(started),
    new FortranIndenter(),
    registerCommand("cuf.restart", () => started.restart()),
    registerCommand("cuf.selectTarget", () => status.select()),
    registerCommand("cuf.showPtxAtCursor", () => started.actAtCursor(SHOW_PTX)),
    registerCommand("cuf.runKernelAtCursor", () => started.actAtCursor(RUN_KERNEL)),
    registerCommand("cuf.traceThreadAtCursor", () => run.traceAtCursor()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => started.restart()),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("cuf.server")) await started.restart();
      else if (change.affectsConfiguration("cuf")) await started.sendSettings();
    }),
  );
  if (await isWanted()) await started.restart();
  else context.subscriptions.push(whenWanted(() => void started.restart()));
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
