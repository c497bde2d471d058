// What cuf-ls adds to LSP.
import { RequestType } from "vscode-languageclient/node";

export const SHOW_PTX = "cuf.showPtx";
export const RUN_KERNEL = "cuf.runKernel";
export const RUN_PROGRAM = "cuf.runProgram";
export const PROGRAM_ENDED = "cuf.programEnded";

/** What a terminal must run for a program. */
export interface ProgramCommand {
  program: string;
  args: string[];
  folder: string;
}

/** The argument of the commands on a kernel. */
export interface KernelRef {
  uri: string;
  line: number;
  kernel: string;
  /** The thread whose values a run shows. */
  trace?: string;
}

export const STATUS = new RequestType<{ uri: string }, Status, void>("cuf/status");

export interface Status {
  target: string;
  root: string;
  /** The one in force among those that cuf.toml names. */
  configuration?: string | null;
  configurations?: string[];
  /** What kept parts of the file from being checked. */
  unchecked?: { kind: string; count: number; message: string; help: string | null }[];
}

/** The language that a file has through the source that includes it. */
export const LANGUAGE = new RequestType<{ uri: string }, Language | null, void>("cuf/language");

export type Language = "opencl" | "hip" | "cuda" | "fortran-free" | "fortran-fixed";

export interface Report {
  kernel: string;
  outputs?: Output[];
  text: string;
  /** The URIs of the files that the run read. */
  sources: string[];
  annotations: Annotation[];
}

/** What a traced thread did at a line, which counts from 0. */
export interface Annotation {
  uri: string;
  line: number;
  text: string;
}

export interface Output {
  name: string;
  type: string;
  shape: number[];
  preview?: Preview;
}

/** Row by row; null stands for NaN and the infinities. */
type Values = (number | null)[];

export interface Preview {
  shape: number[];
  values: Values;
  /** If each value stands for many: how many, and the least and greatest that are finite. */
  block?: number[];
  min?: Values;
  max?: Values;
  /** If the array has more planes: the index from 0 in each dimension that is fixed. */
  slice?: (number | null)[];
}
