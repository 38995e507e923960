/** What the WebAssembly program asks in place of system calls: see converter/support/wasm. */

export interface Status {
  kind: "file" | "folder" | "pipe" | "device";
  size: number;
  /** Equal for all the names of one file. */
  identity: string;
  /** Changes when the file is written to. */
  version: string;
}

export interface ProgramEnd {
  /** Why it did not start; empty if it did. */
  obstacle: string;
  status: number;
  signal: number;
}

/** A method that throws gives the cause in its error's message, and leaves out the path. */
export interface Files {
  /** Null if there is no such file. */
  status(path: string): Status | null;
  list(folder: string): string[];
  /** The one name of an existing file, without links, "." or "..". */
  resolve(path: string): string;
  /** The same for a file that need not exist yet. */
  destination(path: string): string;
  read(path: string, into: Uint8Array): void;
  /** The file appears whole or stays as it was. `content` is only valid during the call. */
  replace(path: string, content: Uint8Array): void;
  /** Brings back what `replace` found, since another output has failed. */
  undo(path: string): void;
  isStandardOutput(path: string): boolean;
}

export interface Programs {
  isWindows(): boolean;
  hasTerminal(): boolean;
  /** A temporary folder, which lasts until the run ends. */
  makeFolder(): string;
  /** Runs a program to its end, with all that it prints going to the file `log`. */
  start(command: string[], log: string): ProgramEnd;
}

export interface System {
  files: Files;
  programs: Programs;
  /** Takes what the program writes to standard output (1) or standard error (2). */
  print(stream: number, bytes: Uint8Array): void;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
