/** Runs the program with `--events`, and turns what it prints into data. */
import { runProgram } from "./machine.js";
import type { Files, Programs } from "./system.js";

export interface Diagnostic {
  /** A stable name, such as "unsupported-op". */
  code: string;
  severity: "error" | "warning" | "note" | "remark";
  /** The source's node; empty if it is about no one node. */
  node: string;
  /** The cause, and then the remedy. It names options as flags. */
  message: string;
}

export interface Progress {
  stage: string;
  percent: number;
}

export interface Summary {
  /** How often each builtin op occurs. */
  ops: Record<string, number>;
  min_runtime_version: string;
}

export interface Outcome {
  /** Why the program failed, if it did. */
  error?: Diagnostic;
  diagnostics: Diagnostic[];
  summary?: Summary;
  /** Its standard output. */
  printed: string;
}

type Event =
  | ({ event: "diagnostic" } & Diagnostic)
  | ({ event: "progress" } & Progress)
  | ({ event: "converted" } & Summary);

const NO_PROGRAMS: Programs = {
  isWindows: () => false,
  hasTerminal: () => false,
  makeFolder() {
    throw new Error("there is no disk");
  },
  start: () => ({ obstacle: "no other program runs here", status: 1, signal: 0 }),
};

export async function call(
  program: WebAssembly.Module,
  [command = "", ...words]: readonly string[],
  files: Files,
  onProgress?: (progress: Progress) => void,
  programs = NO_PROGRAMS,
): Promise<Outcome> {
  const outcome: Outcome = { diagnostics: [], printed: "" };
  const otherLines: string[] = [];
  // The program would take an exception for a failed write, so it waits here until the end.
  const thrown: unknown[] = [];
  const report = (progress: Progress): void => {
    try {
      if (thrown.length === 0) onProgress?.(progress);
    } catch (error) {
      thrown.push(error);
    }
  };
  const follow = (line: string): void => {
    const event = line.startsWith('{"') ? (JSON.parse(line) as Event) : undefined;
    if (event?.event === "progress") report({ stage: event.stage, percent: event.percent });
    if (event?.event === "converted") outcome.summary = event;
    if (event?.event === "diagnostic") {
      const { code, severity, node, message } = event;
      outcome.diagnostics.push({ code, severity, node, message });
    }
    if (!event) otherLines.push(line.replace(/^liteconv: error: /, ""));
  };
  const [output, errors] = [new TextDecoder(), new TextDecoder()];
  let unfinished = "";
  const print = (stream: number, bytes: Uint8Array): void => {
    if (stream === 1) {
      outcome.printed += output.decode(bytes, { stream: true });
      return;
    }
    const lines = (unfinished + errors.decode(bytes, { stream: true })).split("\n");
    unfinished = lines.pop() ?? "";
    lines.forEach(follow);
  };
  const all = [command, "--events", "--flag-names", ...words];
  const status = await runProgram(program, all, { files, programs, print });
  if (thrown.length > 0) throw thrown[0];
  if (status === 0) return outcome;
  const code = status === 2 ? "invalid-option" : "internal-error";
  const unexplained: Diagnostic = {
    code,
    severity: "error",
    node: "",
    message: otherLines.join("\n"),
  };
  return {
    ...outcome,
    error: outcome.diagnostics.find((each) => each.severity === "error") ?? unexplained,
  };
}
