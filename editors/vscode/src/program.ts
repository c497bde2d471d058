// Runs a whole program in a terminal when the user asks. The server then shows its findings.
import * as vscode from "vscode";
import { PROGRAM_ENDED, type ProgramCommand, RUN_PROGRAM } from "./protocol";
import { type Server, showError } from "./server";

export class ProgramRunner implements vscode.Disposable {
  private running: { execution: vscode.TaskExecution; uri: string } | undefined;
  private readonly subscription = vscode.tasks.onDidEndTask(({ execution }) => {
    if (execution !== this.running?.execution) return;
    const { uri } = this.running;
    this.running = undefined;
    this.server.execute(PROGRAM_ENDED, { uri }).catch(showError);
  });

  constructor(private readonly server: Server) {}

  async start(uri: string): Promise<void> {
    if (!vscode.workspace.isTrusted) {
      void vscode.window.showWarningMessage("Trust this workspace to run its programs.");
      return;
    }
    if (this.running) {
      void vscode.window.showInformationMessage(
        "A program is running; Ctrl-C in its terminal stops it.",
      );
      return;
    }
    try {
      // The program is built from the files on disk.
      await vscode.workspace.saveAll();
      const request = { uri, terminal: true };
      const { program, args, folder } = await this.server.execute<ProgramCommand>(
        RUN_PROGRAM,
        request,
      );
      // No shell reads the words, but VS Code would replace any `${...}` in them.
      if ([program, folder, ...args].some((word) => word.includes("${"))) {
        throw new Error("A path or a flag with `${` in it cannot be run in a terminal.");
      }
      const process = new vscode.ProcessExecution(program, args, { cwd: folder });
      const scope = vscode.TaskScope.Workspace;
      const task = new vscode.Task({ type: "cuf" }, scope, "Run program", "cuf", process, []);
      task.presentationOptions = { clear: true, focus: true };
      this.running = { execution: await vscode.tasks.executeTask(task), uri };
    } catch (error) {
      showError(error);
    }
  }

  dispose(): void {
    this.subscription.dispose();
  }
}
