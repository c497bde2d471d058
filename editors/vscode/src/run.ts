// Runs a kernel when the user asks, and opens the report beside the source.
import * as vscode from "vscode";
import { type KernelRef, type Report, RUN_KERNEL } from "./protocol";
import { reportPage } from "./report";
import { type Server, showError } from "./server";

export class RunView implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;

  constructor(private readonly server: Server) {}

  async start(kernel: KernelRef): Promise<void> {
    if (!vscode.workspace.isTrusted) {
      void vscode.window.showWarningMessage("Trust this workspace to run its kernels.");
      return;
    }
    const location = vscode.ProgressLocation.Notification;
    const progress = { location, title: "Running the kernel", cancellable: true };
    await vscode.window.withProgress(progress, async (_, token) => {
      try {
        this.show(await this.server.execute<Report>(RUN_KERNEL, kernel, token));
      } catch (error) {
        if (!token.isCancellationRequested) showError(error);
      }
    });
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private show(report: Report): void {
    if (!this.panel) {
      const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      this.panel = vscode.window.createWebviewPanel("cuf.run", "", beside, {
        localResourceRoots: [],
      });
      this.panel.onDidDispose(() => (this.panel = undefined));
    }
    this.panel.title = `Run: ${report.kernel}`;
    this.panel.webview.html = reportPage(report);
    this.panel.reveal(undefined, true);
  }
}
