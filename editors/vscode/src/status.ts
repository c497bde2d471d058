// The GPU target of the active file, in the status bar.
import * as vscode from "vscode";
import schema from "../schemas/cuf.schema.json";
import { DOCUMENTS, type Server } from "./server";

const FROM_PROJECT = "As cuf.toml says";

export class TargetStatus implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem(
    "cuf.target",
    vscode.StatusBarAlignment.Right,
  );
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.item.name = "cuf target";
    this.item.tooltip = "The GPU that cuf checks and compiles for";
    this.item.command = "cuf.selectTarget";
    const update = (): Promise<void> => this.update();
    this.subscriptions = vscode.Disposable.from(
      this.item,
      server.onDidChange(update),
      vscode.window.onDidChangeActiveTextEditor(update),
      // New diagnostics are the sign that the server has read a changed cuf.toml.
      vscode.languages.onDidChangeDiagnostics(update),
    );
  }

  async select(): Promise<void> {
    const targets = schema.definitions.arch.enum.filter((name) => /^sm_\d/.test(name));
    const title = "GPU target";
    const choice = await vscode.window.showQuickPick([FROM_PROJECT, ...targets], { title });
    if (choice === undefined) return;
    const isGlobal = vscode.workspace.workspaceFolders === undefined;
    const arch = choice === FROM_PROJECT ? undefined : choice;
    await vscode.workspace.getConfiguration("cuf").update("arch", arch, isGlobal);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async update(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    const isOurs = document && vscode.languages.match(DOCUMENTS, document) > 0;
    const target = isOurs && (await this.server.target(document).catch(() => undefined));
    if (!target) return this.item.hide();
    this.item.text = `$(chip) ${target}`;
    this.item.show();
  }
}
