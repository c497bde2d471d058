// What cuf-ls adds to LSP.
import { RequestType } from "vscode-languageclient/node";

export const SHOW_PTX = "cuf.showPtx";
export const RUN_KERNEL = "cuf.runKernel";

/** The argument of both commands. */
export interface KernelRef {
  uri: string;
  line: number;
  kernel: string;
}

export const STATUS = new RequestType<{ uri: string }, { target: string; root: string }, void>(
  "cuf/status",
);

export interface Report {
  kernel: string;
  outputs?: Output[];
  text: string;
}

export interface Output {
  name: string;
  type: string;
  shape: number[];
  /** A sample of the values, row by row; null stands for NaN and the infinities. */
  preview?: { shape: number[]; values: (number | null)[] };
}
