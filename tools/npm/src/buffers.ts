import type { Files, Status } from "./system.js";

export const NOT_GIVEN = "it is not among the files that were given";

/** A file's content, which need not be in memory before it is read. */
export interface Content {
  size: number;
  copyTo(target: Uint8Array): void;
}

export function contentOf(bytes: Uint8Array): Content {
  return {
    size: bytes.length,
    copyTo: (target) => {
      target.set(bytes);
    },
  };
}

/** Files that are on no disk. A folder is there if it holds one. */
export class Buffers implements Files {
  /** What the program wrote, by the paths that it was given. */
  readonly written = new Map<string, Uint8Array<ArrayBuffer>>();
  readonly #contents = new Map<string, Content>();

  put(path: string, content: Content): void {
    this.#contents.set(this.destination(path), content);
  }

  status(path: string): Status | null {
    const identity = this.destination(path);
    const file = this.#contents.get(identity);
    if (file) return { kind: "file", size: file.size, identity, version: "" };
    return this.list(path).length > 0 ? { kind: "folder", size: 0, identity, version: "" } : null;
  }

  list(folder: string): string[] {
    const prefix = this.destination(folder).replace(/\/?$/, "/");
    const inside = [...this.#contents.keys()].filter((path) => path.startsWith(prefix));
    return [...new Set(inside.map((path) => path.slice(prefix.length).replace(/\/.*/s, "")))];
  }

  resolve(path: string): string {
    if (!this.status(path)) throw new Error(NOT_GIVEN);
    return this.destination(path);
  }

  destination(path: string): string {
    const names: string[] = [];
    for (const name of path.split("/")) {
      if (name === "..") names.pop();
      else if (name !== "" && name !== ".") names.push(name);
    }
    return "/" + names.join("/");
  }

  read(path: string, into: Uint8Array): void {
    this.#contents.get(this.resolve(path))?.copyTo(into);
  }

  replace(path: string, content: Uint8Array): void {
    this.written.set(path, content.slice());
  }

  undo(path: string): void {
    this.written.delete(path);
  }

  isStandardOutput(): boolean {
    return false;
  }
}

const MODEL_FILE = /\.(onnx|tflite|litertlm|pb|pbtxt|hlo|mlirbc|jax)$/i;

/** Which of these paths, or of their folders, look like models. The shallowest come first. */
export function modelsAmong(paths: readonly string[]): string[] {
  const visible = paths.filter((path) => !/(^|\/)\./.test(path));
  const foldersWith = (name: RegExp): string[] =>
    visible.filter((path) => name.test(path)).map((path) => path.replace(name, "") || ".");
  const saved = foldersWith(/(^|\/)saved_model\.pb(txt)?$/);
  const isInside = (path: string): boolean =>
    saved.some((folder) => folder === "." || path.startsWith(folder + "/"));
  const files = visible.filter((path) => MODEL_FILE.test(path) && !isInside(path));
  // An exporter leaves a config.json beside its ONNX file.
  const languages = foldersWith(/(^|\/)model\.safetensors(\.index\.json)?$/);
  const found = [...new Set([...saved, ...languages, ...files])];
  // The program tells a format by the content, so any file may be a model.
  return (found.length > 0 ? found : visible).sort(
    (a, b) => a.split("/").length - b.split("/").length,
  );
}
