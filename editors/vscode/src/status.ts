// The configuration and GPU target of the active file, and what went unchecked in it, in the status bar.
import * as vscode from "vscode";
import schema from "../schemas/cuf.schema.json";
import { onDidChangeFile } from "./changes";
import { mayHoldKernels, type Server } from "./server";

const TYPING_PAUSE_MS = 300;
const FROM_PROJECT = "As cuf.toml says";

interface Choice extends vscode.QuickPickItem {
  setting: string;
}

function section(heading: string, setting: string, labels: string[]): Choice[] {
  const separator = { label: heading, setting, kind: vscode.QuickPickItemKind.Separator };
  return labels.length > 0 ? [separator, ...labels.map((label) => ({ label, setting }))] : [];
}

export class TargetStatus implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem(
    "cuf.target",
    vscode.StatusBarAlignment.Right,
  );
  private readonly subscriptions: vscode.Disposable;
  private pause: NodeJS.Timeout | undefined;
  private requests = 0;
  private configurations: string[] = [];

  constructor(private readonly server: Server) {
    this.item.name = "cuf target";
    this.item.command = "cuf.selectTarget";
    const update = (): Promise<void> => this.update();
    const updateSoon = (): void => {
      clearTimeout(this.pause);
      this.pause = setTimeout(() => void update(), TYPING_PAUSE_MS);
    };
    this.subscriptions = vscode.Disposable.from(
      this.item,
      server.onDidChange(update),
      vscode.window.onDidChangeActiveTextEditor(update),
      vscode.workspace.onDidOpenTextDocument(updateSoon),
      // A change in any file may bring a missing module, or other settings.
      onDidChangeFile(updateSoon),
      vscode.languages.onDidChangeDiagnostics(updateSoon),
    );
  }

  async select(): Promise<void> {
    const targets = schema.definitions.arch.enum.filter((name) => /^(sm_|gfx)\d/.test(name));
    const choice = await vscode.window.showQuickPick(
      [
        ...section("Configuration", "configuration", this.configurations),
        ...section("GPU target", "arch", [FROM_PROJECT, ...targets]),
      ],
      { title: this.configurations.length > 0 ? "Configuration or GPU target" : "GPU target" },
    );
    if (choice === undefined) return;
    const isGlobal = vscode.workspace.workspaceFolders === undefined;
    const value = choice.label === FROM_PROJECT ? undefined : choice.label;
    await vscode.workspace.getConfiguration("cuf").update(choice.setting, value, isGlobal);
  }

  dispose(): void {
    clearTimeout(this.pause);
    this.subscriptions.dispose();
  }

  private async update(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    const request = ++this.requests;
    const isOurs = document && mayHoldKernels(document);
    const status = isOurs && (await this.server.status(document).catch(() => undefined));
    if (request !== this.requests) return;
    if (!status) return this.item.hide();
    const { target, configuration, configurations = [], unchecked = [] } = status;
    this.configurations = configurations;
    const build = configuration ? `${configuration}, ${target}` : target;
    const count = unchecked.reduce((sum, it) => sum + it.count, 0);
    this.item.text = `$(chip) ${build}${count > 0 ? ` $(eye-closed) ${count} unchecked` : ""}`;
    // A plain string, since the messages quote the source and Markdown would act on it.
    this.item.tooltip = [
      `cuf checks and compiles for ${build}. Click to choose another.`,
      ...unchecked.map(({ message, help }) => `Unchecked: ${message}${help ? `\n${help}` : ""}`),
    ].join("\n\n");
    this.item.show();
  }
}
