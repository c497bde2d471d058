// The values of a traced thread, after the lines that assigned them.
import * as vscode from "vscode";
import type { Annotation } from "./protocol";

export class Annotations implements vscode.Disposable {
  private shown: Annotation[] = [];
  private readonly style = vscode.window.createTextEditorDecorationType({
    after: {
      color: new vscode.ThemeColor("editor.inlineValuesForeground"),
      backgroundColor: new vscode.ThemeColor("editor.inlineValuesBackground"),
      margin: "0 0 0 2em",
    },
  });
  private readonly subscription = vscode.window.onDidChangeVisibleTextEditors(() => this.draw());

  show(annotations: Annotation[]): void {
    this.shown = annotations.map((it) => ({ ...it, uri: vscode.Uri.parse(it.uri).toString() }));
    this.draw();
  }

  dispose(): void {
    this.style.dispose();
    this.subscription.dispose();
  }

  private draw(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const decorations = this.shown
        .filter(({ uri, line }) => uri === document.uri.toString() && line < document.lineCount)
        .map(({ line, text }) => {
          const { end } = document.lineAt(line).range;
          const renderOptions = { after: { contentText: text } };
          return { range: new vscode.Range(end, end), renderOptions };
        });
      editor.setDecorations(this.style, decorations);
    }
  }
}
