// Finds, starts and talks to cuf-ls.
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import which from "which";
import { type KernelRef, LANGUAGE, type Language, STATUS, type Status } from "./protocol";

const LANGUAGES = [
  "cuda-fortran",
  "FortranFreeForm",
  "FortranFixedForm",
  "fortran",
  "opencl",
  "hip",
  "cuda-cpp",
];

const DOCUMENTS = LANGUAGES.flatMap((language) =>
  ["file", "untitled"].map((scheme) => ({ language, scheme })),
);

/** The server registers for these itself, and keeps to the kernels in them. */
const HOSTS = ["c", "cpp", "python"].map((language) => ({ language, scheme: "file" }));

const CPP_EXTENSIONS = [
  "llvm-vs-code-extensions.vscode-clangd",
  "ms-vscode.cpptools",
  "ccls-project.ccls",
];

export function isServed(document: vscode.TextDocument): boolean {
  return vscode.languages.match(DOCUMENTS, document) > 0;
}

export function mayHoldKernels(document: vscode.TextDocument): boolean {
  return isServed(document) || vscode.languages.match(HOSTS, document) > 0;
}

export class Server {
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when the server has started, or may have new settings. */
  readonly onDidChange = this.changed.event;
  private readonly log = vscode.window.createOutputChannel("cuf", { log: true });
  private client: lsp.LanguageClient | undefined;
  private restarting = Promise.resolve();

  constructor(
    private readonly extensionPath: string,
    private readonly onCommand: (command: string, kernel: KernelRef) => Promise<void>,
  ) {}

  /** Restarts take turns, since two clients cannot register the same commands. */
  restart(): Promise<void> {
    const stopAndStart = async (): Promise<void> => {
      await this.stop();
      await this.start();
    };
    this.restarting = this.restarting.then(stopAndStart, stopAndStart);
    return this.restarting;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    if (client?.isRunning()) await client.dispose();
  }

  async sendSettings(): Promise<void> {
    await this.client?.sendNotification(lsp.DidChangeConfigurationNotification.type, {
      settings: { cuf: userSettings() },
    });
    this.changed.fire();
  }

  async status({ uri }: vscode.TextDocument): Promise<Status | undefined> {
    return this.client?.sendRequest(STATUS, { uri: uri.toString() });
  }

  async language({ uri }: vscode.TextDocument): Promise<Language | null | undefined> {
    return this.client?.sendRequest(LANGUAGE, { uri: uri.toString() });
  }

  async execute<T>(command: string, target: { uri: string }, token?: vscode.CancellationToken) {
    if (!this.client) throw new Error("cuf-ls is not running");
    const parameters = { command, arguments: [target] };
    return (await this.client.sendRequest(lsp.ExecuteCommandRequest.type, parameters, token)) as T;
  }

  /** Carries out the server's command on the kernel under the cursor. */
  async actAtCursor(command: string, more: Partial<KernelRef> = {}): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor || !this.client) return;
    const actions = await this.client.sendRequest(lsp.CodeActionRequest.type, {
      textDocument: { uri: editor.document.uri.toString() },
      range: this.client.code2ProtocolConverter.asRange(editor.selection),
      context: { diagnostics: [] },
    });
    const offered = actions
      ?.map((action) => (lsp.Command.is(action) ? action : action.command))
      .find((it) => it?.command === command);
    const kernel = offered?.arguments?.[0] as KernelRef | undefined;
    if (kernel) await this.onCommand(command, { ...kernel, ...more });
    else void vscode.window.showInformationMessage("Put the cursor in a kernel first.");
  }

  private async start(): Promise<void> {
    const command = await this.locate();
    if (!command) {
      void vscode.window.showErrorMessage(
        "cuf-ls was not found. Install cuf with `pip install` of its wheel, or with " +
          "`cargo install --path .` in its repository. If it is not on the PATH, set cuf.server.path.",
      );
      return;
    }
    this.client = new lsp.LanguageClient(
      "cuf",
      "cuf",
      { command },
      {
        documentSelector: DOCUMENTS,
        outputChannel: this.log,
        initializationOptions: {
          rendersResults: true,
          dimsWithTags: true,
          sharesHosts: true,
          registersHosts: true,
          hasCppServer: CPP_EXTENSIONS.some((id) => vscode.extensions.getExtension(id)),
          cuf: userSettings(),
        },
        middleware: {
          executeCommand: (name, [kernel]) => this.onCommand(name, kernel as KernelRef),
        },
      },
    );
    await this.client.start();
    this.changed.fire();
  }

  private async locate(): Promise<string | null> {
    const name = process.platform === "win32" ? "cuf-ls.exe" : "cuf-ls";
    const packed = join(this.extensionPath, "server", `${process.platform}-${process.arch}`, name);
    if (existsSync(packed)) return packed;
    // VS Code hides a workspace's value of this setting until the workspace is trusted.
    const configured = vscode.workspace.getConfiguration("cuf").get("server.path", "");
    return which(configured || name, { nothrow: true });
  }
}

function userSettings(): object {
  const settings = vscode.workspace.getConfiguration("cuf");
  return {
    arch: settings.get<string>("arch") || null,
    run: {
      enabled: vscode.workspace.isTrusted,
      device: settings.get<string>("run.device"),
      timeout: settings.get<number>("run.timeout"),
      launcher: settings.get<string[]>("run.launcher"),
    },
  };
}

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A message may quote source text, and a notification would turn `[a](command:b)` into a link. */
export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(describe(error).replaceAll("](", "] ("));
}
