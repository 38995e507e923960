/** Node's disk and processes. */
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import paths from "node:path";
import { isatty } from "node:tty";
import { getSystemErrorMap } from "node:util";
import { messageOf, type Files, type ProgramEnd, type Programs, type Status } from "./system.js";

// Node reads and writes less than 2 GB at once.
const MOST_AT_ONCE = 1 << 30;

let compiled: Promise<WebAssembly.Module> | undefined;

export function loadProgram(): Promise<WebAssembly.Module> {
  return (compiled ??= WebAssembly.compile(
    fs.readFileSync(new URL("liteconv.wasm", import.meta.url)),
  ));
}

/** Node's own message repeats the path, which may be that of a hidden file. */
function causeOf(error: unknown): string {
  const { errno } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? messageOf(error);
}

function plainly<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new Error(causeOf(error), { cause: error });
  }
}

function ifPossible<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function withFile(path: string, mode: string, use: (file: number) => void): void {
  const file = fs.openSync(path, mode);
  try {
    use(file);
  } finally {
    fs.closeSync(file);
  }
}

export function writeAll(file: number, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length;) {
    try {
      done += fs.writeSync(file, bytes, done, Math.min(bytes.length - done, MOST_AT_ONCE));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      // A full pipe needs a moment.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

function identityOf(found: fs.BigIntStats): string {
  return `${found.dev}:${found.ino}`;
}

/** For one run, at whose end `cleanUp` is due. */
export class NodeSystem implements Files, Programs {
  readonly #temporary: string[] = [];
  readonly #undoers = new Map<string, () => void>();

  cleanUp(): void {
    for (const path of this.#temporary) {
      ifPossible(() => {
        fs.rmSync(path, { recursive: true, force: true });
      });
    }
  }

  status(path: string): Status | null {
    const found = ifPossible(() => fs.statSync(path, { bigint: true }));
    if (!found) return null;
    const other = found.isCharacterDevice() ? "device" : "pipe";
    return {
      kind: found.isFile() ? "file" : found.isDirectory() ? "folder" : other,
      size: Number(found.size),
      // Some network drives give every file the number 0.
      identity: found.ino === 0n ? this.destination(path) : identityOf(found),
      version: `${found.size}:${found.mtimeNs}`,
    };
  }

  list(folder: string): string[] {
    return plainly(() => fs.readdirSync(folder));
  }

  resolve(path: string): string {
    return plainly(() => fs.realpathSync.native(path));
  }

  destination(path: string): string {
    // As many as a system follows.
    const mostLinks = 40;
    for (let links = 0; ; ++links) {
      const folder = ifPossible(() => this.resolve(paths.dirname(path)));
      if (folder === undefined) return paths.resolve(path);
      const name = paths.join(folder, paths.basename(path));
      const target = ifPossible(() => fs.readlinkSync(name));
      if (target === undefined || links === mostLinks) return name;
      path = paths.resolve(folder, target);
    }
  }

  read(path: string, into: Uint8Array): void {
    plainly(() => {
      withFile(path, "r", (file) => {
        for (let done = 0; done < into.length;) {
          const count = fs.readSync(
            file,
            into,
            done,
            Math.min(into.length - done, MOST_AT_ONCE),
            done,
          );
          if (count === 0) throw new Error("it shrank while it was being read");
          done += count;
        }
      });
    });
  }

  replace(path: string, content: Uint8Array): void {
    const write = (file: number): void => {
      writeAll(file, content);
    };
    plainly(() => {
      if (this.isStandardOutput(path)) write(1);
      else if ((this.status(path)?.kind ?? "file") !== "file" || /[/]$/.test(path))
        withFile(path, "w", write);
      else this.#undoers.set(path, this.#replaceFile(this.destination(path), write));
    });
  }

  /** Gives the way back. */
  #replaceFile(destination: string, write: (file: number) => void): () => void {
    const hidden = paths.join(paths.dirname(destination), `.liteconv-${randomUUID()}`);
    const kept = hidden + "-older";
    this.#temporary.push(hidden, kept);
    withFile(hidden, "wx", write);
    const older = fs.statSync(destination, { throwIfNoEntry: false });
    if (older) {
      // Some file systems have neither modes nor links.
      ifPossible(() => {
        fs.chmodSync(hidden, older.mode & 0o777);
        fs.linkSync(destination, kept);
      });
    }
    fs.renameSync(hidden, destination);
    return () => {
      if (older) fs.renameSync(kept, destination);
      else fs.rmSync(destination);
    };
  }

  undo(path: string): void {
    ifPossible(() => this.#undoers.get(path)?.());
  }

  isStandardOutput(path: string): boolean {
    const output = ifPossible(() => identityOf(fs.fstatSync(1, { bigint: true })));
    return output !== undefined && this.status(path)?.identity === output;
  }

  isWindows(): boolean {
    return process.platform === "win32";
  }

  hasTerminal(): boolean {
    return isatty(2);
  }

  makeFolder(): string {
    const folder = plainly(() => fs.mkdtempSync(paths.join(os.tmpdir(), "liteconv-")));
    this.#temporary.push(folder);
    return folder;
  }

  start([program = "", ...words]: string[], log: string): ProgramEnd {
    const output = fs.openSync(log, "w");
    const { error, status, signal } = spawnSync(program, words, {
      stdio: ["ignore", output, output],
    });
    fs.closeSync(output);
    return {
      obstacle: error ? causeOf(error) : "",
      status: status ?? 1,
      signal: signal ? os.constants.signals[signal] : 0,
    };
  }
}
