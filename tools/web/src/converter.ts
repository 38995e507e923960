/** The worker that runs liteconv's command line on the visitor's files. */
import { Buffers, type Content } from "../../npm/src/buffers.js";
import { call, type Outcome } from "../../npm/src/events.js";
import { serve } from "./remote.js";

export interface Command {
  program: WebAssembly.Module;
  words: string[];
  files: Map<string, Blob>;
}

export interface Result extends Outcome {
  written: Map<string, Uint8Array<ArrayBuffer>>;
}

// Only workers have it.
declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

/** Reads in pieces, so that a large file is in memory only once. */
function contentOf(file: Blob): Content {
  const piece = 1 << 26;
  return {
    size: file.size,
    copyTo(target) {
      for (let start = 0; start < file.size; start += piece) {
        const part = new FileReaderSync().readAsArrayBuffer(file.slice(start, start + piece));
        target.set(new Uint8Array(part), start);
      }
    },
  };
}

serve<Result>(
  async ({ program, words, files }: Command, onProgress) => {
    const buffers = new Buffers();
    for (const [path, file] of files) buffers.put(path, contentOf(file));
    return { ...(await call(program, words, buffers, onProgress)), written: buffers.written };
  },
  ({ written }) => [...written.values()].map((bytes) => bytes.buffer),
);
