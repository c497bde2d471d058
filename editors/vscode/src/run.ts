// Runs a kernel when the user asks, and opens the report beside the source.
import * as vscode from "vscode";
import { Annotations } from "./annotations";
import { isSettings, onDidChangeFile } from "./changes";
import { type KernelRef, type Report, RUN_KERNEL } from "./protocol";
import { reportPage } from "./report";
import { type Server, showError } from "./server";

const DOUBLE_CLICK_MS = 500;

interface Run {
  kernel: KernelRef;
  started: number;
  canceller: vscode.CancellationTokenSource;
  isDone: boolean;
  /** The files that have changed before its report said which it read. */
  changed: Set<string>;
  isOld: boolean;
}

export class RunView implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private latest: Run | undefined;
  private shown: { run: Run; report: Report; sources: string[] } | undefined;
  private readonly annotations = new Annotations();
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      this.annotations,
      server.onDidChange(() => this.age()),
      onDidChangeFile((uri) => this.follow(uri)),
    );
  }

  /** There is one report, so a new run stops the one before. */
  async start(kernel: KernelRef): Promise<void> {
    if (!vscode.workspace.isTrusted) {
      void vscode.window.showWarningMessage("Trust this workspace to run its kernels.");
      return;
    }
    if (this.latest && isRepeated(this.latest, kernel)) return;
    this.latest?.canceller.cancel();
    const canceller = new vscode.CancellationTokenSource();
    const [started, changed] = [performance.now(), new Set<string>()];
    const run = { kernel, canceller, started, changed, isDone: false, isOld: false };
    this.latest = run;
    const location = vscode.ProgressLocation.Notification;
    const progress = { location, title: "Running the kernel", cancellable: true };
    await vscode.window.withProgress(progress, async (_, button) => {
      button.onCancellationRequested(() => canceller.cancel());
      const { token } = canceller;
      try {
        const report = await this.server.execute<Report>(RUN_KERNEL, kernel, token);
        if (!token.isCancellationRequested) this.show(run, report);
      } catch (error) {
        if (token.isCancellationRequested) return;
        showError(error);
        // The report in view must not pass for this run's.
        this.age();
      } finally {
        run.isDone = true;
      }
    });
  }

  /** Asks for a thread, and runs the kernel under the cursor with its values shown. */
  async traceAtCursor(): Promise<void> {
    const trace = await vscode.window.showInputBox({
      title: "Trace a thread",
      prompt: "Its place in the launch, as 5 or 5,2; or THREAD@BLOCK. Fortran counts from 1.",
      value: this.latest?.kernel.trace ?? "1",
    });
    if (trace) await this.server.actAtCursor(RUN_KERNEL, { trace });
  }

  dispose(): void {
    this.subscriptions.dispose();
    this.panel?.dispose();
  }

  private show(run: Run, report: Report): void {
    if (!this.panel) {
      const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      this.panel = vscode.window.createWebviewPanel("cuf.run", "", beside, {
        localResourceRoots: [],
      });
      this.panel.onDidDispose(() => {
        this.panel = undefined;
        this.annotations.show([]);
      });
    }
    const sources = report.sources.map((uri) => vscode.Uri.parse(uri).toString());
    run.isOld ||= sources.some((uri) => run.changed.has(uri));
    this.shown = { run, report, sources };
    this.draw();
    this.panel.reveal(undefined, true);
  }

  private follow(uri: vscode.Uri): void {
    if (isSettings(uri)) return this.age();
    if (this.latest?.isDone === false) this.latest.changed.add(uri.toString());
    if (this.shown?.sources.includes(uri.toString())) this.age([this.shown.run]);
  }

  private age(runs = [this.latest, this.shown?.run]): void {
    const wasCurrent = this.shown?.run.isOld === false;
    for (const run of runs) if (run) run.isOld = true;
    if (wasCurrent) this.draw();
  }

  private draw(): void {
    if (!this.panel || !this.shown) return;
    const { run, report } = this.shown;
    this.annotations.show(run.isOld ? [] : report.annotations);
    this.panel.title = `Run: ${report.kernel}${run.isOld ? " (old)" : ""}`;
    this.panel.webview.html = reportPage(report, run.isOld);
  }
}

/** Running `kernel` now would only do again what `run` is doing, or did a moment ago. */
function isRepeated(run: Run, { uri, line, kernel, trace }: KernelRef): boolean {
  if (run.kernel.trace !== trace) return false;
  const isSame = run.kernel.uri === uri && run.kernel.line === line && run.kernel.kernel === kernel;
  const isRunning = !run.isDone && !run.canceller.token.isCancellationRequested;
  const isCurrent = !run.isOld && run.changed.size === 0;
  return isSame && (performance.now() - run.started < DOUBLE_CLICK_MS || (isRunning && isCurrent));
}
